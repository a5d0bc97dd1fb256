"""Reads the control flow of an assembly kernel.

The only control flow that is understood is the counted loop, which may end early, and the jump
over a block. On return, the caller's registers must be as they were.
"""

from collections.abc import Sequence
from functools import partial

from ....ir import W64, Kernel, Pointer, Predicate, word_type
from ....targets import Target
from ..lifting import Control, Lifter, Reading, Symbols
from .assembler import Source
from .carries import lose_flags, read_carry_chain
from .decoding import REGISTERS, Decoded, Operand, decode, number
from .elf import read_object
from .frame import StackFrame
from .instructions import InstructionReader
from .operands import Operands
from .source import check_source
from .unwinding import Unwinding

# What holds of a register if the jump after its test is not taken.
_FALLS_THROUGH = {
    "jne": Predicate.ZERO,
    "je": Predicate.NONZERO,
    "jns": Predicate.NEGATIVE,
    "js": Predicate.NONNEGATIVE,
}


def read_assembly(
    source: Source, model: Kernel, target: Target, symbols: Symbols, written: str | None = None
) -> Reading:
    """Reads an assembly kernel, which must share its directives with the text `written`."""
    check_source(source, written)
    kernel_object = read_object(source.assemble(), symbols)
    lifter = Lifter(model, symbols, source.line_at)
    code = decode(kernel_object, target, lifter)
    frame = StackFrame(lifter, target, kernel_object.numbers)
    operands = Operands(lifter, frame, kernel_object, source)
    kernel = _ControlReader(operands, Unwinding(kernel_object, frame), code).run()
    operands.check_constants()
    leaking = [source.line_at(offset) for offset in lifter.leaking_lines]
    spills, unwiped = len(frame.spill_lines), frozenset(frame.unwiped)
    return Reading(kernel, leaking, spills, frame.largest, unwiped, bool(kernel_object.unwinding))


