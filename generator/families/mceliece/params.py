"""A `mceliece` spec gives a binary Goppa code of length n over GF(2^m) that corrects t errors."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

from ...algebra import gf2x, goppa_moduli
from ...algebra.binary_field import BinaryField
from ...algebra.integers import ceil_div
from ...algorithms.elimination import BIT_PRODUCTS
from ...algorithms.keccak import KECCAK_WORDS
from ...spec.expression import ExpressionError, evaluate
from ...spec.messages import shorten, show
from ...spec.model import Params, TuningKeys
from ...spec.modulus import read_field
from ...spec.notation import read_equation
from ...spec.polynomials import ExtensionPolynomials
from ...spec.table import SpecTable
from ...spec.written_modulus import MAX_DEGREE

KEYS = ("m", "n", "t", "semi_systematic", "plaintext_confirmation", "modulus", "goppa_modulus")

TUNING: TuningKeys = {
    "recheck": ("length", "syndrome"),
    "berlekamp_massey": ("separate", "paired", "bytes"),
    "batch_syndrome": ("fft", "matrix"),
    "bit_products": BIT_PRODUCTS,
    "keccak": KECCAK_WORDS,
    "keccak_many": KECCAK_WORDS,
    "public_key": ("replay", "inverse"),
}

MIN_M, MAX_M = 8, 14
MAX_EXPECTED_TRIES = 2**20
# The semi-systematic form picks its last 32 pivots from 64 columns.
MOVABLE_PIVOTS = 32

_GOPPA_EXAMPLE = "y^64 + y^3 + y + z"


@dataclass(frozen=True)
class McElieceParams(Params):
    field: BinaryField
    n: int
    t: int
    semi_systematic: bool
    plaintext_confirmation: bool
    goppa_modulus: tuple[int, ...]
    """F(y) has t + 1 field elements, lowest first, and the last is 1."""

    @property
    def m(self) -> int:
        return self.field.degree

    @property
    def q(self) -> int:
        return self.field.order

    @property
    def r(self) -> int:
        """The parity-check matrix has this many rows."""
        return self.m * self.t

    @property
    def k(self) -> int:
        """This is the dimension of the code."""
        return self.n - self.r

    @property
    def tau(self) -> int:
        """One try of FixedWeight draws this many numbers: t, doubled for each halving of q to n."""
        halvings = ((self.q - 1) // self.n).bit_length()
        return self.t << halvings

    @property
    def error_bytes(self) -> int:
        """The error vector e has this many bytes, and so has the rejection secret s."""
        return ceil_div(self.n, 8)

    @property
    def syndrome_bytes(self) -> int:
        return ceil_div(self.r, 8)

    @property
    def row_bytes(self) -> int:
        """One row of the public key has this many bytes."""
        return ceil_div(self.k, 8)

    @property
    def control_bytes(self) -> int:
        """The Benes network's control bits take this many bytes."""
        return (2 * self.m - 1) * self.q // 16

    @property
    def public_key_bytes(self) -> int:
        return self.r * self.row_bytes

    @property
    def secret_key_bytes(self) -> int:
        seed, pivots, goppa_polynomial = 32, 8, 2 * self.t
        return seed + pivots + goppa_polynomial + self.control_bytes + self.error_bytes

    @property
    def ciphertext_bytes(self) -> int:
        return self.syndrome_bytes + (32 if self.plaintext_confirmation else 0)

    @property
    def shared_secret_bytes(self) -> int:
        return 32

    def keys(self) -> dict[str, Any]:
        return {
            "m": self.m,
            "n": self.n,
            "t": self.t,
            "semi_systematic": self.semi_systematic,
            "plaintext_confirmation": self.plaintext_confirmation,
            "modulus": gf2x.to_text(self.field.modulus),
            "goppa_modulus": goppa_moduli.to_text(self.goppa_modulus),
        }

    def tuning_keys(self) -> TuningKeys:
        return TUNING


def read_params(table: SpecTable) -> McElieceParams:
    m = table.integer("m", MIN_M, MAX_M)
    n = table.integer("n", 2 * m + 1, 1 << m, "m*t < n <= 2^m")
    t = table.integer("t", 2, (n - 1) // m, f"m*t must be below n = {n}")
    most = _most_errors_to_draw(n)
    if t > most:
        raise table.error(
            "t",
            f"encapsulation would need over {MAX_EXPECTED_TRIES} tries on average to draw {t} "
            f"distinct positions out of n = {n}. Give at most {most}.",
        )
    semi_systematic = table.flag("semi_systematic")
    if semi_systematic:
        _check_semi_systematic(table, m, n, t)
    confirmation = table.flag("plaintext_confirmation")
    field = read_field(table, "m", m)
    goppa_modulus = _read_goppa_modulus(table, field, t)
    return McElieceParams(field, n, t, semi_systematic, confirmation, goppa_modulus)


def _most_errors_to_draw(n: int) -> int:
    """Returns the greatest t for which t draws below n are distinct often enough."""
    t = 0
    all_draws = distinct_draws = 1
    while all_draws * n <= MAX_EXPECTED_TRIES * distinct_draws * (n - t):
        all_draws *= n
        distinct_draws *= n - t
        t += 1
    return t


def _check_semi_systematic(table: SpecTable, m: int, n: int, t: int) -> None:
    if m * t < MOVABLE_PIVOTS:
        least_t = ceil_div(MOVABLE_PIVOTS, m)
        raise table.error(
            "semi_systematic",
            f"needs m*t >= {MOVABLE_PIVOTS}, not {m * t}. "
            f"Raise t to at least {least_t}, or set it to false.",
        )
    if n - m * t < MOVABLE_PIVOTS:
        raise table.error(
            "semi_systematic",
            f"needs n >= m*t + {MOVABLE_PIVOTS} = {m * t + MOVABLE_PIVOTS}, not {n}. "
            "Raise n, lower t, or set it to false.",
        )


def _read_goppa_modulus(table: SpecTable, field: BinaryField, t: int) -> tuple[int, ...]:
    key = "goppa_modulus"
    if key not in table:
        return goppa_moduli.default_goppa_modulus(field, t)
    text = table.text(key, _GOPPA_EXAMPLE)
    try:
        terms = read_equation(text, partial(evaluate, ring=ExtensionPolynomials(field, MAX_DEGREE)))
    except ExpressionError as error:
        raise table.error(
            key, f'cannot read {show(text)}: {error}. Write it like "{_GOPPA_EXAMPLE}".'
        ) from None

    fix = "Correct it, or leave it out to get the default."
    degree = max(terms, default=0)
    if degree != t:
        raise table.error(key, f"{show(text)} has degree {degree} in y, but t is {t}. {fix}")
    coefficients = tuple(terms.get(i, 0) for i in range(t + 1))
    shown = shorten(goppa_moduli.to_text(coefficients))
    if coefficients[t] != 1:
        raise table.error(key, f"{shown} is not monic: y^{t} needs the coefficient 1. {fix}")
    if not goppa_moduli.is_irreducible_over(field, coefficients):
        raise table.error(key, f"{shown} is reducible over {field}. {fix}")
    return coefficients
