"""`python -m bench.kernels [SET...]`: a table for each set, then a summary."""

import argparse
import json
import platform
import sys
import tempfile
from pathlib import Path

from generator import catalogue
from generator import spec as specs
from generator.choice import Chooser
from generator.emit.link import Linker, Unit
from generator.errors import InputError
from generator.families import family_of
from generator.passes.cost import is_faster_in_c
from generator.progress import Progress
from generator.targets import TARGETS

from ..host import X86_TARGETS, missing_features
from ..report import cpu_model
from ..shell import ROOT, UsageError, exit_status, say
from . import program, report
from .jobs import plan
from .report import Row

# The default sets, each with the kernels in which its compared operations spend most time.
_MCELIECE = (
    *("fft", "syndrome", "berlekamp_massey"),
    *("batch_syndromes", "batch_berlekamp_massey", "clear_panel"),
)
_HFE = ("output_map", "evaluate_bytes")
HEADLINES = {
    "gf2_127": ("mul", "sqr", "inv", "mul_many", "roots_product"),
    "gf2_457": ("mul", "sqr", "inv"),
    "mceliece348864": (*_MCELIECE, "encode"),
    "mceliece6688128": (*_MCELIECE, "encode"),
    "roots_184_33": ("roots_product",),
    "roots_174_513": ("roots_product",),
    "gemss128": ("roots_square_sparse", *_HFE),
    "redgemss128": ("roots_product", *_HFE),
    "gf31_18": ("mul",),
    "gf31_20_by_20": ("eliminate",),
    "amns300_32": ("mul",),
    "brainpool256": ("mul",),
}


def load(name: str) -> specs.Spec:
    own = ROOT / "bench" / "specs" / f"{name}.toml"
    return catalogue.load(str(own) if own.exists() else name)


def kernels_of(spec: specs.Spec) -> Linker:
    """Those of the best target that has assembly and that this CPU runs."""
    family = family_of(spec, Progress())
    targets = [TARGETS[name] for name in family.spec.output.targets]
    usable = [t for t in targets if t.name in X86_TARGETS and not missing_features(t.name)]
    if not usable:
        raise UsageError(f"{spec.name} has no assembly that this CPU runs; choose another set")
    linker = Linker(spec.output.prefix, Progress())
    linker.add(family.variant(usable[-1], Chooser(spec, usable[-1])).kernels, usable[-1])
    return linker


def _wipes_spills(unit: Unit) -> bool:
    allocation = unit.compiled.allocation
    return bool(allocation and allocation.spills) or any(map(_wipes_spills, unit.callees.values()))


def measure(name: str, linker: Linker, folder: Path) -> list[Row]:
    jobs, left_out = plan(linker.units)
    for skipped, reason in left_out.items():
        say(f"{name}: {skipped} is not timed, as {reason}")
    sides = {"asm": program.assemble(folder, linker.units, "asm")}
    sides["unwiped"] = program.assemble(folder, linker.units, "unwiped", wipes=False)
    sides |= {c: program.compile_c(folder, linker.units, c) for c in program.COMPILERS}
    figures = program.least_times(program.link(folder, linker, jobs, sides))
    rows = []
    for job, (cycle, assembly, unwiped, *times) in zip(jobs, figures, strict=True):
        kernel = job.unit.kernel
        rows.append(
            Row(
                set=name,
                kernel=kernel.name,
                counts={p.name: n for p, n in zip(kernel.params, job.counts, strict=True) if n},
                assembly=assembly,
                c=dict(zip(program.COMPILERS, times, strict=True)),
                floor=job.floor * cycle,
                busiest=job.busiest,
                cycle=cycle,
                unwiped=unwiped if _wipes_spills(job.unit) else None,
                guessed=job.guessed,
                default="C" if is_faster_in_c(kernel) else "asm",
            )
        )
    return rows


def bench(arguments: argparse.Namespace) -> None:
    chosen = [load(name) for name in arguments.sets or HEADLINES]
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise UsageError("the assembly needs x86-64 Linux")
    print(f"CPU: {cpu_model()}\nTime-stamp ticks for one call.")
    rows: list[Row] = []
    for spec in chosen:
        say(f"{spec.name}: generating and compiling")
        with tempfile.TemporaryDirectory() as folder:
            own = measure(spec.name, kernels_of(spec), Path(folder))
        for missing in sorted({*HEADLINES.get(spec.name, ())} - {row.kernel for row in own}):
            say(f"{spec.name}: the headline kernel {missing} was not timed; see HEADLINES")
        print("", *report.table(own), sep="\n", flush=True)
        rows += own
    print("", *report.summary(rows, HEADLINES), sep="\n")
    if arguments.json:
        arguments.json.parent.mkdir(parents=True, exist_ok=True)
        results = {"cpu": cpu_model(), "kernels": [row._asdict() for row in rows]}
        arguments.json.write_text(json.dumps(results, indent=1) + "\n")


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m bench.kernels",
        description="Time each kernel's assembly against its C, and against its floor.",
    )
    parser.add_argument("sets", nargs="*", metavar="SET", help="shipped sets or spec files")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")

    def command() -> int:
        try:
            bench(parser.parse_args(argv))
        except InputError as error:
            raise UsageError(str(error)) from None
        return 0

    return exit_status(command)


if __name__ == "__main__":
    sys.exit(main())
