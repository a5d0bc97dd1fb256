"""Primes from 2^15 to 2^64 and their short extensions, whose coefficients are machine words."""

from collections.abc import Collection, Sequence

from ...algebra.odd_field import OddField
from ...choice import Chooser
from ...fields import Field
from ...fields.tuning import has_lanes
from ...fields.word_prime import WordField, coefficient_size
from ...spec import Spec
from ...targets import TARGETS, Capability, Target
from .large_prime import LargePrime


def suits_words(field: OddField, spec: Spec) -> bool:
    """Tells whether the field is small enough, and the spec asks for no method of an AMNS."""
    choosers = [Chooser(spec, TARGETS[name]) for name in spec.output.targets or TARGETS]
    asked = {chooser.forced(key) for chooser in choosers for key in ("representation", "product")}
    return has_lanes(field) and not asked & {"amns", "dft"}


class WordPrime(LargePrime):
    def element_size(self) -> int:
        return self.field.degree * coefficient_size(self.field.characteristic)

    def wide_size(self) -> int:
        return 2 * (2 * self.field.degree - 1) * coefficient_size(self.field.characteristic)

    def gains_from(self) -> Collection[Capability]:
        return (Capability.CURRENT_VECTORS,)

    def _field_on(self, target: Target, chooser: Chooser) -> Field:
        return WordField(self.field, target, chooser, self.tower)

    def derivation(self) -> Sequence[str]:
        p = self.field.characteristic
        bits = 8 * coefficient_size(p)
        return (
            f"p = {p}, and 1 / p = {pow(p, -1, 1 << bits)} modulo 2^{bits}.",
            f"Sums of products are kept below p 2^{bits}, so that one reduction serves any number.",
        )

    def usual_comparisons(self) -> Sequence[str]:
        return ("arrays=single",)
