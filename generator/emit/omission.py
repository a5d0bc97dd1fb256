"""`--only` and `--omit`: finds the kernels, tables and drivers that the remaining functions need.

What only the self-test needs moves to test/omitted.c. So it can still make the keys or elements
with which it checks the functions that remain.
"""

import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..errors import InputError
from ..family import Family
from ..spec.messages import show, suggest
from .call_graph import CallGraph
from .link import Unit
from .render import render

_COMMENT = re.compile(r"(?s)/\*.*?\*/")
_DEFINITION = re.compile(r"(?m)^(?!(?:NOINLINE )?static)\w[^(;\n]*?(\w+)\(.*\)\n\{")
_OWN_HEADER = re.compile(r'#include "(?!kernels\.h)(\w+)\.h"')


def check_omissions(family: Family[Any]) -> None:
    spec, names = family.spec, [f.name.lower() for f in family.public_functions()]
    for key, given in (("omit", spec.output.omit), ("only", spec.output.only)):
        for name in given:
            if name not in names:
                raise InputError(
                    f"{spec.origin}: {key}: this set has no operation {show(name)}.\n"
                    + suggest(name.removeprefix(f"{spec.output.prefix.lower()}_"), names)
                )
    for name in spec.output.only:
        if name in spec.output.omit:
            raise InputError(
                f"{spec.origin}: {name} is in both only and omit.\nRemove it from one of them."
            )
    if not family.kept_functions():
        raise InputError(f"{spec.origin}: omit: no operation is left.\nKeep at least one.")


def set_context(family: Family[Any]) -> dict[str, object]:
    """Gives what templates may use before any kernel is built."""
    spec, kept = family.spec, family.kept_functions()
    functions = {function.name: function for function in family.public_functions()}
    return {
        "name": spec.name,
        "p": spec.output.prefix,
        "P": spec.output.prefix.upper(),
        "spec": spec,
        "family": family,
        "functions": functions,
        "kept": kept,
        "left_out": [name for name in functions if name not in kept],
    }


def needed_functions(family: Family[Any]) -> set[str]:
    """Names the functions that need code: those that stay, and those that their tests call."""
    every, kept = {f.name for f in family.public_functions()}, set(family.kept_functions())
    if kept == every or not family.builds_on_demand:
        return every
    programs = (f"{family.templates}/{name}.c.j2" for name in ("selftest", "bench"))
    code = _COMMENT.sub("", "".join(render(one, **set_context(family)) for one in programs))
    return kept | (every & set(re.findall(rf"\b{family.spec.output.prefix}_(\w+)", code)))


def defined_by(driver: str) -> list[str]:
    """Lists the external functions that the text of a driver defines."""
    return _DEFINITION.findall(_COMMENT.sub("", driver))


def needed_by(
    entries: Iterable[str], units: Iterable[Unit], drivers: Mapping[str, str]
) -> set[str]:
    """Gives the symbols, and the paths of the drivers, that these entry points need."""
    uses = {
        unit.symbol: [*(callee.symbol for callee in unit.callees.values()), *unit.tables.values()]
        for unit in units
    }
    uses |= driver_uses(drivers)
    return set(CallGraph(entries, lambda name: uses.get(name, ())).reached())


def driver_uses(drivers: Mapping[str, str]) -> dict[str, list[str]]:
    """Maps a function to the path of its driver, and that to the words and the files in it."""
    uses: dict[str, list[str]] = {}
    for path, text in drivers.items():
        code, folder = _COMMENT.sub("", text), posixpath.dirname(path)
        uses |= {symbol: [path] for symbol in defined_by(text)}
        uses[path] = re.findall(r"\w+", code) + [
            f"{folder}/{stem}.{suffix}" for stem in _OWN_HEADER.findall(code) for suffix in "hc"
        ]
    return uses
