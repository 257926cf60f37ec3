"""A module of spreadsheet.py, not to run: finds a table's header rows and names its columns."""

from __future__ import annotations

import re
from collections import Counter
from itertools import dropwhile
from statistics import median_low
from typing import NamedTuple

from cell_numbers import UNIT, normalize_width
from cell_types import CellType, classify_cell, count_filled, find_value_columns, is_value, measure_extent
from column_names import is_dimension_name, is_measure_name
from table_notes import format_excerpt
from table_records import Record
from total_labels import find_label

MAX_PREAMBLE_ROWS = 60
MAX_PREAMBLE_DATA_ROWS = 3
MAX_HEADER_ROWS = 5
UNIT_LABEL = re.compile(rf"(単位:)?({UNIT}|(千|百?万|億)[円人]|yen|dollars|[(\[]\D+[)\]])")
YEAR = re.compile(r"(19|20)\d\d")
KEY_AND_VALUE = re.compile(r"^#.|:( |$)|[^ -~]:")
METADATA_KEY = re.compile(
    r"\b(report|title|export(ed)?|generated|created|printed|prepared|updated|author|as of|period|year|date|currency|"
    r"unit|source|account|rows|records|version|page|from|to)\b|作成|出力|印刷|更新|期間|単位|現在|件数|口座|年度|日付|表$",
    re.IGNORECASE,
)


class Header(NamedTuple):
    """The header is records[start:end], and is empty in a table with no header."""

    start: int
    end: int
    names: list[str]
    notes: list[str]


def get_rows(records: list[Record]) -> list[list[str]]:
    """Return the cells of each record."""
    return [record.cells for record in records]


def find_body_columns(rows: list[list[str]]) -> dict[int, CellType]:
    """Return the value columns of rows, ignoring totals, free text and leading rows that have no value."""
    rows = [cells for cells in rows if not find_label(cells[:1])] or rows
    rows = list(dropwhile(lambda cells: not any(map(is_value, cells)), rows))
    return find_value_columns(cells for cells in rows if count_filled(cells) > 1 or is_value(cells[0]))


def get_labels(cells: list[str], value_columns: dict[int, CellType]) -> list[str]:
    """Return the cells that name a value column: text, or a date above numbers."""
    return [
        cell
        for index, cell in enumerate(cells)
        if index in value_columns
        and classify_cell(cell) not in (CellType.MISSING, CellType.NUMBER, value_columns[index])
    ]


def is_progression(numbers: list[str]) -> bool:
    """Report whether numbers are at least two distinct integers with a constant step of at most 10."""
    if not all(number.isdecimal() for number in numbers):
        return False
    integers = list(dict.fromkeys(map(int, numbers)))
    steps = {right - left for left, right in zip(integers, integers[1:])}
    return len(steps) == 1 and abs(steps.pop()) <= 10


def get_numbers(cells: list[str]) -> list[str]:
    """Return the cells that are numbers, in ASCII."""
    return [normalize_width(cell) for cell in cells if classify_cell(cell) is CellType.NUMBER]


def are_years(numbers: list[str]) -> bool:
    """Report whether numbers has at least one element and only years."""
    return bool(numbers) and all(map(YEAR.fullmatch, numbers))


def count_common_names(cells: list[str]) -> int:
    """Return how many cells are common column names. A title often starts with a measure, so that does not count."""
    return sum(map(is_dimension_name, cells)) + sum(map(is_measure_name, cells[1:]))


def is_header_row(cells: list[str], following: list[list[str]], value_columns: dict[int, CellType]) -> bool:
    """Report whether cells can be the column names of the rows following, which have value_columns."""
    labels = get_labels(cells, value_columns)
    numbers = get_numbers(cells)
    types = list(map(classify_cell, cells))
    if any(
        cell_type is CellType.DATE and value_columns.get(index) is cell_type for index, cell_type in enumerate(types)
    ):
        return False
    if not numbers:
        # An empty cell above values is a missing value, unless the other cells are common column names.
        is_above_values = any(index in value_columns for index in range(len(cells)))
        has_common_name = (
            not any(cells[index] for index in value_columns if index < len(cells)) and count_common_names(cells) > 0
        )
        return bool(labels) or (CellType.DATE not in types and (has_common_name or not is_above_values))
    has_corner_label = not cells[0] or is_dimension_name(cells[0])
    if are_years(numbers) and not all(are_years(get_numbers(row)) for row in following[:3]):
        return bool(labels) or has_corner_label or is_progression(numbers)
    return len(labels) > len(numbers) or (has_corner_label and is_progression(numbers))


def is_metadata_row(cells: list[str]) -> bool:
    """Report whether cells resemble export details, such as "Unit: USD" or "Exported,2026-04-01"."""
    texts = [normalize_width(cell) for cell in cells if cell]
    if any(KEY_AND_VALUE.search(text) for text in texts):
        return True
    key, *values = texts
    is_date_range = all(classify_cell(value) is CellType.DATE for value in values)
    return bool(METADATA_KEY.search(key)) and (is_date_range or (len(values) == 1 and not is_measure_name(values[0])))


