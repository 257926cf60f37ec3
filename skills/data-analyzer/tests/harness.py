import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKILL = Path(__file__).resolve().parents[1]


class ToolTest(unittest.TestCase):
    """Calls a script as the server does, in a workspace of its own."""

    script = ""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.workspace = Path(folder.name)
        self.flags = []

    def call(self, **request):
        return subprocess.run([sys.executable, "-B", *self.flags, str(SKILL / "scripts" / self.script)],
                              input=json.dumps(request), cwd=self.workspace, capture_output=True, encoding="utf-8",
                              env={**os.environ, "SKILLMCP_WORKSPACE": str(self.workspace), "SKILLMCP_PROGRAM": "missing-program"})

    def result(self, **request):
        done = self.call(**request)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return json.loads(done.stdout)

    def failure(self, **request):
        done = self.call(**request)
        self.assertEqual((done.returncode, done.stdout, done.stderr.count("\n")), (1, "", 1), done.stderr)
        return done.stderr
