"""Prices the reductions, products and register shapes of GF(2^n) on one target, and picks."""

import itertools
from functools import cache

from ...algebra.binary_field import BinaryField
from ...choice import Candidate, Chooser
from ...ir import V128, V256, V512
from ...passes.cost import Cost
from ...targets import Target
from ..pricing import price, product_price, term_price
from ..tuning import BINARY_REDUCTIONS
from . import product
from .packed import Methods, PackedArithmetic, PackedByCalls, fits_inline
from .polynomial import BROAD, NARROW, RegisterShape
from .reduction import BinaryReduction

_SHAPES = {"narrow": NARROW, "broad": BROAD}
_LANES = {"two": V256, "four": V512}
# The share of calls that wait for the one before, instead of overlapping it.
_CHAINED_PRODUCTS, _CHAINED_SQUARINGS = 0.25, 0.5


@cache
def arithmetic(target: Target, shape: RegisterShape, methods: Methods) -> PackedArithmetic:
    kind = (
        PackedArithmetic
        if fits_inline(target, methods.reduction, methods.direct)
        else PackedByCalls
    )
    return kind(target, shape, methods)


@cache
def cost_of(f: PackedArithmetic, squaring: bool = False) -> Cost:
    """Returns the cycles of a multiplication or a squaring, from memory to memory."""
    if squaring:
        return price(f.target, lambda r, a, _: f.store(r, f.sqr_at(a)))
    return product_price(f.target, f)


def _price(f: PackedArithmetic, squaring: bool = False) -> float:
    cost = cost_of(f, squaring)
    weight = _CHAINED_SQUARINGS if squaring else _CHAINED_PRODUCTS
    return cost.throughput + weight * (cost.latency - cost.throughput)


def _price_among_many(f: PackedArithmetic) -> float:
    """Returns the cycles of a squaring, which is mostly its reduction. Latency only breaks ties."""
    cost = cost_of(f, squaring=True)
    return cost.throughput + cost.latency / 20


def _reduction_prices(reduction: BinaryReduction, target: Target) -> tuple[float, float]:
    """Returns the cycles of a multiplication and of a squaring."""
    shape = BROAD if target.has("clmul", V256) and reduction.words > 2 else NARROW
    f = arithmetic(target, shape, Methods("karatsuba", "karatsuba", reduction))
    return _price(f), _price(f, squaring=True)


def reduction_price(field: BinaryField, target: Target, method: str) -> float | None:
    """Returns the cycles of a multiplication and a squaring, or None if `method` is impossible."""
    reduction = BinaryReduction(field, method)
    return sum(_reduction_prices(reduction, target)) if reduction.is_possible() else None


def _alike(how: BinaryReduction, target: Target, product: str) -> list[BinaryReduction]:
    """Returns the reductions that may serve beside this one, on the same stored elements."""
    is_inline = fits_inline(target, how, product)
    every = (BinaryReduction(how.field, name) for name in BINARY_REDUCTIONS)
    return [
        other
        for other in every
        if other.is_possible()
        and other.radix_bits == how.radix_bits
        and (other == how or (is_inline and fits_inline(target, other, product)))
    ]


def _choose_single(
    field: BinaryField, target: Target, chooser: Chooser
) -> tuple[RegisterShape, Methods]:
    """Returns the way to work on one element. The reduction is chosen first."""
    # One element gains nothing from wider registers. A later target would only trade the latency
    # of a chain for throughput, so it keeps the methods of the target that it borrows from.
    while target.borrows_from:
        target = target.borrows_from[-1]

    def square_prices(how: BinaryReduction, product: str) -> dict[str, float]:
        return {r.method: _reduction_prices(r, target)[1] for r in _alike(how, target, product)}

    every = (BinaryReduction(field, name) for name in BINARY_REDUCTIONS)
    prices = {
        r.method: _reduction_prices(r, target)[0] + min(square_prices(r, "karatsuba").values())
        for r in every
        if r.is_possible()
    }
    how = BinaryReduction(field, chooser.choose("reduction", prices))
    names = list(_SHAPES) if target.widest.bits >= BROAD.bits and how.words > 2 else ["narrow"]
    candidates = []
    for name, method in itertools.product(names, product.METHODS):
        f = arithmetic(target, _SHAPES[name], Methods(method, "karatsuba", how))
        candidates.append(Candidate({"registers": name, "product": method}, _price(f), f))
    best = chooser.best(candidates)
    method = best.direct.method
    squares = chooser.choose("square_reduction", square_prices(how, method), "reduction")
    return best.shape, Methods(method, "karatsuba", how, BinaryReduction(field, squares))


def choose_arithmetic(
    field: BinaryField, target: Target, chooser: Chooser
) -> tuple[PackedArithmetic, PackedArithmetic]:
    """Returns the arithmetic on one element and on many."""
    single, methods = _choose_single(field, target, chooser)
    method, how = methods.direct, methods.reduction
    if not fits_inline(target, how, method):
        f = arithmetic(target, single, methods)
        return f, f

    def trial(
        shape: RegisterShape, direct: str, prepared: str = "karatsuba", by: BinaryReduction = how
    ) -> PackedArithmetic:
        return arithmetic(target, shape, Methods(direct, prepared, by))

    inline = [m for m in product.METHODS if fits_inline(target, how, m)]
    shapes = {
        word: RegisterShape(kind, V128.bits)
        for word, kind in _LANES.items()
        if target.has("clmul", kind)
    }
    lanes, many = single, methods
    if shapes:
        costs = {word: cost_of(trial(s, method)).throughput / s.width for word, s in shapes.items()}
        lanes = shapes[chooser.choose("many_lanes", costs)]
        costs = {
            r.method: _price_among_many(trial(lanes, "karatsuba", by=r))
            for r in _alike(how, target, method)
        }
        by = BinaryReduction(field, chooser.choose("many_reduction", costs, "reduction"))
        costs = {m: cost_of(trial(lanes, m, by=by)).throughput for m in inline}
        many = Methods(chooser.choose("many_product", costs, "product"), "karatsuba", by)
    costs = {m: term_price(target, trial(lanes, many.direct, m)).throughput for m in inline}
    prepared = chooser.choose("dot_product", costs, "product")
    return (
        arithmetic(target, single, methods._replace(prepared=prepared)),
        arithmetic(target, lanes, many._replace(prepared=prepared)),
    )
