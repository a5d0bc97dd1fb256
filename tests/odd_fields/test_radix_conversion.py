"""Words to base-q digits and back, compiled, against Python's integers."""

import ctypes
import random

import pytest

from support.building import compile_as, generate_into


@pytest.mark.parametrize(
    ("q", "length", "target"), [(31, 13, "avx2"), (3, 41, "sse2"), (32749, 5, "portable")]
)
def test_words_become_digits_and_come_back(tmp_path, q, length, target):
    spec = f'family = "field"\ncharacteristic = {q}\n[matrix]\nrows = 2'
    built = compile_as(generate_into(tmp_path, spec, targets=[target]), target, True, "-O0")
    size, rng = built.sizes["encoded"], random.Random(q)
    assert f"SAMPLE_WORD_DIGITS {length}\n" in (tmp_path / "sample.h").read_text()

    def digits(number):
        return b"".join((number // q**i % q).to_bytes(size, "little") for i in range(length))

    last = 2**64 // q * q
    numbers = [0, q - 1, q, last - 1, last, 2**64 - 1, *(rng.getrandbits(64) for _ in range(200))]
    words, count = b"".join(n.to_bytes(8, "little") for n in numbers), ctypes.c_size_t(len(numbers))
    out, back = (ctypes.create_string_buffer(len(numbers) * n) for n in (length * size, 8))
    built.to_digits(out, words, count)
    assert out.raw == b"".join(map(digits, numbers))
    assert (built.from_digits(back, out, count), back.raw) == (0, words)
    for bad in (
        digits(2**64),
        digits(q**length - 1),
        q.to_bytes(size, "little") + digits(0)[size:],
    ):
        assert built.from_digits(back, bad + digits(5), ctypes.c_size_t(2)) == -1
