"""AVX2 with BMI2 and PCLMULQDQ, and the same with 256-bit VPCLMULQDQ and ADX.

Bitwise operations are written with C operators, not intrinsics, because an unoptimised build gives
each intrinsic stack space of its own.
"""

from dataclasses import replace
from functools import partial

from ...ir import V128, V256, W64, Node, Type
from ..model import Instruction, Isa, Key, Selector, clmul_nodes
from ..portable import PLAIN
from . import features
from .aes import aes_rounds, for_aes
from .general import ADX, ASSEMBLY, WITH_BMI
from .intrinsics import INTRINSICS, prefix
from .registers import GENERAL, vector_registers
from .shuffles import shuffles

LETTER = {8: "b", 16: "w", 32: "d", 64: "q"}
_BITWISE = {"xor": "vpxor", "and": "vpand", "or": "vpor", "andnot": "vpandn"}

# Operation: mnemonic, intrinsic, lane widths, timing.
_LANEWISE = {
    "add": ("vpadd", "add", (8, 16, 32, 64), "vector_add"),
    "sub": ("vpsub", "sub", (8, 16, 32, 64), "vector_add"),
    "mul": ("vpmull", "mullo", (16, 32), "vector_multiply"),
    "eq": ("vpcmpeq", "cmpeq", (8, 16, 32, 64), "vector_add"),
    "gt": ("vpcmpgt", "cmpgt", (8, 16, 32, 64), "vector_add"),
    "min": ("vpmins", "min", (8, 16, 32), "vector_add"),
    "max": ("vpmaxs", "max", (8, 16, 32), "vector_add"),
    "umin": ("vpminu", "min", (8, 16, 32), "vector_add"),
    "shlv": ("vpsllv", "sllv", (32, 64), "vector_shift"),
    "shrv": ("vpsrlv", "srlv", (32, 64), "vector_shift"),
}
# Operation and lane width: mnemonic, intrinsic, timing.
_ONE_WIDTH = {
    ("mulhi", 16): ("vpmulhw", "mulhi_epi16", "vector_multiply"),
    ("umulhi", 16): ("vpmulhuw", "mulhi_epu16", "vector_multiply"),
    ("mulround", 16): ("vpmulhrsw", "mulhrs_epi16", "vector_multiply"),
    ("mulwide", 64): ("vpmuldq", "mul_epi32", "vector_multiply"),
    ("umulwide", 64): ("vpmuludq", "mul_epu32", "vector_multiply"),
    ("madd", 16): ("vpmaddubsw", "maddubs_epi16", "vector_multiply"),
    ("madd", 32): ("vpmaddwd", "madd_epi16", "vector_multiply"),
    ("pack", 16): ("vpackuswb", "packus_epi16", "shuffle"),
    ("pack", 32): ("vpackssdw", "packs_epi32", "shuffle"),
}
_SHIFTS = {"shl": ("sll", (16, 32, 64)), "shr": ("srl", (16, 32, 64)), "sar": ("sra", (16, 32))}


def _in_lanes(kind: Type, lane: int, operator: str) -> str:
    """Applies an operator in the unsigned lane types that both GCC and Clang define."""
    lanes = f"(__v{kind.bits // lane}{'s' if lane == 32 else 'd'}u)"
    return f"(__m{kind.bits}i)({lanes}{{0}} {operator} {lanes}{{1}})"


def arithmetic(kind: Type) -> dict[Key, Instruction]:
    mm = prefix(kind)
    found: dict[Key, Instruction] = {
        ("select", kind, kind, None): Instruction(
            mm + "_blendv_epi8({0}, {1}, {2})", "vpblendvb {d}, {0}, {1}, {2}", "select", fold=1
        ),
        ("lookup", kind, kind, None): Instruction(
            mm + "_shuffle_epi8({0}, {1})", "vpshufb {d}, {0}, {1}", "lookup", fold=1
        ),
        ("signs", W64, kind, None): Instruction(
            f"(uint32_t){mm}_movemask_epi8({{0}})", "vpmovmskb {d:32}, {0}", "signs"
        ),
    }
    for op, mnemonic in _BITWISE.items():
        c, asm = PLAIN[op, W64, W64, None].c, mnemonic + " {d}, {0}, {1}"
        found[op, kind, kind, None] = Instruction(c, asm, "vector_logic", fold=1)
    for op, (mnemonic, name, lanes, timing) in _LANEWISE.items():
        for lane in lanes:
            c, asm = f"{mm}_{name}_ep{'u' if op == 'umin' else 'i'}{lane}", mnemonic + LETTER[lane]
            c += "({0}, {1})"
            if op in ("add", "sub") and lane >= 32:
                c = _in_lanes(kind, lane, "+" if op == "add" else "-")
            found[op, kind, kind, lane] = Instruction(c, asm + " {d}, {0}, {1}", timing, fold=1)
    for (op, lane), (asm, name, timing) in _ONE_WIDTH.items():
        c = f"{mm}_{name}({{0}}, {{1}})"
        found[op, kind, kind, lane] = Instruction(c, asm + " {d}, {0}, {1}", timing, fold=1)
    for op, (name, lanes) in _SHIFTS.items():
        for lane in lanes:
            c, asm = f"{mm}_{name}i_epi{lane}", f"vp{name}{LETTER[lane]}"
            found[op, kind, kind, lane] = Instruction(
                c + "({0}, {n})", asm + " {d}, {0}, {n}", "vector_shift"
            )
    return found


