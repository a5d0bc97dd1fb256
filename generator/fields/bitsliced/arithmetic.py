"""Bitsliced arithmetic works on as many elements at once as a word has bits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial, reduce
from operator import xor

from ...algebra import bitmatrix
from ...algebra.binary_field import BinaryField
from ...algebra.chains import Step, follow_chain
from ...algebra.integers import ceil_div
from ...algorithms.minimise_xor import apply_matrix
from ...contracts import BlockOperation
from ...ir import Builder, Kernel, Pointer, Table, Type, Value
from ..protocol import BasicArithmetic
from .lanes import lowest_bit_mask

Block = list[Value]
Pairs = Sequence[tuple[Block, Block]]
# Words that are computed at their first use, so that they are not spilled while they wait.
_Lazy = list[Callable[[], Value]]

# Up to this many words, Karatsuba's method saves next to no operations.
SCHOOLBOOK_WORDS = 7


def _add_at(total: list[Value | None], terms: Sequence[Value | None], shift: int) -> None:
    for i, term in enumerate(terms, shift):
        old = total[i]
        total[i] = term if old is None else old if term is None else old ^ term


def _later(blocks: Sequence[Block]) -> _Lazy:
    """Returns the sum of some blocks, each word of which is computed at its first use."""
    k = blocks[0][0].builder
    return [cache(partial(k.xor_all, words)) for words in zip(*blocks, strict=True)]


def _product(pairs: Sequence[tuple[_Lazy, _Lazy]]) -> Block:
    """Returns the unreduced sum of a * b over the pairs. All factors have one length."""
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
class Bitsliced(BasicArithmetic):
    """It offers inline operations on blocks of IR values, and kernels on arrays of blocks.

    `label` starts each kernel's name, so that one set can hold two widths or two fields.
    """

    algebra: BinaryField
    kind: Type
    label: str = "sliced"

    @property
    def degree(self) -> int:
        return self.algebra.degree

    @cached_property
    def width(self) -> int:  # type: ignore[override]
        return self.kind.bits

    @property
    def lane_bits(self) -> int:
        return self.width.bit_length() - 1

    @property
    def size(self) -> int:
        """A block has this many bytes."""
        return self.degree * self.kind.size

    @property
    def layout(self) -> str:
        return (
            f"A block is {self.degree} words of {self.width} bits. Bit j of word i is the "
            f"coefficient of x^i in element j of {self.algebra}."
        )

    def load(self, at: Pointer) -> Block:
        return at.load_words(self.kind, self.degree)

    def store(self, at: Pointer, a: Block) -> None:
        at.store_words(a)

    def load_splat(self, at: Pointer, element_bytes: int) -> Block:
        """Reads one element into every lane. Its bits from the degree up are ignored."""
        kind = self.kind
        lane = 8 * element_bytes if kind.is_vector else 64
        load = at.load_splat if kind.is_vector else at.load
        value = load(kind, element_bytes)
        return [value.shl(lane - 1 - i, lane).sar(lane - 1, lane) for i in range(self.degree)]

    def load_lowest(self, at: Pointer) -> Block:
        """Reads the element in lane 0 of a block into every lane."""
        return [lowest_bit_mask(at + i * self.kind.size, self.kind) for i in range(self.degree)]

    def planes(self, k: Builder, *arrays: Pointer) -> Iterator[list[Pointer]]:
        """Loops over the planes of arrays of blocks. Plane i is word i of each block."""
        for at in k.loop(self.size, stride=self.kind.size):
            yield [array + at for array in arrays]

    def load_plane(self, plane: Pointer, count: int) -> list[Value]:
        return [(plane + i * self.size).load(self.kind) for i in range(count)]

    def store_plane(self, plane: Pointer, words: Sequence[Value]) -> None:
        for i, word in enumerate(words):
            (plane + i * self.size).store(word)

    def constant(self, k: Builder, value: int) -> Block:
        return [k.const(self.kind, -((value >> i) & 1)) for i in range(self.degree)]

    def table(
        self, name: str, elements: Sequence[int], doc: str, rows: Sequence[int] = ()
    ) -> Table:
        """Returns constants as blocks, padded with zeros. Any `rows` are applied to each block."""
        starts = range(0, len(elements), self.width)
        blocks = [bitmatrix.transpose(elements[at : at + self.width], self.degree) for at in starts]
        if rows:
            sums = [list(bitmatrix.ones(row)) for row in rows]
            blocks = [[reduce(xor, (b[i] for i in each), 0) for each in sums] for b in blocks]
        data = b"".join(w.to_bytes(self.kind.size, "little") for block in blocks for w in block)
        return Table(name, data, doc)

    @staticmethod
    def add(a: Block, b: Block) -> Block:
        return [x ^ y for x, y in zip(a, b, strict=True)]

    def sub(self, a: Block, b: Block) -> Block:
        return self.add(a, b)

    def select(self, mask: Value, if_set: Sequence[Value], if_clear: Sequence[Value]) -> Block:
        return [old ^ ((old ^ new) & mask) for new, old in zip(if_set, if_clear, strict=True)]

    def is_zero(self, a: Block) -> Value:
        return ~self.nonzero(a)

    @staticmethod
    def nonzero(a: Block) -> Value:
        """Returns the mask of the lanes that do not hold 0."""
        while len(a) > 1:
            a = [x | y for x, y in zip(a[::2], a[1::2], strict=False)] + a[len(a) & ~1 :]
        return a[0]

    def reduce(self, product: Block) -> Block:
        m, exponents = self.degree, self.algebra.low_exponents
        if len(exponents) > 4:
            images = [self.algebra.reduce(1 << d) for d in range(len(product))]
            return apply_matrix(bitmatrix.transpose(images, m), product)
        words = list(product)
        for d in reversed(range(m, len(words))):  # from the top: a term can land above m again
            for e in exponents:
                words[d - m + e] ^= words[d]
        return words[:m]

    def dot(self, pairs: Pairs) -> Block:
        """Returns the sum of a * b over the pairs, with one reduction."""
        return self.dot_of_sums([([a], [b]) for a, b in pairs])

    def dot_of_sums(self, pairs: Sequence[tuple[Sequence[Block], Sequence[Block]]]) -> Block:
        """Does what `dot` does, for factors that are each the sum of some blocks."""
        k = pairs[0][0][0][0].builder
        with k.step("product"):
            product = _product([(_later(a), _later(b)) for a, b in pairs])
        with k.step("reduction"):
            return self.reduce(product)

    def mul(self, a: Block, b: Block) -> Block:
        return self.dot([(a, b)])

    def frobenius(self, a: Block, times: int = 1) -> Block:
        """Returns a^(2^times), by one XOR network."""
        images = [self.algebra.pow(1 << i, 1 << times) for i in range(self.degree)]
        return apply_matrix(bitmatrix.transpose(images, self.degree), a)

    def sqr(self, a: Block) -> Block:
        return self.frobenius(a)

    @cached_property
    def _chain(self) -> list[Step]:
        """The chain for m - 1 doubles or adds 1, since any run of squarings is one network."""
        steps, n = [], 1
        for digit in f"{self.degree - 1:b}"[1:]:
            steps += [(n, n), (2 * n, 1)] if digit == "1" else [(n, n)]
            n = 2 * n + int(digit)
        return steps

    def inverse(self, a: Block) -> Block:
        return self.sqr(follow_chain(self._chain, a, self.frobenius, self.mul))

    @cached_property
    def mul_kernel(self) -> Kernel:
        contract = BlockOperation("mul", self.algebra, self.width)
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

        def frobenius(x: Pointer, times: int) -> Pointer:
            with k.step(f"raise to the power 2^{times}"):
                self.store(shifted, self.frobenius(self.load(x), times))
            return shifted

        def mul(x: Pointer, y: Pointer) -> Pointer:
            k.call(self.mul_kernel, power, x, y, 1)
            return power

        # A step needs only a and the latest term, so one place serves all.
        last = follow_chain(self._chain, a, frobenius, mul)
        self.store(r, self.sqr(self.load(last)))
        return k.finish()

    def invert_all(self, k: Builder, r: Pointer, a: Pointer, count: int, work: Pointer) -> None:
        """Sets r[i] = 1 / a[i] for `count` blocks, a power of two, by Montgomery's trick.

        That takes three products a block and one inversion. `work` holds `count` blocks, and all
        three arrays are disjoint. A zero clears its lane in every block. The products form a
        tree, so that those of one level do not wait for each other.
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
