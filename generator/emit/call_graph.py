"""The one call graph: which kernels a kernel reaches, and how deep its calls go."""

from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

Caller = TypeVar("Caller", bound=Hashable)


class CallGraph(Generic[Caller]):
    """Holds the roots and all that they reach. A node is a kernel, a compiled unit or a symbol."""

    def __init__(
        self, roots: Iterable[Caller], callees: Callable[[Caller], Iterable[Caller]]
    ) -> None:
        import networkx  # here, or commands that generate nothing would wait for it too

        self._graph: networkx.DiGraph[Caller] = networkx.DiGraph()
        self._graph.add_nodes_from(roots)
        waiting = list(self._graph)
        while waiting:
            caller = waiting.pop()
            for callee in callees(caller):
                if callee not in self._graph:
                    waiting.append(callee)
                self._graph.add_edge(caller, callee)

    def reached(self) -> list[Caller]:
        """Lists every node, each root before its callees, and those in the order of their calls."""
        import networkx

        return list(networkx.dfs_preorder_nodes(self._graph))

    def depths(self, frame: Callable[[Caller], int]) -> dict[Caller, int]:
        """Gives each node the greatest sum of frames along a chain of calls that starts at it."""
        import networkx

        depths: dict[Caller, int] = {}
        for caller in networkx.dfs_postorder_nodes(self._graph):
            below = (depths[callee] for callee in self._graph.successors(caller))
            depths[caller] = frame(caller) + max(below, default=0)
        return depths
