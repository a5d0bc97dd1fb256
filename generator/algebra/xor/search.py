"""How the two searching efforts spend their steps.

Both build several starting networks, for the matrix and for its transpose, and improve the best by
a random walk. The walk alternates between a network and its transpose: moves act on sums, and the
sums of the transpose are the forks of the original, so each side reaches what the other cannot.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from random import Random

from ..bitmatrix import transpose
from .network import Network
from .paar import paar
from .peel import peel
from .walk import Chance, walk

Progress = Callable[[float], None]

_QUICK_STEPS = 200
_QUICK_GATES = 300  # Past this, so short a walk finds too little to pay for its tables.

_WORK = 320_000_000  # For a thorough walk, in visits to a signal.
_FIELD_SIZES = (8, 4, 2, 1)  # The candidates kept at each stage. The stages share the work evenly.
_LARGE = 50_000  # Entries, from which a matrix gets few starting networks.


def quick(rows: Sequence[int], columns: int, baseline: Network) -> Network:
    """Returns the better of two starting networks, after one short walk on each side."""
    start = min(baseline, peel(rows, columns, 2, 0.8), key=_size)
    if _size(start) > _QUICK_GATES:
        return start
    return _credited(_round(start, _QUICK_STEPS, 0.0, Random(0).random), start)


def thorough(rows: Sequence[int], columns: int, baseline: Network, progress: Progress) -> Network:
    """Holds a tournament: every candidate walks, and the better half goes on."""
    starts = _starts(rows, columns, baseline, lambda done: progress(done / 2))
    field = [_Candidate(start, start, start) for start in starts]
    steps, rounds = _plan(min(starts, key=_size))
    floor = lower_bound(rows)
    chance = Random(0).random
    for stage, size in enumerate(_FIELD_SIZES):
        # With too few rounds for a whole field, the last stages get them all.
        share = rounds // (len(_FIELD_SIZES) - stage) // size
        rounds -= share * size
        if share:
            field = sorted(field, key=lambda candidate: _size(candidate.best))[:size]
        for turn in range(share * len(field)):
            candidate = field[turn % len(field)]
            candidate.advance(steps, chance)
            if _size(candidate.best) == floor:
                return _credited(candidate.best, candidate.start)
            progress(0.5 + (stage + turn / (share * len(field))) / len(_FIELD_SIZES) / 2)
    winner = min(field, key=lambda candidate: _size(candidate.best))
    return _credited(winner.best, winner.start)


def lower_bound(rows: Sequence[int]) -> int:
    """Counts the different rows with two terms or more, since each needs a gate of its own."""
    return len({row for row in rows if row.bit_count() > 1})


@dataclass
class _Candidate:
    start: Network
    current: Network
    best: Network

    def advance(self, steps: int, chance: Chance) -> None:
        # At this rate the network carries only a gate or two too many, whatever its size.
        self.current = _round(self.current, steps, 0.2 / _size(self.current), chance)
        self.best = min(self.best, self.current, key=_size)


def _starts(
    rows: Sequence[int], columns: int, baseline: Network, progress: Progress
) -> list[Network]:
    """Returns Paar's networks and the shortest from greedy elimination.

    Paar's stay even when they are longer, because the walk often takes them further.
    """
    if len(rows) * columns >= _LARGE:
        return [baseline, peel(rows, columns, 4, 0.8, progress)]
    flipped = transpose(rows, columns)
    paars = [baseline, _from_transpose(paar(flipped, len(rows)))]
    peeled = []
    settings = list(product((2, 3, 5), (0.5, 0.75, 0.9)))
    for done, (least_gain, greed) in enumerate(settings, 1):
        method = partial(peel, least_gain=least_gain, greed=greed)
        peeled += [method(rows, columns), _from_transpose(method(flipped, len(rows)))]
        progress(done / len(settings))
    return paars + sorted(peeled, key=_size)[: _FIELD_SIZES[0] - len(paars)]


def _plan(network: Network) -> tuple[int, int]:
    """Returns the steps on each side in one round, and the number of rounds."""
    gates = _size(network)
    steps = 200 + 10 * gates
    width = max(network.inputs, len(network.outputs))
    step_cost = (100 + gates + width) * (1 + width // 300)  # a new value is tried against each
    enough = 32 + 5 * gates  # small networks settle long before the work is spent
    return steps, min(enough, _WORK // (2 * steps * step_cost))


def _round(network: Network, steps: int, uphill: float, chance: Chance) -> Network:
    """Walks on the transpose, then settles on the original with no uphill moves."""
    return walk(walk(network.transposed(), steps, uphill, chance).transposed(), steps, 0.0, chance)


def _from_transpose(network: Network) -> Network:
    return replace(network.transposed(), method=f"{network.method} on the transpose")


def _credited(result: Network, start: Network) -> Network:
    if _size(result) >= _size(start):
        return start
    return replace(result, method=f"{start.method}, then local search")


def _size(network: Network) -> int:
    return len(network.gates)
