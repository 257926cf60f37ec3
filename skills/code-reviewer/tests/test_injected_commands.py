"""Runs the commands in SKILL.md as the server does: in bash, with the argument as a variable."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

BODY = (Path(__file__).resolve().parents[1] / "SKILL.md").read_text(encoding="utf-8")
COMMANDS = re.findall(r"^```!\n(.*?)^```$", BODY, re.S | re.M)


class InjectionTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)

    def shell(self, command, base=""):
        env = {"PATH": os.environ["PATH"], "HOME": str(self.root), "GIT_CONFIG_NOSYSTEM": "1", "base": base,
               "ARGUMENTS": base,
               "GIT_CEILING_DIRECTORIES": str(self.root.parent)}
        return subprocess.run(["bash", "-c", command], cwd=self.root, env=env, check=True, encoding="utf-8",
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout

    def load(self, base=""):
        return "".join(self.shell(command, base) for command in COMMANDS)

    def history(self):
        self.shell("""set -e; git init -q -b main; git config user.name test; git config user.email test@example.com
            echo first >a; git add a; git commit -qm Start; git branch topic
            echo only-on-main >b; git add b; git commit -qm Later
            git switch -q topic; echo committed >>a; git commit -qam Extend""")

    def test_no_argument_shows_uncommitted_work_and_names_untracked_files(self):
        self.history()
        self.assertIn("No tracked file has changed.", self.load())
        self.shell("echo staged >>a; git add a; echo unstaged >>a; mkdir new; echo x >new/設計.md")
        out = self.load()
        self.assertIn("\n committed\n+staged\n+unstaged\n", out)
        self.assertIn("?? new/設計.md", out)

    def test_base_is_compared_from_the_merge_base(self):
        self.history()
        out = self.load("main")
        self.assertRegex(out, r"(?s)Extend.*\+committed")
        self.assertNotIn("only-on-main", out)

    def test_unknown_base_is_named_and_is_never_an_option(self):
        self.history()
        for base in ("mian", "--output=written", "two words"):
            self.assertRegex(self.load(base), f"(?s)Unknown base ref: {base}.*\nmain\n")
        self.assertEqual(sorted(os.listdir(self.root)), [".git", "a"])

    def test_unrelated_history(self):
        self.history()
        self.shell("git switch -q --orphan apart; git commit -qm Apart --allow-empty")
        self.assertIn("shares no commit with main", self.load("main"))

    def test_no_repository_then_no_commit(self):
        self.assertIn("To name a repository", self.load())
        self.shell("git init -q; echo hello >a; git add a")
        self.assertRegex(self.load(), r"(?s)no commit yet.*\+hello")

    def test_remote_is_shown_without_its_password(self):
        self.shell("git init -q; git remote add origin https://me:made-up@github.example/acme/shop.git")
        self.assertIn("origin: https://github.example/acme/shop.git\n", self.load())
