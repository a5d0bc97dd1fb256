"""A 64-bit Arm core with two vector pipes."""

from dataclasses import replace

from .generic import GENERIC

TWO_PIPE_ARM = replace(
    GENERIC,
    name="two_pipe_arm",
    rates={
        **{"integer": 3, "multiply": 0.5, "load": 2, "store": 1},
        **{"alu": 2, "product": 1, "shift": 1, "shuffle": 2, "cross": 1, "clmul": 1},
    },
)
