"""Plain C on 64-bit words. Every other target extends these forms.

A result that may be a mask goes through OPAQUE, so that a compiler cannot turn its use into a
branch. So does a factor, which a compiler might know to be 0 or 1. Products, and shifts that are
variable or could be folded into a product, go through runtime/words.h. It keeps them free of
branches and library calls on 32-bit machines, and costs nothing on others.
"""

from ..ir import INDEX, W64, Type
from .carries import C_CARRY_FORMS
from .cpus import GENERIC
from .model import Form, Key, Target


def _scalar_forms(kind: Type) -> dict[Key, Form]:
    def opaque(text: str) -> str:
        return f"OPAQUE({text})" if kind == W64 else text

    product = f"LOW_PRODUCT({opaque('{0}')}, {opaque('{1}')})"
    forms: dict[Key, Form] = {
        ("xor", kind, kind, None): Form("{0} ^ {1}"),
        ("and", kind, kind, None): Form("{0} & {1}"),
        ("or", kind, kind, None): Form("{0} | {1}"),
        ("andnot", kind, kind, None): Form("~{0} & {1}"),
        ("add", kind, kind, 64): Form("{0} + {1}"),
        ("sub", kind, kind, 64): Form(opaque("{0} - {1}")),
        ("mul", kind, kind, 64): Form(product, "", "multiply", 3),
        ("shl", kind, kind, 64): Form("UNFOLDED({0} << {n})" if kind == W64 else "{0} << {n}"),
        ("shr", kind, kind, 64): Form("{0} >> {n}"),
        ("sar", kind, kind, 64): Form(opaque("(uint64_t)((int64_t){0} >> {n})")),
        ("rotl", kind, kind, 64): Form("{0} << {n} | {0} >> (64 - {n})"),
        ("shlv", kind, kind, 64): Form("SHIFT_LEFT({0}, {1})"),
        ("shrv", kind, kind, 64): Form("SHIFT_RIGHT({0}, {1})"),
    }
    for size in (1, 2, 4, 8):
        forms["load", kind, None, size] = Form(f"LOAD({{a}}, {size})", "", "load", 4)
        forms["store", kind, None, size] = Form(f"STORE({{a}}, {size}, {{0}})", "", "store")
    return forms


PORTABLE = Target(
    name="portable",
    widest=W64,
    forms={
        **_scalar_forms(W64),
        **_scalar_forms(INDEX),
        **C_CARRY_FORMS,
        ("resize", W64, INDEX, None): Form("{0}"),
        ("declassify", INDEX, W64, None): Form("{0}"),
    },
    cpu=GENERIC,
)
