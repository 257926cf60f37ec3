"""A module of spreadsheet.py, not to run: finds the lines below the header that are not data rows."""

from __future__ import annotations

import math
import re
from functools import lru_cache
from itertools import chain, tee
from typing import Iterable, NamedTuple

from cell_numbers import GROUPED_NUMBER, normalize_width, to_number
from cell_types import CellType, classify_cell, count_filled, is_value, measure_extent
from column_names import infer_role, is_dimension_name, is_label_range
from table_header import are_years, find_body_columns, get_labels, get_numbers, is_header_row
from table_notes import LineNotes, TableError, format_excerpt
from table_records import Record
from table_totals import TotalFinder
from total_labels import STATISTIC_TYPES, Label, LabelType, find_label

MAX_FOOTNOTE_LENGTH = 1000
FOOTNOTE_KEY = (
    r"(data )?sources?|notes?|footnotes?|remarks?|generated|exported|printed|prepared|approved|(last )?updated|"
    r"units?|出[典所力]|資料|注[記意釈]?|備考|単位|作成|(作成|出力|更新)(者|日時?)"
)
KEYED_FOOTNOTE = re.compile(rf"\W?({FOOTNOTE_KEY})( at| on| by)? ?\d*[:)】]", re.IGNORECASE)
MARKED_FOOTNOTE = re.compile(
    rf"[*※#†©■□●◆▼【<\[]|\(?\d\) |({FOOTNOTE_KEY})($| ?\d| (at|on|by)\b| [^ -~])|(data )?as of |.*現在$|"
    r"copyright|page \d|end of|confidential|以上$|\(?\d+ (rows?|records?)\b|全?\d+ ?件$|.*:$",
    re.IGNORECASE,
)
# A key with its value, or a sentence. Between data rows, such text can be a title in a row with a missing value.
PROSE = re.compile(r"[^:]{1,30}: |[^ -~]+:|.*。$|(\S+ ){3,}\S+\.$|(\S+ )+(is|are|was|were|(in|ex)cludes?) \S+ \S")
OVERRIDE = "Pass keep_lines to read a line as data."
TOTAL_NOTE = f"Left out {{lines}} as a total or subtotal: {{excerpts}}. {OVERRIDE}"
UNVERIFIED_TOTAL_NOTE = (
    f"Left out {{lines}} as a total or summary, though it is not the sum of the rows: {{excerpts}}. {OVERRIDE}"
)
FOOTNOTE_NOTE = f"Left out {{lines}} as a footnote or heading: {{excerpts}}. {OVERRIDE}"
REPEAT_NOTE = f"Left out {{lines}} as a repeat of the header or title. {OVERRIDE}"
NEXT_TABLE_NOTE = (
    "Stopped at {lines}, where another table starts: {excerpts}. "
    "Pass that line as header_line to read that table, or in keep_lines to read on."
)
SKIPPED_NOTE = "Left out {lines}, as skip_lines requests."
KEPT_TOTAL_NOTE = "Kept {lines} as data, though it resembles a total: {excerpts}. Pass skip_lines to leave a line out."
KEPT_TEXT_NOTE = "Kept {lines} as data, though it has only one cell: {excerpts}. Pass skip_lines to leave a line out."


class LineRanges:
    """The line numbers in the value of a parameter, such as "5,9-12,20-"."""

    def __init__(self, parameter: str, value: object) -> None:
        self._ranges: list[tuple[int, float]] = []
        for part in filter(None, re.sub(r"[\[\]\s]", "", str(value)).split(",")):
            match = re.fullmatch(r"(\d{1,12})(?:-(\d{0,12}))?", part)
            if not match or (match[2] and int(match[2]) < int(match[1])):
                raise TableError(f'{parameter} has the invalid range {part!r}. Pass line numbers such as "5,9-12,20-".')
            self._ranges.append((int(match[1]), math.inf if match[2] == "" else int(match[2] or match[1])))

    def __contains__(self, line: int) -> bool:
        return bool(self._ranges) and any(first <= line <= last for first, last in self._ranges)


