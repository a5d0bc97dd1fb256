"""The registers of x86-64, and the System V calling convention."""

from ...ir import Type
from ..model import SCALARS, Abi, RegisterClass

# rsp and rbp hold the frame.
_SCRATCH = ("rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11")
_SAVED = ("rbx", "r12", "r13", "r14", "r15")
_VECTOR_PREFIXES = {128: "xmm", 256: "ymm", 512: "zmm"}

SYSTEM_V = Abi(
    arguments=("rdi", "rsi", "rdx", "rcx", "r8", "r9"),
    result="rax",
    callee_saved=_SAVED,
    page_bytes=4096,
)


def _parts(name: str) -> dict[int, str]:
    """Returns the names of a general register's low parts, by their bits."""
    if name[1].isdigit():
        return {64: name, 32: name + "d", 16: name + "w", 8: name + "b"}
    return {64: name, 32: "e" + name[1:], 16: name[1:], 8: name[1:].removesuffix("x") + "l"}


GENERAL = RegisterClass(
    "general",
    SCALARS,
    count=16,
    allocatable=_SCRATCH + _SAVED,
    spellings={(r, bits): part for r in _SCRATCH + _SAVED for bits, part in _parts(r).items()},
)


def vector_registers(count: int, *types: Type) -> RegisterClass:
    spellings = {
        (f"v{i}", kind.bits): f"{_VECTOR_PREFIXES[kind.bits]}{i}"
        for i in range(count)
        for kind in types
    }
    return RegisterClass("vector", types, count, tuple(f"v{i}" for i in range(count)), spellings)
