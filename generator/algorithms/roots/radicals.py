"""The two equations that quadratics and cubics come down to: y^p - y = a, and z^3 = a.

Both take the same steps for every a. Where there is no solution, the result means nothing.
"""

from functools import cached_property, reduce
from itertools import product

from ...algebra.bitmatrix import ones
from ...algebra.radicals import cubic_generator, cubic_group
from ...fields import Operations
from ...fields.signatures import binary, unary
from ...ir import Builder, Kernel, Pointer, Table, Value
from ...ir.interpreter import run
from .artin_schreier import artin_schreier
from .cells import Calls
from .common import builder

_LEAST_COPIES = 8  # of a pattern of bits, for doubling by the Frobenius map to pay


class Radicals:
    """`may_double` lets a cube root use powers of the Frobenius map, each with its table."""

    def __init__(self, operations: Operations, may_double: bool = True) -> None:
        self.operations, self.field, self.f = operations, operations.field, operations.f
        self.p, self.n, self.size = self.field.characteristic, self.field.degree, operations.size
        self.calls, self.may_double = Calls(operations), may_double and self.p == 2

    @cached_property
    def _modulus(self) -> tuple[int, ...]:
        """Read off from x^n, since the protocol does not tell it."""
        p, n, f = self.p, self.n, self.f
        if n == 1:
            return 0, 1
        k = Builder("tail", "the encoding of -x^n")
        tail = f.neg(f.mul(f.constant(k, p ** (n - 1)), f.constant(k, p)))
        self.field.encode(k.output("out", self.field.encoded_size), tail)
        encoding = bytearray(self.field.encoded_size)
        run(k.finish(), encoding)
        number, bits = int.from_bytes(encoding, "little"), 1 if p == 2 else 8 * len(encoding) // n
        return (*((number >> (i * bits)) & ((1 << bits) - 1) for i in range(n)), 1)

    @cached_property
    def artin_schreier(self) -> Kernel:
        return artin_schreier(self.operations, self._modulus)

    @property
    def dimension(self) -> int:
        """The degree of the field of cube roots over this one: its elements are a or a + b w."""
        return int(pow(self.p, self.n, 3))

    def _pair_product(self, squaring: bool) -> Kernel:
        name, computes = ("pair_sqr", "r = a^2") if squaring else ("pair_mul", "r = a b")
        k, f = builder(self.field, name, f"{computes}, for pairs with w^2 = -w - 1"), self.f
        size = self.size
        r, *factors = (unary if squaring else binary)(k, 2 * size)
        if self.field.inline:
            pairs = [(f.load(factor), f.load(factor + size)) for factor in factors]
            points = zip(*((low, high, f.sub(low, high)) for low, high in pairs), strict=True)
            low, high, mixed = (f.sqr(*x) if squaring else f.mul(*x) for x in points)
            f.store(r, f.sub(low, high))
            f.store(r + size, f.sub(low, mixed))
            return k.finish()
        operations = self.operations
        rule = operations.sqr if squaring else operations.mul
        first, second = k.scratch("first", size), k.scratch("second", size)
        differences = [first, second][: len(factors)]
        for difference, factor in zip(differences, factors, strict=True):
            k.call(operations.sub, difference, factor, factor + size)
        k.call(rule, first, *differences)
        k.call(rule, second, *(factor + size for factor in factors))
        k.call(rule, r, *factors)
        k.call(operations.sub, r + size, r, first)
        k.call(operations.sub, r, r, second)
        return k.finish()

    @cached_property
    def _products(self) -> tuple[Kernel, Kernel]:
        if self.dimension == 1:
            return self.operations.mul, self.operations.sqr
        return self._pair_product(False), self._pair_product(True)

    @property
    def cube_root_space(self) -> int:
        return 5 * self.dimension * self.size

    @cached_property
    def cube_root(self) -> Kernel:
        dimension, s, t = cubic_group(self.p**self.n)
        k = builder(
            self.field,
            "cube_root",
            f"r^3 = a{', for pairs with w^2 = -w - 1' * (dimension - 1)}",
            method=f"There are 3^{s} t units. For 3e = 1 modulo t, the cube of a^e is off by a "
            "factor whose order is a power of 3, and that is removed digit by digit.",
        )
        calls, size, (mul, sqr) = self.calls, dimension * self.size, self._products
        r, a, space = k.output("r", size), k.input("a", size), k.inout("space", 5 * size)
        error, factor, cubed, test, spare = (space + i * size for i in range(5))
        parts = range(0, size, self.size)

        def fill(to: Pointer, coordinates: tuple[int, ...]) -> None:
            for at, value in zip(parts, coordinates, strict=False):
                calls.constant(to + at, value)

        def copy(to: Pointer, source: Pointer) -> None:
            for at in parts:
                calls.copy(to + at, source + at)

        def cube(to: Pointer, source: Pointer) -> None:
            k.call(sqr, spare, source)
            k.call(mul, to, spare, source)

        def power(to: Pointer, base: Pointer, exponent: int, name: str) -> None:
            bits = bytes(map(int, f"{exponent:b}"))
            table = k.table(Table(f"roots_{name}", bits, "An exponent, top bit first."))
            fill(to, (1, 0))
            for i in k.loop(len(bits)):
                k.call(sqr, to, to)
                for _ in k.loop((table + i).load_index(1)):
                    k.call(mul, to, to, base)

        def times_shifted(to: Pointer, first: Pointer, bits: int) -> None:
            """to = first to^(2^bits). An even number of squarings leaves w as it is."""
            copy(spare, to)
            for at, bit in product(parts, ones(bits)):
                k.call(self.field.frobenius(1 << bit), spare + at, spare + at)
            k.call(mul, to, first, spare)

        exponent, period = (pow(3, -1, t) - 1) % t, 2 * 3**s
        copies, low = divmod(dimension * self.n - 2, period)
        with k.step("a^(e - 1), then a^e"):
            if not self.may_double or copies < _LEAST_COPIES:
                power(error, a, exponent, "exponent")
            else:  # The bits of e repeat, as do those of 1 / 3^(s + 1).
                copy(factor, a)
                for bit in range(copies.bit_length()):
                    if (copies >> bit) & 1 and copies % (1 << bit):
                        times_shifted(cubed, factor, period << bit)
                    elif (copies >> bit) & 1:
                        copy(cubed, factor)
                    if copies >> bit > 1:
                        times_shifted(factor, factor, period << bit)
                repeated = sum(1 << (period * i) for i in range(copies))
                pattern, rest = divmod(exponent, repeated << (low + 2))
                power(error, cubed, pattern << (low + 2), "pattern")
                power(test, a, rest, "exponent")
                k.call(mul, error, error, test)
            k.call(mul, r, error, a)
        if s == 1:
            return k.finish()
        with k.step("the error r^3 / a"):
            for _ in range(2):
                k.call(mul, error, error, r)
        fill(factor, cubic_generator(self.p, self._modulus))
        for digit in k.loop(s - 1):
            cube(cubed, factor)
            for _ in k.loop(2):
                with k.step("is this digit of the error zero?"):
                    copy(test, error)
                    for _ in k.loop(s - 2 - digit):
                        cube(test, test)
                    calls.constant(spare, 1)
                    k.call(self.operations.sub, test, test, spare)
                    done = reduce(Value.__and__, [calls.is_zero(test + at) for at in parts])
                with k.step("if not, step it on"):
                    for to, by in ((r, factor), (error, cubed)):
                        k.call(mul, spare, to, by)
                        for at in parts:
                            k.call(self.operations.select, to + at, spare + at, to + at, done)
            copy(factor, cubed)
        return k.finish()
