"""Odd characteristic below 2^15, and the function that only these fields have."""

from collections.abc import Collection, Sequence

from ...algebra.odd_field import to_text
from ...choice import Chooser
from ...family import Variant
from ...fields import Field, Operations, small_prime
from ...fields.lanes.choosing import ShortPrimeField
from ...fields.ranges.reductions import Barrett
from ...fields.top_level import TopLevelField
from ...fields.tuning import MAX_SMALL_PRIME
from ...interface import CType, Function, reads, writes
from ...targets import Capability, Target
from .feature import Feature
from .representation import Odd


class SmallPrime(Odd):
    def element_size(self) -> int:
        return small_prime.element_size(self.field.characteristic, self.field.degree)

    def wide_size(self) -> int:
        return small_prime.wide_size(self.field.characteristic, self.field.degree)

    def gains_from(self) -> Collection[Capability]:
        if self.field.degree == 1:
            return (Capability.CURRENT_VECTORS,)
        if self.field.characteristic < 128:  # digits are bytes
            return Capability.SHORT_PRODUCTS, Capability.BYTE_SHUFFLES, Capability.BYTE_DOT_PRODUCTS
        return (Capability.SHORT_PRODUCTS,)

    def _field_on(self, target: Target, chooser: Chooser) -> Field:
        return ShortPrimeField(self.field, target, chooser)

    def derivation(self) -> Sequence[str]:
        p, n = self.field.characteristic, self.field.degree
        barrett = Barrett(p, 16 if p < 128 and n > 1 else 32)
        top = (1 << barrett.bits) - 1
        lines = [
            f"Sums of products have {barrett.bits} bits, and are reduced only where they could "
            f"overflow. For every x up to {top}, x - {p} floor({barrett.multiplier} x / "
            f"2^{barrett.bits}) is in [0, {barrett.greatest(top)}]."
        ]
        if n > 1 and len(self.field.tail) < 9:
            tail = dict(self.field.tail)
            text = to_text([tail.get(exponent, 0) for exponent in range(n)])
            lines.append(f"The reduction follows from x^{n} = {text}.")
        return lines


class RootAndInverse(Feature):
    name = "sqrt_inv"
    templates = "field/sqrt_inv"

    def is_wanted(self) -> bool:
        return 2 < self.params.field.characteristic < MAX_SMALL_PRIME

    def functions(self) -> Sequence[Function]:
        doc = (
            "What P_sqrt(root, a) and P_inv(inverse, a) do, from one exponentiation. Returns what "
            "P_sqrt does; the inverse is right in either case. root must not be inverse."
        )
        params = (
            writes("root", CType.ELEMENT, "element"),
            writes("inverse", CType.ELEMENT, "element"),
            reads("a", CType.ELEMENT, "element"),
        )
        return (Function("sqrt_inv", CType.INT, params, doc),)

    def variant(self, operations: Operations, chooser: Chooser) -> Variant:
        assert isinstance(operations.field, small_prime.SmallPrimeField | TopLevelField)
        return Variant([operations.field.square_root_and_inverse()])
