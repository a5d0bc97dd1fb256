"""The `3ic` and `cstar` families have a map in an extension of GF(q), projected and with minus."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ...algebra.digit_format import BINARY_ORDERS
from ...fields.tuning import binary_tuning_keys, small_prime_tuning_keys
from ...spec.model import Params, TuningKeys
from ...spec.table import SpecTable
from ..multivariate.params import MAX_VARIABLES, MIN_SIGNATURES, read_q

MAX_BINARY_BITS = 1024  # the tables that change the basis grow with its square
MAX_WORK = 2**22  # a signature takes about q attempts, each of about degree^2 operations


@dataclass(frozen=True)
class BigFieldParams(Params):
    q: int
    degree: int
    minus: int

    def keys(self) -> dict[str, Any]:
        return {"q": self.q, "degree": self.degree, "minus": self.minus}

    def tuning_keys(self) -> TuningKeys:
        if self.q in BINARY_ORDERS:
            keys = binary_tuning_keys(self.degree * (self.q.bit_length() - 1))
            # Signing promises constant time, which tables in memory would break.
            return {key: tuple(v for v in values if v != "tables") for key, values in keys.items()}
        return small_prime_tuning_keys(self.degree)


@dataclass(frozen=True)
class CStarParams(BigFieldParams):
    alpha: int

    def keys(self) -> dict[str, Any]:
        return super().keys() | {"alpha": self.alpha}


def _least_minus(q: int) -> int:
    """A hash has q^minus completions, and one in q gives a signature."""
    return next(minus for minus in range(1, 99) if q**minus >= MIN_SIGNATURES * q)


def _read_degree(table: SpecTable, q: int, elements: int) -> int:
    """Reads the degree, for a central map on so many elements of the extension."""
    limits = [(MAX_VARIABLES // elements, f"for at most {MAX_VARIABLES} variables")]
    if q in BINARY_ORDERS:
        bits = q.bit_length() - 1
        limits.append((MAX_BINARY_BITS // bits, f"for a field of at most {MAX_BINARY_BITS} bits"))
    else:
        limits.append((math.isqrt(MAX_WORK // q), f"as a signature takes about {q} attempts"))
    return table.integer("degree", max(2, _least_minus(q) // elements + 1), *min(limits))


def _read_minus(table: SpecTable, q: int, equations: int) -> int:
    why = "with fewer, some hashes would have no signature; and one equation must stay"
    return table.integer("minus", _least_minus(q), equations - 1, why)


def read_three_cycle(table: SpecTable) -> BigFieldParams:
    q = read_q(table)
    degree = _read_degree(table, q, 3)
    return BigFieldParams(q, degree, _read_minus(table, q, 3 * degree))


def read_cstar(table: SpecTable) -> CStarParams:
    q = table.integer("q", min(BINARY_ORDERS), max(BINARY_ORDERS), "16 or 256")
    if q not in BINARY_ORDERS:
        raise table.error(
            "q", f'{q} is not supported. Give 16 or 256, or for an odd prime, family = "3ic".'
        )
    degree = _read_degree(table, q, 1)
    # 1 + q^alpha is prime to q^degree - 1 exactly if degree / gcd(degree, alpha) is odd.
    least = degree & -degree
    if least == degree:
        raise table.error(
            "degree",
            f"{degree} is a power of two, so no alpha makes the central map invertible. "
            f"Give another, such as {degree - 1 if degree > 4 else 5}.",
        )
    alpha = table.integer("alpha", 1, degree - 1) if "alpha" in table else least
    if alpha % least:
        raise table.error(
            "alpha",
            f"with {alpha}, the central map has no inverse. Give a multiple of {least}, or "
            "remove alpha.",
        )
    return CStarParams(q, degree, _read_minus(table, q, degree), alpha)
