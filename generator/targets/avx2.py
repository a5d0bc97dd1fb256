"""AVX2 with BMI2 and PCLMULQDQ, and the same with 256-bit VPCLMULQDQ and ADX.

Rates and latencies are those of AMD Zen 3, where blends share the pipes of the vector products.
Bitwise operations are written with C operators, not
intrinsics, because an unoptimised build gives each intrinsic stack space of its own.
"""

from dataclasses import replace
from functools import partial

from ..ir import V128, V256, W64, Node, Type
from .carries import ADX_FORMS, CARRY_FORMS
from .cpus import ZEN3
from .model import Form, Key, Target, clmul_nodes
from .x86_64 import INTRINSICS, SCALAR_FORMS, SYSTEM_V
from .x86_shuffles import shuffle_form, shuffle_nodes

_LETTER = {8: "b", 16: "w", 32: "d", 64: "q"}

# Operation: mnemonic, intrinsic, lane widths, unit, latency.
_LANEWISE = {
    "add": ("vpadd", "add", (8, 16, 32, 64), "alu", 1),
    "sub": ("vpsub", "sub", (8, 16, 32, 64), "alu", 1),
    "mul": ("vpmull", "mullo", (16, 32), "product", 3),
    "eq": ("vpcmpeq", "cmpeq", (8, 16, 32, 64), "alu", 1),
    "gt": ("vpcmpgt", "cmpgt", (8, 16, 32, 64), "alu", 1),
    "min": ("vpmins", "min", (8, 16, 32), "alu", 1),
    "max": ("vpmaxs", "max", (8, 16, 32), "alu", 1),
    "umin": ("vpminu", "min", (8, 16, 32), "alu", 1),
    "shlv": ("vpsllv", "sllv", (32, 64), "shift", 1),
    "shrv": ("vpsrlv", "srlv", (32, 64), "shift", 1),
}
# Operation and lane width: mnemonic, intrinsic, unit.
_ONE_WIDTH = {
    ("mulhi", 16): ("vpmulhw", "mulhi_epi16", "product"),
    ("umulhi", 16): ("vpmulhuw", "mulhi_epu16", "product"),
    ("mulround", 16): ("vpmulhrsw", "mulhrs_epi16", "product"),
    ("mulwide", 64): ("vpmuldq", "mul_epi32", "product"),
    ("umulwide", 64): ("vpmuludq", "mul_epu32", "product"),
    ("madd", 16): ("vpmaddubsw", "maddubs_epi16", "product"),
    ("madd", 32): ("vpmaddwd", "madd_epi16", "product"),
    ("pack", 16): ("vpackuswb", "packus_epi16", "shuffle"),
    ("pack", 32): ("vpackssdw", "packs_epi32", "shuffle"),
}
_SHIFTS = {"shl": ("sll", (16, 32, 64)), "shr": ("srl", (16, 32, 64)), "sar": ("sra", (16, 32))}


def _prefix(kind: Type) -> str:
    return "_mm256" if kind == V256 else "_mm"


def _in_lanes(kind: Type, lane: int, operator: str) -> str:
    """With the unsigned lane types that the headers of GCC and Clang both define."""
    lanes = f"(__v{kind.bits // lane}{'s' if lane == 32 else 'd'}u)"
    return f"(__m{kind.bits}i)({lanes}{{0}} {operator} {lanes}{{1}})"


def _arithmetic(kind: Type) -> dict[Key, Form]:
    mm = _prefix(kind)
    forms: dict[Key, Form] = {
        ("xor", kind, kind, None): Form("{0} ^ {1}", "vpxor {d}, {0}, {1}", fold=1),
        ("and", kind, kind, None): Form("{0} & {1}", "vpand {d}, {0}, {1}", fold=1),
        ("or", kind, kind, None): Form("{0} | {1}", "vpor {d}, {0}, {1}", fold=1),
        ("andnot", kind, kind, None): Form("~{0} & {1}", "vpandn {d}, {0}, {1}", fold=1),
        ("select", kind, kind, None): Form(
            mm + "_blendv_epi8({0}, {1}, {2})", "vpblendvb {d}, {0}, {1}, {2}", "product", fold=1
        ),
        ("lookup", kind, kind, None): Form(
            mm + "_shuffle_epi8({0}, {1})", "vpshufb {d}, {0}, {1}", "shuffle", fold=1
        ),
        ("signs", W64, kind, None): Form(
            f"(uint32_t){mm}_movemask_epi8({{0}})", "vpmovmskb {d:32}, {0}", "cross", 5
        ),
    }
    for op, (mnemonic, name, lanes, unit, latency) in _LANEWISE.items():
        for lane in lanes:
            c, asm = f"{mm}_{name}_ep{'u' if op == 'umin' else 'i'}{lane}", mnemonic + _LETTER[lane]
            c += "({0}, {1})"
            if op in ("add", "sub") and lane >= 32:
                c = _in_lanes(kind, lane, "+" if op == "add" else "-")
            forms[op, kind, kind, lane] = Form(c, asm + " {d}, {0}, {1}", unit, latency, fold=1)
    for (op, lane), (asm, name, unit) in _ONE_WIDTH.items():
        c, latency = f"{mm}_{name}({{0}}, {{1}})", 1 if op == "pack" else 3
        forms[op, kind, kind, lane] = Form(c, asm + " {d}, {0}, {1}", unit, latency, fold=1)
    for op, (name, lanes) in _SHIFTS.items():
        for lane in lanes:
            c, asm = f"{mm}_{name}i_epi{lane}", f"vp{name}{_LETTER[lane]}"
            forms[op, kind, kind, lane] = Form(c + "({0}, {n})", asm + " {d}, {0}, {n}", "shift")
    return forms


