"""The compound operations of the newest instruction sets, in terms of plain ones."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import and_

from ...ir import Value
from ...ir.operations import GF256_MODULUS, ternary_monomials

_HALF = 26  # bits: half of a factor of a 52-bit product


def _ternary(args: Sequence[Value], imm: tuple[int, ...]) -> Value:
    k, kind = args[0].builder, args[0].type
    terms = (
        reduce(and_, (args[i] for i in factors), k.const(kind, -1))
        for factors in ternary_monomials(imm[1])
    )
    return k.xor_all(terms, kind)


def _affine(args: Sequence[Value], imm: tuple[int, ...]) -> Value:
    x, matrices = args
    bits = []
    for i in range(8):
        terms = x & matrices.shuffle([(at | 7) - i for at in range(x.type.size)], 8)
        for count in (4, 2, 1):
            terms ^= terms >> count
        bits.append((terms & x.type.repeat(1, 8)) << i)
    return x.builder.xor_all(bits)


def _mul_gf256(args: Sequence[Value], imm: tuple[int, ...]) -> Value:
    a, b = args
    terms = []
    for bit in range(8):
        terms.append(a & (b << (7 - bit)).sar(7, 8))
        a = a.shl(1, 8) ^ (a.sar(7, 8) & a.type.repeat(GF256_MODULUS, 8))
    return a.builder.xor_all(terms)


def _product52(a: Value, b: Value) -> tuple[Value, Value]:
    """Returns the low and the high 52 bits."""
    half = a.type.repeat((1 << _HALF) - 1, 64)
    a0, a1, b0, b1 = (factor >> at & half for factor in (a, b) for at in (0, _HALF))
    middle = a0.mulwide(b1, signed=False) + a1.mulwide(b0, signed=False)
    low = a0.mulwide(b0, signed=False) + ((middle & half) << _HALF)
    high = a1.mulwide(b1, signed=False) + (middle >> _HALF) + (low >> 2 * _HALF)
    return low & a.type.repeat((1 << 2 * _HALF) - 1, 64), high


def _dot_bytes(args: Sequence[Value], imm: tuple[int, ...]) -> Value:
    total, unsigned, signed = args
    even = (unsigned & total.type.repeat(255, 16)).madd(signed.shl(8, 16).sar(8, 16), 32)
    odd = unsigned.shr(8, 16).madd(signed.sar(8, 16), 32)
    return total.add(even.add(odd, 32), 32)


def _funnel(args: Sequence[Value], imm: tuple[int, ...]) -> Value:
    (low, high), (lane, count) = args, imm
    filling = high.add(high, lane) if count == lane - 1 else high.shl(lane - count, lane)
    return low.shr(count, lane) ^ filling


COMPOUND: dict[str, Callable[[Sequence[Value], tuple[int, ...]], Value]] = {
    "ternary": _ternary,
    "affine": _affine,
    "mul_gf256": _mul_gf256,
    "madd52_low": lambda args, imm: args[0] + _product52(args[1], args[2])[0],
    "madd52_high": lambda args, imm: args[0] + _product52(args[1], args[2])[1],
    "dot_bytes": _dot_bytes,
    "dot_halves": lambda args, imm: args[0].add(args[1].madd(args[2], 32), 32),
    "funnel": _funnel,
}
