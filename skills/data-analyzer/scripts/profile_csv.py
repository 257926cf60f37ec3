#!/usr/bin/env python3
"""Profile a CSV or TSV file: its columns' types, statistics and faults, as JSON.

Usage: profile_csv.py, with {"path": "sales.csv"} on standard input; tools.yaml has the optional keys
"""

from __future__ import annotations

import gc
import json
import random
import re
import statistics
import sys
from array import array
from collections import Counter
from datetime import date
from decimal import Decimal, getcontext
from functools import lru_cache
from itertools import compress, islice
from operator import mul, not_
from typing import Any, Sequence

from cell_dates import DATE_START
from cell_numbers import normalize_width
from cell_types import PLACEHOLDERS
from column_names import ColumnRole, infer_role, is_label_range
from profile_options import TABLE_PARAMETERS, ProfileOptions, parse_options
from spreadsheet import Table, TableError, to_amount, to_date

# Memory grows with the number of columns, and with rows only up to these limits.
MAX_DISTINCT = 10_000
MAX_SAMPLE = 20_000
MAX_TEXT = 200
BATCH_ROWS = 256  # One call for a batch of cells is faster than one for each cell.
# A leading zero, or more digits than a spreadsheet keeps, marks a code and not a quantity.
IDENTIFIER = re.compile(r"0[0-9]+|[0-9]{16,}")
DIGIT = re.compile(r"\d")
POINT_CURRENCIES = {"¥", "£", "₩", "₹", "US$", "JPY", "GBP"}
JAPANESE = re.compile("[ぁ-ヶ一-龥]")
ORDERS = ("ymd", "dmy", "mdy")


def plain(value: Decimal | float) -> int | float:
    return int(value) if value == int(value) else float(value)


def rounded(value: Decimal | float) -> int | float:
    return plain(round(float(value), 4) if abs(value) >= 1 else float(f"{value:.4g}"))


def short(text: str) -> str:
    return text if len(text) <= 60 else text[:60] + "…"


@lru_cache(maxsize=32768)  # Dates, categories and small numbers recur.
def parse(text: str) -> tuple[Any, ...]:
    """Return a cell in ASCII, whether it is a placeholder or an identifier, its amount under each decimal mark, and its date in each order."""
    cell = normalize_width(text)
    if not DIGIT.search(cell):
        return cell, cell.lower() in PLACEHOLDERS, False, None, None, None, None, None
    is_identifier = bool(IDENTIFIER.fullmatch(cell))
    point = to_amount(cell)
    comma = to_amount(cell, ",") if "." in cell or "," in cell else point
    if (point and not (len(cell) == 8 and cell.isdigit())) or not DATE_START.match(cell):  # 20260401 can be a date.
        return cell, False, is_identifier, point, comma, None, None, None
    day = to_date(cell)
    days = (day, day, day) if day else (None, to_date(cell, "dmy"), to_date(cell, "mdy"))
    return cell, False, is_identifier, point, comma, *days


@lru_cache(maxsize=4096)
def parse_with_numeric_dates(text: str) -> tuple[Any, ...]:
    """Return the result of parse, with a number such as 46113 read as a date, followed by whether it was."""
    parsed = parse(text)
    day = (parsed[3] or parsed[4]) and to_date(parsed[0], numeric=True)
    return (*parsed[:5], day, day, day, True) if day else (*parsed, False)


class Reading:
    """One way to read a column. All are tried in one pass, and the one that fits most cells wins."""

    def __init__(self, kind: str, option: str, setting: str) -> None:
        self.kind, self.option, self.setting = kind, option, setting
        self.count = 0
        self.low: Any = None
        self.high: Any = None
        self.rejected: list[dict[str, Any]] = []

    def take(self, values: Sequence[Any], texts: Sequence[str], lines: Sequence[int]) -> list[Any]:
        """Count and return the values that are not None. texts and lines have the source cell of each value."""
        accepted = list(filter(None, values))
        self.count += len(accepted)
        if len(accepted) < len(values) and len(self.rejected) < 3:
            rejected = ({"line": line, "value": short(text)} for value, text, line in zip(values, texts, lines) if value is None)
            self.rejected += islice(rejected, 3 - len(self.rejected))
        return accepted

    def extend_bounds(self, values: Sequence[Any]) -> None:
        if values:
            bounds = values if self.low is None else [self.low, self.high, *values]
            self.low, self.high = min(bounds), max(bounds)


