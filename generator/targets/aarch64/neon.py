"""NEON on little-endian 64-bit Arm, as C.

Every vector is a uint64x2_t, cast to the lanes that an operation needs. PMULL and AES are inline
assembly, because older compilers offer their intrinsics only when the whole file is built for them.
"""

from functools import cache

from ...ir import V128, W64, Node
from ...ir.operations import AES_ROUNDS
from ..model import (
    SCALARS,
    CpuFeature,
    Dialect,
    Instruction,
    Isa,
    Key,
    RegisterClass,
    Selector,
    clmul_nodes,
)
from ..portable import CHAINS, PLAIN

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
    return f"({'uint' if sign == 'u' else 'int'}{lane}x{128 // lane}_t){text}"


def _vector(text: str, timing: str) -> Instruction:
    return Instruction(_as("u", 64, text), timing=timing)


def _arithmetic() -> dict[Key, Instruction]:
    found: dict[tuple[str, int | None], Instruction] = {
        (op, None): PLAIN[op, W64, W64, None]._replace(timing="vector_logic")
        for op in ("xor", "and", "or", "andnot")
    }
    found["select", None] = _vector("vbslq_u64({2}, {1}, {0})", "select")
    picks = "vandq_u8((uint8x16_t){1}, vdupq_n_u8(0x8f))"
    found["lookup", None] = _vector(f"vqtbl1q_u8((uint8x16_t){{0}}, {picks})", "lookup")
    for op, (name, sign, lanes) in _LANEWISE.items():
        for lane in lanes:
            a, b = (_as(sign, lane, operand) for operand in ("{0}", "{1}"))
            timing = "vector_multiply" if op == "mul" else "vector_add"
            found[op, lane] = _vector(f"{name}_{sign}{lane}({a}, {b})", timing)
    for lane in _LANES:
        a, count = _as("u", lane, "{0}"), _as("s", lane, "{1}")
        found["shlv", lane] = _vector(f"vshlq_u{lane}({a}, {count})", "vector_shift")
        found["shrv", lane] = _vector(f"vshlq_u{lane}({a}, vnegq_s{lane}({count}))", "vector_shift")
        found["splat", lane] = _vector(f"vdupq_laneq_u{lane}({a}, 0)", "shuffle")
        for op, (name, sign) in _SHIFTS.items():
            found[op, lane] = _vector(
                f"{name}_{sign}{lane}({_as(sign, lane, '{0}')}, {{n}})", "vector_shift"
            )
    for sign, prefix in (("s", ""), ("u", "u")):
        a, b = (f"vmovn_{sign}64({_as(sign, 64, operand)})" for operand in ("{0}", "{1}"))
        found[prefix + "mulwide", 64] = _vector(f"vmull_{sign}32({a}, {b})", "long_multiply")
        a, b = (_as(sign, 16, operand) for operand in ("{0}", "{1}"))
        low = f"vmull_{sign}16(vget_low_{sign}16({a}), vget_low_{sign}16({b}))"
        high = f"vmull_high_{sign}16({a}, {b})"
        halves = f"vuzp2q_u16({_as('u', 16, low)}, {_as('u', 16, high)})"
        found[prefix + "mulhi", 16] = _vector(halves, "long_multiply")
        if sign == "s":
            found["madd", 32] = _vector(f"vpaddq_s32({low}, {high})", "long_multiply")
    return {(op, V128, V128, lane): instruction for (op, lane), instruction in found.items()}


@cache
def _permutes() -> dict[tuple[int, ...], Instruction]:
    """Returns the shuffles that need no table of picks."""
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
                found[key] = _vector(f"v{name}{side + 1}q_u{lane}({a}, {b})", "shuffle")
    for n in range(1, 16):
        text = f"vextq_u8((uint8x16_t){{0}}, (uint8x16_t){{1}}, {n})"
        found[tuple(range(n, n + 16))] = _vector(text, "shuffle")
    return found


def _clmul(node: Node) -> Instruction | None:
    if node.type != V128:
        return None
    half, other_half = node.imm
    other = "{1}" if half == other_half else "vextq_u64({1}, {1}, 1)"
    pmull = "pmull2 %0.1q, %1.2d, %2.2d" if half else "pmull %0.1q, %1.1d, %2.1d"
    operands = f'"=w"(product) : "w"({{0}}), "w"({other})'
    statement = f'__asm__(".arch_extension aes\\n{pmull}" : {operands});'
    text = f"__extension__({{{{ uint64x2_t product; {statement} product; }}}})"
    return Instruction(text, timing="clmul")


def _aes_round(mixing: str) -> Instruction:
    """AESE adds its key first, so it gets zero, and the key is added afterwards."""
    operands = '"+w"(state) : "w"(vdupq_n_u64(0))'
    statement = f'__asm__(".arch_extension aes\\naese %0.16b, %1.16b{mixing}" : {operands});'
    text = f"__extension__({{{{ uint64x2_t state = {{0}}; {statement} state ^ {{1}}; }}}})"
    return Instruction(text, timing="aes")


def _shuffle(node: Node) -> Instruction | None:
    if node.type != V128:
        return None
    if node.imm in _permutes() or max(node.imm) > 15:
        return _permutes().get(node.imm)
    picks = int.from_bytes(bytes(pick & 255 for pick in node.imm), "little")
    halves = ", ".join(f"vcreate_u8({(picks >> at) & W64.ones:#x}ull)" for at in (0, 64))
    return _vector(f"vqtbl1q_u8((uint8x16_t){{0}}, vcombine_u8({halves}))", "shuffle")


NEON = Isa(
    instructions={
        **PLAIN,
        **CHAINS,
        **_arithmetic(),
        ("aes_round", V128, V128, None): _aes_round("\\naesmc %0.16b, %0.16b"),
        ("aes_last_round", V128, V128, None): _aes_round(""),
        ("load", V128, None, 16): _vector("vld1q_u8({a})", "vector_load"),
        ("store", V128, None, 16): Instruction("vst1q_u8({a}, (uint8x16_t){0})", timing="store"),
        ("resize", V128, W64, None): _vector(
            "vcombine_u64(vcreate_u64({0}), vcreate_u64(0))", "transfer"
        ),
        ("resize", W64, V128, None): Instruction("vgetq_lane_u64({0}, 0)", timing="transfer"),
    },
    registers=(RegisterClass("general", SCALARS, 31), RegisterClass("vector", (V128,), 32)),
    selectors={
        "clmul": Selector(_clmul, lambda: clmul_nodes(V128)),
        "shuffle": Selector(
            _shuffle, lambda: [Node(0, "shuffle", V128, imm=picks) for picks in _permutes()]
        ),
    },
    features=(CpuFeature("neon"),),
    # Arm reports PMULL as a higher level of its AES instructions, so it vouches for them.
    optional_features=dict.fromkeys(("clmul", *AES_ROUNDS), (CpuFeature("pmull"),)),
    dialect=Dialect(
        architecture="aarch64",
        condition="defined(__aarch64__) && defined(__AARCH64EL__) && defined(__ARM_NEON)",
        header="arm_neon.h",
        types={V128: "uint64x2_t"},
    ),
)
