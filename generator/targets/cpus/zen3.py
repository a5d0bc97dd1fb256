"""AMD Zen 3."""

from dataclasses import replace

from .generic import GENERIC

ZEN3 = replace(
    GENERIC,
    name="zen3",
    rates={
        **{"integer": 4, "multiply": 1, "load": 2, "store": 1},
        **{"alu": 4, "product": 2, "shift": 2, "shuffle": 2, "cross": 1, "clmul": 0.5},
    },
    issue=5,
    microcoded=("clmul",),
)
