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
        mm = prefix(kind)
        found["affine", kind, kind, 64] = Instruction(
            mm + "_gf2p8affine_epi64_epi8({0}, IN_REGISTER({1}), 0x0)",
            "vgf2p8affineqb {d}, {0}, {1}, 0x0",
            "bit_matrix",
            fold=1,
        )
        found["mul_gf256", kind, kind, 8] = Instruction(
            mm + "_gf2p8mul_epi8({0}, {1})", "vgf2p8mulb {d}, {0}, {1}", "bit_matrix", fold=1
        )
    return found


GFNI = replace(
    VPCLMUL,
    instructions={**VPCLMUL.instructions, **byte_products(V128, V256)},
    features=(*VPCLMUL.features, features.GFNI),
)
