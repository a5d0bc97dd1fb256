"""Writes or checks out/kernels.lock, the hashes and counts of every shipped set's output.

Writing and `--check` generate every set, so no cause of a change can be missed. Neighbouring sets
go to the same process, where the passes remember the kernels that they have in common.

The last line is a seal: a hash of the rows together with every file that could affect them. While
it holds, these rows were made from these very files, and `--check --quick` generates only one set
of each family, to catch a difference between machines. Once it is broken, every set is generated.

Usage: python -m scripts.lock [--check [--quick]]
"""

import argparse
import difflib
import hashlib
import json
import os
import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

from generator import spec as specs
from generator.emit.library import MANIFEST, Library
from generator.errors import InputError
from generator.generate import generate
from generator.ir.collecting import collecting_rarely

ROOT = Path(__file__).resolve().parent.parent
LOCK = ROOT / "out" / "kernels.lock"
_SOURCES = ("generator/**/*", "runtime/**/*", "specs/**/*", "requirements/*", "scripts/lock.py")
_SEAL = "\nseal "
_NEIGHBOURS = 8  # sets that a process takes at a time
_MOST_PROCESSES = 8  # each keeps some hundreds of megabytes
_LINES_SHOWN = 40

_HEAD = """\
# What each shipped set generates. `make lock` writes this file; README.md explains the columns.
"""
_COLUMNS = ("set", "part", "sha256", "kernels", "statements", "operations", "spills", "stack")


def _row(cells: Sequence[object]) -> str:
    """The widths are fixed, so that a change to one figure moves no other line."""
    return "{:<20} {:<8} {:<16} {:>7} {:>10} {:>12} {:>6} {:>6}\n".format(*cells)


