"""Arrays of a 255-bit prime against gnark-crypto, with AVX2 and with AVX-512."""

from ..case import Case
from ..peers import gnark
from .plonky3 import WIDTHS


def at_width(width: str, limit: str) -> Case:
    goals, defines = {"mul_many": 1.2, "dot": 1.1}, {"WIDTH": f'"/{width}"'}
    return Case("bls12_381_r", goals, "gnark.c", defines, lambda: [gnark.peer(limit)], limit=limit)


CASES = [at_width(*pair) for pair in WIDTHS.items()]
