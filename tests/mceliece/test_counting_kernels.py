"""Parities and weights, against Python's count of bits."""

import random

import pytest
from fieldsmith.algorithms.counting import hamming_weight, parity, parity_masks
from fieldsmith.ir import V128, V256, V512, W64, Builder
from fieldsmith.ir.interpreter import run


@pytest.mark.parametrize("word", [W64, V128, V256, V512], ids=lambda word: word.name)
@pytest.mark.parametrize("count", [1, 2, 7, 13, 16, 17, 33])
def test_parities_and_weights_agree_with_python(word, count):
    size = count * word.size
    k = Builder("count", "the parity of each word, twice, and the weight of all.")
    masks, bits, source = k.output("masks", size), k.output("bits", 8 * count), k.input("a", size)
    words = source.load_words(word, count)
    masks.store_words(parity_masks(words))
    bits.store_words([parity(one) for one in words])
    kernel = k.finish(hamming_weight(k, source, size, word))

    draw = random.Random(count)
    for data in (bytes(size), b"\xff" * size, *(draw.randbytes(size) for _ in range(8))):
        ones = [
            int.from_bytes(data[i : i + word.size]).bit_count() for i in range(0, size, word.size)
        ]
        got_masks, got_bits = bytearray(size), bytearray(8 * count)
        assert run(kernel, got_masks, got_bits, data) == sum(ones)
        assert got_masks == b"".join(bytes([255 * (n % 2)]) * word.size for n in ones)
        assert got_bits == b"".join((n % 2).to_bytes(8, "little") for n in ones)
