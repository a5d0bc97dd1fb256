"""Reads the control flow of an assembly kernel.

The only control flow that is understood is the counted loop, which may end early, and the jump
over a block. On return, the caller's registers must be as they were.
"""

import re
from functools import partial

from ....ir import W64, Kernel, Pointer, Predicate
from ....targets import Target
from ..lifting import Control, Lifter, Preserved, Reading, Symbols
from .carries import lose_flags, read_carry_chain
from .frame import StackFrame
from .instructions import InstructionReader
from .listing import Line, split_listing

_LABEL = re.compile(r"(\.\w+):")
_KEEP_FLAGS = ("v", "p", "mov", "lea", "shlx", "shrx", "rorx")  # how such mnemonics start
# What holds of a register if the jump after its test is not taken.
_FALLS_THROUGH = {
    "jnz": Predicate.ZERO,
    "jz": Predicate.NONZERO,
    "jns": Predicate.NEGATIVE,
    "js": Predicate.NONNEGATIVE,
}


def read_assembly(text: str, model: Kernel, target: Target, symbols: Symbols) -> Reading:
    lifter, listing = Lifter(model, symbols), split_listing(text, symbols.own)
    frame = StackFrame(lifter, listing, target)
    kernel = _ControlReader(lifter, frame).run(listing.lines)
    spills, unwiped = len(frame.spill_lines), frozenset(frame.unwiped)
    return Reading(kernel, list(lifter.leaking_lines), spills, frame.largest, unwiped)


def _test_and_jump(lines: list[Line]) -> tuple[str, Predicate, str] | None:
    """Returns the register, the predicate and the label, if the lines start with those two."""
    text = "\n".join(line.text for line in lines[:2])
    match = re.fullmatch(r"test (r\w+), \1\n(\w+) (\.\w+)", text)
    if match is None or match[2] not in _FALLS_THROUGH:
        return None
    return match[1], _FALLS_THROUGH[match[2]], match[3]


