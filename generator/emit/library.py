"""Puts a whole set together: kernels, tables, drivers, dispatch, header, Makefile and manifest."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from .. import __version__, resources
from ..errors import InputError
from ..family import Family, Variant
from ..interface import Function
from ..ir.collecting import collecting_rarely
from ..ir.text import to_text
from ..spec import Spec, attachments, parameters, to_toml
from ..targets import LARGE_ELEMENT, STACK_LIMIT, TARGETS, known_features
from .link import Linker, Unit
from .omission import defined_by, needed_by, set_context
from .printers import ASSEMBLY_PRINTERS
from .printers.c import print_c, prototype
from .render import render
from .rust import cargo_package
from .single_file import join_sources
from .stack import Stack

MANIFEST = "manifest.json"
MANIFEST_FORMAT = 1
_PACKAGE_VERSION = "1.0.0"  # of an output as a library, whichever release wrote it
_RUNTIME = ("runtime", "words", "cpu", "wipe")


@dataclass(frozen=True)
class Part:
    """A part is what serves one target: its variant, and its kernels by name."""

    variant: Variant
    units: dict[str, Unit]

    def is_kernel(self, function: Function) -> bool:
        """Tells whether a public function is the kernel of its name, with no driver between."""
        return function.name in self.units and function.name not in self.variant.wrapped


class Library:
    """A library is a set's files. In its `spec`, every target and choice is filled in.

    `--only` and `--omit` filter what is printed. The bound on the stack covers all that was built.
    """

    def __init__(
        self, spec: Spec, family: Family[Any], linker: Linker, parts: Mapping[str, Part]
    ) -> None:
        self.spec, self.family, self.linker, self.parts = spec, family, linker, parts
        self.prefix = spec.output.prefix
        self._kept_functions = list(family.kept_functions().values())
        self._is_whole = self._kept_functions == family.public_functions()
        self._check_signatures()
        self.c = {unit.symbol: print_c(unit) for unit in linker.units}
        self.assembly = {
            unit.symbol: ASSEMBLY_PRINTERS[spec.output.assembler](unit)
            for unit in linker.units
            if unit.target.assembly and spec.output.asm and not unit.needs_c
        }
        units = {name: list(part.units.values()) for name, part in parts.items()}
        self.stack = Stack(units, self.c, self.assembly)

    @cached_property
    def _drivers(self) -> dict[str, str]:
        """Holds the text of every target's drivers, by path."""
        return {
            f"src/{name}/{PurePosixPath(template).stem}": self._render_for(name, template)
            for name, part in self.parts.items()
            for template in part.variant.drivers
        } | {
            f"src/{name}/{one.function}.c": self._render_for(name, "plain_driver.c.j2", driver=one)
            for name, part in self.parts.items()
            for one in part.variant.plain_drivers
        }

    @cached_property
    def _needed(self) -> set[str]:
        entries = (self._entry_point(f, name) for f in self._kept_functions for name in self.parts)
        return needed_by(entries, self.linker.units, self._drivers)

    def run_by(self, function: Function, target: str) -> set[str]:
        """Gives the symbols, and the paths of the drivers, that a function may use on a target."""
        return needed_by([self._entry_point(function, target)], self.linker.units, self._drivers)

    def _keeps(self, name: str) -> bool:
        """Tells whether a symbol, or the driver with this path, stays in the library."""
        return self._is_whole or name in self._needed

    def _built_functions(self) -> dict[str, Function]:
        """Gives the public functions that have code, in the library or for its tests."""
        symbols = {symbol for text in self._drivers.values() for symbol in defined_by(text)}
        symbols.update(self.c)
        return {
            f.name: f
            for f in self.family.public_functions()
            if f in self._kept_functions
            or all(self._entry_point(f, name) in symbols for name in self.parts)
        }

    def code_of(self, function: Function, target: str) -> set[str | bytes]:
        """Gives the text of the kernels and drivers that a function runs, and its tables."""
        needed = self.run_by(function, target)
        code = {symbol: printed.text for symbol, printed in self.c.items()} | self._drivers
        tables = {symbol: table.data for table, (symbol, _) in self.linker.tables.items()}
        parts: dict[str, str | bytes] = {**code, **tables}
        return {parts[name] for name in needed if name in parts}

    def kept_units(self) -> list[Unit]:
        return [unit for unit in self.linker.units if self._keeps(unit.symbol)]

    @collecting_rarely()
    def files(self) -> dict[str, bytes]:
        texts = {"spec.toml": to_toml(self.spec)}
        entries = []
        for unit in self.kept_units():
            stem = f"{unit.target.name}/{unit.kernel.name}"
            self.family.progress(f"printing {stem}")
            texts[f"ir/{stem}.ir"] = to_text(unit.kernel)
            for printed in (self.assembly.get(unit.symbol), self.c[unit.symbol]):
                if printed:
                    texts[f"src/{stem}.{printed.suffix}"] = printed.text
                    entries.append(_entry(unit, f"src/{stem}.{printed.suffix}"))
        for path, text in self._around_kernels().items():
            if path in texts:
                raise ValueError(f"a kernel and a driver are both named {path}")
            texts[path] = text
        if self.spec.output.single_file:
            joined = f"{self.spec.name}.c"
            texts[joined] = join_sources(texts, self.spec.name)
            texts = {p: t for p, t in texts.items() if not p.startswith(("src/", "test/bench"))}
            entries = [entry | {"file": joined} for entry in entries]
        sources = sorted(
            path for path in texts if re.fullmatch(r"src/.*\.(c|h|asm|S)|\w+\.c", path)
        )
        for name in ("Makefile", "CMakeLists.txt"):
            texts[name] = render(f"{name}.j2", **self._context, sources=sources)
        if self.spec.output.rust:
            context = self._context | {"security": self.security()}
            header = texts[f"{self.spec.name}.h"]
            texts |= cargo_package(self.family, self.kept_units(), header, sources, context)
        files = {path: text.encode() for path, text in texts.items()} | attachments(self.spec)
        files[MANIFEST] = self._manifest(files, entries)
        return files

    def leaks(self) -> dict[str, list[str]]:
        """Gives each leak that is no part of the family's design, with the kernels that have it."""
        found: dict[str, list[str]] = {}
        for unit in self.kept_units():
            for reason in unit.leaks:
                if reason not in self.family.harmless_leaks:
                    found.setdefault(reason, []).append(f"{unit.target.name}/{unit.kernel.name}")
        return found

    def security(self) -> str:
        """Gives the family's status, after a warning if the kernels leak more than it says."""
        warnings = [f"NOT constant-time: {reason}" for reason in self.leaks()]
        return "; ".join([*warnings, self.family.security()])

    def description(self) -> str:
        """Says what was made, for the end of `gen` and `build`."""
        warnings = [f"NOT constant-time: {reason}" for reason in self.leaks()]
        return "\n".join([self.family.description(), *warnings])

    def _check_signatures(self) -> None:
        """Holds each kernel that is a public function to what the header declares."""
        sizes = self.family.object_sizes()
        for target, part in self.parts.items():
            for function in self.family.public_functions():
                if part.is_kernel(function):
                    for fault in function.mismatches(part.units[function.name].kernel, sizes):
                        raise ValueError(f"{function.name} on {target} and the header: {fault}")

    def _entry_point(self, function: Function, target: str) -> str:
        part = self.parts[target]
        if part.is_kernel(function):
            return part.units[function.name].symbol
        return f"{self.prefix}_{function.name}_driver_{target}"

    @cached_property
    def _context(self) -> dict[str, object]:
        """Holds what every template may use."""
        functions, entry = self.family.public_functions(), self._entry_point
        return set_context(self.family) | {
            "version": _PACKAGE_VERSION,
            "spec": self.spec,
            "targets": [TARGETS[name] for name in self.parts],
            "features": {
                name: TARGETS[name].features_for(unit.kernel for unit in part.units.values())
                for name, part in self.parts.items()
            },
            "features_known": known_features(),
            "entry": entry,
            "drivers": {entry(f, name) for f in functions for name in self.parts} - set(self.c),
            "stack": self.stack,
            "parts": self.parts,
        }

    def _stack_bytes(self) -> int:
        """Gives the header's bound. Only a field of large elements may pass the limit."""
        drivers = {name: part.variant.driver_stack for name, part in self.parts.items()}
        bound = self.stack.bound(drivers)
        if bound <= STACK_LIMIT or self.family.sizes().get("element", 0) > LARGE_ELEMENT:
            return bound
        unit = self.stack.largest_frame()
        without = ""
        if unit.target.name != "portable":
            without = f"leave out {unit.target.name} with --target, "
        raise InputError(
            f"{self.spec.origin}: a call could take {bound // 1024} KiB of stack, and the limit is "
            f"{STACK_LIMIT // 1024} KiB. The largest frame is that of the kernel "
            f"{unit.kernel.name} on {unit.target.name}.\n"
            f"Remove any settings in [tuning], {without}or use smaller parameters."
        )

    def _render_for(self, target: str, template: str, **more: object) -> str:
        part = self.parts[target]
        own = {
            "target": TARGETS[target],
            "k": {kernel: unit.symbol for kernel, unit in part.units.items()},
            "prototypes": [prototype(unit.symbol, unit.kernel) for unit in part.units.values()],
        }
        return render(template, **(self._context | own | more | dict(part.variant.context)))

    def _around_kernels(self) -> dict[str, str]:
        """Renders every source but the kernels and the build files."""
        context, folder = self._context, self.family.templates
        public = context | {"functions": {f.name: f for f in self._kept_functions}}
        promises = {
            "security": self.security(),
            "leaks": self.leaks(),
            "stack_bytes": self._stack_bytes(),
        }
        texts = {
            f"{self.spec.name}.h": render(f"{folder}/header.h.j2", **public, **promises),
            "src/config.h": render("config.h.j2", **context),
            "src/api.c": render("api.c.j2", **public),
            "test/selftest.c": render(f"{folder}/selftest.c.j2", **context),
            "test/bench.c": render(f"{folder}/bench.c.j2", **context),
        }
        if self.spec.output.nist_names:
            texts["api.h"] = render("api.h.j2", **public)
            texts["src/runtime/nist.c"] = render("nist.c.j2", **public)
        wanted = {*_RUNTIME, *(n for part in self.parts.values() for n in part.variant.runtime)}
        for file in sorted(resources.folder("runtime").glob("*.[ch]")):
            if file.stem in wanted:
                texts[f"src/runtime/{file.name}"] = file.read_text(encoding="utf-8")
        built = self._built_functions()
        for name in self.parts:
            texts[f"src/{name}/kernels.h"] = self._render_for(name, "kernels.h.j2", functions=built)
            tables = [
                (symbol, table)
                for table, (symbol, target) in self.linker.tables.items()
                if target.name == name and self._keeps(symbol)
            ]
            if tables:
                texts[f"src/{name}/tables.c"] = self._render_for(name, "tables.c.j2", tables=tables)
        if not self._is_whole:
            texts["test/omitted.c"] = self._omitted(texts, built)
        return texts | {path: text for path, text in self._drivers.items() if self._keeps(path)}

    def _omitted(self, kept: Mapping[str, str], built: Mapping[str, Function]) -> str:
        """Joins the drivers, kernels and tables that were left out into one file for the tests."""
        texts = {path: text for path, text in kept.items() if path.endswith(".h")}
        for path, text in self._drivers.items():
            if path.endswith(".h") or not self._keeps(path):
                texts[path] = text
        for unit in self.linker.units:
            if not self._keeps(unit.symbol):
                texts[f"src/{unit.target.name}/{unit.kernel.name}.c"] = self.c[unit.symbol].text
        tables = [(s, table) for table, (s, _) in self.linker.tables.items() if not self._keeps(s)]
        texts["src/api.c"] = render("omitted.c.j2", **self._context, built=built, tables=tables)
        name = self.spec.name
        return join_sources(texts, name).replace(f'#include "{name}.h"', f'#include "../{name}.h"')

    def _manifest(self, files: dict[str, bytes], kernels: list[dict[str, object]]) -> bytes:
        manifest = {
            "format": MANIFEST_FORMAT,
            "name": self.spec.name,
            "prefix": self.prefix,
            "family": self.spec.family,
            "interface": self.family.interface,
            "generator": __version__,
            "security": self.security(),
            "targets": list(self.parts),
            "parameters": parameters(self.spec),
            "sizes": self.family.sizes(),
            "files": {path: hashlib.sha256(files[path]).hexdigest() for path in sorted(files)},
            "kernels": kernels,
        }
        return json.dumps(manifest, indent=1).encode() + b"\n"


def _entry(unit: Unit, path: str) -> dict[str, object]:
    allocation = unit.compiled.allocation
    return {
        "name": unit.kernel.name,
        "target": unit.target.name,
        "file": path,
        "symbol": unit.symbol,
        "operations": unit.operations,
        "spills": allocation.spills if allocation and not path.endswith(".c") else 0,
        "constant_time": not unit.leaks,
        "declassified": unit.leaks,
    }
