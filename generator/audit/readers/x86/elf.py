"""Takes a kernel's object apart, and refuses any section, symbol or relocation that it cannot name.

An object may hold one function, its constants, the table that unwinds it, and two notes. So it
cannot run at load time, define what another file defines, or keep anything between calls.
"""

import io
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.enums import ENUM_RELOC_TYPE_x64

from ..lifting import Symbols, UnreadableError, UnsafeError

CODE, CONSTANTS = ".text", ".rodata"
_UNWINDING, _STACK_NOTE, _PROPERTIES = ".eh_frame", ".note.GNU-stack", ".note.gnu.property"
# The flags and the types that each part may have.
_PARTS = {
    CODE: (SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_EXECINSTR, ("SHT_PROGBITS",)),
    CONSTANTS: (SH_FLAGS.SHF_ALLOC, ("SHT_PROGBITS",)),
    _UNWINDING: (SH_FLAGS.SHF_ALLOC, ("SHT_PROGBITS", "SHT_AMD64_UNWIND")),
    _STACK_NOTE: (0, ("SHT_PROGBITS",)),
    _PROPERTIES: (SH_FLAGS.SHF_ALLOC, ("SHT_NOTE",)),
}
_ALWAYS_THERE = (".text", ".data", ".bss")  # gas makes them, empty
_BOOKKEEPING = ("SHT_NULL", "SHT_SYMTAB", "SHT_STRTAB", "SHT_RELA")
_RELATIVE = {ENUM_RELOC_TYPE_x64[name] for name in ("R_X86_64_PC32", "R_X86_64_PLT32")}
_LOCAL_TYPES = ("STT_NOTYPE", "STT_OBJECT", "STT_SECTION", "STT_FILE")
# The note that promises indirect-branch tracking and shadow stacks.
_BRANCH_PROTECTION = struct.pack("<3I4s4I", 4, 16, 5, b"GNU", 0xC0000002, 4, 3, 0)
_USED_PROPERTIES = {0xC0010001, 0xC0010002}  # some builds of gas add a note of what the code uses


class Relocation(NamedTuple):
    """The linker writes the distance from the relocation's own place to `symbol` + `addend`."""

    symbol: str  # an external name, or CODE or CONSTANTS
    addend: int


class KernelObject(NamedTuple):
    code: bytes
    relocations: dict[int, Relocation]  # by their offsets in the code
    constants: bytes
    alignment: int  # of the constants
    numbers: dict[str, int]  # the absolute symbols
    unwinding: bytes
    unwinding_relocations: dict[int, Relocation]


def read_object(data: bytes, symbols: Symbols) -> KernelObject:
    try:
        return _read(list(ELFFile(io.BytesIO(data)).iter_sections()), symbols)
    except (ELFError, struct.error):
        raise UnreadableError("its object is malformed") from None


def _read(sections: list[Any], symbols: Symbols) -> KernelObject:
    places = _find_parts(sections, symbols.own)
    names = {index: part for part, index in places.items()}
    contents = {part: bytes(sections[index].data()) for part, index in places.items()}
    _check_notes(contents)
    if not contents.get(CODE):
        raise UnreadableError("it has no code")
    table = [s for one in sections if one["sh_type"] == "SHT_SYMTAB" for s in one.iter_symbols()]
    _check_symbols(table, symbols, places[CODE], len(contents[CODE]))
    relocations: dict[str, dict[int, Relocation]] = {CODE: {}, _UNWINDING: {}}
    for section in (one for one in sections if one["sh_type"] == "SHT_RELA"):
        found = relocations.get(names.get(section["sh_info"], ""))
        for offset, relocation in _relocations(section, table, names):
            if found is None or found.setdefault(offset, relocation) is not relocation:
                raise UnreadableError(f"a stray relocation in {section.name}")
    return KernelObject(
        contents[CODE],
        relocations[CODE],
        contents.get(CONSTANTS, b""),
        sections[places[CONSTANTS]]["sh_addralign"] if CONSTANTS in places else 1,
        {s.name: s["st_value"] for s in table if s["st_shndx"] == "SHN_ABS"},
        contents.get(_UNWINDING, b""),
        relocations[_UNWINDING],
    )


def _find_parts(sections: list[Any], own: str) -> dict[str, int]:
    """Returns the number of the section that holds each part."""
    places: dict[str, int] = {}
    for index, section in enumerate(sections):
        name, flags, kind = section.name, section["sh_flags"], section["sh_type"]
        is_bookkeeping = kind in _BOOKKEEPING and not flags & SH_FLAGS.SHF_ALLOC
        if is_bookkeeping or (name in _ALWAYS_THERE and not section["sh_size"]):
            continue
        part = name.removesuffix(f".{own}") if name.startswith((CODE, CONSTANTS)) else name
        if part not in _PARTS or part in places:
            raise UnreadableError(f"the section {name}, which no kernel has")
        if flags != _PARTS[part][0] or kind not in _PARTS[part][1]:
            raise UnsafeError(f"the section {name} has other flags than it should")
        places[part] = index
    return places


def _check_notes(contents: dict[str, bytes]) -> None:
    if contents.get(_STACK_NOTE) != b"":
        raise UnsafeError(f"without an empty {_STACK_NOTE}, it makes the stack executable")
    notes = contents.get(_PROPERTIES, b"")
    added = notes.removeprefix(_BRANCH_PROTECTION)
    kinds = {kind for kind, *_ in struct.iter_unpack("<4I", added[16:])}
    if added == notes or (added and not (kinds and kinds <= _USED_PROPERTIES)):
        raise UnsafeError(f"its {_PROPERTIES} is not that of a kernel")


def _check_symbols(table: list[Any], symbols: Symbols, code: int, size: int) -> None:
    external = {*symbols.callees, *symbols.tables, "_GLOBAL_OFFSET_TABLE_"}
    defined = []
    for symbol in table[1:]:
        binding, kind = symbol["st_info"]["bind"], symbol["st_info"]["type"]
        if symbol["st_shndx"] == "SHN_UNDEF":
            if (binding, kind) != ("STB_GLOBAL", "STT_NOTYPE") or symbol.name not in external:
                raise UnsafeError(f"it refers to {symbol.name}, which its IR does not")
        elif binding != "STB_LOCAL" or kind not in _LOCAL_TYPES:
            place = symbol["st_shndx"], symbol["st_value"], symbol["st_size"]
            defined.append((symbol.name, binding, kind, symbol["st_other"]["visibility"], *place))
    if defined != [(symbols.own, "STB_GLOBAL", "STT_FUNC", "STV_HIDDEN", code, 0, size)]:
        raise UnsafeError(
            f"it must define {symbols.own} alone, as a hidden function of all its code"
        )


def _relocations(
    section: Any, table: list[Any], names: dict[int, str]
) -> Iterator[tuple[int, Relocation]]:
    for offset, kind, number, addend in struct.iter_unpack("<QIIq", section.data()):
        symbol = table[number]
        home = symbol.name if symbol["st_shndx"] == "SHN_UNDEF" else names.get(symbol["st_shndx"])
        if kind not in _RELATIVE or not home:
            raise UnreadableError(f"a relocation in {section.name} of a kind that no kernel needs")
        yield offset, Relocation(home, symbol["st_value"] + addend)