class _ControlReader:
    """A place is an instruction's number, and a block is a range of places."""

    def __init__(self, operands: Operands, unwinding: Unwinding, code: Sequence[Decoded]) -> None:
        self.operands, self.unwinding, self.code = operands, unwinding, code
        self.lifter, self.frame, self.abi = operands.lifter, operands.frame, operands.frame.abi
        self.instructions = InstructionReader(operands, self.frame.target)
        places = {one.offset: place for place, one in enumerate(code)}
        self.jumps = {  # from the place of each jump to where it lands
            place: places.get(one.lands_at, len(code))
            for place, one in enumerate(code)
            if one.lands_at is not None
        }
        self.loop_ends = {to: place for place, to in self.jumps.items() if to <= place}

    def run(self) -> Kernel:
        code, lifter = self.code, self.lifter
        for name, param in zip(self.abi.arguments, lifter.model.params, strict=False):
            lifter.put(name, lifter.argument(param))
        if not (
            code
            and (code[0].offset, code[0].mnemonic) == (0, "endbr64")
            and (code[-1].is_("ret") or code[-1].mnemonic == "jmp")
        ):
            raise lifter.unsafe(
                "a kernel starts with endbr64 and ends with ret, or jumps to another"
            )
        self.visit(0)
        self.block(1, len(code) - 1)
        last = self.visit(len(code) - 1)
        self.frame.check_return()
        if self.instructions.upper_halves_used:
            raise lifter.unsafe("the vector registers are not put back by vzeroupper")
        if last.mnemonic == "jmp":
            self.tail_call(last)
        if lifter.model.result is None:
            return lifter.finish()
        return lifter.finish(lifter.read(self.abi.result, W64))

    def visit(self, place: int) -> Decoded:
        one = self.code[place]
        self.lifter.line = one.offset
        self.unwinding.check(one.offset)
        return one

    def block(self, at: int, stop: int) -> None:
        while at < stop:
            at = self.statement(at, stop)
        if at > stop:
            raise self.lifter.unreadable("a jump into a loop, a branch or an operation")

    def statement(self, at: int, stop: int) -> int:
        """Reads what starts here, and gives the place after it."""
        one = self.visit(at)
        if one.mnemonic == "cmp" or self.loop_ends.get(at, stop) < stop:
            lose_flags(self.lifter)
            return self.loop_at(at)
        if jump := self.test_and_jump(at):
            lose_flags(self.lifter)
            return self.branch_at(at + 2, *jump)
        if one.mnemonic == "call":
            return self.call_at(at)
        if read_carry_chain(self.operands, one):
            return at + 1
        after = at + (1 if self.frame.read(one) else self.instructions.read(self.code, at))
        for step in self.code[at:after]:
            lose_flags(self.lifter, step.changed_flags)
        return after

    def test_and_jump(self, at: int) -> tuple[str, Predicate, int] | None:
        """Returns the register, the predicate and where the jump lands, if those two start here."""
        if at + 1 not in self.jumps or self.code[at + 1].mnemonic not in _FALLS_THROUGH:
            return None
        test = self.code[at]
        whole = Operand("register", test.operands[0].name if test.operands else "", 64)
        if not test.is_("test", whole, whole):
            return None
        return whole.name, _FALLS_THROUGH[self.code[at + 1].mnemonic], self.jumps[at + 1]

    def callee(self, one: Decoded) -> str:
        if one.operands[0].kind != "target" or not one.operands[0].name:
            raise self.lifter.unsafe(f"{one} goes to no other kernel")
        return one.operands[0].name

    def tail_call(self, jump: Decoded) -> None:
        args = [self.lifter.state.get(name) for name in self.abi.arguments]
        if any(isinstance(arg, Pointer) and arg.buffer.role == "scratch" for arg in args):
            raise self.lifter.unsafe("an argument points into the frame that was left")
        self.lifter.invoke(self.callee(jump), args)
        self.lifter.put(self.abi.result, None)

    def call_at(self, at: int) -> int:
        """Reads a call. Its result can be used only if the next instruction extends it."""
        if self.frame.size is None:
            raise self.lifter.unreadable("a call from outside a frame")
        symbol = self.callee(self.code[at])
        callee = self.lifter.symbols.callees.get(symbol)
        extended = self.code[at + 1].is_("cdqe")
        args = [self.lifter.state.get(name) for name in self.abi.arguments]
        for arg in args[: len(callee.params)] if callee else ():
            self.frame.use(arg)
        for name in (name for kind in self.frame.target.isa.registers for name in kind.allocatable):
            if name not in self.abi.callee_saved:
                self.lifter.put(name, None)
        self.lifter.invoke(symbol, args, self.abi.result if extended else None)
        lose_flags(self.lifter)
        return at + (2 if extended else 1)

    def branch_at(self, at: int, register: str, predicate: Predicate, end: int) -> int:
        """Reads the body that starts here, and gives the place after it."""
        if not at <= end < len(self.code):
            raise self.lifter.unreadable("a jump that does not skip a block")
        control = Control(None, partial(self.lifter.read, register, W64), predicate=predicate)
        self.lifter.controlled(control, partial(self.block, at, end))
        return end

    def loop_at(self, at: int) -> int:
        """Reads the loop that starts here, or after a guard here, and gives the place after it."""
        code, lifter = self.code, self.lifter
        guarded = code[at].mnemonic == "cmp"
        head = at + 2 if guarded else at
        end = self.loop_ends.get(head, 0)
        if end < head + 2:
            raise lifter.unreadable("a branch that is no counted loop")
        step, test, jump = code[end - 2 : end + 1]
        if jump.mnemonic == "jne" and not guarded:
            self.wipe_loop(code[head:end])
            return end + 1
        if (step.mnemonic, test.mnemonic, jump.mnemonic) != ("add", "cmp", "jb"):
            raise lifter.unreadable("a branch that is no counted loop")
        (counter, stride), (compared, stop) = step.operands, test.operands
        skip = code[at].operands, code[at + 1].mnemonic, self.jumps.get(at + 1)
        if (
            (counter.kind, counter.bits, stride.kind, compared)
            != ("register", 64, "number", counter)
            or (guarded and skip != (test.operands, "jae", end + 1))
            or counter.name in (stop.name, stop.via)
        ):
            raise lifter.unreadable("a branch that is no counted loop")
        bound = lifter.known(self.operands.fetch(stop, W64))
        starts_at_zero = lifter.known(lifter.state.get(counter.name)) == 0
        if not (starts_at_zero and (guarded or bound) and stride.number > 0):
            raise lifter.unsafe("a loop that does not count up from zero to its bound")
        control = Control(counter.name, partial(self.operands.fetch, stop, W64), stride.number)
        if (leaving := self.test_and_jump(head)) and leaving[2] == end + 1:
            tested = partial(lifter.read, leaving[0], W64)
            control, head = control._replace(predicate=leaving[1], tested=tested), head + 2
        lifter.line = test.offset  # names the loop, whose first instruction may start a branch
        lifter.controlled(control, partial(self.block, head, end - 2))
        return end + 1

    def wipe_loop(self, body: Sequence[Decoded]) -> None:
        """Reads the loop that clears a large frame, counting rcx down to zero."""
        size = self.lifter.known(self.lifter.state.get("rcx")) or 0
        zero = body[0].operands[-1] if body[0].operands else number(0)
        step = zero.bits // 8
        last = Operand("memory", "rsp", zero.bits, -step, "rcx")
        if not (
            len(body) == 2
            and body[0].is_(self.instructions.vector_move, last, zero)
            and not body[0].mask
            and body[1].is_("sub", REGISTERS["ecx"], number(step))
            and 0 < size <= (self.frame.size or 0)
            and size % step == 0
        ):
            raise self.lifter.unreadable(
                "a branch that is neither a counted loop nor the wiping of the frame"
            )
        self.instructions.note_registers(body[0])
        for at in range(0, size, step):
            self.frame.to_slot(at, step, self.operands.held(zero, word_type(zero.bits)))
        self.lifter.put("rcx", None)
