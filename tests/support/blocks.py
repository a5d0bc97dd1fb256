"""Reads bitsliced blocks back into field elements."""

from fieldsmith.algebra import bitmatrix


def elements(sliced, data):
    size = sliced.kind.size
    words = [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]
    blocks = (words[at : at + sliced.degree] for at in range(0, len(words), sliced.degree))
    return [element for block in blocks for element in bitmatrix.transpose(block, sliced.width)]
