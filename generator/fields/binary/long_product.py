"""Products too long for straight-line code: kernels on memory that call a short product."""

from functools import cache

from ...algebra.integers import ceil_div, round_up
from ...ir import Builder, Kernel, Pointer
from .polynomial import Polynomial, Shape
from .product import Product


def padded_size(words: int) -> int:
    """The bytes of a factor: whole units of 128 bits. A product has twice as many."""
    return 16 * ceil_div(words, 2)


@cache
def long_product(shape: Shape, words: int, method: str, block: int) -> Kernel:
    """The kernel (r, a, b). Factors of at most `block` words are multiplied in registers."""
    size = padded_size(words)
    how = "in registers" if words <= block else "by calls on shorter factors"
    k = Builder(
        f"product_{words}",
        f"r = a * b in GF(2)[x], for factors of {words} words.",
        layout=f"a and b are padded with zeros to {size} bytes. r overlaps neither.",
        method=f"{method.capitalize()}, {how}.",
    )
    r, a, b = k.output("r", 2 * size), k.input("a", size), k.input("b", size)
    if words <= block:
        pieces = Product(shape, words, method).multiply_at(a, b)
        whole = Polynomial.of_pieces(k, shape, pieces, 128 * words)
        shape.store(r, whole.values(whole.bits), 2 * size)
    elif method == "karatsuba":
        _karatsuba(k, shape, words, block, r, a, b)
    else:
        _schoolbook(k, shape, words, block, r, a, b)
    return k.finish()


def _karatsuba(
    k: Builder, shape: Shape, words: int, block: int, r: Pointer, a: Pointer, b: Pointer
) -> None:
    half = ceil_div(words, 2 * shape.words) * shape.words
    low, high = 8 * half, padded_size(words - half)
    sums, middle = k.scratch("sums", 2 * low), k.scratch("middle", 2 * low)

    def load(at: Pointer, size: int) -> Polynomial:
        return Polynomial(k, shape, shape.load(at, size), (1 << (8 * size)) - 1)

    with k.step("sums of halves"):
        for to, x in ((sums, a), (sums + low, b)):
            shape.store(to, (load(x, low) ^ load(x + low, high)).values(8 * low), low)
    with k.step("three products"):
        k.call(long_product(shape, half, "karatsuba", block), r, a, b)
        k.call(long_product(shape, words - half, "karatsuba", block), r + 2 * low, a + low, b + low)
        k.call(long_product(shape, half, "karatsuba", block), middle, sums, sums + low)
    with k.step("middle term"):
        term = load(r, 2 * low) ^ load(r + 2 * low, 2 * high) ^ load(middle, 2 * low)
        size = low + high
        shape.store(r + low, (term ^ load(r + low, size)).values(8 * size), size)


def _schoolbook(
    k: Builder, shape: Shape, words: int, block: int, r: Pointer, a: Pointer, b: Pointer
) -> None:
    size, step = padded_size(words), 8 * block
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
                k.call(long_product(shape, block, "schoolbook", block), term, x + i, y + j)
                pairs = zip(
                    *(shape.load(at, 2 * step) for at in (total + i + j, term)), strict=True
                )
                shape.store(total + i + j, [old ^ new for old, new in pairs], 2 * step)
    shape.store(r, shape.load(total, 2 * size), 2 * size)
