"""Finds the steps of a sweep that the growth of its work does not explain."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from generator.columns import aligned

from ..report import format_ticks
from . import Sweep

TOLERANCE = 1.25

# Ticks, by operation and then by the parameter's value.
Curves = Mapping[str, Mapping[int, float]]


class Step(NamedTuple):
    start: int
    end: int
    factor: float


def cliffs(curve: Mapping[int, float], growth: float) -> list[Step]:
    """Where the time rises by more than the work does, or falls, beyond the tolerance."""
    steps = (Step(a, b, curve[b] / curve[a]) for a, b in pairwise(sorted(curve)))
    return [
        step
        for step in steps
        if not 1 / TOLERANCE <= step.factor <= TOLERANCE * (step.end / step.start) ** growth
    ]


def table(sweep: Sweep, curves: Curves) -> str:
    cells = [[sweep.parameter, *curves]]
    cells += [[str(x), *(format_ticks(c[x]) for c in curves.values())] for x in sweep.points]
    steps = [
        f"Step in {operation}: {step.factor:.2f} times from {step.start} to {step.end}"
        for operation, curve in curves.items()
        for step in cliffs(curve, sweep.growth[operation])
    ]
    return "\n".join(
        [f"{sweep.title}, on {sweep.target}", *aligned(cells, right=slice(1, None)), *steps]
    )
