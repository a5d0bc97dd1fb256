"""List scheduling interleaves chains of dependent operations, as far as the registers allow.

It starts from an order that needs few registers, and moves an operation forward only if no point
that it passes then needs too many. The next operation is the one that could start first on a simple
model of the CPU; among equals, the one with the longest chain after it.

An operation of a microcoded unit takes a whole cycle of the CPU's front end, and ends the
group before it. So it waits until that group is full.
"""

from collections import Counter
from collections.abc import Collection, Sequence

from ...ir.operations import COMMUTATIVE
from ...targets.cpus import Timing
from .graph import Graph

_WINDOW = 48  # how far an operation may move
_CONSTANTS = 4  # the most registers that are set aside for them
_SLACK = 3  # cycles that an operation may wait for its operands and still count as ready
_LEAD = 2  # cycles by which the model's clock may trail the operation that starts last


class RegisterDemand:
    """This counts the registers that a run needs, of the class that most of its values are in.

    `lasting` values are needed after the run. `room` is how many may be alive at once.
    """

    def __init__(self, graph: Graph, lasting: Collection[int]) -> None:
        nodes, target, types, self.free = graph.nodes, graph.target, graph.types, graph.free
        general, *others = target.isa.registers
        counts = Counter(target.register_class(node.type) for node in nodes)
        registers = next((one for one in others if 2 * counts[one] > len(nodes)), general)
        held = registers.types
        if registers is general:
            bases = {node.address.buffer.id for node in nodes if node.address}
            self.room = len(general.allocatable) - len(bases) - 2
        else:  # a constant that is used more than once deserves a register
            used = Counter(arg for node in nodes for arg in node.args if arg in graph.constants)
            shared = sum(n > 1 and types[v] in held for v, n in used.items())
            self.room = len(registers.allocatable) - 1 - min(shared, _CONSTANTS)
        folded = {nodes[j].id for i in range(len(nodes)) if (j := _folded(graph, i)) is not None}
        self.fetched = {n.id for n, free in zip(nodes, self.free, strict=True) if free} - folded
        ignored = folded | graph.constants
        self.reads = [
            [v for v in dict.fromkeys(n.reads) if types[v] in held and v not in ignored]
            for n in nodes
        ]
        self.makes = [n.op != "store" and n.type in held for n in nodes]
        self.uses = Counter(value for reads in self.reads for value in reads)
        self.inputs = len(self.uses.keys() - {node.id for node in nodes})
        self.uses.update(value for value in list(self.uses) if value in lasting)

    def profile(self, order: Sequence[int]) -> list[int]:
        """Returns how many values are alive at each operation of the order."""
        left, unread, alive = dict(self.uses), set(self.fetched), self.inputs
        profile = []
        for i in order:
            if self.free[i]:
                continue
            dying = 0
            for value in self.reads[i]:
                if value in unread:
                    unread.remove(value)
                    alive += 1
                left[value] -= 1
                dying += not left[value]
            profile.append(alive + max(self.makes[i] - dying, 0))
            alive += self.makes[i] - dying
        return profile

    def excess(self, order: Sequence[int]) -> int:
        return sum(alive - self.room for alive in self.profile(order) if alive > self.room)


def _folded(graph: Graph, i: int) -> int | None:
    """Returns the load that node i will probably take as an operand in memory."""
    node, instruction = graph.nodes[i], graph.instructions[i]
    if instruction is None or instruction.fold is None or instruction.aligned:
        return None
    for j in graph.operands[i]:
        load = graph.nodes[j]
        whole = load.op == "load" and load.address and load.address.size == load.type.size
        in_place = node.op in COMMUTATIVE or node.args[instruction.fold] == load.id
        if whole and in_place and graph.readers[j] == 1 and node.args.count(load.id) == 1:
            return j
    return None


