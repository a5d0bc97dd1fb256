"""Links our library and its peers into one harness program, and runs it.

A harness sees our header, PREFIX, a SIZE_* macro for each size in the manifest, and a HAVE_* macro
for each operation to time. harness/timing.h describes what it prints.
"""

import tempfile
from pathlib import Path

from . import own_programs
from .case import Case
from .library import Library
from .older_targets import both_sides, dispatch
from .results import Measurement, summarise
from .shell import run, say

HARNESSES = Path(__file__).with_name("harness")
COMPILERS = {".c": "cc", ".cpp": "g++"}


def measure(case: Case, library: Library, operations: list[str]) -> Measurement:
    peers = case.peers()
    source = HARNESSES / case.source
    defines = {
        "PREFIX": library.prefix,
        "MACRO_PREFIX": library.prefix.upper(),
        **{f"SIZE_{name.upper()}": str(size) for name, size in library.sizes.items()},
        **{f"HAVE_{operation.upper()}": "1" for operation in operations},
        **case.defines,
    }
    say(f"{case.name}: timing {', '.join(operations)}")
    with tempfile.TemporaryDirectory(prefix="fieldsmith-bench-") as scratch:
        program = Path(scratch) / f"time-{library.name}"
        sides = both_sides(library, case.target, Path(scratch)) if case.target else []
        if case.limit:
            sides.append(dispatch(library, case.limit, Path(scratch) / "ours.o"))
        run(
            *(COMPILERS[source.suffix], "-O2", "-march=native", "-o", program),
            *(f"-D{name}={value}" for name, value in defines.items()),
            *(
                "-D_GNU_SOURCE",
                "-include",
                library.header,
                f"-I{library.folder}",
                source,
                *sides,
                library.archive,
            ),
            *(flag for peer in peers for flag in peer.flags),
        )
        output = run(program)
    if case.rivals:
        output += own_programs.rounds(case, library, operations)
    return summarise(case.name, output, case.goals, {peer.name: peer.version for peer in peers})
