"""Bit-matrix products and elimination, compiled, against Gauss-Jordan on Python integers."""

import random

import pytest
from fieldsmith.algorithms.elimination import ByMasks, ByMatrices, ByTables, Elimination, tiles
from fieldsmith.algorithms.elimination.movable import move_pivots_kernel
from fieldsmith.algorithms.elimination.products import ProductSize
from fieldsmith.ir import V128, V256, V512, W64, Builder
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import AVX512, PORTABLE

from support.kernels import compile_kernels
from support.widths import target_of

SLABS = 3
SIZE = 32 * SLABS
GOOD = b"\xff" * 8


def to_tiles(rows, columns):
    return bytearray(
        sum((rows[slab + band + i] >> tile + j & 1) << i for i in range(8))
        for slab in range(0, len(rows), 32)
        for tile in range(0, columns, 32)
        for band in range(0, 32, 8)
        for j in range(32)
    )


def times(a, b):
    product = [0] * len(a)
    for i, row in enumerate(a):
        for j, other in enumerate(b):
            product[i] ^= other * (row >> j & 1)
    return product


def pivot_columns(rows):
    basis = {}
    for row in rows:
        while row & -row in basis:
            row ^= basis[row & -row]
        if row:
            basis[row & -row] = row
    return sorted(bit.bit_length() - 1 for bit in basis)


def random_rows(rng, count, columns):
    return [rng.getrandbits(columns) for _ in range(count)]


def invertible(rng):
    while len(pivot_columns(rows := random_rows(rng, SIZE, SIZE))) < SIZE:
        pass
    return rows


@pytest.mark.parametrize("target", [PORTABLE, AVX512], ids=["shifts", "matrices"])
@pytest.mark.parametrize("word", [W64, V128, V256, V512], ids=lambda word: word.name)
def test_rows_become_tiles_and_rows_again(target, word):
    rows = random_rows(random.Random(1), 64, word.bits)
    packed = b"".join(row.to_bytes(word.size, "little") for row in rows)
    matrix, back = bytearray(len(packed)), bytearray(len(packed))
    run(tiles.from_rows_kernel(target, word), matrix, packed, 2, 4 * word.bits)
    run(tiles.to_rows_kernel(target, word), back, matrix, 2, 4 * word.bits)
    assert matrix == to_tiles(rows, word.bits)
    assert back == packed


@pytest.mark.parametrize(
    ("method", "word"),
    [
        (ByMasks, W64),
        (ByMasks, V256),
        (ByMasks, V512),
        (ByTables, V128),
        (ByTables, V256),
        (ByTables, V512),
        (ByMatrices, V256),
        (ByMatrices, V512),
    ],
)
def test_product(method, word):
    product, rng, k = (
        method(target_of(word), word),
        random.Random(2),
        Builder("product", "c += a b"),
    )
    columns = 2 * product.grain * tiles.SIDE
    factors = [
        tiles.TiledMatrix(k.inout(name, None), 4 * width)
        for name, width in dict(c=columns, a=96, b=columns).items()
    ]
    product.add(k, *factors, ProductSize(2, 3, 4 * columns), k.output("picks", None))
    c, a, b = random_rows(rng, 64, columns), random_rows(rng, 64, 96), random_rows(rng, 96, columns)
    result, picks = to_tiles(c, columns), bytearray(4 * columns * product.parts)
    run(k.finish(), result, to_tiles(a, 96), to_tiles(b, columns), picks)
    assert result == to_tiles([x ^ y for x, y in zip(c, times(a, b), strict=True)], columns)


def kernels_of(shape):
    square = [shape.reduce_kernel, move_pivots_kernel(shape), shape.invert_kernel]
    return [*square, shape.replay_kernel, shape.multiply_kernel]


