"""What must precede what in a straight run of nodes, and what each costs."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from ...algebra.integers import ceil_div
from ...ir import Node, Type
from ...ir.operations import LOADS
from ...targets import Instruction, Target

_FREE = LOADS | {"const"}


class Graph:
    """Node i must follow every node in before[i]. `operands` are those of them that it reads.

    Loads and constants are `free`: they cost nothing until they are used. `types` and `constants`
    are the kernel's.
    """

    def __init__(
        self, nodes: Sequence[Node], target: Target, types: Mapping[int, Type], constants: set[int]
    ) -> None:
        self.nodes, self.target, self.types, self.constants = nodes, target, types, constants
        self.free = [node.op in _FREE for node in nodes]
        place = {node.id: i for i, node in enumerate(nodes)}
        self.operands = [[place[v] for v in dict.fromkeys(n.reads) if v in place] for n in nodes]
        self.before = _with_memory_order(nodes, self.operands)

    @cached_property
    def instructions(self) -> list[Instruction | None]:
        return [self.target.instruction_in(node, self.types) for node in self.nodes]

    @cached_property
    def after(self) -> list[list[int]]:
        return _reversed(self.before)

    @cached_property
    def readers(self) -> list[int]:
        """How many each node has in the run."""
        return list(map(len, _reversed(self.operands)))


def _reversed(edges: list[list[int]]) -> list[list[int]]:
    turned: list[list[int]] = [[] for _ in edges]
    for i, ends in enumerate(edges):
        for j in ends:
            turned[j].append(i)
    return turned


def _with_memory_order(nodes: Sequence[Node], operands: list[list[int]]) -> list[list[int]]:
    """Adds to each access's operands the earlier accesses that it may not pass."""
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
        others = (other for other in by_index.values() if other is not own)
        earlier += [j for other in others for js in other.values() for j in js]
        is_store = node.op == "store"
        earlier = [j for j in earlier if is_store or nodes[j].op == "store"]
        before[i] = list(dict.fromkeys(operands[i] + earlier))
        for cell in cells:
            own[cell] = [i] if is_store else [*own.get(cell, ()), i]
    return before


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
