"""Links several builds of a set's kernels into one timing program.

Each build is a *side*, whose symbols end in its name. A kernel calls those of its own side.
"""

import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from generator import resources
from generator.emit.link import Linker, Unit
from generator.emit.printers.c import print_c
from generator.emit.printers.frame import FrameLayout, lay_out
from generator.emit.printers.nasm import print_nasm
from generator.ir import Buffer
from generator.passes.allocate.code import Allocation
from generator.targets import Target

from ..shell import run
from .jobs import Job
from .trace import NOISE, SHIFT, is_count

# One file compiles much faster than many. gcc must still not look from one kernel into another.
COMPILERS = {"gcc": ("-fno-ipa-ra", "-fno-ipa-icf"), "clang": ()}
_RUNS = 8
_HARNESS = Path(__file__).with_name("harness.c")


def _renamed(text: str, units: Sequence[Unit], side: str) -> str:
    return re.sub(rf"\b(?:{'|'.join(unit.symbol for unit in units)})\b", rf"\g<0>_{side}", text)


def _unwiped(allocation: Allocation, target: Target) -> FrameLayout:
    """This frame wipes its scratch and leaves its spills, as the C does. It is only ever timed."""
    frame = lay_out(allocation, target)
    return frame._replace(secret_start=min(frame.scratch.values(), default=frame.size))


def assemble(folder: Path, units: Sequence[Unit], side: str, wipes: bool = True) -> list[Path]:
    (folder / side).mkdir(parents=True, exist_ok=True)
    objects = []
    for unit in units:
        source = folder / side / f"{unit.kernel.name}.asm"
        text = print_nasm(unit, lay_out if wipes else _unwiped).text
        source.write_text(_renamed(text, [unit, *unit.callees.values()], side))
        objects.append(source.with_suffix(".o"))
        run("nasm", "-f", "elf64", "-o", objects[-1], source)
    return objects


def compile_c(folder: Path, units: Sequence[Unit], compiler: str) -> list[Path]:
    """Compiles the kernels with the flags of a generated Makefile."""
    shutil.copytree(resources.folder("runtime"), folder / "runtime", dirs_exist_ok=True)
    (folder / "config.h").write_text(
        "#define PREFIXED(name) name\n#define GNU_C 1\n"
        f"#define HAVE_{units[0].target.name.upper()} 1\n"
    )
    source = folder / compiler / "kernels.c"
    source.parent.mkdir(exist_ok=True)
    texts = (re.sub(r"\bc\d\w*", rf"\g<0>_{i}", print_c(u).text) for i, u in enumerate(units))
    source.write_text(_renamed("".join(texts), units, compiler))
    flags = "-std=c11", "-fPIC", "-O2", *COMPILERS[compiler]
    run(compiler, *flags, "-c", "-o", source.with_suffix(".o"), source)
    return [source.with_suffix(".o")]


def _array(name: str, data: bytes) -> str:
    text = "".join(f"\\{byte:o}" for byte in data)
    return f'_Alignas(64) const uint8_t {name}[{len(data)}] = "{text}";'


def _entry(job: Job, sides: Sequence[str]) -> str:
    kernel = job.unit.kernel
    kinds = ("b" if isinstance(p, Buffer) else "c" if is_count(p) else "w" for p in kernel.params)
    numbers = [size + count for size, count in zip(job.sizes, job.counts, strict=True)]
    return (
        f'{{"{kernel.name}", {int(kernel.result is not None)}, "{"".join(kinds)}", '
        f"{{{', '.join(map(str, numbers or [0]))}}}, "
        f"{{{', '.join(f'repeat_{job.unit.symbol}_{side}' for side in sides)}}}}},"
    )


def link(
    folder: Path, linker: Linker, jobs: Sequence[Job], sides: Mapping[str, Sequence[Path]]
) -> Path:
    """`sides` has each one's objects. The others' results must equal those of the first."""
    names = ", ".join(f'"{side}"' for side in sides)
    lines = [
        f"enum {{ SHIFT = {SHIFT} }};",
        f"static const char *const side_names[] = {{{names}}};",
        _array("noise", NOISE),
        *(_array(symbol, table.data) for table, (symbol, _) in linker.tables.items()),
        *(f"REPEAT({job.unit.symbol}_{side})" for job in jobs for side in sides),
        "static const struct job jobs[] = {",
        *(_entry(job, list(sides)) for job in jobs),
        "};",
    ]
    (folder / "jobs.h").write_text("\n".join(lines) + "\n")
    objects = [path for paths in sides.values() for path in paths]
    program = folder / "harness"
    run("gcc", "-O1", f"-DSIDES={len(sides)}", "-I", folder, "-o", program, _HARNESS, *objects)
    return program


def least_times(*command: str | Path) -> list[list[float]]:
    """Returns each job's least figures of several runs, since a disturbance outlasts a job."""
    runs = [[line.split() for line in run(*command).splitlines()] for _ in range(_RUNS)]
    return [
        [min(map(float, column)) for column in zip(*lines, strict=True)]
        for lines in zip(*runs, strict=True)
    ]
