"""Numbers, amounts, dates and times in a text, as values that can be compared."""

import math
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

import regex
from dateutil.parser import parserinfo

from mrc_core.analysis.judging.weights import CUES, compiled, cue
from mrc_core.text.numbers import in_digits

MONTH, DAY, TIME = "month", "day", "time"
_CURRENCIES = ("$", "€", "£", "¥")
_MOST_ROUNDING = 0.021  # of a value, by which another may differ and still be its rounding

_SPELLINGS = {word: unit for unit, words in CUES["spellings"].items() for word in words.split()}
_CHINESE_UNITS = "|".join(sorted((w for w in _SPELLINGS if w >= "一"), key=len, reverse=True))
_POWERS = {
    "hundred": 2,
    "thousand": 3,
    "million": 6,
    "billion": 9,
    "trillion": 12,
    "mn": 6,
    "bn": 9,
}
_POWERS |= {"万亿": 12, "百万": 6, "千万": 7, "万": 4, "亿": 8}
_SCALE = "|".join(_POWERS)
_SCALE_IN_QUESTION = compiled(rf"(?<![\d.]\s?|[a-z])({_SCALE})")
_SCALED = compiled(rf"(?<=\d)\s?({_SCALE})s?(?![a-z])")
_SCALE_LETTER = regex.compile(r"(?<=[$€£¥][\d.,]{1,15})[mbB]\b|(?<=\d)[kKM]\b")
_NUMERALS = "零〇一二两三四五六七八九十"
_SPELLED = regex.compile(
    rf"""
      [^\p{{Han}}]+
    | (?<!礼拜)(?!零下)[{_NUMERALS}][{_NUMERALS}百千万亿]*(?:点[零一二三四五六七八九]+(?![十刻分]))?
      (?<!千(?=[米克瓦]))
      (?: (?<=[{_NUMERALS}百千万亿点]{{2}}|[第下负到至].|^.(?=\W*$))
        | (?=[{CUES["measures"]}%]|{_CHINESE_UNITS}|[到至比][{_NUMERALS}]) )
    """,
    regex.VERBOSE,
)
_MONTH_NAME = "|".join(name for names in parserinfo.MONTHS for name in reversed(names))
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_VALUE = compiled(
    rf"""
    (?<![a-z\d_.])(?:
      (?P<year>\d{{4}})(?P<mark>[-/.])(?P<month>[01]?\d)(?P=mark)(?P<day>[0-3]?\d)(?!\d)
    | (?P<either>[0-3]?\d)(?P<mark>[-/.])(?P<other>[0-3]?\d)(?P=mark)(?P<year>\d{{4}})(?!\d)
    | {_DAY}[\s-](?:of\s)?(?P<month>{_MONTH_NAME})\b
    | (?P<month>{_MONTH_NAME})\.?\s(?:the\s)?{_DAY}(?![:.]\d)
    | (?P<month>{_MONTH_NAME})\b(?=\.?,?\s(?:of\s)?\d{{4}})
    | (?-i:(?P<month>(?=\w{{4}}|(?<=\w\s)May|May\W*$)(?:{_MONTH_NAME})))\b
    | (?P<month>[01]?\d)\s?月份?(?:\s?(?P<day>[0-3]?\d)\s?[日号])?
    | (?P<hour>[012]?\d)(?:[:.](?P<minute>[0-5]\d))?\s?(?P<half>[ap])\.?m\b
    | (?P<half>[上下中]午|[早晚]上|凌晨|傍晚)?\s?(?P<hour>[012]?\d)\s?
      (?: :(?P<minute>[0-5]\d)(?!:?\d) | [点时](?:(?P<minute>半|[0-5]?\d)分?|钟|整)? )
    | (?<=\bat\s)(?P<hour>1[012]|[1-9])(?=[.,;]?$|[.,;]\s|\sin\sthe)
    | (?P<year>\d{{3,4}})\s?年 | (?P<year>\d{{3}}0)'?s\b
    | (?P<minus>(?<![\w%)]|\d\s)-|(?<=\p{{Han}})-(?<![年月日]-)|minus\s|negative\s|零下|负)?
      (?P<currency>[$€£¥]|(?:US\$|USD|EUR|GBP|RMB|CNY)\s?)?(?P<minus>(?<=[$€£¥])-)?
      (?P<number>\d{{1,18}}(?:\.\d{{1,12}})?)(?:×10\^(?P<power>\d\d?))?(?:st|nd|rd|th)?(?![\d_]|\.\d)
      (?:[\s-]?(?P<unit>{_CHINESE_UNITS}|%|km/h|k?m2|°?[a-z_]+|°))?
    )"""
)


@dataclass(frozen=True)
class Value:
    """A number with its unit, or one part of a date.

    Attributes:
        kind: "" for a bare number; or a currency, "%", a dimension, MONTH, DAY or TIME.
        written: The number before its unit is converted.
        readings: What it may stand for, in the base unit of its kind.
        step: The place of its last digit, in that unit. Rounding hides half of it.
    """

    kind: str
    written: float
    readings: tuple[float, ...]
    step: float = 0

    def equals(self, other: "Value") -> bool:
        """True for the same value in another unit, and for one that is rounded from the other."""
        if self.kind and not other.kind:
            return self.kind not in (DAY, TIME) and other.equals(self)
        if self.kind and self.kind != other.kind:
            return False
        theirs, step = other.readings, max(self.step, other.step)
        if self.kind != other.kind and other.kind == "%":  # 12.5% is 12.5, or 0.125
            theirs = (*theirs, *(100 * reading for reading in theirs))
        elif self.kind != other.kind and other.kind not in _CURRENCIES:
            theirs, step = (other.written,), self.step
        return any(
            abs(a - b) <= min(step / 2, _MOST_ROUNDING * abs(a)) + 1e-9 * abs(a)
            for a in self.readings
            for b in theirs
        )

    def rivals(self, other: "Value") -> bool:
        """True for another value that could stand in this one's place."""
        kinds = {self.kind, other.kind}
        if len(kinds) > 1 and ("" not in kinds or kinds & {MONTH, DAY, TIME}):
            return False
        return self._is_year() == other._is_year() and not self.equals(other)

    def _is_year(self) -> bool:
        return not self.kind and self.step == 1 and 1000 <= self.written <= 2100

    def in_scale_of(self, question: str) -> "Value":
        """1340 may also be 1,340,000,000 if the question asks for millions."""
        scale = _SCALE_IN_QUESTION.search(question)
        if not scale or self.kind not in ("", *_CURRENCIES):
            return self
        factor = 10 ** _POWERS[scale[1].lower()]
        return replace(self, readings=(*self.readings, self.written * factor))


