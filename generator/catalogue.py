"""Finds a spec by its path, or by its name among the shipped sets."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from . import resources
from .errors import InputError
from .families import FAMILIES
from .spec.messages import shorten
from .spec.model import Spec
from .spec.output import Flags
from .spec.reader import read_spec

_OWN_SPEC = (
    "For a field that is not listed, write a file such as my_field.toml and give its path:\n"
    '    family = "field"\n'
    '    order = "2^127 - 1"   # your prime, or a power of one'
)


def load(
    name_or_path: str,
    *,
    targets: Sequence[str] = (),
    prefix: str | None = None,
    no_asm: bool = False,
    single_file: bool = False,
    nist_names: bool = False,
    omit: Sequence[str] = (),
    only: Sequence[str] = (),
    assembler: str | None = None,
    rust: bool = False,
) -> Spec:
    """Returns the spec in a file or of a shipped set. The flags override its `[output]` table."""
    flags = Flags(targets, prefix, no_asm, single_file, nist_names, omit, only, assembler, rust)
    return read_spec(_locate(name_or_path), flags, FAMILIES)


def shipped() -> list[Spec]:
    """Returns every shipped set, by family and then by name, with gf2_8 before gf2_12."""
    return [read_spec(path, Flags(), FAMILIES) for path in _shipped_files().values()]


def _shipped_files() -> dict[str, Path]:
    def position(path: Path) -> tuple[str, str]:
        return path.parent.name, re.sub(r"\d+", lambda number: number[0].zfill(12), path.stem)

    paths = sorted(resources.folder("specs").rglob("*.toml"), key=position)
    return {path.stem.lower(): path for path in paths}


def _locate(name_or_path: str) -> Path:
    """Finds a file, or else a shipped set. A folder is passed over: it is often the output."""
    if not name_or_path.strip():
        raise InputError("the spec's name is empty. Give a file or a name from `fieldsmith list`.")
    path = Path(name_or_path)
    is_folder = os.path.isdir(path)
    if os.path.exists(path) and not is_folder:
        return path
    files = _shipped_files()
    if name_or_path.lower() in files:
        return files[name_or_path.lower()]

    if is_folder:
        raise InputError(f"{path}: this is a folder. Name a spec, such as {path / 'spec.toml'}.")
    if os.path.isfile(f"{path}.toml"):
        fix = f"Did you mean {path}.toml?"
    elif match := _respelt(path.stem, files):
        fix = f'Did you mean "{match}"? `fieldsmith list` shows the sets.'
    else:
        fix = f"Check the path, or see `fieldsmith list`.\n{_OWN_SPEC}"
    shown = name_or_path if len(name_or_path) < 300 else shorten(name_or_path)
    raise InputError(f"{shown}: no such file or shipped set. {fix}")


def _respelt(name: str, known: Iterable[str]) -> str | None:
    """Returns the set that `name` misspells. Other numbers, or k256 for p256, mean another set."""

    def numbers(text: str) -> list[str]:
        return re.findall("[0-9]+", text)

    def letters(text: str) -> str:
        return re.sub("[^a-z]", "", text.lower())

    candidates = {letters(one): one for one in known if numbers(one) == numbers(name)}
    matches = difflib.get_close_matches(letters(name), candidates, n=1, cutoff=0.8)
    return candidates[matches[0]] if matches else None
