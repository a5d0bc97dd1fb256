"""Prints an allocated kernel as NASM, for the System V convention in ELF objects.

The frame holds, from the stack pointer up: index slots, word slots, vector slots, then scratch.
What changes most often comes last, so that it moves no other. All but the index slots may hold
secrets, and are wiped before the kernel returns.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ..algebra.integers import round_up
from ..ir import INDEX, V256, Predicate, Type
from ..passes.allocate.code import (
    Allocation,
    Compute,
    Constant,
    Deferred,
    Instruction,
    Invoke,
    LoopEnd,
    LoopStart,
    Memory,
    Move,
    Operand,
    Register,
    Slot,
    TableStart,
    is_idle,
)
from .head import head
from .link import Unit
from .names import Names
from .peephole import fused, short_loops
from .render import render

_PAGE = 4096
_UNROLLED_WIPES = 32
_JUMP_IF = {
    Predicate.ZERO: "jz",
    Predicate.NONZERO: "jnz",
    Predicate.NEGATIVE: "js",
    Predicate.NONNEGATIVE: "jns",
}


@dataclass(frozen=True)
class _Named:
    """A register that prints at its value's width, or at the width of a format such as {0:128}."""

    name: str
    bits: int

    def __format__(self, spec: str) -> str:
        name, bits = self.name, int(spec or self.bits)
        if name[0] == "v":
            return {128: "xmm", 256: "ymm", 512: "zmm"}[bits] + name[1:]
        if name[1].isdigit():
            return name + {64: "", 32: "d", 16: "w", 8: "b"}[bits]
        low_byte = name[1] + "l" if name[2] == "x" else name[1:] + "l"
        return {64: name, 32: "e" + name[1:], 16: name[1:], 8: low_byte}[bits]


class _Text(str):
    """An operand that reads the same at any width."""

    def __format__(self, spec: str) -> str:
        return str(self)


def _round_up(size: int, unit: int) -> int:
    return round_up(size, unit)


def _plus(offset: int) -> str:
    return f" {'-' if offset < 0 else '+'} {abs(offset)}" if offset else ""


def _number(value: int) -> str:
    signed = (value + 2**63) % 2**64 - 2**63
    return str(signed) if -(2**31) <= signed < 2**20 else hex(value)


def _may_be_skipped(start: LoopStart) -> bool:
    """Tells whether a loop may make no trip, and so needs a label after it."""
    return (
        bool(start.loop.predicate) or not isinstance(start.stop, Constant) or not start.stop.value
    )


