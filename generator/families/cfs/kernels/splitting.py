"""A locator f has t distinct roots in the field exactly if X^(2^m) = X modulo f.

A square modulo f is the squares of the low coefficients, spread out, plus a matrix times the
squares of the high ones. The matrix holds the even powers of X from X^t up and serves all m
squarings, so Winograd's inner product pays:

    a b + c d = (a + d)(c + b) + a c + b d,

where a and c are from the matrix and b and d from the vector. Then a c is found once for all
squarings and b d once for all rows, and about half of the products remain.

The constant term never reaches a higher one, so it may be left out. That tests X^(2^m) = X + c for
any c. For c != 0 all factors of f are quadratic, which is impossible for odd t and else very rare.
"""

import math
from functools import cached_property

from ....ir import Builder, Kernel, Pointer
from .code import CfsCode


def false_alarm_bits(code: CfsCode) -> float:
    """A random f passes without its constant term, yet has no root, once in 2 to this power."""
    if code.t % 2:
        return math.inf
    return code.m * code.t - math.log2((code.q - 1) * math.comb(code.q // 2, code.t // 2))


class Splitting:
    """The test keeps the highest `rows` coefficients: t of them, or t - 1."""

    def __init__(self, code: CfsCode, rows: int) -> None:
        self.code, self.rows, t = code, rows, code.t
        self.columns = t // 2  # the coefficients whose squares pass degree t - 1
        self.first_squaring = (t - 1).bit_length()  # X^(2^this) is a column of the matrix
        # A polynomial has one more block, of zeros. As a row of the matrix, that gives b d.
        self._stride = (t + 1) * code.sliced.size
        self.work_bytes = (self.columns + 5) * self._stride

    @property
    def products(self) -> int:
        """One guess takes this many products in the field."""
        t, pairs = self.code.t, self.columns // 2
        extra = 1 if pairs else 0  # Winograd's row for b d, and his pass for a c
        each = (self.rows + extra) * (self.columns - pairs)
        return (t - 2) * t + each * (self.code.m - self.first_squaring + extra)

    @cached_property
    def _product_kernel(self) -> Kernel:
        sliced, size, columns = self.code.sliced, self.code.sliced.size, self.columns
        k = Builder(
            "winograd_rows",
            "r[i] = base[i] + the sum of (a[j][i] + v[j + 1]) * (a[j + 1][i] + v[j]) over even j"
            + (f", + a[{columns - 1}][i] * v[{columns - 1}]" if columns % 2 else "")
            + ", for `count` blocks.",
            layout=f"{sliced.layout} a has {columns} columns of {self.code.t + 1} blocks.",
        )
        r, base = k.output("r", None), k.input("base", None)
        matrix, vector = k.input("a", columns * self._stride), k.input("v", columns * size)
        for at in k.loop(k.count("count") * size, stride=size):
            a = [sliced.load(matrix + j * self._stride + at) for j in range(columns)]
            v = [sliced.load(vector + j * size) for j in range(columns)]
            pairs = [([a[j], v[j + 1]], [a[j + 1], v[j]]) for j in range(0, columns - 1, 2)]
            if columns % 2:
                pairs.append(([a[-1]], [v[-1]]))
            total = sliced.dot_of_sums(pairs)
            (r + at).store_words(sliced.add(total, sliced.load(base + at)))
        return k.finish()

    def _fill_matrix(self, k: Builder, matrix: Pointer, odd: Pointer, f: Pointer) -> None:
        """Sets column j to X^(2t - 2 - 2j), the square of the power of X at place j."""
        code, word, size = self.code, self.code.sliced.kind, self.code.sliced.size

        def place(exponent: int) -> Pointer:
            return odd if exponent % 2 else matrix + (code.t - 1 - exponent // 2) * self._stride

        for at in k.loop(code.t * size, stride=word.size):
            (place(code.t) + at).store((f + at).load(word))
        for exponent in range(code.t, 2 * code.t - 2):
            code.times_x(k, place(exponent + 1), place(exponent), f)

    @cached_property
    def kernel(self) -> Kernel:
        code, sliced, rows, columns = self.code, self.code.sliced, self.rows, self.columns
        t, size, stride = code.t, sliced.size, self._stride
        k = Builder(
            "splits",
            f"clears the lanes of `good` unless X^(2^{code.m}) = X modulo f"
            + (", constants aside." if rows < t else "."),
            layout=f"{sliced.layout} f is monic, and has its {t} other coefficients from the "
            "highest down. `work` starts as zeros, or as the last call left it, with secrets.",
            method=f"{code.m - self.first_squaring} squarings by a matrix of {rows} by {columns} "
            f"elements, with Winograd's inner product: {self.products} products in the field.",
        )
        good, f = k.inout("good", sliced.kind.size), k.input("f", t * size)
        matrix = k.inout("work", self.work_bytes)
        odd, h, base, fixed, vector = (matrix + (columns + i) * stride for i in range(5))
        shared = h + rows * size  # b d, which each coefficient of h still lacks

        def copy(to: Pointer, source: Pointer, blocks: int) -> None:
            for at in k.loop(blocks * size, stride=size):
                (to + at).store_words(sliced.load(source + at))

        with k.step("the matrix"):
            self._fill_matrix(k, matrix, odd, f)
            for j in range(columns) if rows < t else ():
                (matrix + j * stride + rows * size).store_words(sliced.zero(k))
        if columns > 1:
            with k.step("a c for each row"):
                k.clear(vector, stride, sliced.kind)
                k.call(self._product_kernel, fixed, vector, matrix, vector, rows)
                copy(base, fixed, rows)
        with k.step(f"h = X^{1 << self.first_squaring}"):
            copy(h, matrix + (t - 1 - (1 << (self.first_squaring - 1))) * stride, rows + 1)
        for _ in k.loop(code.m - self.first_squaring):
            with k.step("square each coefficient"):
                for place in range(rows):
                    value = sliced.add(sliced.load(h + place * size), sliced.load(shared))
                    square = sliced.frobenius(value)
                    if place < columns:
                        (vector + place * size).store_words(square)
                    else:
                        at = (2 * place + 1 - t) * size  # the place of twice the degree
                        (base + at).store_words(sliced.add(square, sliced.load(fixed + at)))
            k.call(self._product_kernel, h, base, matrix, vector, rows + 1 if columns > 1 else rows)
        with k.step("compare with X"):
            passed = good.load(sliced.kind)
            for place in range(rows):
                value = sliced.add(sliced.load(h + place * size), sliced.load(shared))
                if place == t - 2:
                    value[0] = ~value[0]
                passed = passed.without(sliced.nonzero(value))
            good.store(passed)
        return k.finish()
