"""Between arrays of small elements and blocks: a transposition of bits."""

from collections.abc import Sequence

from ...contracts import BlocksFromElements, ElementsFromBlocks
from ...ir import Builder, Kernel, Value
from .arithmetic import Bitsliced, Block
from .lanes import rearrange


def _layouts(sliced: Bitsliced, element_bytes: int) -> tuple[list[str], list[str]]:
    planes = [f"plane {i}" for i in range((8 * element_bytes).bit_length() - 1)]
    elements = [f"element {i}" for i in range(sliced.lane_bits)]
    return planes + elements, elements + planes


def to_block(sliced: Bitsliced, words: Sequence[Value], element_bytes: int) -> Block:
    """Element j of the words goes to lane j. Its bits from the degree up are ignored."""
    packed, planar = _layouts(sliced, element_bytes)
    return rearrange(words, packed, planar)[: sliced.degree]


def from_block(sliced: Bitsliced, block: Block, element_bytes: int) -> list[Value]:
    packed, planar = _layouts(sliced, element_bytes)
    return rearrange(block, planar, packed)


def slice_kernel(sliced: Bitsliced, element_bytes: int) -> Kernel:
    k = Builder(
        f"{sliced.label}_from_elements",
        BlocksFromElements(sliced.field, sliced.lanes, element_bytes),
        layout=sliced.layout,
    )
    blocks, elements = k.output("blocks", None), k.input("elements", None)
    for i in k.loop(k.count("count")):
        source = elements + i * sliced.lanes * element_bytes
        words = source.load_words(sliced.word, 8 * element_bytes)
        (blocks + i * sliced.size).store_words(to_block(sliced, words, element_bytes))
    return k.finish()


def unslice_kernel(sliced: Bitsliced, element_bytes: int) -> Kernel:
    k = Builder(
        f"{sliced.label}_to_elements",
        ElementsFromBlocks(sliced.field, sliced.lanes, element_bytes),
        layout=sliced.layout,
    )
    elements, blocks = k.output("elements", None), k.input("blocks", None)
    for i in k.loop(k.count("count")):
        words = from_block(sliced, sliced.load(blocks + i * sliced.size), element_bytes)
        (elements + i * sliced.lanes * element_bytes).store_words(words)
    return k.finish()
