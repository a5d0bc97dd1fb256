"""Proves the IR of a field of long elements in several processes, each taking whole targets.

A process starts by regenerating the output. That pays only where a proof takes seconds.
"""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

from ..generate import generate
from ..progress import Progress
from .contents import Contents
from .output import OutputFolder, spec_of
from .proof.prover import Outcome, Prover

_LONG_ELEMENT = 512  # bytes


@cache
def _prover(folder: Path) -> Prover:
    library = generate(spec_of(folder)).library
    return Prover(OutputFolder(folder, Contents(library.files())), library)


def _outcomes(folder: Path, target: str) -> dict[str, Outcome | None]:
    prover = _prover(folder)
    kept = set(prover.library.kept_units())
    units = prover.library.parts[target].units
    return {name: prover.of_ir(target, name) for name, unit in units.items() if unit in kept}


def _end_with_parent() -> None:
    """Makes a worker stop quietly on an interrupt, and at once if its parent is killed."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def watch() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _pool(processes: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _end_with_parent)


def prove_ahead(folder: Path, prover: Prover, progress: Progress) -> None:
    """Tells the prover the outcomes for each target that has a good part of its kernels itself."""
    library = prover.library
    owners = [unit.target.name for unit in library.linker.units]
    targets = [
        name for name, part in library.parts.items() if 4 * owners.count(name) > len(part.units)
    ]
    processes = min(len(targets), os.cpu_count() or 1)
    if processes < 2 or library.family.sizes().get("element", 0) < _LONG_ELEMENT:
        return
    progress(f"proving {', '.join(targets)} in {processes} processes")
    with _pool(processes) as pool:
        for target, found in zip(
            targets, pool.map(partial(_outcomes, folder), targets), strict=True
        ):
            for name, outcome in found.items():
                prover.remember(target, name, outcome)
