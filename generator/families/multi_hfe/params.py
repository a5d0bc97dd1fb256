"""The `multi-hfe` family makes a KEM of h quadratic equations in h unknowns over GF(q^degree)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import flint

from ...algebra.digit_format import PRIME_LIMIT
from ...algebra.odd_field import OddField
from ...algorithms.roots import TUNING as ROOTS_TUNING
from ...fields.tuning import small_prime_tuning_keys
from ...spec.model import Params, TuningKeys
from ...spec.odd_modulus import read_odd_field
from ...spec.table import SpecTable
from ..multivariate.params import MAX_VARIABLES

KEYS = ("q", "degree", "h")


@dataclass(frozen=True)
class MultiHfeParams(Params):
    field: OddField
    h: int

    def keys(self) -> dict[str, Any]:
        return {"q": self.field.characteristic, "degree": self.field.degree, "h": self.h}

    def tuning_keys(self) -> TuningKeys:
        return {**small_prime_tuning_keys(self.field.degree), **ROOTS_TUNING}


def read_params(table: SpecTable) -> MultiHfeParams:
    q = table.integer("q", 3, PRIME_LIMIT - 1, "an odd prime")
    if not flint.fmpz(q).is_prime():
        raise table.error("q", f"{q} is not a prime. Give an odd prime below {PRIME_LIMIT}.")
    h = table.integer("h", 2, 4)
    degree = table.integer(
        "degree", 2, MAX_VARIABLES // h, f"h times it is at most {MAX_VARIABLES}"
    )
    return MultiHfeParams(read_odd_field(table, q, "degree", degree), h)
