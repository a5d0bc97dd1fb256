"""Carry chains as plain arithmetic on words, for a target that lacks one of their instructions.

Plain arithmetic overwrites the flags, so a kernel's chains are all kept or all rewritten.
"""

from collections.abc import Sequence

from ...ir import W64, Kernel, Node, Value
from ...ir.operations import CHAINED
from ...targets import Target
from ..rebuild import Rebuilder

_HALF = 2**32 - 1


def has_chains(kernel: Kernel) -> bool:
    return any(node.op in CHAINED for node in kernel.nodes)


def lower_carries(kernel: Kernel, target: Target) -> Kernel:
    links = (node for node in kernel.nodes if node.op in CHAINED)
    if all(target.instruction(node, W64 if node.args else None) for node in links):
        return kernel
    return _Unchained(kernel).run()


def _high_word(a: Value, b: Value) -> Value:
    (a0, a1), (b0, b1) = ((x & _HALF, x >> 32) for x in (a, b))
    first = a1 * b0 + ((a0 * b0) >> 32)
    second = a0 * b1 + (first & _HALF)
    return a1 * b1 + (first >> 32) + (second >> 32)


class _Unchained(Rebuilder):
    """A carry becomes a word of 0 or 1."""

    def translate(self, node: Node, args: Sequence[list[Value]]) -> list[Value]:
        if node.op not in CHAINED:
            return super().translate(node, args)
        zero = self.const(W64, 0)
        a, b, c = (args[i][0] if i < len(args) else zero for i in range(3))
        match node.op:
            case "mul_low":
                return [a * b]
            case "mul_high":
                return [_high_word(a, b)]
            case "addc":
                return [a + b + c]
            case "carry":
                return [((a & b) | (a | b).without(a + b + c)) >> 63]
            case "subb":
                return [a - b - c]
            case "borrow":
                return [(b.without(a) | (a - b - c).without(a ^ b)) >> 63]
            case "if_carry":
                return [(-c).select(b, a)]
        return [c]
