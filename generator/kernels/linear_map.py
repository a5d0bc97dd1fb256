"""An XOR network applied to blocks of bytes, a word of each block at a time.

A small network is straight-line code. A large one would overflow the instruction cache and the
stack, so its gates become a table of places that one short loop works through.
"""

import heapq
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from ..algebra.xor import Network
from ..ir import W64, Builder, Index, Kernel, Pointer, Table, Type, word_type
from ..passes.minimise_xor import apply_network
from .indices import least

_UNROLLED_GATES = 2500
_UNROLLED_PLACES = 300
_STACK_BUDGET = 72 * 1024


@dataclass(frozen=True)
class _Placement:
    """The network on numbered places. Inputs come first, then a zero; a dead place is reused."""

    gates: list[tuple[int, int, int]]  # to, from, from
    outputs: list[int]
    count: int


def _place(network: Network) -> _Placement:
    last_use = {signal: i for i, gate in enumerate(network.gates) for signal in gate}
    kept = set(network.outputs)
    places = list(range(network.inputs))
    free: list[int] = []
    count, gates = network.inputs + 1, []
    for i, (a, b) in enumerate(network.gates):
        for signal in sorted({a, b} - kept):
            if last_use[signal] == i:
                heapq.heappush(free, places[signal])
        places.append(heapq.heappop(free) if free else count)
        count = max(count, places[-1] + 1)
        gates.append((places[-1], places[a], places[b]))
    outputs = [network.inputs if signal is None else places[signal] for signal in network.outputs]
    return _Placement(gates, outputs, count)


def _offsets(k: Builder, length: Index, size: int) -> Iterator[Index]:
    """The start of each word of a block. The last word overlaps its neighbour if need be."""
    for start in k.loop(length, stride=size):
        yield least(start, length - size)


def apply_kernel(network: Network, widest: Type) -> tuple[Kernel, Type]:
    """The kernel, and the word that it works in: it needs blocks at least that long."""
    placement, rows = _place(network), len(network.outputs)
    unrolled = len(network.gates) <= _UNROLLED_GATES and placement.count + rows <= _UNROLLED_PLACES
    word = widest
    while word != W64 and (placement.count + rows + network.inputs) * word.size > _STACK_BUDGET:
        word = word_type(word.bits // 2)
    k = Builder(
        "apply",
        f"each of {rows} blocks of out = the XOR of some of the {network.inputs} blocks of in.",
        layout=f"Blocks of len bytes, back to back. len is 0 or at least {word.size}.",
        method=f"{len(network.gates)} gates from {network.method}, "
        + ("in straight-line code." if unrolled else "read from a table."),
        checked="The network gives the spec's matrix, row by row.",
    )
    out, source, length = k.output("out", None), k.input("in", None), k.count("len")
    scratch = None if unrolled else k.scratch("signals", placement.count * word.size)
    for at in _offsets(k, length, word.size):
        if scratch is None:
            _unrolled(k, network, word, out + at, source + at, length)
        else:
            _tabled(k, placement, network.inputs, word, scratch, out + at, source + at, length)
    return k.finish(), word


def _unrolled(
    k: Builder, network: Network, word: Type, out: Pointer, source: Pointer, length: Index
) -> None:
    sums = apply_network(network, lambda column: (source + column * length).load(word))
    values = [k.const(word, 0) if value is None else value for value in sums]
    for row in sorted(range(len(values)), key=lambda row: values[row].id):
        (out + row * length).store(values[row])


def _tabled(
    k: Builder,
    placement: _Placement,
    columns: int,
    word: Type,
    signals: Pointer,
    out: Pointer,
    source: Pointer,
    length: Index,
) -> None:
    def table(name: str, places: list[int], doc: str) -> Pointer:
        return k.table(Table(name, struct.pack(f"<{len(places)}H", *places), doc))

    def place(entry: Pointer) -> Pointer:
        return signals + entry.load_index(2) * word.size

    flat = [number for gate in placement.gates for number in gate]
    outputs = table("outputs", placement.outputs, "The place of each row, in 16 bits.")
    (signals + columns * word.size).store(k.const(word, 0))
    for column in k.loop(columns):
        (signals + column * word.size).store((source + column * length).load(word))
    for at in k.loop(2 * len(flat), stride=6):
        gate = table("gates", flat, "Each gate's place and its operands', in 16 bits each.") + at
        place(gate).store(place(gate + 2).load(word) ^ place(gate + 4).load(word))
    for row in k.loop(len(placement.outputs)):
        (out + row * length).store(place(outputs + 2 * row).load(word))
