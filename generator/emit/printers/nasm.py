"""Lists the instructions of an allocated x86-64 kernel, and prints them as NASM for ELF objects."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ...ir import INDEX, W64, Predicate, Type
from ...ir.program import as_signed
from ...passes.allocate.code import (
    Action,
    Allocation,
    Compute,
    Constant,
    Deferred,
    Invoke,
    LoopEnd,
    LoopStart,
    MemoryOperand,
    Move,
    Operand,
    Register,
    Slot,
    TableStart,
)
from ...targets import RegisterClass, Target
from ..link import Unit
from .frame import FrameLayout, frame_alignment, lay_out
from .labels import Labels
from .listing import Listing
from .peephole import fused, short_loops
from .printed import Printed, plus
from .unwinding import as_data

_UNROLLED_WIPES = 32  # stores; more become a loop
_NARROW_WIPES = 4  # stores; more are worth wider ones, and the vzeroupper that those bring
_JUMP_IF = {
    Predicate.ZERO: "jz",
    Predicate.NONZERO: "jnz",
    Predicate.NEGATIVE: "js",
    Predicate.NONNEGATIVE: "jns",
}


@dataclass(frozen=True)
class _Named:
    """A register prints at its value's width, or at the width of a format such as {0:128}."""

    kind: RegisterClass
    name: str
    bits: int

    def __format__(self, spec: str) -> str:
        key = self.name, int(spec or self.bits)
        if key not in self.kind.spellings:
            raise ValueError(f"the {self.kind.name} register {key[0]} has no part of {key[1]} bits")
        return self.kind.spellings[key]


class _Text(str):
    """This operand reads the same at any width."""

    def __format__(self, spec: str) -> str:
        return str(self)


def _number(value: int, target: Target) -> str:
    """Writes small numbers, and negative ones that fit an instruction, in decimal."""
    assert target.assembly is not None
    signed = as_signed(value)
    return str(signed) if target.assembly.immediates.start <= signed < 2**20 else hex(value)


def _may_be_skipped(start: LoopStart) -> bool:
    """Tells whether a loop may make no trip, and so needs a label after it."""
    return (
        bool(start.loop.predicate) or not isinstance(start.stop, Constant) or not start.stop.value
    )


def print_nasm(
    unit: Unit, lay_out: Callable[[Allocation, Target], FrameLayout] = lay_out
) -> Printed:
    listing = list_kernel(unit, lay_out)
    lines, unwinding = as_data(listing.lines, unit.symbol)
    aligns = any(line.startswith("align ") for line in lines)
    return listing.printed("asm", lines=lines, unwinding=unwinding, aligns=aligns)


def list_kernel(
    unit: Unit, lay_out: Callable[[Allocation, Target], FrameLayout] = lay_out
) -> Listing:
    allocation, target = unit.compiled.allocation, unit.target
    assert allocation is not None and target.assembly is not None
    frame = lay_out(allocation, target)
    writer = _BodyWriter(unit, allocation, frame)
    texts = (text for action in allocation.code for text in writer.lines(action))
    body = fused(line for text in texts for line in text.split("\n"))
    leaving = "ret"
    nothing_left = not frame.secret_size and unit.kernel.result is None
    if nothing_left and body and body[-1].startswith("call "):  # the callee returns for it
        leaving = body.pop().replace("call", "jmp", 1)
    saved = [name for name in target.assembly.abi.callee_saved if name in writer.touched]
    framed = frame.size > 0 or any(line.startswith("call ") for line in body)
    vector = _widest_vector(allocation, frame, target)
    pushes, pops = [f"push {name}" for name in saved], [f"pop {name}" for name in reversed(saved)]
    if framed:
        lines = ["push rbp", "mov rbp, rsp", *pushes, *_reserve(frame, target)]
        lines += [*body, *_wipe(frame, vector, target)]
        lines += (
            [f"lea rsp, [rbp - {W64.size * len(saved)}]", *pops, "pop rbp"] if saved else ["leave"]
        )
    else:
        lines = [*pushes, *body, *pops]
    if vector is not _narrowest_vector(target):
        lines.append("vzeroupper")
    pool = sorted(writer.pool.items(), key=lambda item: (-item[0].type.bits, item[1]))
    # The stack also holds the return address, rbp and the saved registers.
    size = frame.size + frame_alignment(target) + W64.size * (2 + len(saved))
    constants = {label: constant.type.words(constant.value) for constant, label in pool}
    return Listing(unit, ["endbr64", *lines, leaving], frame.scratch, constants, size)


def _narrowest_vector(target: Target) -> Type:
    return target.types[1]


def _widest_vector(allocation: Allocation, frame: FrameLayout, target: Target) -> Type:
    """Returns the widest type that the kernel uses, with that of the stores that wipe its frame."""
    narrowest = _narrowest_vector(target)
    if frame.secret_size > _NARROW_WIPES * narrowest.size:
        return target.widest
    return max({narrowest, *allocation.kernel.types().values()}, key=lambda kind: kind.bits)


