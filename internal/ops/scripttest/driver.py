"""Run the test file sys.argv[1]. The caller appends a call of run_test_file."""

import importlib
import sys
import unittest
from pathlib import Path


def run_unittest(path: Path) -> None:
    """Import path as part of its package, if it has one, and run its test cases."""
    root = path.parent
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root = root.parent
    sys.path.insert(0, str(root))
    module_name = ".".join(path.relative_to(root).with_suffix("").parts)
    unittest.main(importlib.import_module(module_name), argv=[path.name])


def run_pytest(path: Path) -> None:
    """Run path with pytest, without its cache, because the skill is read-only."""
    pytest = importlib.import_module("pytest")
    sys.exit(pytest.main(["-p", "no:cacheprovider", "--verbosity=0", "--tb=short", str(path)]))


def run_test_file(runner: str) -> None:
    """Run the test file with runner, which is pytest or unittest."""
    path = Path(sys.argv.pop(1))
    sys.path.insert(0, str(path.parent))
    if runner == "pytest":
        run_pytest(path)
    else:
        run_unittest(path)
