"""Orders for the nodes between loops and calls. The pipeline allocates each and keeps the best.

Loads and constants cost nothing until they are used, so every order puts them just before
their first user, or before a store that would overwrite them. The orders that save registers leave
a run as it was built if that has enough, so most kernels are allocated only twice.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import groupby
from operator import attrgetter

from ...ir import INDEX, Block, Kernel, Loop, Node, Statement
from ...targets import Target
from ..rewriting import use_counts
from .graph import Graph, pull, with_free_nodes_late
from .list_scheduling import ListScheduler, RegisterDemand


def _components(graph: Graph) -> list[int]:
    """Gives each node the first of those that it is joined to by computed data."""
    from networkx.utils import UnionFind  # here, or every command would wait for it

    parts = UnionFind(range(len(graph.nodes)))
    for i, operands in enumerate(graph.operands):
        for j in operands:
            shared = graph.free[j] and graph.readers[j] > 2  # it can be read again
            if graph.nodes[j].type != INDEX and not shared:
                parts.union(i, j)
    firsts: dict[int, int] = {}
    return [firsts.setdefault(parts[i], i) for i in range(len(graph.nodes))]


def _most_freed(graph: Graph, stages: Sequence[int], ranks: Sequence[int]) -> list[int]:
    """Takes a ready node of the least stage that frees the most registers, then the least rank."""
    nodes, free, after, readers = graph.nodes, graph.free, graph.after, list(graph.readers)
    waiting = [len(before) for before in graph.before]

    def entry(i: int) -> tuple[int, int, int, int]:
        if free[i]:
            return -1, 0, 0, i
        freed = sum([readers[j] == 1 and not free[j] for j in graph.operands[i]])
        if nodes[i].op == "store":  # it needs no register for a result
            freed += 1
        return stages[i], -freed, ranks[i], i

    ready = sorted(entry(i) for i in range(len(nodes)) if not waiting[i])
    done: dict[int, None] = {}
    while ready:
        i = heapq.heappop(ready)[3]
        if i in done:
            continue
        done[i] = None
        for j in graph.operands[i]:
            readers[j] -= 1
            if readers[j] == 1 and not free[j]:  # its last reader now frees a register
                for k in after[j]:
                    if not waiting[k] and k not in done:
                        heapq.heappush(ready, entry(k))
        for j in after[i]:
            waiting[j] -= 1
            if not waiting[j]:
                heapq.heappush(ready, entry(j))
    return list(done)


class _Run:
    """A run is straight code between loops and calls. It works out each order on demand."""

    def __init__(self, graph: Graph, loop: Loop | None, uses: Counter[int]) -> None:
        """`loop` is the innermost one around the run, and `uses` counts those of the kernel."""
        self.graph, self.loop, self.uses = graph, loop, uses

    @cached_property
    def demand(self) -> RegisterDemand:
        own = Counter(value for node in self.graph.nodes for value in node.reads)
        lasting = {value for value, count in own.items() if count < self.uses[value]}
        if self.loop is not None:
            lasting |= own.keys() - {s.id for s in self.loop.body if isinstance(s, Node)}
            lasting -= {variable.id for variable in self.loop.variables}
        return RegisterDemand(self.graph, lasting)

    @cached_property
    def roomy(self) -> bool:
        return not self.demand.excess(self.as_built)

    @cached_property
    def as_built(self) -> list[int]:
        return with_free_nodes_late(self.graph, range(len(self.graph.nodes)))

    @cached_property
    def most_freed(self) -> list[int]:
        """This order takes one independent part after another."""
        if self.roomy:
            return self.as_built
        graph = self.graph
        order = _most_freed(graph, _components(graph), range(len(graph.nodes)))
        return with_free_nodes_late(graph, order)

    @cached_property
    def depth_first(self) -> list[int]:
        """This order takes one result after another, and whatever frees a register on the way."""
        if self.roomy:
            return self.as_built
        graph = self.graph
        order = pull(graph, [i for i, readers in enumerate(graph.readers) if not readers])
        ranks = sorted(range(len(order)), key=order.__getitem__)
        return with_free_nodes_late(graph, _most_freed(graph, [0] * len(order), ranks))

    @cached_property
    def latency_first(self) -> list[int]:
        base = self.as_built
        if len(base) < 4:
            return base
        if not self.roomy:
            base = min(base, self.most_freed, self.depth_first, key=self.demand.excess)
        order = ListScheduler(self.graph, base, self.demand).run()
        return with_free_nodes_late(self.graph, order)


ORDERS: dict[str, Callable[[_Run], list[int]]] = {
    "as built": attrgetter("as_built"),
    "most registers freed": attrgetter("most_freed"),
    "depth first": attrgetter("depth_first"),
    "latency first": attrgetter("latency_first"),
}


@lru_cache(maxsize=1)
def _runs(kernel: Kernel, target: Target) -> dict[int, _Run]:
    """Returns the kernel's straight runs, which all the orders share, by their first nodes."""
    types, constants, runs = kernel.types(), set(kernel.constants()), {}
    uses = use_counts(kernel) if target.assembly else Counter()
    for loop in (None, *kernel.loops):
        for _, group in groupby(kernel.body if loop is None else loop.body, key=type):
            if nodes := [s for s in group if isinstance(s, Node)]:
                runs[nodes[0].id] = _Run(Graph(nodes, target, types, constants), loop, uses)
    return runs


def schedule(kernel: Kernel, target: Target, order: str) -> Kernel:
    """Puts each straight run of a lowered and simplified kernel in one of ORDERS.

    All orders but the first count registers, so they are for a target with assembly.
    """
    runs = _runs(kernel, target)

    def arranged(block: Block) -> Iterator[Statement]:
        for statement in block:
            if isinstance(statement, Loop):
                yield statement._replace(body=tuple(arranged(statement.body)))
            elif not isinstance(statement, Node):
                yield statement
            elif run := runs.get(statement.id):
                yield from map(run.graph.nodes.__getitem__, ORDERS[order](run))

    return replace(kernel, body=tuple(arranged(kernel.body)))
