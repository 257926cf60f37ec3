"""A module of spreadsheet.py, not to run: splits lines into records, and tolerates stray quotes."""

from __future__ import annotations

import csv
import re
from collections import Counter, deque
from typing import Iterable, Iterator, NamedTuple

from cell_types import CellType, classify_cell, is_value
from table_notes import LineNotes, TableError, format_excerpt

MAX_CELL_LENGTH = 16 << 20
QUOTED_TEXT = re.compile(r'[^"]*(?:""[^"]*)*')
# A code fence, as in data pasted from a chat, or a horizontal rule.
DECORATION = re.compile(r"```\w*$|[,;|+:\s]*[-=─]{3}[-=─,;|+:\s]*$")
STRAY_QUOTE_NOTE = 'Read a stray quote as text on {lines}: {excerpts}. Pass quotes "strict" to apply RFC 4180.'
MULTILINE_NOTE = (
    "Read the quoted cell that starts on {lines} as one cell, though its lines resemble rows: {excerpts}. "
    'Pass quotes "literal" if quotes are text.'
)

csv.field_size_limit(MAX_CELL_LENGTH)


class Record(NamedTuple):
    line: int
    cells: list[str]
    follows_blank_line: bool


class RecordReader:
    """Yields the non-blank records of lines, with stripped cells, in linear time.

    quotes is "strict" (RFC 4180), "literal" (a quote is text) or "auto" (RFC 4180, except for stray quotes).
    """

    def __init__(self, lines: Iterable[str], delimiter: str, quotes: str, notes: LineNotes) -> None:
        self._lines = iter(lines)
        self._lookahead: deque[str] = deque()
        self._delimiter = delimiter
        self._quotes = quotes
        self._notes = notes
        self._line_number = 0
        self._previous_width = 0
        self._dialect = csv.reader([], delimiter=delimiter, skipinitialspace=True, strict=True).dialect
        separator = re.escape(delimiter)
        cell_end = rf" *(?={separator}|$)"
        self._cell_end = re.compile(f'"{cell_end}')
        self._opening_quote = re.compile(' *"')
        # The forms of a quoted cell on one line: valid, with text after the closing quote, and with unescaped quotes.
        self._cell_patterns = [
            re.compile(rf' *"(?P<quoted>{QUOTED_TEXT.pattern})"{cell_end}|[^{separator}]*'),
            re.compile(rf' *(?:"[^"]*"[^"{separator}]*){{1,20}}(?={separator}|$)|[^{separator}]*'),
            re.compile(rf' *"(?P<quoted>.{{0,1000}}?)"{cell_end}|[^{separator}]*'),
        ]

    def __iter__(self) -> Iterator[Record]:
        follows_blank_line = False
        while (text := self._read_line()) is not None:
            line = self._line_number
            cells = list(map(str.strip, self._split_record(text)))
            if not any(cells):
                follows_blank_line = True
            elif not DECORATION.match(text):
                self._previous_width = len(cells)
                yield Record(line, cells, follows_blank_line)
                follows_blank_line = False

    def _read_line(self) -> str | None:
        """Consume and return the next line without its line ending, or None at the end of the file."""
        text = self._lookahead.popleft() if self._lookahead else next(self._lines, None)
        if text is None:
            return None
        self._line_number += 1
        return text.rstrip("\n").lstrip("\ufeff")  # Concatenated files have a byte-order mark on later lines.

    def _peek_lines(self) -> Iterator[str]:
        """Yield the next lines without consuming them."""
        yield from self._lookahead
        for text in self._lines:
            self._lookahead.append(text)
            yield text

    def _split_record(self, text: str) -> list[str]:
        """Return the cells of the record that starts with the line text, and consume its other lines."""
        if self._quotes == "literal" or ('"' not in text and self._delimiter != " "):
            return text.split(self._delimiter)
        try:
            cells = next(csv.reader([text], self._dialect))
        except csv.Error:
            return self._split_irregular_record(text)
        # A tab in a quoted cell is less likely than a pair of stray quotes that restores the row's width.
        is_short = len(cells) < self._previous_width == text.count("\t") + 1
        if is_short and self._delimiter == "\t" and self._quotes == "auto":
            self._notes.add_line(STRAY_QUOTE_NOTE, self._line_number, format_excerpt([text]))
            return text.split("\t")
        return cells

    def _split_irregular_record(self, text: str) -> list[str]:
        """Return the cells of a record that has a multi-line cell or a stray quote."""
        cells: list[str] = []
        position = 0
        while position <= len(text):
            opening = self._opening_quote.match(text, position)
            if not opening:
                end = text.find(self._delimiter, position)
                end = len(text) if end < 0 else end
                cells.append(text[position:end])
                position = end + 1
                continue
            quoted = self._read_quoted_cell(text, opening.end())
            if not quoted:
                return cells + self._split_stray_quotes(text[position:], self._previous_width - len(cells))
            cell, text, position = quoted
            cells.append(cell.replace('""', '"'))
        return cells

    def _read_quoted_cell(self, text: str, start: int) -> tuple[str, str, int] | None:
        """Return the quoted cell at text[start:], its last line and the next cell's offset in that line.

        Return None, and consume no line, if the opening quote is stray.
        """
        end = find_closing_quote(text, start)
        lines = [text]
        length = 0
        if end == len(text):
            for following in self._peek_lines():
                lines.append(following.rstrip("\n"))
                length += len(following)
                end = find_closing_quote(lines[-1], 0)
                if end < len(lines[-1]) or length > MAX_CELL_LENGTH:
                    break
        closing = self._cell_end.match(lines[-1], end)
        if not closing:
            return None
        if len(lines) == 1:
            return text[start:end], text, closing.end() + 1
        cell = "\n".join([text[start:], *lines[1:-1], lines[-1][:end]])
        if self._quotes == "auto" and self._are_separate_rows(lines, cell):
            return None
        for _ in lines[1:]:
            self._read_line()
        return cell, lines[-1], closing.end() + 1

    def _are_separate_rows(self, lines: list[str], cell: str) -> bool:
        """Report whether lines, which a valid quoted cell spans, are rows with two stray quotes."""
        first, last = (split_line(text, self._cell_patterns[0]) for text in (lines[0], lines[-1]))
        if len(first) < 2 or len(first) != len(last) or self._previous_width not in (0, len(first)):
            return False
        if self._delimiter == "\t":
            return True
        type_pairs = [{classify_cell(a), classify_cell(b)} - {CellType.MISSING} for a, b in zip(first, last)]
        has_same_types = all(len(pair) < 2 for pair in type_pairs)
        has_value_column = any(is_value(a) and is_value(b) for a, b in zip(first, last))
        is_prose = f"{self._delimiter} " in cell
        if has_same_types and has_value_column and not is_prose:
            return True
        if has_same_types:
            self._notes.add_line(MULTILINE_NOTE, self._line_number, format_excerpt([cell]))
        return False

    def _split_stray_quotes(self, text: str, expected_width: int) -> list[str]:
        """Return the cells of text under the first cell pattern that yields expected_width cells."""
        if self._quotes == "strict":
            raise TableError(
                f"A quote in the row at line {self._line_number} is never closed, or has text after it. "
                "Omit quotes to read stray quotes as text."
            )
        self._notes.add_line(STRAY_QUOTE_NOTE, self._line_number, format_excerpt([text]))
        splits = [split_line(text, pattern) for pattern in self._cell_patterns]
        return next((cells for cells in splits if len(cells) == expected_width), splits[0])


