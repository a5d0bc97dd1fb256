"""NEON on little-endian 64-bit Arm, as C. Rates are those of a core with two pipes.

Every vector is a uint64x2_t, cast to the lanes that an operation needs. PMULL is inline assembly,
because older compilers offer its intrinsic only when the whole file is built for it.
"""

from functools import cache

from ..ir import V128, W64, Node
from .cpus import TWO_PIPE_ARM
from .model import Dialect, Form, Key, Target, clmul_nodes
from .portable import PORTABLE

_LANES = (8, 16, 32, 64)

# Operation: intrinsic, kind of lane, lane widths.
_LANEWISE = {
    "add": ("vaddq", "u", _LANES),
    "sub": ("vsubq", "u", _LANES),
    "mul": ("vmulq", "u", _LANES[:3]),
    "eq": ("vceqq", "u", _LANES),
    "gt": ("vcgtq", "s", _LANES),
    "min": ("vminq", "s", _LANES[:3]),
    "max": ("vmaxq", "s", _LANES[:3]),
    "umin": ("vminq", "u", _LANES[:3]),
}
_SHIFTS = {"shl": ("vshlq_n", "u"), "shr": ("vshrq_n", "u"), "sar": ("vshrq_n", "s")}


def _as(sign: str, lane: int, text: str) -> str:
    return f"({'u' * (sign == 'u')}int{lane}x{128 // lane}_t){text}"


def _form(text: str, unit: str = "alu", latency: int = 2) -> Form:
    return Form(_as("u", 64, text), "", unit, latency)


def _arithmetic() -> dict[Key, Form]:
    found: dict[tuple[str, int | None], Form] = {
        (op, None): PORTABLE.forms[op, W64, W64, None] for op in ("xor", "and", "or", "andnot")
    }
    found["select", None] = _form("vbslq_u64({2}, {1}, {0})")
    picks = "vandq_u8((uint8x16_t){1}, vdupq_n_u8(0x8f))"
    found["lookup", None] = _form(f"vqtbl1q_u8((uint8x16_t){{0}}, {picks})", "shuffle", 4)
    for op, (name, sign, lanes) in _LANEWISE.items():
        for lane in lanes:
            a, b = (_as(sign, lane, operand) for operand in ("{0}", "{1}"))
            unit = "product" if op == "mul" else "alu"
            found[op, lane] = _form(f"{name}_{sign}{lane}({a}, {b})", unit)
    for lane in _LANES:
        a, count = _as("u", lane, "{0}"), _as("s", lane, "{1}")
        found["shlv", lane] = _form(f"vshlq_u{lane}({a}, {count})", "shift")
        found["shrv", lane] = _form(f"vshlq_u{lane}({a}, vnegq_s{lane}({count}))", "shift")
        found["splat", lane] = _form(f"vdupq_laneq_u{lane}({a}, 0)", "shuffle")
        for op, (name, sign) in _SHIFTS.items():
            found[op, lane] = _form(
                f"{name}_{sign}{lane}({_as(sign, lane, '{0}')}, {{n}})", "shift"
            )
    for sign, prefix in (("s", ""), ("u", "u")):
        a, b = (f"vmovn_{sign}64({_as(sign, 64, operand)})" for operand in ("{0}", "{1}"))
        found[prefix + "mulwide", 64] = _form(f"vmull_{sign}32({a}, {b})", "product", 6)
        a, b = (_as(sign, 16, operand) for operand in ("{0}", "{1}"))
        low = f"vmull_{sign}16(vget_low_{sign}16({a}), vget_low_{sign}16({b}))"
        high = f"vmull_high_{sign}16({a}, {b})"
        halves = f"vuzp2q_u16({_as('u', 16, low)}, {_as('u', 16, high)})"
        found[prefix + "mulhi", 16] = _form(halves, "product", 6)
        if sign == "s":
            found["madd", 32] = _form(f"vpaddq_s32({low}, {high})", "product", 6)
    return {(op, V128, V128, lane): form for (op, lane), form in found.items()}


@cache
def _permutes() -> dict[tuple[int, ...], Form]:
    """The shuffles that need no table of picks."""
    found = {}
    for lane in _LANES:
        size, count = lane // 8, 128 // lane
        a, b = (_as("u", lane, operand) for operand in ("{0}", "{1}"))
        for side in (0, 1):
            patterns = {
                "trn": [(i & ~1) + side + count * (i & 1) for i in range(count)],
                "zip": [i // 2 + side * count // 2 + count * (i & 1) for i in range(count)],
                "uzp": [2 * i + side for i in range(count)],
            }
            for name, picks in patterns.items():
                key = tuple(pick * size + i for pick in picks for i in range(size))
                found[key] = _form(f"v{name}{side + 1}q_u{lane}({a}, {b})", "shuffle")
    for n in range(1, 16):
        text = f"vextq_u8((uint8x16_t){{0}}, (uint8x16_t){{1}}, {n})"
        found[tuple(range(n, n + 16))] = _form(text, "shuffle")
    return found


def _special(node: Node) -> Form | None:
    if node.type != V128:
        return None
    if node.op == "clmul":
        half, other_half = node.imm
        other = "{1}" if half == other_half else "vextq_u64({1}, {1}, 1)"
        instruction = "pmull2 %0.1q, %1.2d, %2.2d" if half else "pmull %0.1q, %1.1d, %2.1d"
        operands = f'"=w"(product) : "w"({{0}}), "w"({other})'
        statement = f'__asm__(".arch_extension aes\\n{instruction}" : {operands});'
        return Form(
            f"__extension__({{{{ uint64x2_t product; {statement} product; }}}})", "", "clmul", 3
        )
    if node.imm in _permutes() or max(node.imm) > 15:
        return _permutes().get(node.imm)
    picks = int.from_bytes(bytes(pick & 255 for pick in node.imm), "little")
    halves = ", ".join(f"vcreate_u8({picks >> at & 2**64 - 1:#x}ull)" for at in (0, 64))
    return _form(f"vqtbl1q_u8((uint8x16_t){{0}}, vcombine_u8({halves}))", "shuffle")


NEON = Target(
    name="neon",
    widest=V128,
    forms={
        **{
            key: form._replace(unit="integer") if form.unit == "alu" else form
            for key, form in PORTABLE.forms.items()
        },
        **_arithmetic(),
        ("load", V128, None, 16): _form("vld1q_u8({a})", "load", 5),
        ("store", V128, None, 16): Form("vst1q_u8({a}, (uint8x16_t){0})", "", "store"),
        ("resize", V128, W64, None): _form(
            "vcombine_u64(vcreate_u64({0}), vcreate_u64(0))", "cross"
        ),
        ("resize", W64, V128, None): Form("vgetq_lane_u64({0}, 0)", "", "cross", 2),
    },
    cpu=TWO_PIPE_ARM,
    register_counts=(31, 32),
    special=_special,
    repertoire=lambda: [
        *clmul_nodes(V128),
        *(Node(0, "shuffle", V128, imm=p) for p in _permutes()),
    ],
    features=("neon",),
    optional_features={"clmul": "pmull"},
    dialect=Dialect(
        "defined(__aarch64__) && defined(__AARCH64EL__) && defined(__ARM_NEON)",
        "arm_neon.h",
        {V128: "uint64x2_t"},
        optimised_only=True,
    ),
)
