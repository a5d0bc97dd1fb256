"""Orders for the nodes between loops and calls. The pipeline allocates each and keeps the best.

Loads and constants cost nothing until they are used, so every order puts them just before
their first user, or before a store that would overwrite them.
"""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from ..ir import Block, Kernel, Loop, Node, Statement, Type
from ..ir.operations import LOADS
from ..targets import Target


@dataclass
class _Graph:
    """Node i must follow every node in before[i]. `operands` are those of them that it reads."""

    nodes: list[Node]
    before: list[list[int]]
    operands: list[list[int]]
    latency: list[int]

    def is_free(self, i: int) -> bool:
        return self.nodes[i].op in LOADS or self.nodes[i].op == "const"


def _graph(nodes: list[Node], target: Target, types: dict[int, Type]) -> _Graph:
    place = {node.id: i for i, node in enumerate(nodes)}
    operands = [list(dict.fromkeys(place[v] for v in node.reads if v in place)) for node in nodes]
    before = [list(reads) for reads in operands]
    stored = {node.address.buffer.group for node in nodes if node.op == "store" and node.address}
    # For each group and index register: the last store to each 8 bytes, and the loads since.
    accesses: dict[str, dict[int | None, dict[int, list[int]]]] = {group: {} for group in stored}
    for i, node in enumerate(nodes):
        address = node.address
        if address is None or address.buffer.group not in stored:
            continue
        by_via = accesses[address.buffer.group]
        own = by_via.setdefault(address.via, {})
        cells = range(address.offset // 8, (address.offset + address.size + 7) // 8)
        earlier = [j for cell in cells for j in own.get(cell, ())]
        earlier += [
            j for other in by_via.values() if other is not own for js in other.values() for j in js
        ]
        is_store = node.op == "store"
        before[i] += [j for j in dict.fromkeys(earlier) if is_store or nodes[j].op == "store"]
        for cell in cells:
            own[cell] = [i] if is_store else [*own.get(cell, ()), i]
    forms = (target.form(node, types[node.args[0]] if node.args else None) for node in nodes)
    return _Graph(nodes, before, operands, [form.latency if form else 0 for form in forms])


def _pull(graph: _Graph, roots: list[int]) -> list[int]:
    """Each root in turn, after whatever it still needs."""
    order: list[int] = []
    state = [0] * len(graph.nodes)
    stack = roots[::-1]
    while stack:
        i = stack.pop()
        if state[i] == 0:
            state[i] = 1
            stack.append(i)
            waiting = [j for j in reversed(graph.before[i]) if state[j] == 0]
            stack += sorted(waiting, key=graph.is_free, reverse=True)
        elif state[i] == 1:
            state[i] = 2
            order.append(i)
    return order


def _as_built(graph: _Graph) -> list[int]:
    return list(range(len(graph.nodes)))


def _depth_first(graph: _Graph) -> list[int]:
    needed = {j for operands in graph.operands for j in operands}
    return _pull(graph, [i for i in range(len(graph.nodes)) if i not in needed])


def _list_schedule(graph: _Graph, priority: Callable[[int, list[int]], int]) -> list[int]:
    """Takes the ready node of least priority(node, readers left of each), then the oldest."""
    count = len(graph.nodes)
    after: list[list[int]] = [[] for _ in range(count)]
    readers = [0] * count
    for i in range(count):
        for j in graph.before[i]:
            after[j].append(i)
        for j in graph.operands[i]:
            readers[j] += 1
    waiting = [len(before) for before in graph.before]

    def entry(i: int) -> tuple[int, int]:
        return -(2**30) if graph.is_free(i) else priority(i, readers), i

    ready = sorted(entry(i) for i in range(count) if not waiting[i])
    done: dict[int, None] = {}
    while ready:
        _, i = heapq.heappop(ready)
        if i in done:
            continue
        done[i] = None
        for j in graph.operands[i]:
            readers[j] -= 1
            if readers[j] == 1:  # its last reader now frees a register
                for k in after[j]:
                    if not waiting[k] and k not in done:
                        heapq.heappush(ready, entry(k))
        for j in after[i]:
            waiting[j] -= 1
            if not waiting[j]:
                heapq.heappush(ready, entry(j))
    return list(done)


def _most_freed(graph: _Graph) -> list[int]:
    def priority(i: int, readers: list[int]) -> int:
        freed = sum(readers[j] == 1 and not graph.is_free(j) for j in graph.operands[i])
        return -freed - (graph.nodes[i].op == "store")

    return _list_schedule(graph, priority)


def _latency_first(graph: _Graph) -> list[int]:
    height = list(graph.latency)
    for i in reversed(range(len(height))):
        for j in graph.before[i]:
            height[j] = max(height[j], graph.latency[j] + height[i])
    return _list_schedule(graph, lambda i, readers: -height[i])


ORDERS = {
    "as built": _as_built,
    "most registers freed": _most_freed,
    "depth first": _depth_first,
    "latency first": _latency_first,
}


def schedule(kernel: Kernel, target: Target, order: str) -> Kernel:
    types = kernel.types()

    def arrange(nodes: list[Node]) -> list[Node]:
        graph = _graph(nodes, target, types)
        chosen = sorted(ORDERS[order](graph), key=graph.is_free)
        return [nodes[i] for i in _pull(graph, chosen)]

    def visit(block: Block) -> Iterator[Statement]:
        for _, group in groupby(block, key=lambda statement: isinstance(statement, Node)):
            run = list(group)
            yield from arrange([s for s in run if isinstance(s, Node)])
            for s in run:
                if not isinstance(s, Node):
                    yield s._replace(body=tuple(visit(s.body))) if isinstance(s, Loop) else s

    return replace(kernel, body=tuple(visit(kernel.body)))
