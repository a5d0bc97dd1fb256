"""This module finds the control bits of the Benes network for a secret permutation.

The recursion runs level by level: level d has 2^d sub-networks, which the low d digits of a place
tell apart, and sets layers d and 2m - 2 - d. A *layout* lists the digits of a place in the order in
which they choose the lane and then the word. Each level has its own digit d lowest in the word, so
a switch always joins two adjacent words. It then moves that digit to the top of the word, or into
the lanes while they still hold digits that the sorts must compare.
"""

from collections.abc import Sequence

from ...fields.bitsliced.lanes import exchange
from ...ir import W64, Builder, Index, Kernel, Pointer, Table
from ..sorting import SortingNetwork
from .switches import HALF, LANE, packed_digits, switches_kernel


def control_work_bytes(network: SortingNetwork) -> int:
    """The work space has the state, two boxes of messages, and half as much for the switches."""
    return 7 * network.size // 2


def _layouts(network: SortingNetwork) -> list[list[int]]:
    lanes, words = network.lane_digits, network.word_digits
    layouts = [[*range(words, network.digits), *range(words)]]
    for level in range(network.digits - 1):
        layout = [digit for digit in layouts[-1] if digit != level] + [level]
        if level < lanes:
            layout[level], layout[-1] = layout[-1], layout[level]
        layouts.append(layout)
    return layouts


def _starts(network: SortingNetwork) -> Table:
    """Returns, for each level, the place within its sub-network of each lane of word 0."""
    levels, lanes = range(network.lane_digits + 1), range(network.lanes)
    places = [(lane >> level) << network.word_digits for level in levels for lane in lanes]
    doc = "The places in word 0, for the first levels of a network."
    return Table.of_numbers("switch_starts", places, LANE // 8, doc)


def _move_digits(k: Builder, number: Index, destinations: Sequence[int]) -> Index:
    masks: dict[int, int] = {}
    for digit, destination in enumerate(destinations):
        masks[destination - digit] = masks.get(destination - digit, 0) | (1 << digit)
    moved = (
        (number & mask) << distance if distance >= 0 else (number & mask) >> -distance
        for distance, mask in masks.items()
    )
    return sum(moved, k.index(0))


def _pack(k: Builder, layers: Sequence[Pointer], switches: Pointer, layout: Sequence[int]) -> None:
    """Gathers HALF switches of the first and of the last layer at a time, in rising order."""
    positions = [layout.index(digit) for digit in sorted(layout)]
    inner = HALF.bit_length() - 1
    together = 2 if positions[0] == 0 else 1
    for i in k.loop(1 << (len(layout) - inner)):
        group = switches + LANE // 8 * _move_digits(k, i, positions[inner:])
        terms = []
        for j in range(0, HALF, together):
            lane = sum(((j >> digit) & 1) << positions[digit] for digit in range(inner))
            terms.append((group + LANE // 8 * lane).load(W64, together * LANE // 8) << j)
        bits = k.xor_all(terms)
        if together == 2:
            bits |= bits >> (LANE - 1)
        (layers[0] + HALF // 8 * i).store(bits, HALF // 8)
        (layers[1] + HALF // 8 * i).store(bits >> HALF, HALF // 8)


def control_bits_kernel(network: SortingNetwork) -> Kernel:
    """Returns the kernel for a permutation of as many places as `network` has lanes of 32 bits."""
    m, word, size = network.digits, network.word, network.size
    layer_bytes = (1 << m) // 16
    k = Builder(
        "control_bits",
        f"the {2 * m - 1} layers of switches that take (0, 1, ...) to the permutation pi.",
        layout="pi has 2 bytes an entry. `work` is left holding secrets.",
        method="Nassimi and Sahni's algorithm, on all sub-networks of one size together.",
    )
    out, pi = k.output("out", (2 * m - 1) * layer_bytes), k.input("pi", 2 << m)
    state = k.output("work", control_work_bytes(network))
    box, spare, switches = state + size, state + 2 * size, state + 3 * size
    starts = k.table(_starts(network))
    with k.step("the inverse of pi"):
        for place in k.loop(1 << m):
            image, offset = (pi + 2 * place).load(W64, 2), network.offset(place)
            (state + offset).store(image, LANE // 8)
            (box + offset).store((image << HALF) | place.data(), LANE // 8)
        k.call(network.runs_kernel, box, m)
        for at in k.loop(size, stride=word.size):
            (state + at).store((state + at).load(word) | (box + at).load(word).shl(HALF, LANE))
    kernels = {packed: switches_kernel(network, packed) for packed in (True, False)}
    for level, layout in enumerate(_layouts(network)):
        w = m - level
        with k.step(f"networks of {1 << w} places"):
            start = starts + min(level, network.lane_digits) * word.size
            k.call(kernels[w <= packed_digits(network)], state, switches, box, spare, start, w)
            # The middle layer is written twice, and is the last layer of its level.
            layers = [out + layer * layer_bytes for layer in (level, 2 * m - 2 - level)]
            _pack(k, layers, switches, [digit for digit in layout if digit != level])
            for at in k.loop(size // 2 if level < network.lane_digits else 0, stride=word.size):
                halves = state + at, state + at + size // 2
                a, b = (half.load(word) for half in halves)
                a, b = exchange(a, b, LANE.bit_length() - 1 + level)
                halves[0].store(a)
                halves[1].store(b)
    return k.finish()
