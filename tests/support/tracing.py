"""Compares a set's traces of instructions and addresses for different secrets: see trace.c."""

import re
import struct
from array import array
from bisect import bisect_right
from itertools import pairwise

from elftools.elf.elffile import ELFFile
from iced_x86 import (
    Decoder,
    InstructionInfoFactory,
    MemorySizeExt,
    Mnemonic,
    OpKind,
    Register,
    RegisterExt,
)

from .building import output
from .emulator import emulate, symbols
from .samples import PROGRAMS

# The flags for a build whose `declassify` reports to trace.c.
TRACED = f"-DFIELDSMITH_VALGRIND -I{PROGRAMS / 'traced'}"
_PROGRAM = 0x400000
_INDEXED, _KNOWN = 1 << 24, 1 << 31
_UNDECODED_GATHER = re.compile(r"\(invalid\) : 62.2[7F]D[024][1-7][9A][0-3]")
_NO_ACCESS = Mnemonic.LEA, Mnemonic.NOP, Mnemonic.RESERVEDNOP
# Their mask is a vector register, which the handler does not read.
_MASKED_BY_VECTOR = {value for name, value in vars(Mnemonic).items() if "MASKMOV" in name}


class UndecodedGatherError(Exception):
    """Bochs 3 takes a gather or scatter for invalid if its indexes are in a register above 15."""


def _lanes(instruction):
    """Bounds the bits of a mask that steer an access. A compiler may leave anything above them."""
    operands = map(instruction.op_register, range(instruction.op_count))
    sizes = [RegisterExt.size(one) for one in operands if RegisterExt.is_vector_register(one)]
    element = MemorySizeExt.element_size(instruction.memory_size)
    return 64 if instruction.is_vsib or not sizes else max(sizes) // element


def _entry(instruction):
    """Gives a bit for each register on which the instruction's accesses depend, or 0 if unknown."""
    is_gather_of_avx2 = instruction.is_vsib and instruction.op_mask == Register.NONE
    if is_gather_of_avx2 or instruction.mnemonic in _MASKED_BY_VECTOR:
        return 0
    used = []
    if instruction.is_string_instruction:
        used = [access.base for access in InstructionInfoFactory().info(instruction).used_memory()]
    elif instruction.mnemonic not in _NO_ACCESS and any(
        instruction.op_kind(i) == OpKind.MEMORY for i in range(instruction.op_count)
    ):
        used = [instruction.memory_base, instruction.memory_index, instruction.op_mask]
    entry = _KNOWN
    for register in used:
        if RegisterExt.is_k(register):
            entry |= (register - Register.K0) << 16 | (_lanes(instruction).bit_length() - 1) << 19
        elif RegisterExt.is_vector_register(register):
            entry |= _INDEXED | RegisterExt.number(register) << 25
        elif RegisterExt.is_gpr(register) and register != Register.RSP:
            entry |= 1 << (RegisterExt.full_register(register) - Register.RAX)
    return entry


def _table(program):
    """Gives an entry for each address of the code. Only the start of an instruction is known."""
    with open(program, "rb") as file:
        (code,) = (one for one in ELFFile(file).iter_segments("PT_LOAD") if one["p_flags"] & 1)
        start, data = code["p_vaddr"], code.data()
    table = array("I", bytes(4 * (start + len(data) - _PROGRAM)))
    # Decoding starts afresh at each symbol, since zeros between sections would put it out of step.
    named = (int(word, 16) - start for word in re.findall(r"(?m)^\w+", output("nm", program)))
    edges = sorted({0, len(data), *(at for at in named if 0 < at < len(data))})
    for first, stop in pairwise(edges):
        for instruction in Decoder(64, data[first:stop], ip=start + first):
            table[instruction.ip - _PROGRAM] = _entry(instruction)
    return struct.pack("<Q", 4 * len(table)) + table.tobytes()


def compare_traces(build, target, secrets="crz"):
    """Returns None if all traces agree, or else names the function in which one departs."""
    stepping = build.folder / f"stepping-{target}.o"
    output("nasm", "-f", "elf64", PROGRAMS / "stepping.asm", "-o", stepping)
    program = build.link("trace", "trace.c", "capped_cpu.c", stepping, "-static", "-w")
    done = emulate(program, target, secrets, input=_table(program))
    report = (done.stdout + done.stderr).decode()
    if done.returncode == 0:
        assert report.split()[0] == target, report
        return None
    if _UNDECODED_GATHER.search(report):
        raise UndecodedGatherError(report)
    assert report.startswith("diverged"), report
    places = sorted((address, name) for name, address in symbols(program).items())

    def describe(word):
        address, name = places[bisect_right(places, (int(word, 16), "~")) - 1]
        return f"{name}+{int(word, 16) - address:#x}"

    before, at = map(describe, report.split()[1:])
    return f"a branch at {before}, or an address at {at}"
