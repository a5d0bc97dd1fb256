"""In this domain a word is a sum of columns of a linear map, whose bits may have been moved.

A *route* is a set of pairs (place in the word, place in a column). A value maps each of some routes
to a set of columns, and is the sum of those columns' bits along those routes. A kernel treats all
its columns alike, so it has few routes, and what an operation does to one is worked out once.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from ...algebra.bitmatrix import ones
from ...ir import Node
from .executor import Piece
from .moves import ZERO, Picks, picks_of, stride_of

Route = frozenset[tuple[int, int]]
Sum = dict[Route, int]

_REMEMBERED = 1 << 14


@lru_cache(maxsize=_REMEMBERED)
def _straight(offset: int, size: int) -> Route:
    return frozenset((place, 8 * offset + place) for place in range(8 * size))


def sum_of(columns: int, offset: int, size: int) -> Sum:
    """Returns the sum of `size` bytes of each of a set of columns, from `offset` on."""
    return {_straight(offset, size): columns} if columns else {}


def _added(terms: Iterable[tuple[Route, int]]) -> Sum:
    total: Sum = {}
    for route, columns in terms:
        total[route] = total.get(route, 0) ^ columns
    return {route: columns for route, columns in total.items() if route and columns}


def equal(a: Sum, b: Sum) -> bool:
    """Routes may overlap, so whatever does not cancel as a whole is compared pair by pair."""
    difference: dict[tuple[int, int], int] = {}
    for route, columns in _added([*a.items(), *b.items()]).items():
        for pair in route:
            difference[pair] = difference.get(pair, 0) ^ columns
    return not any(difference.values())


@lru_cache(maxsize=_REMEMBERED)
def _moved(route: Route, picks: Picks, first: int) -> Route:
    """Follows a route of the operand whose places start at `first`."""
    sources: dict[int, list[int]] = {}
    for place, source in route:
        sources.setdefault(first + place, []).append(source)
    return frozenset((to, source) for to, at in enumerate(picks) for source in sources.get(at, ()))


@lru_cache(maxsize=_REMEMBERED)
def _joined(a: Route, b: Route) -> Route:
    return a ^ b


def _move(operands: Sequence[Sum], picks: Picks, stride: int) -> Sum:
    """Routes of the same columns are joined, so that a move in several parts leaves one."""
    routes: dict[int, Route] = {}
    for n, operand in enumerate(operands):
        for route, columns in operand.items():
            moved = _moved(route, picks, n * stride)
            routes[columns] = _joined(routes[columns], moved) if columns in routes else moved
    return _added((route, columns) for columns, route in routes.items())


@lru_cache(maxsize=_REMEMBERED)
def _within_bytes(route: Route) -> list[tuple[int, Route]]:
    """Pairs each entry of an 8 by 8 matrix, by its place in 64 bits, with the route it gives."""
    return [
        (8 * (7 - i) + j, frozenset((at - j + i, source) for at, source in route if at % 8 == j))
        for j in {at % 8 for at, _ in route}
        for i in range(8)
    ]


@lru_cache(maxsize=_REMEMBERED)
def _columns_of_matrices(selectors: int, bits: int) -> Picks | None:
    """Returns what `affine` makes of the matrices, if each byte of its other operand is one bit."""
    picks: list[int] = []
    for byte, selector in enumerate(selectors.to_bytes(bits // 8, "little")):
        if selector.bit_count() != 1:
            return None
        picks += [byte // 8 * 64 + 8 * (7 - i) + selector.bit_length() - 1 for i in range(8)]
    return tuple(picks)


def _affine(data: Any, matrices: Any, node: Node) -> Sum | None:
    if isinstance(data, int):
        picks = _columns_of_matrices(data, node.type.bits)
        return None if picks is None else _move([matrices], picks, 0)
    if not isinstance(matrices, int) or node.type.repeat(matrices % 2**64, 64) != matrices:
        return None
    matrix = matrices % 2**64
    return _added(
        (moved, columns)
        for route, columns in data.items()
        for place, moved in _within_bytes(route)
        if (matrix >> place) & 1
    )


class MovedSums:
    def apply(self, node: Node, args: list[Any]) -> Sum | None:
        if None in args:
            return None
        if node.op == "affine":
            return _affine(args[0], args[1], node)
        if node.op == "and" and (masks := [arg for arg in args if isinstance(arg, int)]):
            kept, (value,) = set(ones(masks[0])), (a for a in args if not isinstance(a, int))
            return _move([value], tuple(i if i in kept else ZERO for i in range(node.type.bits)), 0)
        operands: list[Any] = [{} if arg == 0 else arg for arg in args]
        picks = picks_of(node, args)
        if picks is not None and node.op not in ("shuffle", "join"):
            operands = operands[:1]  # any other says how to move it
        if not all(isinstance(operand, dict) for operand in operands):
            return None
        if node.op == "xor":
            return _added(term for operand in operands for term in operand.items())
        return None if picks is None else _move(operands, picks, stride_of(node))

    def gather(self, pieces: Sequence[Piece], size: int) -> None:
        return None
