"""Finds where each bit of a result comes from, for the operations that only move bits.

The answer is read off the IR's own definition, by running it on the binary digits of the places.
"""

from collections.abc import Sequence
from functools import lru_cache

from ...ir import Node, Type
from ...ir.operations import evaluate

_MOVES = frozenset(
    {"shl", "shr", "sar", "rotl", "shuffle", "resize", "declassify", "high", "join", "splat"}
)
ZERO = -1

Picks = tuple[int, ...]


def stride_of(node: Node) -> int:
    """Returns the number of places of each operand: bit i of operand n is place stride * n + i."""
    return 2 * node.type.bits if node.op == "high" else node.type.bits


def picks_of(node: Node, args: Sequence[object]) -> Picks | None:
    """Gives each bit of a move's result a place or ZERO. Operands are extended with zeros."""
    if node.op in _MOVES:
        return _picks(node.op, node.type, node.imm, len(args), None)
    if node.op == "lookup" and isinstance(args[1], int):
        chosen = enumerate(args[1].to_bytes(node.type.size, "little"))
        starts = (-1 if pick > 127 else 8 * ((i & ~15) | (pick & 15)) for i, pick in chosen)
        return tuple(ZERO if at < 0 else at + i for at in starts for i in range(8))
    if node.op in ("shlv", "shrv") and isinstance(args[1], int):
        try:
            return _picks(node.op, node.type, node.imm, 1, args[1])
        except ValueError:
            return None
    return None


@lru_cache(maxsize=4096)
def _picks(op: str, kind: Type, imm: tuple[int, ...], count: int, fixed: int | None) -> Picks:
    node = Node(0, op, kind, imm=imm)
    stride = stride_of(node)
    width = stride // 2 if op == "join" else stride
    numbers = [0] * kind.bits  # each a place plus one
    for digit in range((stride * count).bit_length()):
        args = [
            sum((((stride * n + i + 1) >> digit) & 1) << i for i in range(width))
            for n in range(count)
        ]
        result = evaluate(node, args if fixed is None else [*args, fixed])
        numbers = [number | (((result >> i) & 1) << digit) for i, number in enumerate(numbers)]
    return tuple(number - 1 if number else ZERO for number in numbers)


@lru_cache(maxsize=4096)
def moved_runs(picks: Picks, stride: int) -> list[tuple[int, int, int]]:
    """Lists each run of bits that move together: its source, its destination and its length."""
    runs: list[tuple[int, int, int]] = []
    for place, pick in enumerate(picks):
        if pick != ZERO and pick % stride and place and picks[place - 1] == pick - 1:
            runs[-1] = (*runs[-1][:2], runs[-1][2] + 1)
        elif pick != ZERO:
            runs.append((pick, place, 1))
    return runs
