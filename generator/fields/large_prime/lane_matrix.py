"""A product in a short extension as a matrix times a vector, in lanes of limbs of 52 bits.

In any basis, coefficient k of a b is the sum over i of a[i] times a *form*: a sum of small
multiples of the coefficients of b. Each lane takes one k, and a *step* one i for every lane. A last
group of few coefficients repeats across the lanes, so that it takes several i in a step.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...algebra.integers import ceil_div
from ...algebra.levels import MatrixEntry, TowerBasis
from ...ir import Pointer, Value
from . import lane_numbers as numbers
from .extension import ExtensionMethod
from .lanes import LimbLanes
from .limbs import Limbs

_MOST_LIMB_PRODUCTS = 2400  # in straight-line code
_MOST_VECTORS = 2  # that one shuffle draws on


_Step = Sequence[MatrixEntry | None]


class _Group(NamedTuple):
    """`length` coefficients from `first` on, which repeat after `period` lanes."""

    first: int
    length: int
    period: int
    steps: Sequence[_Step]


def _groups(entries: Sequence[Sequence[MatrixEntry]], width: int) -> Iterator[_Group]:
    for first in range(0, len(entries), width):
        own = entries[first : first + width]
        period = 1 << (len(own) - 1).bit_length()
        steps = []
        for start in range(0, max(map(len, own)), width // period):
            places = ((lane % period, start + lane // period) for lane in range(width))
            steps.append(
                [own[k][i] if k < len(own) and i < len(own[k]) else None for k, i in places]
            )
        yield _Group(first, len(own), period, steps)


def _layers(step: _Step) -> dict[tuple[int, int], dict[int, int]]:
    """Sorts the forms' terms into layers of one factor, each with at most one term in a lane."""
    layers: dict[tuple[int, int], dict[int, int]] = {}
    for lane, entry in enumerate(step):
        seen: dict[int, int] = {}
        for c, j in entry.form if entry else ():
            seen[c] = seen.get(c, 0) + 1
            layers.setdefault((c, seen[c]), {})[lane] = j
    return layers


def _extremes(step: _Step) -> tuple[int, int]:
    """Returns the multiple of p that keeps every form from being negative, and the most then."""
    forms = [entry.form for entry in step if entry]
    offset = max(sum(-c for c, _ in form if c < 0) for form in forms)
    return offset, offset + max(sum(c for c, _ in form if c > 0) for form in forms)


