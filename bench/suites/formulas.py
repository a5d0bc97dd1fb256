"""Formulas: X25519 against hand-written code, and sums of products against our own calls."""

from ..case import Case
from ..peers import curves
from ..peers.cache import Peer

OUR_CALLS = Peer("our calls", "of the same library", ())

CASES = [
    Case("curve25519", {"ladder_step": 1}, "x25519.c", {}, lambda: [curves.s2n_bignum()]),
    *(
        Case(
            f"sums_{field}",
            {"sums": 1.1, "sums_many": 3},
            "formula_sums.c",
            {},
            lambda: [OUR_CALLS],
        )
        for field in ("p25519", "bls12_381_r")
    ),
]
