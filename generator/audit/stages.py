"""A kernel after a named pass, as IR text or as a picture of its data flow."""

from collections.abc import Callable
from html import escape
from typing import TYPE_CHECKING

from ..emit.link import Unit
from ..errors import InputError
from ..ir import Kernel, Node, walk
from ..passes import prepare
from ..passes.simplify import simplify

if TYPE_CHECKING:
    from networkx import DiGraph

STAGES: dict[str, Callable[[Unit], Kernel]] = {
    "build": lambda unit: unit.source,
    "simplify": lambda unit: simplify(unit.source),
    "lower": lambda unit: prepare(unit.source, unit.target),
    "schedule": lambda unit: unit.kernel,
}

_MOST_NODES = 3000
_WIDTH, _HEIGHT, _STEP = 84, 20, 56  # of a box, and from one layer to the next


def network(kernel: Kernel) -> "DiGraph[int]":
    """The operations on data, with an edge from each to its users. A loop's body appears once."""
    from networkx import DiGraph  # here, or every command would wait for it

    graph: DiGraph[int] = DiGraph()
    for node in walk(kernel.body):
        if isinstance(node, Node) and node.type.name != "index":
            place = node.address
            via = "" if place is None or place.via is None else "i+"
            graph.add_node(
                node.id, label=f"{place.buffer.name}[{via}{place.offset}]" if place else node.op
            )
            graph.add_edges_from((arg, node.id) for arg in node.args if arg in graph)
    if len(graph) > _MOST_NODES:
        raise InputError(
            f"{kernel.name} has {len(graph)} operations, and a picture shows at most {_MOST_NODES}."
            "\nUse --show ir."
        )
    return graph


def to_dot(kernel: Kernel) -> str:
    graph = network(kernel)
    labels = {node: graph.nodes[node]["label"] for node in graph}
    boxes = [f'  n{node} [label="{label}"];' for node, label in labels.items()]
    arrows = [f"  n{source} -> n{user};" for source, user in graph.edges]
    return "\n".join([f'digraph "{kernel.name}" {{', "  node [shape=box];", *boxes, *arrows, "}"])


def to_svg(kernel: Kernel) -> str:
    """One row for each depth, with each node near the middle of its operands."""
    from networkx import topological_generations

    graph = network(kernel)
    layers = list(topological_generations(graph))
    width = max(map(len, layers), default=1) * (_WIDTH + 6)
    at: dict[int, tuple[float, int]] = {}

    def pull(node: int) -> float:
        return sum(at[source][0] for source in graph.predecessors(node)) / (
            graph.in_degree(node) or 1
        )

    for depth, layer in enumerate(layers):
        for i, node in enumerate(sorted(layer, key=pull)):
            at[node] = round((i + 0.5) * width / len(layer)), depth * _STEP + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {len(layers) * _STEP}" '
        'font-family="monospace" font-size="11" text-anchor="middle">'
    ]
    for (x1, y1), (x2, y2) in ((at[source], at[user]) for source, user in graph.edges):
        parts.append(f'<path d="M{x1} {y1 + _HEIGHT}L{x2} {y2}" stroke="#888"/>')
    for node, (x, y) in at.items():
        box = f'x="{x - _WIDTH // 2}" y="{y}" width="{_WIDTH}" height="{_HEIGHT}"'
        parts.append(f'<rect {box} fill="#fff" stroke="#333"/>')
        parts.append(f'<text x="{x}" y="{y + 14}">{escape(graph.nodes[node]["label"])}</text>')
    return "\n".join([*parts, "</svg>"])
