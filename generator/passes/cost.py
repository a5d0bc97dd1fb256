"""The cost model: cycles from the table of a target's CPU, never from a clock.

A straight run of code takes as long as its busiest unit, or as its longest chain of dependent
operations if nothing else can overlap it. A loop whose length cannot be worked out is priced for
the trips that its builder expects, or for one. A branch is priced by the likelihood that its
builder states, or by its condition if that can be worked out, or as taken half of the time.
"""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from ..algebra.integers import ceil_div
from ..ir import INDEX, Block, Call, Kernel, Loop, Node, Scalar, Type
from ..ir.operations import evaluate
from ..targets import Target
from .allocate.code import (
    Action,
    Allocation,
    Compute,
    Constant,
    Deferred,
    LoopEnd,
    LoopStart,
    Move,
    Register,
    Slot,
)
from .fuse import fuse_logic
from .lower import lower
from .rebuild import REMEMBERED
from .simplify import simplify

_FREE = ("const", "mark")
_OPEN_TRIPS = 8  # for a loop of unknown length, when orders of one kernel are compared


class Cost(NamedTuple):
    throughput: float  # cycles for each of many independent calls
    latency: float  # cycles when each call waits for the last


def unit_cycles(work: Counter[str], target: Target) -> dict[str, float]:
    """Returns how long each unit is busy. "issue" stands for all of them together."""
    cpu = target.cpu
    pipes = {**work, "alu": sum(work[unit] * slots for unit, slots in cpu.alu_slots.items())}
    rates = {**cpu.rates, "issue": cpu.issue}
    return {unit: n / rates[unit] for unit, n in pipes.items() if unit in rates}


def _busiest(work: Counter[str], target: Target) -> float:
    return max(unit_cycles(work, target).values())


def _trips(loop: Loop, constants: dict[int, int]) -> int:
    """Returns the trips of a loop whose length is known, and 1 for any other loop or a branch."""
    return 1 if loop.predicate else ceil_div(constants.get(loop.stop, 1), loop.stride)


def _mean_trips(loop: Loop, known: dict[int, int], default: float) -> float:
    """Returns how often a body runs on average. `default` serves a loop of unknown length."""
    if loop.stop in known and not loop.predicate:
        return _trips(loop, known)
    if loop.expected is not None:
        return loop.expected
    if loop.predicate and loop.is_branch:
        return float(loop.predicate.holds(known[loop.stop])) if loop.stop in known else 0.5
    return default


def estimate(kernel: Kernel, target: Target, counts: Mapping[str, int] | None = None) -> Cost:
    """Prices a kernel as a builder made it, with its callees and without spills.

    `counts` gives values for some of its public arguments, by name.
    """
    counts = counts or {}
    public = {p.name for p in kernel.params if isinstance(p, Scalar) and p.type == INDEX}
    if unknown := sorted(counts.keys() - public):
        raise ValueError(f"{kernel.name} has no count named {unknown[0]}")
    return _kernel_cost(kernel, target, tuple(counts.get(p.name) for p in kernel.params))


@lru_cache(maxsize=REMEMBERED)
def _kernel_cost(kernel: Kernel, target: Target, args: tuple[int | None, ...]) -> Cost:
    lowered = fuse_logic(simplify(lower(kernel, target)), target)
    known = {p.id: n for p, n in zip(kernel.params, args, strict=True) if n is not None}
    return _block_cost(lowered.body, target, lowered.types(), known)


