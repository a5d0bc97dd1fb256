"""Ranks moduli of one degree by the price of their arithmetic, for `explain`."""

from itertools import islice

from ...algebra import gf2x
from ...algebra.binary_field import BinaryField
from ...algebra.moduli import pentanomials, trinomials
from ...fields.binary.choices import reduction_price
from ...ir import V128
from ...targets import TARGETS

_SEARCHED_DEGREE = 1024  # past it, finding even one more modulus takes seconds
_TRINOMIALS, _PENTANOMIALS, _SHOWN = 8, 4, 5


def cheapest_moduli(field: BinaryField) -> list[str]:
    n = field.degree
    # The plainest target with carry-less products and broad registers is typical of all.
    target = next(t for t in TARGETS.values() if t.has("clmul", V128) and t.widest.bits >= 256)
    if not 1 < n <= _SEARCHED_DEGREE:
        return [f"Other moduli are ranked for degrees 2 to {_SEARCHED_DEGREE} only."]
    sparse = *islice(trinomials(n), _TRINOMIALS), *islice(pentanomials(n), _PENTANOMIALS)
    candidates = field.modulus, *sparse
    among = f"this one and the first {_TRINOMIALS} trinomials and {_PENTANOMIALS} pentanomials"
    ranked = []
    for modulus in dict.fromkeys(candidates):
        methods = ["shift", "direct", "fold"]
        if modulus.bit_count() > 5:
            methods.append("barrett")
        prices = [(reduction_price(BinaryField(modulus), target, m), m) for m in methods]
        possible = [(price, method) for price, method in prices if price is not None]
        if possible:
            ranked.append((*min(possible), modulus))
    lines = [
        f"The cheapest moduli of degree {n} among {among}, with the estimated cycles of a "
        f"multiplication and a squaring on {target.name}. Another modulus changes every encoding."
    ]
    for place, (price, method, modulus) in enumerate(sorted(ranked)):
        if modulus == field.modulus:
            name = gf2x.to_text(modulus) if modulus.bit_count() <= 5 else "a dense modulus"
            lines.append(f"  {name}: {price:.1f} by {method} (this set)")
        elif place < _SHOWN:
            lines.append(f"  {gf2x.to_text(modulus)}: {price:.1f} by {method}")
    return lines
