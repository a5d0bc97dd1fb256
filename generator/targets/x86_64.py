"""The general registers of x86-64, with and without BMI, and the System V calling convention.

There is no form for `popcnt`, which is not on Intel's list of data-independent instructions.
"""

from ..ir import V128, V256
from .carries import CARRY_FORMS
from .model import Dialect, Form, Key, Machine
from .portable import PORTABLE

INTRINSICS = Dialect(
    "defined(__x86_64__)", "immintrin.h", {V128: "__m128i", V256: "__m256i"}, attribute=True
)

# rsp and rbp hold the frame.
SYSTEM_V = Machine(
    general=(
        *("rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11"),
        *("rbx", "r12", "r13", "r14", "r15"),
    ),
    vector=tuple(f"v{i}" for i in range(16)),
    arguments=("rdi", "rsi", "rdx", "rcx", "r8", "r9"),
    result="rax",
    callee_saved=("rbx", "r12", "r13", "r14", "r15"),
)

_TWO_ADDRESS = {"xor": "xor", "and": "and", "or": "or", "add": "add", "sub": "sub", "mul": "imul"}
_THREE_ADDRESS = {
    "andnot": ("andn {d}, {0}, {1}", 1),
    "shlv": ("shlx {d}, {0}, {1}", 0),
    "shrv": ("shrx {d}, {0}, {1}", 0),
    "rotl": ("rorx {d}, {0}, 64 - {n}", 0),
    "resize": ("mov {d}, {0}", 0),
    "declassify": ("mov {d}, {0}", 0),
}
_LOADS = {
    1: "movzx {d:32}, byte {a}",
    2: "movzx {d:32}, word {a}",
    4: "mov {d:32}, {a}",
    8: "mov {d}, {a}",
}


def _with_instruction(key: Key, form: Form) -> Form:
    op, size = key[0], key[3] or 0
    if op == "load":
        return form._replace(asm=_LOADS[size])
    if op == "store":
        return form._replace(asm=f"mov {{a}}, {{0:{8 * size}}}")
    form = form._replace(unit="multiply" if op == "mul" else "integer")
    if op in _TWO_ADDRESS:
        asm = _TWO_ADDRESS[op] + " {d}, {1}"
        return form._replace(asm=asm, fold=1, immediate=True, tied=True)
    if op in _THREE_ADDRESS:
        asm, fold = _THREE_ADDRESS[op]
        return form._replace(asm=asm, fold=fold)
    return form._replace(asm=op + " {d}, {n}", tied=True)


SCALAR_FORMS = {
    key: _with_instruction(key, form)
    for key, form in PORTABLE.forms.items()
    if key not in CARRY_FORMS
}

# What every x86-64 has. A shift by a register needs cl there, so it is lowered instead.
BASELINE_FORMS = {
    key: form._replace(asm="rol {d}, {n}", fold=None, tied=True) if key[0] == "rotl" else form
    for key, form in SCALAR_FORMS.items()
    if key[0] not in ("andnot", "shlv", "shrv")
}
