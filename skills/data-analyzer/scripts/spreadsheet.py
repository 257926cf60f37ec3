"""A module to import in execute_python, not to run: reads workbooks, and CSV files as spreadsheets save them.

Usage: from spreadsheet import Table, to_date, to_number
"""

from __future__ import annotations

import codecs
import re
from itertools import dropwhile, islice
from typing import Iterator

from cell_dates import to_date
from cell_numbers import to_amount, to_number
from cell_types import measure_extent
from table_body import BodyScanner, LineRanges, infer_layout
from table_header import find_header, get_first_block, get_rows
from table_notes import LineNotes, TableError, format_excerpt
from table_ragged import REALIGNED_NOTE, realign_row
from table_records import Record, RecordReader, detect_delimiter, is_single_number_column
from workbook import export_sheet

__all__ = ["Table", "TableError", "to_amount", "to_date", "to_number"]

SAMPLE_ROWS = 100
BOMS = ((codecs.BOM_UTF8, "utf-8-sig"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))

# Decoding runs ahead in blocks, so bad bytes are marked and then reported with their line.
BAD_BYTES = "\udfff"
codecs.register_error("mark", lambda error: (BAD_BYTES, error.end))


class Table:
    """Yields each row once, as a dict of stripped text, without holding the file in memory.

    `line` is where the current row starts. `notes` and `ragged` are complete after the last row.
    """

    def __init__(self, path: str, encoding: str = "", delimiter: str = "", *, header_line: int = 0,
                 header_rows: int | None = None, keep_lines: str = "", skip_lines: str = "", quotes: str = "auto",
                 sheet: str | int = "") -> None:
        for parameter, value in (("header_line", header_line), ("header_rows", header_rows or 0)):
            if not isinstance(value, int) or value < 0:
                raise TableError(f"{parameter} must be a non-negative integer, not {value!r}.")
        if quotes not in ("auto", "strict", "literal"):
            raise TableError(f'quotes must be "strict" or "literal", not {quotes!r}.')
        self.path = path
        self.export = export_sheet(path, str(sheet))
        self._text_path = self.export.path if self.export else path
        if self.export:
            encoding, delimiter, quotes = "utf-8", ",", "strict"
        self.encoding = self._choose_encoding(encoding)
        self.notes: list[str] = self.export.notes if self.export else []
        self.ragged = 0
        self.ragged_examples: list[dict[str, int]] = []
        self.line = 0
        self._quotes = quotes
        self._keep_lines = LineRanges("keep_lines", keep_lines)
        self._skip_lines = LineRanges("skip_lines", skip_lines)

        head = list(islice(self._lines(), max(header_line - 1, 0), header_line + SAMPLE_ROWS))
        first_line = next(self._lines(), "")
        declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', first_line, re.I)
        start_line = max(header_line, 2 if declared else 1)
        delimiter = "\t" if delimiter.lower() in ("tab", "\\t") else delimiter
        if not delimiter and not declared and is_single_number_column(head):
            delimiter = "\t"
            self.notes.append('Assumed one column of numbers that contain commas. Pass delimiter "," to split them.')
        self.delimiter = delimiter or (declared[1] if declared else detect_delimiter(head))
        if len(self.delimiter) != 1 or self.delimiter in '"\r\n':
            raise TableError('delimiter must be one character, such as ";", or the word "tab".')

        sample = list(islice(self._records(start_line, LineNotes()), SAMPLE_ROWS))
        if header_line and (not sample or sample[0].line != header_line):
            raise TableError(f"No row starts on line {header_line}. Pass another header_line, or omit it.")
        if not sample:
            raise TableError(f"{path} is empty. Check that it is the right file.")
        header = find_header(sample, bool(header_line), header_rows)
        self.header_line = sample[header.start].line
        self.header_rows = header.end - header.start
        self.notes += header.notes
        self.columns = self._name_columns(header.names)
        self._body_line = sample[header.end - 1].line + 1 if header.end else self.header_line
        self._layout = infer_layout(self.columns, get_rows(sample[:header.end]), get_first_block(sample[header.end:]))
        self._body = self._data()

    def _choose_encoding(self, given: str) -> str:
        with open(self._text_path, "rb") as file:
            start = file.read(4)
        try:
            "".encode(given or "utf-8")
        except LookupError:
            raise TableError(f"There is no encoding {given!r}. Try cp932, cp1252 or utf-8.") from None
        named = codecs.lookup(given or "utf-8").name
        # What Windows calls Shift-JIS is cp932, which adds characters such as ① and ㈱.
        named = {"shift_jis": "cp932", "utf-16": "utf-16-le"}.get(named, named)
        return next((name for bom, name in BOMS if start.startswith(bom)), named)

    def _lines(self) -> Iterator[str]:
        with open(self._text_path, encoding=self.encoding, errors="mark") as file:
            for number, line in enumerate(file, 1):
                if "\0" in line:
                    raise TableError(f"Line {number} has NUL bytes. If the file is text, pass encoding utf-16-le.")
                if BAD_BYTES in line:
                    raise TableError(f"Line {number} is not valid {self.encoding}. Pass the file's encoding: "
                                     "cp932 for Japanese Excel (Shift-JIS), or cp1252 for Western Excel.")
                yield line

    def _records(self, first_line: int, notes: LineNotes) -> Iterator[Record]:
        reader = RecordReader(self._lines(), self.delimiter, self._quotes, notes)
        return dropwhile(lambda record: record.line < first_line, reader)

    def _name_columns(self, header: list[str]) -> list[str]:
        names: dict[str, None] = {}
        for position, cell in enumerate(header, 1):
            name = cell or f"column {position}"
            while name in names:
                name += f" ({position})"
            names[name] = None
        return list(names)

    def _align_records(self, notes: LineNotes) -> Iterator[tuple[Record, int]]:
        """Yield each record below the header with one cell for each column, and its cell count if it is ragged."""
        width = len(self.columns)
        for record in self._records(self._body_line, notes):
            cells = record.cells
            if len(cells) == width:
                yield record, 0
                continue
            is_long = any(cells[width:])
            if is_long and self._quotes != "strict":
                realigned = realign_row(cells[:measure_extent(cells)], width, self.delimiter, self._layout.value_columns)
                if realigned:
                    notes.add_line(REALIGNED_NOTE, record.line, format_excerpt(realigned))
                    cells = realigned
            ragged_count = len(record.cells) if is_long or len(cells) < width else 0
            yield record._replace(cells=(cells + [""] * width)[:width]), ragged_count

    def _data(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the data rows. The file is read twice, because a total can precede the rows that it sums."""
        notes = LineNotes()
        scanner = BodyScanner(self._layout, self._keep_lines, self._skip_lines, notes)
        scanner.scan_records(record for record, _ in self._align_records(notes))
        self.notes += notes.format_notes()
        for record, ragged_count in self._align_records(LineNotes()):
            if record.line >= scanner.end_line:
                break
            if record.line in scanner.excluded_lines:
                continue
            if ragged_count:
                self.ragged += 1
                if len(self.ragged_examples) < 5:
                    self.ragged_examples.append({"line": record.line, "cells": ragged_count})
            yield record.line, record.cells

    def __iter__(self) -> Iterator[dict[str, str]]:
        for self.line, cells in self._body:
            yield dict(zip(self.columns, cells))
