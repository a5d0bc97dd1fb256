"""Tells debuggers and profilers where a kernel's caller is, at each of its instructions.

The rules are DWARF's call frame information. They locate the canonical frame address (CFA), which
is the stack pointer before the call, and the registers that were saved below it.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from ...ir import W64

_DWARF_NUMBERS = {"rbx": 3, "rbp": 6, "rsp": 7, "r12": 12, "r13": 13, "r14": 14, "r15": 15}
_ADVANCE, _ADVANCE_BYTES = 0x04, 5  # DW_CFA_advance_loc4, and its size with its operand
_ENTRY_HEAD_BYTES = 17  # four fields of 32 bits, and an empty augmentation


class Rule(NamedTuple):
    """A rule holds from the end of an instruction on. Its name is that of its .cfi_ directive."""

    name: Literal["def_cfa", "offset", "restore"]
    register: str
    offset: int | None = None

    def __str__(self) -> str:
        return f"{self.name} {self.register}" + (f", {self.offset}" if self.offset else "")

    def encoded(self) -> bytes:
        """Returns DWARF's bytes. A kernel saves so few registers that a number takes one byte."""
        register, offset = _DWARF_NUMBERS[self.register], self.offset or 0
        match self.name:
            case "def_cfa":
                return bytes([0x0C, register, offset])
            case "offset":
                return bytes([0x80 | register, -offset // W64.size])
            case "restore":
                return bytes([0xC0 | register])


def with_rules(lines: Iterable[str]) -> Iterator[tuple[str, list[Rule]]]:
    """Yields each line of a kernel with the rules that its instruction brings into force."""
    depth = W64.size  # from the CFA down to the last word that was pushed
    in_frame = False  # there the CFA is found from rbp, and rsp may move freely
    for line in lines:
        rules = []
        match line.split():
            case ["mov", "rbp,", "rsp"]:
                in_frame = True
                rules = [Rule("def_cfa", "rbp", depth)]
            case ["leave"] | ["pop", "rbp"]:
                in_frame, depth = False, W64.size
                rules = [Rule("def_cfa", "rsp", depth), Rule("restore", "rbp")]
            case ["push", register]:
                depth += W64.size
                rules = [] if in_frame else [Rule("def_cfa", "rsp", depth)]
                rules.append(Rule("offset", register, -depth))
            case ["pop", register]:
                depth -= W64.size
                rules = [] if in_frame else [Rule("def_cfa", "rsp", depth)]
                rules.append(Rule("restore", register))
        yield line, rules


class Entry(NamedTuple):
    """This is a kernel's entry in .eh_frame, for an assembler that has no directives for it."""

    length: int  # of all that follows the field that holds it
    lines: list[str]


def as_data(lines: Iterable[str], symbol: str) -> tuple[list[str], Entry]:
    """Returns the lines with a mark wherever rules change, and the entry that refers to the marks.

    A mark is a number and not a label, which a profiler would take for the start of a function.
    """
    marked, data, size = [], [], _ENTRY_HEAD_BYTES
    marks = 0
    for line, rules in with_rules(lines):
        marked.append(line)
        if rules:
            marked.append(f".cfi{marks} equ $ - $$")
            since = f" - {symbol}.cfi{marks - 1}" if marks else ""
            data += [f"db {_ADVANCE:#04x}", f"dd {symbol}.cfi{marks}{since}"]
            for rule in rules:
                data.append(f"db {', '.join(f'{byte:#04x}' for byte in rule.encoded())} ; {rule}")
            size += _ADVANCE_BYTES + sum(len(rule.encoded()) for rule in rules)
            marks += 1
    if padding := -size % W64.size:
        data.append(f"db {', '.join('0' * padding)}")
    return marked, Entry(size + padding - 4, data)
