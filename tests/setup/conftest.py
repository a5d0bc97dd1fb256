"""A scratch checkout whose PATH holds only mock commands and a few harmless real ones."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
REAL_COMMANDS = "sh cat chmod cksum cp dirname echo env find fold make mkdir rm sed"


class Checkout:
    def __init__(self, base: Path) -> None:
        self.root = base / "a checkout"
        self.bin = base / "bin"
        self.log = base / "calls"
        self.bin.mkdir()
        self.log.touch()
        for folder in ("scripts", "requirements"):
            shutil.copytree(ROOT / folder, self.root / folder)
        for file in ("Makefile", "pyproject.toml"):
            shutil.copy(ROOT / file, self.root)
        for name in REAL_COMMANDS.split():
            (self.bin / name).symlink_to(shutil.which(name) or name)

    def mock(self, name: str, body: str = "") -> None:
        """A command that logs its arguments and then runs `body`."""
        path = self.bin / name
        path.write_text(f'#!/bin/sh\necho "{name} $*" >>"$LOG"\n{body}\n')
        path.chmod(0o755)

    def remove(self, *names: str) -> None:
        for name in names:
            (self.bin / name).unlink()

    def calls(self, text: str) -> list[str]:
        return [line for line in self.log.read_text().splitlines() if text in line]

    def run(self, *command: str, **variables: str) -> subprocess.CompletedProcess[str]:
        environment = {"PATH": str(self.bin), "LOG": str(self.log), **variables}
        return subprocess.run(
            command, cwd=self.root, env=environment, capture_output=True, text=True, timeout=60
        )


# Acts as python3 and, once copied there, as .venv/bin/python with its pip.
PYTHON = """
case "$*" in
    "-m venv .venv")
        mkdir -p .venv/bin
        cp "$0" .venv/bin/python
        for tool in fieldsmith ruff mypy lint-imports pytest; do cp "$PATH/$tool" .venv/bin; done ;;
    "-m pip install"*) [ -z "$PIP_FAILS" ] ;;
    *ensurepip*) [ -z "$NO_ENSUREPIP" ] ;;
esac
"""


@pytest.fixture
def checkout(tmp_path: Path) -> Checkout:
    """Everything is installed, and the user is not root and has no sudo."""
    checkout = Checkout(tmp_path)
    system = (
        "clang",
        "nasm",
        "g++",
        "valgrind",
        *(f"{machine}-linux-gnu-gcc" for machine in ("aarch64", "s390x", "i686")),
        "qemu-x86_64",
        "apt-get",
        *("cargo", "cmake", "git", "ld.lld", "llvm-ar", "x86_64-w64-mingw32-gcc"),
        "dpkg-source",
    )
    for name in (*system, "ruff", "mypy", "lint-imports", "pytest"):
        checkout.mock(name)
    checkout.mock("cc", 'read -r line; [ "$line" != "#include <$NO_HEADER>" ]')
    checkout.mock("fieldsmith", 'echo "flags=[$MAKEFLAGS]" >>"$LOG"')
    checkout.mock("id", "echo 1000")
    checkout.mock("python3", PYTHON)
    for spec in ("field/gf2_8", "field/gf2_127", "deeper/still/toy"):
        path = checkout.root / "specs" / f"{spec}.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return checkout
