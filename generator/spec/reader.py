"""Turns one file into a `Spec`: the keys that all families share here, the rest in the family."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from . import output
from .files import read_toml
from .messages import closest
from .model import Params, Spec
from .names import name_problem, usable_like
from .table import SpecTable
from .tuning import read_record, read_tuning

_COMMON_KEYS = ("family", "name", "source", "output", "tuning", "recorded")
_MAX_SOURCE_LENGTH = 1000


class ParamsReader(Protocol):
    """What a family contributes to the reading of a spec."""

    @property
    def spec_keys(self) -> Sequence[str]:
        """Lists its top-level keys and tables."""

    def read(self, table: SpecTable) -> Params:
        """Checks those keys and fills in the defaults."""


def read_spec(path: Path, flags: output.Flags, families: Mapping[str, ParamsReader]) -> Spec:
    """Returns the checked and resolved spec in a file."""
    table = SpecTable(path, read_toml(path))
    family_name = _read_family(table, list(families))
    family = families[family_name]
    hints = dict.fromkeys(output.KEYS, "Move it below a line [output].")
    table.allow_only([*family.spec_keys, *_COMMON_KEYS], hints)

    # The parameters come late, because finding a default modulus can take seconds.
    name = _read_name(table)
    source = _read_source(table)
    options = output.read_output(table.table("output"), name, flags)
    params = family.read(table)
    tuning = read_tuning(table.table("tuning"), params.tuning_keys())
    spec = Spec(name, family_name, params, options, tuning, source, origin=str(path))
    return replace(spec, record=read_record(table.table("recorded"), spec))


def _read_family(table: SpecTable, known: Sequence[str]) -> str:
    if "family" not in table and (misspelt := closest("family", table)):
        raise table.error(misspelt, 'unknown key. Did you mean "family"?')
    return table.word("family", known)


def _read_name(table: SpecTable) -> str:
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


def _read_source(table: SpecTable) -> str:
    if "source" not in table:
        return ""
    source = " ".join(table.text("source", "FIPS 197").split())
    if len(source) > _MAX_SOURCE_LENGTH or not source.isprintable():
        raise table.error("source", f"give at most {_MAX_SOURCE_LENGTH} printable characters.")
    return source
