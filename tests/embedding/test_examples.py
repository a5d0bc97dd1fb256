"""Each example, copied elsewhere and run by the very commands of examples/README.md."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support.building import ROOT, output, require_tools
from support.samples import SAMPLES

EXAMPLES = ROOT / "examples"
COMMANDS = dict(
    re.findall(r"(?s)## [^\n]*`(\S+)`\n.*?```sh\n(.*?)```", (EXAMPLES / "README.md").read_text())
)
LAST_LINES = {
    "c-make": r"the secrets agree, on target \w+",
    "erasure": "rebuilt",
    "cpp-cmake": r"attack at dawn\.",
    "rust": "58" + "66" * 31,  # as in RFC 8032
    "x25519": "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a",
    "python": "7 2024 31337 3735928559",
}
SMALL_KEM = f'{SAMPLES["hqc"]}[output]\ntarget = "portable"'


def test_every_example_has_commands_and_a_test():
    folders = {path.name for path in EXAMPLES.iterdir() if path.is_dir()}
    assert folders - {"hybrid"} == set(COMMANDS) == set(LAST_LINES)


@pytest.mark.parametrize(
    ("name", "spec"),
    [
        pytest.param("c-make", SMALL_KEM, id="c-make-small"),
        pytest.param("c-make", None, marks=pytest.mark.slow),
        pytest.param("erasure", None, marks=pytest.mark.slow),
        pytest.param("x25519", None, marks=pytest.mark.slow),
        *((name, None) for name in ("rust", "python")),
        pytest.param("cpp-cmake", None, marks=pytest.mark.slow),
    ],
)
def test_an_example(tmp_path, name, spec):
    require_tools(*{"cpp-cmake": ["cmake"], "rust": ["cargo"]}.get(name, []))
    products = shutil.ignore_patterns("build", "generated", "target")
    folder = shutil.copytree(EXAMPLES / name, tmp_path / "my project", ignore=products)
    if spec:
        (folder / "kem.toml").write_text(spec)
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "CFLAGS": "-Wall -Wextra -Werror",
        "CXXFLAGS": "-Wall -Wextra -Werror",
        "RUSTFLAGS": "-D warnings",
    }
    printed = output("sh", "-ec", COMMANDS[name], cwd=folder, env=environment)
    assert re.fullmatch(LAST_LINES[name], printed.splitlines()[-1])
