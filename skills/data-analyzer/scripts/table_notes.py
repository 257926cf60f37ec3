"""A module of spreadsheet.py, not to run: collects the assumptions made about a table's lines."""

from __future__ import annotations

from collections import Counter, defaultdict

MAX_LISTED_LINES = 10
MAX_EXCERPT_LENGTH = 80


class TableError(ValueError):
    """The file cannot be read. The message has the cause and the fix."""


def format_excerpt(cells: list[str]) -> str:
    """Return the non-empty cells as one quoted string of bounded length."""
    text = " | ".join(filter(None, cells))
    return repr(text if len(text) <= MAX_EXCERPT_LENGTH else text[:MAX_EXCERPT_LENGTH] + "…")


class LineNotes:
    """Groups lines by message, so that the notes have a bounded size for any number of lines."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, list[tuple[int, str]]] = defaultdict(list)

    def add_line(self, template: str, line: int, excerpt: str) -> None:
        """Record line under template, which has the fields {lines} and {excerpts}."""
        self._counts[template] += 1
        if self._counts[template] <= MAX_LISTED_LINES:
            self._examples[template].append((line, excerpt))

    def format_notes(self) -> list[str]:
        """Return one note for each template."""
        notes = []
        for template, count in self._counts.items():
            examples = sorted(self._examples[template])
            lines = ("line " if count == 1 else "lines ") + ", ".join(str(line) for line, _ in examples)
            if count > len(examples):
                lines += f" and {count - len(examples)} more"
            excerpts = ", ".join(dict.fromkeys(excerpt for _, excerpt in examples[:3]))
            notes.append(template.format(lines=lines, excerpts=excerpts))
        return notes
