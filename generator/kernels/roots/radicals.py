"""The two equations that quadratics and cubics come down to: y^p - y = a, and z^3 = a.

Both take the same steps for every a. Where there is no solution, the result means nothing.
"""

from functools import cached_property

from ...algebra.radicals import cubic_generator, cubic_group, trace_one
from ...ir import W64, Builder, Carried, Kernel, Pointer, Table
from ...ir.interpreter import run
from ..field import Element, Operations
from ..field.signatures import binary, unary
from .common import builder


class Radicals:
    def __init__(self, operations: Operations) -> None:
        self.operations, self.field, self.f = operations, operations.field, operations.f
        self.p, self.n, self.size = self.field.characteristic, self.field.degree, operations.size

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
        return (*(number >> i * bits & (1 << bits) - 1 for i in range(n)), 1)

    def _call(self, kernel: Kernel, *args: Element) -> Element:
        k, f = args[0][0].builder, self.f
        found = [buffer for buffer in k.locals if buffer.name == "operands"]
        space = k.pointer(found[0]) if found else k.scratch("operands", 2 * self.size)
        places = [space + i * self.size for i in range(len(args))]
        for place, arg in zip(places, args, strict=True):
            f.store(place, arg)
        k.call(kernel, space, *places)
        return f.load(space)

    def _mul(self, a: Element, b: Element) -> Element:
        return self.f.mul(a, b) if self.field.inline else self._call(self.operations.mul, a, b)

    def _sqr(self, a: Element) -> Element:
        return self.f.sqr(a) if self.field.inline else self._call(self.operations.sqr, a)

    def _frobenius(self, a: Element) -> Element:
        return self._sqr(a) if self.p == 2 else self._call(self.field.frobenius(1), a)

    @cached_property
    def artin_schreier(self) -> Kernel:
        half_trace = self.p == 2 and self.n % 2 == 1
        method = (
            "The half-trace: the sum of a^(4^i) for 2i < n."
            if half_trace
            else "For t of trace 1, the sum of t^(p^i) a^(p^j) over i < j < n."
        )
        k = builder(self.field, "artin_schreier", f"r^{self.p} - r = a", method=method)
        f, (r, a) = self.f, unary(k, self.size)
        if half_trace:
            state = Carried(f.load(a))
            for _ in k.loop(self.n // 2, state):
                state.values = f.add(self._sqr(self._sqr(state.values)), f.load(a))
            f.store(r, state.values)
            return k.finish()
        t = f.constant(k, trace_one(self.p, self._modulus))
        state, each = Carried([*f.zero(k), *f.load(a)]), len(t)
        for _ in k.loop(self.n - 1, state):
            total, partial = (self._frobenius(state.values[i : i + each]) for i in (0, each))
            state.values = [*f.add(total, self._mul(partial, t)), *f.add(partial, f.load(a))]
        f.store(r, state.values[:each])
        return k.finish()

    @property
    def dimension(self) -> int:
        """The degree of the field of cube roots over this one: its elements are a or a + b w."""
        return int(pow(self.p, self.n, 3))

    def _pair_product(self, squaring: bool) -> Kernel:
        name, computes = ("pair_sqr", "r = a^2") if squaring else ("pair_mul", "r = a b")
        k, f = builder(self.field, name, f"{computes}, for pairs with w^2 = -w - 1"), self.f
        r, *factors = (unary if squaring else binary)(k, 2 * self.size)
        pairs = [(f.load(factor), f.load(factor + self.size)) for factor in factors]
        points = zip(*((low, high, f.sub(low, high)) for low, high in pairs), strict=True)
        low, high, mixed = (self._sqr(*x) if squaring else self._mul(*x) for x in points)
        f.store(r, f.sub(low, high))
        f.store(r + self.size, f.sub(low, mixed))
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
        f, size, (mul, sqr) = self.f, dimension * self.size, self._products
        r, a, space = k.output("r", size), k.input("a", size), k.inout("space", 5 * size)
        error, factor, cubed, test, spare = (space + i * size for i in range(5))
        parts = range(0, size, self.size)

        def fill(to: Pointer, coordinates: tuple[int, ...]) -> None:
            for at, value in zip(parts, coordinates, strict=False):
                f.store(to + at, f.constant(k, value))

        def copy(to: Pointer, source: Pointer) -> None:
            for at in parts:
                f.store(to + at, f.load(source + at))

        def cube(to: Pointer, source: Pointer) -> None:
            k.call(sqr, spare, source)
            k.call(mul, to, spare, source)

        with k.step("a^(e - 1), then a^e"):
            bits = f"{(pow(3, -1, t) - 1) % t:b}"
            table = k.table(Table("roots_exponent", bytes(map(int, bits)), "e - 1, top bit first."))
            fill(error, (1, 0))
            for i in k.loop(len(bits)):
                k.call(sqr, error, error)
                for _ in k.loop((table + i).load_index(1)):
                    k.call(mul, error, error, a)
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
                    done = f.is_zero(f.sub(f.load(test), f.constant(k, 1))).resize(W64)
                    if dimension == 2:
                        done &= f.is_zero(f.load(test + self.size)).resize(W64)
                with k.step("if not, step it on"):
                    for to, by in ((r, factor), (error, cubed)):
                        k.call(mul, spare, to, by)
                        for at in parts:
                            kept = f.select(f.mask(done), f.load(to + at), f.load(spare + at))
                            f.store(to + at, kept)
            copy(factor, cubed)
        return k.finish()
