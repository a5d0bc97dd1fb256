"""The scalars of Berlekamp-Massey on one sequence are d, b and the *slack* N - 2L.

An element is kept as masks, each of which has one of its bits in every lane. The slack is repeated
in each `mask_lane`.
"""

from collections.abc import Callable, Iterator

from ...algebra.integers import ceil_div
from ...fields.bitsliced import Bitsliced, Block
from ...fields.bitsliced.factors import Factors
from ...fields.bitsliced.lanes import mask_lane
from ...ir import Builder, Carried, Index, Value

Discrepancy = Callable[[Index], Block]
Steps = Iterator[tuple[Index, Value]]  # the step's number, and all ones if the length changes


def interleaved(even: Value, odd: Value) -> Value:
    """Takes lanes of 32 bits from each word in turn."""
    count = even.type.bits // 32
    return even.shuffle([i + count * (i & 1) for i in range(count)], 32, odd)


def advance(slack: Value, nonzero: Value) -> tuple[Value, Value]:
    """Returns whether the length changes, and the next slack."""
    lane = mask_lane(slack.type)
    swap = nonzero.without(slack.sar(lane - 1, lane))
    return swap, swap.select(~slack, slack.add(1, lane))


class MaskScalars:
    """It keeps a mask for each coefficient of a scalar."""

    def __init__(self, cells: Bitsliced, b: Block, slack: Value) -> None:
        self._k, self._cells, self.slack = slack.builder, cells, slack
        self._b = self._k.shared_scratch(f"scalars{cells.width}", 2 * cells.size)
        self._d = self._b + cells.size
        self._b.store_words(b)

    @property
    def b(self) -> Block:
        return self._cells.load(self._b)

    def steps(self, count: int, discrepancy: Discrepancy) -> Steps:
        k, cells, slack = self._k, self._cells, Carried([self.slack])
        for n in k.loop(count, slack):
            with k.step("the discrepancy, in every lane"):
                self._d.store_words(d := discrepancy(n))
                swap, slack.values[0] = advance(slack.values[0], cells.nonzero(d))
            yield n, swap
            with k.step("b = d if the length changed"):
                pairs = zip(cells.load(self._d), self.b, strict=True)
                self._b.store_words([swap.select(new, kept) for new, kept in pairs])
        (self.slack,) = slack.values

    def combine(self, u: Block, t: Block) -> Block:
        """Returns b u + d t."""
        return self._cells.dot([(u, self.b), (t, self._cells.load(self._d))])


class PreparedScalars:
    """It keeps the scalars as prepared factors, and starts from b = 1 and a slack of 0.

    All the bits of a prepared scalar fit one word, which is a linear function of the scalar. A
    comparison makes several masks of 4 bytes from it, and a load repeats one in every lane.

    If `paired`, a mask has 8 bytes: b's and then d's.
    """

    def __init__(self, k: Builder, cells: Bitsliced, paired: bool) -> None:
        self._k, self._factors, self._paired = k, Factors(cells), paired
        self._word = cells.kind
        self._mask_bytes = 8 if paired else 4
        self._together = self._word.size // self._mask_bytes
        self._words = ceil_div(len(self._factors.rows), self._together)
        assert self._words + cells.degree <= 32, "a scalar must fit a lane of 32 bits"
        self._masks = k.scratch("masks", (1 if paired else 2) * self._words * self._word.size)
        self._b, self.slack = k.const(self._word, self._pack(1)), k.const(self._word, 0)

    def _pack(self, element: int) -> int:
        """Each lane has its share of the prepared bits, and above them the element itself."""
        lanes = [element << self._words] * self._together
        for i, row in enumerate(self._factors.rows):
            lanes[i % self._together] |= ((row & element).bit_count() % 2) << (i // self._together)
        return sum(
            lanes[4 * i // self._mask_bytes] << (32 * i) for i in range(self._word.size // 4)
        )

    def _expand(self, packed: Value, first: int, count: int) -> list[Value]:
        bits = (1 << (first + i) for i in range(count))
        return [(packed & self._word.repeat(bit, 32)).eq(bit, 32) for bit in bits]

    @property
    def b(self) -> Block:
        return self._expand(self._b, self._words, self._factors.sliced.degree)

    def steps(self, count: int, discrepancy: Discrepancy) -> Steps:
        k, carried = self._k, Carried([self.slack, self._b])
        for n in k.loop(count, carried):
            slack, b = carried.values
            with k.step("the discrepancy, prepared"):
                terms = [mask & self._pack(1 << i) for i, mask in enumerate(discrepancy(n))]
                d = k.xor_all(k.xor_all(terms[i::3]) for i in range(3))
                scalars = [interleaved(b, d)] if self._paired else [b, d]
                masks = [mask for each in scalars for mask in self._expand(each, 0, self._words)]
                self._masks.store_words(masks)
                swap, slack = advance(slack, ~d.eq(0, 32))
                carried.values = [slack, swap.select(d, b)]
            yield n, swap
        self.slack, self._b = carried.values

    def combine(self, *rows: Block) -> Block:
        """Returns b u + d t. If paired, one block holds both, and its halves remain to be added."""

        def reader(number: int) -> Callable[[int], Value]:
            first = self._masks + number * self._words * self._word.size
            return lambda i: (first + i * self._mask_bytes).load_splat(self._word, self._mask_bytes)

        return self._factors.dot([(row, reader(number)) for number, row in enumerate(rows)])
