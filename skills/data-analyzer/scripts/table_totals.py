"""A module of spreadsheet.py, not to run: finds total rows by their labels and their arithmetic.

A label alone does not decide, because Total is also a company's name. TotalFinder keeps running sums of the
ordinary rows, and compares each candidate with the rows above it and with the rows below it.
"""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from itertools import takewhile
from operator import add, sub
from typing import Iterator, NamedTuple, Sequence

from cell_types import count_filled, is_value
from column_names import is_measure_name
from table_notes import format_excerpt
from table_outline import find_parent_rows
from table_records import Record
from total_labels import STATISTIC_TYPES, Label, LabelType, find_label, normalize_label

MAX_GROUP_ROWS = 5000
MAX_TOTAL_LEVELS = 3
MAX_CHECKPOINTS = 32  # Bounds the comparisons for each candidate, so that the cost is linear.


class Checkpoint(NamedTuple):
    """The number of rows before a position, and the sum of each measure column over them."""

    row_count: int
    sums: Sequence[float]

    def add_row(self, values: Sequence[float]) -> Checkpoint:
        return Checkpoint(self.row_count + 1, tuple(map(add, self.sums, values)))

    def subtract(self, other: Checkpoint) -> Checkpoint:
        return Checkpoint(self.row_count - other.row_count, tuple(map(sub, self.sums, other.sums)))


@dataclass
class Candidate:
    """A row that can be a total."""

    line: int
    excerpt: str
    label: Label
    values: Sequence[float]
    position: Checkpoint  # Of the ordinary rows only.
    has_own_labels: bool  # Its other label cells are filled, and differ from those of the adjacent rows.
    lacks_labels: bool  # A label cell that ordinary rows fill is empty.
    names_group: bool  # Its label repeats a cell of an adjacent row or a heading, as East Total does after East.
    matched_row_count: int = 0  # The number of rows that it was found to summarize.
    is_summand: bool = False  # Another total includes it, so it is data.

    def is_probable(self) -> bool:
        """Report whether the label is more likely to mark a total than to be a name."""
        return self.label.type in (LabelType.EXPLICIT, LabelType.BARE) or self.names_group

    def matches_span(self, span: Checkpoint) -> bool:
        """Report whether the values equal the sums of span, or its means or row count under such a label."""
        if span.row_count < 1 or self.is_summand or self.label.type is LabelType.STATISTIC:
            return False
        if self.label.type is LabelType.COUNT:
            return span.row_count in self.values
        divisor = span.row_count if self.label.type is LabelType.MEAN else 1
        results = [
            is_close(value, total / divisor, span.row_count) for value, total in zip(self.values, span.sums) if value
        ]
        if span.row_count == 1:
            return bool(results) and all(results)
        # Rates and unit prices do not add up, so not every column has to match.
        return any(results) and (self.is_probable() or sum(results) * 2 >= len(results))


def is_close(value: float, total: float, row_count: int) -> bool:
    """Report whether value equals total, allowing for the rounding of row_count rows, up to 1%."""
    return math.isclose(value, total, abs_tol=min(row_count - 1, abs(value) / 100))


def is_own_label(cell: str, neighbors: list[str]) -> bool:
    """Report whether cell labels a row of its own: it is like the adjacent cells neighbors, but differs."""
    has_same_type = any(is_value(cell) == is_value(neighbor) for neighbor in neighbors)
    return has_same_type and cell not in neighbors and not find_label([cell])


def match_candidates(candidates: Sequence[Candidate], positions: Sequence[Checkpoint], origin: Checkpoint) -> None:
    """Match each candidate that equals the rows between an earlier total, or origin, and its position."""
    checkpoints = [origin]
    # Unmatched candidates count as data, which later totals include. The offset is their negated sum.
    offset = origin
    unmatched: list[tuple[int, Candidate]] = []
    follows_unmatched = False
    for candidate, ordinary_position in zip(candidates, positions):
        position = ordinary_position.subtract(offset)
        indexes = [*range(len(checkpoints) - 1, 0, -1)[:MAX_CHECKPOINTS], 0]
        for index in [] if candidate.matched_row_count else indexes:
            span = position.subtract(checkpoints[index])
            if candidate.matches_span(span):
                candidate.matched_row_count = span.row_count
                del checkpoints[index + 1 :]
                follows_unmatched = False
                while unmatched and unmatched[-1][0] >= checkpoints[index].row_count:
                    unmatched.pop()[1].is_summand = True
                break
        if not candidate.matched_row_count and candidate.label.type is not LabelType.EXPLICIT:
            offset = offset.subtract(origin.add_row(candidate.values))
            unmatched.append((position.row_count, candidate))
        if candidate.matched_row_count or candidate.is_probable() or not ordinary_position.row_count:
            # An unmatched candidate can be a stale subtotal, so the next group can start there, but no later one.
            if follows_unmatched and len(checkpoints) > 2:
                checkpoints.pop()
            checkpoints.append(ordinary_position.subtract(offset))
            follows_unmatched = not candidate.matched_row_count