def is_data_row(cells: list[str]) -> bool:
    """Report whether cells have a number and are not metadata."""
    return bool(get_numbers(cells)) and not is_metadata_row(cells)


def is_preamble(records: list[Record], index: int, labels: list[str]) -> bool:
    """Report whether all records before index are titles or metadata. labels are the value columns' names at index."""
    *preamble, header = get_rows(records[: index + 1])
    is_data = list(map(is_data_row, preamble))
    if any(
        any(map(is_measure_name, cells[1:])) and is_above_data for cells, is_above_data in zip(preamble, is_data[1:])
    ):
        return False
    if labels and sum(is_data) < MAX_PREAMBLE_DATA_ROWS:
        name_count = count_common_names(header)
        if records[index].follows_blank_line and (len(labels) > 1 or name_count):
            return True
        if name_count > max([1, *map(count_common_names, preamble)]):
            return True
    following = get_rows(records[index + 1 : index + 10]) or [header]
    width = min(measure_extent(header), median_low(map(measure_extent, following)))
    return all(
        count_filled(cells) == 1
        or (measure_extent(cells) < width and (bool(labels) or count_filled(cells) == 2))
        or (is_metadata_row(cells) and (bool(labels) or count_filled(cells) < count_filled(header)))
        for cells in preamble
    )


def find_first_row(records: list[Record]) -> tuple[int, bool]:
    """Return the index of the first record below the preamble, and whether that record is a header."""
    rows = get_rows(records)
    width = max(map(measure_extent, rows))
    header_index = None
    data_row_count = 0
    for index, cells in enumerate(rows[:MAX_PREAMBLE_ROWS]):
        data_row_count += count_filled(cells) > 2 and is_data_row(cells)
        if data_row_count > MAX_PREAMBLE_DATA_ROWS:
            break
        # A single cell is a title, unless it names the only column or one of two.
        names_one_of_two = width == 2 and (not cells[0] or (len(cells) == 2 and is_dimension_name(cells[0])))
        if count_filled(cells) == 1 and (index > 0 if width == 1 else not names_one_of_two):
            continue
        following = rows[index + 1 :]
        value_columns = find_body_columns(following)
        if is_header_row(cells, following, value_columns):
            labels = get_labels(cells, value_columns)
            if (labels or header_index is None or following) and is_preamble(records, index, labels):
                header_index = index
    if header_index is not None:
        return header_index, not repeats_in_columns(rows[header_index], rows[header_index + 1 :])
    for index, cells in enumerate(rows):
        has_missing_value = len(cells) == width == 2 and not is_metadata_row(cells)
        is_row = count_filled(cells) > 1 or is_value(cells[0]) or has_missing_value
        if is_row and not KEY_AND_VALUE.search(normalize_width(cells[0])):
            return index, False
    return 0, True


def repeats_in_columns(cells: list[str], following: list[list[str]]) -> bool:
    """Report whether cells are data in a table of text: one is an email address or URL, or recurs in its column."""
    if get_labels(cells, find_body_columns(following)) or any(map(is_dimension_name, cells)):
        return False
    other_rows = [row for row in following if row != cells]
    return any(
        re.search(r"\w@\w+\.|://", cell) or (cell and sum(row[index : index + 1] == [cell] for row in other_rows) > 1)
        for index, cell in enumerate(cells)
    )


def is_unit_row(cells: list[str]) -> bool:
    """Report whether cells are only units, such as 円 or [kg]."""
    units = [normalize_width(cell) for cell in cells if cell.strip("-")]
    return bool(units) and all(map(UNIT_LABEL.fullmatch, units))


def continues_header(header_rows: list[list[str]], following: list[list[str]]) -> bool:
    """Report whether following[0] is another header row below header_rows."""
    cells, *body = following
    value_columns = find_body_columns(body)
    labels = get_labels(cells, value_columns)
    width = measure_extent(cells)
    names = name_columns(header_rows, width)
    has_name_conflict = not all(names) or len(set(names)) < width
    if not is_header_row(cells, body, value_columns) or (width == 1 and len(header_rows[0]) > 1):
        return False
    if not labels:
        # Years below a group name, or a table of text whose first row has merged cells.
        has_merged_cells = not all(names[1:]) or len(set(names)) < width
        return has_name_conflict and (bool(get_numbers(cells)) or (has_merged_cells and is_dimension_name(cells[0])))
    if is_unit_row(cells) or has_name_conflict or cells[0] in ("", names[0]):
        return True
    return any(map(is_measure_name, labels)) or len(set(labels)) == len(value_columns) > 1


def find_name_row(header_rows: list[list[str]]) -> int:
    """Return the index of the row that names the most columns. Common names break a tie."""

    def score_row(index: int) -> tuple[int, ...]:
        cells = header_rows[index]
        distinct_count = len(set(filter(None, cells[1:])))
        return (
            not is_unit_row(cells),
            count_filled(cells[1:]),
            count_common_names(cells),
            distinct_count,
            not is_metadata_row(cells),
        )

    return max(range(len(header_rows)), key=score_row)


