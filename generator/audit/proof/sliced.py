"""States the claims about blocks, which hold bit i of many small elements in their word i."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ...contracts import BlockOperation, BlocksFromElements, ElementsFromBlocks
from .bit_cases import BitCase, counted_claim
from .claims import Case, Claim, Subject
from .executor import Region
from .gf2 import remainder
from .polynomials import Bits, add


class BlockLayout(NamedTuple):
    modulus: int
    lanes: int

    @property
    def degree(self) -> int:
        return self.modulus.bit_length() - 1

    @property
    def size(self) -> int:
        return self.degree * self.lanes // 8

    def place(self, element: int, coefficient: int) -> int:
        block, lane = divmod(element, self.lanes)
        return (block * self.degree + coefficient) * self.lanes + lane

    def bits(self, elements: Sequence[Bits]) -> Bits:
        """Lays elements out in blocks, and fills the last with zeros."""
        filled = [*elements, *[[0] * self.degree] * (-len(elements) % self.lanes)]
        groups = (filled[at : at + self.lanes] for at in range(0, len(filled), self.lanes))
        return [bit for group in groups for word in zip(*group, strict=True) for bit in word]

    def unknowns(self, case: BitCase, name: str, count: int) -> tuple[list[Bits], Region]:
        elements = [case.unknowns(self.degree) for _ in range(count * self.lanes)]
        return elements, case.holding(name, self.bits(elements))

    def products(self, case: BitCase, xs: Sequence[Bits], ys: Sequence[Bits]) -> Bits:
        pairs = zip(xs, ys, strict=True)
        return self.bits([remainder(case.atoms.convolution(*p), self.modulus) for p in pairs])


def _mul(blocks: BlockLayout, case: BitCase, count: int) -> Case:
    (xs, a), (ys, b) = blocks.unknowns(case, "a", count), blocks.unknowns(case, "b", count)
    r = Region("r", count * blocks.size)
    arrays = dict.fromkeys((r, a, b), blocks.size)
    return Case(
        case, [r, a, b, count], lambda _: case.expect(r, blocks.products(case, xs, ys)), arrays
    )


def _twist(blocks: BlockLayout, case: BitCase, count: int) -> Case:
    (xs, x), (ys, f) = blocks.unknowns(case, "x", count), blocks.unknowns(case, "factors", count)
    arrays = dict.fromkeys((x, f), blocks.size)
    return Case(
        case, [x, f, count], lambda _: case.expect(x, blocks.products(case, xs, ys)), arrays
    )


def _scale_add(blocks: BlockLayout, case: BitCase, count: int) -> Case:
    (cs, c), (ys, a) = blocks.unknowns(case, "c", count), blocks.unknowns(case, "a", count)
    (xs, x), r = blocks.unknowns(case, "x", 1), Region("r", count * blocks.size)

    def check(_: object) -> None:
        case.expect(r, add(blocks.bits(cs), blocks.products(case, xs * count, ys)))

    return Case(case, [r, c, x, a, count], check, dict.fromkeys((r, c, a), blocks.size))


def _slicing(width: int, blocks: BlockLayout, case: BitCase, count: int) -> Case:
    words = [case.unknowns(8 * width) for _ in range(count * blocks.lanes)]
    elements = case.holding("elements", [bit for word in words for bit in word])
    r, expected = Region("blocks", count * blocks.size), [w[: blocks.degree] for w in words]
    arrays = {r: blocks.size, elements: width * blocks.lanes}
    return Case(case, [r, elements, count], lambda _: case.expect(r, blocks.bits(expected)), arrays)


def _unslicing(width: int, blocks: BlockLayout, case: BitCase, count: int) -> Case:
    elements, given = blocks.unknowns(case, "blocks", count)
    r = Region("elements", count * blocks.lanes * width)
    expected = [bit for element in elements for bit in case.bits(element, 8 * width)]
    arrays = {r: width * blocks.lanes, given: blocks.size}
    return Case(case, [r, given, count], lambda _: case.expect(r, expected), arrays)


def block_claim(
    subject: Subject, contract: BlockOperation | BlocksFromElements | ElementsFromBlocks
) -> Claim:
    blocks = BlockLayout(contract.field.modulus, contract.lanes)
    make: Callable[[BlockLayout, BitCase, int], Case]
    if isinstance(contract, BlockOperation):
        statement, make = {
            "mul": ("r[i] = a[i] * b[i] in each lane", _mul),
            "twist": ("x[i] *= factors[i] in each lane", _twist),
            "scale_add": ("r[i] = c[i] + x * a[i] in each lane", _scale_add),
        }[contract.operation]
    else:
        direction = _slicing if isinstance(contract, BlocksFromElements) else _unslicing
        statement, make = "a transposition", partial(direction, contract.element_bytes)
    return counted_claim(subject, statement, partial(make, blocks), reach="kernel")
