"""Field arithmetic on blocks: as many elements at once as a word has bits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial, reduce
from operator import xor

from ...algebra import bitmatrix
from ...algebra.binary_field import BinaryField
from ...algebra.integers import ceil_div
from ...algorithms.minimise_xor import apply_matrix
from ...contracts import BlockOperation
from ...ir import Builder, Kernel, Pointer, Table, Type, Value

Block = list[Value]
Pairs = Sequence[tuple[Block, Block]]
# Words that are computed at their first use, so that they are not spilled while they wait.
_Lazy = list[Callable[[], Value]]

# Two factors of this many words, a sum and a term fill 16 registers.
SCHOOLBOOK_WORDS = 7


def _add_at(total: list[Value | None], terms: Sequence[Value | None], shift: int) -> None:
    for i, term in enumerate(terms, shift):
        old = total[i]
        total[i] = term if old is None else old if term is None else old ^ term


def _later(blocks: Sequence[Block]) -> _Lazy:
    """The sum of some blocks."""
    k = blocks[0][0].builder
    return [cache(partial(k.xor_all, words)) for words in zip(*blocks, strict=True)]


def _product(pairs: Sequence[tuple[_Lazy, _Lazy]]) -> Block:
    """The sum of a * b over the pairs, not reduced. All factors have one length."""
    size = len(pairs[0][0])
    total: list[Value | None] = [None] * (2 * size - 1)
    if size <= SCHOOLBOOK_WORDS:
        for a, b in pairs:
            for d in range(2 * size - 1):
                for i in range(max(0, d - size + 1), min(size, d + 1)):
                    _add_at(total, [a[i]() & b[d - i]()], d)
        return [word for word in total if word is not None]

    # Karatsuba with y = x^half: (1 + y)(low + y high) + y middle.
    half = ceil_div(size, 2)

    def folded(a: _Lazy) -> _Lazy:
        def word(i: int) -> Value:
            return a[i]() ^ a[half + i]() if half + i < size else a[i]()

        return [cache(partial(word, i)) for i in range(half)]

    _add_at(total, _product([(a[:half], b[:half]) for a, b in pairs]), 0)
    _add_at(total, _product([(a[half:], b[half:]) for a, b in pairs]), half)
    outer = total[: len(total) - half]
    _add_at(total, _product([(folded(a), folded(b)) for a, b in pairs]), half)
    _add_at(total, outer, half)
    return [word for word in total if word is not None]


@dataclass(frozen=True)
class Bitsliced:
    """Inline operations on blocks of IR values, and kernels on arrays of blocks.

    `label` starts each kernel's name, so that one set can hold two widths or two fields.
    """

    field: BinaryField
    word: Type
    label: str = "sliced"

    @property
    def degree(self) -> int:
        return self.field.degree

    @property
    def lanes(self) -> int:
        return self.word.bits

    @property
    def lane_bits(self) -> int:
        return self.lanes.bit_length() - 1

    @property
    def size(self) -> int:
        """Bytes in a block."""
        return self.degree * self.word.size

    @property
    def layout(self) -> str:
        return (
            f"A block is {self.degree} words of {self.lanes} bits. Bit j of word i is the "
            f"coefficient of x^i in element j of {self.field}."
        )

    def load(self, at: Pointer) -> Block:
        return at.load_words(self.word, self.degree)

    def constant(self, k: Builder, element: int) -> Block:
        return [k.const(self.word, -((element >> i) & 1)) for i in range(self.degree)]

    def table(
        self, name: str, elements: Sequence[int], doc: str, rows: Sequence[int] = ()
    ) -> Table:
        """Constants as blocks, the last filled up with zeros; or each block times `rows`."""
        starts = range(0, len(elements), self.lanes)
        blocks = [bitmatrix.transpose(elements[at : at + self.lanes], self.degree) for at in starts]
        if rows:
            sums = [list(bitmatrix.ones(row)) for row in rows]
            blocks = [[reduce(xor, (b[i] for i in each), 0) for each in sums] for b in blocks]
        data = b"".join(w.to_bytes(self.word.size, "little") for block in blocks for w in block)
        return Table(name, data, doc)

    @staticmethod
    def add(a: Block, b: Block) -> Block:
        return [x ^ y for x, y in zip(a, b, strict=True)]

    @staticmethod
    def nonzero(a: Block) -> Value:
        """A word with a 1 for each element that is not zero."""
        while len(a) > 1:
            a = [x | y for x, y in zip(a[::2], a[1::2], strict=False)] + a[len(a) & ~1 :]
        return a[0]

    def reduce(self, product: Block) -> Block:
        m, exponents = self.degree, self.field.low_exponents
        if len(exponents) > 4:
            images = [self.field.reduce(1 << d) for d in range(len(product))]
            return apply_matrix(bitmatrix.transpose(images, m), product)
        words = list(product)
        for d in reversed(range(m, len(words))):  # from the top: a term can land above m again
            for e in exponents:
                words[d - m + e] ^= words[d]
        return words[:m]

    def dot(self, pairs: Pairs) -> Block:
        """The sum of a * b over the pairs, reduced once."""
        return self.dot_of_sums([([a], [b]) for a, b in pairs])

    def dot_of_sums(self, pairs: Sequence[tuple[Sequence[Block], Sequence[Block]]]) -> Block:
        """The same for factors that are each the sum of some blocks."""
        k = pairs[0][0][0][0].builder
        with k.step("product"):
            product = _product([(_later(a), _later(b)) for a, b in pairs])
        with k.step("reduction"):
            return self.reduce(product)

    def mul(self, a: Block, b: Block) -> Block:
        return self.dot([(a, b)])

    def matrix(self, function: Callable[[int], int]) -> list[int]:
        """The rows of a function on elements that is linear over GF(2)."""
        return bitmatrix.transpose([function(1 << i) for i in range(self.degree)], self.degree)

    def linear(self, function: Callable[[int], int], a: Block) -> Block:
        """A function that is linear over GF(2), such as a product by a constant, as a network."""
        return apply_matrix(self.matrix(function), a)

    def frobenius(self, a: Block, times: int = 1) -> Block:
        """a^(2^times)."""
        return self.linear(lambda x: self.field.pow(x, 1 << times), a)

    @cached_property
    def mul_kernel(self) -> Kernel:
        contract = BlockOperation("mul", self.field, self.lanes)
        k = Builder(f"{self.label}_mul", contract, layout=self.layout)
        r = k.output("r", None)
        a, b = k.input("a", None, alias=r), k.input("b", None, alias=r)
        for at in k.loop(k.count("count") * self.size, stride=self.size):
            (r + at).store_words(self.mul(self.load(a + at), self.load(b + at)))
        return k.finish()

    @cached_property
    def inv_kernel(self) -> Kernel:
        k = Builder(
            f"{self.label}_inv",
            "r = 1 / a for one block; 0 gives 0.",
            layout=self.layout,
            method="Itoh and Tsujii: a^(2^n - 1) for n along the binary digits of m - 1, then a "
            "square. Each run of squarings is one XOR network.",
        )
        r = k.output("r", self.size)
        a = k.input("a", self.size, alias=r)
        power, shifted = k.scratch("power", self.size), k.scratch("shifted", self.size)
        power.store_words(self.load(a))
        n = 1
        for digit in f"{self.degree - 1:b}"[1:]:
            for times, factor in [(n, power), (1, a)][: 1 + int(digit)]:
                n += times
                with k.step(f"a^(2^{n} - 1)"):
                    shifted.store_words(self.frobenius(self.load(power), times))
                    k.call(self.mul_kernel, power, shifted, factor, 1)
        r.store_words(self.frobenius(self.load(power)))
        return k.finish()

    def invert_all(self, k: Builder, r: Pointer, a: Pointer, count: int, work: Pointer) -> None:
        """r[i] = 1 / a[i] for `count` blocks, a power of two, by 3 products each and an inversion.

        `work` holds `count` blocks, and all three are disjoint. A zero clears its lane in every
        block. The products form a tree, so that those of one level do not wait for each other.
        """
        if count == 1:
            k.call(self.inv_kernel, r, a)
            return
        half = count // 2
        upper = half * self.size
        k.call(self.mul_kernel, work, a, a + upper, half)
        self.invert_all(k, r, work, half, work + upper)
        k.call(self.mul_kernel, r + upper, r, a, half)
        k.call(self.mul_kernel, r, r, a + upper, half)
