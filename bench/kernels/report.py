"""The table of each set, and the summary of all."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import geometric_mean
from typing import NamedTuple

from generator.columns import aligned

from ..report import format_ticks

_MARGIN = 1.03
_LOSSES_SHOWN = 8


class Row(NamedTuple):
    """Times are ticks for one call."""

    set: str
    kernel: str
    counts: dict[str, int]
    assembly: float
    c: dict[str, float]  # by compiler
    floor: float
    busiest: str
    cycle: float
    unwiped: float | None  # the assembly if it left its spills on the stack; None if it has none
    guessed: bool
    default: str  # "asm" or "C": what a build takes

    @property
    def ratio(self) -> float:
        """The faster compiler's time over the assembly's."""
        return min(self.c.values()) / self.assembly

    def beats(self, ours: float, theirs: float) -> bool:
        """By more than 3%, and by more than the cycle that placement alone gives or takes."""
        return theirs > max(ours * _MARGIN, ours + 1.2 * self.cycle)

    @property
    def loses_to_both(self) -> bool:
        return self.beats(max(self.c.values()), self.assembly)

    @property
    def remarks(self) -> str:
        """Says what bears on a loss. Wiping does if the loss to some compiler goes with it."""
        wiping = self.unwiped is not None and any(
            self.beats(time, self.assembly) and not self.beats(time, self.unwiped)
            for time in self.c.values()
        )
        found = {
            "C is the default": self.default == "C",
            "wiping is the difference": wiping,
            "guessed counts": self.guessed,
        }
        return ", ".join(remark for remark, holds in found.items() if holds)


def table(rows: Sequence[Row]) -> Iterator[str]:
    compilers = list(rows[0].c)
    figures = ["asm", *compilers, "C/asm", "floor", "asm/floor"]
    cells = [["set", "kernel", *figures, "busiest", "remarks"]]
    for row in rows:
        counts = ", ".join(f"{name}={n}" for name, n in row.counts.items())
        cells.append(
            [
                row.set,
                f"{row.kernel}({counts})" if counts else row.kernel,
                *map(format_ticks, (row.assembly, *row.c.values())),
                f"{row.ratio:.2f}",
                format_ticks(row.floor),
                f"{row.assembly / row.floor:.2f}",
                row.busiest,
                row.remarks,
            ]
        )
    yield from aligned(cells, right=slice(2, -2))


def _score(name: str, rows: Sequence[Row], times: Sequence[float]) -> str:
    pairs = list(zip(rows, times, strict=True))
    wins = sum(row.beats(row.assembly, time) for row, time in pairs)
    losses = sum(row.beats(time, row.assembly) for row, time in pairs)
    mean = geometric_mean(time / row.assembly for row, time in pairs)
    return (
        f"Against {name}: assembly wins {wins}, C wins {losses}, {len(rows) - wins - losses} tie; "
        f"C takes {mean:.2f} times as long (geometric mean)."
    )


def summary(rows: Sequence[Row], headlines: Mapping[str, Sequence[str]]) -> Iterator[str]:
    cycles = [row.cycle for row in rows]
    yield f"{len(rows)} kernels. A win is by over 3% and over a core cycle."
    yield f"A core cycle took {min(cycles):.2f} to {max(cycles):.2f} ticks."
    for compiler in rows[0].c:
        yield _score(compiler, rows, [row.c[compiler] for row in rows])
    yield _score("the faster of them", rows, [min(row.c.values()) for row in rows])
    yield _score("the slower of them", rows, [max(row.c.values()) for row in rows])
    both = sorted((row for row in rows if row.loses_to_both), key=lambda row: row.ratio)
    kept = sum(row.default == "asm" for row in both)
    yield f"The assembly loses to both in {len(both)}, and is the default in {kept} of those."
    if both:
        yield from ("", "Losses to both:", *table(both))
    others = (row for row in rows if not row.loses_to_both)
    if losses := [row for row in others if row.beats(min(row.c.values()), row.assembly)]:
        yield from ("", "The worst losses to one:")
        yield from table(sorted(losses, key=lambda row: row.ratio)[:_LOSSES_SHOWN])
    if shown := [row for row in rows if row.kernel in headlines.get(row.set, ())]:
        yield from ("", "Headline kernels:", *table(shown))
