"""Takes index arithmetic out of the innermost loops.

What does not change from trip to trip moves before the loop. An offset that grows by a constant is
carried, so that it costs one addition a trip, or it takes the place of the counter.
"""

from collections.abc import Mapping

from ...ir import INDEX, Kernel, Loop, Node, Statement
from ...ir.program import LoopVariable, as_signed
from ...targets import Target
from ..rewriting import Rewriter

_HARMLESS = frozenset({"add", "sub", "mul", "shl", "shr", "and", "xor"})  # even with no trips


def step_indexes(kernel: Kernel, target: Target) -> Kernel:
    return _Stepper(kernel, target).run() if kernel.loops else kernel


def straight_body(loop: Loop) -> list[Node]:
    """Returns the nodes of a loop, or none if it has loops or calls in it."""
    nodes = [node for node in loop.body if isinstance(node, Node)]
    return nodes if len(nodes) == len(loop.body) else []


def growth(loop: Loop, constants: Mapping[int, int]) -> dict[int, int]:
    """Returns what each index of a straight body gains on a trip, where that is a constant."""
    steps, irregular = {loop.counter: loop.stride}, {variable.id for variable in loop.variables}
    for node in straight_body(loop):
        if node.op == "const":
            continue
        if node.type == INDEX and node.op in _HARMLESS and irregular.isdisjoint(node.args):
            a, b = steps.get(node.args[0], 0), steps.get(node.args[-1], 0)
            if node.op in ("add", "sub"):
                steps[node.id] = a + b if node.op == "add" else a - b
            elif node.op == "shl":
                steps[node.id] = a << node.imm[1]
            elif node.op == "mul" and node.args[1] in constants:
                steps[node.id] = a * as_signed(constants[node.args[1]])
            elif not a and not b:
                steps[node.id] = 0
        if node.id not in steps:
            irregular.add(node.id)
    return steps


class _Stepper(Rewriter):
    def __init__(self, kernel: Kernel, target: Target) -> None:
        super().__init__(kernel)
        assert target.assembly is not None
        self.strides = range(1, target.assembly.immediates.stop)
        self.most_kept = target.registers(INDEX) // 3  # values in registers for the whole loop
        self.negated: dict[int, int] = {}

    def node(self, node: Node) -> list[Node]:
        """An index is a sum of multiples, so a difference comes as a + b * -1."""
        if node.type != INDEX:
            return [node]
        if node.op == "mul" and self.constants.get(node.args[1]) == INDEX.ones:
            self.negated[node.id] = node.args[0]
        elif node.op == "add":
            for a, b in (node.args, node.args[::-1]):
                if b in self.negated:
                    return [node._replace(op="sub", args=(a, self.negated[b]))]
        return [node]

    def loop(self, loop: Loop) -> list[Statement]:
        loop = self.rewritten(loop)
        if loop.is_branch:
            return [loop]
        nodes, steps = straight_body(loop), growth(loop, self.constants)
        offsets = {node.address.index_id for node in nodes if node.address}
        needed, staying = {variable.next for variable in loop.variables}, set()
        for node in reversed(nodes):
            growing = steps.get(node.id) and node.id in needed and node.id not in offsets
            if growing or node.id not in steps:
                staying.add(node.id)
                needed.update(node.reads)
        parts: dict[int, set[int]] = {}  # the nodes that each regular index is computed by
        for node in nodes:
            if node.id in steps:
                parts[node.id] = {node.id}.union(*(parts.get(arg, ()) for arg in node.args))
        wanted = [value for value in parts if value in needed and value not in staying]
        kept = sorted(wanted, key=lambda value: -len(parts[value]))[: self.most_kept]
        if not kept:
            return [loop]
        if len(wanted) > len(kept):
            needed.add(loop.counter)

        before, moved = [self.index(0)], set[int]().union(*(parts[value] for value in kept))
        first = {loop.counter: before[0].id}
        for node in nodes:
            if node.id in moved:
                copy = node._replace(args=tuple(first.get(arg, arg) for arg in node.args))
                before.append(self.new(copy) if steps[node.id] else copy)
                first[node.id] = before[-1].id
        gone = {value for value in moved if value in kept or not steps[value]}
        body, variables = [node for node in nodes if node.id not in gone], list(loop.variables)
        for node in (node for node in nodes if node.id in kept):
            step = steps[node.id]
            scaled = node.op in ("shl", "mul") and node.args[0] == loop.counter
            if scaled and loop.counter not in needed and step in self.strides:
                before.append(self.new(node._replace(args=(loop.stop, *node.args[1:]))))
                body = [node for node in body if node.id in staying or node.id not in steps]
                loop = loop._replace(counter=node.id, stop=before[-1].id, stride=step)
            elif step:
                before.append(self.index(step))
                body.append(self.new(Node(0, "add", INDEX, (node.id, before[-1].id), (64,))))
                variables.append(LoopVariable(node.id, INDEX, first[node.id], body[-1].id))
        return [*before, loop._replace(variables=tuple(variables), body=tuple(body))]
