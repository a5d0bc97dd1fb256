"""The rounds of AES: AES-NI on 128 bits, and VAES on each 128 bits of a wider vector."""

from ...ir import V128, Type
from ...ir.operations import AES_ROUNDS
from ..model import CpuFeature, Instruction, Key
from .intrinsics import prefix


def aes_rounds(*kinds: Type) -> dict[Key, Instruction]:
    found: dict[Key, Instruction] = {}
    for kind in kinds:
        ending = "si128" if kind is V128 else "epi128"
        for op, name in zip(AES_ROUNDS, ("aesenc", "aesenclast"), strict=True):
            c, asm = f"{prefix(kind)}_{name}_{ending}({{0}}, {{1}})", f"v{name} {{d}}, {{0}}, {{1}}"
            found[op, kind, kind, None] = Instruction(c, asm, "aes", fold=1)
    return found


def for_aes(*features: CpuFeature) -> dict[str, tuple[CpuFeature, ...]]:
    """Returns optional features by which only a set that uses AES demands these."""
    return dict.fromkeys(AES_ROUNDS, features)