class ListScheduler:
    """Operations are known by their rank in the base order."""

    def __init__(self, graph: Graph, base: Sequence[int], demand: RegisterDemand) -> None:
        self.graph, self.demand, target = graph, demand, graph.target
        self.base = [i for i in base if not graph.free[i]]
        self.rank = {i: rank for rank, i in enumerate(self.base)}
        self.profile = demand.profile(self.base)
        timings = [target.timing(one) if one else Timing("", 0) for one in graph.instructions]
        self.unit = [timing.unit for timing in timings]
        self.latency = [timing.latency for timing in timings]
        self.height = list(self.latency)
        for i in reversed(range(len(self.height))):
            if after := graph.after[i]:
                self.height[i] += max(map(self.height.__getitem__, after))
        self.waiting = [len(before) for before in graph.before]
        self.finish = [0.0] * len(graph.nodes)
        self.left, self.unread = dict(demand.uses), set(demand.fetched)
        self.ready: dict[int, tuple[float, int, str]] = {}  # earliest start, priority and unit
        self.beyond: dict[int, tuple[float, int, str]] = {}  # ready, but outside the window
        self.first = 0  # the least rank that is still to place

    def admit(self, i: int) -> None:
        graph = self.graph
        start = max(map(self.finish.__getitem__, graph.operands[i]), default=0.0)
        if graph.free[i]:
            self.done(i, start + self.latency[i] if start else 0.0)
        else:
            rank = self.rank[i]
            entries = self.ready if rank < self.first + _WINDOW else self.beyond
            entries[rank] = start, -self.height[i], self.unit[i]

    def done(self, i: int, finish: float) -> None:
        self.finish[i] = finish
        for j in self.graph.after[i]:
            self.waiting[j] -= 1
            if not self.waiting[j]:
                self.admit(j)

    def fetches(self, rank: int) -> int:
        return len(self.unread.intersection(self.demand.reads[self.base[rank]]))

    def fits(self, rank: int) -> bool:
        """Tells whether there are registers to move an operation to the front, and takes them."""
        i, first, profile = self.base[rank], self.first, self.profile
        growth = int(self.demand.makes[i])
        for value in self.demand.reads[i]:
            growth += (value in self.unread) - (self.left[value] == 1)
        if growth and rank > first:
            if growth > 0 and max(profile[first:rank]) + growth > self.demand.room:
                return False
            profile[first:rank] = [alive + growth for alive in profile[first:rank]]
        return True

    def run(self) -> list[int]:
        graph, base, ready = self.graph, self.base, self.ready
        cpu = graph.target.cpu
        rates, microcoded, width = cpu.rates, cpu.microcoded, cpu.dispatch_group
        for i in [i for i, before in enumerate(graph.before) if not before]:
            self.admit(i)
        order: dict[int, None] = {}
        busy = dict.fromkeys(rates, 0.0)
        now, group = 0.0, 0
        while ready:
            soon = now + _SLACK
            choices = [
                (
                    unit in microcoded and (group + self.fetches(rank)) % width > 0,
                    max(start, busy[unit], soon),
                    priority,
                    rank,
                )
                for rank, (start, priority, unit) in ready.items()
            ]
            rank = next(choice[3] for choice in sorted(choices) if self.fits(choice[3]))
            i, (start, _, unit) = base[rank], ready.pop(rank)
            order[i] = None
            self.profile[rank] = -len(base)
            for value in self.demand.reads[i]:
                self.left[value] -= 1
                group += value in self.unread
                self.unread.discard(value)
            start = max(start, busy[unit], now)
            busy[unit] = max(busy[unit], now) + 1 / rates[unit]
            group = 0 if unit in microcoded else group + 1
            now = max(now + (1 if unit in microcoded else 1 / cpu.issue), start - _LEAD)
            while self.first < len(base) and base[self.first] in order:
                if entry := self.beyond.pop(self.first + _WINDOW, None):
                    ready[self.first + _WINDOW] = entry
                self.first += 1
            self.done(i, start + self.latency[i])
        return [*order, *(i for i, free in enumerate(graph.free) if free)]
