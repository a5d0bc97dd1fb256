"""`--omit`: finds the kernels, tables and drivers that the remaining public functions need.

The rest moves to test/omitted.c. So the self-test stays whole: it can still make the keys with
which it checks the functions that remain.
"""

import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..errors import InputError
from ..family import Family
from ..spec import Spec
from ..spec.messages import show, suggest
from .call_graph import CallGraph
from .link import Unit

_COMMENT = re.compile(r"(?s)/\*.*?\*/")
_DEFINITION = re.compile(r"(?m)^(?!static)\w[^(;\n]*?(\w+)\(.*\)\n\{")
_OWN_HEADER = re.compile(r'#include "(?!kernels\.h)(\w+)\.h"')


def check_omissions(spec: Spec, family: Family[Any]) -> None:
    names = [function.name for function in family.functions()]
    for name in spec.output.omit:
        if name not in names:
            raise InputError(
                f"{spec.origin}: omit: this set has no operation {show(name)}.\n"
                + suggest(name, names)
            )
    if set(names) == set(spec.output.omit):
        raise InputError(f"{spec.origin}: omit: no operation is left.\nKeep at least one.")


def needed_by(
    entries: Iterable[str], units: Iterable[Unit], drivers: Mapping[str, str]
) -> set[str]:
    """Gives the symbols, and the paths of the drivers, that these entry points need."""
    uses = {
        unit.symbol: [*(callee.symbol for callee in unit.callees.values()), *unit.tables.values()]
        for unit in units
    }
    for path, text in drivers.items():
        code, folder = _COMMENT.sub("", text), posixpath.dirname(path)
        uses |= {symbol: [path] for symbol in _DEFINITION.findall(code)}
        uses[path] = re.findall(r"\w+", code) + [
            f"{folder}/{stem}.{suffix}" for stem in _OWN_HEADER.findall(code) for suffix in "hc"
        ]
    return set(CallGraph(entries, lambda name: uses.get(name, ())).reached())
