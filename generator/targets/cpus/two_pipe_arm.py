"""A 64-bit Arm core with two vector pipes."""

from dataclasses import replace

from .generic import GENERIC
from .model import Timing

TWO_PIPE_ARM = replace(
    GENERIC,
    name="two_pipe_arm",
    timings={
        **GENERIC.timings,
        "integer": Timing("integer", 1),
        "vector_load": Timing("load", 5),
        "vector_logic": Timing("alu", 1),
        "vector_add": Timing("alu", 2),
        "select": Timing("alu", 2),
        "vector_multiply": Timing("product", 2),
        "long_multiply": Timing("product", 6),
        "vector_shift": Timing("shift", 2),
        "shuffle": Timing("shuffle", 2),
        "lookup": Timing("shuffle", 4),
        "transfer": Timing("cross", 2),
        "clmul": Timing("clmul", 3),
        "aes": Timing("product", 4),
    },
    rates={
        **{"integer": 3, "multiply": 0.5, "load": 2, "store": 1},
        **{"alu": 2, "product": 1, "shift": 1, "shuffle": 2, "cross": 1, "clmul": 1},
    },
)
