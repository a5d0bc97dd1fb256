"""Keeps the frames of unoptimised builds small.

Most x86 intrinsics are inline functions, and without optimisation every use of one gets stack slots
of its own: 160 bytes under clang. So such a build calls each through one plain function instead.
Those with an immediate operand are macros, which need no slots and cannot be wrapped.
"""

import re
from functools import cache
from typing import NamedTuple

_CALL = re.compile(r"\b([a-z_]\w*)\(")
_SIMPLE = re.compile(r"(_mm\w+)\(((?:\{\d\}(?:, )?)+)(\{n\}|0x\w+)?\)")
_COUNTED_SHIFT = re.compile(r"_s(ll|rl|ra)i_epi")
_BROADCAST = re.compile(r"_mm\d*_set1_\w+")
_NESTED = ("_mm256_zextsi128_si256", "_mm256_castsi256_si128")  # also used on non-variables
_SLOTS_A_CALL = 5


class Wrapper(NamedTuple):
    intrinsic: str
    returns: str
    params: tuple[str, ...]

    def definition(self) -> str:
        """A vector goes by its address, since clang would copy it to a slot of its own too."""
        name, pairs = self.intrinsic, list(zip(self.params, "abc", strict=False))

        def listed(vector: str, scalar: str) -> str:
            return ", ".join(
                (vector if t.startswith("__m") else scalar).format(t, v) for t, v in pairs
            )

        return (
            f"static {self.returns} call{name}({listed('const {0} *{1}', '{0} {1}')}) "
            f"{{ return {name}({listed('*{1}', '{1}')}); }}\n"
            f"#define {name}({listed('{1}', '{1}')}) call{name}({listed('&{1}', '{1}')})"
        )


@cache
def wrap(form: str, returns: str, operand: str) -> tuple[Wrapper | None, int]:
    """For a form's C text: its wrapper if any, and how many vectors of stack a use still takes."""
    if simple := _SIMPLE.fullmatch(form):
        name, operands, immediate = simple.groups()
        if immediate and not _COUNTED_SHIFT.search(name):
            return None, 0
        if name in _NESTED:
            return None, _SLOTS_A_CALL
        return Wrapper(
            name, returns, (operand,) * operands.count("{") + ("int",) * bool(immediate)
        ), 0
    if "_shuffle_ps(" in form:  # a macro too
        return None, 0
    if broadcast := _BROADCAST.match(form):
        return Wrapper(broadcast[0], returns, ("long long",)), 0
    return None, _SLOTS_A_CALL * len(_CALL.findall(form))
