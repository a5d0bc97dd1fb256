"""A family is one folder and one line of the registry, and then every command takes it."""

import shutil
import sys
from pathlib import Path

from support.building import ROOT, output

LINE = '    "parity": _family("parity", "Parity"),\n'


def test_one_folder_and_one_line(tmp_path):
    for folder in ("generator", "runtime", "specs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    families = tmp_path / "generator/families"
    shutil.copytree(Path(__file__).with_name("parity"), families / "parity")
    registry = families / "__init__.py"
    registry.write_text(registry.read_text().replace("FAMILIES = {\n", "FAMILIES = {\n" + LINE))
    (tmp_path / "five.toml").write_text('family = "parity"\nwords = 5')

    def fieldsmith(*words):
        return output(sys.executable, "-m", "generator", *words, cwd=tmp_path)

    built = fieldsmith("build", "five.toml", "-o", "five", "--target", "sse2")
    assert "self-test passed" in built and "the XOR of 5 words" in built
    assert "src/portable/fold.c" in fieldsmith("verify", "five")
    assert "fold" in fieldsmith("explain", "five/spec.toml")
    assert "fold" in fieldsmith("bench", "five.toml")
