"""Takes index arithmetic out of the innermost loops.

What does not change from trip to trip moves before the loop. An index that grows by a constant is
carried, so that it costs one addition a trip.
"""

from collections import Counter

from ..ir import INDEX, Call, Kernel, Loop, Node, Statement
from ..ir.program import Carry
from ..targets import Target
from .rewriting import Rewriter

_HARMLESS = frozenset({"add", "sub", "mul", "shl", "shr", "and", "xor"})  # even with no trips
_MOST_KEPT = 5  # values that the change may keep in registers for the whole loop


def step_indexes(kernel: Kernel, target: Target) -> Kernel:
    has_loops = any(isinstance(statement, Loop) for statement in kernel.statements)
    return _Stepper(kernel).run() if has_loops else kernel


class _Stepper(Rewriter):
    def growth(self, node: Node, steps: dict[int, int | None]) -> int | None:
        """By how much an index grows on each trip, if that is a constant."""
        if node.type != INDEX or node.op not in _HARMLESS:
            return None
        grown = [steps.get(arg, 0) for arg in node.args]
        a, b = grown[0], grown[-1]
        if a is None or b is None:
            return None
        if node.op in ("add", "sub"):
            return a + b if node.op == "add" else a - b
        if node.op == "shl":
            return a << node.imm[1]
        if node.op == "mul" and node.args[1] in self.constants:
            return a * self.constants[node.args[1]]
        return None if a or b else 0

    def loop(self, loop: Loop) -> list[Statement]:
        if any(isinstance(statement, Loop) for statement in loop.body):
            return super().loop(loop)
        if any(isinstance(statement, Call) for statement in loop.body):
            return [loop]  # no register survives a call
        nodes = [node for node in loop.body if isinstance(node, Node)]
        steps: dict[int, int | None] = {carry.id: None for carry in loop.carries}
        steps[loop.counter] = loop.stride
        for node in nodes:
            steps[node.id] = self.growth(node, steps)
        regular = [node for node in nodes if steps[node.id] is not None]
        needed = Counter(v for node in nodes if steps[node.id] is None for v in node.reads)
        needed.update(carry.next for carry in loop.carries)
        kept = [node for node in regular if node.id in needed]
        if not 0 < len(kept) <= _MOST_KEPT:
            return [loop]

        zero = self.new(Node(0, "const", INDEX, imm=(0,)))
        before, first = [zero], {loop.counter: zero.id}
        for node in regular:
            copy = node._replace(args=tuple(first.get(arg, arg) for arg in node.args))
            before.append(self.new(copy) if steps[node.id] else copy)
            first[node.id] = before[-1].id
        body, carries = [node for node in nodes if steps[node.id] is None], list(loop.carries)
        for node in kept:
            if step := steps[node.id]:
                before.append(self.new(zero._replace(imm=(step % 2**64,))))
                body.append(self.new(Node(0, "add", INDEX, (node.id, before[-1].id), (64,))))
                carries.append(Carry(node.id, INDEX, first[node.id], body[-1].id))
        return [*before, loop._replace(carries=tuple(carries), body=tuple(body))]
