"""A missing tool skips a test at home, and fails it in CI."""

import os
import shutil
import subprocess
import sys

import pytest

from support.building import ROOT

TEST = """
from support.building import require_tools

def test_that_needs_a_tool():
    require_tools("no-such-tool")
"""


@pytest.mark.parametrize(("ci", "outcome"), [("", "1 skipped"), ("true", "1 failed")])
def test_a_missing_tool(tmp_path, ci, outcome):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_tool.py").write_text(TEST)
    environment = os.environ | {"CI": ci, "PYTHONPATH": f"{ROOT / 'tests'}{os.pathsep}{ROOT}"}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, env=environment, capture_output=True
    )
    assert outcome in done.stdout.decode()
    assert (b"CI must have no-such-tool" in done.stdout) == bool(ci)
