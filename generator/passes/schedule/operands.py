"""Orders the operands of instructions that take three, once the order of the nodes is known.

Such an instruction overwrites its first operand, and only its last may stay in memory.
"""

from dataclasses import replace
from itertools import count

from ...ir import Block, Kernel, Loop, Node, Statement
from ...ir.operations import LOADS, TERNARY_INPUTS, ternary
from ..liveness import Liveness

_SYMMETRIC_FACTORS = ("madd52_low", "madd52_high")


def order_operands(kernel: Kernel) -> Kernel:
    if not any(node.op == "ternary" or node.op in _SYMMETRIC_FACTORS for node in kernel.nodes):
        return kernel
    live, clock = Liveness(kernel), count(1)
    in_memory = {node.id for node in kernel.nodes if node.op in LOADS or node.op == "const"}
    # A variable's uses after its loop are of the last trip's value, not of this one.
    ends = {v.id: live.loops[loop.counter].end for loop in kernel.loops for v in loop.variables}

    def dies(value: int, now: int) -> bool:
        until = ends.get(value, 0)
        return not any(
            use > now and (use <= until or now > until) for use in live.uses[value][::-1]
        )

    def ordered(node: Node, now: int) -> Node:
        def fetched(value: int) -> tuple[bool, bool, int]:
            """The best to leave in memory is read only here, or else has waited the longest."""
            read_once = value in in_memory and live.uses[value][0] == now and dies(value, now)
            return read_once, value in in_memory, -live.born.get(value, 0)

        if node.op in _SYMMETRIC_FACTORS:
            return node._replace(args=(node.args[0], *sorted(node.args[1:], key=fetched)))
        args = list(node.args)
        first = max(args, key=lambda v: (dies(v, now), v in ends, v not in in_memory))
        args.remove(first)
        args = [first, *sorted(args, key=fetched)]
        columns = dict(zip(args, TERNARY_INPUTS, strict=True))
        table = ternary(node.imm[1], *(columns[arg] for arg in node.args)) & 0xFF
        return node._replace(args=tuple(args), imm=(1, table))

    def visit(block: Block) -> Block:
        result: list[Statement] = []
        for statement in block:
            now = next(clock)
            if isinstance(statement, Loop):
                statement = statement._replace(body=visit(statement.body))
                next(clock)
            elif isinstance(statement, Node) and statement.op in ("ternary", *_SYMMETRIC_FACTORS):
                statement = ordered(statement, now)
            result.append(statement)
        return tuple(result)

    return replace(kernel, body=visit(kernel.body))
