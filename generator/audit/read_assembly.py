"""Reads a NASM kernel back into IR, by running it on symbols.

The only control flow that is understood is the counted loop, which may end early, and the jump
over a block. On return, the caller's registers must be as they were.
"""

import re
from functools import partial

from ..ir import W64, Kernel, Pointer, Predicate
from ..targets import Target
from .assembly_instructions import InstructionReader
from .assembly_text import Line, split_listing
from .lifting import Control, Preserved, Reading, Symbols

_KEEP_FLAGS = ("v", "p", "mov", "lea", "shlx", "shrx", "rorx")  # how such mnemonics start
# What holds of a register if the jump after its test is not taken.
_FALLS_THROUGH = {
    "jnz": Predicate.ZERO,
    "jz": Predicate.NONZERO,
    "jns": Predicate.NEGATIVE,
    "js": Predicate.NONNEGATIVE,
}


def read_assembly(text: str, model: Kernel, target: Target, symbols: Symbols) -> Reading:
    reader = _Reader(split_listing(text, symbols.own), model, target, symbols)
    return Reading(reader.run(), list(reader.leaking_lines), len(reader.spills), reader.stack)


def _test_and_jump(lines: list[Line]) -> tuple[str, Predicate, str] | None:
    """Returns the register, the predicate and the label, if the lines start with those two."""
    text = "\n".join(line.text for line in lines[:2])
    match = re.fullmatch(r"test (r\w+), \1\n(\w+) (\.\w+)", text)
    if match is None or match[2] not in _FALLS_THROUGH:
        return None
    return match[1], _FALLS_THROUGH[match[2]], match[3]


class _Reader(InstructionReader):
    def run(self) -> Kernel:
        lines = self.listing.lines
        ends = [line.mnemonic for line in (*lines[:1], *lines[-1:])]
        if ends not in (["endbr64", "ret"], ["endbr64", "jmp"]):
            raise self.unsafe("a kernel starts with endbr64 and ends with ret, or jumps to another")
        self.block(lines[1:-1])
        self.line = lines[-1].number
        if self.frame is not None or self.pushed or self.wide:
            raise self.unsafe("the stack or the vector registers are not put back")
        for name in self.machine.callee_saved:
            if self.state.get(name) != Preserved(name):
                raise self.unsafe(f"{name} is not preserved")
        if lines[-1].mnemonic == "jmp":
            self.tail_call(", ".join(lines[-1].operands))
        return self.finish(None if self.model.result is None else self.read("rax", W64))

    def tail_call(self, symbol: str) -> None:
        args = [self.state.get(name) for name in self.machine.arguments]
        if any(isinstance(arg, Pointer) and arg.buffer.role == "scratch" for arg in args):
            raise self.unsafe("an argument points into the frame that was left")
        self.invoke(symbol, args)
        self.state.pop("rax", None)

    def block(self, lines: list[Line]) -> None:
        at = 0
        while at < len(lines):
            self.line, mnemonic = lines[at].number, lines[at].mnemonic
            if mnemonic == "cmp" or mnemonic.endswith(":"):
                self.lose_flags()
                at = self.loop_at(lines, at)
                continue
            if mnemonic == "test" and (jump := _test_and_jump(lines[at : at + 2])):
                self.lose_flags()
                at = self.branch_at(lines, at + 2, *jump)
                continue
            if mnemonic == "call":
                extended = [line.text for line in lines[at + 1 : at + 2]] == ["cdqe"]
                self.call_instruction(", ".join(lines[at].operands), extended)
                self.lose_flags()
                at += 2 if extended else 1
                continue
            if not self.chained(mnemonic, lines[at].operands):
                if not self.frame_instruction(lines, at):
                    self.instruction(mnemonic, lines[at].operands)
                if not mnemonic.startswith(_KEEP_FLAGS) or mnemonic == "popcnt":
                    self.lose_flags()
            at += 3 if lines[at].text == "push rbp" else 1

    def branch_at(
        self, lines: list[Line], at: int, register: str, predicate: Predicate, label: str
    ) -> int:
        """Reads the body that starts here, and gives the place after its label."""
        end = next((i for i in range(at, len(lines)) if lines[i].text == f"{label}:"), None)
        if end is None:
            raise self.unreadable("a jump that does not skip a block")
        control = Control(None, partial(self.read, register, W64), predicate=predicate)
        self.controlled(control, partial(self.block, lines[at:end]))
        return end + 1

    def loop_at(self, lines: list[Line], at: int) -> int:
        """Reads the loop that starts here, and gives the place after it."""
        guard = [line.text for line in lines[at : at + 2]] if lines[at].mnemonic == "cmp" else []
        at += len(guard)
        label = lines[min(at, len(lines) - 1)].mnemonic.removesuffix(":")
        end = next((i for i in range(at, len(lines)) if lines[i].operands == [label]), 0)
        if end < at + 3:
            raise self.unreadable("a branch that is no counted loop")
        step, test, jump = lines[end - 2 : end + 1]
        if jump.mnemonic == "jnz":
            self.wipe_loop([line.text for line in lines[at + 1 : end]], bool(guard))
            return end + 1
        done = lines[end + 1].text.removesuffix(":") if guard and lines[end + 1 :] else ""
        shape = step.mnemonic, test.mnemonic, jump.mnemonic, len(step.operands), len(test.operands)
        if shape != ("add", "cmp", "jb", 2, 2) or guard not in ([], [test.text, f"jae {done}"]):
            raise self.unreadable("a branch that is no counted loop")
        counter, stride, stop = (self.place(t) for t in (*step.operands, test.operands[1]))
        if (counter.bits, stride.kind, test.operands[0]) != (64, "number", counter.name):
            raise self.unreadable("a branch that is no counted loop")
        bound = self.known(self.fetch(stop, W64))
        if (
            self.known(self.state.get(counter.name)) != 0
            or not (guard or bound)
            or stride.number < 1
        ):
            raise self.unsafe("a loop that does not count up from zero to its bound")
        body = lines[at + 1 : end - 2]
        control = Control(counter.name, partial(self.fetch, stop, W64), stride.number)
        if (leaving := _test_and_jump(body)) and leaving[2] == done:
            register, predicate, _ = leaving
            control = control._replace(
                predicate=predicate, tested=partial(self.read, register, W64)
            )
            body = body[2:]
        self.controlled(control, partial(self.block, body))
        return end + 1 + bool(guard)
