"""AVX-512 as Ice Lake and Zen 4 have it, with 32 registers of 128, 256 or 512 bits.

Registers 16 to 31 need the EVEX encoding, so every instruction here has one. It has no blends by an
immediate or a vector, for which ternary logic stands in. A mask register never outlives the
two or three instructions of one operation, so k1 serves them all and is not allocated.
"""

import re

from ...ir import V128, V256, V512, W64, Type
from ..model import Instruction, Isa, Key
from . import features
from .aes import aes_rounds
from .avx2 import ACROSS_WIDTHS, LETTER, arithmetic, clmuls, memory
from .general import ADX, ASSEMBLY, WITH_BMI
from .gfni import GFNI, byte_products
from .intrinsics import INTRINSICS, prefix
from .registers import GENERAL, vector_registers
from .shuffles import VEX_ONLY, shuffles

_KINDS = V128, V256, V512
_RENAMED = {
    **{mnemonic: mnemonic + "q" for mnemonic in ("vpxor", "vpand", "vpor", "vpandn")},
    "vmovdqu": "vmovdqu64",
    "vbroadcasti128": "vbroadcasti32x4",
    "vextracti128": "vextracti32x4",
    "vinserti128": "vinserti32x4",
}
# These can repeat one lane from memory as their last operand, which their last letter sizes.
_BROADCASTING = re.compile(
    r"vp(xor|andn?|or|add|sub|mull|m(in|ax)[su]|s[lr]lv|ternlog)(?P<letter>[dq])"
    r"|vpmulu?dq|vpmadd52[lh]uq|vgf2p8affineqb|vpdp(bus|wss)(?P<sums>d)"
)
# Operation and lane width: mnemonic, intrinsic, timing.
_BINARY = {
    ("mul", 64): ("vpmullq", "mullo_epi64", "vector_multiply"),
    ("min", 64): ("vpminsq", "min_epi64", "vector_add"),
    ("max", 64): ("vpmaxsq", "max_epi64", "vector_add"),
    ("umin", 64): ("vpminuq", "min_epu64", "vector_add"),
    ("shlv", 16): ("vpsllvw", "sllv_epi16", "vector_shift"),
    ("shrv", 16): ("vpsrlvw", "srlv_epi16", "vector_shift"),
}
_SHIFTS = {
    ("sar", 64): ("vpsraq", "srai_epi64"),
    ("rotl", 32): ("vprold", "rol_epi32"),
    ("rotl", 64): ("vprolq", "rol_epi64"),
}
# These overwrite the first of three operands.
_ACCUMULATING = {
    ("madd52_low", 64): ("vpmadd52luq", "madd52lo_epu64", "multiply_add"),
    ("madd52_high", 64): ("vpmadd52huq", "madd52hi_epu64", "multiply_add"),
    ("dot_bytes", 32): ("vpdpbusd", "dpbusd_epi32", "multiply_add"),
    ("dot_halves", 32): ("vpdpwssd", "dpwssd_epi32", "multiply_add"),
    ("permute2", 8): ("vpermt2b", "permutex2var_epi8", "permute_words"),
    ("permute2", 32): ("vpermt2d", "permutex2var_epi32", "permute_words"),
}


def _evex(instruction: Instruction) -> Instruction:
    """Gives an instruction its EVEX name, and says whether it can broadcast."""
    mnemonic, operands = instruction.asm.split(" ", 1)
    mnemonic, broadcast = _RENAMED.get(mnemonic, mnemonic), 0
    if match := _BROADCASTING.fullmatch(mnemonic):
        broadcast = 4 if "d" in (match["letter"], match["sums"]) else 8
    return instruction._replace(asm=f"{mnemonic} {operands}", broadcast=broadcast)


def _new_arithmetic(kind: Type) -> dict[Key, Instruction]:
    mm = prefix(kind)

    def plain(mnemonic: str, intrinsic: str, operands: str, timing: str, fold: int) -> Instruction:
        c, asm = f"{mm}_{intrinsic}({operands})", f"{mnemonic} {{d}}, {operands}"
        return Instruction(c, asm, timing, fold)

    def tied(mnemonic: str, intrinsic: str, others: str, timing: str) -> Instruction:
        c = f"{mm}_{intrinsic}({{0}}, {others})"
        return plain(mnemonic, intrinsic, others, timing, fold=2)._replace(c=c, tied=True)

    found = {
        ("ternary", 1): tied("vpternlogq", "ternarylogic_epi64", "{1}, {2}, {n}", "vector_logic")
    }
    for key, (mnemonic, intrinsic, timing) in _BINARY.items():
        found[key] = plain(mnemonic, intrinsic, "{0}, {1}", timing, fold=1)
    for key, (mnemonic, intrinsic) in _SHIFTS.items():
        found[key] = plain(mnemonic, intrinsic, "{0}, {n}", "vector_shift", fold=0)
    for key, (mnemonic, intrinsic, timing) in _ACCUMULATING.items():
        found[key] = tied(mnemonic, intrinsic, "{1}, {2}", timing)
    for lane in (16, 32, 64):
        names = f"vpshrd{LETTER[lane]}", f"shrdi_epi{lane}"
        found["funnel", lane] = plain(*names, "{0}, {1}, {n}", "vector_shift", fold=1)
    for lane in (8, 32) if kind is not V128 else ():
        names = f"vperm{LETTER[lane]}", f"permutexvar_epi{lane}"
        found["permute", lane] = plain(*names, "{1}, {0}", "permute_words", fold=0)
    return {(op, kind, kind, lane): instruction for (op, lane), instruction in found.items()}


