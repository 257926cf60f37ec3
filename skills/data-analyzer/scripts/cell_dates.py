"""A module of spreadsheet.py, not to run: parses the dates in cells."""

from __future__ import annotations

import re
from datetime import date, timedelta

from cell_numbers import normalize_width

TIME = r"(?: ?\(\w{1,3}\))?(?:[T ]\d{1,2}:\d\d[\d:.]* ?(?:[AP]M|Z|UTC|JST|[-+][\d:]+)?| ?\d{1,2}時(?:\d{1,2}[分秒])*)?"
FIRST_ERA_YEARS = {"明治": 1868, "大正": 1912, "昭和": 1926, "平成": 1989, "令和": 2019}
ERA_ALIASES = {alias: era for era, letter in zip(FIRST_ERA_YEARS, "MTSHR") for alias in (era, era[0], letter)}
ERA_YEAR = re.compile(rf"({'|'.join(ERA_ALIASES)})\.? ?(元|\d\d?)(?= ?年|[-/.]\d\d?[-/.]\d)")
MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH_NAME = rf"(?P<month>(?a:{'|'.join(MONTH_NAMES)}))(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
RECENT_YEAR = r"(?P<year>(?:19|20)\d\d)"
UNAMBIGUOUS_FORMATS = [
    re.compile(pattern + TIME, re.IGNORECASE)
    for pattern in (
        r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?) ?日?",
        rf"{RECENT_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"{RECENT_YEAR} ?[-/年] ?(?P<month>\d\d?) ?(?:月[分度]?)?",
        rf"(?P<month>\d\d?)/{RECENT_YEAR}",
        rf"{DAY}[- ]{MONTH_NAME},?[- ](?P<year>\d{{4}}|\d\d)",
        rf"{MONTH_NAME} {DAY},?[- ](?P<year>\d{{4}}|\d\d)",
        rf"{MONTH_NAME}[- ](?P<year>\d{{4}})",
    )
]
ORDERED_FORMATS = {
    "dmy": re.compile(r"(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.](?P<year>\d{4})" + TIME),
    "mdy": re.compile(r"(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.](?P<year>\d{4})" + TIME),
}
NUMERIC_FORMAT = re.compile(rf"{RECENT_YEAR}\.?(?P<month>\d\d)(?:(?P<day>\d\d)(?:\d{{4}}|\d{{6}}))?")
SERIAL = re.compile(r"([1-7]\d),?(\d{3})(?:[.,]\d+)?")  # 1927 to 2119.
SERIAL_EPOCH = date(1899, 12, 30)
# A fast filter: each date starts with a digit, an era or a month's name.
DATE_START = re.compile(rf"\d|{ERA_YEAR.pattern}|{MONTH_NAME}[- ]\d", re.IGNORECASE)


def build_date(match: re.Match[str] | None) -> date | None:
    """Return the date in the groups year, month and day of match, or None. A missing day is the 1st."""
    if not match:
        return None
    year = int(match["year"])
    if year < 100:  # Excel's rule: 30 is 1930, and 29 is 2029.
        year += 1900 if year >= 30 else 2000
    month = int(match["month"]) if match["month"].isdigit() else MONTH_NAMES.index(match["month"].lower()) + 1
    try:
        return date(year, month, int(match.groupdict().get("day") or 1))
    except ValueError:
        return None


def parse_numeric_date(text: str) -> date | None:
    """Return the date of a spreadsheet serial (46113), a year and month (202604) or a compact timestamp, or None."""
    serial = SERIAL.fullmatch(text)
    if serial:
        return SERIAL_EPOCH + timedelta(int(serial[1] + serial[2]))
    return build_date(NUMERIC_FORMAT.fullmatch(text))


def to_date(text: str, order: str = "ymd", numeric: bool = False) -> date | None:
    """Return a cell's date, or None.

    A date that ends in the year needs order "dmy" or "mdy". With numeric, numbers such as 46113 are dates too.
    """
    text = normalize_width(text)
    if not DATE_START.match(text):
        return None
    era = ERA_YEAR.match(text)
    if era:
        year = FIRST_ERA_YEARS[ERA_ALIASES[era[1]]] + int(era[2].replace("元", "1")) - 1
        text = f"{year}{text[era.end() :]}"
    for pattern in UNAMBIGUOUS_FORMATS:
        match = pattern.fullmatch(text)
        if match:
            return build_date(match)
    day = build_date(ORDERED_FORMATS[order].fullmatch(text)) if order in ORDERED_FORMATS else None
    return day or (parse_numeric_date(text) if numeric else None)
