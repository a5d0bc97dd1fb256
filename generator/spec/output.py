"""Reads the `[output]` table and lays the command line's flags over it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from ..errors import InputError
from ..targets import TARGETS
from .messages import show, suggest
from .model import Output
from .names import prefix_problem, usable_like
from .table import SpecTable

KEYS: tuple[str, ...] = (
    "target",
    "targets",
    "prefix",
    "no_asm",
    "single_file",
    "nist_names",
    "omit",
    "only",
)
KEYS += ("assembler", "rust")

_Complaint = Callable[[str], InputError]


@dataclass(frozen=True)
class Flags:
    """The flags of `gen` that are also keys. The defaults override nothing."""

    targets: Sequence[str] = ()
    prefix: str | None = None
    no_asm: bool = False
    single_file: bool = False
    nist_names: bool = False
    omit: Sequence[str] = ()
    only: Sequence[str] = ()
    assembler: str | None = None
    rust: bool = False


def read_output(table: SpecTable, name: str, flags: Flags) -> Output:
    """Returns the output options of the set called `name`."""
    table.allow_only(KEYS, {"asm": "Write no_asm = true for C only."})

    def about_flag(flag: str) -> _Complaint:
        return lambda message: InputError(f"{table.path}: {flag}: {message}")

    targets = _read_targets(table)
    if flags.targets:
        targets = _checked_targets(flags.targets, about_flag("--target"))

    prefix = name
    if "prefix" in table:
        prefix = _checked_prefix(table.text("prefix", name), partial(table.error, "prefix"))
    if flags.prefix is not None:
        prefix = _checked_prefix(flags.prefix, about_flag("--prefix"))

    single_file = table.flag("single_file") or flags.single_file
    no_asm = table.flag("no_asm") or flags.no_asm or single_file
    nist_names = table.flag("nist_names") or flags.nist_names
    omit, only = _read_functions(table, "omit"), _read_functions(table, "only")
    if flags.omit:
        omit = _checked_functions(flags.omit, about_flag("--omit"))
    if flags.only:
        only = _checked_functions(flags.only, about_flag("--only"))
    rust = table.flag("rust") or flags.rust
    assembler = "gas" if rust else "nasm"
    if "assembler" in table:
        written = table.text("assembler", "gas")
        assembler = _checked_assembler(written, partial(table.error, "assembler"))
    if flags.assembler is not None:
        assembler = _checked_assembler(flags.assembler, about_flag("--assembler"))
    return Output(targets, prefix, not no_asm, single_file, nist_names, omit, only, assembler, rust)


def _checked_assembler(written: str, complain: _Complaint) -> str:
    assembler = written.strip().lower()
    if assembler not in ("nasm", "gas"):
        raise complain(
            f'unknown assembler {show(written)}. Write "nasm", or "gas" for gcc and clang.'
        )
    return assembler


def _read_functions(table: SpecTable, key: str) -> tuple[str, ...]:
    value = table.value(key, '["keypair"]') if key in table else []
    names = value if isinstance(value, list) else [value]
    return _checked_functions(names, partial(table.error, key))


def _checked_functions(names: Sequence[object], complain: _Complaint) -> tuple[str, ...]:
    functions: set[str] = set()
    for written in names:
        if not isinstance(written, str):
            raise complain(f'{show(written)} is not a name. Write "keypair" or ["keypair", "enc"].')
        functions.update(name.strip().lower() for name in written.split(","))
    return tuple(sorted(functions))


def _read_targets(table: SpecTable) -> tuple[str, ...]:
    keys = [key for key in ("target", "targets") if key in table]
    if not keys:
        return ()
    if len(keys) == 2:
        raise table.error("targets", "means the same as target. Keep one of the two.")
    value = table.value(keys[0], '"avx2"')
    names = value if isinstance(value, list) else [value]
    return _checked_targets(names, partial(table.error, keys[0]))


def _checked_targets(names: Sequence[object], complain: _Complaint) -> tuple[str, ...]:
    if not names:
        return ()
    wanted = {"portable"}
    for written in names:
        if not isinstance(written, str):
            raise complain(f'{show(written)} is not a name. Write "avx2" or ["avx2", "vpclmul"].')
        target = written.strip().lower()
        if target not in TARGETS:
            raise complain(f"unknown target {show(written)}. {suggest(target, list(TARGETS))}")
        wanted.add(target)
    return tuple(target for target in TARGETS if target in wanted)


def _checked_prefix(prefix: str, complain: _Complaint) -> str:
    if problem := prefix_problem(prefix):
        raise complain(f'{problem}. Use a prefix such as "{usable_like(prefix)}".')
    return prefix