class TotalFinder:
    """Receives a table's rows in order, and then decides which candidates are totals.

    label_columns are the indexes of the columns, other than measures, that ordinary rows fill.
    """

    def __init__(self, measure_count: int, label_columns: list[int]) -> None:
        self.heading_cells: list[str] = []  # The last record that can be a section heading.
        self._label_columns = label_columns
        self._origin = Checkpoint(0, (0.0,) * measure_count)
        self._position = self._origin
        self._maximums = self._origin.sums
        self._pending_values: list[Sequence[float]] = []
        self._recent_rows: deque[tuple[list[str], Sequence[float]]] = deque(maxlen=MAX_GROUP_ROWS)
        self._first_rows: list[tuple[Record, Sequence[float]]] = []
        self._last_row: tuple[Record, Sequence[float]] | None = None
        self._candidates: list[Candidate] = []

    def add_row(self, record: Record, values: Sequence[float]) -> None:
        """Add an ordinary row, which has values in the measure columns."""
        self._last_row = (record, values)
        self._recent_rows.append((record.cells, values))
        if len(self._first_rows) < MAX_GROUP_ROWS:
            self._first_rows.append((record, values))
        self._pending_values.append(values)
        if len(self._pending_values) == MAX_GROUP_ROWS:
            self._update_position()

    def _update_position(self) -> None:
        """Add the pending rows to the sums. Summing in batches is faster than summing each row."""
        if self._pending_values:
            columns = list(zip(*self._pending_values))
            row_count = self._position.row_count + len(self._pending_values)
            self._position = Checkpoint(row_count, tuple(map(add, self._position.sums, map(sum, columns))))
            self._maximums = tuple(map(max, self._maximums, map(max, columns)))
            self._pending_values.clear()

    def add_candidate(
        self, record: Record, following: Record | None, values: Sequence[float], label_index: int, label: Label
    ) -> bool:
        """Add a row that has label at label_index and precedes following. Return whether it is probably a total."""
        cells = record.cells
        neighbors = [row.cells for row in (self._last_row[0] if self._last_row else None, following) if row]
        other_columns = [index for index in self._label_columns if index != label_index]
        lacks_labels = not all(cells[index] for index in other_columns)
        has_own_labels = not lacks_labels and any(
            is_own_label(cells[index], [row[index] for row in neighbors]) for index in other_columns
        )
        group_rows = [*neighbors, self.heading_cells]
        names_group = bool(label.group) and any(label.group in map(normalize_label, row) for row in group_rows)
        is_text_row = not values and count_filled(cells) > 1 and not any(map(is_value, cells))
        has_total_word = label.type in (LabelType.EXPLICIT, LabelType.BARE)
        if is_text_row or (has_own_labels and not names_group and not has_total_word):
            self.add_row(record, values)
            return False
        self._update_position()
        candidate = Candidate(
            record.line, format_excerpt(cells), label, values, self._position, has_own_labels, lacks_labels, names_group
        )
        if candidate.is_probable():
            keys = {label.group} if names_group else {normalize_label(cells[index]) for index in other_columns} - {""}
            self._match_group(candidate, keys, label_index)
        self._candidates.append(candidate)
        return candidate.is_probable()

    def _match_group(self, candidate: Candidate, keys: set[str], label_index: int) -> None:
        """Compare candidate with the preceding run of rows that have all keys, where no total precedes that run."""
        recent_rows = reversed(self._recent_rows) if keys else ()
        rows = list(takewhile(lambda row: keys <= set(map(normalize_label, row[0])), recent_rows))
        self._recent_rows.clear()
        sums = [sum(column) for column in zip(*(values for _, values in rows))]
        if candidate.matches_span(Checkpoint(len(rows), sums)):
            candidate.matched_row_count = len(rows)
        # East Total below two rows that are both named East is a subtotal, even if its value is stale.
        if len(rows) > 1 and all(normalize_label(cells[label_index]) == candidate.label.group for cells, _ in rows):
            candidate.label = Label(LabelType.EXPLICIT)

    def classify_candidates(self) -> Iterator[tuple[Candidate, bool]]:
        """Yield each candidate, and whether it is a total."""
        self._update_position()
        candidates = self._candidates
        if not self._position.row_count:  # In a table of monthly totals, only a total of those is not data.
            for candidate in candidates:
                candidate.label = Label(LabelType.AFFIXED)
        positions = [candidate.position for candidate in candidates]
        match_candidates(candidates, positions, self._origin)
        remainders = [self._position.subtract(position) for position in reversed(positions)]
        match_candidates(candidates[::-1], remainders, self._origin)
        # A closing total matches only once the subtotals that precede their rows are known.
        match_candidates(candidates, positions, self._origin)
        self._match_scattered_totals()
        self._discard_coincidences()
        match_count = sum(candidate.matched_row_count > 0 for candidate in candidates)
        totals = [candidate for candidate in candidates if candidate.is_probable() or candidate.matched_row_count]
        has_closing_total = any(map(self._is_last, totals))
        for candidate in candidates:
            yield candidate, self._is_total(candidate, match_count, has_closing_total)

    def find_unlabeled_subtotals(self) -> list[Record]:
        """Return the ordinary rows that are subtotals, if the only total shows that rows are counted twice."""
        totals = [candidate for candidate in self._candidates if candidate.is_probable()]
        self._update_position()
        if len(totals) != 1 or self._position.row_count > MAX_GROUP_ROWS:
            return []
        # A row named Total equals half of two other rows by coincidence, so it must close a longer table.
        if totals[0].label.type is not LabelType.EXPLICIT and not (
            self._is_last(totals[0]) and len(self._first_rows) > 4
        ):
            return []
        for column, grand_total in enumerate(totals[0].values):
            indexes = find_parent_rows([values[column] for _, values in self._first_rows], grand_total)
            if indexes:
                totals[0].matched_row_count = self._position.row_count
                return [self._first_rows[index][0] for index in indexes]
        return []

    def find_suspected_total(self) -> Record | None:
        """Return the last row if it has no total label but equals the sum of at least three other rows."""
        self._update_position()
        if not self._last_row or self._position.row_count <= 3 or any(map(self._is_last, self._candidates)):
            return None
        record, values = self._last_row
        has_sum = any(value and math.isclose(value * 2, total) for value, total in zip(values, self._position.sums))
        return record if has_sum else None

    def _match_scattered_totals(self) -> None:
        """Match the probable totals that together equal the table's sums, as in a table that is not sorted by group."""
        unmatched = [
            candidate for candidate in self._candidates if candidate.is_probable() and not candidate.matched_row_count
        ]
        sums = [sum(column) for column in zip(*(candidate.values for candidate in unmatched))]
        row_count = max(1, self._position.row_count)
        # Each level of totals adds the table's sums once more.
        is_multiple = any(
            total and is_close(value, total * level_count, row_count)
            for value, total in zip(sums, self._position.sums)
            for level_count in range(1, min(len(unmatched), MAX_TOTAL_LEVELS + 1))
        )
        if is_multiple:
            for candidate in unmatched:
                candidate.matched_row_count = row_count

    def _discard_coincidences(self) -> None:
        """Unmatch the candidates of a label type that mostly does not match, such as a shop's name or a merged cell."""
        # A total of all rows is no coincidence, unless those are very few.
        min_row_count = (
            max(3, self._position.row_count) if self._position.row_count else max(2, len(self._candidates) - 1)
        )
        for label_type in (LabelType.BARE, LabelType.AFFIXED, LabelType.EMPTY):
            candidates = [candidate for candidate in self._candidates if candidate.label.type is label_type]
            matched = [candidate for candidate in candidates if candidate.matched_row_count]
            if len(matched) * 2 > len(candidates):
                continue
            for candidate in matched:
                sums_all_rows = candidate.matched_row_count >= min_row_count
                if not sums_all_rows and not candidate.names_group:
                    candidate.matched_row_count = 0

    def _is_last(self, candidate: Candidate) -> bool:
        """Report whether ordinary rows precede candidate and none follows it."""
        return 0 < candidate.position.row_count == self._position.row_count

    def _is_total(self, candidate: Candidate, match_count: int, has_closing_total: bool) -> bool:
        """Report whether candidate is a total, in a table with match_count matched candidates."""
        label_type = candidate.label.type
        is_first = candidate.position.row_count == 0
        is_last = self._is_last(candidate)
        matches_several_rows = candidate.matched_row_count > 1
        if candidate.is_summand:
            return False
        if label_type in STATISTIC_TYPES:
            if is_last:
                return matches_several_rows or candidate.lacks_labels or has_closing_total
            return matches_several_rows and (candidate.lacks_labels or match_count > 1)
        if candidate.matched_row_count:
            # The only match in a table, under a doubtful label, can be a coincidence. It needs more evidence.
            has_evidence = (
                is_first or is_last or is_measure_name(candidate.label.group) or sum(map(bool, candidate.values)) > 1
            )
            return candidate.is_probable() or match_count > 1 or (matches_several_rows and has_evidence)
        if candidate.has_own_labels or not candidate.is_probable():
            return False
        if label_type is LabelType.EXPLICIT or candidate.lacks_labels or (is_last and not any(candidate.values)):
            return True
        if (
            label_type is LabelType.BARE
            and is_last
            and any(value >= maximum > 0 for value, maximum in zip(candidate.values, self._maximums))
        ):
            return True
        return (is_first or is_last) and any(
            total and math.isclose(value, total, rel_tol=0.1)
            for value, total in zip(candidate.values, self._position.sums)
        )
