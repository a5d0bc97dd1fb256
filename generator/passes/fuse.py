"""Covers any network of bitwise operations with functions of three inputs.

This is technology mapping, as for lookup tables in hardware. A *cut* of a value is a set of at most
three earlier values that determine it. Each value takes the cut of the least *area flow*: one
instruction, and a share of the instructions behind each input. The shares start from the uses in
the network as it was built, and are then corrected by the uses in the first cover.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, product

from ..ir import Block, Kernel, Loop, Node, Statement
from ..ir.operations import TERNARY_INPUTS, evaluate
from ..ir.program import unique
from ..targets import Target
from .rebuild import REMEMBERED
from .rewriting import use_counts
from .simplify import drop_unused

Cut = frozenset[int]
_BITWISE = frozenset({"xor", "and", "or", "andnot", "ternary"})
_MOST_CUTS = 8  # that are kept for one value


@lru_cache(maxsize=REMEMBERED)
def fuse_logic(kernel: Kernel, target: Target) -> Kernel:
    """The kernel must be lowered and simplified. A target with no ternary logic gets it back."""
    kinds = {kind for kind in target.types if target.has("ternary", kind, 1)}
    if not kinds:
        return kernel
    uses, types = use_counts(kernel), kernel.types()
    ones = {value for value, number in kernel.constants().items() if number == types[value].ones}

    def fused(block: Block) -> Block:
        result: list[Statement] = []
        for _, group in groupby(block, key=type):
            run = [s._replace(body=fused(s.body)) if isinstance(s, Loop) else s for s in group]
            nodes = (s for s in run if isinstance(s, Node))
            gates = {node.id: node for node in nodes if node.op in _BITWISE and node.type in kinds}
            cover = _Network(gates, uses, ones).cover()
            result += [cover.get(s.id, s) if isinstance(s, Node) else s for s in run]
        return tuple(result)

    body = fused(kernel.body)
    return kernel if body == kernel.body else unique(drop_unused(replace(kernel, body=body)))


class _Network:
    """These are the bitwise operations of one straight run, in their order."""

    def __init__(self, gates: Mapping[int, Node], uses: Counter[int], ones: set[int]) -> None:
        self.gates, self.uses, self.ones = gates, uses, ones
        inner = Counter(arg for gate in gates.values() for arg in gate.args)
        self.outputs = {value for value in gates if uses[value] > inner[value]}
        self.cuts: dict[int, list[Cut]] = {}
        for value, gate in gates.items():
            joined = (Cut().union(*parts) for parts in product(*map(self._ways_to, gate.args)))
            self.cuts[value] = list(dict.fromkeys(c for c in joined if 0 < len(c) <= 3))[
                :_MOST_CUTS
            ]

    def _ways_to(self, value: int) -> list[Cut]:
        """A constant of all ones is no input: it only negates."""
        return [Cut()] if value in self.ones else [Cut([value]), *self.cuts.get(value, ())]

    def _choose(self, uses: Counter[int]) -> dict[int, Cut]:
        """Returns the cut of each gate that the outputs need. Depth decides among equal flows."""
        share: dict[int, float] = {}
        depth: dict[int, int] = {}
        best: dict[int, Cut] = {}

        def price(cut: Cut) -> tuple[float, int]:
            return sum([share.get(v, 0) for v in cut]), max([depth.get(v, 0) for v in cut])

        for value, cuts in self.cuts.items():
            best[value] = min(cuts, key=price)
            flow, deepest = price(best[value])
            depth[value] = deepest + 1
            if value not in self.outputs:  # an output is computed whoever else uses it
                share[value] = (flow + 1) / max(uses[value], 1)
        needed = set(self.outputs)
        for value in reversed(best):
            if value in needed:
                needed |= best[value]
        return {value: cut for value, cut in best.items() if value in needed}

    def cover(self) -> dict[int, Node]:
        """Returns a ternary operation for each gate that gains by one."""
        first = self._choose(self.uses)
        second = self._choose(Counter(value for cut in first.values() for value in cut))
        chosen = min(first, second, key=len)
        return {
            value: self._ternary(self.gates[value], sorted(cut))
            for value, cut in chosen.items()
            if any(arg in self.gates and arg not in chosen for arg in self.gates[value].args)
        }

    def _ternary(self, gate: Node, inputs: list[int]) -> Node:
        """Finds the truth table by running the gates on all eight inputs at once."""
        columns = dict(zip(inputs, TERNARY_INPUTS, strict=False))

        def column(value: int) -> int:
            if value in self.ones:
                return 0xFF
            if value not in columns:
                inner = self.gates[value]
                columns[value] = evaluate(inner, [column(arg) for arg in inner.args]) & 0xFF
            return columns[value]

        args = (*inputs, inputs[-1], inputs[-1])[:3]
        return gate._replace(op="ternary", args=args, imm=(1, column(gate.id)))
