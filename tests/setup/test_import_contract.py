"""The import contract catches what it should."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_contract_refuses_an_import_that_no_row_allows(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    sources = {"__init__": "", "ir": "from . import new", "new": "", "targets": "from . import ir"}
    (tmp_path / "generator").mkdir()
    for name, source in sources.items():
        (tmp_path / "generator" / f"{name}.py").write_text(source)
    lint = Path(sys.executable).with_name("lint-imports")
    done = subprocess.run([lint], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "ir may not use new" in done.stdout
    assert "targets may not" not in done.stdout
