"""A `cfs` spec gives Parallel-CFS signatures from a Goppa code of length 2^m and degree t."""

from __future__ import annotations

import hashlib
import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...algebra.binary_field import BinaryField
from ...algebra.goppa_moduli import is_irreducible_over
from ...algebra.integers import ceil_div
from ...algebra.moduli import default_modulus
from ...algorithms.elimination import BIT_PRODUCTS
from ...spec.model import Params, TuningKeys
from ...spec.table import SpecTable

KEYS = ("m", "t", "delta", "parallel")

TUNING: TuningKeys = {"bit_products": BIT_PRODUCTS}

MIN_M, MAX_M = 8, 24
MAX_T = 12  # 13! is past MAX_GUESSES
MAX_DELTA = 8
MAX_PARALLEL = 16
MAX_GUESSES = 2**32
MAX_PUBLIC_KEY_BYTES = 2**28
FAILURE_BITS = 40  # at most one message in 2^40 has no signature

# Parts of the format.
SEED_BYTES = 32
ELEMENT_BYTES = 4
GROUP = 256  # positions that the secret key stores, and the signer guesses, together
_EXTENSION_DOMAIN = 3


@dataclass(frozen=True)
class CfsParams(Params):
    m: int
    t: int
    delta: int
    parallel: int

    @cached_property
    def field(self) -> BinaryField:
        return BinaryField(default_modulus(self.m))

    @cached_property
    def extension(self) -> tuple[int, ...]:
        """A Goppa polynomial is drawn modulo the monic F(y) that has these t low coefficients.

        It is the first irreducible one in a fixed stream, which takes about t tries. Sparse ones
        can be very rare in fields of this size.
        """
        size, stream = self.t * ELEMENT_BYTES, hashlib.shake_256()
        stream.update(bytes([_EXTENSION_DOMAIN, self.m, self.t]))
        for tries in itertools.count(1):
            data = stream.digest(tries * size)[-size:]
            pieces = (data[at : at + ELEMENT_BYTES] for at in range(0, size, ELEMENT_BYTES))
            low = tuple(int.from_bytes(piece, "little") % self.n for piece in pieces)
            if is_irreducible_over(self.field, (*low, 1)):
                break
        return low

    @property
    def n(self) -> int:
        return 1 << self.m

    @property
    def r(self) -> int:
        """A syndrome has this many bits."""
        return self.m * self.t

    @property
    def weight(self) -> int:
        return self.t + self.delta

    @property
    def solutions(self) -> float:
        """This many words of that weight have a given syndrome, on average."""
        return math.comb(self.n, self.weight) / (1 << self.r)

    @property
    def failure_bits(self) -> float:
        """A message has no signature with a chance of about 2 to the minus this."""
        return self.solutions / math.log(2) - math.log2(self.parallel)

    @property
    def guesses(self) -> int:
        """One signature takes this many guesses on average: a little over t! for each hash."""
        return self.parallel * (1 << self.r) // math.comb(self.n - self.delta, self.t)

    @property
    def rounds(self) -> int:
        """After these, the signer has had over 256 t! guesses at one hash, and gives up."""
        return GROUP + math.factorial(self.t) // (1 if self.delta == 1 else GROUP)

    @property
    def column_bytes(self) -> int:
        return ceil_div(self.r, 8)

    @property
    def public_key_bytes(self) -> int:
        return (self.n - self.r) * self.column_bytes

    @property
    def secret_key_bytes(self) -> int:
        return SEED_BYTES + self.t * ELEMENT_BYTES + self.n * self.m // 8

    @property
    def signature_bits(self) -> int:
        return self.parallel * self.weight * self.m

    @property
    def signature_bytes(self) -> int:
        return ceil_div(self.signature_bits, 8)

    def keys(self) -> dict[str, Any]:
        return {"m": self.m, "t": self.t, "delta": self.delta, "parallel": self.parallel}

    def tuning_keys(self) -> TuningKeys:
        return TUNING


def read_params(table: SpecTable) -> CfsParams:
    m = table.integer("m", MIN_M, MAX_M, "the keys grow with 2^m")
    t = table.integer("t", 2, MAX_T, f"a hash takes t! guesses, and {MAX_GUESSES} is the limit")
    delta = table.integer("delta", 1, MAX_DELTA, "with 0, only one hash in t! has a solution")
    params = CfsParams(m, t, delta, table.integer("parallel", 1, MAX_PARALLEL))
    if params.public_key_bytes > MAX_PUBLIC_KEY_BYTES:
        smaller = (CfsParams(less, t, delta, 1) for less in range(MIN_M, m))
        most = max(p.m for p in smaller if p.public_key_bytes <= MAX_PUBLIC_KEY_BYTES)
        raise table.error(
            "m",
            f"the public key would have {params.public_key_bytes} bytes, and the limit is "
            f"{MAX_PUBLIC_KEY_BYTES}. Give at most {most}, or lower t.",
        )
    if params.failure_bits < FAILURE_BITS:
        raise table.error("delta", _too_few_solutions(params))
    if params.guesses > MAX_GUESSES:
        most = MAX_GUESSES * params.parallel // params.guesses
        raise table.error(
            "parallel",
            f"a signature would take {params.guesses} guesses on average, and the limit is "
            f"{MAX_GUESSES}. Give at most {most}, or lower t.",
        )
    return params


def _too_few_solutions(params: CfsParams) -> str:
    needed = (FAILURE_BITS + math.log2(params.parallel)) * math.log(2)
    larger = (CfsParams(params.m, params.t, d, params.parallel) for d in range(1, MAX_DELTA + 1))
    least = next((p.delta for p in larger if p.failure_bits >= FAILURE_BITS), None)
    return (
        f"a hash would have {params.solutions:.3g} solutions of weight t + delta = "
        f"{params.weight} on average. It needs {needed:.1f}, so that at most one message in "
        f"2^{FAILURE_BITS} has no signature. "
        + (f"Give at least {least}, or raise m, or lower t." if least else "Raise m, or lower t.")
    )
