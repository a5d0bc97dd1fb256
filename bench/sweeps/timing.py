"""Builds every point of a sweep, and then runs their timing programs in turns."""

import math
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..own_programs import FEWEST_TURNS, parse
from ..shell import BenchError, run, say
from . import Sweep
from .steps import Curves


def _build(sweep: Sweep, value: int, folder: Path) -> Path:
    say(f"{sweep.title}: building {sweep.parameter} = {value}")
    spec, output = folder / f"at_{value}.toml", folder / f"at_{value}"
    spec.write_text(sweep.spec.format(value) + "\n")
    command = Path(sys.executable).with_name("fieldsmith")
    run(command, "gen", spec, "--target", sweep.target, "-o", output)
    run("make", "-C", output, "check", "build/bench")
    return output / "build" / "bench"


def measure(sweep: Sweep, folder: Path) -> Curves:
    """Each figure is the least of the turns' medians, since other work only ever adds time."""
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        programs = list(pool.map(lambda value: _build(sweep, value, folder), sweep.points))
    say(f"{sweep.title}: timing")
    curves = {operation: dict.fromkeys(sweep.points, math.inf) for operation in sweep.growth}
    for _ in range(FEWEST_TURNS):
        for value, program in zip(sweep.points, programs, strict=True):
            target, timings = parse(run(program, *curves))
            if target != sweep.target:
                raise BenchError(f"this sweep is for {sweep.target}, but the CPU runs {target}")
            for name, ticks in timings.items():
                curves[name][value] = min(curves[name][value], ticks)
    return curves
