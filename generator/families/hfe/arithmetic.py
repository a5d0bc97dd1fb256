"""Chooses how a target holds GF(2^n): in packed words, or as a tower over GF(16) or GF(256)."""

from ...algebra.binary_field import BinaryField
from ...algebra.tower import PointTower, tower_of
from ...choice import Chooser
from ...fields import Field
from ...fields.binary import PackedField
from ...fields.pricing import product_price, term_price
from ...fields.tower import TowerField
from ...ir import V128
from ...targets import Target
from .params import GemssParams

_MOST_TOWER_DEGREE = 512  # a product is straight-line code


def may_have_tower(field: BinaryField) -> bool:
    return field.degree % 4 == 0 and field.degree <= _MOST_TOWER_DEGREE


def _sum_cycles(field: Field, p: GemssParams) -> float:
    """Prices an average sum of products in root finding, with its reduction.

    For each coefficient of the central map, the n squarings each take a sum over its terms, of
    which two share a product. The gcd takes as many sums of two products as the degree.
    """
    f, powers = field.lanes, p.degree.bit_length()
    pairs = powers * (powers - 1) / 4
    terms = (p.n * max(pairs, 1) + 2 * p.degree) / (p.n + p.degree)
    first, other = product_price(field.target, f), term_price(field.target, f)
    return (first.throughput + (terms - 1) * other.throughput) / f.width


def choose_field(p: GemssParams, target: Target, chooser: Chooser) -> Field:
    field = p.field
    fields: dict[str, Field] = {"packed": PackedField(field, target, chooser)}
    wanted = not target.has("clmul", V128) or chooser.forced("representation") == "tower"
    possible = target.has("lookup", V128) and may_have_tower(field)
    if wanted and possible and (tower := tower_of(field)):
        fields["tower"] = TowerField(tower, target)
    if target.has("mul_gf256", V128, 8) and may_have_tower(field) and field.degree % 8 == 0:
        fields["tower256"] = TowerField(PointTower(field), target)
    costs = {name: _sum_cycles(each, p) for name, each in fields.items()}
    return fields[chooser.choose("representation", costs)]
