"""A module of spreadsheet.py, not to run: infers what a column holds from its English or Japanese name."""

from __future__ import annotations

import re
from enum import Enum

from cell_numbers import normalize_width

# Each pattern is searched for in the result of normalize_name.
MEASURE = re.compile(
    r"\b(amounts?|amt|sales|revenues?|prices?|costs?|expenses?|profit|income|qty|quantity|count|units|total|value|"
    r"score|balance|budget|actual|salary|age|weight|rate|population|assets|liabilities)\b|"
    r"額|売上|数量|単価|価格|[件人個点台日]数|合計|残高|利益|費|料金|予算|実績|人口|年齢|気温|量$|率$"
)
DIMENSION = re.compile(
    r"^(\w+ )?(name|region|country|state|city|area|store|shop|branch|item|product|category|department|account|"
    r"customer|company|team|type|metric|id|date|month|year)s?$|^(countr|cit|categor|compan)ies$|"
    r"^(名前|氏名|地域|国|都道府県|店舗|支店|品目|商品|製品|項目|科目|区分|分類|部門|部署|顧客|担当者?|日付|年月日?)名?$"
)
DATE_OR_COUNT = re.compile(r"^(created|updated|modified|posted|start|end)$|(稼働|出勤|勤務|営業|経過|所要|残)日$")
DATE = re.compile(
    r"(?<!\bto )\b(date|datetime|timestamp|dt|dob|birthday|deadline|datum|fecha|ymd|yyyymm(dd)?)( time| serial)?"
    r"( \d| from| to)?$|^date\b|\b\w+ed (at|on)$|^expir(y|es)$|^(week|month|period) end(ing)?$|"
    r"^(txn|trans|order|invoice|ship|due|start|end|birth)date$|^(ship|deliver|pay|due|use) by$|"
    r"(日付|年月日|日時|年月|期限|納期)け?\d?$|^日付|[^\d/当本前昨今翌平休祝毎曜半終 ]日$"
)
PERIOD = re.compile(r"^((fiscal|calendar) )?(month|quarter|week|day|period)$|^(月|月度|日|週|期|四半期|期間)$")
YEAR = re.compile(r"\b(year|yr|fy)$|^year (of|built|founded)\b|年度?$|西暦")
IDENTIFIER = re.compile(
    r"(?<![a-z])(id|code|zip|zipcode|postcode|postal|phone|tel|fax|sku|isbn|ean|upc|barcode|rank)$|"
    r"^(id|zip|postal|telephone)\b|^no\.$|^#$|\w ?(#|\bno\.?|\bnumber)$|[^ -~](no\.?|cd)$|"
    r"番号|コード$|〒|品番|型番|連番|項番|順位|^電話$"
)
# Names such as "lines of code", "sales per id" and "last year" are measures, whatever their last word is.
RATIO_OR_COUNT = re.compile(
    r"\b(per|by \w+|number of|count of|lines of|no\.? of)\b|^days\b|数$|"
    r"\b(last|this|next|prior|previous|current) (year|yr|fy)$|[\d元前昨今当本来]年度?$"
)


class ColumnRole(Enum):
    DATE_OR_COUNT = "date or count"
    DATE = "date"
    PERIOD = "period"
    YEAR = "year"
    IDENTIFIER = "identifier"
    MEASURE = "measure"
    UNKNOWN = "unknown"


ROLE_PATTERNS = {
    ColumnRole.DATE_OR_COUNT: DATE_OR_COUNT,
    ColumnRole.DATE: DATE,
    ColumnRole.PERIOD: PERIOD,
    ColumnRole.YEAR: YEAR,
    ColumnRole.IDENTIFIER: IDENTIFIER,
    ColumnRole.MEASURE: MEASURE,
}
MAX_NAME_LENGTH = 200
MIN_SERIAL = 10_000  # The smallest number that is read as a date.


def normalize_name(name: str) -> str:
    """Return name as lower-case words without a parenthesized suffix: OrderDate (UTC) becomes "order date"."""
    name = re.sub(r"(?<=.)\([^()]*\)$", "", normalize_width(name[:MAX_NAME_LENGTH]))
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_:]", " ", name)
    return " ".join(name.lower().split())


def is_measure_name(name: str) -> bool:
    """Report whether name is a common name of a column of quantities."""
    return bool(MEASURE.search(normalize_name(name)))


def is_dimension_name(name: str) -> bool:
    """Report whether name is a common name of a column of row labels."""
    return bool(DIMENSION.search(normalize_name(name)))


def infer_role(name: str, index: int) -> ColumnRole:
    """Return the role of the column with name at index."""
    name = normalize_name(name)
    if RATIO_OR_COUNT.search(name):
        return ColumnRole.MEASURE
    if name == "no" and index == 0:  # In a later column, "No" can be a count beside "Yes".
        return ColumnRole.IDENTIFIER
    return next((role for role, pattern in ROLE_PATTERNS.items() if pattern.search(name)), ColumnRole.UNKNOWN)


def is_label_range(role: ColumnRole, minimum: float, maximum: float) -> bool:
    """Report whether the numbers from minimum to maximum are labels, not quantities, in a column with role."""
    is_year_range = minimum >= 1800 and maximum <= 2200
    if role is ColumnRole.YEAR:
        return is_year_range
    if role is ColumnRole.DATE_OR_COUNT:
        return minimum >= MIN_SERIAL
    if role is ColumnRole.PERIOD:
        return is_year_range or (minimum >= 0 and maximum <= 53)
    return role in (ColumnRole.DATE, ColumnRole.IDENTIFIER) and minimum >= 0