class _Program:
    """The steps of a product or of a square."""

    def __init__(self, lanes: LimbLanes, basis: TowerBasis, squares: bool) -> None:
        self.lanes, self.degree, self.squares = lanes, basis.degree, squares
        self.groups = list(_groups(basis.product_terms(squares), lanes.width))
        self.steps = [step for group in self.groups for step in group.steps]
        self._most = max(_extremes(step)[1] for step in self.steps)
        self.limbs, self._vectors = numbers.length(self._most * lanes.prime), len(self.groups)
        self._pitch = self._vectors * lanes.kind.size
        self.rows_size = lanes.element_count * self._pitch

    def fits(self) -> bool:
        is_short = len(self.steps) * self.limbs**2 <= _MOST_LIMB_PRODUCTS
        is_small = self._most < numbers.COLUMN_ROOM // 2
        has_room = 2 * self.limbs * (self.degree + 2) < numbers.COLUMN_ROOM
        return is_short and is_small and has_room and self._vectors <= _MOST_VECTORS

    def price(self) -> float:
        lanes, limbs = self.lanes, self.limbs
        layers = sum(len(_layers(step)) + 1 for step in self.steps)
        forms = layers * limbs / lanes.target.cpu.rates["shuffle"] / 2
        products = len(self.steps) * lanes.limb_cycles * limbs * lanes.element_count
        filling = lanes.move_cycles(2 * limbs * self._vectors)
        return filling + forms + products + self._vectors * lanes.reduction_cycles

    def _in_rows(self, name: str, a: Pointer) -> Pointer:
        """Writes limb j of all coefficients to row j."""
        lanes, rows = self.lanes, a.offset.builder.scratch(name, self.rows_size)
        for group in self.groups:
            for j, limb in enumerate(lanes.load_first(a + group.first * lanes.size, group.length)):
                (rows + j * self._pitch + 8 * group.first).store(limb)
        return rows

    def _gathered(self, rows: Pointer, places: dict[int, int]) -> list[Value]:
        """Returns the limbs of the coefficient that `places` gives each lane, or else of 0."""
        lanes, kind = self.lanes, self.lanes.kind
        zero = self.degree if self.degree % lanes.width else -1
        picks = [places.get(lane, zero) for lane in range(lanes.width)]
        starts = (rows + j * self._pitch for j in range(lanes.element_count))
        if len(set(picks)) == 1:
            return [(row + 8 * picks[0]).load_splat(kind, 8) for row in starts]
        vectors = (row.load_words(kind, self._vectors) for row in starts)
        return [first.shuffle(picks, 64, *others) for first, *others in vectors]

    def _forms(self, rows: Pointer, step: _Step) -> list[Value]:
        k, lanes, layers = rows.offset.builder, self.lanes, _layers(step)
        total = numbers.constant(k, lanes.kind, _extremes(step)[0] * lanes.prime, self.limbs)
        for (c, _), places in layers.items():
            size, term = abs(c), self._gathered(rows, places)
            term = [x * size if size.bit_count() > 1 else x << size.bit_length() - 1 for x in term]
            total = numbers.add(total, term) if c > 0 else numbers.subtract(total, term)
        return total if list(layers) == [(1, 1)] else numbers.propagated(total)

    def build(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        k, lanes = r.offset.builder, self.lanes
        with k.step("cut the coefficients into rows of limbs"):
            first = self._in_rows("first_rows", a)
            second = first if self.squares else self._in_rows("second_rows", b)
        for group in self.groups:
            offsets, weights = map(sum, zip(*map(_extremes, group.steps), strict=True))
            columns = lanes.offset(k, offsets, lanes.element_count + self.limbs)
            with k.step(f"sum the products for the coefficients from {group.first} on"):
                for step in group.steps:
                    forms = self._forms(second, step)
                    places = {lane: entry.place for lane, entry in enumerate(step) if entry}
                    for j, limb in enumerate(self._gathered(first, places)):
                        columns[j:] = numbers.add_row(columns[j:], forms, limb)
            terms = (offsets + weights) * lanes.width // group.period
            total = lanes.add_lanes(columns, group.period)
            result = lanes.reduce_number(total, terms * lanes.prime**2)
            lanes.store_first(r + group.first * lanes.size, result, group.length)


class LaneMatrix(ExtensionMethod):
    """`held` is the basis of the coefficients in memory: the tower's, or the powers of x."""

    name = "matrix"

    def __init__(self, ring: Limbs, held: TowerBasis) -> None:
        super().__init__(ring, None if held.is_flat else held)
        self.base_product, self._lanes = "lanes", LimbLanes(ring.reduction, ring.size)
        self._product = _Program(self._lanes, held, squares=False)
        self.price, self.scratch_size = self._product.price(), 2 * self._product.rows_size
        self._square = _Program(self._lanes, held, squares=True)
        self.has_square = self._square.fits() and self._square.price() < self.price

    @staticmethod
    def suits(ring: Limbs) -> bool:
        most = ceil_div(_MOST_VECTORS * ring.target.widest.bits, 64)
        return numbers.is_offered(ring.target) and 1 < ring.degree <= most

    def fits(self) -> bool:
        return self._product.fits()

    @property
    def method(self) -> str:
        return (
            f"The matrix of b times the coefficients of a, in {len(self._product.steps)} steps on "
            f"lanes of coefficients. {self._lanes.method}"
        )

    def multiply(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self._product.build(r, a, b)

    def square(self, r: Pointer, a: Pointer) -> None:
        self._square.build(r, a, a)
