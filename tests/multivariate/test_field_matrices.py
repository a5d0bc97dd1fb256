"""The functions of a `[matrix]` table against FLINT."""

import ctypes
import random

import flint
import pytest
from fieldsmith import catalogue
from fieldsmith.errors import InputError

from support.building import compile_as, generate_into

ERROR_ENCODING, ERROR_SINGULAR = -1, -9


def text(p, rows, columns, more=""):
    field = f'family = "field"\ncharacteristic = {p}\n{more}\n'
    return f"{field}[matrix]\nrows = {rows}\ncolumns = {columns}\n"


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("p", "rows", "columns", "target", "asm"),
    [
        (31, 20, 20, "avx2", True),
        (251, 5, 5, "sse2", True),
        slow(3, 2, 77, "portable", False),
        slow(3, 9, 9, "ssse3", False),
        slow(31, 68, 68, "avx2", True),
        slow(31, 130, 130, "portable", False),
        slow(127, 33, 33, "ssse3", True),
        slow(127, 1, 1024, "avx2", False),
        slow(32749, 50, 50, "avx2", False),
        slow(32749, 1, 1, "sse2", True),
    ],
)
def test_products_and_systems(p, rows, columns, target, asm, tmp_path):
    built = compile_as(
        generate_into(tmp_path, text(p, rows, columns), targets=[target]), target, asm
    )
    size, rng = built.sizes["encoded"], random.Random(p)
    untouched = b"\xee" * rows * size

    def encode(digits):
        return b"".join(int(digit).to_bytes(size, "little") for digit in digits)

    def call(function, a, vector):
        out = ctypes.create_string_buffer(untouched, len(untouched))
        return function(out, encode(a), encode(vector)), out.raw

    for trial in range(60):
        # Sparse matrices lack pivots, and large entries fill the lanes.
        values = [range(p), [0, 0, 0, 1, p - 1], [p - 1, p - 2]][trial % 3]
        a, x = rng.choices(values, k=rows * columns), rng.choices(values, k=columns)
        if trial % 10 == 9:
            a[-columns:] = a[:columns] if rows > 1 else [0] * columns
        matrix = flint.nmod_mat(rows, columns, a, p)
        b = (matrix * flint.nmod_mat(columns, 1, x, p)).entries()
        assert call(built.matrix_vector, a, x) == (0, encode(b))
        if rows == columns:
            regular = matrix.rank() == rows
            expected = (0, encode(x)) if regular else (ERROR_SINGULAR, untouched)
            assert call(built.solve, a, b) == expected
        spoiled = rng.choice([a, x])
        spoiled[rng.choice([0, -1, rng.randrange(len(spoiled))])] = rng.choice([p, 256**size - 1])
        for name in ("matrix_vector", "solve")[: 1 + (rows == columns)]:
            assert call(getattr(built, name), a, x) == (ERROR_ENCODING, untouched)


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        (text(2, 4, 4), "matrix: needs degree = 1 and an odd characteristic below 32768"),
        (text(32771, 4, 4), "matrix: needs"),
        (text(31, 4, 4, "degree = 2"), "matrix: needs"),
        (text(31, 4, 1025), "matrix.columns: .* 1 to 1024"),
    ],
)
def test_a_bad_matrix_table(spec, complaint, tmp_path):
    (tmp_path / "bad.toml").write_text(spec)
    with pytest.raises(InputError, match=complaint):
        catalogue.load(str(tmp_path / "bad.toml"))
