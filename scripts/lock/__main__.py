"""Usage: python -m scripts.lock [--check [--quick] [NAME ...]]

Neighbouring sets go to the same process, where the passes remember the kernels that they share.
"""

import argparse
import difflib
import os
import re
import sys
import textwrap
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from generator import catalogue
from generator import spec as specs
from generator.errors import InputError
from generator.spec import Spec

from . import ROOT, rows, seal

LOCK = ROOT / "out" / "kernels.lock"
_NEIGHBOURS = 8  # sections that a process takes at a time
_MOST_PROCESSES = 8  # each keeps some hundreds of megabytes
_LINES_SHOWN = 40
_HEAD = "# What each set generates. `make lock` writes this file; README.md explains the columns.\n"


class Section(NamedTuple):
    """Some rows of the lock, yet to be generated."""

    spec: Spec
    make: Callable[[Spec], str]

    def text(self) -> str:
        return self.make(self.spec)

    def kinship(self) -> tuple[str, list[int]]:
        """Sorts sets so that those over one field stand together."""
        values = specs.parameters(self.spec).values()
        return type(self.spec.params).__name__, [v for v in values if isinstance(v, int)]


def every_section() -> list[Section]:
    samples = [catalogue.load(str(path)) for path in sorted(ROOT.glob("tests/samples/*.toml"))]
    both = rows.sample_section, rows.variations_section
    return [
        *(Section(spec, rows.shipped_section) for spec in catalogue.shipped()),
        *(Section(spec, make) for spec in samples for make in both),
    ]


def generate(sections: Sequence[Section]) -> list[str]:
    ordered, texts = sorted(sections, key=Section.kinship), {}
    processes = min(os.cpu_count() or 1, _MOST_PROCESSES)
    neighbours = min(_NEIGHBOURS, 1 + len(sections) // (8 * processes))
    with ProcessPoolExecutor(processes) as pool:
        made = pool.map(Section.text, ordered, chunksize=neighbours)
        for section, text in zip(ordered, made, strict=True):
            texts[section] = text
            if len(texts) % (2 * _NEIGHBOURS) == 0:
                print(f"generated {len(texts)} of {len(sections)} sections", file=sys.stderr)
    return [texts[section] for section in sections]


def table(sections: Sequence[Section]) -> str:
    return "\n".join([_HEAD + rows.row(rows.COLUMNS), *generate(sections)])


def complain(found: str, wanted: str) -> int:
    """Names the sets whose rows differ, and shows the first of those rows."""
    difference = difflib.unified_diff(found.splitlines(), wanted.splitlines(), n=0, lineterm="")
    changed = [line for line in islice(difference, 2, None) if not line.startswith("@@")]
    named = (re.match(r"[-+](\w+) +\w+ +[0-9a-f]{16} ", line) for line in changed)
    names = ", ".join(dict.fromkeys(match[1] for match in named if match)) or "no set's rows"
    lines = [
        *changed[:_LINES_SHOWN],
        f"error: {LOCK.name} is stale. It differs from today's output in:",
        textwrap.indent(textwrap.fill(names, 96), "  "),
        "Run `make lock`, read the change with `git diff`, and commit it.",
    ]
    print("\n".join(lines), file=sys.stderr)
    return 1


def write(path: Path, text: str) -> None:
    """Leaves the old file or the new one, never a part of either."""
    staged = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        staged.write_bytes(text.encode())
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)


def rewrite() -> int:
    digest, text = seal.sources_digest(), table(every_section())
    if seal.sources_digest() != digest:
        print("error: a source changed meanwhile. Run `make lock` again.", file=sys.stderr)
        return 1
    write(LOCK, text)
    seal.renew(text, digest)
    print(f"{LOCK.name} is written")
    return 0


def check_part(found: str, sections: Sequence[Section]) -> int:
    wanted = "".join(generate(sections)).splitlines()
    by_place = {tuple(line.split()[:2]): line for line in found.splitlines()}
    recorded = [by_place.get(tuple(line.split()[:2]), "") for line in wanted]
    if recorded != wanted:
        return complain("\n".join(recorded), "\n".join(wanted))
    print(f"{LOCK.name} is up to date in the {len(wanted)} rows that were checked")
    return 0


def check(names: Sequence[str], quick: bool) -> int:
    if not LOCK.is_file():
        print(f"error: {LOCK} is missing. Run `make lock` and commit it.", file=sys.stderr)
        return 1
    found, digest = LOCK.read_text("utf-8", errors="replace"), seal.sources_digest()
    if seal.holds(found, digest):
        print(f"{LOCK.name} is up to date: no source has changed since it was last checked")
        return 0
    sections = every_section()
    if unknown := set(names) - {section.spec.name for section in sections}:
        raise InputError(f"the lock has no set named {min(unknown)}. Its first column has them.")
    if names:
        sections = [section for section in sections if section.spec.name in names]
    if quick:
        sections = [section for section in sections if section.make is rows.sample_section]
    if not sections:
        raise InputError("--quick checks only the samples, and none is among those asked for.")
    if names or quick:
        return check_part(found, sections)
    if found != (wanted := table(sections)):
        return complain(found, wanted)
    seal.renew(found, digest)
    print(f"{LOCK.name} is up to date, in every row")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.lock", description="Write the lock.")
    parser.add_argument("--check", action="store_true", help="only fail if it is stale")
    parser.add_argument("--quick", action="store_true", help="check only the samples' usual rows")
    parser.add_argument("names", nargs="*", metavar="NAME", help="check only these sets")
    args = parser.parse_args()
    if (args.quick or args.names) and not args.check:
        parser.error("--quick and NAME need --check")
    try:
        return check(args.names, args.quick) if args.check else rewrite()
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
