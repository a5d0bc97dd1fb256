"""The `gemss` and `gui` families are HFEv- signatures with Feistel-Patarin iterations."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...algebra import gf2x
from ...algebra.binary_field import BinaryField
from ...algorithms.roots import TUNING as ROOTS_TUNING
from ...fields.tuning import binary_tuning_keys
from ...spec.model import Params, TuningKeys
from ...spec.modulus import read_field
from ...spec.table import SpecTable

KEYS = ("n", "degree", "minus", "vinegar", "iterations", "security_bits", "modulus", "max_roots")

TUNING: TuningKeys = {
    "representation": ("packed", "tower", "tower256"),
    "keygen": ("direct", "interpolation"),
    "output_map": ("rows", "nibbles", "matrices"),
}

MIN_N, MAX_N = 16, 768
MAX_VARIABLES = 896  # so that verification fits the stack
MIN_EQUATIONS = 8
MIN_FREE_BITS = 4
MAX_ITERATIONS = 32
DEGREES = tuple(2**i + 1 for i in range(1, 10))
LEVELS = (128, 192, 256)


def _level(security_bits: int) -> int:
    return next(level for level in LEVELS if level >= security_bits)


@dataclass(frozen=True)
class GemssParams(Params):
    field: BinaryField
    degree: int
    minus: int
    vinegar: int
    iterations: int
    security_bits: int
    max_roots: int
    """An attempt with more roots is repeated. 0 accepts any number."""
    gui: bool

    @property
    def n(self) -> int:
        return self.field.degree

    @property
    def equations(self) -> int:
        return self.n - self.minus

    @property
    def variables(self) -> int:
        return self.n + self.vinegar

    @property
    def level(self) -> int:
        """Returns the security level, which picks the length of the seed and the hash functions."""
        return _level(self.security_bits)

    @property
    def signature_bits(self) -> int:
        return self.equations + self.iterations * (self.minus + self.vinegar)

    def keys(self) -> dict[str, Any]:
        keys: dict[str, Any] = {
            "n": self.n,
            "degree": self.degree,
            "minus": self.minus,
            "vinegar": self.vinegar,
            "iterations": self.iterations,
            "security_bits": self.security_bits,
            "modulus": gf2x.to_text(self.field.modulus),
        }
        if self.gui:
            keys["unique_root"] = self.max_roots == 1
        if self.max_roots > (1 if self.gui else 0):
            keys["max_roots"] = self.max_roots
        return keys

    def tuning_keys(self) -> TuningKeys:
        return {**binary_tuning_keys(self.n), **ROOTS_TUNING, **TUNING}


def read_params(table: SpecTable, gui: bool) -> GemssParams:
    n = table.integer("n", MIN_N, MAX_N)
    degree = _read_degree(table)
    minus = table.integer(
        "minus", 0, n - MIN_EQUATIONS, f"at least {MIN_EQUATIONS} equations must be left"
    )
    vinegar = table.integer("vinegar", 0, MAX_VARIABLES - n, f"n + vinegar <= {MAX_VARIABLES}")
    if minus + vinegar < MIN_FREE_BITS:
        raise table.error(
            "vinegar",
            f"minus + vinegar is {minus + vinegar}, but must be at least {MIN_FREE_BITS}: "
            "those bits are all that a signer can change when there is no root. Raise either.",
        )
    iterations = table.integer("iterations", 1, MAX_ITERATIONS)
    security_bits = table.integer("security_bits", 1, LEVELS[-1])
    _check_hash_length(table, n, minus, _level(security_bits))
    max_roots = _read_max_roots(table)
    field = read_field(table, "n", n)
    return GemssParams(field, degree, minus, vinegar, iterations, security_bits, max_roots, gui)


def _read_degree(table: SpecTable) -> int:
    degree = table.integer("degree", DEGREES[0], DEGREES[-1], "a power of two plus 1")
    if degree not in DEGREES:
        raise table.error(
            "degree",
            f"{degree} is not a power of two plus 1. Give one of {', '.join(map(str, DEGREES))}.",
        )
    return degree


def _check_hash_length(table: SpecTable, n: int, minus: int, level: int) -> None:
    if n - minus > 2 * level:
        other = f", or raise security_bits above {level}" if level < LEVELS[-1] else ""
        raise table.error(
            "n",
            f"n - minus is {n - minus}, but the hash SHA3-{2 * level} has only {2 * level} bits. "
            f"Lower n to {2 * level + minus}, or raise minus to {n - 2 * level}{other}.",
        )


def _read_max_roots(table: SpecTable) -> int:
    unique = table.flag("unique_root")
    if "max_roots" not in table:
        return int(unique)
    most = table.integer("max_roots", 1, 3, "or leave it out to accept any number of roots")
    if "unique_root" in table and unique != (most == 1):
        raise table.error(
            "max_roots",
            f"{most} contradicts unique_root = {str(unique).lower()}, as a unique root means "
            "max_roots = 1. Keep one of the two keys.",
        )
    return most
