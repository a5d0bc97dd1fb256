"""The field protocol on a row of the subfield's elements, and the kernels that multiply them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, reduce

from ...contracts import DivisionByCoefficient, FieldOperation, FrobeniusPower, InSubfield
from ...ir import Builder, Call, Contract, Kernel, Loop, Pointer, Value
from ...ir.program import Block
from ..by_calls import ByCalls
from ..memory import Span
from ..products import ProductKernels
from ..protocol import Algebra, Arithmetic, Reduced, Wide
from ..signatures import binary, operation, unary
from .formulas import TopLevel, evaluate


def _contract_in(whole: Algebra, contract: Contract | None) -> Contract | None:
    """Keeps the contracts on which the subfield's inverse rests. Proofs follow the other code."""
    if isinstance(contract, FieldOperation) and contract.operation not in ("mul", "sqr", "inv"):
        return None
    if isinstance(contract, FieldOperation | FrobeniusPower | DivisionByCoefficient):
        return InSubfield(whole, contract)
    return contract


@lru_cache(maxsize=256)
def in_subfield(whole: Algebra, kernel: Kernel) -> Kernel:
    """Renames a kernel of the subfield, so that it can stand beside those of the whole field."""
    name, contract = f"subfield_{kernel.name}", _contract_in(whole, kernel.contract)
    return replace(calling_subfield(whole, kernel), name=name, contract=contract)


def calling_subfield(whole: Algebra, kernel: Kernel) -> Kernel:
    """Renames the callees of a kernel, which must all be the subfield's."""

    def renamed(block: Block) -> Block:
        statements = list(block)
        for i, statement in enumerate(block):
            if isinstance(statement, Call):
                statements[i] = statement._replace(callee=in_subfield(whole, statement.callee))
            elif isinstance(statement, Loop):
                statements[i] = statement._replace(body=renamed(statement.body))
        return tuple(statements)

    return replace(kernel, body=renamed(kernel.body))


class TopLevelArithmetic(ByCalls):
    """A product is a call that ends with its reductions, so a Wide is an element."""

    def __init__(self, top: TopLevel, below: Arithmetic, size: int, karatsuba: bool) -> None:
        self.top, self.below, self.karatsuba = top, below, karatsuba
        self.algebra, self.kind = top.levels.field, below.kind
        self.size = self.wide_size = size
        self.element_count = self.wide_count = top.count * below.element_count
        self.offsets = range(0, top.count * below.size, below.size)
        layout = (
            f"An element is {size} bytes: its {top.count} coefficients over the level below, "
            f"lowest first, each in {below.size} bytes as an element of {below.algebra}."
        )
        name = "Karatsuba's" if karatsuba else "The schoolbook"
        method = f"{name} product over the level below, on unreduced sums, then the top modulus."
        self.kernels = _Products(self, layout, method)

    def parts(self, a: Reduced) -> list[Reduced]:
        step = self.below.element_count
        return [a[at : at + step] for at in range(0, len(a), step)]

    def load_lanes(self, places: Sequence[Pointer]) -> Reduced:
        return [value for at in self.offsets for value in self.below.load(places[0] + at)]

    def store_parts(self, at: Pointer, parts: Sequence[Reduced]) -> None:
        for offset, part in zip(self.offsets, parts, strict=True):
            self.below.store(at + offset, part)
        at.offset.builder.clear(at + self.offsets.stop, self.size - self.offsets.stop, self.kind)

    def store_lane(self, at: Pointer, a: Reduced, lane: int = 0) -> None:
        self.store_parts(at, self.parts(a))

    def constant(self, k: Builder, value: int) -> Reduced:
        return [x for part in self.top.parts(value) for x in self.below.constant(k, part)]

    def add(self, a: Reduced, b: Reduced) -> Reduced:
        return [x for part in map(self.below.add, self.parts(a), self.parts(b)) for x in part]

    def sub(self, a: Reduced, b: Reduced) -> Reduced:
        return [x for part in map(self.below.sub, self.parts(a), self.parts(b)) for x in part]

    def is_zero(self, a: Reduced) -> Value:
        return reduce(Value.__and__, map(self.below.is_zero, self.parts(a)))

    @property
    def product_kernel(self) -> Kernel:
        return self.kernels.mul

    def multiply_at(self, a: Pointer, b: Pointer) -> Wide:
        return self.result_of(a.offset.builder, self.kernels.mul, a, b)

    def square(self, a: Reduced) -> Wide:
        return self.apply(self.kernels.sqr, a)

    def reduce(self, total: Wide) -> Reduced:
        return total


class _Products(ProductKernels):
    f: TopLevelArithmetic

    def _product(self, k: Builder, r: Pointer, *factors: Pointer) -> Kernel:
        f, formulas, squares = self.f, self.f.top.formulas, len(factors) == 1
        formula = formulas.product(formulas.top, squares, f.karatsuba and not squares)
        parts = [f.parts(f.load(factor)) for factor in factors]
        f.store_parts(r, evaluate(f.below, f.top, formula, parts[0], parts[-1]))
        return calling_subfield(f.algebra, k.finish())

    @cached_property
    def mul(self) -> Kernel:
        k = operation("mul", self.f.algebra, layout=self.layout, method=self.method)
        return self._product(k, *binary(k, self.f.size))

    @cached_property
    def sqr(self) -> Kernel:
        k = operation("sqr", self.f.algebra, layout=self.layout)
        return self._product(k, *unary(k, self.f.size))

    def _multiply_wide(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        r.offset.builder.call(self.mul, r, a, b)

    def _reduce(self, r: Pointer, a: Pointer) -> None:
        Span(self.f.size, self.f.kind).copy(r, a)
