"""Makes a kernel that was written for lanes without end into one that works modulo p.

The kernel is read so: `add`, `sub`, `mul` and `madd` in lanes of the given width are exact. Memory
holds residues below p. Any other operation is given residues below p, and may move or choose them
but makes no larger ones. A loop of known length runs as many trips as its sums allow between two
reductions.
"""

from collections.abc import Sequence

from ...algebra.integers import ceil_div
from ...ir import INDEX, Call, Carried, Index, Kernel, Loop, Node, Statement, Value, walk
from ...passes.rebuild import Rebuilder
from .residues import Residues

_LONGEST_RUN = 128  # trips; past it, the reductions that remain cost next to nothing


def place_reductions(kernel: Kernel, residues: Residues) -> Kernel:
    return _Placer(kernel, residues).run()


class _Placer(Rebuilder):
    def __init__(self, source: Kernel, residues: Residues) -> None:
        super().__init__(source)
        self.residues, self.constants = residues, source.constants()
        nodes = [s for s in walk(source.body) if isinstance(s, Node)]
        self.uniform = {node.id for node in nodes if node.op in ("splat", "load_splat")}
        passed = [a for s in walk(source.body) if isinstance(s, Call) for a in s.args]
        self.leaving = {source.result, *(arg for arg in passed if isinstance(arg, int))}
        self.parts = {id_: [residues.known(part[0])] for id_, part in self.parts.items()}
        self.notes.append(
            ("Ranges", f"Lanes are proved to stay in {residues.full}, and are stored reduced.")
        )

    def translate(self, node: Node, args: Sequence[list[Value]]) -> list[Value]:
        result = self._translate(node, [arg[0] for arg in args])
        return [self.residues.canonical(result) if node.id in self.leaving else result]

    def _translate(self, node: Node, args: list[Value]) -> Value:
        r = self.residues
        if node.type != INDEX and node.imm[:1] == (r.lane,):
            match node.op:
                case "add" | "sub" | "mul":
                    return {"add": r.add, "sub": r.sub, "mul": r.mul}[node.op](*args)
                case "madd":
                    a, b = map(r.canonical, args)
                    return r.madd(a, b, uniform=node.args[1] in self.uniform)
        if node.type != INDEX and node.op == "const" and node.imm[0] == 0:
            return r.known(self.const(node.type, 0), 0)
        reduced: list[list[Value]] = [[r.canonical(arg)] for arg in args]
        return r.known(super().translate(node, reduced)[0])

    def _trip(self, loop: Loop, counter: Index, values: Sequence[Value]) -> list[Value]:
        self.parts[loop.counter] = [self.residues.known(counter.value())]
        self.parts.update({c.id: [value] for c, value in zip(loop.variables, values, strict=True)})
        self._replay(loop.body)
        return [self.parts[carry.next][0] for carry in loop.variables]

    def _bound(self, values: Sequence[Value], tops: Sequence[int]) -> list[Value]:
        return [self.residues.known(value, top) for value, top in zip(values, tops, strict=True)]

    def _rehearse(
        self, loop: Loop, values: Sequence[Value], tops: Sequence[int]
    ) -> tuple[list[object], list[int]]:
        """Returns the operations of one trip from these bounds, and the bounds after it."""
        trip: list[Statement] = []
        outer, self._block = self._block, trip
        after = self._trip(loop, self.index(0), self._bound(values, tops))
        self._block = outer
        code: list[object] = [(s.op, s.imm) for s in walk(tuple(trip)) if isinstance(s, Node)]
        return code, [self.residues.top(value) for value in after]

    def _free_run(
        self, loop: Loop, values: Sequence[Value], tops: list[int], trips: int
    ) -> list[list[int]]:
        """Returns the bounds after 0, 1, 2, ... trips, for as long as the same code serves."""
        history, first = [tops], None
        while len(history) <= trips:
            code, after = self._rehearse(loop, values, history[-1])
            first = first or code
            if code != first:
                break
            after = [max(pair) for pair in zip(after, history[-1], strict=True)]
            history += [after] * (trips + 1 - len(history) if after == history[-1] else 1)
        return history

    def _run(
        self, loop: Loop, start: Index, trips: int, values: list[Value], history: list[list[int]]
    ) -> list[Value]:
        """Builds some trips with no reduction between them."""
        carried = Carried(values)
        for at in self.loop(trips * loop.stride, carried, loop.stride):
            entry = self._bound(carried.values, history[trips - 1])
            carried.values = self._trip(loop, start + at, entry)
        return self._bound(carried.values, history[trips])

    def _replay_call(self, call: Call) -> None:
        super()._replay_call(call)
        if call.result is not None:
            self.parts[call.result] = [self.residues.known(self.parts[call.result][0])]

    def _replay_conditional(self, loop: Loop) -> None:
        """Any trip may be the last, so the variables are reduced before and after each."""
        r = self.residues
        carried = Carried([r.canonical(self.parts[carry.first][0]) for carry in loop.variables])
        for counter in self.nested(loop._replace(stop=self.parts[loop.stop][0].id), carried):
            after = self._trip(loop, counter, [r.known(value) for value in carried.values])
            carried.values = [r.canonical(value) for value in after]
        for carry, value in zip(loop.variables, carried.values, strict=True):
            self.parts[carry.id] = [r.known(value)]

    def _replay_loop(self, loop: Loop) -> None:
        if loop.predicate:
            self._replay_conditional(loop)
            return
        r, known = self.residues, self.constants.get(loop.stop)
        values = [self.parts[carry.first][0] for carry in loop.variables]
        tops = [max(r.top(value), r.p - 1) for value in values]
        trips = None if known is None else ceil_div(known, loop.stride)
        history = self._free_run(loop, values, tops, min(trips or 1, _LONGEST_RUN))
        if trips is not None and trips < len(history):
            values = self._run(loop, self.index(0), trips, values, history)
        else:
            # A sum comes back to its bound after one reduction. What does not grow needs none.
            rest = self._after_one_reduction(values[0]) if values else 0
            tops = [
                t if t == u else max(rest, r.p - 1) for t, u in zip(tops, history[-1], strict=True)
            ]
            values = self._in_runs(loop, trips, values, tops)
        for carry, value in zip(loop.variables, values, strict=True):
            self.parts[carry.id] = [r.canonical(value) if carry.id in self.leaving else value]

    def _after_one_reduction(self, like: Value) -> int:
        outer, self._block = self._block, []
        top = self.residues.top(self.residues.shrink(Value(self, like.id, like.type)))
        self._block = outer
        return top

    def _in_runs(
        self, loop: Loop, trips: int | None, values: list[Value], tops: list[int]
    ) -> list[Value]:
        """Each run starts and ends within `tops`."""

        def settled(sums: Sequence[Value]) -> list[Value]:
            return [self.residues.at_most(v, top) for v, top in zip(sums, tops, strict=True)]

        history = self._free_run(loop, values, tops, min(trips or 1, _LONGEST_RUN))
        run = len(history) - 1
        if trips is not None and history[-1] == tops:
            history, run = [tops] * (trips + 1), trips
        stop = Index.of(self.parts[loop.stop][0])
        whole = stop if trips is None else self.index((trips - trips % run) * loop.stride)
        carried = Carried(settled(values))
        for start in self.loop(whole, carried, run * loop.stride, loop.expected):
            carried.values = settled(self._run(loop, start, run, carried.values, history))
        if trips is None or trips % run == 0:
            return self._bound(carried.values, tops)
        return self._run(loop, whole, trips % run, carried.values, history)
