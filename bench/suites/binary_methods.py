"""The choices that Maximov's paper weighs, each forced in turn against the model's own."""

from collections.abc import Iterable

from .. import own_programs
from ..case import NO_GOAL, Case
from ..library import NATIVE, Changes
from ..peers.cache import Peer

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

# For each degree, a small k and the largest.
_LEVELS = {127: (2, 6), 457: (2, 8)}
GAMMA = [
    forced(
        f"gf2_{n}",
        [f"gamma_{k}" for k in levels],
        Changes(target, only=("gamma",)),
        "gamma",
        ("squaring", "rows", "nibbles", *with_gfni),
    )
    for n, levels in _LEVELS.items()
    for target, with_gfni in {"avx2": (), "avx512": ("tiles",)}.items()
]

# Our own `tables` keeps only a part of each matrix, so the harness has the paper's whole ones.
GAMMA_TABLES = [
    Case(
        name=f"gf2_{n}",
        goals={"gamma": NO_GOAL},
        source="gamma_tables.c",
        defines={"DEGREE": str(n), "LEVELS": ",".join(map(str, levels))},
        peers=lambda: [Peer("tables", "(indexed by bytes, as in Maximov's section 4.2)", ())],
        changes=Changes(target, only=("gamma", "sqr", "from_bytes", "to_bytes")),
    )
    for n, levels in _LEVELS.items()
    for target in ("avx2", "avx512")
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
