"""Reads `[tuning]` and `[recorded]`, with their targets' tables, against a family's keys."""

from __future__ import annotations

from ..targets import TARGETS
from .model import Choice, Record, Spec, Tuning, TuningKeys
from .table import SpecTable


def read_tuning(table: SpecTable, allowed: TuningKeys) -> Tuning:
    """Reads the overrides. A table for a target that the output leaves out has no effect."""
    if not allowed:
        _refuse_choices(table)
        return Tuning()

    table.allow_only([*allowed, *TARGETS])
    return Tuning.resolved(_read_targets(table, allowed), common=_read_choices(table, allowed))


def read_record(table: SpecTable, spec: Spec) -> Record:
    """Reads the choices of an earlier run, unless the spec has been edited since."""
    table.allow_only(["digest", *TARGETS])
    if "digest" not in table or table.text("digest", spec.digest) != spec.digest:
        return Record()
    return Record(spec.digest, Tuning.resolved(_read_targets(table, spec.params.tuning_keys())))


def _read_targets(table: SpecTable, allowed: TuningKeys) -> dict[str, dict[str, Choice]]:
    per_target = {}
    for target in TARGETS:
        own = table.table(target)
        own.allow_only(list(allowed))
        per_target[target] = _read_choices(own, allowed)
    return per_target


def _refuse_choices(table: SpecTable) -> None:
    for key in table:
        if key not in TARGETS or list(table.table(key)):
            raise table.error(key, "this family has nothing to tune. Remove [tuning].")


def _read_choices(table: SpecTable, allowed: TuningKeys) -> dict[str, Choice]:
    choices: dict[str, Choice] = {}
    for key, values in allowed.items():
        if key not in table:
            continue
        if isinstance(values, range):
            choices[key] = table.integer(key, values[0], values[-1])
        else:
            choices[key] = table.word(key, values)
    return choices
