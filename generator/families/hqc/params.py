"""An `hqc` spec gives the length of the vectors, the two codes and the weights of the noise."""

from bisect import bisect_left
from dataclasses import asdict, dataclass
from typing import Any

from ...algebra.integers import ceil_div
from ...algorithms.cyclic_product import PRODUCT_METHODS
from ...algorithms.keccak import KECCAK_PAIR_WORDS, KECCAK_WORDS
from ...spec.model import Params, TuningKeys
from ...spec.table import SpecTable
from .failures import failure_bits

KEYS = "version", "n", "n1", "n2", "k", "w", "wr"
VERSIONS = {"5.1": "9 November 2026"}  # the first is the default, for good

TUNING: TuningKeys = {
    "product": PRODUCT_METHODS,
    "berlekamp_massey": ("separate", "paired", "bytes"),
    "keccak": KECCAK_WORDS,
    "keccak_pair": KECCAK_PAIR_WORDS,
}

SEED_BYTES, HASH_BYTES, SALT_BYTES = 32, 32, 16
WORD_BITS = 128  # of one copy of a Reed-Muller word
MAX_N, MAX_N1, MAX_WEIGHT = 2**18, 255, 1024
MAX_COPIES = 31  # the decoder's keys have 16 bits
LEAST_FAILURE_BITS = 10


@dataclass(frozen=True)
class HqcParams(Params):
    version: str
    n: int
    n1: int
    n2: int
    k: int
    w: int
    wr: int

    @property
    def t(self) -> int:
        """The Reed-Solomon code corrects this many symbols."""
        return (self.n1 - self.k) // 2

    @property
    def copies(self) -> int:
        return self.n2 // WORD_BITS

    @property
    def vector_bytes(self) -> int:
        return ceil_div(self.n, 8)

    @property
    def codeword_bytes(self) -> int:
        return self.n1 * self.n2 // 8

    @property
    def ciphertext_bytes(self) -> int:
        return self.vector_bytes + self.codeword_bytes + SALT_BYTES

    @property
    def numbers(self) -> tuple[int, int, int, int, int, int]:
        return self.n, self.n1, self.n2, self.k, self.w, self.wr

    def keys(self) -> dict[str, Any]:
        return asdict(self)

    def tuning_keys(self) -> TuningKeys:
        return TUNING


def read_params(table: SpecTable) -> HqcParams:
    version = table.version(list(VERSIONS))
    k = table.integer("k", 1, MAX_N1 - 2, "the bytes in a message")
    n1 = table.integer(
        "n1", k + 2, MAX_N1, "the length of a Reed-Solomon code over GF(256), above k"
    )
    if (n1 - k) % 2:
        raise table.error(
            "n1", f"n1 - k must be even, as it is 2t. Give {_nearest(n1, k + 2, 2, MAX_N1)}."
        )
    most = WORD_BITS * min(MAX_COPIES, MAX_N // (WORD_BITS * n1))
    n2 = table.integer(
        "n2",
        WORD_BITS,
        most,
        f"up to {MAX_COPIES} words of {WORD_BITS} bits, with n1*n2 <= {MAX_N}",
    )
    if n2 % WORD_BITS:
        raise table.error(
            "n2",
            f"must be a multiple of {WORD_BITS}, the length of the Reed-Muller code. "
            f"Give {_nearest(n2, WORD_BITS, WORD_BITS, most)}.",
        )
    n = table.integer("n", n1 * n2, MAX_N, "a vector must hold a codeword of n1*n2 bits")
    w, wr = (table.integer(key, 1, min(MAX_WEIGHT, (n - 1) // 2)) for key in ("w", "wr"))
    params = HqcParams(version, n, n1, n2, k, w, wr)
    _check_noise(table, params)
    return params


def _nearest(given: int, least: int, step: int, most: int) -> str:
    """Names the allowed values on each side of one that is not."""
    return " or ".join(str(one) for one in range(least, most + 1, step) if abs(one - given) < step)


def _check_noise(table: SpecTable, p: HqcParams) -> None:
    def fails(w: int, wr: int) -> bool:
        return failure_bits(p.n, p.n1, p.n2, p.k, w, wr) < LEAST_FAILURE_BITS

    if not fails(p.w, p.wr):
        return
    bounds = {
        "w": bisect_left(range(1, p.w), True, key=lambda w: fails(w, p.wr)),
        "wr": bisect_left(range(1, p.wr), True, key=lambda wr: fails(p.w, wr)),
    }
    both = bisect_left(range(1, max(p.w, p.wr)), True, key=lambda weight: fails(weight, weight))
    fixes = [f"{key} at most {most}" for key, most in bounds.items() if most]
    raise table.error(
        "w" if p.w > p.wr else "wr",
        f"with w = {p.w} and wr = {p.wr} the noise is too much for the code: more than one "
        f"ciphertext in {2**LEAST_FAILURE_BITS} may fail to decrypt. "
        f"Give {' or '.join(fixes) or f'both at most {both}'}, or lengthen the code.",
    )
