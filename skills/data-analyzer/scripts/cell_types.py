"""A module of spreadsheet.py, not to run: classifies cells and columns as number, date or text."""

from __future__ import annotations

import re
from collections import Counter
from enum import Enum
from functools import lru_cache
from itertools import zip_longest
from typing import Iterable

from cell_dates import to_date
from cell_numbers import MAX_VALUE_LENGTH, normalize_width, to_amount

# Text that stands for a missing value, in lower case.
PLACEHOLDERS = {"na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "―", "ー"}
# Text that a data row can have instead of a number, and that is not a column name.
NON_VALUE = re.compile(
    r"unknown|pending|missing|tb[acd]|n\.a\.|-?inf(inity)?|#\S+[!?]|[$¥€£ ]*[-.*?x…]+|不明|未定|なし|欠測|未入力|秘匿"
)


class CellType(Enum):
    MISSING = "missing"
    NUMBER = "number"
    DATE = "date"
    TEXT = "text"


VALUE_TYPES = (CellType.NUMBER, CellType.DATE)


@lru_cache(maxsize=4096)
def classify_short_cell(cell: str) -> CellType:
    """Return the type of a cell of at most MAX_VALUE_LENGTH characters, which bounds the cache's size."""
    text = normalize_width(cell).lower()
    if not text or text in PLACEHOLDERS or NON_VALUE.fullmatch(text):
        return CellType.MISSING
    if to_amount(cell) or to_amount(cell, ","):
        return CellType.NUMBER
    return CellType.DATE if to_date(cell, "dmy") or to_date(cell, "mdy") else CellType.TEXT


def classify_cell(cell: str) -> CellType:
    """Return the type of cell."""
    return classify_short_cell(cell) if len(cell) <= MAX_VALUE_LENGTH else CellType.TEXT


def is_value(cell: str) -> bool:
    """Report whether cell is a number or a date."""
    return classify_cell(cell) in VALUE_TYPES


def count_filled(cells: list[str]) -> int:
    """Return the number of non-empty cells."""
    return len(cells) - cells.count("")


def measure_extent(cells: list[str]) -> int:
    """Return the number of cells up to the last non-empty one."""
    return next((count for count in range(len(cells), 0, -1) if cells[count - 1]), 0)


def find_value_columns(rows: Iterable[list[str]]) -> dict[int, CellType]:
    """Return, by index, the type of each column of rows in which at least half of the present cells are values."""
    value_columns = {}
    for index, cells in enumerate(zip_longest(*rows, fillvalue="")):
        counts = Counter(map(classify_cell, cells))
        value_count = counts[CellType.NUMBER] + counts[CellType.DATE]
        if value_count and value_count >= counts[CellType.TEXT]:
            value_columns[index] = max(VALUE_TYPES, key=counts.__getitem__)
    return value_columns
