"""A library without some of its public functions, and without the code that only they need.

That code moves to test/omitted.c. So the self-test stays whole: it can still make the keys with
which it checks the functions that remain.
"""

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..family import Family
from ..spec import Spec
from ..spec.messages import show, suggest
from .library import Library, Part
from .link import Linker, Unit
from .render import render
from .single_file import join_sources

_COMMENT = re.compile(r"(?s)/\*.*?\*/")
_DEFINITION = re.compile(r"(?m)^(?!static)\w[^(;\n]*?(\w+)\(.*\)\n\{")
_OWN_HEADER = re.compile(r'#include "(?!kernels\.h)(\w+)\.h"')
_DRIVER = re.compile(r"src/(?!runtime/)\w+/(?!kernels\.h|tables\.c)\w+\.[ch]")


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


def _reached(entries: Iterable[str], units: Iterable[Unit], drivers: Mapping[str, str]) -> set[str]:
    """The symbols and the drivers' paths that these symbols lead to."""
    leads = {
        unit.symbol: [*(callee.symbol for callee in unit.callees.values()), *unit.tables.values()]
        for unit in units
    }
    for path, text in drivers.items():
        code, folder = _COMMENT.sub("", text), posixpath.dirname(path)
        leads |= {symbol: [path] for symbol in _DEFINITION.findall(code)}
        leads[path] = re.findall(r"\w+", code) + [
            f"{folder}/{stem}.{suffix}" for stem in _OWN_HEADER.findall(code) for suffix in "hc"
        ]
    reached, waiting = set(), list(entries)
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting += leads.get(name, ())
    return reached


class TrimmedLibrary(Library):
    """`linker` keeps only what is in use. The bound on the stack stays that of the whole."""

    def __init__(
        self, spec: Spec, family: Family[Any], linker: Linker, parts: Mapping[str, Part]
    ) -> None:
        super().__init__(spec, family, linker, parts)
        self._whole, self._texts = linker, super()._around_kernels()
        self._drivers = {p: text for p, text in self._texts.items() if _DRIVER.fullmatch(p)}
        self._kept = [f for f in family.functions() if f.name not in spec.output.omit]
        entries = (self._entry_point(f, target) for f in self._kept for target in parts)
        self._needed = _reached(entries, linker.units, self._drivers)
        self.linker = replace(
            linker,
            units=[unit for unit in linker.units if unit.symbol in self._needed],
            tables={t: place for t, place in linker.tables.items() if place[0] in self._needed},
        )

    def _around_kernels(self) -> dict[str, str]:
        texts = {
            path: text
            for path, text in super()._around_kernels().items()
            if path not in self._drivers or path in self._needed
        }
        context = self._context() | {"functions": {f.name: f for f in self._kept}}
        for path, template in (
            (f"{self.spec.name}.h", f"{self.family.templates}/header.h.j2"),
            ("src/api.c", "api.c.j2"),
            ("api.h", "api.h.j2"),
            ("src/runtime/nist.c", "nist.c.j2"),
        ):
            if path in texts:
                texts[path] = render(template, **context, stack_bytes=self._stack_bytes())
        return texts | {"test/omitted.c": self._omitted()}

    def _omitted(self) -> str:
        texts = {
            path: text
            for path, text in self._texts.items()
            if path.endswith(".h") or (path in self._drivers and path not in self._needed)
        }
        for unit in self._whole.units:
            if unit.symbol not in self._needed:
                texts[f"src/{unit.target.name}/{unit.kernel.name}.c"] = self.c[unit.symbol].text()
        texts["src/api.c"] = render(
            "omitted.c.j2",
            **self._context(),
            tables=[(s, t) for t, (s, _) in self._whole.tables.items() if s not in self._needed],
        )
        name = self.spec.name
        return join_sources(texts, name).replace(f'#include "{name}.h"', f'#include "../{name}.h"')