def _reserve(frame: FrameLayout, target: Target) -> Iterator[str]:
    assert target.assembly is not None
    page = target.assembly.abi.page_bytes
    yield f"and rsp, -{frame_alignment(target)}"
    for _ in range(frame.size // page):  # touch each page, so that a guard page is never skipped
        yield from (f"sub rsp, {page}", "test [rsp], esp")
    if frame.size % page:
        yield f"sub rsp, {frame.size % page}"


def _wipe(frame: FrameLayout, vector: Type, target: Target) -> Iterator[str]:
    if not frame.secret_size:
        return
    assert target.assembly is not None
    registers, move, step = target.register_class(vector), target.assembly.vector_move, vector.size
    zero = _Named(registers, registers.allocatable[0], vector.bits)
    yield from ("; wipe the frame", target.assembly.vector_zero.format(d=zero))
    if frame.secret_size <= _UNROLLED_WIPES * step:
        for at in range(frame.secret_start, frame.size, step):
            yield f"{move} [rsp{plus(at)}], {zero}"
    else:
        yield from (f"mov ecx, {frame.size}", ".wipe:", f"{move} [rsp + rcx - {step}], {zero}")
        yield from (f"sub ecx, {step}", "jnz .wipe")


class _BodyWriter:
    """The writer spells each action, and notes the registers and constants that it meets."""

    def __init__(self, unit: Unit, allocation: Allocation, frame: FrameLayout) -> None:
        assert unit.target.assembly is not None
        self.unit, self.assembly, self.frame = unit, unit.target.assembly, frame
        self.types = allocation.kernel.types()
        self.short_loops = short_loops(allocation.code, unit.target.cpu)
        self.pool: dict[Constant, str] = {}
        self.touched: set[str] = set()
        self._labels = Labels()
        self._loop_names: dict[int, str] = {}
        self._steps = {""}

    def _operand(self, operand: Operand, kind: Type) -> _Named | _Text:
        match operand:
            case Register():
                self.touched.add(operand)
                return _Named(self.unit.target.register_class(kind), operand, kind.bits)
            case Slot():
                return _Text(f"[rsp{plus(self.frame.offset(operand))}]")
            case Constant() if operand.type.is_vector:
                if operand not in self.pool:
                    self.pool[operand] = f"constant{self._labels.constant(operand.value)}"
                return _Text(f"[{self.pool[operand]}]")
            case Constant():
                return _Text(_number(operand.value, self.unit.target))
            case TableStart(buffer):
                return _Text(f"[{self.unit.tables[buffer.name]}]")
            case MemoryOperand(address, base, index):
                buffer = address.buffer
                start = "rsp" if buffer.role == "scratch" else self.unit.tables.get(buffer.name)
                parts = [start if base is None else self._operand(base, INDEX)]
                parts += [] if index is None else [self._operand(index, INDEX)]
                parts += [f"{buffer.name}_at"] if buffer.role == "scratch" else []
                return _Text(f"[{' + '.join(map(format, parts))}{plus(address.offset)}]")

    def _source(self, operand: Operand, action: Compute) -> _Named | _Text:
        kind, lane = self.types[action.node.args[0]], action.instruction.broadcast
        text = self._operand(operand, kind)
        if isinstance(operand, MemoryOperand) and operand.address.size == lane:
            return _Text(f"{'qword' if lane == 8 else 'dword'} {text}{{1to{kind.size // lane}}}")
        return text

    def _step(self, step: str) -> Iterator[str]:
        if step not in self._steps:
            self._steps.add(step)
            yield f"; {step}"

    def lines(self, action: Action) -> Iterator[str]:
        match action:
            case Deferred(node):
                yield from self._step(node.step)
            case Move():
                yield self._move(action)
            case Compute(node, instruction, to, operands, at, second):
                yield from self._step(node.step)
                if action.is_idle(self.types):
                    return
                yield instruction.asm.format(
                    *(self._source(operand, action) for operand in operands),
                    d=to and self._operand(to, node.type),
                    h=second and self._operand(second, node.type),
                    a=at and self._operand(at, INDEX),
                    n=node.imm[-1] if node.imm else None,
                )
            case LoopStart():
                yield from self._loop_start(action)
            case LoopEnd(start):
                yield from self._loop_end(start)
            case Invoke(call, operands):
                yield from self._step(call.step)
                for register, operand in zip(self.assembly.abi.arguments, operands, strict=False):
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
        number = self._loop_names[loop.counter] = self._labels.loop(loop.step)
        if start.counter is None:
            yield from self._jump_unless(start, f".endif{number}")
            return
        name = self._operand(start.counter, INDEX)
        yield f"xor {name:32}, {name:32}"
        if _may_be_skipped(start):
            yield from (f"cmp {name}, {self._operand(start.stop, INDEX)}", f"jae .done{number}")
        if loop.counter in self.short_loops:
            yield f"align {self.unit.target.cpu.fetch_bytes}"
        yield f".loop{number}:"
        yield from self._jump_unless(start, f".done{number}")

    def _loop_end(self, start: LoopStart) -> Iterator[str]:
        number = self._loop_names[start.loop.counter]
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
        if source == Constant(move.type, 0) and move.instruction is None:
            clear = self.assembly.vector_zero if move.type.is_vector else "xor {d:32}, {d:32}"
            return clear.format(d=to)
        text = self._operand(source, move.type)
        if move.instruction is not None:
            return move.instruction.asm.format(d=to, a=text)
        if isinstance(source, TableStart):
            return f"lea {to}, {text}"
        return f"{self.assembly.vector_move if move.type.is_vector else 'mov'} {to}, {text}"

    def _argument(self, register: str, operand: Operand) -> Iterator[str]:
        if not isinstance(operand, MemoryOperand):
            yield f"mov {register}, {self._operand(operand, INDEX)}"
            return
        if operand.base is None:
            start = MemoryOperand(operand.address, None, None)
            yield f"lea {register}, {self._operand(start, INDEX)}"
        else:
            yield f"mov {register}, {self._operand(operand.base, INDEX)}"
            if operand.address.offset:
                yield f"add {register}, {operand.address.offset}"
        if operand.index is not None:
            yield f"add {register}, {self._operand(operand.index, INDEX)}"
