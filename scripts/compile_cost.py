"""Prints what compiling each file of a generated folder costs, with the dearest first.

Usage: compile_cost.py FOLDER [FLAGS ...]

Each FLAGS is one build; the default is "-O0 -g" and "-O2". CC and NASM are honoured. The columns,
with tabs between them, are CPU seconds, peak MiB, lines, the build and the file.
"""

import os
import shlex
import sys
import tempfile
from pathlib import Path


def measure(command: list[str]) -> tuple[float, float]:
    """CPU seconds and peak MiB of a command, with the programs that it runs."""
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    if status:
        sys.exit(f"failed: {shlex.join(command)}")
    unit = 1 if sys.platform == "darwin" else 1024
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 2**20


def main(arguments: list[str]) -> None:
    if not arguments or not Path(arguments[0], "manifest.json").is_file():
        sys.exit(__doc__)
    folder = Path(arguments[0])
    cc, nasm = (shlex.split(os.environ.get(tool.upper(), tool)) for tool in ("cc", "nasm"))
    jobs = [("nasm", [*nasm, "-f", "elf64"], path) for path in folder.glob("src/*/*.asm")]
    for flags in arguments[1:] or ("-O0 -g", "-O2"):
        command = [*cc, "-std=c11", *shlex.split(flags), "-c"]
        jobs += [
            (flags, command, path) for path in (*folder.glob("src/**/*.c"), *folder.glob("*.c"))
        ]
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            (*measure([*command, str(path), "-o", f"{scratch}/file.o"]), build, path)
            for build, command, path in jobs
        ]
    for seconds, memory, build, path in sorted(rows, reverse=True):
        lines = path.read_bytes().count(b"\n")
        print(f"{seconds:.2f}\t{memory:.0f}\t{lines}\t{build}\t{path.relative_to(folder)}")


if __name__ == "__main__":
    main(sys.argv[1:])