class AssemblyKernel:
    def __init__(self, unit: Unit, allocation: Allocation) -> None:
        assert unit.target.machine is not None
        self.unit, self.machine = unit, unit.target.machine
        self.types = allocation.kernel.types()
        self.vector_size = max(16, *(kind.size for kind in set(self.types.values())), 16)
        self.wide = self.vector_size > 16
        self.pool: dict[Constant, str] = {}
        self._names = Names()
        self._labels: dict[int, str] = {}
        self._steps = {""}
        self._touched: set[str] = set()
        self._lay_out(allocation.slots)
        self._aligned = short_loops(allocation.code)
        body = fused(line for instruction in allocation.code for line in self._lines(instruction))
        leaving = "ret"
        wrapped_up = not self.secret_size and unit.kernel.result is None
        if wrapped_up and body and body[-1].startswith("call "):  # the callee returns for it
            leaving = body.pop().replace("call", "jmp", 1)
        self.saved = [name for name in self.machine.callee_saved if name in self._touched]
        self.framed = bool(self.size) or any(line.startswith("call ") for line in body)
        self.lines = [*self._prologue(), *body, *self._epilogue(), leaving]

    def _lay_out(self, slots: dict[str, int]) -> None:
        self.secret_start = _round_up(8 * slots.get("index", 0), 64)
        at = self.secret_start + _round_up(8 * slots.get("word", 0), 32)
        self.series = {"index": 0, "word": self.secret_start, "vector": at}
        at += _round_up(slots.get("vector", 0) * self.vector_size, 32)
        self.scratch = {}
        for buffer in self.unit.kernel.locals:
            if buffer.role == "scratch":
                self.scratch[buffer.name] = at
                at += _round_up(buffer.size or 0, 32)
        self.size, self.secret_size = at, at - self.secret_start

    def frame_bytes(self) -> int:
        return self.size + 8 * len(self.saved) + 48

    def text(self) -> str:
        pool = [
            (label, [f"{c.value >> at & 2**64 - 1:#018x}" for at in range(0, c.type.bits, 64)])
            for c, label in sorted(
                self.pool.items(), key=lambda item: (-item[0].type.bits, item[1])
            )
        ]
        unit = self.unit
        externs = [*(callee.symbol for callee in unit.callees.values()), *unit.tables.values()]
        return render(
            "kernel.asm.j2",
            head=head(unit, assembly=True),
            symbol=unit.symbol,
            externs=externs,
            scratch=self.scratch,
            lines=self.lines,
            pool=pool,
            aligns=bool(self._aligned),
        )

    def _prologue(self) -> Iterator[str]:
        yield from (f"push {name}" for name in self.saved)
        if self.framed:
            yield from ("push rbp", "mov rbp, rsp", "and rsp, -32")
            for _ in range(
                self.size // _PAGE
            ):  # touch each page, so that a guard page is never skipped
                yield from (f"sub rsp, {_PAGE}", "test [rsp], esp")
            if self.size % _PAGE:
                yield f"sub rsp, {self.size % _PAGE}"

    def _epilogue(self) -> Iterator[str]:
        if self.secret_size:
            # Wider stores are worth the vzeroupper that they bring, unless there are few.
            self.wide |= self.unit.target.widest == V256 and self.secret_size > 64
            step, zero = (32, "ymm0") if self.wide else (16, "xmm0")
            yield from ("; wipe the frame", self.machine.vector_zero.format(d=_Named("v0", 128)))
            if self.secret_size <= _UNROLLED_WIPES * step:
                yield from (
                    f"{self.machine.vector_move} [rsp{_plus(at)}], {zero}"
                    for at in range(self.secret_start, self.size, step)
                )
            else:
                yield from (f"mov ecx, {self.size}", ".wipe:")
                yield from (
                    f"{self.machine.vector_move} [rsp + rcx - {step}], {zero}",
                    f"sub ecx, {step}",
                    "jnz .wipe",
                )
        if self.framed:
            yield "leave"
        yield from (f"pop {name}" for name in reversed(self.saved))
        if self.wide:
            yield "vzeroupper"

    def _operand(self, operand: Operand, kind: Type) -> _Named | _Text:
        match operand:
            case Register(name):
                self._touched.add(name)
                return _Named(name, kind.bits)
            case Slot(series, number):
                size = self.vector_size if series == "vector" else 8
                return _Text(f"[rsp{_plus(self.series[series] + size * number)}]")
            case Constant() if operand.type.is_vector:
                if operand not in self.pool:
                    self.pool[operand] = f"constant{self._names.constant(operand.value)}"
                return _Text(f"[{self.pool[operand]}]")
            case Constant():
                return _Text(_number(operand.value))
            case TableStart(buffer):
                return _Text(f"[{self.unit.tables[buffer.name]}]")
            case Memory(address, base, index_id):
                buffer = address.buffer
                start = "rsp" if buffer.role == "scratch" else self.unit.tables.get(buffer.name)
                parts = [start if base is None else self._operand(base, INDEX)]
                parts += [] if index_id is None else [self._operand(index_id, INDEX)]
                parts += [f"{buffer.name}_at"] if buffer.role == "scratch" else []
                return _Text(f"[{' + '.join(map(format, parts))}{_plus(address.offset)}]")

    def _step(self, step: str) -> Iterator[str]:
        if step not in self._steps:
            self._steps.add(step)
            yield f"; {step}"

    def _lines(self, instruction: Instruction) -> Iterator[str]:
        match instruction:
            case Deferred(node):
                yield from self._step(node.step)
            case Move():
                yield self._move(instruction)
            case Compute(node, form, to, operands, at, second):
                yield from self._step(node.step)
                if is_idle(instruction, self.types):
                    return
                yield form.asm.format(
                    *(self._operand(operand, self.types[node.args[0]]) for operand in operands),
                    d=to and self._operand(to, node.type),
                    h=second and self._operand(second, node.type),
                    a=at and self._operand(at, INDEX),
                    n=node.imm[-1] if node.imm else None,
                )
            case LoopStart():
                yield from self._loop_start(instruction)
            case LoopEnd(start):
                yield from self._loop_end(start)
            case Invoke(call, operands):
                yield from self._step(call.step)
                for register, operand in zip(self.machine.arguments, operands, strict=False):
                    yield from self._argument(register, operand)
                yield f"call {self.unit.callees[call.callee.name].symbol}"
                if call.result is not None:
                    yield "cdqe"  # the callee returns an int

    def _jump_unless(self, start: LoopStart, label: str) -> Iterator[str]:
        if start.loop.predicate:
            tested = self._operand(start.tested, INDEX)
            yield f"test {tested}, {tested}"
            yield f"{_JUMP_IF[start.loop.predicate.opposite]} {label}"

    def _loop_start(self, start: LoopStart) -> Iterator[str]:
        loop = start.loop
        yield from self._step(loop.step)
        number = self._labels[loop.counter] = self._names.loop(loop.step)
        if start.counter is None:
            yield from self._jump_unless(start, f".endif{number}")
            return
        name = self._operand(start.counter, INDEX)
        yield f"xor {name:32}, {name:32}"
        if _may_be_skipped(start):
            yield from (f"cmp {name}, {self._operand(start.stop, INDEX)}", f"jae .done{number}")
        if loop.counter in self._aligned:
            yield f"align {self._aligned[loop.counter]}"
        yield f".loop{number}:"
        yield from self._jump_unless(start, f".done{number}")

    def _loop_end(self, start: LoopStart) -> Iterator[str]:
        number = self._labels[start.loop.counter]
        if start.counter is None:
            yield f".endif{number}:"
            return
        name = self._operand(start.counter, INDEX)
        yield f"add {name}, {start.loop.stride}"
        yield f"cmp {name}, {self._operand(start.stop, INDEX)}"
        yield f"jb .loop{number}"
        if _may_be_skipped(start):
            yield f".done{number}:"

    def _move(self, move: Move) -> str:
        to, source = self._operand(move.to, move.type), move.source
        if source == Constant(move.type, 0) and move.form is None:
            return (
                self.machine.vector_zero.format(d=to)
                if move.type.is_vector
                else f"xor {to:32}, {to:32}"
            )
        text = self._operand(source, move.type)
        if move.form is not None:
            return move.form.asm.format(d=to, a=text)
        if isinstance(source, TableStart):
            return f"lea {to}, {text}"
        return f"{self.machine.vector_move if move.type.is_vector else 'mov'} {to}, {text}"

    def _argument(self, register: str, operand: Operand) -> Iterator[str]:
        if not isinstance(operand, Memory):
            yield f"mov {register}, {self._operand(operand, INDEX)}"
            return
        if operand.base is None:
            yield f"lea {register}, {self._operand(Memory(operand.address, None, None), INDEX)}"
        else:
            yield f"mov {register}, {self._operand(operand.base, INDEX)}"
            if operand.address.offset:
                yield f"add {register}, {operand.address.offset}"
        if operand.index_id is not None:
            yield f"add {register}, {self._operand(operand.index_id, INDEX)}"
