"""A resolved spec: frozen, hashable, and with every default filled in."""

from __future__ import annotations

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ..targets import TARGETS

Choice = str | int
Choices = tuple[tuple[str, Choice], ...]
TuningKeys = Mapping[str, Sequence[str] | range]
"""The allowed values of each tuning key: some words, or a range of integers."""


class Params(ABC):
    """A family's parameters. Each family has a frozen dataclass that derives from this."""

    @abstractmethod
    def keys(self) -> dict[str, Any]:
        """Returns the family's keys of a spec that gives these parameters, in canonical form."""

    def manifest_keys(self) -> dict[str, Any]:
        """Returns the family's keys as the manifest has them."""
        return self.keys()

    def attachments(self) -> dict[str, bytes]:
        """Returns the files that `keys` refers to."""
        return {}

    def tuning_keys(self) -> TuningKeys:
        """Returns what `[tuning]` may hold for these parameters."""
        return {}


@dataclass(frozen=True)
class Output:
    """The `[output]` table, after the flags have overridden it."""

    targets: tuple[str, ...]
    """In canonical order and with `portable`. Empty leaves the choice to the family."""
    prefix: str
    asm: bool
    single_file: bool = False
    nist_names: bool = False
    omit: tuple[str, ...] = ()
    """Public functions to leave out, sorted. `generate` checks that the family has them."""
    only: tuple[str, ...] = ()
    """The public functions to keep, sorted. Empty keeps all but those of `omit`."""
    assembler: str = "nasm"
    rust: bool = False


class Setting(NamedTuple):
    """One line of `[tuning]` or `[recorded]`. Its target is None if it is for all of them."""

    target: str | None
    key: str
    value: Choice
    recorded: bool = False

    def __str__(self) -> str:
        table = "recorded" if self.recorded else "tuning"
        return f'{".".join(filter(None, (table, self.target, self.key)))} = "{self.value}"'


@dataclass(frozen=True)
class Tuning:
    """A table of choices: those for all targets, and those that override them for one."""

    common: Choices = ()
    per_target: tuple[tuple[str, Choices], ...] = ()

    @classmethod
    def resolved(
        cls,
        per_target: Mapping[str, Mapping[str, Choice]],
        common: Mapping[str, Choice] | None = None,
    ) -> Tuning:
        """Returns a table of exactly these choices, in canonical order."""
        targets = sorted((name for name in per_target if per_target[name]), key=list(TARGETS).index)
        tables = tuple((name, _in_order(per_target[name])) for name in targets)
        return cls(_in_order(common or {}), tables)

    def setting(self, target: str, key: str) -> Setting | None:
        """Finds the line that decides a key on a target."""
        own, common = dict(dict(self.per_target).get(target, ())), dict(self.common)
        if key in own:
            return Setting(target, key, own[key])
        return Setting(None, key, common[key]) if key in common else None


@dataclass(frozen=True)
class Record:
    """The `[recorded]` table: the choices of an earlier run, and a digest of what it was given."""

    digest: str = ""
    choices: Tuning = Tuning()


def _in_order(choices: Mapping[str, Choice]) -> Choices:
    """Sorts choices by key, with gamma_2 before gamma_10."""

    def position(key: str) -> tuple[str, int, str]:
        return key.rstrip("0123456789"), len(key), key

    return tuple((key, choices[key]) for key in sorted(choices, key=position))


@dataclass(frozen=True)
class Spec:
    """One set."""

    name: str
    family: str
    params: Params
    output: Output
    tuning: Tuning = Tuning()
    source: str = ""
    """Where the parameters come from."""
    origin: str = field(default="", compare=False)
    """The file's name, for error messages."""
    record: Record = Record()

    @cached_property
    def digest(self) -> str:
        """Returns a hash of all that the choices depend on: the parameters and `[tuning]`."""
        files = {name: data.hex() for name, data in self.params.attachments().items()}
        given = [self.family, self.params.keys(), files, self.tuning.common, self.tuning.per_target]
        return hashlib.sha256(json.dumps(given, sort_keys=True).encode()).hexdigest()[:16]

    def setting(self, target: str, key: str, general_key: str | None = None) -> Setting | None:
        """Finds what the spec asks for. A record counts only while its digest is the spec's."""
        forced = self.tuning.setting(target, key)
        if forced is None and general_key is not None:
            forced = self.tuning.setting(target, general_key)
        if forced is not None or self.record.digest != self.digest:
            return forced
        recorded = self.record.choices.setting(target, key)
        return None if recorded is None else recorded._replace(recorded=True)