@cache
def _registry() -> Any:
    import pint  # it takes half a second to read its definitions

    return pint.UnitRegistry()


@lru_cache(maxsize=10_000)
def _unit(word: str) -> str | None:
    """The unit that a word after a number spells, or None if it is an ordinary word."""
    if word.lower() in _SPELLINGS:
        return str(_SPELLINGS[word.lower()])
    spellings = (word, word.lower()) if len(word) > 1 else (word,)
    names = (prefix + name for s in spellings for prefix, name, _ in _registry().parse_unit_name(s))
    return next((name for name in names if name in CUES["units"].split()), None)


@cache
def _conversion(unit: str) -> tuple[str, float, float]:
    """A unit's kind, and the factor and offset that take it to the base unit."""
    if unit in ("", "%", *_CURRENCIES):
        return unit, 0.01 if unit == "%" else 1, 0
    size = _registry().Quantity(unit) if " " in unit else _registry().Quantity(1, unit)
    zero = _registry().Quantity(0, size.units).to_base_units().magnitude
    return str(size.dimensionality), size.to_base_units().magnitude - zero, zero


def _amount(match: regex.Match[str], unit: str, falls: bool) -> Value:
    scale = 10 ** int(match["power"] or 0)
    number = float(match["number"]) * scale * (-1 if match["minus"] else 1)
    kind, factor, zero = _conversion(unit)
    numbers = (number, -number) if falls and number > 0 else (number,)  # "fell by 3%" is -3%
    step = scale / 10 ** len(match["number"].partition(".")[2])
    return Value(kind, number, tuple(n * factor + zero for n in numbers), step * factor)


def _is_part_of(amount: Value, larger: Value) -> bool:
    has_dimension = amount.kind == larger.kind and amount.kind.startswith("[")
    return has_dimension and 0 < amount.readings[0] < larger.step


def _time(match: regex.Match[str]) -> Value:
    hour = int(match["hour"])
    hours = [hour, hour + 12] if hour < 12 and match["hour"][0] != "0" else [hour]
    if match["half"]:
        hours = [hour % 12 + (12 if match["half"][0].lower() in "p下中晚傍" else 0)]
    minute = 30 if match["minute"] == "半" else int(match["minute"] or 0)
    return Value(TIME, hour if not minute else math.nan, tuple(60 * h + minute for h in hours))


def _date(match: regex.Match[str]) -> list[Value]:
    """A year, a month and a day of that month, as far as they are given."""
    parts = []
    if match["year"]:
        parts.append(Value("", int(match["year"]), (int(match["year"]),), 1))
    days: list[tuple[int, int]] = []
    if match["either"]:  # 03/04/2021 is read both ways
        first, second = int(match["either"]), int(match["other"])
        days = [(month, day) for month, day in ((first, second), (second, first)) if month <= 12]
    elif name := match["month"]:
        days = [(parserinfo().month(name) or int(name), int(match["day"] or 0))]
    if days:
        parts.append(Value(MONTH, math.nan, tuple(month for month, _ in days)))
    if days and days[0][1]:
        parts.append(Value(DAY, days[0][1], tuple(100 * month + day for month, day in days)))
    return parts


def _with_digits(text: str) -> str:
    """Numbers in digits. A scale becomes a power of ten, so the digits keep their precision."""
    for pattern, replacement in CUES["rewrites"].items():
        text = compiled(pattern).sub(replacement, text)
    text = _SCALE_LETTER.sub(lambda m: f"×10^{3 * ('kmb'.index(m[0].lower()) + 1)}", text)
    text = _SCALED.sub(lambda match: f"×10^{_POWERS[match[1].lower()]}", text)
    return _SPELLED.sub(lambda match: in_digits(match[0]), text)


def split_values(text: str) -> list[str | Value]:
    """A text as its values and the stretches between them, in order.

    >>> length, same = split_values("1.2 km")[1], split_values("一千二百米")[1]
    >>> length.equals(same)
    True
    """
    text = _with_digits(text)
    falls = cue("falling").search(text) is not None
    pieces: list[str | Value] = []
    position = 0
    while match := _VALUE.search(text, position):
        pieces.append(text[position : match.start()])
        position = match.end()
        if match["number"]:
            unit = _unit(match["unit"]) if match["unit"] else ""
            if unit is None:
                position = match.start("unit")
            currency = _unit(match["currency"].strip()) if match["currency"] else ""
            amount = _amount(match, currency or unit or "", falls)
            match pieces[-2:]:
                case [Value() as larger, "" | " " | " and "] if _is_part_of(amount, larger):
                    total = larger.readings[0] + amount.readings[0]  # 1 hour 30 minutes
                    amount = replace(amount, readings=(total,))
                    del pieces[-2:]
            pieces.append(amount)
        else:
            pieces += [_time(match)] if match["hour"] else _date(match)
    return [*pieces, text[position:]]
