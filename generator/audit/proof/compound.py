"""Writes the operations that are only shorthands in simpler ones, so that no domain needs them."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import Any

from ...ir import Node
from ...ir.operations import TERNARY_INPUTS

COMPOUND = frozenset({"ternary", "funnel", "permute", "permute2"})

Operate = Callable[[Node, list[Any]], Any]
_Formula = int | tuple[str, "_Formula", "_Formula"]  # a number is an operand; 3 is all ones

_ON_TABLES: dict[str, Callable[[int, int], int]] = {
    "or": lambda a, b: a | b,
    "and": lambda a, b: a & b,
    "andnot": lambda a, b: ~a & b,
    "xor": lambda a, b: a ^ b,
}


@cache
def _formulas() -> dict[int, _Formula]:
    """Gives each truth table of three operands a formula with the fewest operations."""
    by_size: list[dict[int, _Formula]] = [{t: i for i, t in enumerate((*TERNARY_INPUTS, 255))}]
    found = dict(by_size[0])
    while len(found) < 256:
        new: dict[int, _Formula] = {}
        for op, rule in _ON_TABLES.items():
            for lefts, rights in zip(by_size, reversed(by_size), strict=True):
                for a, b in product(lefts, rights):
                    if rule(a, b) not in found:
                        new.setdefault(rule(a, b), (op, lefts[a], rights[b]))
        by_size.append(new)
        found |= new
    return found


@cache
def _choice(table: int) -> tuple[int, int, int] | None:
    """Returns the operands (a, b, mask) if the table is mask ? b : a."""
    for a, b, mask in product(range(3), repeat=3):
        x, y, m = (TERNARY_INPUTS[i] for i in (a, b, mask))
        if len({a, b, mask}) == 3 and table == (x & ~m) | (y & m):
            return a, b, mask
    return None


def _ternary(node: Node, args: Sequence[Any], operate: Operate) -> Any:
    operands, formula = [*args, node.type.ones], _formulas()[node.imm[1]]
    if choice := _choice(node.imm[1]):
        a, b, mask = choice
        if isinstance(args[mask], int):
            formula = "or", ("andnot", mask, a), ("and", b, mask)
        elif chosen := operate(node._replace(op="select", imm=()), [args[i] for i in choice]):
            return chosen
        else:
            formula = "xor", a, ("and", ("xor", a, b), mask)

    def value(part: _Formula) -> Any:
        if isinstance(part, int):
            return operands[part]
        return operate(node._replace(op=part[0], imm=()), [value(part[1]), value(part[2])])

    return value(formula)


def _funnel(node: Node, args: Sequence[Any], operate: Operate) -> Any:
    lane, count = node.imm
    if not count:
        return args[0]
    low = operate(node._replace(op="shr"), [args[0]])
    high = operate(node._replace(op="shl", imm=(lane, lane - count)), [args[1]])
    return operate(node._replace(op="or", imm=()), [low, high])


def _permute(node: Node, args: Sequence[Any], operate: Operate) -> Any:
    if not isinstance(args[1], int):
        return None
    sources, size = list(args[::2]), node.imm[0] // 8
    count = len(sources) * node.type.size // size
    lanes = ((args[1] >> at) % count for at in range(0, node.type.bits, 8 * size))
    picks = tuple(size * lane + i for lane in lanes for i in range(size))
    return operate(node._replace(op="shuffle", imm=picks), sources)


def expanded(node: Node, args: Sequence[Any], operate: Operate) -> Any:
    """Returns the value of an operation in COMPOUND. `operate` does the simpler ones."""
    return {"ternary": _ternary, "funnel": _funnel}.get(node.op, _permute)(node, args, operate)