def find_closing_quote(text: str, start: int) -> int:
    """Return the offset of the first unescaped quote in text from start, or len(text)."""
    match = QUOTED_TEXT.match(text, start)
    return match.end() if match else len(text)


def split_line(text: str, cell_pattern: re.Pattern[str]) -> list[str]:
    """Split text into matches of cell_pattern, and unescape those that have the group "quoted"."""
    cells = []
    position = 0
    while position <= len(text) and (match := cell_pattern.match(text, position)):
        quoted = match.groupdict().get("quoted")
        cells.append(match[0] if quoted is None else quoted.replace('""', '"'))
        position = match.end() + 1
    return cells


def detect_delimiter(lines: list[str]) -> str:
    """Return the delimiter that splits the most lines into the same number of cells."""

    def count_uniform_rows(delimiter: str) -> int:
        widths = Counter(len(record.cells) for record in RecordReader(lines, delimiter, "auto", LineNotes()))
        return max((count for width, count in widths.items() if width > 1), default=0)

    # The comma loses a tie, because it also occurs inside numbers.
    delimiter = max("\t;,|" if lines and "|" in lines[0] else "\t;,", key=count_uniform_rows)
    # A few semicolons in a single column do not make it two columns.
    return delimiter if count_uniform_rows(delimiter) >= (1 if len(lines) < 3 else 2) else ","


def is_single_number_column(lines: list[str]) -> bool:
    """Report whether lines are one column name and then numbers such as 1,200, whose commas are not delimiters."""
    texts = [text.strip() for text in lines if text.strip()]
    numbers = texts[1:]
    has_comma = any("," in text for text in numbers)
    return has_comma and "," not in texts[0] and all(classify_cell(text) is CellType.NUMBER for text in numbers)
