"""Lanewise operations in terms of plainer ones: masks around wider lanes, mostly."""

from collections.abc import Callable
from functools import partial

from ...ir import Type, Value
from ...ir.operations import pack_picks


def _tops(kind: Type, lane: int) -> int:
    return kind.repeat(1 << (lane - 1), lane)


def _add(a: Value, b: Value, lane: int) -> Value:
    tops = _tops(a.type, lane)
    return ((a & ~tops) + (b & ~tops)) ^ ((a ^ b) & tops)


def _sub(a: Value, b: Value, lane: int) -> Value:
    tops = _tops(a.type, lane)
    return ((a | tops) - (b & ~tops)) ^ (~(a ^ b) & tops)


def _part(a: Value, at: int, bits: int, wide: int, signed: bool) -> Value:
    """Extracts and extends the `bits` bits that start at `at` in each lane of `wide` bits."""
    if signed:
        return a.shl(wide - at - bits, wide).sar(wide - bits, wide)
    return a.shr(at, wide) & a.type.repeat((1 << bits) - 1, wide)


def _in_wider_lanes(
    combine: Callable[[Value, Value, int, int, int], Value],
) -> Callable[[Value, Value, int], Value]:
    """Makes a rule of combine(a, b, at, lane, wide), which gives the lane at `at` of a wide one."""

    def rule(a: Value, b: Value, lane: int) -> Value:
        wide = 2 * lane if a.type.is_vector else 64
        ones = a.type.repeat((1 << lane) - 1, wide)
        starts = range(0, wide, lane)
        return a.builder.xor_all(
            (combine(a, b, at, lane, wide) & ones).shl(at, wide) for at in starts
        )

    return rule


def _low_product(a: Value, b: Value, at: int, lane: int, wide: int) -> Value:
    a, b = a.shr(at, wide), b.shr(at, wide)
    return a.mulwide(b, signed=False) if a.type.is_vector and wide == 64 else a.mul(b, wide)


def _high_product(signed: bool, a: Value, b: Value, at: int, lane: int, wide: int) -> Value:
    if a.type.is_vector and wide == 64:
        return a.shr(at).mulwide(b.shr(at), signed) >> lane
    return (
        _part(a, at, lane, wide, signed).mul(_part(b, at, lane, wide, signed), wide).shr(lane, wide)
    )


def _mul(a: Value, b: Value, lane: int) -> Value:
    if lane < 64:
        return _in_wider_lanes(_low_product)(a, b, lane)
    cross = (a >> 32).mulwide(b, signed=False) + a.mulwide(b >> 32, signed=False)
    return a.mulwide(b, signed=False) + (cross << 32)


def _mulround(a: Value, b: Value, lane: int) -> Value:
    return a.mulhi(b).shl(1, 16).add(a.mul(b, 16).shr(14, 16).add(1, 16).shr(1, 16), 16)


def _mulwide(a: Value, b: Value, lane: int) -> Value:
    if not a.type.is_vector:
        return _part(a, 0, 32, 64, True) * _part(b, 0, 32, 64, True)
    excess = (a.sar(31, 32) & b).add(b.sar(31, 32) & a, 32)
    return a.mulwide(b, signed=False) - (excess << 32)


def _madd(a: Value, b: Value, lane: int) -> Value:
    half = lane // 2

    def total(a: Value, b: Value, at: int, lane: int, wide: int) -> Value:
        low, high = (
            _part(a, start, half, wide, lane == 32).mul(_part(b, start, half, wide, True), wide)
            for start in (at, at + half)
        )
        return low.add(high, wide)

    return total(a, b, 0, lane, lane) if a.type.is_vector else _in_wider_lanes(total)(a, b, lane)


def _umin(a: Value, b: Value, lane: int) -> Value:
    tops = _tops(a.type, lane)
    return (a ^ tops).min(b ^ tops, lane) ^ tops


def _eq(a: Value, b: Value, lane: int) -> Value:
    differ = a ^ b
    return differ.sub(1, lane).without(differ).sar(lane - 1, lane)


def _gt(a: Value, b: Value, lane: int) -> Value:
    difference = b.sub(a, lane)
    return (difference ^ ((a ^ b) & (difference ^ b))).sar(lane - 1, lane)


def _by_stages(shift: Callable[[Value, int, int], Value]) -> Callable[[Value, Value, int], Value]:
    def rule(a: Value, counts: Value, lane: int) -> Value:
        for bit in range(lane.bit_length() - 1):
            mask = counts.shl(lane - 1 - bit, lane).sar(lane - 1, lane)
            a = mask.select(shift(a, 1 << bit, lane), a)
        return a

    return rule


def _sar(a: Value, count: int, lane: int) -> Value:
    if a.type.is_vector and count == lane - 1 and lane == 64:
        return a.sar(31, 32).shuffle([i | 1 for i in range(a.type.bits // 32)], 32)
    if a.type.is_vector and count == lane - 1:
        return a.builder.const(a.type, 0).gt(a, lane)
    tops = a & _tops(a.type, lane)
    fill = (tops << 1) - (tops >> count)  # the sign bit and `count` more
    return fill if count == lane - 1 else a.shr(count, lane) | fill


BINARY: dict[str, Callable[[Value, Value, int], Value]] = {
    "add": _add,
    "sub": _sub,
    "mul": _mul,
    "mulhi": _in_wider_lanes(partial(_high_product, True)),
    "umulhi": _in_wider_lanes(partial(_high_product, False)),
    "mulround": _mulround,
    "mulwide": _mulwide,
    "umulwide": lambda a, b, lane: (a & (2**32 - 1)) * (b & (2**32 - 1)),
    "madd": _madd,
    "pack": lambda a, b, lane: a.shuffle(pack_picks(a.type, lane), lane // 2, b),
    "umin": _umin,
    "eq": _eq,
    "gt": _gt,
    "min": lambda a, b, lane: a.gt(b, lane).select(b, a),
    "max": lambda a, b, lane: a.gt(b, lane).select(a, b),
    "shlv": _by_stages(Value.shl),
    "shrv": _by_stages(Value.shr),
}
SHIFT: dict[str, Callable[[Value, int, int], Value]] = {
    "shl": lambda a, n, lane: (a << n) & a.type.repeat(-1 << n, lane),
    "shr": lambda a, n, lane: (a >> n) & a.type.repeat((1 << (lane - n)) - 1, lane),
    "sar": _sar,
    "rotl": lambda a, n, lane: a.shl(n, lane) | a.shr(lane - n, lane),
}
