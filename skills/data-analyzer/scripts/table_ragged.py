"""A module of spreadsheet.py, not to run: realigns rows in which an unquoted delimiter has split a cell."""

from __future__ import annotations

import re

from cell_types import CellType, classify_cell

LEADING_GROUP = re.compile(r"\D{0,3}[1-9]\d{0,2}(,\d{3})*")
TRAILING_GROUP = re.compile(r"\d{3}(\.\d+)?\D{0,2}")
REALIGNED_NOTE = (
    "Joined cells that an unquoted delimiter split on {lines}: {excerpts}. A value that stays ambiguous is missing. "
    'Pass quotes "strict" to leave out the extra cells instead.'
)
MAX_SEARCH_WIDTH = 200  # The search for a split cell is quadratic in the row's width.


def join_digit_groups(cells: list[str]) -> list[str]:
    """Return cells with each sequence such as "1", "200" joined into one number."""
    joined = cells[:1]
    for cell in cells[1:]:
        if TRAILING_GROUP.fullmatch(cell) and LEADING_GROUP.fullmatch(joined[-1]):
            joined[-1] += f",{cell}"
        else:
            joined.append(cell)
    return joined


def matches_types(cells: list[str], value_columns: dict[int, CellType]) -> bool:
    """Report whether each cell in value_columns is missing or has its column's type."""
    return all(classify_cell(cells[index]) in (CellType.MISSING, expected) for index, expected in value_columns.items())


def realign_row(cells: list[str], width: int, delimiter: str, value_columns: dict[int, CellType]) -> list[str] | None:
    """Return cells, which are more than width, as width cells, or None if no cell appears to be split.

    A value that differs between possible alignments is returned empty, so that no sum includes a guess.
    """
    if len(cells) > MAX_SEARCH_WIDTH:
        return None
    span = len(cells) - width + 1
    alignments = [
        [*cells[:index], delimiter.join(cells[index : index + span]), *cells[index + span :]] for index in range(width)
    ]
    if delimiter == ",":
        joined = join_digit_groups(cells)
        if len(joined) == width:
            return joined
    alignments = [row for row in alignments if matches_types(row, value_columns)]
    split_numbers = [row for row in alignments if any(row[index] not in cells for index in value_columns)]
    has_split_thousands = any(TRAILING_GROUP.fullmatch(cell) for cell in cells[1:]) and delimiter == ","
    if matches_types(cells, value_columns) and not (split_numbers and has_split_thousands):
        return None
    alignments = split_numbers or alignments
    if not alignments:
        return None
    return [
        cell if index not in value_columns or all(row[index] == cell for row in alignments) else ""
        for index, cell in enumerate(alignments[0])
    ]