class Dates(Reading):
    def __init__(self, order: str) -> None:
        super().__init__("date", "order", order)

    def summary(self) -> dict[str, Any]:
        return {"min": self.low.isoformat(), "max": self.high.isoformat()}


class Numbers(Reading):
    def __init__(self, decimal: str) -> None:
        super().__init__("number", "decimal", decimal)
        self.sum = self.squares = Decimal(0)
        self.units: set[str] = set()
        self.unit_sums: Counter[str] = Counter()
        self.sample = array("d")
        self.random = random.Random(0)  # The same file always gives the same profile.

    def add(self, amounts: Sequence[tuple[Decimal, str] | None], texts: Sequence[str], lines: Sequence[int]) -> None:
        previous_count = self.count
        accepted = self.take(amounts, texts, lines)
        if not accepted:
            return
        values, units = zip(*accepted)
        self.extend_bounds(values)
        self.sum = sum(values, self.sum)
        self.squares = sum(map(mul, values, values), self.squares)
        self.units.update(units)
        for value, unit in compress(accepted, units):
            self.unit_sums[unit] += value
        free_count = max(0, MAX_SAMPLE - previous_count)
        self.sample.extend(map(float, values[:free_count]))
        draw = self.random.random
        for count, value in enumerate(values[free_count:], previous_count + free_count + 1):
            if (slot := draw() * count) < MAX_SAMPLE:
                self.sample[int(slot)] = value

    def has_mixed_units(self) -> bool:
        """Report whether the numbers cannot be added. A number with no unit can be added to any but a percentage."""
        return len(self.units if "%" in self.units else self.units - {""}) > 1

    def summary(self) -> dict[str, Any]:
        result: dict[str, Any] = {"min": plain(self.low), "max": plain(self.high), "sum": plain(self.sum)}
        result["mean"] = rounded(self.sum / self.count)
        result["median" if self.count <= MAX_SAMPLE else "median_estimate"] = rounded(statistics.median(self.sample))
        if self.count > 1:
            variance = (self.squares - self.sum * self.sum / self.count) / (self.count - 1)
            result["stdev"] = rounded(abs(variance).sqrt())
        if any(self.units):
            result["units"] = sorted(filter(None, self.units))
        if self.has_mixed_units():
            sums = {"": self.sum - sum(self.unit_sums.values()), **self.unit_sums}
            return {"units": result["units"], "sum_by_unit": {unit: plain(sums[unit]) for unit in sorted(self.units)}}
        return result


