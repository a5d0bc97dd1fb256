"""The rows of the lock: hashes of what a spec generates, and counts that show the trend."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from generator.emit.library import MANIFEST, Library
from generator.generate import Generated, generate
from generator.ir.collecting import collecting_rarely
from generator.spec import Record, Spec, Tuning
from generator.targets import TARGETS

COLUMNS = ("set", "part", "sha256", "kernels", "statements", "operations", "spills", "stack")
_VARIED_TARGETS = "portable", "ssse3", "vpclmul"  # between them they offer every method
_NO_COUNTS = ("-", "-", "-", "-")


def row(cells: Sequence[object]) -> str:
    """The widths are fixed, so that a change to one figure moves no other line."""
    return "{:<20} {:<11} {:<16} {:>7} {:>10} {:>12} {:>6} {:>6}\n".format(*cells)


def _hash(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def _file_hashes(files: dict[str, bytes]) -> dict[str, str]:
    return {path: hashlib.sha256(files[path]).hexdigest() for path in sorted(files)}


def _stack_bytes(name: str, files: dict[str, bytes]) -> str:
    (stack,) = re.findall(r"#define \w+_STACK_BYTES (\d+)", files[f"{name}.h"].decode())
    return str(stack)


def target_rows(library: Library, files: dict[str, bytes]) -> Iterator[str]:
    """Yields a row for each target and one for the rest. Between them they hash every file."""
    name, manifest = library.spec.name, json.loads(files[MANIFEST])
    hashes, entries = _file_hashes(files), manifest.pop("kernels")
    del hashes[MANIFEST], manifest["files"]
    for target in library.parts:
        folders = f"src/{target}/", f"ir/{target}/"
        own = {path: hashes.pop(path) for path in list(hashes) if path.startswith(folders)}
        listed = [entry for entry in entries if entry["target"] == target]
        operations = {entry["name"]: sum(entry["operations"].values()) for entry in listed}
        units = [unit for unit in library.kept_units() if unit.target.name == target]
        counts = (
            len(units),
            sum(len(unit.kernel.statements) for unit in units),
            sum(operations.values()),
            sum(entry["spills"] for entry in listed),
            library.stack.below_driver(target, "assembly"),
        )
        yield row((name, target, _hash([own, listed]), *counts))
    yield row((name, "rest", _hash([hashes, manifest]), *_NO_COUNTS, _stack_bytes(name, files)))


def _whole_row(part: str, generated: Generated) -> str:
    name, files = generated.library.spec.name, generated.library.files()
    return row((name, part, _hash(_file_hashes(files)), *_NO_COUNTS, _stack_bytes(name, files)))


def _costs_row(generated: Generated) -> str:
    """Hashes the prices of all the methods, so that a change shows before it alters a choice."""
    prices = [
        (target, choice.key, name, f"{cost:.6g}")
        for target, chooser in generated.choosers.items()
        for choice in chooser.choices.values()
        for name, cost in choice.costs.items()
    ]
    return row((generated.library.spec.name, "costs", _hash(prices), *_NO_COUNTS, "-"))


def _other_methods(usual: Generated) -> Iterator[Generated]:
    """Generates a set again and again, until each method that it offers has been chosen once.

    The methods are asked for as a record, which is obeyed wherever it is possible.
    """
    spec, generated = usual.library.spec, usual
    offered: dict[tuple[str, str], None] = {}
    done: set[tuple[str, str]] = set()
    while True:
        for chooser in generated.choosers.values():
            for choice in chooser.choices.values():
                offered |= dict.fromkeys((choice.key, name) for name in choice.costs)
                done.add((choice.key, choice.chosen))
        wanted = dict(reversed([method for method in offered if method not in done]))
        if not wanted:
            return
        done.update(wanted.items())
        generated = generate(replace(spec, record=Record(spec.digest, Tuning.resolved({}, wanted))))
        yield generated


def _with_options(spec: Spec, library: Library) -> Iterator[tuple[str, Spec]]:
    family = library.family
    yield "single_file", replace(spec, output=replace(spec.output, single_file=True, asm=False))
    if len(functions := family.functions()) > 1:
        is_scheme = family.interface in ("kem", "signature")
        output = replace(spec.output, omit=(functions[0].name,), nist_names=is_scheme)
        yield "omit", replace(spec, output=output)


@collecting_rarely()
def shipped_section(spec: Spec) -> str:
    """Gives the rows of a set as `make <set>` generates it."""
    library = generate(spec).library
    return "".join(target_rows(library, library.files()))


def _generate_for(spec: Spec, targets: Iterable[str]) -> Generated:
    return generate(replace(spec, output=replace(spec.output, targets=tuple(targets))))


@collecting_rarely()
def sample_section(spec: Spec) -> str:
    """Gives the rows of a sample on every target."""
    generated = _generate_for(spec, TARGETS)
    library = generated.library
    return "".join([*target_rows(library, library.files()), _costs_row(generated)])


@collecting_rarely()
def variations_section(spec: Spec) -> str:
    """Gives a sample's rows with the methods that lose, and with the options of [output]."""
    usual = _generate_for(spec, _VARIED_TARGETS)
    parts = {f"methods_{i}": each for i, each in enumerate(_other_methods(usual), 1)}
    parts |= {part: generate(each) for part, each in _with_options(spec, usual.library)}
    return "".join(_whole_row(part, generated) for part, generated in parts.items())
