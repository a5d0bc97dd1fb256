"""Compiles a target's kernels with all that they call, and gives each its symbol.

A kernel or table that an earlier target already has, to the letter, is not emitted again.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..ir import Kernel, Table
from ..ir.text import to_text
from ..passes import Compiled, compile_kernel, prepare
from ..progress import Progress
from ..targets import Target
from .call_graph import CallGraph


@dataclass(frozen=True, eq=False)
class Unit:
    """A unit is one compiled kernel, with the symbols of everything it refers to."""

    symbol: str
    target: Target
    source: Kernel
    compiled: Compiled
    callees: dict[str, "Unit"]
    tables: dict[str, str]

    @property
    def kernel(self) -> Kernel:
        return self.compiled.kernel

    @cached_property
    def leaks(self) -> list[str]:
        """Lists the reasons why its time or addresses, or a callee's, may depend on data."""
        reasons = (reason for unit in calls_of([self]).reached() for reason in unit.kernel.leaks)
        return list(dict.fromkeys(reasons))


def calls_of(units: Iterable[Unit]) -> CallGraph[Unit]:
    return CallGraph(units, lambda unit: unit.callees.values())


@dataclass
class Linker:
    prefix: str
    progress: Progress
    units: list[Unit] = field(default_factory=list)
    tables: dict[Table, tuple[str, Target]] = field(default_factory=dict)
    _namesakes: dict[object, list[Unit]] = field(default_factory=dict)

    def add(self, kernels: Sequence[Kernel], target: Target) -> dict[str, Unit]:
        """Compiles these kernels and their callees for a target, and returns them by name."""
        named: dict[str, Unit] = {}
        for kernel in kernels:
            self._unit(kernel, target, named)
        return named

    def _table(self, table: Table, target: Target) -> str:
        if table not in self.tables:
            symbol = f"{self.prefix}_table_{table.name}_{target.name}"
            if (symbol, target) in self.tables.values():
                raise ValueError(f"two different tables are named {table.name}")
            self.tables[table] = symbol, target
        return self.tables[table][0]

    def _unit(self, kernel: Kernel, target: Target, named: dict[str, Unit]) -> Unit:
        if kernel.name in named:
            if not _alike(named[kernel.name].source, kernel):
                raise ValueError(f"two different kernels are named {kernel.name}")
            return named[kernel.name]
        self.progress(f"compiling kernel {kernel.name} for {target.name}")
        prepared = prepare(kernel, target)
        callees = {c.name: self._unit(c, target, named) for c in prepared.callees}
        tables = {b.name: self._table(b.table, target) for b in prepared.locals if b.table}
        symbols = *(callee.symbol for callee in callees.values()), *tables.values()
        namesakes = self._namesakes.setdefault((target.code_key, kernel.name, symbols), [])
        for unit in namesakes:
            if _alike(prepare(unit.source, unit.target), prepared) and _alike(unit.source, kernel):
                break
        else:
            symbol = f"{self.prefix}_{kernel.name}_{target.name}"
            unit = Unit(symbol, target, kernel, compile_kernel(kernel, target), callees, tables)
            namesakes.append(unit)
            self.units.append(unit)
        named[kernel.name] = unit
        return unit


def _alike(a: Kernel, b: Kernel) -> bool:
    return a is b or (len(a.statements) == len(b.statements) and to_text(a) == to_text(b))
