"""A module of spreadsheet.py, not to run: recognizes the labels of total rows."""

from __future__ import annotations

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from cell_numbers import normalize_width
from column_names import is_dimension_name

MAX_LABEL_LENGTH = 80
# A fast filter for lower-case text: each label that parse_label recognizes contains one of these.
KEYWORD = re.compile(
    r"tot|ｔｏｔ|sum|all|world|national|ytd|annual|gesamt|av[eg]|mean|median|m[ai][xn]|count|rows|records|"
    r"growth|change|yoy|of which|[計総全平最前]|年間|通期|件数|中央値|構成|増減|再掲|うち|トータル"
)
DECORATION = re.compile(r"^[\W_]+|[\W_]+$|(?<=[^ -~]) +(?=[^ -~])")
QUALIFIER = re.compile(r"(?<=\w) ?\([^()]*\)\W*$")
EXPLICIT = re.compile(
    r"(.* )?(grand[- ]?|sub[- ]?)totals?|(overall|sum) total|.*(合計|小計|総計)|[中累]計|(総|合計金?)[額数]|"
    r"gesamt(summe|ergebnis)?|(zwischen)?summe|total (général|general)|"
    r"of which\b.*|.*再掲.*|うち[一-龥ァ-ヶ].*"  # A breakdown of another row is counted twice too.
)
BARE = re.compile(r"totals?|total (amount|due|amount due)|totale|sum|計|トータル")
AFFIXED = re.compile(
    r"(?:(?:grand |sub-?)?totals?|sum)(?: for| of)?\W+(?P<suffix>.+)|(?P<prefix>.+?)(?:\W+(?:totals?|sum)|集?計)|"
    r"(?:合計|小計|総計)\W*(?P<name>.+)"
)
COLLECTIVE = re.compile(
    r"all( ages)?|overall|world(wide)?|national|ytd|annual|年間|通期|全([体国社店部]|期間|年齢|産業)"
)
ALL_OF_DIMENSION = re.compile(r"(?:all |全)(.+)")
MEAN = re.compile(r"(.* )?(average|avg)|mean|.*平均値?")
COUNT = re.compile(r"(row |record )?count|rows|records|件数")
STATISTIC = re.compile(
    r"median|m(ax|in)(imum)?|growth|change|yoy|of total|"
    r"最[大小高低]値?|中央値|(前[年月期]|前年同[月期]|構成)比?|増減率?"
)
# Ordinary nouns that end in 計.
NOUN = re.compile(r".*[時会設統家生推余度圧重温量速力歩音]計")


class LabelType(Enum):
    EXPLICIT = "explicit"  # Grand Total, 小計: not plausible as the name of a data row.
    BARE = "bare"  # Total, 計: can be a name.
    AFFIXED = "affixed"  # East Total, Total Wine, 全国: often a name.
    MEAN = "mean"  # Average, 平均.
    COUNT = "count"  # Rows, 件数.
    STATISTIC = "statistic"  # Max, 前年比.
    EMPTY = "empty"  # The row has numbers and no label.


WHOLE_CELL_PATTERNS = {
    LabelType.EXPLICIT: EXPLICIT,
    LabelType.BARE: BARE,
    LabelType.MEAN: MEAN,
    LabelType.COUNT: COUNT,
    LabelType.STATISTIC: STATISTIC,
}
STATISTIC_TYPES = (LabelType.MEAN, LabelType.COUNT, LabelType.STATISTIC)


class Label(NamedTuple):
    type: LabelType
    group: str = ""  # The rest of an affixed label, normalized: "east" for East Total.


def normalize_label(cell: str) -> str:
    """Return cell in lower case without surrounding punctuation or letter spacing: 【合　計】 becomes 合計."""
    return DECORATION.sub("", normalize_width(cell[:MAX_LABEL_LENGTH]).lower())


@lru_cache(maxsize=4096)
def parse_label(cell: str) -> Label | None:
    """Return the label that cell is, or None if cell does not suggest a total row."""
    text = normalize_label(QUALIFIER.sub("", normalize_width(cell)))
    for label_type, pattern in WHOLE_CELL_PATTERNS.items():
        if pattern.fullmatch(text):
            return Label(label_type)
    affixed = AFFIXED.fullmatch(text)
    if affixed and not NOUN.fullmatch(text):
        return Label(LabelType.AFFIXED, affixed["suffix"] or affixed["prefix"] or affixed["name"])
    all_of = ALL_OF_DIMENSION.fullmatch(text)
    is_collective = COLLECTIVE.fullmatch(text) or (all_of and is_dimension_name(all_of[1]))
    return Label(LabelType.AFFIXED) if is_collective else None


def find_label(cells: list[str]) -> tuple[int, Label] | None:
    """Return the index and label of the cell that most strongly suggests a total row, or None."""
    if cells[0].startswith("*") and not cells[0].strip("*"):  # SAP marks each level of totals with one more asterisk.
        return 0, Label(LabelType.EMPTY)
    if not KEYWORD.search(" ".join(cells).lower()):
        return None
    labels = [
        (index, label)
        for index, cell in enumerate(cells)
        if len(cell) <= MAX_LABEL_LENGTH and KEYWORD.search(cell.lower()) and (label := parse_label(cell))
    ]
    return min(labels, key=lambda item: list(LabelType).index(item[1].type)) if labels else None
