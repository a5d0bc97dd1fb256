"""Karatsuba's product of polynomials over GF(2), with another pair of factors in each 128 bits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from ...algebra.integers import round_up
from ...fields.binary.polynomial import RegisterShape, even_pieces
from ...fields.binary.product import CarrylessProduct
from ...ir import V128, Builder, Index, Kernel, Pointer, Type, Value
from ...passes.cost import estimate
from ...targets import Target
from ..long_products import Karatsuba

_BLOCK = 6  # digits; a longer leaf spills as much as it saves
_BLOCK_OF_CALLS = 3  # where each product of words is a call, and nothing stays in registers
_UNROLLED_WORDS = 8
_STEPS_A_WORD = 21  # loads, sums and stores of one level, for each word of half a factor


def transposed(words: Sequence[Value]) -> list[Value]:
    """Exchanges lane j of word i with lane i of word j, for lanes of 128 bits."""
    count, words = len(words), list(words)
    for _ in range(count.bit_length() - 1):
        pairs = list(zip(words[::2], words[1::2], strict=True))
        words = [a.shuffle(range(side, 2 * count, 2), 128, b) for side in (0, 1) for a, b in pairs]
    return words


@dataclass(frozen=True)
class LaneProduct(Karatsuba):
    """A length counts *digits*: values of `kind`, which have 128 bits of each factor.

    Sums use `word`, which may be wider. Up to `block` digits are multiplied in registers.
    """

    kind: Type
    word: Type
    block: int
    unit: int
    wide_unit: int

    @staticmethod
    def on(target: Target) -> "LaneProduct":
        kinds = [kind for kind in target.types if target.has("clmul", kind)]
        kind, block = (kinds[-1], _BLOCK) if kinds else (V128, _BLOCK_OF_CALLS)
        return LaneProduct(kind, target.widest, block, unit=kind.size, wide_unit=kind.size)

    @property
    def lanes(self) -> int:
        return self.kind.size // V128.size

    def is_leaf(self, length: int) -> bool:
        return length <= self.block

    def kernel(self, length: int) -> Kernel:
        return _kernel(self, length)

    def cycles(self, length: int, target: Target) -> float:
        """Prices a product, and builds only its leaves for that."""
        if self.is_leaf(length):
            return estimate(self.kernel(length), target).throughput
        low = self.low_length(length)
        sums = _STEPS_A_WORD * low * self.unit / self.word.size / target.cpu.issue
        return sums + 2 * self.cycles(low, target) + self.cycles(length - low, target)

    def _words(self, k: Builder, first: int, stop: int) -> Iterator[tuple[Index, Type]]:
        """Yields the offset and the type of each word that the digits in that range consist of."""
        size, step = (stop - first) * self.unit, self.word.size
        whole = size - size % step
        is_short = whole <= _UNROLLED_WORDS * step
        for at in range(0, whole, step) if is_short else k.loop(whole, stride=step):
            yield k.index(at) + first * self.unit, self.word
        for at in range(whole, size, self.unit):
            yield k.index(at) + first * self.unit, self.kind

    def _add_halves(self, sums: Pointer, a: Pointer, b: Pointer, low: int, high: int) -> None:
        k, half = sums.offset.builder, low * self.unit
        for at, word in self._words(k, 0, high):
            for to, x in ((sums, a), (sums + half, b)):
                (to + at).store((x + at).load(word) ^ (x + half + at).load(word))
        for at, word in self._words(k, high, low):
            for to, x in ((sums, a), (sums + half, b)):
                (to + at).store((x + at).load(word))

    def _add_middle(self, r: Pointer, middle: Pointer, low: int, high: int) -> None:
        """The second and the third quarter of r both need the sum of the two."""
        k, half, top = r.offset.builder, low * self.unit, 2 * high - low
        for first, stop, count in ((0, top, 4), (top, low, 3)):
            for at, word in self._words(k, first, stop):
                quarters = [(r + i * half + at).load(word) for i in range(count)]
                m = [(middle + i * half + at).load(word) for i in range(2)]
                shared = quarters[1] ^ quarters[2]
                (r + half + at).store(shared ^ quarters[0] ^ m[0])
                (r + 2 * half + at).store(k.xor_all([shared, *quarters[3:], m[1]]))

    def slots_work_size(self, length: int) -> int:
        """Returns the bytes of work that `multiply_slots` needs."""
        return 4 * round_up(length, self.lanes) * self.unit + self.work_size(length)

    def multiply_slots(
        self,
        r: Sequence[Pointer],
        a: Sequence[Pointer],
        b: Sequence[Pointer],
        work: Pointer,
        length: int,
    ) -> None:
        """Multiplies a pair of plain polynomials for each lane. All are padded to whole digits."""
        k, unit, lanes = work.offset.builder, self.unit, self.lanes
        if lanes == 1:
            self.multiply(r[0], a[0], b[0], work, length)
            return
        size = round_up(length, lanes) * unit
        x, y, product = work, work + size, work + 2 * size
        with k.step("each factor into its lane"):
            for at in k.loop(size // lanes, stride=unit):
                for to, slots in ((x, a), (y, b)):
                    words = [(slot + at).load(self.kind) for slot in slots]
                    (to + at * lanes).store_words(transposed(words))
        self.multiply(product, x, y, work + 4 * size, length)
        with k.step("each product out of its lane"):
            k.clear(product + 2 * length * unit, -2 * length % lanes * unit, self.kind)
            for at in k.loop(2 * length * V128.size, stride=unit):
                words = (product + at * lanes).load_words(self.kind, lanes)
                for slot, word in zip(r, transposed(words), strict=True):
                    (slot + at).store(word)


@cache
def _kernel(product: LaneProduct, length: int) -> Kernel:
    kind, size = product.kind, length * product.unit
    how = "in registers" if product.is_leaf(length) else "by calls on shorter factors"
    k = Builder(
        f"lane_product_{length}",
        f"r = a * b in GF(2)[x], for {product.lanes} x 2 factors of {128 * length} bits.",
        layout=f"Each {kind.size} bytes have the next 128 bits of every polynomial.",
        method=f"Karatsuba, {how}.",
    )
    r, a, b = k.output("r", 2 * size), k.input("a", size), k.input("b", size)
    if product.is_leaf(length):
        leaf = CarrylessProduct(RegisterShape(kind, V128.bits), 2 * length, "karatsuba")
        x, y = (leaf.prepare(factor.load_words(kind, length)) for factor in (a, b))
        pieces = even_pieces(leaf.multiply(x, y))
        r.store_words([pieces[2 * digit] for digit in range(2 * length)])
    else:
        product.split(r, a, b, k.output("work", product.work_size(length)), length)
    return k.finish()
