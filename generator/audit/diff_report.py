"""Words the difference of two folders for a reviewer: spec, then functions, then files."""

import json
import textwrap
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from .. import __version__
from ..targets import TARGETS
from .diff import ALIKE, COMMENTS, Change, Comparison
from .output import OutputFolder

_WIDTH = 120
_FEW_FILES = 12  # so few changes are listed one by one
_MILD = *ALIKE, "comments only"


def report(comparison: Comparison, every_file: bool) -> Iterator[str]:
    changes = comparison.changes
    if not changes:
        yield "no change"
        return
    targets = comparison.targets
    yield "Spec"
    yield from _spec_lines(comparison.old, comparison.new, targets)
    yield "\nPublic functions"
    yield from _grouped(comparison.functions(), targets)
    if every_file or len(changes) <= _FEW_FILES:
        yield "\nFiles"
        yield from (f"  {change}" for change in changes)
        return
    if kernels := [change for change in changes if change.kernel]:
        yield "\nKernels"
        yield from _grouped(map(_as_kernel, kernels), _targets_of(kernels))
    yield "\nOther files"
    yield from _other_files([change for change in changes if not change.kernel])
    yield "\n--files lists each file, with the changes in operations, spills and stack."


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(
        text, _WIDTH, initial_indent="  ", subsequent_indent="      ", break_on_hyphens=False
    )


def _grouped(verdicts: Iterable[tuple[str, str, str]], every: Sequence[str]) -> Iterator[str]:
    """Takes triples of name, target and verdict. Names that fare alike share a line."""
    places: dict[tuple[str, str], set[str]] = defaultdict(set)
    for name, target, verdict in verdicts:
        places[verdict, name].add(target)
    lines: dict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
    for (verdict, name), own in places.items():
        lines[verdict, tuple(target for target in TARGETS if target in own)].append(name)

    def gravity(line: tuple[str, tuple[str, ...]]) -> tuple[int, str, int]:
        verdict, targets = line
        return _MILD.index(verdict) if verdict in _MILD else -1, verdict, -len(targets)

    for verdict, targets in sorted(lines, key=gravity):
        names = ", ".join(lines[verdict, targets])
        yield from _wrapped(f"{verdict} [{_naming(targets, every)}]: {names}")


def _naming(targets: Sequence[str], every: Sequence[str]) -> str:
    return "all targets" if set(targets) == set(every) and every[1:] else ", ".join(targets)


def _as_kernel(change: Change) -> tuple[str, str, str]:
    """A kernel with only a new comment may call others that changed, so no more is claimed."""
    verdict = "comments only" if change.change == COMMENTS else change.change
    return str(change.kernel), change.path.split("/")[-2], verdict


def _targets_of(kernels: Iterable[Change]) -> list[str]:
    return list({_as_kernel(change)[1] for change in kernels})


def _other_files(changes: Sequence[Change]) -> Iterator[str]:
    """Counts the files of IR, which repeat the kernels, and names each other file once."""
    named: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    of_ir = [change for change in changes if change.path.startswith("ir/")]
    for change in (change for change in changes if change not in of_ir):
        parts = change.path.split("/")
        if len(parts) == 3 and parts[0] == "src" and parts[1] in TARGETS:
            named[change.change][f"src/{{}}/{parts[2]}"].append(parts[1])
        else:
            named[change.change][change.path] = []
    for verdict, paths in named.items():
        names = (
            path.replace("{}", f"{{{','.join(own)}}}" if own[1:] else own[0]) if own else path
            for path, own in paths.items()
        )
        yield from _wrapped(f"{verdict}: {', '.join(names)}")
    if of_ir:
        yield f"  and {len(of_ir)} files under ir/"


def _flattened(table: Mapping[str, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{path}{key}.")
        else:
            yield f"{path}{key}", value


def _read_spec(folder: OutputFolder) -> tuple[dict[str, Any], dict[tuple[str, str], Any]]:
    """Returns a spec's keys, and apart from them its method for each choice and target.

    The text is read as plain TOML, since another version may have keys that this one refuses.
    """
    keys: dict[str, Any] = {"generator": folder.other_version or __version__}
    methods = {}
    for path, value in _flattened(tomllib.loads(folder.files["spec.toml"].decode())):
        table, *rest = path.split(".")
        if table in ("tuning", "recorded") and len(rest) == 2 and rest[0] in TARGETS:
            methods[rest[1], rest[0]] = value
        elif path != "recorded.digest":
            keys[path] = value
    return keys, methods


def _spec_lines(old: OutputFolder, new: OutputFolder, targets: Sequence[str]) -> Iterator[str]:
    try:
        (before, old_methods), (after, new_methods) = _read_spec(old), _read_spec(new)
    except (KeyError, ValueError, RecursionError):
        yield "  spec.toml is missing or is not TOML, in one of the folders"
        return

    def shown(value: object) -> str:
        return "(none)" if value is None else json.dumps(value, default=str)

    lines = []
    for key in before | after:
        was, now = shown(before.get(key)), shown(after.get(key))
        if was != now:
            lines += _wrapped(f"{key}: {was} -> {now}")
    switches = [
        (key, target, f"method {was} -> {now}")
        for (key, target), was in old_methods.items()
        if (now := new_methods.get((key, target), was)) != was
    ]
    yield from [*lines, *_grouped(switches, targets)] or ["  no key changed"]
