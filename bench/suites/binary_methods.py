"""The choices that Maximov's paper weighs, each forced in turn against the model's own."""

from collections.abc import Iterable

from .. import own_programs
from ..case import Case
from ..library import NATIVE, Changes

# Section 5: Montgomery's reduction takes so many times as long as that by the trinomial.
MONTGOMERY_RATIOS = {"gf2_457": 4, "gf2_865": 8}


def forced(
    name: str, operations: Iterable[str], ours: Changes, key: str, methods: Iterable[str]
) -> Case:
    rivals = {method: ours.forcing(key, method) for method in methods}
    return own_programs.case(name, operations, ours, rivals)


REDUCTIONS = [
    forced(
        name,
        ("reduce", "mul"),
        Changes(target, only=("mul", "mul_wide", "reduce")),
        "reduction",
        ["montgomery"],
    )
    for name in MONTGOMERY_RATIOS
    for target in ("avx2", "avx512")
]

GAMMA = [
    forced(
        name,
        [f"gamma_{k}" for k in levels],
        Changes(target, only=("gamma",)),
        "gamma",
        ("squaring", "tables", "rows", "nibbles", *with_gfni),
    )
    for name, levels in {"gf2_127": (2, 6), "gf2_457": (2, 8)}.items()
    for target, with_gfni in {"avx2": (), "avx512": ("tiles",)}.items()
]

COMPOSITIONS = [
    forced(
        name,
        ["roots"],
        Changes(NATIVE, only=("roots",)),
        "roots_gamma",
        ("powering", "matrix", "split", "horner"),
    )
    for name in ("roots_368_5", "gf2_127", "roots_184_33")
]