def name_columns(header_rows: list[list[str]], width: int) -> list[str]:
    """Return width names from the name row. An empty or repeated name is joined with its cells in the other rows."""
    if not header_rows:
        return [""] * width
    rows = [(cells + [""] * width)[:width] for cells in header_rows]
    name_row = rows[find_name_row(header_rows)]
    names = name_row.copy()
    # A merged cell is saved in its first column only. It extends over the columns that have a name below it.
    for row_index, cells in enumerate(rows[:-1]):
        for index in range(1, width):
            starts_group = any(above[index] != above[index - 1] for above in rows[:row_index])
            if not cells[index] and not starts_group and rows[row_index + 1][index] and rows[row_index + 1][index - 1]:
                cells[index] = cells[index - 1] if index > 1 or not is_dimension_name(cells[0]) else ""
    counts = Counter(name_row)
    for index, parts in enumerate(zip(*rows)):
        if not names[index] or counts[names[index]] > 1:
            names[index] = " ".join(dict.fromkeys(filter(None, parts)))
    return names


def find_header_range(records: list[Record], is_start_fixed: bool, row_count: int | None) -> tuple[int, int]:
    """Return the start and end of the header in records. row_count, unless None, is the number of header rows."""
    rows = get_rows(records)
    start, has_header = (0, True) if is_start_fixed else find_first_row(records)
    end = start + has_header
    while start < end < min(len(rows), start + MAX_HEADER_ROWS) and continues_header(rows[start:end], rows[end:]):
        end += 1
    if row_count is not None:
        # If data follows the detected header, the additional header rows are above it.
        precedes_data = end < len(rows) and any(map(is_value, rows[end]))
        if row_count and has_header and precedes_data and not is_start_fixed:
            start = max(0, min(start + find_name_row(rows[start:end]), end - row_count))
        return start, min(start + row_count, len(rows))
    if is_start_fixed or not has_header:
        return start, end
    # Include the rows above that change a name, such as a row of groups, and exclude those that do not.
    top = start
    while top > max(0, end - MAX_HEADER_ROWS) and any(rows[top - 1][1:]) and not is_metadata_row(rows[top - 1]):
        top -= 1
    width = max(map(measure_extent, rows[start:end]))
    own_names = name_columns(rows[start:end], width)
    if all(own_names) and len(set(own_names)) == width:
        top = start
    names = name_columns(rows[top:end], width)
    return max(index for index in range(top, end) if name_columns(rows[index:end], width) == names), end


def describe_header(records: list[Record], start: int, end: int, is_detected: bool) -> list[str]:
    """Return the notes on the header records[start:end]. is_detected is false if the caller set its rows."""
    rows = get_rows(records)
    line = records[start].line
    notes = []
    if start:
        excerpts = ", ".join(map(format_excerpt, rows[:start][:10]))
        notes.append(
            f"Left out above line {line}, where the table starts: {excerpts}. Pass header_line to change that."
        )
    if not is_detected:
        return notes
    if start == end:
        notes.append(f"Assumed no header, because line {line} looks like data. Pass header_rows 1 if it is the header.")
    elif end - start == 2 and is_unit_row(rows[start + 1]):
        notes.append(
            f"Left out line {records[start + 1].line} as a row of units: {format_excerpt(rows[start + 1])}. "
            "Pass header_rows 1 if it is data."
        )
    elif end - start > 1:
        excerpts = ", ".join(map(format_excerpt, rows[start:end]))
        notes.append(
            f"Assumed {end - start} header rows from line {line}: {excerpts}. Pass header_rows to change that."
        )
    elif end < len(rows):
        value_columns = find_body_columns(get_first_block(records[end:]))
        labels = get_labels(rows[start], value_columns)
        is_certain = any(not re.search(r"\d", label) for label in labels) and not get_numbers(rows[start])
        if not is_certain:
            notes.append(f"Assumed that line {line} is the header. Pass header_rows 0 if it is data.")
        if value_columns and len(get_labels(rows[end], value_columns)) == len(value_columns):
            notes.append(f"Assumed that line {records[end].line} is data. Pass header_rows 2 if it is a header row.")
    return notes


def get_first_block(records: list[Record]) -> list[list[str]]:
    """Return the rows of records, the body of a table, up to a blank line that can precede another table."""
    rows = get_rows(records)
    for index, record in enumerate(records):
        if record.follows_blank_line and count_common_names(record.cells) and not any(map(is_value, record.cells)):
            return rows[:index] or rows
    return rows


def find_header(records: list[Record], is_start_fixed: bool, row_count: int | None) -> Header:
    """Return the header of a table's first records.

    With is_start_fixed, the table starts at records[0]. row_count, unless None, is the number of header rows.
    """
    start, end = find_header_range(records, is_start_fixed, row_count)
    rows = get_rows(records)
    used_width = max(map(measure_extent, rows[start:]))
    width = min(used_width, max(map(len, rows[start:end]), default=used_width))
    notes = describe_header(records, start, end, row_count is None and (not is_start_fixed or end > 1))
    return Header(start, end, name_columns(rows[start:end], width), notes)
