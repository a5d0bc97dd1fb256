"""AMD Zen 5, whose rates are the same for vectors of every width.

Even a XOR of vectors takes two cycles in a chain, so wider code often has the longer latency.
"""

from dataclasses import replace

from .model import Cache, Timing
from .zen3 import ZEN3

ZEN5 = replace(
    ZEN3,
    name="zen5",
    timings={
        **ZEN3.timings,
        "vector_logic": Timing("alu", 2),
        "vector_add": Timing("alu", 2),
        "select": Timing("product", 2),
        "vector_shift": Timing("shift", 2),
        "shuffle": Timing("shuffle", 2),
        "lookup": Timing("shuffle", 2),
        "wide_splat": Timing("shuffle", 5),
        "extract_half": Timing("shuffle", 5),
        "insert_half": Timing("shuffle", 2),
        "permute_halves": Timing("shuffle", 5),
        "permute_words": Timing("shuffle", 5),
        "clmul": Timing("clmul", 5),
        "bit_matrix": Timing("product", 3),
        "multiply_add": Timing("product", 4),
        "through_mask": Timing("product", 6),  # two instructions, by way of a mask register
        "masked_load": Timing("load", 10),
    },
    rates={**ZEN3.rates, "integer": 6, "multiply": 1.5},
    issue=6,
    sustained_issue=4,
    dispatch_group=8,
    alu_slots={**ZEN3.alu_slots, "clmul": 2},
    l1=Cache(size=48 << 10, resident=48 << 10, bandwidth=128, ways=12),
    l2=Cache(size=1 << 20, resident=768 << 10, bandwidth=48, ways=16),
)
