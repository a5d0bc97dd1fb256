"""Products too long for straight-line code: kernels on memory that call a short product."""

from dataclasses import dataclass
from functools import cache

from ...algebra.integers import ceil_div, round_up
from ...algorithms.long_products import Karatsuba
from ...contracts import PolynomialProduct
from ...ir import Builder, Kernel, Pointer
from .polynomial import BitPolynomial, RegisterShape, low_bits
from .product import CarrylessProduct


def padded_size(words: int) -> int:
    """Returns the bytes of a factor: whole units of 128 bits. A product has twice as many."""
    return 16 * ceil_div(words, 2)


@dataclass(frozen=True)
class LongProduct(Karatsuba):
    """A length is in words. Factors of at most `block` words are multiplied in registers."""

    shape: RegisterShape
    method: str
    block: int
    unit = wide_unit = 8

    def is_leaf(self, length: int) -> bool:
        return length <= self.block

    def low_length(self, length: int) -> int:
        return round_up(ceil_div(length, 2), self.shape.words)

    def kernel(self, length: int) -> Kernel:
        """Each kernel has its own scratch, so that `verify` can prove it apart from its callers."""
        return _kernel(self, length)

    def _load(self, at: Pointer, size: int) -> BitPolynomial:
        registers = self.shape.load(at, size)
        return BitPolynomial(at.offset.builder, self.shape, registers, low_bits(8 * size))

    def _store(self, at: Pointer, value: BitPolynomial, size: int) -> None:
        self.shape.store(at, value.values(8 * size), size)

    def _add_halves(self, sums: Pointer, a: Pointer, b: Pointer, low: int, high: int) -> None:
        size = 8 * low
        for to, x in ((sums, a), (sums + size, b)):
            self._store(to, self._load(x, size) ^ self._load(x + size, padded_size(high)), size)

    def _add_middle(self, r: Pointer, middle: Pointer, low: int, high: int) -> None:
        first, second = 8 * low, padded_size(high)
        outer = self._load(r, 2 * first) ^ self._load(r + 2 * first, 2 * second)
        term = outer ^ self._load(middle, 2 * first)
        self._store(r + first, term ^ self._load(r + first, first + second), first + second)

    def schoolbook(self, r: Pointer, a: Pointer, b: Pointer, words: int) -> None:
        k, shape, size, step = r.offset.builder, self.shape, padded_size(words), 8 * self.block
        padded = round_up(size, step)
        x, y = k.scratch("x", padded), k.scratch("y", padded)
        total, term = k.scratch("total", 2 * padded), k.scratch("term", 2 * step)
        with k.step("pad to whole blocks"):
            shape.store(x, shape.load(a, size), padded)
            shape.store(y, shape.load(b, size), padded)
            shape.store(total, [], 2 * padded)
        with k.step("each block by each"):
            for i in k.loop(padded, stride=step):
                for j in k.loop(padded, stride=step):
                    k.call(self.kernel(self.block), term, x + i, y + j)
                    old, new = self._load(total + i + j, 2 * step), self._load(term, 2 * step)
                    self._store(total + i + j, old ^ new, 2 * step)
        shape.store(r, shape.load(total, 2 * size), 2 * size)


@cache
def _kernel(product: LongProduct, words: int) -> Kernel:
    size, shape, method = padded_size(words), product.shape, product.method
    how = "in registers" if product.is_leaf(words) else "by calls on shorter factors"
    k = Builder(
        f"product_{words}",
        PolynomialProduct(words),
        layout=f"a and b are padded with zeros to {size} bytes. r overlaps neither.",
        method=f"{method.capitalize()}, {how}.",
    )
    r, a, b = k.output("r", 2 * size), k.input("a", size), k.input("b", size)
    if product.is_leaf(words):
        pieces = CarrylessProduct(shape, words, method).multiply_at(a, b)
        whole = BitPolynomial.of_pieces(k, shape, pieces, 128 * words)
        shape.store(r, whole.values(whole.bits), 2 * size)
    elif method == "karatsuba":
        product.split(r, a, b, k.scratch("middle", 16 * product.low_length(words)), words)
    else:
        product.schoolbook(r, a, b, words)
    return k.finish()
