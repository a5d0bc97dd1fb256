"""Times the generator itself, at a usual size and at about ten times that.

Its time should grow no faster than its output: `growth` is the ratio of the times over the ratio
of the bytes, and should not pass 1. Each run is a new process, whose start-up is not counted. The
search for the default modulus is shown apart, since no output grows with it.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from generator.columns import aligned

from .shell import exit_status, refuse_unknown, run, say


class Pair(NamedTuple):
    spec: str
    """TOML, with {0} for the size."""
    usual: int
    large: int


_FIELD = 'family = "field"\n'
_BINARY, _SMALL = _FIELD + "characteristic = 2\n", _FIELD + "characteristic = 31\n"

PAIRS = {
    "gf2_n": Pair(_BINARY + "degree = {0}", 409, 4096),
    "gf31_18": Pair(_SMALL + "degree = {0}", 18, 180),
    "gf31_54": Pair(_SMALL + "degree = {0}", 54, 540),
    "gf31_prime": Pair(_SMALL + "degree = {0}", 53, 523),
    "amns": Pair(_FIELD + "characteristic_bits = 300\ndegree = {0}", 32, 320),
    "extension": Pair(_FIELD + 'characteristic = "2^255 - 19"\ndegree = {0}', 12, 120),
    "prime_bits": Pair(_FIELD + "characteristic_bits = {0}", 256, 2560),
    "roots": Pair(_BINARY + "degree = 174\n[roots]\ndegree = {0}", 102, 1024),
    "fft": Pair(_BINARY + "degree = 13\n[fft]\ncoefficients = {0}", 128, 1280),
    "matrix": Pair(_SMALL + "[matrix]\nrows = {0}", 20, 200),
    "mceliece_t": Pair('family = "mceliece"\nm = 14\nn = 16384\nt = {0}', 51, 512),
}


class Run(NamedTuple):
    search: float  # CPU seconds
    seconds: float
    size: int  # bytes


# What the new process runs. It prints the fields of a Run.
_TIMED = """
import json, sys, time
from fieldsmith import catalogue
from fieldsmith import spec
from fieldsmith.generate import generate

start = time.process_time()
resolved = catalogue.load(sys.argv[1])
read = time.process_time()
files = generate(resolved).library.files()
print(json.dumps([read - start, time.process_time() - read, sum(map(len, files.values()))]))
"""


def measure(text: str) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "timed.toml")
        path.write_text(text + "\n")
        return Run(*json.loads(run(sys.executable, "-c", _TIMED, path)))


def growth(usual: Run, large: Run) -> float:
    return (large.seconds / usual.seconds) / (large.size / usual.size)


def table(results: dict[str, tuple[Run, Run]]) -> str:
    cells = [["pair", "size", "modulus s", "CPU s", "bytes", "growth"]]
    for name, runs in results.items():
        sizes, ratios = PAIRS[name][1:], ("", f"{growth(*runs):.2f}")
        for size, one, ratio in zip(sizes, runs, ratios, strict=True):
            figures = f"{one.search:.2f}", f"{one.seconds:.2f}", f"{one.size:,}"
            cells.append([name, str(size), *figures, ratio])
    return "\n".join(aligned(cells, right=slice(1, None)))


def compare(names: list[str]) -> int:
    refuse_unknown("pair", names, list(PAIRS))
    results = {}
    for name in names or PAIRS:
        say(f"{name}: generating")
        spec, usual, large = PAIRS[name]
        results[name] = measure(spec.format(usual)), measure(spec.format(large))
    print(table(results))
    return 0


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m bench.generation", description="Time the generator against its output."
    )
    parser.add_argument("only", nargs="*", metavar="NAME", help=f"of {', '.join(PAIRS)}")
    return exit_status(lambda: compare(parser.parse_args(argv).only))


if __name__ == "__main__":
    sys.exit(main())
