"""Cuts machine code into instructions, each of which the target's CPUs must all run alike."""

import re
from functools import cache
from types import ModuleType
from typing import Any, Literal, NamedTuple

import iced_x86 as iced

from ....ir.program import as_signed
from ....targets import Target
from ....targets.x86.features import BASELINE, IMPLIED, WITH_LEGACY_FORMS
from ..lifting import Lifter
from .elf import KernelObject


def _names(enumeration: ModuleType) -> dict[int, str]:
    values = vars(enumeration).items()
    return {n: name.lower() for name, n in values if name.isupper() and isinstance(n, int)}


_MNEMONICS, _FEATURES = _names(iced.Mnemonic), _names(iced.CpuidFeature)
_REGISTER_NAMES, _OPERAND_KINDS = _names(iced.Register), _names(iced.OpKind)
# Without a mask, the width of the lanes of these makes no difference.
_ANY_LANES = re.compile(r"(vp(?:xor|or|andn?))[dq]|(vmovdq[au])\d+")
_ALIASES = {"cmovc": "cmovb"}
_FLAGS = {"CF": iced.RflagsBits.CF, "OF": iced.RflagsBits.OF}
# Segments, short addresses and the lock. None of ours has them, nor a repeat.
_PREFIXES = re.compile(rb"[\x40-\x4f\x66\xf2\xf3]*[\x26\x2e\x36\x3e\x64\x65\x67\xf0]")
_JUMP_STARTS = {
    *range(0x70, 0x80),
    0x0F,
    0xC2,
    0xC3,
    0xC9,
    0xE8,
    0xE9,
    0xEB,
}  # CPUs differ on a prefix


class Operand(NamedTuple):
    """A register has a name and a width. Memory is at `name` + `via` * `scale` + `number`.

    The `name` of memory is that of a register or of a symbol, and its `bits` are those accessed.
    A `target` is the place that a jump or a call goes to: a symbol, or else an offset in the code.
    """

    kind: Literal["register", "memory", "symbol", "number", "target"]
    name: str = ""
    bits: int = 0
    number: int = 0
    via: str = ""  # the index register
    scale: int = 1
    broadcast: bool = False  # the memory is repeated in every lane

    @property
    def in_memory(self) -> bool:
        return self.kind in ("memory", "symbol")


class Decoded(NamedTuple):
    offset: int
    mnemonic: str
    operands: tuple[Operand, ...]
    mask: str  # as it is written after the first operand, such as {k1}{z}
    changed_flags: tuple[str, ...]
    original: iced.Instruction

    def __str__(self) -> str:
        return format(self.original, "ns")

    @property
    def lands_at(self) -> int | None:
        """The offset that this goes to, if it is a jump within the kernel."""
        is_local = self.operands and self.operands[0].kind == "target" and not self.operands[0].name
        return self.operands[0].number if is_local else None

    def is_(self, mnemonic: str, *operands: Operand) -> bool:
        return (self.mnemonic, self.operands) == (mnemonic, operands)


def _register(number: Any) -> Operand:
    """Names a register after the whole of which it is the low part, as the targets do."""
    info = iced.RegisterInfo(number)
    name = _REGISTER_NAMES[number]
    if not re.fullmatch(r"[a-d]h", name):
        name = _REGISTER_NAMES[info.full_register].replace("zmm", "v")
    return Operand("register", name, 8 * info.size)


_REGISTERS = {number: _register(number) for number in _REGISTER_NAMES}
REGISTERS = {re.sub(r"(r\d+)l", r"\1b", _REGISTER_NAMES[n]): one for n, one in _REGISTERS.items()}


def number(value: int) -> Operand:
    return Operand("number", number=value)


@cache
def canonical(mnemonic: str, masked: bool) -> str:
    """Returns one name for all the mnemonics that mean the same."""
    if not masked and (match := _ANY_LANES.fullmatch(mnemonic)):
        return match[1] or match[2]
    return _ALIASES.get(mnemonic, mnemonic)


@cache
def _memory_bits(size: Any) -> int:
    return 8 * iced.MemorySizeInfo(size).size


