"""A workbook's cell as the text that a spreadsheet shows. xlfmt knows only English formats."""

import locale
import re
from datetime import date, datetime, time
from typing import Any

from babel import UnknownLocaleError
from babel.dates import format_date
from openpyxl.utils.datetime import from_excel
from xlfmt import format_value

_CONTROL_CHARACTER = re.compile(r"_x(00[01][0-9A-F])_")
# The formats that Chinese Excel has built in, and so saves by their numbers alone.
_CHINESE_FORMATS = {
    **dict.fromkeys((27, 36, 50, 52, 57), 'yyyy"年"m"月"'),
    **dict.fromkeys((28, 29, 51, 53, 54, 58), 'm"月"d"日"'),
    **dict.fromkeys((34, 55), '上午/下午h"时"mm"分"'),
    **dict.fromkeys((35, 56), '上午/下午h"时"mm"分"ss"秒"'),
    30: "m-d-yy",
    31: 'yyyy"年"m"月"d"日"',
    32: 'h"时"mm"分"',
    33: 'h"时"mm"分"ss"秒"',
}
# The short and the long date stand for whichever ones the reader's country uses.
_UNFORMATTED = re.compile(r"General|@|mm-dd-yy|\[\$-(F800|x-sysdate)\].*|.*gge.*", re.IGNORECASE)
_COUNTRY = re.compile(r"\[\$-([0-9A-Fa-f]{3,8}|[a-z]{2}-[A-Z]{2})\]")
_NAME = re.compile(r'"[^"]*"|\[[^]]*\]|(a{3,4}|d{3,4}|m{3,4})')
_BABEL_FORMATS = {"aaaa": "EEEE", "aaa": "EEEEE", "dddd": "EEEE", "ddd": "EEE"}


def shown(cell: Any) -> str:
    """`cell` is one of openpyxl's read-only cells."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _CONTROL_CHARACTER.sub(lambda match: chr(int(match[1], 16)), value)
    pattern = _CHINESE_FORMATS.get(cell.style_array.numFmtId, cell.number_format)
    try:
        # openpyxl does not know that these are formats of dates.
        if isinstance(value, int | float) and ("aaa" in pattern or pattern != cell.number_format):
            value = from_excel(value, cell.parent.parent.epoch)
        if isinstance(value, bool) or not _UNFORMATTED.fullmatch(pattern):
            return _formatted(value, pattern)
    except (TypeError, ValueError, ArithmeticError, UnknownLocaleError):
        pass
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _formatted(value: Any, pattern: str) -> str:
    english = pattern.replace("上午/下午", "AM/PM")
    if isinstance(value, date):
        english = _with_names(english, value)
    text = str(format_value(value, english)).strip()
    if "上午/下午" in pattern or "[$-804]" in pattern:
        text = text.replace("AM", "上午").replace("PM", "下午")
    if "[DBNum1]" in pattern or "[DBNum2]" in pattern:
        from cn2an import an2cn

        style = "low" if "[DBNum1]" in pattern else "up"
        text = re.sub(
            r"\d{4}(?=年)", lambda year: an2cn(year[0], "direct").replace("零", "〇"), text
        )
        text = re.sub(r"\d+(\.\d+)?", lambda number: an2cn(number[0], style), text)
    return text


def _with_names(pattern: str, day: date) -> str:
    """The format with the day's and the month's name written out, in the format's language."""
    country = _COUNTRY.search(pattern)
    if not country and "aaa" not in pattern:
        return pattern
    code = country[1] if country else "zh-CN"
    language = code if "-" in code else locale.windows_locale.get(int(code, 16) & 0xFFFF, "en")

    def written(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        wanted = _BABEL_FORMATS.get(match[1], match[1].upper())
        return f'"{format_date(day, wanted, language.replace("-", "_"))}"'

    return _NAME.sub(written, _COUNTRY.sub("", pattern))