def memory(kind: Type) -> dict[Key, Instruction]:
    def load(c: str, asm: str) -> Instruction:
        return Instruction(c, asm, "vector_load")

    def store(c: str, asm: str) -> Instruction:
        return Instruction(c, asm, "store")

    mm = prefix(kind)
    widen = "{}" if kind is V128 else f"{mm}_zextsi128_si{kind.bits}({{}})"
    low = "{0}" if kind is V128 else f"{mm}_castsi{kind.bits}_si128({{0}})"
    found: dict[Key, Instruction] = {}
    for size, mnemonic in ((4, "vmovd"), (8, "vmovq")):
        read = widen.format(f"_mm_cvtsi64_si128((long long)LOAD({{a}}, {size}))")
        write = f"STORE({{a}}, {size}, (uint64_t)_mm_cvtsi128_si64({low}))"
        found["load", kind, None, size] = load(read, mnemonic + " {d:128}, {a}")
        found["store", kind, None, size] = store(write, mnemonic + " {a}, {0:128}")
    found["load", kind, None, 16] = load(widen.format("LOAD128({a})"), "vmovdqu {d:128}, {a}")
    found["store", kind, None, 16] = store(f"STORE128({{a}}, {low})", "vmovdqu {a}, {0:128}")
    for lane, cast in ((8, "char"), (16, "short"), (32, "int"), (64, "long long")):
        suffix = "x" if lane == 64 and kind.bits <= V256.bits else ""
        c = f"{mm}_set1_epi{lane}{suffix}(({cast})LOAD({{a}}, {lane // 8}))"
        asm = f"vpbroadcast{LETTER[lane]} {{d}}, "
        found["load_splat", kind, None, lane // 8] = load(c, asm + "{a}")
        c = f"{mm}_broadcast{LETTER[lane]}_epi{lane}({{0}})"
        found["splat", kind, V128, lane] = Instruction(
            c, asm + "{0}", "shuffle" if kind is V128 else "wide_splat"
        )
    return found


ACROSS_WIDTHS: dict[Key, Instruction] = {
    ("load", V256, None, 32): Instruction("LOAD256({a})", "vmovdqu {d}, {a}", "vector_load"),
    ("store", V256, None, 32): Instruction("STORE256({a}, {0})", "vmovdqu {a}, {0}", "store"),
    ("load_splat", V256, None, 16): Instruction(
        "_mm256_broadcastsi128_si256(LOAD128({a}))", "vbroadcasti128 {d}, {a}", "vector_load"
    ),
    ("resize", V128, W64, None): Instruction(
        "_mm_cvtsi64_si128((long long){0})", "vmovq {d}, {0}", "transfer", fold=0
    ),
    ("resize", W64, V128, None): Instruction(
        "(uint64_t)_mm_cvtsi128_si64({0})", "vmovq {d}, {0}", "transfer"
    ),
    ("resize", V256, V128, None): Instruction(
        "_mm256_zextsi128_si256({0})", "vmovdqu {d:128}, {0}", "vector_logic", fold=0
    ),
    ("resize", V128, V256, None): Instruction(
        "_mm256_castsi256_si128({0})", "vmovdqu {d}, {0:128}", "vector_logic", fold=0
    ),
    ("high", V128, V256, None): Instruction(
        "_mm256_extracti128_si256({0}, 1)", "vextracti128 {d}, {0}, 1", "extract_half"
    ),
    ("join", V256, V128, None): Instruction(
        "_mm256_set_m128i({1}, {0})", "vinserti128 {d}, {0:256}, {1}, 1", "insert_half", fold=1
    ),
}


def _clmul(kinds: tuple[Type, ...], node: Node) -> Instruction | None:
    if node.type not in kinds:
        return None
    name = f"{prefix(node.type)}_clmulepi64_{'si' if node.type is V128 else 'epi'}128"
    args = f"{{0}}, {{1}}, {node.imm[0] | (node.imm[1] << 4):#04x}"
    return Instruction(f"{name}({args})", f"vpclmulqdq {{d}}, {args}", "clmul", fold=1)


def clmuls(*kinds: Type) -> Selector:
    return Selector(partial(_clmul, kinds), partial(clmul_nodes, *kinds))


AVX2 = Isa(
    instructions={
        **WITH_BMI,
        **arithmetic(V128),
        **arithmetic(V256),
        **memory(V128),
        **memory(V256),
        **ACROSS_WIDTHS,
        **aes_rounds(V128),
    },
    registers=(GENERAL, vector_registers(16, V128, V256)),
    selectors={"shuffle": shuffles((V128, V256)), "clmul": clmuls(V128)},
    features=(features.AVX2, features.BMI, features.BMI2, features.POPCNT, features.PCLMUL),
    optional_features=for_aes(features.AES),
    dialect=INTRINSICS,
    assembly=ASSEMBLY,
)

VPCLMUL = replace(
    AVX2,
    instructions={**AVX2.instructions, **ADX, **aes_rounds(V256)},
    selectors={**AVX2.selectors, "clmul": clmuls(V128, V256)},
    features=(*AVX2.features, features.VPCLMULQDQ, features.ADX),
    optional_features=for_aes(features.AES, features.VAES),
)
