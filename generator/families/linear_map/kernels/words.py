"""The kernel `apply` runs an XOR network on a word of each block at a time.

A small network is straight-line code. A large one would overflow the instruction cache and the
stack, so its gates become a table of places that one short loop works through.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ....algebra.xor import Network
from ....algebra.xor.tiles import depth_first
from ....algorithms.minimise_xor import apply_network
from ....contracts import BlockMatrixProduct
from ....ir import W64, Builder, Index, Kernel, Pointer, Table, Type
from ....ir.indices import least
from ....targets import STACK_LIMIT
from .places import Placement, place_whole

_UNROLLED_GATES = 2500
_UNROLLED_PLACES = 300

# These bound the places and the driver's padded blocks together. The rest is for the frames.
_STACK_BUDGET = STACK_LIMIT * 3 // 4  # past which the word is narrowed
_MOST_STACK = STACK_LIMIT * 7 // 8  # with the narrowest word
_REORDERING_LIMIT = STACK_LIMIT * 11 // 12  # past which wider tiles pay for their extra gates


@dataclass(frozen=True)
class ByteBlocks:
    """These runs of bytes start `stride` bytes apart. Adding an offset moves all of them."""

    first: Pointer
    stride: Index | int

    def __getitem__(self, number: Index | int) -> Pointer:
        return self.first + number * self.stride

    def __add__(self, offset: Index) -> "ByteBlocks":
        return ByteBlocks(self.first + offset, self.stride)


def _stack_words(network: Network) -> int:
    return place_whole(network).count + len(network.outputs) + network.inputs


def fitted(network: Network) -> Network | None:
    """Returns the network in an order for which `apply` fits on the stack, or else None."""
    needed = _stack_words(network) * W64.size
    if _MOST_STACK < needed <= _REORDERING_LIMIT:
        network = depth_first(network)
        needed = _stack_words(network) * W64.size
    return network if needed <= _MOST_STACK else None


def is_unrolled(network: Network) -> bool:
    """Says whether the network becomes straight-line code."""
    return (
        len(network.gates) <= _UNROLLED_GATES
        and place_whole(network).count + len(network.outputs) <= _UNROLLED_PLACES
    )


def begin(name: str, network: Network, size: int, method: str) -> Builder:
    """Starts a kernel that applies the network to blocks of at least `size` bytes."""
    return Builder(
        name,
        BlockMatrixProduct(len(network.outputs), network.inputs),
        layout=f"Blocks of len bytes, back to back. len is 0 or at least {size}.",
        method=f"{len(network.gates)} gates from {network.method}, {method}.",
        checked="The network gives the spec's matrix, row by row.",
    )


def offsets(k: Builder, length: Index, size: int) -> Iterator[Index]:
    """Yields the start of each `size` bytes of a block. The last may overlap the one before."""
    for start in k.loop(length, stride=size):
        yield least(start, length - size)


def apply_kernel(network: Network, widest: Type, name: str = "apply") -> tuple[Kernel, Type]:
    """Returns the kernel, and the word that it works in: it needs blocks at least that long."""
    placement, unrolled, words = place_whole(network), is_unrolled(network), _stack_words(network)
    word = widest
    while word != W64 and words * word.size > _STACK_BUDGET:
        word = word.half
    method = "in straight-line code" if unrolled else "read from a table"
    k = begin(name, network, word.size, method)
    out, source, length = k.output("out", None), k.input("in", None), k.count("len")
    scratch = None if unrolled else k.scratch("signals", placement.count * word.size)
    for at in offsets(k, length, word.size):
        if scratch is None:
            straight_line(
                k, network, word, ByteBlocks(out + at, length), ByteBlocks(source + at, length)
            )
        else:
            _tabled(k, placement, network.inputs, word, scratch, out + at, source + at, length)
    return k.finish(), word


def straight_line(
    k: Builder, network: Network, word: Type, out: ByteBlocks, source: ByteBlocks
) -> None:
    """Emits one pass through the network, on the first word of each block."""
    sums = apply_network(network, lambda column: source[column].load(word))
    values = [k.const(word, 0) if value is None else value for value in sums]
    for row in sorted(range(len(values)), key=lambda row: values[row].id):
        out[row].store(values[row])


def _tabled(
    k: Builder,
    placement: Placement,
    columns: int,
    word: Type,
    signals: Pointer,
    out: Pointer,
    source: Pointer,
    length: Index,
) -> None:
    def place(entry: Pointer) -> Pointer:
        return signals + entry.load_index(2) * word.size

    flat = [number for gate in placement.gates for number in gate]
    doc = "The place of each row, in 16 bits."
    outputs = k.table(Table.of_numbers("outputs", placement.outputs, 2, doc))
    (signals + columns * word.size).store(k.const(word, 0))
    for column in k.loop(columns):
        (signals + column * word.size).store((source + column * length).load(word))
    for at in k.loop(2 * len(flat), stride=6):
        doc = "Each gate's place and its operands', in 16 bits each."
        gate = k.table(Table.of_numbers("gates", flat, 2, doc)) + at
        place(gate).store(place(gate + 2).load(word) ^ place(gate + 4).load(word))
    for row in k.loop(len(placement.outputs)):
        (out + row * length).store(place(outputs + 2 * row).load(word))
