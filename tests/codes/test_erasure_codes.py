"""`combine` and `invert_matrix` agree with FLINT, for any modulus, shape, length and target."""

import ctypes
import random
from ctypes import c_size_t

import flint
import numpy as np
import pytest
from fieldsmith.algebra.binary_field import BinaryField
from fieldsmith.algorithms.matrices.blocks import MOST_ROWS, Combination
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS

from support.arrays import GuardedArrays
from support.building import cases, compile_as, generate_into, runs_here
from support.conformance import Reference

ERROR_SINGULAR, ERROR_RANGE = -9, -10


def random_field(rng, degree):
    while True:
        modulus = rng.getrandbits(degree) | 1 << degree
        bits = [(modulus >> i) & 1 for i in range(degree + 1)]
        if flint.fmpz_mod_poly_ctx(2)(bits).is_irreducible():
            return BinaryField(modulus)


class Model:
    """Works on NumPy's integers, with FLINT's product of each entry and each power of x."""

    def __init__(self, algebra):
        self.reference, self.degree = Reference(algebra), algebra.degree
        self.type = np.dtype(f"<u{algebra.degree // 8}")

    def random(self, rng, *shape):
        data = rng.randbytes(int(np.prod(shape)) * self.type.itemsize)
        return np.frombuffer(data, self.type).reshape(shape).copy()

    def product(self, matrix, blocks):
        result = np.zeros((len(matrix), blocks.shape[1]), self.type)
        entries, places = np.unique(matrix, return_inverse=True)
        elements = [self.reference.element(int(entry)) for entry in entries]
        for bit in range(self.degree):
            power = self.reference.element(1 << bit)
            images = np.array([self.reference.number(e * power) for e in elements], self.type)
            for column, block in zip(images[places].reshape(matrix.shape).T, blocks, strict=True):
                result ^= np.outer(column, (block >> bit) & 1)
        return result


@pytest.mark.parametrize(
    ("target", "degree"),
    cases([(t, n) for t in TARGETS for n in (8, 16)], [("neon", 16), ("sse2", 8), ("gfni", 16)]),
)
def test_the_kernels_under_the_interpreter(target, degree):
    rng = random.Random(f"{target} {degree}")
    algebra = random_field(rng, degree)
    model, kernels = Model(algebra), Combination(algebra, TARGETS[target])
    length, columns = 2 * kernels.group, 2
    for rows in (1, MOST_ROWS):
        matrix = model.random(rng, rows, columns)
        blocks = model.random(rng, columns + rows, length * 8 // degree)
        factors, memory = bytearray(matrix.size * kernels.factor_size), bytearray(blocks.tobytes())
        run(kernels.factors, factors, matrix.T.tobytes(), matrix.size)
        offsets = (np.arange(columns + rows, dtype="<u8") * length).tobytes()
        run(kernels.rows(rows), memory, offsets[8 * columns :], offsets, factors, columns, 2)
        given = blocks[:columns]
        assert memory == given.tobytes() + model.product(matrix, given).tobytes()


def pointers(buffers):
    addresses = (ctypes.addressof((ctypes.c_char * 0).from_buffer(one)) for one in buffers)
    return memoryview(bytearray((ctypes.c_void_p * len(buffers))(*addresses)))


def check_combine(library, model, rng, rows, columns, count):
    matrix, blocks = model.random(rng, rows, columns), model.random(rng, columns, count)
    length = count * model.type.itemsize
    given = [library.buffer(block.tobytes()) for block in blocks]
    made = [library.buffer(rng.randbytes(length)) for _ in range(rows)]
    arguments = pointers(made), rows, library.buffer(matrix.tobytes()), pointers(given), columns
    assert library.call("combine", *arguments, length) == 0
    assert b"".join(made) == model.product(matrix, blocks).tobytes(), (rows, columns, count)
    assert b"".join(given) == blocks.tobytes()


def check_inverse(library, model, rng, n):
    """The matrix has many zeros where pivots would be, and is regular by its making."""
    lower, upper = np.tril(model.random(rng, n, n), -1), np.triu(model.random(rng, n, n), 1)
    lower[model.random(rng, n, n) % 2 == 0] = 0
    np.fill_diagonal(lower, 1)
    np.fill_diagonal(upper, model.random(rng, n) | 2)
    matrix = model.product(lower, upper)[rng.sample(range(n), n)]
    held = library.buffer(matrix.tobytes())
    assert library.call("invert_matrix", held, held, n) == 0
    inverse = np.frombuffer(held, model.type).reshape(n, n)
    assert (model.product(inverse, matrix) == np.eye(n)).all()
    if n:
        row = rng.randrange(n)
        others = np.delete(matrix, row, axis=0)
        matrix[row] = model.product(model.random(rng, 1, n - 1), others)[0]
        before = bytes(held)
        status = library.call("invert_matrix", held, library.buffer(matrix.tobytes()), n)
        assert (status, bytes(held)) == (ERROR_SINGULAR, before)


@pytest.mark.parametrize(("seed", "degree"), cases([(s, n) for s in (0, 1) for n in (8, 16)], []))
def test_random_fields_compiled_between_guard_pages(tmp_path, seed, degree):
    check_compiled(tmp_path, seed, degree, [t for t in TARGETS if t != "neon" and runs_here(t)])


def test_the_driver_on_one_target(tmp_path):
    check_compiled(tmp_path, 2, 8, ["avx2" if runs_here("avx2") else "portable"])


def check_compiled(folder, seed, degree, targets):
    rng = random.Random(seed)
    algebra = random_field(rng, degree)
    spec = f"family = 'field'\ncharacteristic = 2\nmodulus = {algebra.modulus:#x}"
    generate_into(folder, spec, targets=targets, only=["combine", "invert_matrix"])
    model = Model(algebra)
    for target in targets:
        built = compile_as(folder, target, asm=target != "portable" and seed != 1)
        shapes = [(0, 3, 9), (3, 0, 700), (2, 2, 0), (1, 1, 1), (256, 2, 257), (3, 256, 19)]
        shapes += [
            (5, 33, 8200),
            *((1 + i, rng.randint(1, 9), rng.randrange(900)) for i in range(9)),
        ]
        for i, shape in enumerate(shapes):
            check_combine(GuardedArrays(built, at_start=i % 3 == 2), model, rng, *shape)
        for n in (0, 1, 2, 3, rng.randrange(4, 20), 65 if degree == 8 else 21):
            check_inverse(GuardedArrays(built), model, rng, n)
        for rows, columns, length in [(257, 1, 2), (1, 257, 2), *[(1, 1, 3)] * (degree == 16)]:
            sizes = c_size_t(columns), c_size_t(length)
            assert built.combine(None, c_size_t(rows), None, None, *sizes) == ERROR_RANGE
        assert built.invert_matrix(None, None, c_size_t(257)) == ERROR_RANGE