class _Decoder:
    def __init__(self, kernel: KernelObject, target: Target, lifter: Lifter) -> None:
        self.code, self.target, self.lifter = kernel.code, target, lifter
        self.relocations = dict(kernel.relocations)  # those that no instruction has claimed yet
        self.decoder = iced.Decoder(64, kernel.code)
        offered = target.features_for([lifter.model])
        self.features = {*BASELINE, *offered, *(IMPLIED.get(name, name) for name in offered)}
        self.registers = {name for kind in target.isa.registers for name in kind.allocatable}
        self.registers |= {"rsp", "rbp", *(f"k{i}" for i in range(8))}
        self.allowed: set[int] = set()  # the encodings that were checked

    def run(self) -> list[Decoded]:
        found = []
        for instruction in self.decoder:
            self.lifter.line = instruction.ip
            if instruction.code not in self.allowed:
                self.check_encoding(instruction)
                self.allowed.add(instruction.code)
            found.append(self.convert(instruction))
        if self.relocations:
            self.lifter.line = min(self.relocations)
            raise self.lifter.unreadable("the linker would change an instruction")
        return found

    def check_encoding(self, instruction: iced.Instruction) -> None:
        if instruction.is_invalid:
            raise self.lifter.unreadable("bytes that are no instruction")
        needed = {_FEATURES[feature].replace("_", "") for feature in instruction.cpuid_features()}
        if missing := needed - self.features:
            raise self.lifter.unsafe(
                f"{instruction:ns} needs {min(missing)}, which {self.target.name} does not have"
            )
        is_legacy = instruction.encoding == iced.EncodingKind.LEGACY
        if is_legacy and "avx" in self.features and needed & WITH_LEGACY_FORMS:
            raise self.lifter.unsafe(
                f"{instruction:ns} has the encoding of SSE, which keeps a register's upper part"
            )

    def convert(self, instruction: iced.Instruction) -> Decoded:
        offset, mnemonic = instruction.ip, _MNEMONICS[instruction.mnemonic]
        if mnemonic == "nop":
            return Decoded(offset, mnemonic, (), "", (), instruction)
        operands = tuple(self.operand(instruction, i) for i in range(instruction.op_count))
        jumps = mnemonic in ("leave", "ret") or any(one.kind == "target" for one in operands)
        if (
            _PREFIXES.match(self.code, offset)
            or instruction.has_rep_prefix
            or instruction.has_repne_prefix
            or (jumps and self.code[offset] not in _JUMP_STARTS)
        ):
            raise self.lifter.unreadable(f"{instruction:ns} has a prefix")
        mask = f"{{{_REGISTER_NAMES[instruction.op_mask]}}}" if instruction.has_op_mask else ""
        mask += "{z}" if instruction.zeroing_masking else ""
        modified = instruction.rflags_modified
        flags = tuple(name for name, bit in _FLAGS.items() if modified & bit) if modified else ()
        return Decoded(offset, canonical(mnemonic, bool(mask)), operands, mask, flags, instruction)

    def operand(self, instruction: iced.Instruction, place: int) -> Operand:
        kind = _OPERAND_KINDS[instruction.op_kind(place)]
        if kind == "register":
            register = _REGISTERS[instruction.op_register(place)]
            if register.name in self.registers and register.bits <= self.target.widest.bits:
                return register
        elif kind.startswith("immediate"):
            return number(as_signed(instruction.immediate(place)))
        elif kind == "near_branch64":
            is_long = instruction.len > 4
            relocation = self.relocations.pop(instruction.next_ip - 4, None) if is_long else None
            if relocation is None:
                return Operand("target", number=instruction.near_branch_target)
            if relocation.addend == -4:
                return Operand("target", relocation.symbol)
        elif kind == "memory" and (memory := self.memory(instruction)):
            return memory
        raise self.lifter.unreadable(f"an operand of {instruction:ns}")

    def memory(self, instruction: iced.Instruction) -> Operand | None:
        bits, broadcast = _memory_bits(instruction.memory_size), instruction.is_broadcast
        if instruction.memory_base == iced.Register.RIP:
            field = self.decoder.get_constant_offsets(instruction).displacement_offset
            relocation = self.relocations.pop(instruction.ip + field, None)
            if relocation is None:
                return None
            offset = relocation.addend + instruction.len - field
            return Operand("symbol", relocation.symbol, bits, offset, broadcast=broadcast)
        base, index = _REGISTERS[instruction.memory_base], _REGISTERS[instruction.memory_index]
        if base.bits != 64 or index.bits not in (0, 64):
            return None
        offset, scale = as_signed(instruction.memory_displacement), instruction.memory_index_scale
        name = index.name if index.bits else ""
        return Operand("memory", base.name, bits, offset, name, scale if name else 1, broadcast)


def decode(kernel: KernelObject, target: Target, lifter: Lifter) -> list[Decoded]:
    """Returns every instruction but the padding. Each relocation must be some operand's.

    A jump to padding becomes one to the instruction after it.
    """
    decoded = _Decoder(kernel, target, lifter).run()
    landings, following = {}, len(kernel.code)
    for one in reversed(decoded):
        following = landings[one.offset] = following if one.mnemonic == "nop" else one.offset
    kept = []
    for one in decoded:
        if one.lands_at is None:
            kept += [] if one.mnemonic == "nop" else [one]
        elif one.lands_at in landings:
            kept.append(one._replace(operands=(Operand("target", number=landings[one.lands_at]),)))
        else:
            lifter.line = one.offset
            raise lifter.unreadable("a jump to where no instruction starts")
    return kept
