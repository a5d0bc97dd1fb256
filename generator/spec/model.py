"""A resolved spec: frozen, hashable, and with every default filled in."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

TARGETS = ("portable", "sse2", "ssse3", "avx2", "vpclmul", "neon")
"""Every target name, in canonical order."""

Choice = str | int
Choices = tuple[tuple[str, Choice], ...]
TuningKeys = Mapping[str, Sequence[str] | range]
"""The allowed values of each tuning key: some words, or a range of integers."""


class Params(ABC):
    """A family's parameters. Each family has a frozen dataclass that derives from this."""

    @abstractmethod
    def keys(self) -> dict[str, Any]:
        """The family's keys of a spec that gives these parameters, in canonical form."""

    def manifest_keys(self) -> dict[str, Any]:
        """The same for the manifest."""
        return self.keys()

    def attachments(self) -> dict[str, bytes]:
        """The files that `keys` refers to."""
        return {}

    def tuning_keys(self) -> TuningKeys:
        """What `[tuning]` may hold for these parameters."""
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


@dataclass(frozen=True)
class Tuning:
    """The `[tuning]` table: choices for all targets, and those that override them for one."""

    common: Choices = ()
    per_target: tuple[tuple[str, Choices], ...] = ()

    @classmethod
    def resolved(
        cls,
        per_target: Mapping[str, Mapping[str, Choice]],
        common: Mapping[str, Choice] | None = None,
    ) -> Tuning:
        """A table of exactly these choices, in canonical order."""
        targets = sorted((name for name in per_target if per_target[name]), key=TARGETS.index)
        tables = tuple((name, _in_order(per_target[name])) for name in targets)
        return cls(_in_order(common or {}), tables)

    def get(self, target: str, key: str) -> Choice | None:
        """What the spec asks for on this target, or None if the cost model decides."""
        own = dict(self.per_target).get(target, ())
        return dict(self.common + own).get(key)


def _in_order(choices: Mapping[str, Choice]) -> Choices:
    """Sorted by key, with gamma_2 before gamma_10."""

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