def _through_a_mask(kind: Type, older: dict[Key, Instruction]) -> dict[Key, Instruction]:
    """Comparisons and sign bits land in a mask register, and are moved on from there.

    The C hides where a comparison came from, so that its mask never steers a load.
    """
    signs: Key = "signs", W64, kind, None
    c = "_mm512_movepi8_mask({0})" if kind is V512 else older[signs].c
    found = {signs: Instruction(c, "vpmovb2m k1, {0}\nkmovq {d}, k1", "signs")}
    for op in ("eq", "gt"):
        for lane, letter in LETTER.items():
            c = older[op, kind, kind, lane].c
            if kind is V512:
                c = f"_mm512_movm_epi{lane}(_mm512_cmp{op}_epi{lane}_mask({{0}}, {{1}}))"
            asm = f"vpcmp{op}{letter} k1, {{0}}, {{1}}\nvpmovm2{letter} {{d}}, k1"
            found[op, kind, kind, lane] = Instruction(
                f"IN_REGISTER({c})", asm, "through_mask", fold=1
            )
    return found


def _tails(kind: Type) -> dict[Key, Instruction]:
    """An access that would take three pieces or more takes a mask of its bytes instead."""
    found: dict[Key, Instruction] = {}
    mm = prefix(kind)
    for size in range(1 if kind is V128 else kind.size // 2, kind.size):
        if size.bit_count() > 2:
            mask = f"{(1 << size) - 1:#x}ull"
            making = f"kxnorq k1, k0, k0\nkshiftrq k1, k1, {64 - size}\nvmovdqu8 "
            found["load", kind, None, size] = Instruction(
                f"{mm}_maskz_loadu_epi8({mask}, {{a}})",
                making + "{d}{{k1}}{{z}}, {a}",
                "masked_load",
            )
            found["store", kind, None, size] = Instruction(
                f"{mm}_mask_storeu_epi8({{a}}, {mask}, {{0}})", making + "{a}{{k1}}, {0}", "store"
            )
    return found


def _widest_moves() -> dict[Key, Instruction]:
    found: dict[Key, Instruction] = {
        ("high", V256, V512, None): Instruction(
            "_mm512_extracti64x4_epi64({0}, 0x1)", "vextracti64x4 {d}, {0}, 1", "extract_half"
        ),
        ("join", V512, V256, None): Instruction(
            "_mm512_inserti64x4(_mm512_castsi256_si512({0}), {1}, 0x1)",
            "vinserti64x4 {d}, {0:512}, {1}, 1",
            "insert_half",
            fold=1,
        ),
        ("load", V512, None, 64): Instruction("LOAD512({a})", "vmovdqu {d}, {a}", "vector_load"),
        ("store", V512, None, 64): Instruction("STORE512({a}, {0})", "vmovdqu {a}, {0}", "store"),
    }
    for part, shape in ((V128, "i32x4"), (V256, "i64x4")):
        bits, size = part.bits, part.size
        widened, cut = f"_mm512_zextsi{bits}_si512", f"_mm512_castsi512_si{bits}({{0}})"
        loaded, into_part = f"LOAD{bits}({{a}})", f"vmovdqu {{d:{bits}}}, "
        found |= {
            ("resize", V512, part, None): Instruction(
                widened + "({0})", into_part + "{0}", "vector_logic", fold=0
            ),
            ("resize", part, V512, None): Instruction(
                cut, f"vmovdqu {{d}}, {{0:{bits}}}", "vector_logic", fold=0
            ),
            ("load", V512, None, size): Instruction(
                f"{widened}({loaded})", into_part + "{a}", "vector_load"
            ),
            ("store", V512, None, size): Instruction(
                f"STORE{bits}({{a}}, {cut})", f"vmovdqu {{a}}, {{0:{bits}}}", "store"
            ),
            ("load_splat", V512, None, size): Instruction(
                f"_mm512_broadcast_{shape}({loaded})",
                f"vbroadcast{shape} {{d}}, {{a}}",
                "vector_load",
            ),
        }
    return found


def _vector_instructions() -> dict[Key, Instruction]:
    found = {**ACROSS_WIDTHS, **_widest_moves(), **byte_products(*_KINDS), **aes_rounds(*_KINDS)}
    for kind in _KINDS:
        older = arithmetic(kind) | memory(kind)
        del older["select", kind, kind, None]
        found |= older | _through_a_mask(kind, older) | _new_arithmetic(kind) | _tails(kind)
    return {key: _evex(instruction) for key, instruction in found.items()}


def _unless_vex_only(instruction: Instruction) -> Instruction | None:
    return None if instruction.asm.startswith(VEX_ONLY) else instruction


AVX512 = Isa(
    instructions={**WITH_BMI, **ADX, **_vector_instructions()},
    registers=(GENERAL, vector_registers(32, *_KINDS)),
    selectors={"shuffle": shuffles(_KINDS, _unless_vex_only), "clmul": clmuls(*_KINDS)},
    features=(*GFNI.features, *features.AVX512),
    optional_features=GFNI.optional_features,
    dialect=INTRINSICS._replace(wrapping=None),
    assembly=ASSEMBLY._replace(
        vector_move="vmovdqa64", vector_zero="vpxorq {d:128}, {d:128}, {d:128}"
    ),
)
