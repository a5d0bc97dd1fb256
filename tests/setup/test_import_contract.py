"""A wheel carries the whole product, and the import contract catches what it should."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHIPPED = {"generator": "fieldsmith", "specs": "fieldsmith/specs", "runtime": "fieldsmith/runtime"}


def test_a_wheel_holds_every_shipped_file_and_no_other(tmp_path):
    for folder in SHIPPED:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, tmp_path)
    expected = {
        f"{place}/{path.relative_to(tmp_path / folder)}"
        for folder, place in SHIPPED.items()
        for path in (tmp_path / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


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
