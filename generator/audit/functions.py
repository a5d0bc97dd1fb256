"""Sums up the verdicts on files as one for each public function and target."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..emit.library import Library
from ..interface import Function
from .output import OutputFolder
from .proof.prover import Prover

_SOUND = ("proved", "matched")
_WORST_FIRST = ("FAILED", "unchecked", "sampled")
_PLAIN_DRIVER = "; the C that checks its sizes and gives it work space is only compared"


class FunctionVerdict(NamedTuple):
    """The status is "proved" or "matched", or else that of the worst file that it needs."""

    function: str
    target: str
    status: str
    reason: str


class FunctionReport:
    """`files` gives the status of each path in the folder, and the reason for it."""

    def __init__(
        self,
        output: OutputFolder,
        library: Library,
        prover: Prover | None,
        files: Mapping[str, tuple[str, str]],
    ) -> None:
        self.output, self.library, self.prover, self.files = output, library, prover, files
        self._units = {unit.symbol: unit for unit in library.linker.units}
        # The header, the dispatch, the tables, the runtime and the build files serve any function.
        self._shared = [
            path
            for path, (status, _) in files.items()
            if status != "ignored"
            and not output.kernel_file(path)
            and not path.startswith(("ir/", "test/"))
        ]

    def verdicts(self) -> Iterator[FunctionVerdict]:
        for function in self.library.family.kept_functions().values():
            for target in self.library.parts:
                yield FunctionVerdict(function.name, target, *self._judge(function, target))

    def _paths(self, function: Function, target: str) -> list[str]:
        """Lists the files on which a function depends, in a build with assembly or without."""
        needed = self.library.run_by(function, target)
        kernels = (self._units[symbol].kernel.name for symbol in needed & self._units.keys())
        files = {self.output.linked(target, name, s).path for name in kernels for s in ("asm", "c")}
        return [*sorted(files), *self._shared]

    def _judge(self, function: Function, target: str) -> tuple[str, str]:
        doubts = [(*self.files[path], path) for path in self._paths(function, target)]
        doubts = [doubt for doubt in doubts if doubt[0] not in _SOUND]
        if doubts:
            status, reason, path = min(doubts, key=lambda doubt: _rank(doubt[0]))
            return status, f"{path}: {reason}"
        part = self.library.parts[target]
        kernels = {driver.function: driver.kernel.name for driver in part.variant.plain_drivers}
        if not (part.is_kernel(function) or function.name in kernels):
            return "matched", "it runs a driver in C, which is compared but not proved"
        name = kernels.get(function.name, function.name)
        outcome = self.prover.of_function(target, name) if self.prover else None
        if outcome is None:
            return "matched", "its kernels equal their IR, for which there is no proof"
        if outcome.result == "wrong":
            return "FAILED", f"it is not {outcome.statement}: {outcome.why}"
        if outcome.result == "unproved":
            return "matched", f"its kernels equal their IR; not proved: {outcome.why}"
        return "proved", outcome.statement + (_PLAIN_DRIVER if function.name in kernels else "")


def _rank(status: str) -> int:
    return _WORST_FIRST.index(status) if status in _WORST_FIRST else len(_WORST_FIRST)


def function_lines(verdicts: Sequence[FunctionVerdict]) -> list[str]:
    names = max(len(verdict.function) for verdict in verdicts)
    targets = max(len(verdict.target) for verdict in verdicts)
    return [
        f"{v.status:<8} {v.function:<{names}}  {v.target:<{targets}}  {v.reason}" for v in verdicts
    ]


def function_summary(verdicts: Sequence[FunctionVerdict]) -> str:
    """Counts the functions that are proved on every target, and names the others."""
    proved = Counter(verdict.function for verdict in verdicts if verdict.status == "proved")
    every = Counter(verdict.function for verdict in verdicts)
    others = [name for name in every if proved[name] < every[name]]
    count = f"{len(every) - len(others)} of {len(every)} functions proved on every target"
    return f"{count}; not {', '.join(others)}" if others else count
