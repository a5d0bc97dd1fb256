"""An unknown 64-bit CPU that issues four instructions a cycle. Other tables start from this one."""

from .model import Cache, Cpu, Timing

GENERIC = Cpu(
    name="generic",
    timings={
        "integer": Timing("alu", 1),
        "multiply": Timing("multiply", 3),
        "high_word": Timing("none", 4),
        "carry_out": Timing("none", 1),
        "load": Timing("load", 4),
        "store": Timing("store", 1),
    },
    rates={"alu": 4, "multiply": 1, "load": 2, "store": 1},
    issue=4,
    sustained_issue=3,
    dispatch_group=6,
    microcoded=(),
    alu_slots={"alu": 1, "product": 1, "shift": 1, "shuffle": 1, "cross": 1, "clmul": 4},
    unhidden_wait=0.08,
    call_cycles=4,
    forwarding_cycles=8,
    pending_store_bytes=1024,
    memory_sum_weight=1.6,
    jump_cycles=0.5,
    fetch_bytes=64,
    short_loop=40,
    straight_operations=1300,
    line_bytes=64,
    l1=Cache(size=32 << 10, resident=32 << 10, bandwidth=64, ways=8),
    l2=Cache(size=512 << 10, resident=384 << 10, bandwidth=24, ways=8),
    l3=Cache(size=32 << 20, resident=16 << 20, bandwidth=12, ways=16),
    memory_bandwidth=4,
)
