"""AMD Zen 3, where blends share the pipes of the vector products."""

from dataclasses import replace

from .generic import GENERIC
from .model import Timing

ZEN3 = replace(
    GENERIC,
    name="zen3",
    timings={
        **GENERIC.timings,
        "integer": Timing("integer", 1),
        "vector_load": Timing("load", 8),
        "vector_logic": Timing("alu", 1),
        "vector_add": Timing("alu", 1),
        "vector_multiply": Timing("product", 3),
        "select": Timing("product", 1),
        "vector_shift": Timing("shift", 1),
        "shuffle": Timing("shuffle", 1),
        "lookup": Timing("shuffle", 1),
        "wide_splat": Timing("shuffle", 4),
        "signs": Timing("cross", 5),
        "transfer": Timing("cross", 4),
        "extract_half": Timing("cross", 4),
        "insert_half": Timing("cross", 1),
        "permute_halves": Timing("cross", 3),
        "permute_words": Timing("cross", 6),
        "clmul": Timing("clmul", 4),
        "aes": Timing("product", 4),
    },
    rates={
        **{"integer": 4, "multiply": 1, "load": 2, "store": 1},
        **{"alu": 4, "product": 2, "shift": 2, "shuffle": 2, "cross": 1, "clmul": 0.5},
    },
    issue=5,
    microcoded=("clmul",),
)
