"""The public kernels that multiply. They stand apart because an arithmetic may call them."""

from functools import cached_property

from ..ir import Kernel, Pointer
from .protocol import Arithmetic
from .signatures import binary, operation, unary


class ProductKernels:
    """Has the code of `f` in each kernel, unless a subclass overrides the method for its body."""

    def __init__(self, f: Arithmetic, layout: str, method: str) -> None:
        self.f, self.layout, self.method = f, layout, method

    def _multiply(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self.f.store(r, self.f.reduce(self.f.multiply_at(a, b)))

    def _square(self, r: Pointer, a: Pointer) -> None:
        self.f.store(r, self.f.sqr_at(a))

    def _multiply_wide(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self.f.store_wide(r, self.f.multiply_at(a, b))

    def _reduce(self, r: Pointer, a: Pointer) -> None:
        self.f.store(r, self.f.reduce(self.f.load_wide(a)))

    @cached_property
    def mul(self) -> Kernel:
        k = operation("mul", self.f.algebra, layout=self.layout, method=self.method)
        self._multiply(*binary(k, self.f.used_size))
        return k.finish()

    @cached_property
    def sqr(self) -> Kernel:
        k = operation("sqr", self.f.algebra, layout=self.layout)
        self._square(*unary(k, self.f.used_size))
        return k.finish()

    @cached_property
    def mul_wide(self) -> Kernel:
        k = operation("mul_wide", self.f.algebra, layout=self.layout)
        r = k.output("r", self.f.wide_size)
        self._multiply_wide(r, k.input("a", self.f.used_size), k.input("b", self.f.used_size))
        return k.finish()

    @cached_property
    def reduce(self) -> Kernel:
        k = operation("reduce", self.f.algebra, layout=self.layout)
        self._reduce(k.output("r", self.f.used_size), k.input("a", self.f.wide_size))
        return k.finish()


class SquareByProduct(ProductKernels):
    """Squares by a call of `mul`, where code of its own would gain too little."""

    def _square(self, r: Pointer, a: Pointer) -> None:
        r.offset.builder.call(self.mul, r, a, a)
