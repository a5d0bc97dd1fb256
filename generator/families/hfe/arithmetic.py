"""Chooses how a target holds GF(2^n): in packed words, or as a tower over GF(16)."""

from ...algebra.binary_field import BinaryField
from ...algebra.tower import tower_of
from ...choice import Chooser
from ...fields import Field, Form
from ...fields.binary import PackedField
from ...fields.pricing import price
from ...fields.tower import TowerField
from ...ir import V128, Pointer
from ...targets import Target

_MOST_TOWER_DEGREE = 512  # a product is straight-line code


def may_have_tower(field: BinaryField) -> bool:
    return field.degree % 4 == 0 and field.degree <= _MOST_TOWER_DEGREE


def _term_cycles(field: Field) -> float:
    """Prices adding a product of prepared factors to a sum, which is most of root finding."""
    f = field.lanes

    def add_term(total: Pointer, a: Pointer, b: Pointer) -> None:
        term = f.multiply(f.restore(a, Form.PREPARED), f.restore(b, Form.PREPARED))
        f.save(total, f.accumulate(f.restore(total, Form.WIDE), term))

    return price(field.target, add_term).throughput / f.width


def choose_field(field: BinaryField, target: Target, chooser: Chooser) -> Field:
    fields: dict[str, Field] = {"packed": PackedField(field, target, chooser)}
    wanted = not target.has("clmul", V128) or chooser.forced("representation") == "tower"
    possible = target.has("lookup", V128) and may_have_tower(field)
    if wanted and possible and (tower := tower_of(field)):
        fields["tower"] = TowerField(tower, target)
    costs = {name: _term_cycles(each) for name, each in fields.items()}
    return fields[chooser.choose("representation", costs)]
