"""From a harness's raw rounds to ratios.

A busy machine slows both sides of a round alike. So the ratio is taken within each round, and the
median of those is reported: it is steadier than the ratio of two medians.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import median

OURS = "ours"


@dataclass(frozen=True)
class Row:
    operation: str
    ticks: dict[str, float]
    """The median for each side, ours included."""
    fastest_peer: str
    ratio: float
    goal: float
    ratios: dict[str, float]
    """Each peer's time over ours."""

    @property
    def met(self) -> bool:
        """Without a goal: whether ours is the faster."""
        return self.ratio >= (self.goal or 1)

    @property
    def verdict(self) -> str:
        words = ("short", "met") if self.goal else ("slower", "faster")
        return words[self.met]


@dataclass(frozen=True)
class Measurement:
    name: str
    target: str
    peer_versions: dict[str, str]
    rows: list[Row]
    notes: tuple[str, ...] = ()
    """Further figures from the harness, each with the published one in parentheses."""
    figures: dict[str, float] = field(default_factory=dict)
    """What the harness measured beside times."""

    def row(self, operation: str) -> Row:
        return next(row for row in self.rows if row.operation == operation)

    def cycles(self, operation: str, side: str = OURS) -> float:
        """Gives core cycles, if the harness measured the rate of the clock."""
        return self.row(operation).ticks[side] / self.figures["ticks_per_cycle"]


def compare(operation: str, rounds: dict[str, list[float]], goal: float) -> Row:
    ratios = {
        side: median(theirs / ours for theirs, ours in zip(ticks, rounds[OURS], strict=True))
        for side, ticks in rounds.items()
        if side != OURS
    }
    fastest = min(ratios, key=ratios.__getitem__)
    medians = {side: median(ticks) for side, ticks in rounds.items()}
    return Row(operation, medians, fastest, ratios[fastest], goal, ratios)


def summarise(
    name: str, output: str, goals: dict[str, float], peer_versions: dict[str, str]
) -> Measurement:
    target = "unknown"
    figures = {}
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for line in output.splitlines():
        match line.split():
            case ["target", in_use]:
                target = in_use
            case ["figure", what, number]:
                figures[what] = float(number)
            case ["round", operation, *side, ticks]:
                samples[operation][" ".join(side)].append(float(ticks))
    # A harness may time an operation in several ways, as OPERATION/WAY.
    rows = [compare(name, rounds, goals[name.split("/")[0]]) for name, rounds in samples.items()]
    notes = (line.removeprefix("note ") for line in output.splitlines() if line.startswith("note "))
    return Measurement(name, target, peer_versions, rows, tuple(notes), figures)
