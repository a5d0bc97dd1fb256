"""What must precede what in a straight run of nodes, and what each costs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...algebra.integers import ceil_div
from ...ir import Node, Type
from ...ir.operations import LOADS
from ...targets import Instruction, Target

_FREE = LOADS | {"const"}


class Graph(NamedTuple):
    """Node i must follow every node in before[i]. `operands` are those of them that it reads.

    Loads and constants are `free`: they cost nothing until they are used. A target without
    registers keeps the order as built, so it gets no `instructions`, `after` or `readers`.
    """

    nodes: Sequence[Node]
    instructions: list[Instruction | None]
    free: list[bool]
    operands: list[list[int]]
    before: list[list[int]]
    after: list[list[int]]
    readers: list[int]  # how many each has in the run
    constants: set[int]  # the kernel's


def graph_of(
    nodes: Sequence[Node], target: Target, types: Mapping[int, Type], constants: set[int]
) -> Graph:
    place = {node.id: i for i, node in enumerate(nodes)}
    operands = [[place[v] for v in dict.fromkeys(node.reads) if v in place] for node in nodes]
    before = list(operands)
    stored = {node.address.buffer.group for node in nodes if node.op == "store" and node.address}
    # For each group and index register: the last store to each 8 bytes, and the loads since.
    accesses: dict[str, dict[int | None, dict[int, list[int]]]] = {group: {} for group in stored}
    for i, node in enumerate(nodes):
        address = node.address
        if address is None or address.buffer.group not in stored:
            continue
        by_index = accesses[address.buffer.group]
        own = by_index.setdefault(address.index_id, {})
        cells = range(address.offset // 8, ceil_div(address.offset + address.size, 8))
        earlier = [j for cell in cells for j in own.get(cell, ())]
        earlier += [
            j
            for other in by_index.values()
            if other is not own
            for js in other.values()
            for j in js
        ]
        is_store = node.op == "store"
        earlier = [j for j in earlier if is_store or nodes[j].op == "store"]
        before[i] = list(dict.fromkeys(operands[i] + earlier))
        for cell in cells:
            own[cell] = [i] if is_store else [*own.get(cell, ()), i]
    free = [node.op in _FREE for node in nodes]
    if target.assembly is None:
        return Graph(nodes, [], free, operands, before, [], [], constants)
    after: list[list[int]] = [[] for _ in nodes]
    readers = [0] * len(nodes)
    for i in range(len(nodes)):
        for j in before[i]:
            after[j].append(i)
        for j in operands[i]:
            readers[j] += 1
    instructions = [
        target.instruction(node, types[node.args[0]] if node.args else None) for node in nodes
    ]
    return Graph(nodes, instructions, free, operands, before, after, readers, constants)


def pull(graph: Graph, roots: Sequence[int]) -> list[int]:
    """Lists each root in turn, after whatever it still needs."""
    order: list[int] = []
    state = [0] * len(graph.nodes)
    stack, is_free = list(roots)[::-1], graph.free.__getitem__
    while stack:
        i = stack.pop()
        if state[i] == 0:
            state[i] = 1
            if not all(map(state.__getitem__, graph.before[i])):
                stack.append(i)
                waiting = [j for j in reversed(graph.before[i]) if state[j] == 0]
                stack += sorted(waiting, key=is_free, reverse=True)
                continue
        if state[i] == 1:
            state[i] = 2
            order.append(i)
    return order


def with_free_nodes_late(graph: Graph, order: Sequence[int]) -> list[int]:
    """Puts each load or constant just before its first user, or a store that overwrites it."""
    return pull(graph, sorted(order, key=graph.free.__getitem__))
