"""The prime fields of elliptic curves, against the code that was written for each by hand."""

from collections.abc import Callable
from dataclasses import replace

from ..case import NO_GOAL, Case
from ..peers import curves
from ..peers.cache import Peer

GOALS: dict[str, float] = {"mul": 1, "sqr": 1, "inv": 1, "sqrt": 1}


def field(name: str, goals: dict[str, float], *peers: Callable[[], Peer]) -> Case:
    return Case(name, goals, "curves.c", {f"FIELD_{name}": "1"}, lambda: [one() for one in peers])


def tower(limit: str, **goals: float) -> Case:
    """Gives the field of degree 12 with no later target than this, so with IFMA or without."""
    return replace(field("bls12_381_tower", goals, curves.blst), limit=limit)


CASES = [
    field("p25519", GOALS, curves.s2n_bignum),
    field("p256", GOALS, curves.s2n_bignum, curves.nistz256),
    field("secp256k1", GOALS, curves.s2n_bignum, curves.libsecp256k1),
    field("bls12_381", GOALS | {"is_square": NO_GOAL}, curves.blst),
    field("bls12_381_r", dict.fromkeys(("mul", "sqr", "inv"), NO_GOAL), curves.blst),
    tower("vpclmul", mul=1, sqr=1, inv=1),
    tower("avx512", mul=1.5, sqr=1, inv=1),
]