class Layout(NamedTuple):
    """What a table's first records show about its rows."""

    width: int
    header_rows: list[list[str]]  # With the titles.
    value_columns: dict[int, CellType]
    measure_columns: dict[int, str]  # The decimal mark of each column of quantities, by index.
    label_columns: list[int]  # The other columns that nearly all ordinary rows fill.


def choose_decimal_mark(cells: list[str]) -> str:
    """Return the decimal mark under which the most cells are numbers, and then the most are integers."""

    def score_mark(mark: str) -> tuple[int, int]:
        numbers = [number for cell in cells if (number := to_number(cell, mark)) is not None]
        return len(numbers), sum(number == int(number) for number in numbers)

    return max(".,", key=score_mark)


def infer_layout(names: list[str], header_rows: list[list[str]], rows: list[list[str]]) -> Layout:
    """Return the layout of a table with the columns names, whose first rows below header_rows are rows."""
    width = len(names)
    aligned_rows = [cells for cells in rows if measure_extent(cells) <= width] or rows
    rows = [(cells + [""] * width)[:width] for cells in aligned_rows]
    value_columns = find_body_columns(rows)
    measure_columns = {}
    for index, cell_type in value_columns.items():
        cells = [row[index] for row in rows]
        mark = choose_decimal_mark(cells)
        numbers = [parse_float(cell, mark) for cell in get_numbers(cells)]
        role = infer_role(names[index], index)
        if cell_type is CellType.NUMBER and not is_label_range(role, min(numbers), max(numbers)):
            measure_columns[index] = mark
    ordinary_rows = [cells for cells in rows if count_filled(cells) > 1 and not find_label(cells)]
    labeled_rows = [
        cells
        for cells in ordinary_rows
        if any(cell for index, cell in enumerate(cells) if index not in measure_columns)
    ]
    label_columns = [
        index
        for index in range(width)
        if index not in measure_columns and sum(bool(cells[index]) for cells in labeled_rows) > 0.9 * len(labeled_rows)
    ]
    return Layout(width, header_rows, value_columns, measure_columns, label_columns)


@lru_cache(maxsize=4096)
def parse_formatted_float(cell: str, decimal: str) -> float:
    """Return the number in cell, or 0."""
    return float(to_number(cell, decimal) or 0)


def parse_float(cell: str, decimal: str) -> float:
    """Return the number in cell, or 0. Plain numbers bypass to_number, for speed."""
    if len(cell) < 20 and (cell.replace(".", "", 1) if decimal == "." else cell).isdecimal():
        return float(cell)
    if len(cell) < 20 and decimal == "." and GROUPED_NUMBER.fullmatch(cell):
        return float(cell.replace(",", ""))
    return parse_formatted_float(cell[:100], decimal)


def normalize_row(cells: list[str]) -> tuple[str, ...]:
    """Return cells in a form that compares equal across letter case, character width and trailing delimiters."""
    return tuple(normalize_width(cell).lower() for cell in cells[: measure_extent(cells)])


