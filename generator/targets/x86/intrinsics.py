"""The C of x86 vectors, and how it keeps the frames of unoptimised builds small.

Most x86 intrinsics are inline functions, and without optimisation every use of one gets stack slots
of its own: 160 bytes under clang. So such a build calls each through one plain function instead.
Those with an immediate operand are macros, which need no slots and cannot be wrapped.
"""

import re
from functools import cache

from ...ir import V128, V256, V512, Type
from ..model import Dialect, Wrapper

_CALL = re.compile(r"\b([a-z_]\w*)\(")
_SIMPLE = re.compile(r"(_mm\w+)\(((?:\{\d\}(?:, )?)+)(\{n\}|0x\w+)?\)")
_COUNTED_SHIFT = re.compile(r"_s(ll|rl|ra)i_epi")
_BROADCAST = re.compile(r"_mm\d*_set1_\w+")
_NESTED = ("_mm256_zextsi128_si256", "_mm256_castsi256_si128")  # also used on non-variables
_SLOTS_A_CALL = 5


def prefix(kind: Type) -> str:
    """Returns the start of the names of intrinsics on a type."""
    return "_mm" if kind is V128 else f"_mm{kind.bits}"


def _wrapper(name: str, returns: str, params: list[str]) -> Wrapper:
    """A vector goes by its address, since clang would copy it to a slot of its own too."""

    def listed(vector: str, scalar: str) -> str:
        pairs = zip(params, "abc", strict=False)
        return ", ".join((vector if t.startswith("__m") else scalar).format(t, v) for t, v in pairs)

    return Wrapper(
        name,
        f"static {returns} call{name}({listed('const {0} *{1}', '{0} {1}')}) "
        f"{{ return {name}({listed('*{1}', '{1}')}); }}\n"
        f"#define {name}({listed('{1}', '{1}')}) call{name}({listed('&{1}', '{1}')})",
    )


@cache
def _wrapping(text: str, returns: str, operand: str) -> tuple[Wrapper | None, int]:
    if simple := _SIMPLE.fullmatch(text):
        name, operands, immediate = simple.groups()
        if immediate and not _COUNTED_SHIFT.search(name):
            return None, 0
        if name in _NESTED:
            return None, _SLOTS_A_CALL
        params = [operand] * operands.count("{")
        return _wrapper(name, returns, [*params, "int"] if immediate else params), 0
    if "_shuffle_ps(" in text:  # a macro too
        return None, 0
    if broadcast := _BROADCAST.match(text):
        return _wrapper(broadcast[0], returns, ["long long"]), 0
    return None, _SLOTS_A_CALL * len(_CALL.findall(text))


INTRINSICS = Dialect(
    architecture="x86_64",
    condition="defined(__x86_64__)",
    header="immintrin.h",
    types={V128: "__m128i", V256: "__m256i", V512: "__m512i"},
    attribute=True,
    wrapping=_wrapping,
)
