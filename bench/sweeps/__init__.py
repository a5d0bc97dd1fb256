"""Sweeps of one parameter over specs that are not shipped, to show any cliff in their speed.

The points crowd where a value passes a word, a vector or a power of two.
"""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Sweep:
    title: str
    parameter: str
    spec: str
    """TOML, with {} for the parameter's value."""
    points: tuple[int, ...]
    target: str
    growth: Mapping[str, float]
    """For each operation, the power of the parameter that its work grows with."""


_BINARY = 'family = "field"\ncharacteristic = 2\n'
_MCELIECE = 'family = "mceliece"\nsemi_systematic = true\n'

SWEEPS = {
    "field_n": Sweep(
        "GF(2^n), default moduli",
        "n",
        _BINARY + "degree = {}",
        (64, 65, 128, 129, 192, 193, 256, 257, 320, 321, 384, 385, 512, 513, 768, 1024, 1025),
        "vpclmul",
        {"mul": 2, "sqr": 1, "inv": 2},
    ),
    "odd_n": Sweep(
        "GF(31^n), default moduli",
        "n",
        'family = "field"\ncharacteristic = 31\ndegree = {}',
        (8, 9, 13, 16, 17, 18, 19, 24, 32, 33, 48),
        "avx2",
        {"mul": 2, "inv": 2},
    ),
    "extension_bits": Sweep(
        "GF(q^32), chosen primes",
        "bits",
        'family = "field"\ndegree = 32\ncharacteristic_bits = {}',
        (160, 200, 256, 290, 320, 384, 420, 500),
        "vpclmul",
        {"mul": 2},
    ),
    "roots_d": Sweep(
        "Roots over GF(2^184)",
        "D",
        _BINARY + "degree = 184\n[roots]\ndegree = {}",
        (2, 4, 5, 8, 9, 16, 17, 32, 33, 64, 65, 128, 129),
        "vpclmul",
        {"roots": 2},
    ),
    "mceliece_t": Sweep(
        "McEliece, m = 13, n = 6688",
        "t",
        _MCELIECE + "m = 13\nn = 6688\nt = {}",
        (32, 33, 48, 49, 64, 65, 96, 97, 128, 129, 160),
        "avx2",
        {"keypair": 2, "enc": 1, "dec": 1, "dec_many": 1},
    ),
    "mceliece_n": Sweep(
        "McEliece, m = 13, t = 64",
        "n",
        _MCELIECE + "m = 13\nn = {}\nt = 64",
        (2048, 2049, 3001, 4096, 4097, 6143, 8191, 8192),
        "avx2",
        {"keypair": 1, "enc": 2, "dec": 1, "dec_many": 1},
    ),
}
