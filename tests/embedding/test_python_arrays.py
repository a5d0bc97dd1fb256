"""The arrays of `fieldsmith.load` give what its single elements do, for each kind of input."""

import array
import copy
import random

import fieldsmith
import numpy as np
import pytest

from support.building import cases

FUNCTIONS = "add sub mul inv add_many sub_many mul_many dot scale_add inv_many"
# The keys of each spec, and the type and shape of one element for NumPy.
FIELDS = {
    "three_bytes": ("characteristic = 8380417", np.uint32, ()),
    "quadratic": ("characteristic = 257\ndegree = 2", np.uint16, (2,)),
    "byte": ("order = '2^8'", np.uint8, ()),
    "word": ("characteristic = '2^64 - 59'", np.uint64, ()),
    "five_bytes": ("order = '2^37'", np.uint64, ()),
    "two_words": ("order = '2^65'", None, ()),
}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arrays")

    def loaded(name):
        output = f"[output]\ntarget = 'portable'\nonly = {FUNCTIONS.split()}"
        (folder / f"{name}.toml").write_text(f"family = 'field'\n{FIELDS[name][0]}\n{output}")
        return fieldsmith.load(folder / f"{name}.toml")

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        patch.setenv("CFLAGS", "-O0")
        yield loaded


@pytest.mark.parametrize("name", cases(FIELDS, ["three_bytes", "quadratic"]))
def test_operators_and_conversions(load, name):
    f, rng, (_, dtype, shape) = load(name), random.Random(name), FIELDS[name]
    for count in (0, 1, 70):
        numbers = [0, f.order - 1, *(rng.randrange(f.order) for _ in range(count))][:count]
        xs, ys = list(map(f, numbers)), [f(rng.randrange(f.order)) for _ in numbers]
        a, b, c, pairs = f.array(numbers), f.array(ys), f(5), list(zip(xs, ys, strict=True))
        assert list(a + b) == [x + y for x, y in pairs]
        assert list(a - b) == list(-b + a) == [x - y for x, y in pairs]
        assert list(a * b) == [x * y for x, y in pairs]
        assert list(c * a) == list(a * c) == [c * x for x in xs]
        assert list(a.inverses()) == [x**-1 if x else x for x in xs]
        assert a @ b == sum((x * y for x, y in pairs), f(0))
        assert list(a[::-2]) == xs[::-2]
        for changed in (a[:], f.array(a), copy.copy(a), copy.deepcopy(a)):
            changed.scale_add(c, b)
            assert list(changed) == [x + c * y for x, y in pairs]
        assert bytes(a) == b"".join(map(bytes, xs)) and f.array(bytes(a)) == a
        if dtype is None:
            with pytest.raises(TypeError, match="too long for NumPy"):
                np.asarray(a)
            continue
        plain = np.asarray(a)
        assert (plain.dtype, plain.shape) == (dtype, (count, *shape))
        assert plain.tolist() == ([[n % 257, n // 257] for n in numbers] if shape else numbers)
        assert f.array(plain) == f.array(np.asfortranarray(plain)) == a


def test_every_kind_of_buffer(load):
    f, encoded = load("three_bytes"), b"\1\0\0\2\0\0\x7f\0\0"
    for data in (
        bytearray(encoded),
        memoryview(b"\xff" + encoded)[1:],
        memoryview(encoded[::-1])[::-1],
        array.array("B", [1, 2, 127]),
        memoryview(array.array("q", [1, 2, 127])),
        np.array([1, 2, 127], np.uint8),
        np.array([1, 2, 127], ">i4"),
        np.array([127, -1, 2, -1, 1])[::-2],
        iter([np.int8(1), f(2), 127]),
    ):
        assert bytes(f.array(data)) == encoded
    assert f.array(encoded) != f.array([1, 2, 126])


def test_bad_operands_are_refused(load):
    f, other = load("three_bytes"), load("quadratic")
    a = f.array([1, 2])
    for error, words, call in [
        (ValueError, "from 0 to 8380416", lambda: f.array(np.array([8380417]))),
        (ValueError, "from 0 to 8380416", lambda: f.array(np.array([2**32 + 1]))),
        (ValueError, "from 0 to 8380416", lambda: f.array(np.array([-1]))),
        (ValueError, r"shape \(count,\)", lambda: f.array(np.ones((2, 2), int))),
        (ValueError, r"shape \(count, 2\)", lambda: other.array(np.ones(4, int))),
        (ValueError, "encodings of 3 bytes", lambda: f.array(b"1234")),
        (ValueError, "2 and 1 elements", lambda: a @ a[:1]),
        (ValueError, "2 and 1 elements", lambda: a.scale_add(f(1), a[:1])),
        (fieldsmith.CallError, "from_bytes_many", lambda: f.array(b"\xff\xff\xff")),
        (TypeError, "not float64", lambda: f.array(np.ones(2))),
        (TypeError, "expected elements", lambda: f.array([1.0])),
        (TypeError, "expected elements", lambda: a * 2),
        (TypeError, "expected elements", lambda: other(2) * a),
        (TypeError, "expected elements", lambda: np.ones(2, int) * a),
        (TypeError, "expected arrays", lambda: a + f(1)),
        (TypeError, "expected arrays", lambda: a - other.array([1, 2])),
        (IndexError, "2", lambda: a[2]),
    ]:
        with pytest.raises(error, match=words):
            call()
