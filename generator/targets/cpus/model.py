"""What the cost model knows about a CPU."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Timing(NamedTuple):
    """A timing says which unit an instruction occupies, and when its result is ready."""

    unit: str  # one that is no key of Cpu.rates costs nothing
    latency: int


class Cache(NamedTuple):
    """This describes one level of the data cache."""

    size: int  # bytes
    resident: int  # bytes of the largest table that stays in it, beside other data
    bandwidth: int  # bytes a cycle
    ways: int


@dataclass(frozen=True, eq=False)
class Cpu:
    """This table holds the costs of one CPU. Times are in cycles."""

    name: str
    timings: Mapping[str, Timing]  # by Instruction.timing
    rates: Mapping[str, float]  # instructions a cycle for each unit
    issue: int  # instructions a cycle for all units together
    sustained_issue: int  # the same for typical long code, as a rough price that builds nothing
    dispatch_group: int  # instructions that the front end passes on in a cycle
    microcoded: tuple[str, ...]  # units whose instructions are a dispatch group by themselves
    # The units that borrow the pipes of "alu", with the simple instructions that one displaces.
    alu_slots: Mapping[str, int]
    unhidden_wait: float  # the share of a wait that out-of-order execution does not hide
    call_cycles: int  # a call and its return
    forwarding_cycles: int  # from a store to a load of the same bytes, as between two calls
    pending_store_bytes: int  # that must follow a store before a load across it does not wait
    memory_sum_weight: float  # a word of a long sum in memory, in products of words
    jump_cycles: float  # a test and a predicted jump, as at the end of each trip of a loop
    fetch_bytes: int  # of code, fetched at once
    short_loop: int  # instructions below which one more fetch a trip slows a loop
    straight_operations: int  # the most that one kernel may have without crowding the code cache
    line_bytes: int
    l1: Cache
    l2: Cache
    l3: Cache
    memory_bandwidth: int  # bytes a cycle

    @property
    def dependent_call_cycles(self) -> int:
        """The overhead of a call that reads what the one before it wrote."""
        return self.call_cycles + self.forwarding_cycles

    def chain_cycles(self, operations: int) -> int:
        """Returns the time of simple operations of which each waits for the one before."""
        return operations * self.timings["integer"].latency

    def read_cycles(self, size: int) -> float:
        """Returns the time to read a table of `size` bytes from the first level that keeps it."""
        levels = (cache for cache in (self.l1, self.l2, self.l3) if size <= cache.resident)
        return size / next((cache.bandwidth for cache in levels), self.memory_bandwidth)
