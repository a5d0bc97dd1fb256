"""Finds when each value is needed, on a clock that ticks at each statement and each loop end.

A value that can be read again from memory keeps the parts of that address alive with it.
A value used inside a loop and made outside it is needed until the loop ends.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import accumulate

from ..ir import INDEX, Address, Block, Kernel, Loop, Node


def address_parts(address: Address) -> tuple[int | None, int | None]:
    """Returns the values that must be at hand to form an address: its base and its index."""
    role = address.buffer.role
    implicit = role == "scratch" or (role == "table" and address.index_id is None)
    return None if implicit else address.buffer.id, address.index_id


@dataclass
class LoopFacts:
    start: int
    end: int = 0
    calls: bool = False
    invariants: Counter[int] = field(default_factory=Counter)  # value: uses in the body
    made: list[int] = field(default_factory=list)  # values that the body computes


class Liveness:
    def __init__(self, kernel: Kernel) -> None:
        self.uses: defaultdict[int, list[int]] = defaultdict(list)
        self.born: dict[int, int] = {}
        self.loops: dict[int, LoopFacts] = {}  # by counter
        self.reloadable_stores: set[int] = set()  # their value can be read back from there
        self.eager_loads: set[int] = set()  # they happen where they stand, and only once
        self._now = 0
        self._open: list[LoopFacts] = []
        self._depth: defaultdict[int, int] = defaultdict(int)
        self._parts: dict[int, tuple[int | None, ...]] = {}
        self._sharers = Counter([node.address.index_id for node in kernel.nodes if node.address])
        self._readers = Counter([arg for node in kernel.nodes for arg in node.args])
        self._block(kernel.body)
        self._now += 1
        self._use(kernel.result)

    def _use(self, value: int | None) -> None:
        if value is None:
            return
        self.uses[value].append(self._now)
        if self._open and self._depth[value] < len(self._open):
            for facts in self._open[self._depth[value] :]:
                facts.invariants[value] = facts.invariants.get(value, 0) + 1
        if value in self._parts:
            for part in self._parts[value]:
                self._use(part)

    def _define(self, value: int) -> None:
        self.born[value], self._depth[value] = self._now, len(self._open)
        for facts in self._open:
            facts.made.append(value)

    def _block(self, block: Block) -> None:
        for statement in block:
            self._now += 1
            for value in statement.reads:
                self._use(value)
            if isinstance(statement, Node):
                self._node(statement)
            elif isinstance(statement, Loop):
                self._loop(statement)
            else:
                for facts in self._open:
                    facts.calls = True
                for arg in statement.args:
                    if isinstance(arg, Address) and arg.buffer.role not in ("scratch", "table"):
                        self._use(arg.buffer.id)
                if statement.result is not None:
                    self._define(statement.result)

    def _node(self, node: Node) -> None:
        if node.op != "store":
            self._define(node.id)
        if node.address is None:
            return
        parts = address_parts(node.address)
        self._use(parts[0])
        # An index register is not worth keeping for one address alone.
        lone = node.address.index_id is not None and self._sharers[node.address.index_id] == 1
        if node.op != "store":
            if node.type == INDEX or (lone and self._readers[node.id] > 1):
                self.eager_loads.add(node.id)
            else:
                self._parts[node.id] = parts
            return
        value = node.args[0]
        local = value in self.born and self._depth[value] == len(self._open)
        if local and not lone and node.address.size == node.type.size and value not in self._parts:
            self._parts[value] = parts
            self.reloadable_stores.add(node.id)

    def _loop(self, loop: Loop) -> None:
        facts = self.loops[loop.counter] = LoopFacts(self._now)
        self._open.append(facts)
        if not loop.is_branch:
            self._define(loop.counter)
        for variable in loop.variables:
            self._define(variable.id)
        self._block(loop.body)
        self._now += 1
        facts.end = self._now
        counting = () if loop.is_branch else (loop.counter, loop.stop)
        for value in (*counting, *(variable.next for variable in loop.variables)):
            self._use(value)
        self._open.pop()
        for value in facts.invariants:
            self.uses[value].append(self._now)
        for variable in loop.variables:
            self._depth[variable.id] = len(self._open)
            self._parts.pop(variable.id, None)

    def pressure(self, facts: LoopFacts, counted: set[int]) -> int:
        """Returns how many of the `counted` values, made in a loop's body, are alive at once."""
        changes = [0] * (facts.end - facts.start + 1)
        for value in counted:
            uses = self.uses[value]
            if within := bisect_right(uses, facts.end):
                changes[self.born[value] - facts.start] += 1
                changes[uses[within - 1] - facts.start] -= 1
        return max(accumulate(changes, initial=0))