class _ControlReader:
    def __init__(self, lifter: Lifter, frame: StackFrame) -> None:
        self.lifter, self.frame, self.abi = lifter, frame, frame.abi
        self.instructions = InstructionReader(lifter, frame)

    def run(self, lines: list[Line]) -> Kernel:
        for name, param in zip(self.abi.arguments, self.lifter.model.params, strict=False):
            self.lifter.put(name, self.lifter.argument(param))
        ends = "\n".join(line.text for line in (*lines[:1], *lines[-1:]))
        if not re.fullmatch(r"endbr64\n(ret|jmp .*)", ends):
            raise self.lifter.unsafe(
                "a kernel starts with endbr64 and ends with ret, or jumps to another"
            )
        self.block(lines[1:-1])
        self.lifter.line = lines[-1].number
        if self.frame.size is not None or self.frame.pushed or self.instructions.upper_halves_used:
            raise self.lifter.unsafe("the stack or the vector registers are not put back")
        for name in self.abi.callee_saved:
            if self.lifter.state.get(name) != Preserved(name):
                raise self.lifter.unsafe(f"{name} is not preserved")
        if lines[-1].mnemonic == "jmp":
            self.tail_call(", ".join(lines[-1].operands))
        if self.lifter.model.result is None:
            return self.lifter.finish()
        return self.lifter.finish(self.lifter.read(self.abi.result, W64))

    def tail_call(self, symbol: str) -> None:
        args = [self.lifter.state.get(name) for name in self.abi.arguments]
        if any(isinstance(arg, Pointer) and arg.buffer.role == "scratch" for arg in args):
            raise self.lifter.unsafe("an argument points into the frame that was left")
        self.lifter.invoke(symbol, args)
        self.lifter.put(self.abi.result, None)

    def block(self, lines: list[Line]) -> None:
        at = 0
        while at < len(lines):
            self.lifter.line, mnemonic = lines[at].number, lines[at].mnemonic
            if mnemonic == "cmp" or mnemonic.endswith(":"):
                lose_flags(self.lifter)
                at = self.loop_at(lines, at)
            elif mnemonic == "test" and (jump := _test_and_jump(lines[at : at + 2])):
                lose_flags(self.lifter)
                at = self.branch_at(lines, at + 2, *jump)
            elif mnemonic == "call":
                at = self.call_at(lines, at)
            elif read_carry_chain(self.lifter, self.frame, mnemonic, lines[at].operands):
                at += 1
            else:
                taken = self.frame.read(lines[at : at + 3])
                if not taken:
                    self.instructions.read(mnemonic, lines[at].operands)
                if taken or not mnemonic.startswith(_KEEP_FLAGS) or mnemonic == "popcnt":
                    lose_flags(self.lifter)
                at += taken or 1

    def call_at(self, lines: list[Line], at: int) -> int:
        """Reads a call. Its result can be used only if the next instruction extends it."""
        if self.frame.size is None:
            raise self.lifter.unreadable("a call from outside a frame")
        symbol = ", ".join(lines[at].operands)
        callee = self.lifter.symbols.callees.get(symbol)
        extended = [line.text for line in lines[at + 1 : at + 2]] == ["cdqe"]
        args = [self.lifter.state.get(name) for name in self.abi.arguments]
        for arg in args[: len(callee.params)] if callee else ():
            self.frame.use(arg)
        for name in (name for kind in self.frame.target.isa.registers for name in kind.allocatable):
            if name not in self.abi.callee_saved:
                self.lifter.put(name, None)
        result = self.abi.result if extended else None
        self.lifter.invoke(symbol, args, result)
        lose_flags(self.lifter)
        return at + (2 if extended else 1)

    def branch_at(
        self, lines: list[Line], at: int, register: str, predicate: Predicate, label: str
    ) -> int:
        """Reads the body that starts here, and gives the place after its label."""
        end = next((i for i in range(at, len(lines)) if lines[i].text == f"{label}:"), None)
        if end is None:
            raise self.lifter.unreadable("a jump that does not skip a block")
        control = Control(None, partial(self.lifter.read, register, W64), predicate=predicate)
        self.lifter.controlled(control, partial(self.block, lines[at:end]))
        return end + 1

    def loop_at(self, lines: list[Line], at: int) -> int:
        """Reads the loop that starts here, and gives the place after it."""
        guard = [line.text for line in lines[at : at + 2]] if lines[at].mnemonic == "cmp" else []
        at += len(guard)
        label = lines[min(at, len(lines) - 1)].mnemonic.removesuffix(":")
        end = next((i for i in range(at, len(lines)) if lines[i].operands == [label]), 0)
        # NASM takes an instruction on a label's own line, and only `.name` keeps the others' scope.
        if end < at + 3 or not _LABEL.fullmatch(lines[at].text):
            raise self.lifter.unreadable("a branch that is no counted loop")
        step, test, jump = lines[end - 2 : end + 1]
        if jump.mnemonic == "jnz":
            self.frame.wipe_loop(lines[at + 1 : end], bool(guard))
            return end + 1
        after = _LABEL.fullmatch(lines[end + 1].text) if guard and lines[end + 1 :] else None
        done = after[1] if after else ""
        shape = step.mnemonic, test.mnemonic, jump.mnemonic, len(step.operands), len(test.operands)
        if shape != ("add", "cmp", "jb", 2, 2) or guard not in ([], [test.text, f"jae {done}"]):
            raise self.lifter.unreadable("a branch that is no counted loop")
        counter, stride, stop = (self.frame.operand(t) for t in (*step.operands, test.operands[1]))
        if (counter.bits, stride.kind, test.operands[0]) != (64, "number", counter.name):
            raise self.lifter.unreadable("a branch that is no counted loop")
        bound = self.lifter.known(self.frame.fetch(stop, W64))
        if (
            self.lifter.known(self.lifter.state.get(counter.name)) != 0
            or not (guard or bound)
            or stride.number < 1
        ):
            raise self.lifter.unsafe("a loop that does not count up from zero to its bound")
        body = lines[at + 1 : end - 2]
        control = Control(counter.name, partial(self.frame.fetch, stop, W64), stride.number)
        if (leaving := _test_and_jump(body)) and leaving[2] == done:
            register, predicate, _ = leaving
            control = control._replace(
                predicate=predicate, tested=partial(self.lifter.read, register, W64)
            )
            body = body[2:]
        self.lifter.controlled(control, partial(self.block, body))
        return end + (2 if guard else 1)
