"""Plain C on 64-bit words. Every other target extends these instructions.

A result that may be a mask goes through OPAQUE, so that a compiler cannot turn its use into a
branch. So does a factor, which a compiler might know to be 0 or 1. Products, and shifts that are
variable or could be folded into a product, go through runtime/words.h. It keeps them free of
branches and library calls on 32-bit machines, and costs nothing on others.
"""

from ...ir import CARRY, INDEX, W64, Type
from ...ir.carries import FIRST, NEXT
from ..cpus import GENERIC
from ..model import SCALARS, Instruction, Isa, Key, RegisterClass, Target


def _scalar(kind: Type) -> dict[Key, Instruction]:
    def opaque(text: str) -> str:
        return f"OPAQUE({text})" if kind == W64 else text

    product = f"LOW_PRODUCT({opaque('{0}')}, {opaque('{1}')})"
    found: dict[Key, Instruction] = {
        ("xor", kind, kind, None): Instruction("{0} ^ {1}"),
        ("and", kind, kind, None): Instruction("{0} & {1}"),
        ("or", kind, kind, None): Instruction("{0} | {1}"),
        ("andnot", kind, kind, None): Instruction("~{0} & {1}"),
        ("add", kind, kind, 64): Instruction("{0} + {1}"),
        ("sub", kind, kind, 64): Instruction(opaque("{0} - {1}")),
        ("mul", kind, kind, 64): Instruction(product, timing="multiply"),
        ("shl", kind, kind, 64): Instruction(
            "UNFOLDED({0} << {n})" if kind == W64 else "{0} << {n}"
        ),
        ("shr", kind, kind, 64): Instruction("{0} >> {n}"),
        ("sar", kind, kind, 64): Instruction(opaque("(uint64_t)((int64_t){0} >> {n})")),
        ("rotl", kind, kind, 64): Instruction("{0} << {n} | {0} >> (64 - {n})"),
        ("shlv", kind, kind, 64): Instruction("SHIFT_LEFT({0}, {1})"),
        ("shrv", kind, kind, 64): Instruction("SHIFT_RIGHT({0}, {1})"),
    }
    for size in (1, 2, 4, 8):
        found["load", kind, None, size] = Instruction(f"LOAD({{a}}, {size})", timing="load")
        found["store", kind, None, size] = Instruction(
            f"STORE({{a}}, {size}, {{0}})", timing="store"
        )
    return found


def _chained() -> dict[Key, Instruction]:
    """Returns the operations of `ir.carries`, but for two chains at once."""
    found: dict[Key, Instruction] = {
        ("mul_high", W64, W64, None): Instruction("", timing="high_word"),
        ("mul_low", W64, W64, None): Instruction("FULL_PRODUCT({0}, {1}, {h})", timing="multiply"),
        ("no_carry", CARRY, None, None): Instruction("0"),
        ("if_carry", W64, W64, None): Instruction("{0} ^ (({0} ^ {1}) & OPAQUE(0 - {2}))"),
    }
    for first, second, name in (("carry", "addc", "ADD_CARRY"), ("borrow", "subb", "SUB_BORROW")):
        for chain, carry in ((FIRST, "0"), (NEXT, "{2}")):
            found[first, CARRY, W64, chain] = Instruction("", timing="carry_out")
            found[second, W64, W64, chain] = Instruction(f"{name}({{0}}, {{1}}, {carry}, {{h}})")
    return found


PLAIN: dict[Key, Instruction] = {
    **_scalar(W64),
    **_scalar(INDEX),
    ("resize", W64, INDEX, None): Instruction("{0}"),
    ("declassify", INDEX, W64, None): Instruction("{0}"),
}
CHAINS = _chained()

PORTABLE = Target(
    "portable", Isa(PLAIN | CHAINS, (RegisterClass("general", SCALARS, 16),)), GENERIC
)
