"""A factor f that serves many products is *prepared* once.

In the dual basis, the matrix of a product by f is a Hankel matrix. With the diagonals of all its
Karatsuba pieces at hand, a product needs no reduction, fewer sums, and half the registers.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import count
from operator import xor

from ...algebra import bitmatrix, hankel
from ...algebra.dual_basis import dual_matrices
from ...algebra.integers import ceil_div
from ...algorithms.minimise_xor import apply_matrix
from ...ir import Pointer, Table, Value
from .arithmetic import Bitsliced, Block

_LARGEST_PIECE = 3  # splitting it would save no operation


@dataclass(frozen=True)
class Factors:
    sliced: Bitsliced

    @cached_property
    def rows(self) -> list[int]:
        """These are the rows of the matrix that prepares a factor."""
        field, m = self.sliced.algebra, self.sliced.degree
        form = dual_matrices(field)[0][0]
        terms = [(form & field.reduce(1 << d)).bit_count() & 1 for d in range(3 * m - 2)]
        h = [sum(terms[d + i] << i for i in range(m)) for d in range(2 * m - 1)]
        sums = (each for piece in hankel.pieces(m, _LARGEST_PIECE) for each in piece.diagonals)
        return [reduce(xor, (h[d] for d in bitmatrix.ones(each))) for each in sums]

    @property
    def size(self) -> int:
        """A prepared block has this many bytes."""
        return len(self.rows) * self.sliced.kind.size

    @property
    def layout(self) -> str:
        return f"prepared: {len(self.rows)} sums of its words, the diagonals of Hankel matrices."

    def prepare(self, f: Block) -> list[Value]:
        return apply_matrix(self.rows, f)

    def table(self, name: str, elements: Sequence[int], doc: str) -> Table:
        """Returns constants as prepared blocks."""
        return self.sliced.table(name, elements, doc, self.rows)

    def mul(self, b: Block, prepared: Pointer) -> Block:
        word = self.sliced.kind
        return self.dot([(b, lambda i: (prepared + i * word.size).load(word))])

    def dot(self, pairs: Sequence[tuple[Block, Callable[[int], Value]]]) -> Block:
        """Returns the sum of blocks times factors. Each factor comes as a reader of its words."""
        k, numbers = pairs[0][0][0].builder, count()
        diagonals = ([read(i) for _, read in pairs] for i in numbers)
        with k.step("product, in the dual basis"):
            dual = _hankel_product([block for block, _ in pairs], diagonals)
        with k.step("change of basis back"):
            return apply_matrix(dual_matrices(self.sliced.algebra)[1], dual)


def _hankel_product(vectors: Sequence[Block], diagonals: Iterator[list[Value]]) -> Block:
    """Multiplies by Hankel matrices, whose diagonals come in the order of `hankel.pieces`."""
    size, k = len(vectors[0]), vectors[0][0].builder
    if size <= _LARGEST_PIECE:
        h = [next(diagonals) for _ in range(2 * size - 1)]
        return [
            k.xor_all(v[j] & h[i + j][n] for n, v in enumerate(vectors) for j in range(size))
            for i in range(size)
        ]
    half, rest = ceil_div(size, 2), size // 2
    both = [Bitsliced.add(v[:rest], v[half:]) + v[rest:half] for v in vectors]
    shared = _hankel_product(both, diagonals)
    upper = Bitsliced.add(_hankel_product([v[:half] for v in vectors], diagonals), shared)
    return upper + Bitsliced.add(
        _hankel_product([v[half:] for v in vectors], diagonals), shared[:rest]
    )
