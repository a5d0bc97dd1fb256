"""Arrays of small elements become blocks, and back, by a transposition of bits."""

from collections.abc import Sequence
from functools import cache

from ...contracts import BlocksFromElements, ElementsFromBlocks
from ...ir import Builder, Kernel, Type, Value
from ...targets import Target
from .arithmetic import Bitsliced, Block
from .lanes import exchange_all, rearrange

_DIAGONAL = 0x8040201008040201  # byte j has bit j


def _layouts(sliced: Bitsliced, element_bytes: int) -> tuple[list[str], list[str]]:
    planes = [f"plane {i}" for i in range((8 * element_bytes).bit_length() - 1)]
    elements = [f"element {i}" for i in range(sliced.lane_bits)]
    return planes + elements, elements + planes


def to_block(sliced: Bitsliced, words: Sequence[Value], element_bytes: int) -> Block:
    """Moves element j of the words to lane j. Its bits from the degree up are ignored."""
    packed, planar = _layouts(sliced, element_bytes)
    return rearrange(words, packed, planar)[: sliced.degree]


def _byte_layouts(word: Type) -> tuple[list[str], list[str]]:
    bits = [f"bit {i}" for i in range(3)]
    lanes = [f"lane {i}" for i in range(word.bits.bit_length() - 1)]
    return lanes + bits, bits + lanes


def _turn_squares(value: Value) -> Value:
    """In each 64 bits, moves bit j of byte 7 - i to bit i of byte j."""
    return value.builder.const(value.type, value.type.repeat(_DIAGONAL, 64)).affine(value)


def _exchange_eighths(words: list[Value]) -> list[Value]:
    """Moves eighth j of word i to eighth i of word j."""
    top = words[0].type.bits.bit_length() - 4
    for digit in range(3):
        exchange_all(words, digit, top + digit)
    return words


def bytes_from_planes(planes: Sequence[Value], target: Target) -> list[Value]:
    """Returns eight words whose byte j has bit j of each of up to eight planes."""
    word = planes[0].type
    if not target.has("affine", word, 64):
        return rearrange(planes, *_byte_layouts(word))
    zeros = [planes[0].builder.const(word, 0)] * (8 - len(planes))
    picks = [(7 - i % 8) * word.size // 8 + i // 8 for i in range(word.size)]
    return [_turn_squares(each.shuffle(picks, 8)) for each in _exchange_eighths([*planes, *zeros])]


def planes_from_bytes(words: Sequence[Value], target: Target) -> list[Value]:
    """Undoes `bytes_from_planes`. Missing words at the end count as zero."""
    word = words[0].type
    if not target.has("affine", word, 64):
        return rearrange(words, *_byte_layouts(word)[::-1])
    zeros, eighth = [words[0].builder.const(word, 0)] * (8 - len(words)), word.size // 8
    turned = (_turn_squares(each.shuffle([i ^ 7 for i in range(word.size)], 8)) for each in words)
    picks = [8 * (i % eighth) + i // eighth for i in range(word.size)]
    return _exchange_eighths([*(each.shuffle(picks, 8) for each in turned), *zeros])


def slice_kernel(sliced: Bitsliced, element_bytes: int) -> Kernel:
    k = Builder(
        f"{sliced.label}_from_elements",
        BlocksFromElements(sliced.algebra, sliced.width, element_bytes),
        layout=sliced.layout,
    )
    blocks, elements = k.output("blocks", None), k.input("elements", None)
    for i in k.loop(k.count("count")):
        source = elements + i * sliced.width * element_bytes
        words = source.load_words(sliced.kind, 8 * element_bytes)
        (blocks + i * sliced.size).store_words(to_block(sliced, words, element_bytes))
    return k.finish()


def unslice_kernel(sliced: Bitsliced, element_bytes: int) -> Kernel:
    k = Builder(
        f"{sliced.label}_to_elements",
        ElementsFromBlocks(sliced.algebra, sliced.width, element_bytes),
        layout=sliced.layout,
    )
    elements, blocks = k.output("elements", None), k.input("blocks", None)
    packed, planar = _layouts(sliced, element_bytes)
    for i in k.loop(k.count("count")):
        words = rearrange(sliced.load(blocks + i * sliced.size), planar, packed)
        (elements + i * sliced.width * element_bytes).store_words(words)
    return k.finish()


@cache
def turn_kernel(sliced: Bitsliced, target: Target) -> Kernel:
    """Returns the kernel that transposes a square of elements, which has a block in each row."""
    k = Builder(
        "turn_square",
        f"in {sliced.width} blocks, element j of block i trades places with element i of block j.",
        layout=sliced.layout,
    )
    blocks, word = k.inout("blocks", sliced.width * sliced.size), sliced.kind
    # The words of one pass take half of the registers, which leaves room for their masks.
    most_stages = (target.registers(word) // 2).bit_length() - 1
    for first in range(0, sliced.lane_bits, most_stages):
        stages = min(most_stages, sliced.lane_bits - first)
        distance = sliced.size << first
        for group in k.loop(sliced.width * sliced.size, stride=distance << stages):
            for at in k.loop(distance, stride=word.size):
                places = [blocks + group + at + i * distance for i in range(1 << stages)]
                words = [place.load(word) for place in places]
                for stage in range(stages):
                    exchange_all(words, stage, first + stage)
                for place, value in zip(places, words, strict=True):
                    place.store(value)
    return k.finish()
