"""Chooses how a target holds GF(2^n): in packed words, or as a tower over GF(16)."""

from ...algebra.binary_field import BinaryField
from ...algebra.tower import tower_of
from ...choice import Chooser
from ...fields import Field
from ...fields.binary import PackedField
from ...fields.pricing import term_price
from ...fields.tower import TowerField
from ...ir import V128
from ...targets import Target

_MOST_TOWER_DEGREE = 512  # a product is straight-line code


def may_have_tower(field: BinaryField) -> bool:
    return field.degree % 4 == 0 and field.degree <= _MOST_TOWER_DEGREE


def _term_cycles(field: Field) -> float:
    """Prices adding a product of prepared factors to a sum, which is most of root finding."""
    return term_price(field.target, field.lanes).throughput / field.lanes.width


def choose_field(field: BinaryField, target: Target, chooser: Chooser) -> Field:
    fields: dict[str, Field] = {"packed": PackedField(field, target, chooser)}
    wanted = not target.has("clmul", V128) or chooser.forced("representation") == "tower"
    possible = target.has("lookup", V128) and may_have_tower(field)
    if wanted and possible and (tower := tower_of(field)):
        fields["tower"] = TowerField(tower, target)
    costs = {name: _term_cycles(each) for name, each in fields.items()}
    return fields[chooser.choose("representation", costs)]
