"""Compiles a target's kernels with all that they call, and gives each its symbol.

A kernel or table that an earlier target already has, to the letter, is not emitted again.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..ir import Kernel, Table
from ..ir.text import to_text
from ..passes import Compiled, compile_kernel, prepare, run_passes
from ..passes.cost import allocated_cycles, is_faster_in_c, operation_counts
from ..progress import Progress
from ..targets import Target
from .call_graph import CallGraph

_WORTHWHILE_GAIN = 1.03  # the model does not price the longer encodings of a later target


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

    @property
    def needs_c(self) -> bool:
        """Tells whether it has no assembly. Only C can tell valgrind that a value is now public."""
        return bool(self.kernel.revealed) or is_faster_in_c(self.kernel)

    @cached_property
    def operations(self) -> dict[str, int]:
        """Counts the operations by kind, with each of those that ternary logic then joins."""
        return operation_counts(run_passes(self.source, self.target, "refine").kernel)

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
        namesakes = self._namesakes.setdefault((kernel.name, symbols), [])
        unit = _reusable([unit for unit in namesakes if _alike(unit.source, kernel)], target)
        if unit is None:
            symbol = f"{self.prefix}_{kernel.name}_{target.name}"
            unit = Unit(symbol, target, kernel, compile_kernel(kernel, target), callees, tables)
            namesakes.append(unit)
            self.units.append(unit)
        named[kernel.name] = unit
        return unit


def _reusable(units: Sequence[Unit], target: Target) -> Unit | None:
    """Returns one of a kernel's units for earlier targets, if this target has no better code."""
    for unit in units:
        if unit.target.code_key == target.code_key and _lowered_alike(unit, target):
            return unit
    lender = next((unit for unit in reversed(units) if unit.target in target.borrows_from), None)
    if lender is None or lender.compiled.allocation is None:
        return None
    vectors = any(kind.is_vector for kind in lender.source.types().values())
    same_registers = lender.target.isa.registers == target.isa.registers
    if (same_registers or not vectors) and _lowered_alike(lender, target):
        return lender
    own = compile_kernel(lender.source, target).allocation
    assert own is not None
    borrowed = allocated_cycles(lender.compiled.allocation, target)
    return None if allocated_cycles(own, target) * _WORTHWHILE_GAIN < borrowed else lender


def _lowered_alike(unit: Unit, target: Target) -> bool:
    return _alike(prepare(unit.source, unit.target), prepare(unit.source, target))


def _alike(a: Kernel, b: Kernel) -> bool:
    return a is b or (len(a.statements) == len(b.statements) and to_text(a) == to_text(b))