class BodyScanner:
    """Reads a table's records once, and collects the lines that are not data."""

    def __init__(self, layout: Layout, keep_lines: LineRanges, skip_lines: LineRanges, notes: LineNotes) -> None:
        self.excluded_lines: set[int] = set()
        self.end_line = math.inf
        self._layout = layout
        self._keep_lines = keep_lines
        self._skip_lines = skip_lines
        self._notes = notes
        self._totals = TotalFinder(len(layout.measure_columns), layout.label_columns)
        # In a single column of text, a cell that equals the header or Total is data.
        self._is_text_list = layout.width == 1 and not layout.value_columns
        self._header_rows = set(map(normalize_row, layout.header_rows))
        self._header_cells = {cells[0] for cells in layout.header_rows} | {cells[0] for cells in self._header_rows}
        self._follows_break = False  # The previous record is a total, a footnote or a heading.
        self._unlabeled_run_length = 0
        self._row_count = 0
        self._blank_line_count = 0
        self._leading_heading: Record | None = None
        self._has_headings = False

    def scan_records(self, records: Iterable[Record]) -> None:
        """Set excluded_lines and end_line from records, and add a note for each decision."""
        current, ahead = tee(records)
        next(ahead, None)
        for record, following in zip(current, chain(ahead, [None])):
            self._scan_record(record, following)
            if record.line == self.end_line:
                break
        for record in self._totals.find_unlabeled_subtotals():
            if record.line not in self._keep_lines:
                self._exclude_record(TOTAL_NOTE, record)
        suspected_total = self._totals.find_suspected_total()
        if suspected_total:
            self._add_note(KEPT_TOTAL_NOTE, suspected_total)
        for candidate, is_total in self._totals.classify_candidates():
            if is_total:
                self.excluded_lines.add(candidate.line)
                is_verified = candidate.matched_row_count and candidate.label.type not in STATISTIC_TYPES
                self._notes.add_line(
                    TOTAL_NOTE if is_verified else UNVERIFIED_TOTAL_NOTE, candidate.line, candidate.excerpt
                )
            elif candidate.matched_row_count or candidate.label.type not in (LabelType.EMPTY, *STATISTIC_TYPES):
                self._notes.add_line(KEPT_TOTAL_NOTE, candidate.line, candidate.excerpt)
        if self._leading_heading:
            self._add_note(KEPT_TEXT_NOTE, self._leading_heading)

    def _has_measure(self, cells: list[str]) -> bool:
        """Report whether cells have a number in a measure column."""
        return any(classify_cell(cells[index]) is CellType.NUMBER for index in self._layout.measure_columns)

    def _add_note(self, template: str, record: Record) -> None:
        self._notes.add_line(template, record.line, format_excerpt(record.cells))

    def _exclude_record(self, template: str, record: Record) -> None:
        self.excluded_lines.add(record.line)
        self._add_note(template, record)

    def _scan_record(self, record: Record, following: Record | None) -> None:
        """Classify record. following is the next record, or None at the end of the file."""
        cells = record.cells
        values = [parse_float(cells[index], mark) for index, mark in self._layout.measure_columns.items()]
        if record.line in self._skip_lines:
            self._exclude_record(SKIPPED_NOTE, record)
            return
        if record.line in self._keep_lines:
            self._totals.add_row(record, values)
            return
        self._blank_line_count += record.follows_blank_line
        # In a double-spaced file, a blank line separates nothing.
        follows_gap = record.follows_blank_line and (self._blank_line_count - 1) * 2 < self._row_count
        follows_break = self._follows_break or follows_gap
        has_measure = any(values) or self._has_measure(cells)
        if not has_measure and count_filled(cells) == 1 and not find_label(cells):
            self._totals.heading_cells = cells
        is_row = False
        if (not has_measure or cells[0] in self._header_cells) and self._is_repeated_header(cells):
            self._exclude_record(REPEAT_NOTE, record)
        elif (follows_break or not has_measure) and following and self._starts_table(record, following, follows_break):
            self.end_line = record.line
            self._add_note(NEXT_TABLE_NOTE, record)
        elif self._is_footnote(record, has_measure, follows_break, following):
            self._exclude_record(FOOTNOTE_NOTE, record)
            if self._leading_heading and following and count_filled(cells) == 1 < count_filled(following.cells):
                self._exclude_record(FOOTNOTE_NOTE, self._leading_heading)
                self._leading_heading = None
                self._has_headings = True
        else:
            is_row = not self._add_row(record, following, values, has_measure)
        self._follows_break = not is_row

    def _add_row(self, record: Record, following: Record | None, values: list[float], has_measure: bool) -> bool:
        """Pass record to the total finder. Return whether it is probably a total."""
        cells = record.cells
        label_columns = self._layout.label_columns
        labeled = find_label(cells)
        is_unlabeled = bool(label_columns) and not cells[label_columns[0]] and not any(cells[i] for i in label_columns)
        self._unlabeled_run_length = self._unlabeled_run_length + 1 if is_unlabeled else 0
        # A subtotal and a total can be adjacent. A longer run of unlabeled rows is a merged cell.
        if not labeled and has_measure and 0 < self._unlabeled_run_length <= 2:
            labeled = (label_columns[0], Label(LabelType.EMPTY))
        self._row_count += 1
        if labeled and not self._is_text_list:
            return self._totals.add_candidate(record, following, values, *labeled)
        if not has_measure and self._layout.measure_columns and count_filled(cells) == 1 < self._layout.width:
            # The first section heading has no break above it. It is recognized when a second one is.
            if self._row_count == 1:
                self._leading_heading = record
            elif not any(map(is_value, cells)):
                self._add_note(KEPT_TEXT_NOTE, record)
        self._totals.add_row(record, values)
        return False

    def _is_repeated_header(self, cells: list[str]) -> bool:
        """Report whether cells equal a header or title row."""
        return not self._is_text_list and normalize_row(cells) in self._header_rows

    def _starts_table(self, record: Record, following: Record, follows_break: bool) -> bool:
        """Report whether record is the header of another table, whose first row is following."""
        cells = record.cells
        if count_filled(cells) < 2 or not self._row_count or not self._layout.value_columns:
            return False
        if not follows_break:
            return sorted(normalize_row(cells)) in map(sorted, self._header_rows)
        if any(map(is_value, cells[:1])) or find_label(cells[:1]):
            return False
        numbers = get_numbers(cells)
        if numbers and not are_years(numbers):
            return False
        value_columns = find_body_columns([following.cells])
        if not value_columns and record.follows_blank_line and is_dimension_name(cells[0]):  # A table of text.
            value_columns = self._layout.value_columns
        has_names = numbers or get_labels(cells, value_columns)
        return bool(has_names) and is_header_row(cells, [following.cells], value_columns)

    def _is_footnote(self, record: Record, has_measure: bool, follows_break: bool, following: Record | None) -> bool:
        """Report whether record is a footnote, a source line or a section heading."""
        cells = record.cells
        layout = self._layout
        if has_measure and not KEYED_FOOTNOTE.match(normalize_width(cells[0])):
            return False
        precedes_data = following is not None and self._has_measure(following.cells)
        is_between_rows = precedes_data and not follows_break
        if has_measure:
            return not is_between_rows
        if layout.width > 1 and not any(cell.strip("-") for cell in cells):
            return True
        filled_count = count_filled(cells)
        if filled_count > 2 and filled_count >= len(layout.label_columns) and not (follows_break or following is None):
            return False
        index = next((index for index, cell in enumerate(cells) if cell), 0)
        text = normalize_width(cells[index][:MAX_FOOTNOTE_LENGTH])
        if classify_cell(text) is not CellType.TEXT:
            return False
        if not layout.value_columns and (layout.width == 1 or filled_count > 1):
            return follows_break and bool(KEYED_FOOTNOTE.match(text))
        if KEYED_FOOTNOTE.match(text):
            return True
        has_all_labels = len(layout.label_columns) > 1 and all(cells[column] for column in layout.label_columns)
        if not has_all_labels and (MARKED_FOOTNOTE.match(text) or (PROSE.match(text) and not is_between_rows)):
            return filled_count == 1 or not is_between_rows
        if filled_count > 1 or layout.width == 1 or not layout.value_columns:
            return False
        if index in layout.value_columns and index not in layout.measure_columns:
            return True
        # In two columns, one cell above a data row can be a row with a missing value. A blank line is not enough.
        is_heading = layout.width > 2 or self._follows_break or self._has_headings or self._leading_heading is not None
        return follows_break and (is_heading or not precedes_data)