def _block_cost(
    block: Block, target: Target, types: dict[int, Type], known: dict[int, int]
) -> Cost:
    """Follows index values in `known`, each counter at its middle, to learn the trips of loops."""
    work: Counter[str] = Counter()
    ready: dict[int, int] = {}
    throughput = latency = 0.0
    for statement in block:
        if isinstance(statement, Loop) and statement.is_branch:
            likelihood = _mean_trips(statement, known, 1)
            body = _block_cost(statement.body, target, types, known) if likelihood else Cost(0, 0)
            throughput += likelihood * body.throughput + target.cpu.jump_cycles
            latency += likelihood * body.latency + target.cpu.jump_cycles
        elif isinstance(statement, Loop):
            trips = _mean_trips(statement, known, 1)
            if statement.stop in known or statement.expected is not None:
                known[statement.counter] = int(trips // 2) * statement.stride
            body = _block_cost(statement.body, target, types, known)
            trip = body.throughput + target.cpu.jump_cycles
            throughput += trips * trip
            latency += trips * (body.latency if statement.variables else trip)
        elif isinstance(statement, Call):
            passed = tuple(known.get(a) if isinstance(a, int) else None for a in statement.args)
            callee = _kernel_cost(statement.callee, target, passed)
            throughput += callee.throughput + target.cpu.call_cycles
            latency += callee.latency + target.cpu.call_cycles
        else:
            args = statement.args
            if statement.type == INDEX and not statement.address and all(a in known for a in args):
                with suppress(ValueError):  # a shift that the middle trip never reaches
                    known[statement.id] = evaluate(statement, [known[a] for a in args])
            if instruction := target.instruction_in(statement, types):
                unit, cycles = target.timing(instruction)
                if instruction.c:  # the first half of a pair is no instruction of its own
                    work.update((unit, "issue"))
                ready[statement.id] = max((ready.get(a, 0) for a in args), default=0) + cycles
            elif statement.op == "mark":
                ready[statement.id] = ready.get(args[0], 0)
    own = _busiest(work, target)
    return Cost(throughput + own, latency + max(own, max(ready.values(), default=0)))


def _stretch_work(
    code: list[Move | Compute], closing: int, target: Target, types: dict[int, Type]
) -> Counter[str]:
    """Counts each unit's work in straight code, with `closing` more instructions after it.

    "dispatch" is the front end's cycles. "wait" is the cycles by which instructions come too soon
    after a slow one whose result they need.
    """
    units: list[str] = []
    ready: dict[int, float] = {}
    dispatch = group = 0
    wait = now = 0.0
    tick = 1 / target.cpu.issue
    for action in code:
        if isinstance(action, Move):
            if isinstance(action.to, Slot):
                units.append("store")
            elif not isinstance(action.source, Register):
                units.append("load")
        elif action.is_idle(types):
            continue
        else:
            node, (unit, latency) = action.node, target.timing(action.instruction)
            units.append(unit)
            for operand in action.operands:
                immediate = isinstance(operand, Constant) and not operand.type.is_vector
                if not (isinstance(operand, Register) or immediate):
                    units.append("load")
            for arg in node.args:
                if arg in ready:
                    wait += max(ready.pop(arg) - now, 0)
            if latency > 1:
                ready[node.id] = now + latency - 1
            if unit in target.cpu.microcoded:
                dispatch, group = dispatch + 1 + ceil(group / target.cpu.dispatch_group), -1
        group, now = group + 1, now + tick
    dispatch += ceil((group + closing) / target.cpu.dispatch_group)
    work = Counter(units)
    work.update(issue=round(now / tick) + closing, wait=round(wait), dispatch=dispatch)
    return work


def _control_instructions(action: Action | None) -> int:
    """Counts what closes a stretch: a counter's sum, and each fused comparison and jump."""
    if isinstance(action, LoopStart):
        return 1 if action.loop.is_branch else 0
    if isinstance(action, LoopEnd) and not action.start.loop.is_branch:
        return 3 if action.start.loop.predicate else 2
    return 0


def instruction_work(
    allocation: Allocation, target: Target, trips: Mapping[int, float]
) -> Counter[str]:
    """Counts the instructions for each unit, with spills and their wiping, and without callees.

    `trips` says how often each loop's body runs in all, by its counter.
    """
    work: Counter[str] = Counter(store=sum(allocation.slots.values()), issue=1)
    types, weights = allocation.kernel.types(), [1.0]
    stretch: list[Move | Compute] = []
    for action in (*allocation.code, None):
        if isinstance(action, Move | Compute):
            stretch.append(action)
        elif not isinstance(action, Deferred):
            closing = _control_instructions(action)
            for unit, count in _stretch_work(stretch, closing, target, types).items():
                work[unit] += round(count * weights[-1])
            stretch = []
            if isinstance(action, LoopStart):
                weights.append(trips[action.loop.counter])
            elif isinstance(action, LoopEnd):
                weights.pop()
    return work


def _likely_trips(kernel: Kernel) -> dict[int, float]:
    constants, trips = kernel.constants(), {}

    def visit(block: Block, times: float) -> None:
        for loop in block:
            if isinstance(loop, Loop):
                own = _mean_trips(loop, constants, _OPEN_TRIPS)
                trips[loop.counter] = times * own
                visit(loop.body, times * own)

    visit(kernel.body, 1)
    return trips


def allocated_cycles(allocation: Allocation, target: Target) -> float:
    """Prices the instructions themselves, to choose among schedules."""
    work = instruction_work(allocation, target, _likely_trips(allocation.kernel))
    # Units never overlap perfectly, so fewer instructions win among equal bottlenecks.
    cycles = _busiest(work, target) + (work["issue"] + work["store"]) / target.cpu.issue / 4
    cycles += work["wait"] * target.cpu.unhidden_wait
    if any(work[unit] for unit in target.cpu.microcoded):
        cycles += work["dispatch"]
    return cycles


def is_faster_in_c(kernel: Kernel) -> bool:
    """Tells whether a kernel only decides, from its counts, which kernels to call and how often.

    Compilers skip tests whose outcome follows from an earlier one, and keep counts in registers
    across calls. Such a kernel does no more to data than copy it, so it has nothing to wipe.
    """
    branches = (loop for loop in kernel.loops if loop.is_branch)
    return (
        bool(kernel.callees)
        and any(all(isinstance(s, Call) for s in branch.body) for branch in branches)
        and not any(buffer.role == "scratch" for buffer in kernel.locals)
        and operation_counts(kernel).keys() <= {"call", "load", "store"}
    )


def operation_counts(kernel: Kernel) -> dict[str, int]:
    """Counts the operations on data in a call, with one trip of a branch or an open loop."""
    constants = kernel.constants()

    def count(block: Block) -> Counter[str]:
        nodes = [s for s in block if isinstance(s, Node)]
        counts = Counter([node.op for node in nodes if node.op not in _FREE and node.type != INDEX])
        for statement in block if len(nodes) < len(block) else ():
            if isinstance(statement, Loop):
                trips = _trips(statement, constants)
                counts.update({op: n * trips for op, n in count(statement.body).items()})
            elif isinstance(statement, Call):
                counts["call"] += 1
        return counts

    return dict(sorted(count(kernel.body).items()))
