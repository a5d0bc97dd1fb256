"""Removes the marks by which a builder names values for a proof, and keeps a list of them.

No pass looks through a mark, so a marked value is still there when the last one begins. That one
only orders the nodes, and every value keeps its number.
"""

from collections.abc import Mapping

from ..ir import Kernel, Node
from .rewriting import Rewriter

Marks = Mapping[int, tuple[int, ...]]  # the values that had each mark, in their order


class _Unmarker(Rewriter):
    def __init__(self, kernel: Kernel) -> None:
        super().__init__(kernel)
        self.marks: dict[int, tuple[int, ...]] = {}

    def node(self, node: Node) -> list[Node]:
        if node.op != "mark":
            return [node]
        (self.replaced[node.id],), (number,) = node.args, node.imm
        self.marks[number] = self.marks.get(number, ()) + node.args
        return []


def without_marks(kernel: Kernel) -> tuple[Kernel, Marks]:
    """Returns the kernel without marks, and the marks."""
    if all(node.op != "mark" for node in kernel.nodes):
        return kernel, {}
    unmarker = _Unmarker(kernel)
    return unmarker.run(), unmarker.marks
