"""Prints an allocated kernel for the assemblers of gcc and clang, for ELF and Mach-O objects.

It respells the lines that NASM would get, in the Intel syntax of those assemblers. No symbol can be
taken for a register or an operator there, because each ends in an underscore and a target's name.
"""

import re
from collections.abc import Iterator

from ...targets.x86.registers import GENERAL
from ..link import Unit
from .listing import Listing
from .nasm import list_kernel
from .printed import Printed
from .unwinding import with_rules

_FIRST_TERM = re.compile(r"(?<=\[)\w+")
_LABEL = re.compile(r"\.(\w+)")
_CONSTANT_MOVE = re.compile(r"mov (\w+), (0x[0-9a-f]{1,8}|\d+)")


def print_gas(unit: Unit) -> Printed:
    listing = list_kernel(unit)
    return listing.printed("S", lines=list(_lines(listing)))


def _lines(listing: Listing) -> Iterator[str]:
    data = {label: f"LOCAL({label})" for label in listing.pool}
    data |= {table: f"GLOBAL({table})" for table in listing.unit.tables.values()}
    for line, rules in with_rules(listing.lines):
        yield _respelled(line, data)
        yield from (f".cfi_{rule}" for rule in rules)


def _respelled(line: str, data: dict[str, str]) -> str:
    """`data` has the spelling of each constant and table, which are addressed relative to rip."""
    mnemonic, _, operands = line.partition(" ")
    if mnemonic == ";":
        return f"/* {operands.replace('*/', '* /').replace('/*', '/ *')} */"
    if mnemonic == "align":
        return f".balign {operands}"
    if _LABEL.search(line):
        return _LABEL.sub(r"LOCAL(\1)", line)
    if mnemonic in ("call", "jmp"):
        return f"{mnemonic} GLOBAL({operands})"
    if move := _CONSTANT_MOVE.fullmatch(line):  # NASM takes this shorter form unasked
        return f"mov {GENERAL.spellings.get((move[1], 32), move[1])}, {move[2]}"
    if mnemonic == "vgf2p8affineqb" and "{1to" in operands:
        # Clang 14 takes this broadcast for one of bytes, and scales a short displacement wrongly.
        line = f"{{disp32}} {line.replace('qword ', '')}"
    line = re.sub(r"(?<=byte |word )\[", "ptr [", line)
    return _FIRST_TERM.sub(lambda m: f"rip + {data[m[0]]}" if m[0] in data else m[0], line)
