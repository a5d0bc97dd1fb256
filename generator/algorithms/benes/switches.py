"""The outer switches of all Benes sub-networks of one size, 2^w places, are found together.

For a permutation P with inverse Q, let R[x] = P[Q[x ^ 1] ^ 1]. Switch j of the first layer is the
parity of the least number on the cycle of R through 2j. The cycle through 2j + 1 is its mirror
image, with every number's last bit flipped, so one record serves a pair of places: the least
number seen so far, and the two numbers u and v that lie 2^i steps before and after 2j.

In a round each record tells the pair of u about v, the pair of v about u, and both about its least
number. That doubles the distance. A sort by pair delivers the messages; which of its two arrives
first does not matter to a pair. After w - 2 rounds a record has seen 2^(w-1) + 1 consecutive
numbers, and no cycle is that long. With one sort for the first neighbours and one to apply the
switches, that makes w sorts, where a message fits one lane.
"""

from collections.abc import Iterator, Sequence

from ...ir import Builder, Carried, Index, Kernel, Pointer, Value
from ..sorting import SortingNetwork

LANE = 32
HALF = 16  # a lane of the state is P + 2^HALF Q, and one of the switches first + 2^HALF last
_LOW_HALF = (1 << HALF) - 1


def packed_digits(network: SortingNetwork) -> int:
    """Returns the greatest w for which a pair's number and two places fit one lane."""
    return (network.usable_bits + 1) // 3


class _Messages:
    """They lie in one box, or the neighbours lie in one and the least numbers in another."""

    def __init__(self, network: SortingNetwork, boxes: Sequence[Pointer]) -> None:
        self.network, self.boxes, self.packed = network, boxes, len(boxes) == 1
        self.width = packed_digits(network) if self.packed else HALF  # of a number in a message

    def send(self, at: Index, u: Value, v: Value, least: tuple[Value, Value]) -> None:
        """Writes to the pairs of u and v, each with its `least`. Odd places get mirror images."""
        word, width = u.type, self.width
        for side, (to, other) in enumerate([(u, v), (v, u)]):
            mirror = to & word.repeat(1, LANE)
            address = (to ^ mirror) << ((2 * width if self.packed else width) - 1)
            if self.packed and 3 * width - 1 == LANE:
                address ^= word.repeat(1 << (LANE - 1), LANE)  # the sort is signed
            contents = [other ^ mirror, least[side] ^ mirror]
            if self.packed:
                contents = [contents[0] | (contents[1] << width)]
            for box, content in zip(self.boxes, contents, strict=True):
                (box + 2 * at + side * word.size).store(address | content)

    def receive(self, at: Index, least: Value) -> tuple[Value, Value, Value]:
        """Returns the new u, v and least number."""
        word = least.type
        mask = word.repeat((1 << self.width) - 1, LANE)
        u, v = (self.boxes[0] + 2 * at).load_words(word, 2)
        for message in (self.boxes[-1] + 2 * at).load_words(word, 2):
            seen = (message >> self.width if self.packed else message) & mask
            least = self.network.order(least, seen)[0]
        return u & mask, v & mask, least


def _switched(a: Value, b: Value, bit: Value) -> tuple[Value, Value]:
    """Returns two numbers of HALF bits, exchanged where `bit` is 1."""
    difference = (a ^ b) & ((bit << HALF) - bit)
    return a ^ difference, b ^ difference


def switches_kernel(network: SortingNetwork, packed: bool) -> Kernel:
    word, size, sort = network.word, network.word.size, network.runs_kernel
    k = Builder(
        "outer_switches" if packed else "outer_switches_wide",
        "the first and last layers of Benes networks of 2^w places, and the permutations that are "
        "left for their halves" + (f", for w <= {packed_digits(network)}." if packed else "."),
        layout=f"Each network is a run of {sort.name}. A lane of `state` is P + 2^{HALF} P^-1; the "
        "even halves end up in its first half, and the odd ones in its second. A lane of "
        f"`switches` is first + 2^{HALF} last. `start` has the place of each lane of word 0.",
        method="Cycle minima by doubling, with a sort for each round.",
    )
    state, switches = k.inout("state", network.size), k.output("switches", network.size // 2)
    box, spare = k.output("box", network.size), k.output("spare", network.size)
    start, w = k.input("start", size), k.count("w")
    messages = _Messages(network, [box] if packed else [box, spare])
    ones, low_half = word.repeat(1, LANE), word.repeat(_LOW_HALF, LANE)

    def pairs(carried: Carried | None = None) -> Iterator[Index]:
        return k.loop(network.size // 2, carried, size)

    def numbered_pairs() -> Iterator[tuple[Index, Value]]:
        """Loops over the pairs, and yields each with its even place."""
        mask = ((k.index(1) << w) - 1).data().splat(word, LANE)
        place = Carried([start.load(word)])
        for at in pairs(place):
            yield at, place.values[0] & mask
            place.values = [place.values[0] + k.const(word, 2 * ones)]

    with k.step("neighbours on the cycles"):
        for at, even in numbered_pairs():
            a, b = (entry & low_half for entry in (state + 2 * at).load_words(word, 2))
            messages.send(at, a, b ^ ones, (b ^ ones, a))
            (switches + at).store(even)
        k.call(sort, box, w)
        for at in k.loop(0 if packed else network.size, stride=size):
            (spare + at).store((box + at).load(word))
    with k.step("doubling"):
        rounds = (w < 2).select(0, w - 2)
        for i in k.loop(rounds):
            for at in pairs():
                u, v, least = messages.receive(at, (switches + at).load(word))
                messages.send(at, u, v, (least, least))
                (switches + at).store(least)
            k.call(sort, messages.boxes[-1], w)
            # The last round has no use for further neighbours.
            if not packed:
                with k.when(i + 1 < rounds):
                    k.call(sort, box, w)
    with k.step("first layer"):
        for at, even in numbered_pairs():
            first = messages.receive(at, (switches + at).load(word))[2] & ones
            a, b = (entry & (low_half << HALF) for entry in (state + 2 * at).load_words(word, 2))
            (box + 2 * at).store_words([a | (even ^ first), b | (even ^ first ^ ones)])
            (spare + 2 * at).store_words(_switched(a >> HALF, b >> HALF, first))
            (switches + at).store(first)
        k.call(sort, box, w)
    with k.step("last layer"):
        for at in pairs():
            a, b = (entry & low_half for entry in (box + 2 * at).load_words(word, 2))
            last = a & ones
            inverses = (spare + 2 * at).load_words(word, 2)
            (switches + at).store((switches + at).load(word) | (last << HALF))
            for side, forward in enumerate(_switched(a, b, last)):
                both = forward | (inverses[side] << HALF)
                halved = (both >> 1) & word.repeat(_LOW_HALF >> 1, HALF)
                (state + at + side * network.size // 2).store(halved)
    return k.finish()
