"""A leaf c0 + c1 y + c2 y^2 has a *generator* c1 y + c2 y^2 for each element y of its basis.

In a small field these products by constants are a good part of the FFT, and each is an XOR network.
In a large one they take no time beside the butterflies, while their networks would be most of the
code and of the stack. There they are a loop of plain products.
"""

from ...algebra import bitmatrix
from ...algebra.additive_fft import subset_sums
from ...fields.bitsliced import Block
from ...fields.bitsliced.lanes import gather, lane_mask, spread
from ...ir import Builder, Pointer, Value
from ..minimise_xor import apply_matrix
from .shape import FftShape

_LARGEST_DEGREE_FOR_NETWORKS = 15


def start_leaves(
    k: Builder, shape: FftShape, values: Pointer, generators: Pointer, coefficients: Pointer
) -> None:
    """Makes a block of leaves' first values, and the generators that the lanes do not use.

    `generators` has one block to spare.
    """
    small = shape.sliced.degree <= _LARGEST_DEGREE_FOR_NETWORKS
    (_by_networks if small else _by_products)(k, shape, values, generators, coefficients)


def _top_degree(shape: FftShape) -> int:
    return 2 if shape.length > (2 << len(shape.levels)) else 1


def _coefficient(k: Builder, shape: FftShape, plane: Pointer, degree: int) -> Value:
    """Returns a plane of a coefficient of the leaves, copied to all lanes that are coordinates."""
    sliced, first = shape.sliced, degree << len(shape.levels)
    if first >= shape.length:
        return k.const(sliced.kind, 0)
    block, start = divmod(shape.place_of[first], sliced.width)
    coordinates = sum(1 << p for p in range(shape.traded.start))
    word = (plane + block * sliced.size).load(sliced.kind)
    (word,) = gather([word], 1, lambda lane: None if lane & coordinates else lane + start)
    for position in range(shape.traded.start):
        word = spread(word, position)
    return word


def _by_networks(
    k: Builder, shape: FftShape, values: Pointer, generators: Pointer, coefficients: Pointer
) -> None:
    sliced, field = shape.sliced, shape.sliced.algebra
    planes = [coefficients + at for at in range(0, sliced.size, sliced.kind.size)]
    with k.step("leaves"):
        base = [_coefficient(k, shape, plane, 0) for plane in planes]
        degrees = range(1, _top_degree(shape) + 1)
        terms = [_coefficient(k, shape, plane, d) for d in degrees for plane in planes]

    def generator(position: int) -> Block:
        y = shape.leaf_basis[position]
        images = [field.mul(c, 1 << i) for c in (y, field.sqr(y)) for i in range(field.degree)]
        return apply_matrix(bitmatrix.transpose(images[: len(terms)], field.degree), terms)

    with k.step("generators: products by constants, as XOR networks"):
        for position in range(shape.traded.start):
            mask = lane_mask(sliced.kind, position, 1)
            base = sliced.add(base, [word & mask for word in generator(position)])
        values.store_words(base)
        for i, position in enumerate([*shape.traded, *shape.word_coordinates]):
            (generators + i * sliced.size).store_words(generator(position))


def _by_products(
    k: Builder, shape: FftShape, values: Pointer, generators: Pointer, coefficients: Pointer
) -> None:
    sliced, size, count = shape.sliced, shape.sliced.size, _top_degree(shape)
    kept = [*shape.traded, *shape.word_coordinates]
    in_lanes = subset_sums(shape.leaf_basis[: shape.traded.start])
    points = [shape.leaf_basis[position] for position in kept for _ in range(sliced.width)]
    points += in_lanes * (sliced.width // len(in_lanes))
    squares = {y: sliced.algebra.sqr(y) for y in points}
    powers = [*points, *(squares[y] for y in points)][: count * len(points)]
    doc = "The leaves' basis, then its subset sums across the lanes; then the squares, if used."
    table = k.table(sliced.table(f"leaf_points{len(shape.levels)}_{count}", powers, doc))
    factors, span = k.scratch("leaf_terms", count * size), (len(kept) + 1) * size
    with k.step("leaves"):
        for at in k.loop(size, stride=sliced.kind.size):
            for degree, place in enumerate([values, factors, factors + size][: count + 1]):
                (place + at).store(_coefficient(k, shape, coefficients + at, degree))
    with k.step("generators: products by constants from a table"):
        k.clear(generators, span, sliced.kind)
        for power in k.loop(count):
            for at in k.loop(span, stride=size):
                constant = sliced.load(table + power * span + at)
                product = sliced.mul(sliced.load(factors + power * size), constant)
                (generators + at).store_words(sliced.add(product, sliced.load(generators + at)))
        values.store_words(sliced.add(sliced.load(values), sliced.load(generators + (span - size))))
