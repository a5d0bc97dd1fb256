"""This module lists the comparators of Batcher's two networks, and applies one to whole words."""

from collections.abc import Iterator

from ...ir import Value

Comparators = Iterator[tuple[int, int]]  # the first place receives the smaller number


def _odd_even_merge(places: range) -> Comparators:
    if len(places) > 2:
        yield from _odd_even_merge(places[::2])
        yield from _odd_even_merge(places[1::2])
        yield from zip(places[1:-1:2], places[2::2], strict=True)
    else:
        yield places[0], places[1]


def odd_even_sort(places: range) -> Comparators:
    """Sorts 2^k numbers. It is shorter than the bitonic network, but less regular."""
    if half := len(places) // 2:
        yield from odd_even_sort(places[:half])
        yield from odd_even_sort(places[half:])
        yield from _odd_even_merge(places)


def bitonic_merge(places: range, mirrored: bool = False) -> Comparators:
    """Sorts a bitonic sequence or, if the first layer is mirrored, two sorted halves."""
    if half := len(places) // 2:
        lower, upper = places[:half], places[half:]
        yield from zip(lower, upper[::-1] if mirrored else upper, strict=True)
        yield from bitonic_merge(lower)
        yield from bitonic_merge(upper)


def order(a: Value, b: Value, lane: int, native: bool) -> tuple[Value, Value]:
    """Returns the minimum and the maximum. Unless `native`, no lane may have its top bit set."""
    if native:
        return a.min(b, lane), a.max(b, lane)
    if a.type.is_vector:
        difference = (a ^ b) & a.gt(b, lane)
        return a ^ difference, b ^ difference
    if lane == 64:
        shortfall = b - a
        shortfall &= shortfall.sar(63)
        return a + shortfall, b - shortfall
    tops = a.type.repeat(1 << (lane - 1), lane)
    excess = (a | tops) - b  # a top bit survives where a >= b, and no borrow passes it
    survivors = excess & tops
    excess &= survivors - (survivors >> (lane - 1))
    return a - excess, b + excess
