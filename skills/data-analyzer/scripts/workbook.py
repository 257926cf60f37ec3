"""A module of spreadsheet.py, not to run: exports one sheet of a workbook as CSV with the server's extractor."""

from __future__ import annotations

import os
import subprocess
import tempfile
from typing import NamedTuple

from table_notes import TableError

CONTAINER_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class SheetExport(NamedTuple):
    path: str
    notes: list[str]
    directory: tempfile.TemporaryDirectory[str]  # The file is deleted when this object is released.


def export_sheet(path: str, sheet: str) -> SheetExport | None:
    """Return a temporary CSV file with the sheet of the Office file at path, or None if path is a text file."""
    with open(path, "rb") as file:
        if not file.read(4).startswith(CONTAINER_SIGNATURES):
            return None
    directory = tempfile.TemporaryDirectory()
    csv_path = os.path.join(directory.name, "sheet.csv")
    command = [os.environ.get("SKILLMCP_PROGRAM", "skillmcp"), "extract", "--csv", f"--sheet={sheet}", "--", path]
    try:
        with open(csv_path, "wb") as output:
            result = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, encoding="utf-8", check=False)
    except OSError as error:
        message = f"{path} is a workbook (.xlsx) or an archive, and skillmcp did not start to read it"
        raise TableError(f"{message}: {error.strerror}.") from None
    if result.returncode:
        raise TableError(result.stderr.strip())
    return SheetExport(csv_path, result.stderr.splitlines(), directory)
