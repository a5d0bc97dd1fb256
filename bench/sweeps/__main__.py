"""The command that runs the sweeps, prints their steps and plots them."""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path

from ..report import cpu_model
from ..shell import ROOT, UsageError, exit_status, refuse_unknown
from . import SWEEPS, chart, steps
from .timing import measure


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench.sweeps", description="Time unshipped specs along one parameter."
    )
    parser.add_argument("only", nargs="*", metavar="NAME", help=f"of {', '.join(SWEEPS)}")
    parser.add_argument("--at", type=int, nargs="+", metavar="VALUE", help="other points")
    parser.add_argument(
        "--folder", type=Path, default=ROOT / "build" / "sweeps", help="for builds and results"
    )
    return parser.parse_args(argv)


def sweep(arguments: argparse.Namespace) -> int:
    refuse_unknown("sweep", arguments.only, list(SWEEPS))
    chosen = {name: SWEEPS[name] for name in arguments.only or SWEEPS}
    if arguments.at:
        points = tuple(sorted(set(arguments.at)))
        if len(chosen) > 1 or len(points) < 2:
            raise UsageError("--at needs one sweep's name, and two or more values")
        chosen = {name: replace(one, points=points) for name, one in chosen.items()}
    results = {}
    for name, one in chosen.items():
        results[name] = measure(one, arguments.folder / name)
        print(steps.table(one, results[name]), end="\n\n", flush=True)
    plot = arguments.folder / "sweeps.svg"
    panels = [(chosen[name], curves) for name, curves in results.items()]
    plot.write_text(chart.svg(f"Time-stamp ticks on {cpu_model()}", panels))
    plot.with_suffix(".json").write_text(json.dumps(results, indent=2) + "\n")
    print(f"Plotted in {plot}, with the figures beside it")
    return 0


def main(argv: list[str] | None = None) -> int:
    return exit_status(lambda: sweep(parse(argv)))


if __name__ == "__main__":
    sys.exit(main())
