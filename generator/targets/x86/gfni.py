"""GFNI, which multiplies bytes by bit matrices, and by each other in GF(2^8)."""

from dataclasses import replace

from ...ir import V128, V256, Type
from ..model import Instruction, Key
from . import features
from .avx2 import VPCLMUL
from .intrinsics import prefix


def byte_products(*kinds: Type) -> dict[Key, Instruction]:
    found: dict[Key, Instruction] = {}
    for kind in kinds:
        for op, lane, name, mnemonic, operands in (
            ("affine", 64, "affine_epi64_epi8", "affineqb", "{0}, {1}, 0x0"),
            ("mul_gf256", 8, "mul_epi8", "mulb", "{0}, {1}"),
        ):
            c, asm = f"{prefix(kind)}_gf2p8{name}({operands})", f"vgf2p8{mnemonic} {{d}}, "
            found[op, kind, kind, lane] = Instruction(c, asm + operands, "bit_matrix", fold=1)
    return found


GFNI = replace(
    VPCLMUL,
    instructions={**VPCLMUL.instructions, **byte_products(V128, V256)},
    features=(*VPCLMUL.features, features.GFNI),
)
