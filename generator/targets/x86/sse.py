"""SSE2, which every x86-64 has, and SSSE3, which adds the byte shuffle.

Their instructions are the 128-bit ones of AVX2 that they have, in the older encoding: it
overwrites its first operand, and an operand in memory must be aligned.
"""

from functools import partial

from ...ir import V128, V256
from ..model import CpuFeature, Instruction, Isa
from . import features
from .avx2 import AVX2
from .general import ASSEMBLY, BASELINE
from .intrinsics import INTRINSICS
from .registers import GENERAL, vector_registers
from .shuffles import shuffles

_REGISTERS = GENERAL, vector_registers(16, V128)
_SSE2 = frozenset(
    """movd movq movdqu pmovmskb pxor pand por pandn paddb paddw paddd paddq psubb psubw psubd psubq
    pmullw pmulhw pmulhuw pmuludq pmaddwd packuswb packssdw pcmpeqb pcmpeqw pcmpeqd pcmpgtb pcmpgtw
    pcmpgtd pminsw pmaxsw pminub psllw pslld psllq pslldq psrlw psrld psrlq psrldq psraw psrad
    pshufd pshuflw pshufhw punpcklbw punpcklwd punpckldq punpcklqdq punpckhbw punpckhwd punpckhdq
    punpckhqdq""".split()  # noqa: SIM905
)
_SSSE3 = _SSE2 | {"pshufb", "palignr", "pmaddubsw", "pmulhrsw"}
_NOT_TIED = ("mov", "pmovmsk", "pshufd", "pshufl", "pshufh")


def _older_encoding(mnemonics: frozenset[str], instruction: Instruction) -> Instruction | None:
    mnemonic, operands = instruction.asm[1:].split(" ", 1)
    if mnemonic not in mnemonics:
        return None
    aligned = not mnemonic.startswith("mov")
    if mnemonic.startswith(_NOT_TIED):
        return instruction._replace(asm=instruction.asm[1:], aligned=aligned)
    if not operands.startswith("{d}, {0}"):
        return None
    operands = operands.replace(", {0}", "", 1)
    return instruction._replace(asm=f"{mnemonic} {operands}", tied=True, aligned=aligned)


def _isa(feature: CpuFeature, header: str, mnemonics: frozenset[str]) -> Isa:
    convert = partial(_older_encoding, mnemonics)
    narrow = {key: one for key, one in AVX2.instructions.items() if V128 in key and V256 not in key}
    vector = {key: older for key, one in narrow.items() if (older := convert(one))}
    return Isa(
        instructions=BASELINE | vector,
        registers=_REGISTERS,
        selectors={"shuffle": shuffles((V128,), convert)},
        features=(feature,),
        dialect=INTRINSICS._replace(header=header),
        assembly=ASSEMBLY._replace(vector_move="movdqa", vector_zero="pxor {d}, {d}"),
    )


SSE2 = _isa(features.SSE2, "emmintrin.h", _SSE2)
SSSE3 = _isa(features.SSSE3, "tmmintrin.h", _SSSE3)
