"""Cuts a NASM kernel into its instructions and constants, and refuses anything else.

Macros, includes, raw bytes and continued lines could all hide an instruction, so only the lines
of our own skeleton may stand around the code.
"""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from ..lifting import UnreadableError

_NUMBER = re.compile(r"-?(?:0x[0-9a-f]{1,16}|0|[1-9]\d{0,19})")
_OPENING = (
    "%ifnidn __OUTPUT_FORMAT__, elf64",
    '%error "this file is for x86-64 ELF; compile the C file of the same name instead"',
    "%endif",
    "default rel",
)
_LONG_NOPS = ("%use smartalign", "alignmode p6, nojmp")
_UNWINDING = re.compile(
    r"(?m)^ +\.cfi\d+ equ \$ - \$\$\n"
    r"|^section \.eh_frame progbits alloc noexec nowrite align=8\n(?: +d[bd] [^\\\n]*\n)+(?=\n;)"
)
_PADDING = "align 64"
_CLOSING = (
    "section .note.GNU-stack noalloc noexec nowrite progbits",
    "section .note.gnu.property note alloc noexec nowrite align=8",
    'dd 4, 16, 5, "GNU", 0xc0000002, 4, 3, 0',
)


class Line(NamedTuple):
    number: int
    text: str
    mnemonic: str
    operands: list[str]


class Listing(NamedTuple):
    lines: list[Line]
    scratch: dict[str, int]  # where each buffer starts in the frame
    constants: dict[str, tuple[int, int]]  # value and size


class AssemblyOperand(NamedTuple):
    """A register has a name and a width. Memory has the names that it adds up, and a number."""

    kind: Literal["register", "memory", "number"]
    name: str = ""
    bits: int = 0
    terms: tuple[str, ...] = ()
    number: int = 0


def _registers() -> dict[str, AssemblyOperand]:
    widths: dict[str, tuple[str, ...]] = {f"r{c}x": (f"e{c}x", f"{c}x", f"{c}l") for c in "abcd"}
    widths |= {f"r{c}i": (f"e{c}i", f"{c}i", f"{c}il") for c in "sd"}
    widths |= {f"r{n}": (f"r{n}d", f"r{n}w", f"r{n}b") for n in range(8, 16)}
    found = {
        text: AssemblyOperand("register", name, 64 >> i)
        for name, narrower in widths.items()
        for i, text in enumerate((name, *narrower))
    }
    for letter, bits in (("x", 128), ("y", 256), ("z", 512)):
        found |= {f"{letter}mm{n}": AssemblyOperand("register", f"v{n}", bits) for n in range(32)}
    return found


_REGISTERS = _registers()


def split_prefix(text: str) -> tuple[str, str]:
    """Splits an operand from what the form of an instruction may put before it."""
    prefix = next((one for one in ("byte ", "word ", "64 - ") if text.startswith(one)), "")
    return prefix, text.removeprefix(prefix)


@lru_cache(maxsize=1 << 16)
def operand(text: str) -> AssemblyOperand | None:
    if _NUMBER.fullmatch(text):
        return AssemblyOperand("number", number=int(text, 0))
    if match := re.fullmatch(
        r"\[([a-zA-Z_]\w*(?: \+ [a-zA-Z_]\w*)*)(?: ([+-]) (\d{1,9}))?\]", text
    ):
        offset = int(match[2] + match[3]) if match[2] else 0
        return AssemblyOperand("memory", terms=tuple(match[1].split(" + ")), number=offset)
    return _REGISTERS.get(text)


def _lines(text: str) -> list[Line]:
    lines = []
    for number, raw in enumerate(text.split("\n"), 1):
        if (
            raw.rstrip().endswith("\\")
            or not raw.removesuffix("\r").replace("\t", " ").isprintable()
        ):
            raise UnreadableError(f"line {number}: a continued line or a control character")
        quoted = '"' in raw.partition(";")[0]
        code = " ".join((raw if quoted else raw.partition(";")[0]).replace(",", ", ").split())
        if code:
            mnemonic, _, rest = code.partition(" ")
            lines.append(Line(number, code, mnemonic, rest.split(", ") if rest else []))
    return lines


def split_listing(text: str, symbol: str) -> Listing:
    lines = _lines(_UNWINDING.sub(lambda match: "\n" * match[0].count("\n"), text))
    texts = [line.text for line in lines]
    opening = [*_OPENING, f"global {symbol}:function hidden ({symbol}.end - {symbol})"]
    if (
        texts[:5] != opening
        or tuple(texts[-3:]) != _CLOSING
        or not {f"{symbol}:", ".end:"} <= set(texts)
    ):
        raise UnreadableError("the lines around the code are not those of a kernel")
    start, end = texts.index(f"{symbol}:"), texts.index(".end:")
    listing = Listing([line for line in lines[start + 1 : end] if line.text != _PADDING], {}, {})
    for line in listing.lines:
        last = operand(line.operands[-1]) if line.operands else None
        if last and line.mnemonic != "mov" and not -(2**31) <= last.number < 2**31:
            raise UnreadableError(f"line {line.number}: a constant that the assembler would cut")
    for line in lines[5 : start - 1]:
        if match := re.fullmatch(r"(\w+)_at equ (0|[1-9]\d{0,8})", line.text):
            listing.scratch[match[1]] = int(match[2])
        elif line.text not in _LONG_NOPS and not re.fullmatch(r"extern \w+", line.text):
            raise UnreadableError(f"line {line.number}: {line.text}")
    pool = lines[end + 1 : -3]
    code = ".text", f".text.{symbol} progbits alloc exec nowrite"
    constants = ".rodata", f".rodata.{symbol} progbits alloc noexec nowrite"
    aligned = 64 if pool and pool[0].text.endswith("=64") else 32
    if texts[start - 1] not in [f"section {name} align=64" for name in code] or (
        pool and pool[0].text not in [f"section {name} align={aligned}" for name in constants]
    ):
        raise UnreadableError("the code or its constants are in an unusual section")
    for line in pool[1:]:
        match = re.fullmatch(r"(constant\d+): dq (0x[0-9a-f]{16}(?:, 0x[0-9a-f]{16})*)", line.text)
        words = [int(word, 16) for word in match[2].split(", ")] if match else []
        offset = sum(size for _, size in listing.constants.values())
        if match is None or offset % (8 * len(words)) or aligned % (8 * len(words)):
            raise UnreadableError(f"line {line.number}: {line.text}")
        value = sum(word << (64 * i) for i, word in enumerate(words))
        listing.constants[match[1]] = value, 8 * len(words)
    return listing
