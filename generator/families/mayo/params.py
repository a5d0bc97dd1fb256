"""A `mayo` spec gives the dimensions, the length of the seeds, and the constants of whipping."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ...algebra.binary_field import BinaryField
from ...algebra.goppa_moduli import is_irreducible_over
from ...algebra.integers import ceil_div
from ...algebra.moduli import default_modulus
from ...algorithms.m_vectors.solving import MOST_COLUMNS, MOST_FREE
from ...spec.model import Params, TuningKeys
from ...spec.table import SpecTable
from ..oil_vinegar.family import TUNING
from ..oil_vinegar.shape import MOST_VARIABLES
from .constants import EXPONENTS, MODULI

KEYS = "version", "n", "m", "o", "k", "security_bits", "modulus", "exponents"
VERSIONS = {"3": "31 August 2026"}  # rounds; the first is the default, for good
Q, TAIL = 16, 4  # the modulus is z^m and a tail of so many terms
_SECURITY_BITS = 128, 192, 256
_SEARCH_EFFORT = 10**7  # for a modulus to suggest, where a try takes about m^3


@dataclass(frozen=True)
class MayoParams(Params):
    version: str
    n: int
    m: int
    o: int
    k: int
    security_bits: int
    modulus: tuple[int, ...]
    exponents: tuple[tuple[int, ...], ...]

    def keys(self) -> dict[str, Any]:
        lists = {"modulus": list(self.modulus), "exponents": list(map(list, self.exponents))}
        return asdict(self) | lists

    def tuning_keys(self) -> TuningKeys:
        return TUNING


def _pairs(k: int) -> int:
    return k * (k + 1) // 2


def read_params(table: SpecTable) -> MayoParams:
    version = table.version(list(VERSIONS))
    m = table.integer("m", TAIL, MOST_COLUMNS - 1, "the equations")
    if m % 2:
        raise table.error("m", f"must be even, to fill whole bytes. Give {m - 1} or {m + 1}.")
    most_k = max(k for k in range(1, m) if _pairs(k) + TAIL - 2 <= m)
    k = table.integer("k", 1, most_k, f"k(k + 1)/2 is at most m - {TAIL - 2}")
    most = min(m + MOST_FREE, MOST_COLUMNS)
    if most // k * k < m:
        raise table.error("k", f"k*o must be from m = {m} to {most}, so {k} allows no o. Change k.")
    o = table.integer("o", ceil_div(m, k), most // k, f"k*o is from m = {m} to {most}")
    n = table.integer("n", o + 1, MOST_VARIABLES, "all variables, of which n - o are vinegar")
    bits = table.value("security_bits", "128")
    if not isinstance(bits, int) or bits not in _SECURITY_BITS:
        raise table.error("security_bits", "it sets the lengths of seeds. Give 128, 192 or 256.")
    return MayoParams(version, n, m, o, k, bits, _read_modulus(table, m), _read_exponents(table, k))


def _numbers(value: object, count: int, limit: int) -> tuple[int, ...] | None:
    """Returns a list of `count` integers from 0 to limit - 1, and None for anything else."""
    if not isinstance(value, list) or len(value) != count:
        return None
    return tuple(value) if all(type(x) is int and 0 <= x < limit for x in value) else None


def _is_irreducible(m: int, tail: Sequence[int]) -> bool:
    return is_irreducible_over(BinaryField(default_modulus(4)), [*tail, *[0] * (m - TAIL), 1])


def _suggest_modulus(m: int) -> str:
    """Tries the tails in a scattered order, since the irreducible ones lie in clusters."""
    for number in range(1, min(_SEARCH_EFFORT // m**3, Q**TAIL)):
        tail = [(number * 40503 >> (4 * i)) % Q for i in range(TAIL)]
        if _is_irreducible(m, tail):
            return f"One that is irreducible is modulus = {tail}."
    return "It must be irreducible."


def _read_modulus(table: SpecTable, m: int) -> tuple[int, ...]:
    if "modulus" not in table and m in MODULI:
        return MODULI[m]
    meaning = f"z^{m} + f3 z^3 + f2 z^2 + f1 z + f0"
    tail = _numbers(table.value("modulus", "[]"), TAIL, Q) if "modulus" in table else None
    if tail is None:
        raise table.error(
            "modulus",
            f"give [f0, f1, f2, f3], each from 0 to {Q - 1}, for {meaning} over GF({Q}). "
            + _suggest_modulus(m),
        )
    if not _is_irreducible(m, tail):
        raise table.error("modulus", f"{meaning} is reducible over GF({Q}). {_suggest_modulus(m)}")
    return tail


def _read_exponents(table: SpecTable, k: int) -> tuple[tuple[int, ...], ...]:
    if "exponents" not in table and k in EXPONENTS:
        return EXPONENTS[k]
    given = table.value("exponents", "[]") if "exponents" in table else None
    read = [_numbers(row, k, _pairs(k)) for row in given] if isinstance(given, list) else []
    rows = tuple(row for row in read if row is not None)
    is_symmetric = len(read) == len(rows) == k and rows == tuple(zip(*rows, strict=True))
    if not is_symmetric or len({exponent for row in rows for exponent in row}) < _pairs(k):
        raise table.error(
            "exponents",
            f"give a symmetric table of {k} by {k}, whose upper triangle has each of 0 to "
            f"{_pairs(k) - 1} once. For k = 2 that could be [[0, 1], [1, 2]]. There are defaults "
            f"for k = {', '.join(map(str, EXPONENTS))}.",
        )
    return rows
