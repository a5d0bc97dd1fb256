"""Uses fieldsmith as another program would: through its command and the generated C.

The recorder runs this module on a release, and the tests run it on the working tree.
"""

import ctypes
import hashlib
import io
import json
import re
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from importlib.metadata import entry_points
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

HERE = Path(__file__).parent
SPECS = HERE / "specs"

_Rng = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str


def attempt(*arguments):
    """Runs the installed command, in this process to save the time that it takes to start."""
    main = entry_points(group="console_scripts")["fieldsmith"].load()
    with (
        patch("sys.argv", ["fieldsmith", *map(str, arguments)]),
        redirect_stdout(io.StringIO()) as stdout,
        redirect_stderr(io.StringIO()) as stderr,
    ):
        try:
            status = main()
        except SystemExit as stop:
            status = stop.code
    return Outcome(status, stdout.getvalue(), stderr.getvalue())


def run(*arguments):
    """Returns the output of a command that must succeed."""
    outcome = attempt(*arguments)
    assert outcome.status == 0, outcome.stderr
    return outcome.stdout


def choices_in(explanation):
    """Returns, for each target, the choices that the output of `explain` reports."""
    _, *parts = re.split(r"(?m)^Target (\w+)$", explanation)
    return {
        target: dict(re.findall(r"(?m)^ +(\w+) = (\S+) \(", text))
        for target, text in zip(parts[::2], parts[1::2], strict=True)
    }


def with_tuning(name, tables, folder):
    """Writes the spec `name` into `folder`, with these words for each target as its [tuning]."""
    lines = [(SPECS / f"{name}.toml").read_text().split("[tuning]")[0]]
    for target, words in tables.items():
        lines += [f"[tuning.{target}]", *(f'{key} = "{word}"' for key, word in words.items())]
    (folder / "rows.txt").write_bytes((SPECS / "rows.txt").read_bytes())
    (folder / f"{name}.toml").write_text("\n".join(lines))
    return folder / f"{name}.toml"


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_text())


def stream(label):
    """Returns a source of fixed bytes, which do not depend on how the draws are split."""
    drawn = 0

    def draw(length):
        nonlocal drawn
        drawn += length
        return hashlib.shake_256(label.encode()).digest(drawn)[drawn - length :]

    return draw


def rng(label):
    """Returns `stream(label)` as a P_rng."""
    draw = stream(label)

    def fill(_context, out, length):
        ctypes.memmove(out, draw(length), length)
        return 0

    return _Rng(fill)


class Library:
    """A generated folder, compiled by its Makefile. `library.mul` is its function P_mul."""

    def __init__(self, folder, *settings):
        self.folder, self.manifest = folder, manifest_of(folder)
        self.sizes, self.parameters = self.manifest["sizes"], self.manifest["parameters"]
        shared = f"build/lib{self.manifest['name']}.so"
        subprocess.run(["make", "-s", "CFLAGS=-O0", *settings, shared], cwd=folder, check=True)
        self.shared = ctypes.CDLL(str(folder / shared))

    def __getattr__(self, name):
        return getattr(self.shared, f"{self.manifest['prefix']}_{name}")

    def room(self, what, count=1):
        return ctypes.create_string_buffer(self.sizes[what] * count)

    def target_in_use(self):
        self.target.restype = ctypes.c_char_p
        return self.target().decode()