def _memory(kind: Type) -> dict[Key, Form]:
    def load(c: str, asm: str) -> Form:
        return Form(c, asm, "load", 8)

    def store(c: str, asm: str) -> Form:
        return Form(c, asm, "store")

    mm = _prefix(kind)
    widen = "_mm256_zextsi128_si256({})" if kind == V256 else "{}"
    low = "_mm256_castsi256_si128({0})" if kind == V256 else "{0}"
    forms: dict[Key, Form] = {}
    for size, mnemonic in ((4, "vmovd"), (8, "vmovq")):
        read = widen.format(f"_mm_cvtsi64_si128((long long)LOAD({{a}}, {size}))")
        write = f"STORE({{a}}, {size}, (uint64_t)_mm_cvtsi128_si64({low}))"
        forms["load", kind, None, size] = load(read, mnemonic + " {d:128}, {a}")
        forms["store", kind, None, size] = store(write, mnemonic + " {a}, {0:128}")
    forms["load", kind, None, 16] = load(widen.format("LOAD128({a})"), "vmovdqu {d:128}, {a}")
    forms["store", kind, None, 16] = store(f"STORE128({{a}}, {low})", "vmovdqu {a}, {0:128}")
    for lane, cast in ((8, "char"), (16, "short"), (32, "int"), (64, "long long")):
        c = f"{mm}_set1_epi{lane}{'x' * (lane == 64)}(({cast})LOAD({{a}}, {lane // 8}))"
        asm = f"vpbroadcast{_LETTER[lane]} {{d}}, "
        forms["load_splat", kind, None, lane // 8] = load(c, asm + "{a}")
        c = f"{mm}_broadcast{_LETTER[lane]}_epi{lane}({{0}})"
        forms["splat", kind, V128, lane] = Form(c, asm + "{0}", "shuffle", 4 if kind == V256 else 1)
    return forms


_ACROSS_WIDTHS: dict[Key, Form] = {
    ("load", V256, None, 32): Form("LOAD256({a})", "vmovdqu {d}, {a}", "load", 8),
    ("store", V256, None, 32): Form("STORE256({a}, {0})", "vmovdqu {a}, {0}", "store"),
    ("load_splat", V256, None, 16): Form(
        "_mm256_broadcastsi128_si256(LOAD128({a}))", "vbroadcasti128 {d}, {a}", "load", 8
    ),
    ("resize", V128, W64, None): Form(
        "_mm_cvtsi64_si128((long long){0})", "vmovq {d}, {0}", "cross", 4, fold=0
    ),
    ("resize", W64, V128, None): Form(
        "(uint64_t)_mm_cvtsi128_si64({0})", "vmovq {d}, {0}", "cross", 4
    ),
    ("resize", V256, V128, None): Form(
        "_mm256_zextsi128_si256({0})", "vmovdqu {d:128}, {0}", fold=0
    ),
    ("resize", V128, V256, None): Form(
        "_mm256_castsi256_si128({0})", "vmovdqu {d}, {0:128}", fold=0
    ),
    ("high", V128, V256, None): Form(
        "_mm256_extracti128_si256({0}, 1)", "vextracti128 {d}, {0}, 1", "cross", 4
    ),
    ("join", V256, V128, None): Form(
        "_mm256_set_m128i({1}, {0})", "vinserti128 {d}, {0:256}, {1}, 1", "cross", fold=1
    ),
}


def _special(widest_clmul: Type, node: Node) -> Form | None:
    if node.op == "shuffle":
        return shuffle_form(node)
    if node.type.bits > widest_clmul.bits:
        return None
    name = "_mm256_clmulepi64_epi128" if node.type == V256 else "_mm_clmulepi64_si128"
    args = f"{{0}}, {{1}}, {node.imm[0] | node.imm[1] << 4:#04x}"
    return Form(f"{name}({args})", f"vpclmulqdq {{d}}, {args}", "clmul", 4, fold=1)


AVX2 = Target(
    name="avx2",
    widest=V256,
    forms={
        **SCALAR_FORMS,
        **CARRY_FORMS,
        **_arithmetic(V128),
        **_arithmetic(V256),
        **_memory(V128),
        **_memory(V256),
        **_ACROSS_WIDTHS,
    },
    cpu=ZEN3,
    special=partial(_special, V128),
    repertoire=lambda: [n for t in (V128, V256) for n in (*shuffle_nodes(t), *clmul_nodes(t))],
    machine=SYSTEM_V,
    features=("avx2", "bmi", "bmi2", "popcnt", "pclmul"),
    dialect=INTRINSICS,
)

VPCLMUL = replace(
    AVX2,
    name="vpclmul",
    forms={**AVX2.forms, **ADX_FORMS},
    special=partial(_special, V256),
    features=(*AVX2.features, "vpclmulqdq", "adx"),
)
