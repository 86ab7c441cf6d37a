"""Numbers in one spelling, so that "twenty-one", "21" and "二十一" compare as equal."""

import re
from decimal import Decimal

from cn2an import cn2an
from text_to_num import alpha2digit

_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_DIGITS = r"(?<![\d.])(\d{1,15}(?:\.\d{1,9})?)"
_SCALED = re.compile(rf"{_DIGITS} ?({'|'.join(_SCALES)})\b")
# text2num leaves "two point five million" as "2.5 1000000", and "nineteen eleven" as "19 11".
_SCALED_FRACTION = re.compile(r"(?<![\d.])(\d{1,15}\.\d{1,9}) (1(?:000){1,4})\b")
_SPOKEN_YEAR = re.compile(r"\b(1[1-9]|20) ([1-9]\d)\b")
_TRAILING_ZEROS = re.compile(r"(\.\d*?[1-9])0+\b|(?<=\d)\.0+\b")
_CHINESE_DIGITS = "零〇一二两三四五六七八九"
_CHINESE = re.compile(
    rf"{_DIGITS}[万亿]|[{_CHINESE_DIGITS}十][{_CHINESE_DIGITS}十百千万亿]{{0,30}}"
    rf"(?:点[{_CHINESE_DIGITS}]{{1,9}}(?![十{_CHINESE_DIGITS}]))?"
)


def in_digits(text: str) -> str:
    """Lower-case text with its English and Simplified Chinese numbers as plain digits.

    >>> in_digits("twenty-one of 1.5 million, or 1,500,000.0; 一九三二年")
    '21 of 1500000, or 1500000; 1932年'
    """
    text = _THOUSANDS_COMMA.sub("", text)
    text = _SCALED.sub(lambda match: _product(match[1], _SCALES[match[2]]), text)
    converted = alpha2digit(text, "en", 0)
    converted = _SCALED_FRACTION.sub(lambda match: _product(match[1], int(match[2])), converted)
    converted = _SPOKEN_YEAR.sub(
        lambda match: match[0] if match[0] in text else match[1] + match[2], converted
    )
    converted = _CHINESE.sub(_chinese_in_digits, converted)
    return _TRAILING_ZEROS.sub(r"\1", converted)


def _product(number: str, scale: int) -> str:
    return f"{Decimal(number) * scale:f}"


def _chinese_in_digits(match: re.Match[str]) -> str:
    try:
        return str(cn2an(match[0], "smart"))
    except (ValueError, KeyError):  # numerals that make no number, as in an idiom
        return match[0]
