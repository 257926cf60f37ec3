"""The base class of the table tests, which call profile_csv in this process for speed."""

import contextlib
import importlib
import io
import json
import sys
from unittest import mock

from harness import SKILL, ToolTest

sys.path.insert(0, str(SKILL / "scripts"))
profile_csv = importlib.import_module("profile_csv")


class TableTestCase(ToolTest):
    def profile_table(self, text, **parameters):
        """Return the profile of text, in which ⏎ is a line break and → is a tab."""
        path = self.workspace / "table.csv"
        path.write_text(text.replace("⏎", "\n").replace("→", "\t") + "\n", encoding="utf-8")
        request = json.dumps({"path": str(path), **parameters}).encode()
        output = io.TextIOWrapper(io.BytesIO())
        with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(request))), contextlib.redirect_stdout(output):
            profile_csv.main()
        output.seek(0)
        return json.load(output)

    def assert_table(self, text, row_count, last_sum, note=None, **parameters):
        """Assert the row count, the sum of the last number column, and that a note contains note."""
        with self.subTest(text, **parameters):
            result = self.profile_table(text, **parameters)
            sums = [None] + [column["sum"] for column in result["columns"] if "sum" in column]
            self.assertEqual((result["rows"], sums[-1]), (row_count, last_sum), result["notes"])
            if note:
                self.assertIn(note, " ".join(result["notes"]))

    def assert_names(self, text, expected_names, row_count, **parameters):
        """Assert the comma-separated column names and the row count."""
        with self.subTest(text, **parameters):
            result = self.profile_table(text, **parameters)
            names = ",".join(column["name"] for column in result["columns"])
            self.assertEqual((names, result["rows"]), (expected_names, row_count), result["notes"])

    def assert_error(self, text, message, **parameters):
        """Assert that the tool exits with an error that contains message."""
        with self.subTest(text, **parameters), self.assertRaisesRegex(SystemExit, message):
            self.profile_table(text, **parameters)