def _hash(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def rows(library: Library, files: dict[str, bytes]) -> Iterator[str]:
    """One for each target and one for the rest. Between them they hash every file."""
    name, manifest = library.spec.name, json.loads(files[MANIFEST])
    hashes = {path: hashlib.sha256(files[path]).hexdigest() for path in sorted(files)}
    entries = manifest.pop("kernels")
    del hashes[MANIFEST], manifest["files"]
    for target in library.parts:
        folders = f"src/{target}/", f"ir/{target}/"
        own = {path: hashes.pop(path) for path in list(hashes) if path.startswith(folders)}
        listed = [entry for entry in entries if entry["target"] == target]
        operations = {entry["name"]: sum(entry["operations"].values()) for entry in listed}
        units = [unit for unit in library.linker.units if unit.target.name == target]
        counts = (
            len(units),
            sum(len(unit.kernel.statements) for unit in units),
            sum(operations.values()),
            sum(entry["spills"] for entry in listed),
            library.stack.below_driver(target, "assembly"),
        )
        yield _row((name, target, _hash([own, listed]), *counts))
    (stack,) = re.findall(r"#define \w+_STACK_BYTES (\d+)", files[f"{name}.h"].decode())
    yield _row((name, "rest", _hash([hashes, manifest]), "-", "-", "-", "-", stack))


@collecting_rarely()
def section(spec: specs.Spec) -> str:
    library = generate(spec).library
    return "".join(rows(library, library.files()))


def _kinship(spec: specs.Spec) -> tuple[str, list[int]]:
    """Sorts sets so that those over one field stand together."""
    numbers = [value for value in specs.parameters(spec).values() if isinstance(value, int)]
    return type(spec.params).__name__, numbers


def sections(sets: Sequence[specs.Spec]) -> list[str]:
    ordered, found = sorted(sets, key=_kinship), {}
    processes = min(os.cpu_count() or 1, _MOST_PROCESSES)
    neighbours = min(_NEIGHBOURS, 1 + len(sets) // (8 * processes))
    with ProcessPoolExecutor(processes) as pool:
        made = pool.map(section, ordered, chunksize=neighbours)
        for spec, text in zip(ordered, made, strict=True):
            found[spec.name] = text
            if len(found) % (2 * _NEIGHBOURS) == 0:
                print(f"generated {len(found)} of {len(sets)} sets", file=sys.stderr)
    return [found[spec.name] for spec in sets]


def table(sets: Sequence[specs.Spec]) -> str:
    return "\n".join([_HEAD + _row(_COLUMNS), *sections(sets)])


def sources() -> dict[str, str]:
    """The hash of each file that could affect the rows."""
    paths = (path.relative_to(ROOT) for pattern in _SOURCES for path in ROOT.glob(pattern))
    return {
        path.as_posix(): hashlib.sha256((ROOT / path).read_bytes()).hexdigest()
        for path in sorted(paths)
        if (ROOT / path).is_file() and "__pycache__" not in path.parts
    }


def sealed(text: str, hashes: dict[str, str]) -> str:
    return f"{text}{_SEAL}{_hash([text, hashes])}\n"


def _sample(sets: Sequence[specs.Spec], seed: str) -> list[specs.Spec]:
    """One set of each family. Each new lock picks others."""
    shuffled = sorted(sets, key=lambda spec: _hash([seed, spec.name]))
    return list({spec.family: spec for spec in shuffled}.values())


def complaint(path: Path, found: str, wanted: str) -> str:
    """Names the sets whose rows differ, and shows the first of those rows."""
    difference = difflib.unified_diff(found.splitlines(), wanted.splitlines(), n=0, lineterm="")
    changed = [line for line in islice(difference, 2, None) if not line.startswith("@@")]
    named = (re.match(r"[-+](\w+) +\w+ +[0-9a-f]{16} ", line) for line in changed)
    names = ", ".join(dict.fromkeys(match[1] for match in named if match)) or "no set's rows"
    return "\n".join(
        [
            *changed[:_LINES_SHOWN],
            f"error: {path.name} is stale. It differs from today's output in:",
            textwrap.indent(textwrap.fill(names, 96), "  "),
            "Run `make lock`, read the change with `git diff`, and commit it.",
        ]
    )


def write(path: Path, text: str) -> None:
    """Leaves the old file or the new one, never a part of either."""
    staged = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        staged.write_bytes(text.encode())
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)


def rewrite(path: Path, sets: Sequence[specs.Spec], hashes: dict[str, str]) -> int:
    text = table(sets)
    if sources() != hashes:
        print("error: a source changed meanwhile. Run `make lock` again.", file=sys.stderr)
        return 1
    write(path, sealed(text, hashes))
    print(f"{path.name} is written, for {len(sets)} sets")
    return 0


def check(path: Path, sets: Sequence[specs.Spec], hashes: dict[str, str], quick: bool) -> int:
    if not path.is_file():
        print(f"error: {path} is missing. Run `make lock` and commit it.", file=sys.stderr)
        return 1
    whole = path.read_text("utf-8", errors="replace")
    found = re.sub(rf"{_SEAL}\w+\n\Z", "", whole)
    intact = whole == sealed(found, hashes)
    if quick and intact:
        sample = _sample(sets, whole)
        if all(f"\n\n{text}" in found for text in sections(sample)):
            names = ", ".join(spec.name for spec in sample)
            print(f"{path.name} is up to date: its seal holds, and so do the rows of {names}")
            return 0
    if found != (wanted := table(sets)):
        print(complaint(path, found, wanted), file=sys.stderr)
        return 1
    advice = "" if intact else ". `make lock` would renew its seal, which makes this check quick"
    print(f"{path.name} is up to date, for all {len(sets)} sets{advice}")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.lock", description="Write the lock.")
    parser.add_argument("--check", action="store_true", help="only fail if it is stale")
    parser.add_argument("--quick", action="store_true", help="with --check: rely on a whole seal")
    args = parser.parse_args()
    if args.quick and not args.check:
        parser.error("--quick needs --check")
    try:
        hashes, sets = sources(), specs.shipped()
        return check(LOCK, sets, hashes, args.quick) if args.check else rewrite(LOCK, sets, hashes)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
