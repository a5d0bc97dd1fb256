"""Shows a kernel after a named pass, as IR text or as a picture of its data flow."""

from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING

from ..algebra.formula import Step
from ..contracts import FormulaFunction
from ..emit.link import Unit
from ..errors import InputError
from ..ir import INDEX, Address, Call, Kernel, Loop
from ..passes import PIPELINE, run_passes

if TYPE_CHECKING:
    from networkx import DiGraph

STAGES = ("build", *(step.name for step in PIPELINE))

_MOST_NODES = 3000
_WIDTH, _HEIGHT, _STEP = 84, 20, 56  # of a box, and from one layer to the next


def stage(unit: Unit, name: str) -> Kernel:
    """Returns a unit's kernel as it is after one of STAGES."""
    return unit.source if name == "build" else run_passes(unit.source, unit.target, name).kernel


def network(kernel: Kernel) -> "DiGraph[int]":
    """Links each operation on data to its users. A loop's body appears once.

    A call uses the last store or call that wrote each of its buffers, and so does a load.
    """
    from networkx import DiGraph  # here, or every command would wait for it

    graph: DiGraph[int] = DiGraph()
    writer: dict[str, int] = {}

    def add(number: int, label: str, operands: Iterable[int | None]) -> None:
        sources = [operand for operand in operands if operand is not None and operand in graph]
        graph.add_node(number, label=label)
        graph.add_edges_from((source, number) for source in sources)

    for number, s in enumerate(kernel.statements, 1 + max(kernel.types(), default=0)):
        if isinstance(s, Loop):
            for carry in s.variables:
                if carry.type != INDEX:
                    add(carry.id, "carried", [carry.first])
        elif isinstance(s, Call):
            used = (writer.get(a.buffer.name) if isinstance(a, Address) else a for a in s.args)
            call = number if s.result is None else s.result
            add(call, s.callee.name, used)
            writer.update((address.buffer.name, call) for address in s.written)
        elif s.type != INDEX and s.address is None:
            add(s.id, s.op, s.args)
        elif s.type != INDEX and s.address is not None:
            name, via = s.address.buffer.name, "" if s.address.index_id is None else "i+"
            add(s.id, f"{name}[{via}{s.address.offset}]", s.args or [writer.get(name)])
            if s.op == "store":
                writer[name] = s.id
    return _if_small(graph, kernel)


def _if_small(graph: "DiGraph[int]", kernel: Kernel) -> "DiGraph[int]":
    if len(graph) > _MOST_NODES:
        raise InputError(
            f"{kernel.name} has {len(graph)} operations, and a picture shows at most {_MOST_NODES}."
            "\nUse --show ir."
        )
    return graph


def formula_network(unit: Unit) -> "DiGraph[int] | None":
    """Links the operations on elements that a formula's kernel does. Any other gives None."""
    from networkx import DiGraph

    contract = unit.source.contract
    if not isinstance(contract, FormulaFunction):
        return None
    if contract.plan is None:
        return next(filter(None, map(formula_network, unit.callees.values())))
    graph: DiGraph[int] = DiGraph()
    plan = contract.plan
    for number, (step, label) in enumerate(zip(plan.steps, plan.labels, strict=True)):
        graph.add_node(number, label=label if step.op == "input" else _operation(step))
        graph.add_edges_from((operand, number) for operand in step.operands)
    for j, number in enumerate(plan.outputs):
        graph.add_node(len(plan.steps) + j, label=f"out[{j}]")
        graph.add_edge(number, len(plan.steps) + j)
    return _if_small(graph, unit.kernel)


def _operation(step: Step) -> str:
    if step.op == "constant":
        digits = str(step.numbers[0]) if step.numbers[0] < 10**10 else ""
        return digits or "constant"
    if step.op == "products" and len(step.pairs) > 1:
        return f"{len(step.pairs)} products"
    if step.op == "products":
        return "square" if len(set(step.operands)) == 1 else "product"
    if step.op == "sum" and len(step.numbers) == 1:
        return {1: "reduce", -1: "negate"}.get(step.numbers[0], f"times {step.numbers[0]}")
    return "difference" if step.numbers == (1, -1) else step.op


def to_dot(kernel: Kernel, graph: "DiGraph[int] | None" = None) -> str:
    """Draws the kernel's network, or else the graph that is given."""
    graph = graph or network(kernel)
    labels = {node: graph.nodes[node]["label"] for node in graph}
    boxes = [f'  n{node} [label="{label}"];' for node, label in labels.items()]
    arrows = [f"  n{source} -> n{user};" for source, user in graph.edges]
    return "\n".join([f'digraph "{kernel.name}" {{', "  node [shape=box];", *boxes, *arrows, "}"])


def to_svg(kernel: Kernel, graph: "DiGraph[int] | None" = None) -> str:
    """Draws one row for each depth, with each node near the middle of its operands."""
    from networkx import topological_generations

    graph = graph or network(kernel)
    layers = list(topological_generations(graph))
    width = max(map(len, layers), default=1) * (_WIDTH + 6)
    at: dict[int, tuple[float, int]] = {}

    def mean_of_operands(node: int) -> float:
        return sum(at[source][0] for source in graph.predecessors(node)) / (
            graph.in_degree(node) or 1
        )

    for depth, layer in enumerate(layers):
        for i, node in enumerate(sorted(layer, key=mean_of_operands)):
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
