"""ProductSums of products with one reduction, which is where root finding spends its time.

Whatever a binary field does after its carry-less products, such as Karatsuba's interpolation, is
linear. So it can wait for the end of the sum too, if each of those products has an accumulator of
its own. Where they outnumber the registers, the terms are read once for each share of them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ...fields import Arithmetic, Form, Reduced, Wide
from ...ir import Builder, Carried, Node, Pointer, Value
from ...targets import Target

_SPARE_REGISTERS = 10  # for the factors of a term and their sums; the others accumulate


class ProductTerm(NamedTuple):
    """The term x y + rest, for results x and y of `ProductSums.factor`."""

    x: list[Value]
    y: list[Value]
    rest: Reduced | None = None


# Yields the terms. Any loop that it opens must carry the state that it is given.
Terms = Callable[[Carried], Iterable[ProductTerm]]


class ProductSums:
    """Accumulates whole products, as any field can. Factors are kept in `form`."""

    form = Form.PREPARED
    passes = 1

    def __init__(self, f: Arithmetic) -> None:
        self.f = f

    @property
    def entry(self) -> int:
        return self.f.saved_size(self.form)

    def factor(self, a: Reduced) -> list[Value]:
        return self.f.prepare(a)

    def restore(self, at: Pointer) -> list[Value]:
        return self.f.restore(at, self.form)

    def _zero(self, k: Builder, share: int) -> list[Value]:
        return self.f.zero(k, Form.WIDE)

    def _products(self, term: ProductTerm, share: int) -> list[Value]:
        return self.f.multiply(term.x, term.y)

    def _wide(self, accumulators: list[Value]) -> Wide:
        return accumulators

    def total(
        self, k: Builder, terms: Terms, squared: Reduced | None = None, rest: Reduced | None = None
    ) -> Reduced:
        """Sums the terms, the square of `squared`, and `rest`, which a term's own rest needs."""
        f, accumulators = self.f, []
        for share in range(self.passes):
            zero = self._zero(k, share)
            own, has_rest = len(zero), share == self.passes - 1
            state = Carried([*zero, *rest] if rest and has_rest else zero)
            for term in terms(state):
                kept = state.values[own:]
                state.values = [
                    *f.accumulate(state.values[:own], self._products(term, share)),
                    *(f.add(kept, term.rest) if term.rest and has_rest else kept),
                ]
            accumulators += state.values[:own]
        wide = self._wide(accumulators)
        reduced = f.reduce(f.accumulate(wide, f.square(squared)) if squared else wide)
        return f.add(reduced, state.values[own:]) if rest else reduced


class _Formula:
    """A field's product as straight-line code, of which any part can be emitted again."""

    def __init__(self, f: Arithmetic) -> None:
        k = Builder("formula", "one product, to be taken apart")
        x, y = (f.restore(k.input(name, None), Form.ELEMENT) for name in "xy")
        self.inputs = [value.id for value in (*x, *y)]
        self.outputs = [value.id for value in f.multiply(f.prepare(x), f.prepare(y))]
        body = k.finish().body
        self._nodes = [node for node in body if isinstance(node, Node)]
        used = self.between(self.inputs, self.outputs) if len(self._nodes) == len(body) else []
        self.products = [node.id for node in used if node.op == "clmul"]

    def between(self, given: Iterable[int], wanted: Iterable[int]) -> list[Node]:
        """Returns the nodes that compute the wanted values from the given ones."""
        known, needed = set(given), set(wanted)
        for node in reversed(self._nodes):
            if node.id in needed and node.id not in known:
                needed.update(node.args)
        return [node for node in self._nodes if node.id in needed and node.id not in known]

    def emit(self, given: Mapping[int, Value], wanted: Sequence[int], step: str) -> list[Value]:
        values, k = dict(given), next(iter(given.values())).builder
        with k.step(step):
            for node in self.between(given, wanted):
                args = [values[arg] for arg in node.args]
                values[node.id] = k.emit(node.op, node.type, args, node.imm)
        return [values[i] for i in wanted]


class _CarrylessSums(ProductSums):
    """Accumulates carry-less products. Their units are so busy that preparing costs nothing."""

    form = Form.ELEMENT

    def __init__(self, f: Arithmetic, formula: _Formula, most: int) -> None:
        super().__init__(f)
        self._formula, products = formula, formula.products
        self._shares = [products[start : start + most] for start in range(0, len(products), most)]
        self.passes = len(self._shares)

    def factor(self, a: Reduced) -> list[Value]:
        return a

    def _zero(self, k: Builder, share: int) -> list[Value]:
        return [k.const(self.f.kind, 0)] * len(self._shares[share])

    def _products(self, term: ProductTerm, share: int) -> list[Value]:
        given = dict(zip(self._formula.inputs, (*term.x, *term.y), strict=True))
        return self._formula.emit(given, self._shares[share], "carry-less products")

    def _wide(self, accumulators: list[Value]) -> Wide:
        given = dict(zip(self._formula.products, accumulators, strict=True))
        return self._formula.emit(given, self._formula.outputs, "interpolate their sums")


def sums_of(f: Arithmetic, target: Target) -> ProductSums:
    """Returns the way that takes fewer additions for each term."""
    if f.kind.is_vector and target.has("clmul", f.kind) and (formula := _Formula(f)).products:
        after = formula.between(formula.products, formula.outputs)
        is_linear = all(node.op in ("xor", "shuffle", "const") for node in after)
        if is_linear and len(after) + len(formula.outputs) > len(formula.products):
            return _CarrylessSums(f, formula, target.registers(f.kind) - _SPARE_REGISTERS)
    return ProductSums(f)
