"""Turns one file into a `Spec`: the keys that all families share here, the rest in the family."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from . import output
from .families import FAMILIES
from .files import read_toml
from .messages import closest
from .model import Spec
from .names import name_problem, usable_like
from .table import Table
from .tuning import read_record, read_tuning

_COMMON_KEYS = ("family", "name", "source", "output", "tuning", "recorded")
_MAX_SOURCE_LENGTH = 1000


def read_spec(path: Path, flags: output.Flags) -> Spec:
    """The checked and resolved spec in a file."""
    table = Table(path, read_toml(path))
    family_name = _read_family(table)
    family = FAMILIES[family_name]
    hints = dict.fromkeys(output.KEYS, "Move it below a line [output].")
    table.allow_only([*family.KEYS, *_COMMON_KEYS], hints)

    # The parameters come late, because finding a default modulus can take seconds.
    name = _read_name(table)
    source = _read_source(table)
    options = output.read_output(table.table("output"), name, flags)
    params = family.read(table)
    tuning = read_tuning(table.table("tuning"), params.tuning_keys())
    spec = Spec(name, family_name, params, options, tuning, source, origin=str(path))
    return replace(spec, record=read_record(table.table("recorded"), spec))


def _read_family(table: Table) -> str:
    if "family" not in table and (misspelt := closest("family", table)):
        raise table.error(misspelt, 'unknown key. Did you mean "family"?')
    return table.word("family", list(FAMILIES))


def _read_name(table: Table) -> str:
    if "name" in table:
        name = table.text("name", "my_set")
        if problem := name_problem(name):
            raise table.error("name", f'{problem}. Use a name such as "{usable_like(name)}".')
        return name
    stem = table.path.stem
    if problem := name_problem(stem):
        raise table.error(
            "name",
            f"the set is named after its file, but {problem}. "
            f'Add name = "{usable_like(stem)}" at the top, or rename the file.',
        )
    return stem


def _read_source(table: Table) -> str:
    if "source" not in table:
        return ""
    source = " ".join(table.text("source", "FIPS 197").split())
    if len(source) > _MAX_SOURCE_LENGTH or not source.isprintable():
        raise table.error("source", f"give at most {_MAX_SOURCE_LENGTH} printable characters.")
    return source
