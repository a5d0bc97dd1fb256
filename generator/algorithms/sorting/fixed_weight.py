"""These kernels turn one try's random numbers into t distinct positions, and those into bits.

A running count marks the first t numbers that are in range, and the others become a filler above
every position. Sorting then does two jobs: the positions come first, and equal ones meet.
The network need only hold t numbers. It takes the draws in batches, and keeps the least so far.
"""

from ...algebra.integers import ceil_div, round_up
from ...ir import V128, W64, Builder, Carried, Kernel, Value
from ...targets import Target
from .network import SortingNetwork

LANE = 16
_FILLER = (1 << (LANE - 1)) - 1
_FEWEST_WORDS = 8


def network_for(target: Target, t: int, draws: int) -> SortingNetwork:
    """Returns the least network that holds t positions, and has enough words to fill a pass.

    Its vectors are narrowed if the draws would leave half of those words empty.
    """
    word = target.at_most(max(V128.bits, (2 * draws - 1) * LANE // _FEWEST_WORDS))
    numbers = max(t, _FEWEST_WORDS * word.bits // LANE)
    return SortingNetwork(target, LANE, (numbers - 1).bit_length(), most_bits=word.bits)


def positions_bytes(network: SortingNetwork, draws: int) -> int:
    return round_up(2 * draws, network.size)


def _running_sums(counts: Value) -> Value:
    """Adds to each lane all lanes below it. No sum may overflow its lane."""
    lanes = range(counts.type.bits // LANE)
    for digit in range(len(lanes).bit_length() - 1):
        run = 1 << digit
        counts += counts.shuffle([(i & -run) - 1 if i & run else -1 for i in lanes], LANE)
    return counts


def _any(value: Value) -> Value:
    """Returns a W64 that is not zero if a lane of a mask is set."""
    return value.signs() if value.type.is_vector else value


def positions_kernel(network: SortingNetwork, m: int, n: int, t: int, draws: int) -> Kernel:
    word, size, lanes = network.word, network.word.size, network.lanes
    k = Builder(
        "error_positions",
        f"the first {t} of {draws} numbers that are below {n}, sorted. It returns 1 if there are "
        "too few or two are equal, else 0; that result is still a secret.",
        layout=f"A number is the low {m} bits of 2 bytes. The positions are the lowest ranks of "
        f"{network.name}.",
    )
    room = positions_bytes(network, draws)
    positions, numbers = k.output("positions", room), k.input("numbers", 2 * draws)

    def repeated(value: int) -> Value:
        return k.const(word, word.repeat(value, LANE))

    def keep(drawn: Value, before: Value) -> tuple[Value, Value]:
        in_range = repeated(n).gt(drawn, LANE)
        counts = _running_sums(in_range & repeated(1))
        kept = in_range.without((counts + before).gt(t, LANE))
        total = before + counts.shuffle([lanes - 1] * lanes, LANE)
        return drawn | repeated(_FILLER).without(kept), total

    with k.step("keep the first numbers in range"):
        whole, rest = divmod(2 * draws, size)
        count = Carried([repeated(0)])
        for at in k.loop(whole * size, count, size):
            drawn = (numbers + at).load(word) & repeated((1 << m) - 1)
            kept, count.values[0] = keep(drawn, count.values[0])
            (positions + at).store(kept)
        if rest:
            drawn = (numbers + whole * size).load(word, rest) & repeated((1 << m) - 1)
            absent = word.repeat(_FILLER, LANE) & (-1 << (8 * rest))
            kept, count.values[0] = keep(drawn | absent, count.values[0])
            (positions + whole * size).store(kept)
        used = round_up(2 * draws, size)
        for at in k.loop(room - used, stride=size):
            (positions + used + at).store(repeated(_FILLER))
        too_few = _any(repeated(t).gt(count.values[0], LANE))
    k.call(network.kernel, positions)
    for at in k.loop(room - network.size, stride=network.size):
        k.call(network.kernel, positions + network.size + at)
        network.keep_least(k, positions, positions + network.size + at)
    with k.step("compare neighbours"):
        last = (positions + (network.size - size)).load(word)
        # Rank 0 has no neighbour below it: it meets -1, which no position equals.
        below = last.shuffle(range(-1, lanes - 1), LANE) | ((1 << LANE) - 1)
        state = Carried([below, repeated(0)])
        for at in k.loop(network.size, state, size):
            below, equal = state.values
            current = (positions + at).load(word)
            equal |= current.eq(below, LANE).without(current.eq(_FILLER, LANE))
            state.values = [current, equal]
    return k.finish(~(too_few | _any(state.values[1])).eq(0) & 1)


def error_bytes(network: SortingNetwork, n: int) -> int:
    """Returns how much `error_bits` writes: whole words, in passes of equal length."""
    passes, together = _passes(network, n)
    return passes * together * network.target.widest.size


def _passes(network: SortingNetwork, n: int) -> tuple[int, int]:
    """Returns the passes over the positions, and the words of the error vector in each."""
    word = network.target.widest
    words = ceil_div(n, word.bits)
    # Each word takes a second register for its lanes' numbers, and a position takes two.
    passes = ceil_div(words, (network.target.registers(word) - 2) // 2)
    return passes, ceil_div(words, passes)


def bits_kernel(network: SortingNetwork, n: int, t: int) -> Kernel:
    word, size = network.target.widest, network.target.widest.size
    lane = 32 if word.is_vector else 64
    lanes, entry = word.bits // lane, lane // 8
    k = Builder(
        "error_bits",
        f"e = the {n} bits that are 1 at {t} positions, and zeros after them.",
        layout=f"The positions are the lowest ranks of {network.name}.",
        method=f"Each position offers its bit to every lane of {lane} bits, and one lane takes it.",
    )
    e, positions = k.output("e", error_bytes(network, n)), k.input("positions", network.size)
    homes, bits = k.scratch("homes", t * entry), k.scratch("bits", t * entry)
    with k.step("each position's lane and bit"):
        for rank in k.loop(t):
            position = (positions + network.offset(rank)).load(W64, 2)
            (homes + rank * entry).store(position >> (lane.bit_length() - 1), entry)
            (bits + rank * entry).store(k.const(W64, 1) << (position & (lane - 1)), entry)
    together = _passes(network, n)[1]
    with k.step("collect the bits"):
        first = Carried([k.const(word, sum(i << (lane * i) for i in range(lanes)))])
        for at in k.loop(error_bytes(network, n), first, together * size):
            numbers = [first.values[0].add(i * lanes, lane) for i in range(together + 1)]
            words = Carried([k.const(word, 0)] * together)
            for i in k.loop(t * entry, words, entry):
                home, bit = ((source + i).load_splat(word, entry) for source in (homes, bits))
                words.values = [
                    value | (home.eq(number, lane) & bit)
                    for value, number in zip(words.values, numbers, strict=False)
                ]
            (e + at).store_words(words.values)
            first.values = [numbers[-1]]
    return k.finish()
