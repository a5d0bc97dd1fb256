"""Reads `[tuning]` and its `[tuning.<target>]` tables against the keys that a family allows."""

from __future__ import annotations

from .model import TARGETS, Choice, Tuning, TuningKeys
from .table import Table


def read_tuning(table: Table, allowed: TuningKeys) -> Tuning:
    """The overrides. A table for a target that the output leaves out has no effect."""
    if not allowed:
        _refuse_choices(table)
        return Tuning()

    table.allow_only([*allowed, *TARGETS])
    per_target = {}
    for target in TARGETS:
        own = table.table(target)
        own.allow_only(list(allowed))
        per_target[target] = _read_choices(own, allowed)
    return Tuning.resolved(per_target, common=_read_choices(table, allowed))


def _refuse_choices(table: Table) -> None:
    for key in table:
        if key not in TARGETS or list(table.table(key)):
            raise table.error(key, "this family has nothing to tune. Remove [tuning].")


def _read_choices(table: Table, allowed: TuningKeys) -> dict[str, Choice]:
    choices: dict[str, Choice] = {}
    for key, values in allowed.items():
        if key not in table:
            continue
        if isinstance(values, range):
            choices[key] = table.integer(key, values[0], values[-1])
        else:
            choices[key] = table.word(key, values)
    return choices
