"""A module of spreadsheet.py, not to run: finds subtotals that have no total label, as in a pivot table."""

from __future__ import annotations

import math
from typing import Sequence


def parse_outline(values: Sequence[float], depth: int) -> list[int]:
    """Return the indexes of the parent rows in values, each of which precedes the rows that it sums.

    depth is the number of parent levels. Return an empty list unless all rows fit the outline.
    """
    parents: list[int] = []
    remainders: list[float] = []  # What each open parent still lacks, outermost first.
    for index, value in enumerate(values):
        if len(remainders) < depth:
            parents.append(index)
            remainders.append(value)
            continue
        remainders = [remainder - value for remainder in remainders]
        while remainders and math.isclose(remainders[-1], 0, abs_tol=1e-4):
            remainders.pop()
    return [] if remainders else parents


def find_parent_rows(values: Sequence[float], grand_total: float) -> list[int]:
    """Return the indexes of the subtotals in values, if values add up to a multiple of grand_total."""
    level_count = sum(values) / grand_total if grand_total else 0
    if level_count < 1.5 or not math.isclose(level_count, round(level_count)):
        return []
    depth = round(level_count) - 1
    return parse_outline(values, depth) or [len(values) - 1 - index for index in parse_outline(values[::-1], depth)]
