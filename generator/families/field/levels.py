"""Weighs a tower's top level over its subfield against the flat field, for p below 2^15."""

from ...algebra.binary_field import BinaryField
from ...algebra.levels import FieldTower, TowerBasis
from ...choice import Chooser
from ...fields import Field, binary, small_prime
from ...fields.pricing import term_price
from ...fields.top_level import TopLevel, TopLevelField
from ...passes.cost import estimate
from ...spec import Spec
from ...targets import TARGETS, Target
from .representation import Binary
from .small_prime import SmallPrime

_KEY, _WORD = "product", "levels"


def _cycles(field: Field) -> float:
    """Returns those of a product on its own, and of another in a long sum."""
    target, lanes = field.target, field.lanes
    in_sum = term_price(target, lanes).throughput / lanes.width
    return estimate(field.products.mul, target).throughput + in_sum


def _flat_size(p: int, degree: int) -> int:
    return binary.element_size(degree) if p == 2 else small_prime.element_size(p, degree)


def _flat_field(levels: TowerBasis, target: Target, chooser: Chooser) -> Field:
    field, basis = levels.field, None if levels.is_flat else levels
    flat = Binary(field, basis) if isinstance(field, BinaryField) else SmallPrime(field, basis)
    return flat.on_target(target, chooser)


class LevelChoice:
    """Stands in for the flat field's `Representation`, where the two may differ.

    A P_elem has one size on all targets. So where the parts need more room than the flat field,
    they are used only if the spec asks for them on every target.
    """

    def __init__(self, tower: FieldTower, spec: Spec) -> None:
        self._top, p = TopLevel(tower), tower.levels.characteristic
        flat = _flat_size(p, tower.levels.degree)
        room = self._top.count * _flat_size(p, self._top.part_degree)
        needed = _flat_size(p, 8 * room if p == 2 else room // _flat_size(p, 1))
        choosers = (Chooser(spec, TARGETS[name]) for name in spec.output.targets or TARGETS)
        self._is_possible = needed == flat or all(c.forced(_KEY) == _WORD for c in choosers)
        self._size = needed if self._is_possible else flat

    def element_size(self) -> int:
        return self._size

    def on_target(self, target: Target, chooser: Chooser) -> Field:
        """Leaves in the chooser the choices of the flat field that is used: whole, or below."""

        def by_levels(asked: Chooser) -> Field:
            below = _flat_field(self._top.below, target, asked)
            return TopLevelField(self._top, below, self._size)

        forced, costs = chooser.forced(_KEY), {_WORD: 0.0}
        if forced != _WORD or not self._is_possible:
            flat = _flat_field(self._top.levels, target, chooser)
            if forced or not self._is_possible:
                return flat
            own, ratio = chooser.choices[_KEY], _cycles(by_levels(chooser.apart())) / _cycles(flat)
            costs = {**own.costs, _WORD: ratio * own.costs[own.chosen]}
            if chooser.choose(_KEY, costs) != _WORD:
                return flat
            chooser.choices.clear()
        field = by_levels(chooser)
        for key, choice in list(chooser.choices.items()):
            if choice.setting and choice.setting.key == _KEY:  # it was not meant for the subfield
                chooser.choices[key] = choice._replace(setting=None)
        chooser.choose(_KEY, costs)
        field.spec_tower = self._top.levels
        return field
