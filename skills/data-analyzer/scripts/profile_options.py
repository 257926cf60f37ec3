"""A module of profile_csv.py, not to run: validates the parameters that set how columns are read."""

from __future__ import annotations

from typing import Any, NamedTuple

from table_notes import TableError

TABLE_PARAMETERS = (
    "encoding",
    "delimiter",
    "header_line",
    "header_rows",
    "keep_lines",
    "skip_lines",
    "quotes",
    "sheet",
)
SETTINGS = {"decimal": (".", ","), "date_order": ("dmy", "mdy")}


class ProfileOptions(NamedTuple):
    number_columns: list[str]
    rejected_settings: set[str]  # The decimal mark and the date order that the request rules out.


def parse_options(request: dict[str, Any], column_names: list[str]) -> ProfileOptions:
    """Return the options in request, or raise TableError if one is invalid for a table with column_names."""
    rejected_settings: set[str] = set()
    for parameter, settings in SETTINGS.items():
        value = request.get(parameter)
        if not value:
            continue
        if value not in settings:
            raise TableError(f"{parameter} must be {settings[0]!r} or {settings[1]!r}, not {value!r}.")
        rejected_settings.update(set(settings) - {value})
    number_columns = request.get("number_columns") or []
    for name in number_columns:
        if name not in column_names:
            raise TableError(f"number_columns has the unknown column {name!r}. Pass names from {column_names[:50]}.")
    return ProfileOptions(number_columns, rejected_settings)
