"""Chooses the arguments that each kernel is timed with, and counts the work that it then does.

A kernel that others call gets the counts of the call that matters most. Any other gets the largest
of a few counts that keeps it inside its buffers.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from generator.emit.link import Unit
from generator.ir import Buffer
from generator.passes.cost import instruction_work, unit_cycles

from .trace import Counts, Trace, Tracer, UnfitError, is_count

_COUNTS = (256, 64, 32, 16, 8, 4, 2, 1, 0)
_TRIPS_IF_COUNTED = 20_000
_TRIPS_IF_FIXED = 5_000_000


class Job(NamedTuple):
    unit: Unit
    counts: Counts
    sizes: tuple[int, ...]  # of each argument's buffer
    floor: float  # core cycles, callees included
    busiest: str
    guessed: bool  # no call in the set gives its counts


class _Planner:
    def __init__(self) -> None:
        self.tracer = Tracer()
        self.work: dict[Trace, Counter[str]] = {}
        self.called: dict[str, Counter[Counts]] = {}  # instructions run, for each way to call it

    def instructions(self, unit: Unit, trace: Trace) -> Counter[str]:
        if trace not in self.work:
            allocation = unit.compiled.allocation
            assert allocation is not None
            work = self.work[trace] = instruction_work(allocation, unit.target, trace.trips)
            for (name, passed, inner), times in trace.calls.items():
                callee = unit.callees[name]
                below = self.instructions(callee, inner)
                work.update({resource: n * times for resource, n in below.items()})
                self.called.setdefault(callee.symbol, Counter())[passed] += times * below["issue"]
        return self.work[trace]

    def job(self, unit: Unit) -> Job:
        params, cause = unit.kernel.params, UnfitError()
        called = [counts for counts, _ in self.called.get(unit.symbol, Counter()).most_common(1)]
        guesses = [tuple(n * is_count(param) for param in params) for n in _COUNTS]
        for counts in dict.fromkeys(called or guesses):
            self.tracer.budget = _TRIPS_IF_COUNTED if any(counts) else _TRIPS_IF_FIXED
            try:
                trace = self.tracer.trace(unit, counts)
            except UnfitError as error:
                cause = error
                continue
            reach = trace.reach
            sizes = tuple((p.size or reach[p.id]) if isinstance(p, Buffer) else 0 for p in params)
            cycles = unit_cycles(self.instructions(unit, trace), unit.target)
            busiest = max(cycles, key=cycles.__getitem__)
            return Job(unit, counts, sizes, cycles[busiest], busiest, any(counts) and not called)
        raise cause


def plan(units: Sequence[Unit]) -> tuple[list[Job], dict[str, str]]:
    """`units` has callees before their callers. Also gives why each other kernel has no job."""
    planner, jobs, left_out = _Planner(), [], {}
    for unit in reversed(units):
        try:
            jobs.append(planner.job(unit))
        except UnfitError as error:
            left_out[unit.kernel.name] = str(error)
    return jobs[::-1], left_out
