"""Runs a kernel on values that stand for all inputs at once.

The executor knows control flow and memory. A value is an integer, an `Affine` index, None if
nothing is known about it, or something that only the *domain* understands.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import is_not
from typing import Any, NamedTuple, Protocol

from ...ir import Address, Block, Call, Contract, Kernel, Loop, Node, walk
from ...ir.operations import evaluate
from ...ir.program import Statement, as_c_int
from .compound import COMPOUND, expanded
from .indices import Affine, index_operation

_MOST_STEPS = 8 * 10**6

Piece = tuple[Any, int, int]  # a value, its first byte that counts, and how many do
_Plan = list[tuple[Statement, list[int]]]  # each with the values that are dead after it


class UnprovedError(Exception):
    """The method does not reach this kernel, which may well be right."""


class CalleeError(UnprovedError):
    """The contract of a kernel that this one calls is not proved."""


class WrongError(Exception):
    """For some input, the kernel does not do what is claimed."""


class Domain(Protocol):
    """A domain may have more methods.

    call(executor, name, args) tells whether it has done a call's work, from the callee's contract.
    call_value(executor, name, args) does that of a call with a result, and returns the result.
    prepared(kernel) gives a kernel that does the same, and that the domain follows better.
    settle(memory, at, size) may rewrite bytes that are about to be read, keeping their values.
    """

    def apply(self, node: Node, args: list[Any]) -> Any:
        """Applies an operation, of which some operand is neither an integer nor an index."""

    def gather(self, pieces: Sequence[Piece], size: int) -> Any:
        """Returns the pieces one after another, then zeros up to `size` bytes."""


@dataclass(eq=False, slots=True)
class _Stored:
    value: Any
    start: int
    width: int  # of the value, in bytes


class Region:
    """A region of memory is bytes, each a part of some stored value.

    Bytes that were never written are unknown. `shadow` is a result that the caller may place at
    this very address, or with `anywhere` at any address inside. What that has overwritten is
    unknown too, so one run covers both cases.
    """

    def __init__(self, name: str, size: int, value: Any = None, table: bytes | None = None) -> None:
        self.name, self.size, self.table = name, size, table
        self.cells: list[_Stored | None] = []
        self.shadow: Region | None = None
        self.initial: list[_Stored | None] = []  # the cells before the run, if this is a shadow
        self.anywhere = self.written = self.shadowed = False
        if table is None:
            self.cells = [None if value is None else _Stored(value, 0, size)] * size

    def write(self, at: int, size: int, value: Any, width: int) -> None:
        self.cells[at : at + size] = [_Stored(value, at, width)] * size
        self.written = True

    def require_written(self, at: int = 0, size: int | None = None) -> None:
        if None in self.cells[at : self.size if size is None else at + size]:
            raise WrongError(f"it leaves part of {self.name} unwritten")

    def read(self, domain: Domain, at: int, size: int, width: int, copies: int = 1) -> Any:
        if self.table is not None:
            return int.from_bytes(self.table[at : at + size] * copies, "little")
        cells = self.cells[at : at + size]
        if self.shadow is not None and self.shadow.written:
            now, before = (own[at : at + size] for own in (self.shadow.cells, self.shadow.initial))
            over = [*map(is_not, now, before + [None] * size), *[False] * size]
            cells = [None if self.anywhere or b else a for a, b in zip(cells, over, strict=False)]
            self.shadowed |= None in cells
        first = cells[0]
        if (
            first
            and (first.start, first.width, width) == (at, size, size)
            and (cells.count(first) == size)
        ):
            return first.value
        pieces: list[Piece] = []
        for stored, run in groupby(cells):
            count = len(list(run))
            pieces.append((stored.value, at - stored.start, count) if stored else (None, 0, count))
            at += count
        if all(isinstance(value, int) for value, _, _ in pieces):
            parts = (
                ((v >> (8 * i)) & ((1 << (8 * n)) - 1)).to_bytes(n, "little") for v, i, n in pieces
            )
            return int.from_bytes(b"".join(parts) * copies, "little")
        return domain.gather(pieces * copies, width)


class View(NamedTuple):
    memory: Region
    start: int | Affine = 0


# Does a proved kernel's work without running it, or says that its arguments are not as it needs.
Shortcut = Callable[["Executor", Sequence[Any]], bool]


class Program:
    """A program gives a build's kernels by name, and shortcuts for those already proved.

    `lemma` gives a kernel's contract once that is proved, and None if it has no claim. `contract`
    gives it as it is stated.
    """

    def __init__(
        self,
        kernel: Callable[[str], Kernel],
        shortcut: Callable[[str], Shortcut | None] = lambda name: None,
        lemma: Callable[[str], Contract | None] = lambda name: None,
        contract: Callable[[str], Contract | None] = lambda name: None,
    ) -> None:
        self.kernel, self.shortcut, self.lemma, self.contract = kernel, shortcut, lemma, contract
        self.shared_proofs: set[object] = set()  # that have held, and that several claims rest on
        self._plans: dict[int, tuple[Block, _Plan]] = {}

    def plan(self, block: Block, kept: Sequence[int | None]) -> _Plan:
        """Lists what to run, and when to drop each value, since polynomials are large."""
        if id(block) not in self._plans:
            own = {s.id for s in block if isinstance(s, Node) and s.op != "store"}
            live, plan = set(kept), []
            for statement in reversed(block):
                if isinstance(statement, Node) and statement.address is None:
                    if statement.id not in live:
                        continue
                    used = set(statement.args)
                else:
                    used = used_by(statement)
                plan.append((statement, [v for v in used if v in own and v not in live]))
                live |= used
            self._plans[id(block)] = block, plan[::-1]
        return self._plans[id(block)][1]


def used_by(outer: Statement) -> set[int]:
    used: set[int] = set()
    for statement in walk((outer,)):
        used.update(statement.reads)
        if isinstance(statement, Loop):
            used.update(carry.next for carry in statement.variables)
    return used


def operate(domain: Domain, node: Node, args: list[Any]) -> Any:
    """Returns the value of an operation that does not touch memory."""
    kinds = set(map(type, args))
    if Affine in kinds:
        return index_operation(node, args) if kinds <= {Affine, int} else None
    if kinds - {int}:
        if node.op in COMPOUND:
            return expanded(node, args, partial(operate, domain))
        return domain.apply(node, args)
    try:
        return evaluate(node, args)
    except ValueError:  # the IR leaves this case open
        return None


class Executor:
    def __init__(self, program: Program, domain: Domain, steps: int = _MOST_STEPS) -> None:
        self.program, self.domain, self._steps = program, domain, steps
        self.scratch: list[Region] = []  # of the calls that are under way
        self._call, self._settle = (getattr(domain, name, None) for name in ("call", "settle"))

    def run(self, name: str, args: Sequence[Any]) -> Any:
        """Runs a kernel, and returns its result if any. `args` has a View for each buffer."""
        kernel, depth = self.program.kernel(name), len(self.scratch)
        if hasattr(self.domain, "prepared"):
            kernel = self.domain.prepared(kernel)
        values = {param.id: arg for param, arg in zip(kernel.params, args, strict=True)}
        for local in kernel.locals:
            if local.table:
                memory = Region(local.name, len(local.table.data), table=local.table.data)
            else:
                memory = Region(local.name, local.size or 0)
                self.scratch.append(memory)
            values[local.id] = View(memory)
        self.block(self.program.plan(kernel.body, [kernel.result]), values)
        del self.scratch[depth:]
        return None if kernel.result is None else values[kernel.result]

    def forget_scratch(self) -> None:
        for memory in self.scratch:
            memory.cells = [None] * memory.size

    def block(self, plan: _Plan, values: dict[int, Any]) -> None:
        self._steps -= len(plan) + 1
        if self._steps < 0:
            raise UnprovedError("it runs for too long")
        for statement, dead in plan:
            if isinstance(statement, Loop):
                self.loop(statement, values)
            elif isinstance(statement, Call):
                self.call(statement, values)
            elif statement.address is None:
                values[statement.id] = self.operate(statement, [values[a] for a in statement.args])
            else:
                view, size = self.view(statement.address, values), statement.address.size
                width = statement.type.size
                if statement.op == "store":
                    self.store(view, size, values[statement.args[0]], width)
                else:
                    copies = width // size if statement.op == "load_splat" else 1
                    values[statement.id] = self.load(view, size, width, copies)
            for value in dead:
                del values[value]

    def operate(self, node: Node, args: list[Any]) -> Any:
        return operate(self.domain, node, args)

    def call(self, call: Call, values: dict[int, Any]) -> None:
        args = [values[a] if isinstance(a, int) else self.view(a, values) for a in call.args]
        name = call.callee.name
        if call.result is not None and hasattr(self.domain, "call_value"):
            values[call.result] = self.domain.call_value(self, name, args)
        elif call.result is not None:
            result = self.run(name, args)
            values[call.result] = as_c_int(result) % 2**64 if isinstance(result, int) else None
        elif not (self._call and self._call(self, name, args)):
            shortcut = self.program.shortcut(name)
            if not (shortcut and shortcut(self, args)):
                self.run(name, args)

    def loop(self, loop: Loop, values: dict[int, Any]) -> None:
        def goes_on() -> bool:
            if loop.predicate is None:
                return True
            tested = values[loop.tested]
            holds = tested.satisfies(loop.predicate) if isinstance(tested, Affine) else None
            if holds is None and not isinstance(tested, int):
                raise UnprovedError("a condition is not known")
            return loop.predicate.holds(tested) if holds is None else holds

        values.update({carry.id: values[carry.first] for carry in loop.variables})
        stop = 1 if loop.is_branch else values[loop.stop]
        if not isinstance(stop, int):
            raise UnprovedError("a trip count is not known")
        for counter in range(0, stop, loop.stride):
            if not goes_on():
                return
            self.trip(loop, counter, values)

    def trip(self, loop: Loop, counter: int | Affine, values: dict[int, Any]) -> None:
        values[loop.counter] = counter
        self.block(self.program.plan(loop.body, [carry.next for carry in loop.variables]), values)
        values.update({carry.id: values[carry.next] for carry in loop.variables})

    def view(self, address: Address, values: dict[int, Any]) -> View:
        memory, start = values[address.buffer.id]
        via = 0 if address.index_id is None else values[address.index_id]
        if not isinstance(via, int | Affine):
            raise UnprovedError(f"an address in {memory.name} depends on data")
        return View(memory, start + address.offset + via)

    def place(self, view: View, size: int, writing: bool) -> int:
        memory, start = view
        if isinstance(start, Affine):
            raise UnprovedError(f"an address in {memory.name} depends on a count")
        if start % 2**64 + size > memory.size:
            raise WrongError(f"it goes outside {memory.name}")
        return start % 2**64

    def load(self, view: View, size: int, width: int, copies: int = 1) -> Any:
        at = self.place(view, size, False)
        if self._settle:
            self._settle(view.memory, at, size)
        return view.memory.read(self.domain, at, size, width, copies)

    def store(self, view: View, size: int, value: Any, width: int) -> None:
        kept = None if isinstance(value, Affine) else value
        view.memory.write(self.place(view, size, True), size, kept, width)
