"""SSE2, which every x86-64 has, and SSSE3, which adds the byte shuffle.

Their instructions are the 128-bit ones of AVX2 that they have, in the older encoding: it
overwrites its first operand, and an operand in memory must be aligned.
"""

from dataclasses import replace
from functools import partial

from ..ir import V128, V256, Node
from .avx2 import AVX2
from .model import Form, Target
from .x86_64 import BASELINE_FORMS, INTRINSICS, SYSTEM_V
from .x86_shuffles import shuffle_form, shuffle_nodes

_SSE2 = frozenset(
    """movd movq movdqu pmovmskb pxor pand por pandn paddb paddw paddd paddq psubb psubw psubd psubq
    pmullw pmulhw pmulhuw pmuludq pmaddwd packuswb packssdw pcmpeqb pcmpeqw pcmpeqd pcmpgtb pcmpgtw
    pcmpgtd pminsw pmaxsw pminub psllw pslld psllq pslldq psrlw psrld psrlq psrldq psraw psrad
    pshufd pshuflw pshufhw punpcklbw punpcklwd punpckldq punpcklqdq punpckhbw punpckhwd punpckhdq
    punpckhqdq""".split()  # noqa: SIM905
)
_SSSE3 = _SSE2 | {"pshufb", "palignr", "pmaddubsw", "pmulhrsw"}
_NOT_TIED = ("mov", "pmovmsk", "pshufd", "pshufl", "pshufh")


def _older_encoding(mnemonics: frozenset[str], form: Form) -> Form | None:
    mnemonic, operands = form.asm[1:].split(" ", 1)
    if mnemonic not in mnemonics:
        return None
    aligned = not mnemonic.startswith("mov")
    if mnemonic.startswith(_NOT_TIED):
        return form._replace(asm=form.asm[1:], aligned=aligned)
    if not operands.startswith("{d}, {0}"):
        return None
    operands = operands.replace(", {0}", "", 1)
    return form._replace(asm=f"{mnemonic} {operands}", tied=True, aligned=aligned)


def _target(name: str, mnemonics: frozenset[str]) -> Target:
    convert = partial(_older_encoding, mnemonics)

    def special(node: Node) -> Form | None:
        return shuffle_form(node, convert) if node.op == "shuffle" else None

    narrow = {key: form for key, form in AVX2.forms.items() if V128 in key and V256 not in key}
    vector = {key: older for key, form in narrow.items() if (older := convert(form))}
    return Target(
        name=name,
        widest=V128,
        forms={**BASELINE_FORMS, **vector},
        cpu=AVX2.cpu,
        special=special,
        repertoire=partial(shuffle_nodes, V128, convert),
        machine=replace(SYSTEM_V, vector_move="movdqa", vector_zero="pxor {d}, {d}"),
        features=(name,),
        dialect=INTRINSICS._replace(header="emmintrin.h" if name == "sse2" else "tmmintrin.h"),
    )


SSE2 = _target("sse2", _SSE2)
SSSE3 = _target("ssse3", _SSSE3)