class Solver:
    def __init__(self, folder, product, target):
        self.shape = shape = Elimination(product, SLABS, spare=1)
        fallback = kernels_of(Elimination(ByMasks(target_of(W64), W64), SLABS, spare=1))
        asm = target != "portable"
        self.kernels = compile_kernels(folder, kernels_of(shape), target, asm, "-O0", fallback)
        self.records, self.picks = (
            bytearray(shape.record_bytes),
            bytearray(shape.sizes(64)["picks"]),
        )

    def start(self, rows):
        self.square, self.verdict = to_tiles(rows, self.shape.square_columns), bytearray(GOOD)

    def reduce(self, first, count):
        self.kernels.reduce_square(
            self.square, self.records, self.verdict, self.picks, first, count
        )
        assert self.verdict in (GOOD, bytes(8))
        return self.verdict == GOOD

    def divides_by(self, square):
        x = random_rows(random.Random(3), SIZE, 64)
        strip = to_tiles(times(square, x), 64)
        product = bytearray(b"\xa5" * len(strip))
        self.kernels.invert_square(self.square, self.picks, bytearray(self.records))
        self.kernels.square_times_strip(product, self.picks, self.square, strip, 33, 256)
        self.kernels.replay_pivots(strip, self.picks, self.records, 33, 256)
        return strip == product == to_tiles(x, 64)


@pytest.fixture(
    scope="module",
    params=[(ByMasks(target_of(W64), W64), "portable"), (ByTables(target_of(V256), V256), "avx2")],
    ids=lambda param: param[1],
)
def solver(request, tmp_path_factory):
    return Solver(tmp_path_factory.mktemp("elimination"), *request.param)


def test_invertible_squares(solver):
    rng = random.Random(4)
    identity = [1 << i for i in range(SIZE)]
    farthest_pivots = [identity[::-1], identity[1:] + identity[:1]]
    triangle = [2 * row - 1 for row in identity]
    shuffled = rng.sample(identity, SIZE)
    for square in (identity, *farthest_pivots, triangle, shuffled, invertible(rng)):
        solver.start(square)
        assert solver.reduce(0, SLABS)
        assert solver.divides_by(square)


@pytest.mark.parametrize("column", [0, 7, 31, 32, 63, SIZE - 1])
def test_one_dependent_column_is_noticed(solver, column):
    rng = random.Random(column)
    echelon = [1 << i if i != column else 0 for i in range(SIZE)]
    echelon[:column] = [row | rng.getrandbits(1) << column for row in echelon[:column]]
    solver.start(times(invertible(rng), echelon))
    assert not solver.reduce(0, SLABS)


@pytest.mark.parametrize(
    "chosen",
    [range(32), range(32, 64), range(1, 33), range(1, 64, 2), [*range(31), 63], range(33, 64), []],
    ids=str,
)
def test_movable_pivots(solver, chosen):
    rng, first = random.Random(5), SIZE - 32
    pivots = [*range(first), *(first + i for i in chosen)]
    echelon = [(rng.getrandbits(SIZE + 32) | 1) << p & (1 << SIZE + 32) - 1 for p in pivots]
    rows = times(invertible(rng), echelon)
    assert pivot_columns(rows) == pivots
    order = list(range(SIZE + 32))
    for i, pivot in enumerate(pivots):
        order[i], order[pivot] = order[pivot], order[i]

    def labels_of(columns):
        return bytearray(b"".join((257 * c).to_bytes(2, "little") for c in columns[first:]))

    labels, mask = labels_of(range(SIZE + 32)), bytearray(8)
    solver.start(rows)
    assert solver.reduce(0, SLABS - 1)
    solver.kernels.move_pivots(solver.square, labels, mask)
    assert int.from_bytes(mask, "little") == sum(1 << i for i in chosen)
    assert solver.reduce(SLABS - 1, 1) == (len(chosen) == 32)
    if len(chosen) == 32:
        assert labels == labels_of(order)
        moved = [sum((row >> c & 1) << i for i, c in enumerate(order[:SIZE])) for row in rows]
        assert solver.divides_by(moved)
