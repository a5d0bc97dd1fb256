"""Compiles an output folder with its own Makefile, and runs what that builds."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .emit.folder import Destination, write_files
from .errors import CheckError, InputError
from .progress import Progress

_NOTICE = "notice: "
_TURNS = 3


def _gnu_make() -> str:
    """Returns the command of GNU make, which the BSDs call gmake."""
    found = [path for name in ("make", "gmake", "gnumake") if (path := shutil.which(name))]
    for path in found:
        answer = subprocess.run(
            [path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
        if b"GNU Make" in answer.stdout:
            return os.path.abspath(path)
    problem = f"{found[0]}: this is not GNU make" if found else "make: not found"
    raise InputError(
        f"{problem}, and compiling needs GNU make.\n"
        "Install it as make or gmake. `fieldsmith gen` writes the sources without it."
    )


def require_tools() -> None:
    _gnu_make()
    try:
        compiler = (shlex.split(os.environ.get("CC", "")) or ["cc"])[0]
    except ValueError as error:
        raise InputError(f"CC: {str(error).lower()}.\nSet it to a command, such as gcc.") from None
    if shutil.which(compiler) is None:
        raise InputError(
            f"{compiler}: not found, and compiling needs it.\n"
            "Install gcc or clang, or set CC. `fieldsmith gen` writes the sources without it."
        )


def shared_library(folder: Path, name: str) -> Path:
    suffix = {"darwin": "dylib", "win32": "dll", "cygwin": "dll"}.get(sys.platform, "so")
    return folder / "build" / f"lib{name}.{suffix}"


def _run(command: list[str], folder: Path, failure: str, progress: Progress, activity: str) -> str:
    # An outer make's flags and job server are not meant for this one.
    environment = {
        k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")
    }
    progress(activity)
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            output, _ = process.communicate()
        except KeyboardInterrupt:
            # The pipe closes once make's compilers have ended too, and the folder is at rest.
            process.terminate()
            process.communicate()
            raise
    if process.returncode:
        last = "\n".join(output.splitlines()[-20:])
        raise CheckError(f"{failure} (status {process.returncode}):\n{last}")
    return output


def make(folder: Path, goal: str, progress: Progress) -> None:
    command = [_gnu_make(), "-s", f"-j{os.cpu_count() or 1}", goal]
    output = _run(command, folder, "compiling failed", progress, "compiling")
    progress.notices += [line for line in output.splitlines() if line.startswith(_NOTICE)]


def _build_and_test(folder: Path, progress: Progress) -> str:
    make(folder, "all", progress)
    return self_test(folder, progress)


def self_test(folder: Path, progress: Progress) -> str:
    selftest = str(folder.absolute() / "build" / "selftest")
    try:
        return _run([selftest], folder, "the self-test failed", progress, "self-testing")
    except OSError as error:
        raise InputError(
            f"the self-test cannot run on this machine: {error.strerror}.\n"
            "If CC is a cross compiler, use `fieldsmith gen` and then `make` in the folder."
        ) from None


def build(destination: Destination, files: Mapping[str, bytes], progress: Progress) -> str:
    """Returns the self-test's report. The new output replaces the old only once it has passed."""
    destination.check(files, products=["build/selftest"])
    destination.stage_for_building(files)
    report = _build_and_test(destination.stage, progress)
    destination.install(files)
    return report


class Timings(NamedTuple):
    target: str
    figures: dict[str, list[str]]  # nanoseconds and ticks, by operation


def time_once(folder: Path, operations: Sequence[str], progress: Progress) -> Timings:
    """Runs a folder's timing program on these operations, or with none on all."""
    command = [str(folder / "build" / "bench"), *operations]
    target, *rows = _run(command, folder, "timing failed", progress, "timing").splitlines()
    return Timings(target, {name: rest for name, *rest in (row.split("\t") for row in rows)})


def measure(outputs: Sequence[Mapping[str, bytes]], progress: Progress) -> list[Timings]:
    """Builds the timing programs aside. Rivals run in turns, and each keeps its best figures."""
    with tempfile.TemporaryDirectory(prefix="fieldsmith-") as name:
        folders = [Path(name, str(i)) for i in range(len(outputs))]
        for folder, files in zip(folders, outputs, strict=True):
            write_files(folder, files)
            _build_and_test(folder, progress)
            make(folder, "build/bench", progress)
        best: dict[Path, Timings] = {}
        for folder in folders * (_TURNS if folders[1:] else 1):
            target, latest = time_once(folder, (), progress)
            figures = best.setdefault(folder, Timings(target, {})).figures
            for operation, new in latest.items():
                figures[operation] = min(
                    figures.get(operation, new), new, key=lambda f: float(f[0])
                )
    return list(best.values())
