"""Builds a set under several tunings, and times them against each other."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from .. import toolchain
from ..emit.folder import write_files
from ..generate import Generated
from ..progress import Progress

NOISE = 0.03
"""Moving the same code to another address changes its time by up to about this much."""
_TURNS = 5


class Times(NamedTuple):
    """One operation's nanoseconds in each turn, for the holder of the title and its challenger."""

    holder: list[float]
    challenger: list[float]

    @property
    def ratio(self) -> float:
        return min(self.challenger) / min(self.holder)

    @property
    def is_clear_gain(self) -> bool:
        """Tells whether the challenger is faster by more than the noise, and won every turn."""
        turns = zip(self.holder, self.challenger, strict=True)
        return self.ratio < 1 - NOISE and all(new < old for old, new in turns)


def challenger_wins(results: Collection[Times]) -> bool:
    """Weighs the clear gains against every loss above the noise. All operations count alike."""
    ratios = [times.ratio for times in results if times.is_clear_gain or times.ratio > 1 + NOISE]
    return bool(ratios) and geometric_mean(ratios) < 1 - NOISE


class Contestant(NamedTuple):
    generated: Generated
    folder: Path


class Arena:
    """Builds timing programs in a scratch folder. A kernel that they share is compiled once."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        self._folder, self._progress, self._entered = folder, progress, 0
        self._objects: dict[tuple[str, bytes], Path] = {}

    def enter(self, generated: Generated) -> Contestant:
        self._entered += 1
        folder, files = self._folder / str(self._entered), generated.library.files()
        write_files(folder, files)
        stems = {f"src/{u.target.name}/{u.kernel.name}" for u in generated.library.kept_units()}
        kernels = [(path, files[path]) for path in files if path.rpartition(".")[0] in stems]
        objects = {
            kernel: folder / f"build/{kernel[0].removeprefix('src/')}.o" for kernel in kernels
        }
        # The objects must be newer than the record of the flags, or make would build them again.
        toolchain.make(folder, "build/settings", self._progress)
        for kernel, path in objects.items():
            if kernel in self._objects:
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(self._objects[kernel].read_bytes())
        toolchain.make(folder, "build/bench", self._progress)
        self._objects |= {kernel: path for kernel, path in objects.items() if path.exists()}
        return Contestant(generated, folder)

    def self_test(self, contestant: Contestant) -> None:
        toolchain.make(contestant.folder, "build/selftest", self._progress)
        toolchain.self_test(contestant.folder, self._progress)

    def time(self, contestant: Contestant, operations: Sequence[str] = ()) -> toolchain.Timings:
        picked = [operation.partition(",")[0] for operation in operations]
        return toolchain.time_once(contestant.folder, picked, self._progress)

    def match(
        self, holder: Contestant, challenger: Contestant, operations: Sequence[str]
    ) -> dict[str, Times]:
        """Times both in turns. It stops as soon as the challenger has no clear gain left."""
        results: dict[str, Times] = {}
        for _ in range(_TURNS):
            old, new = (self.time(one, operations).figures for one in (holder, challenger))
            for operation in (name for name in old if name in new):
                times = results.setdefault(operation, Times([], []))
                times.holder.append(max(float(old[operation][0]), 0.05))
                times.challenger.append(max(float(new[operation][0]), 0.05))
            if not any(times.is_clear_gain for times in results.values()):
                break
        return results


def function_timed(operation: str, functions: Collection[str]) -> str | None:
    """Finds the function in the name of a timing, such as "mul in a chain" or "gamma_3"."""
    word = re.split("[ ,]", operation)[0]
    return next((name for name in (word, re.sub(r"_\d+$", "", word)) if name in functions), None)
