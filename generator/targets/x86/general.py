"""The instructions on the general registers of x86-64, with and without BMI and ADX.

`popcnt` is left out, because it is not on Intel's list of data-independent instructions.
"""

from ...ir import CARRY, W64
from ...ir.carries import FIRST, LEFT, NEXT, RIGHT
from ..model import Assembly, Instruction, Key
from ..portable import CHAINS, PLAIN
from .registers import SYSTEM_V

ASSEMBLY = Assembly(
    abi=SYSTEM_V,
    immediates=range(-(2**31), 2**31),
    vector_move="vmovdqa",
    vector_zero="vpxor {d:128}, {d:128}, {d:128}",
    zero_keeping_flags=Instruction("", "mov {d:32}, {a}"),
)

_CF, _OF = "carry flag", "overflow flag"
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


def _with_assembly(key: Key, instruction: Instruction) -> Instruction:
    op, size = key[0], key[3] or 0
    if op == "load":
        return instruction._replace(asm=_LOADS[size])
    if op == "store":
        return instruction._replace(asm=f"mov {{a}}, {{0:{8 * size}}}")
    if op in _TWO_ADDRESS:
        asm = _TWO_ADDRESS[op] + " {d}, {1}"
        return instruction._replace(asm=asm, fold=1, immediate=True, tied=True)
    if op in _THREE_ADDRESS:
        asm, fold = _THREE_ADDRESS[op]
        return instruction._replace(asm=asm, fold=fold)
    return instruction._replace(asm=op + " {d}, {n}", tied=True)


def _link(op: str, chain: int, mnemonic: str, flag: str) -> Instruction:
    """Returns a sum or difference whose carry lives in that flag."""
    interleaved = chain in (LEFT, RIGHT)
    return CHAINS[op, W64, W64, NEXT if interleaved else chain]._replace(
        asm=mnemonic + " {d}, {1}",
        fold=1,
        immediate=not interleaved,
        tied=True,
        reads_flag="" if chain == FIRST else flag,
        sets_flags=(flag,),
        keeps_flags=interleaved,
    )


_PRODUCT: Key = "mul_low", W64, W64, None
_CLEAR: Key = "no_carry", CARRY, None, None
_CHOICE: Key = "if_carry", W64, W64, None
_PLAIN = {key: _with_assembly(key, instruction) for key, instruction in PLAIN.items()}

# What every x86-64 has. A shift by a register needs cl there, so it is lowered instead.
BASELINE = {
    key: one._replace(asm="rol {d}, {n}", fold=None, tied=True) if key[0] == "rotl" else one
    for key, one in _PLAIN.items()
    if key[0] not in ("andnot", "shlv", "shrv")
}

WITH_BMI: dict[Key, Instruction] = {
    **_PLAIN,
    **CHAINS,
    _PRODUCT: CHAINS[_PRODUCT]._replace(
        asm="mulx {h}, {d}, {1}", fold=1, pinned="rdx", keeps_flags=True
    ),
    _CLEAR: CHAINS[_CLEAR]._replace(asm="test esp, esp", sets_flags=(_CF, _OF)),
    _CHOICE: CHAINS[_CHOICE]._replace(
        asm="cmovc {d}, {1}", fold=1, tied=True, reads_flag=_CF, keeps_flags=True
    ),
    ("addc", W64, W64, FIRST): _link("addc", FIRST, "add", _CF),
    ("addc", W64, W64, NEXT): _link("addc", NEXT, "adc", _CF),
    ("subb", W64, W64, FIRST): _link("subb", FIRST, "sub", _CF),
    ("subb", W64, W64, NEXT): _link("subb", NEXT, "sbb", _CF),
}

ADX: dict[Key, Instruction] = {
    **{("carry", CARRY, W64, chain): CHAINS["carry", CARRY, W64, NEXT] for chain in (LEFT, RIGHT)},
    ("addc", W64, W64, LEFT): _link("addc", LEFT, "adcx", _CF),
    ("addc", W64, W64, RIGHT): _link("addc", RIGHT, "adox", _OF),
}