class Column:
    def __init__(self, name: str, index: int, options: ProfileOptions) -> None:
        self.name = name
        self.options = options
        self.is_number = name in options.number_columns
        self.role = ColumnRole.MEASURE if self.is_number else infer_role(name, index)
        self.has_date_name = self.role in (ColumnRole.DATE_OR_COUNT, ColumnRole.DATE, ColumnRole.PERIOD)
        self.has_numeric_dates = False
        self.blank = self.placeholders = self.filled = 0
        self.values: Counter[str] = Counter()
        self.overflowed = self.identifier = self.has_mark = False
        self.point, self.comma = Numbers("."), Numbers(",")
        self.dates = [Dates(order) for order in ORDERS]

    def add(self, texts: Sequence[str], lines: Sequence[int]) -> None:
        blank_count = texts.count("")
        self.blank += blank_count
        if blank_count == len(texts):
            return
        if blank_count:
            texts, lines = list(compress(texts, texts)), list(compress(lines, texts))
        is_short = max(map(len, texts)) <= 60
        if not self.overflowed:
            self.values.update(texts if is_short else [text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}{hash(text)}" for text in texts])
            self.overflowed = len(self.values) > MAX_DISTINCT
        if self.identifier:
            return
        short_texts = texts if is_short else [text if len(text) <= 60 else "" for text in texts]
        _, is_placeholder, *fields = zip(*map(parse_with_numeric_dates if self.has_date_name else parse, short_texts))
        if any(is_placeholder):
            self.placeholders += sum(is_placeholder)
            is_filled = list(map(not_, is_placeholder))
            texts, lines, *fields = (list(compress(field, is_filled)) for field in (texts, lines, *fields))
        if self.has_date_name and any(fields.pop()):
            self.has_numeric_dates = True
        is_identifier, points, commas, *days_by_order = fields
        self.filled += len(texts)
        self.identifier = not self.is_number and any(is_identifier)
        if self.identifier:
            return
        self.has_mark = self.has_mark or points != commas
        self.point.add(points, texts, lines)
        self.comma.add(commas, texts, lines)
        for reading, days in zip(self.dates, days_by_order):
            reading.extend_bounds(reading.take(days, texts, lines))

    def is_date(self) -> bool:
        """Report whether the column has a date's name, and most of its cells are dates."""
        return self.has_date_name and max(reading.count for reading in self.dates) * 2 > self.filled

    def is_label(self) -> bool:
        """Report whether the column's numbers are identifiers, years or dates in an unknown format."""
        numbers = self.point
        if not numbers.count or any(numbers.units) or self.is_date():
            return False
        return is_label_range(self.role, numbers.low, numbers.high)

    def readings(self) -> list[Reading]:
        """Return the readings that fit best: none for text, and two if the column is ambiguous."""
        candidates: list[Reading] = self.dates if self.is_date() else [self.point, self.comma, *self.dates]
        candidates = [reading for reading in candidates if reading.setting not in self.options.rejected_settings]
        most = max(reading.count for reading in candidates)
        if self.identifier or most * 2 <= self.filled or self.is_label():
            return []
        if self.role is not ColumnRole.MEASURE and self.dates[0].count == self.filled:
            return self.dates[:1]
        best = [reading for reading in candidates if reading.count == most]
        best = [reading for reading in best if reading.kind == best[0].kind]
        if best[0] is self.dates[0] or (best[0] is self.point and not self.has_mark):
            return best[:1]
        return [self.point] if self.point in best and self.point.units & POINT_CURRENCIES else best

    def summary(self, readings: list[Reading]) -> dict[str, Any]:
        result: dict[str, Any] = {"name": self.name, "type": "text" if self.values else "empty"}
        # "NA" is a gap among numbers, but among text it may be a name.
        result["missing"] = self.blank + (self.placeholders if readings else 0)
        if not readings:
            result["distinct_at_least" if self.overflowed else "distinct"] = min(len(self.values), MAX_DISTINCT)
            if self.overflowed:
                result["examples"] = [short(text) for text in list(self.values)[:5]]
            else:
                result["top"] = [[short(text), count] for text, count in self.values.most_common(5)]
            if not self.identifier and self.is_label() and self.point.count == self.filled:
                result.update(min=plain(self.point.low), max=plain(self.point.high))
            return result
        first = readings[0]
        if len(readings) > 1:
            result.update(type="ambiguous", readings=[{r.option: r.setting, **r.summary()} for r in readings])
        else:
            result.update(type=first.kind, **first.summary())
            if first.setting not in (".", "ymd"):
                result[first.option] = first.setting
        if first.kind == "date" and self.has_numeric_dates:
            result["numeric"] = True
        if first.count < self.filled:
            result["unreadable"] = {"count": self.filled - first.count, "examples": first.rejected}
        return result


def summarise(columns: list[Column], table: Table) -> list[dict[str, Any]]:
    """Describe each column. One that is ambiguous follows the rest of the file, if that agrees."""
    found = [column.readings() for column in columns]
    proven = {
        readings[0].setting for column, readings in zip(columns, found)
        if len(readings) == 1 and (column.has_mark or readings[0].kind == "date")
    }
    summaries = []
    for column, readings in zip(columns, found):
        if len(readings) > 1:
            agreed = [reading for reading in readings if reading.setting in proven]
            if len(agreed) == 1:
                readings = agreed
            elif (table.delimiter == "," or (table.delimiter != ";" and JAPANESE.search(column.name))) and "," not in proven and column.point in readings:
                readings = [column.point]
                table.notes.append(f"{column.name!r}: 1,234 is read as thousands and 1.234 as a decimal, "
                                   'as is usual in a comma-separated or Japanese file. Pass decimal "," to reverse that.')
            else:
                table.notes.append(f"{column.name!r} can be read in two ways, such as "
                                   f"{short(next(iter(column.values)))!r}. Ask the user which is meant, and pass "
                                   f"{'decimal' if readings[0].kind == 'number' else 'date_order'}.")
        if readings and (column.point.has_mixed_units() or column.comma.has_mixed_units()):
            table.notes.append(f"{column.name!r} mixes units, so it has one sum for each unit.")
        if readings and readings[0].kind == "date" and (column.has_numeric_dates or column.point.count == column.filled):
            table.notes.append(f"{column.name!r}: numbers are read as Excel dates (days from 1899-12-30) or as YYYYMM(DD). "
                               "Pass number_columns to sum them.")
        elif not readings and (column.is_label() or column.identifier):
            table.notes.append(f"{column.name!r} is not summed, as its numbers look like identifiers, years or dates. "
                               "Pass number_columns to sum them.")
        elif readings and readings[0].kind == "number" and readings[0].count < column.filled:
            table.notes.append(f"{column.name!r}: the sum omits the cells listed as unreadable.")
        summaries.append(column.summary(readings))
    return summaries


def profile(table: Table, options: ProfileOptions) -> dict[str, Any]:
    columns = [Column(name, index, options) for index, name in enumerate(table.columns)]
    rows, first_rows = 0, []
    numbered_rows = ((table.line, *row.values()) for row in table)
    while batch := list(islice(numbered_rows, BATCH_ROWS)):
        rows += len(batch)
        first_rows = first_rows or [[short(cell) for cell in row[1:]] for row in batch[:3]]
        lines, *cells_by_column = zip(*batch)
        for column, cells in zip(columns, cells_by_column):
            column.add(cells, lines)
    result = {"path": table.path, "encoding": table.encoding, "delimiter": table.delimiter, "rows": rows,
              "header_line": table.header_line, "header_rows": table.header_rows, "notes": table.notes}
    if table.ragged:
        result["ragged_rows"] = {"count": table.ragged, "expected_cells": len(columns), "examples": table.ragged_examples}
        table.notes.append("In ragged rows, absent cells count as missing and extra cells that were not joined are left out.")
    return {**result, "columns": summarise(columns, table), "first_rows": first_rows}


def to_json(result: dict[str, Any]) -> str:
    """Give each column and row one line, which costs far fewer tokens than full indentation."""
    dump = json.JSONEncoder(ensure_ascii=False).encode

    def field(value: Any) -> str:
        if isinstance(value, list) and value:
            return "[\n    " + ",\n    ".join(map(dump, value)) + "\n  ]"
        return dump(value)

    return "{\n" + ",\n".join(f"  {dump(key)}: {field(value)}" for key, value in result.items()) + "\n}"


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")
    gc.set_threshold(100_000)  # Rows create no cycles, and each collection would traverse the cache of parse.
    getcontext().prec = 60  # Enough for sums of squares to stay exact.
    try:
        request = json.load(sys.stdin.buffer)
        path = request["path"]
    except (ValueError, KeyError, TypeError):
        sys.exit('Send a JSON object on standard input, such as {"path": "sales.csv"}.')
    try:
        table = Table(path, **{key: request[key] for key in TABLE_PARAMETERS if request.get(key) is not None})
        if table.export:  # The numeric cells of a workbook are exported with a decimal point.
            request["decimal"] = request.get("decimal") or "."
        print(to_json(profile(table, parse_options(request, table.columns))))
    except TableError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"Cannot read {path}: {error.strerror}. Find the file with list_files.")


if __name__ == "__main__":
    main()
