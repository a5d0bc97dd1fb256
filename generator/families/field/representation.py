"""What the family must know of each kind of field, before and apart from any target."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

from ...algebra import gf2x
from ...algebra.binary_field import BinaryField
from ...algebra.integers import ceil_div, trailing_zeros
from ...algebra.levels import FieldTower, TowerBasis
from ...algebra.odd_field import OddField, to_text
from ...algorithms.square_roots import NOT_SQUARE
from ...choice import Chooser
from ...fields import Field
from ...fields.binary import PackedField, element_size
from ...fields.binary.packed import wide_size
from ...fields.lanes.choosing import ShortBinaryField
from ...fields.tuning import has_lanes
from ...targets import Capability, Target
from .moduli import cheapest_moduli

_MOST_TERMS_SHOWN = 12


def _abridged(polynomial: str) -> str:
    """A long polynomial keeps only its highest and lowest terms."""
    terms, half = polynomial.split(" + "), _MOST_TERMS_SHOWN // 2
    if len(terms) <= _MOST_TERMS_SHOWN:
        return polynomial
    return " + ".join([*terms[:half], "...", *terms[-half:]]) + f" ({len(terms)} terms)"


def tower_description(tower: FieldTower) -> str:
    field = tower.levels.field
    size = f"a field of {(field.order - 1).bit_length()} bits"
    prime = f"p = {field.characteristic} and " if field.characteristic > 2 else ""
    moduli = ", ".join(map(_abridged, tower.texts()))
    return f"{tower.levels.name}, {size}, with {prime}the tower {moduli}"


class Representation(ABC):
    """`templates` is a folder of fragments, which see this object as `family.representation`.

    | Fragment | Is |
    |---|---|
    | about.h.j2 | the header's words on the encoding |
    | errors.h.j2 | further error codes; optional |
    | canonical.c.j2 | the bytes of `characteristic`, and `make_canonical` for random bytes |
    | checks.c.j2 | `check_product`, `check_square_root` and `check_extremes` for the self-test |
    """

    templates: str

    def __init__(self, tower: TowerBasis | None) -> None:
        self.tower = tower  # if the encoding is in its basis, and that is not the flat field's

    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def description(self) -> str:
        """Returns the field with its bits and its modulus, so that a misread spec shows."""

    @abstractmethod
    def element_size(self) -> int:
        """Returns the bytes of a P_elem, which are the same on every target."""

    @abstractmethod
    def wide_size(self) -> int:
        """Returns the bytes of a P_wide: a multiple of 8, and the same on every target."""

    @abstractmethod
    def gains_from(self) -> Collection[Capability]: ...

    @abstractmethod
    def _field_on(self, target: Target, chooser: Chooser) -> Field: ...

    def on_target(self, target: Target, chooser: Chooser) -> Field:
        field = self._field_on(target, chooser)
        field.spec_tower = self.tower
        return field

    def _number(self, element: int) -> int:
        """Returns the number whose base-p digits an encoding has."""
        return self.tower.number(element) if self.tower else element

    @abstractmethod
    def known_answer(self) -> dict[str, bytes]:
        """Returns named encodings for the self-test, from the generator's own arithmetic."""

    def derivation(self) -> Sequence[str]:
        return ()

    def usual_comparisons(self) -> Sequence[str]:
        return ()


class Binary(Representation):
    templates = "field/binary"

    def __init__(self, field: BinaryField, tower: TowerBasis | None = None) -> None:
        super().__init__(tower)
        self.field = field

    def title(self) -> str:
        field, terms = self.field, self.field.modulus.bit_count()
        return (
            str(field) if terms <= 9 else f"GF(2^{field.degree}), with a modulus of {terms} terms"
        )

    def description(self) -> str:
        degree, modulus = self.field.degree, gf2x.to_text(self.field.modulus)
        return f"GF(2^{degree}), a field of {degree} bits, with the modulus {_abridged(modulus)}"

    def element_size(self) -> int:
        return element_size(self.field.degree)

    def wide_size(self) -> int:
        return wide_size(self.field.degree)

    def gains_from(self) -> Collection[Capability]:
        return Capability.CARRYLESS_PRODUCTS, Capability.BIT_MATRICES

    def _field_on(self, target: Target, chooser: Chooser) -> Field:
        kind = ShortBinaryField if has_lanes(self.field) else PackedField
        return kind(self.field, target, chooser)

    def derivation(self) -> Sequence[str]:
        field = self.field
        tail = gf2x.to_text(field.modulus ^ field.order)
        return [f"The reduction follows from x^{field.degree} = {tail}.", *cheapest_moduli(field)]

    def usual_comparisons(self) -> Sequence[str]:
        return ("reduction=montgomery",)

    def known_answer(self) -> dict[str, bytes]:
        field = self.field
        a, b = (pow(base, 3 * field.degree + 1, field.order + 1) % field.order for base in (3, 5))
        elements = {"a": a, "b": b, "product": field.mul(a, b)}
        values = {name: self._number(element) for name, element in elements.items()}
        values["tail"] = field.modulus ^ field.order
        return {name: v.to_bytes(ceil_div(field.degree, 8), "little") for name, v in values.items()}


def tonelli_shanks_rule(order: int, what: str) -> str:
    """Names the square root of a that Tonelli and Shanks find in a field of this order."""
    if order % 4 == 3:
        return f"a^((q + 1) / 4), where q is {what}."
    return (
        f"a^((t + 1) / 2) z^(t e). Here {what} is 2^{trailing_zeros(order - 1)} t + 1, z is the "
        "non-square with the least encoding, and e is the least exponent, from 0 up, that "
        "makes it a root."
    )


class Odd(Representation):
    """What every odd characteristic shares."""

    templates = "field/odd"
    not_square = NOT_SQUARE

    def __init__(self, field: OddField, tower: TowerBasis | None = None) -> None:
        super().__init__(tower)
        self.field = field

    def title(self) -> str:
        return str(self.field)

    def description(self) -> str:
        field, p = self.field, self.field.characteristic
        size = f"a field of {(field.order - 1).bit_length()} bits"
        if field.degree == 1:
            return f"{field.name}, {size}, with the prime modulus p = {p}"
        modulus = _abridged(to_text(field.modulus))
        return f"{field.name}, {size}, with p = {p} and the modulus {modulus}"

    def square_root_rule(self) -> str:
        """Says which of the two roots comes back, for the header."""
        return tonelli_shanks_rule(self.field.order, "the field's order")

    def known_answer(self) -> dict[str, bytes]:
        """`middle` has the coefficients of greatest magnitude, if they are kept signed."""
        field = self.field
        p, n = field.characteristic, field.degree
        a, b = (
            field.element((base + i) ** 7 * (p * base // 11 + i) + 1 for i in range(n))
            for base in (3, 5)
        )
        top, middle = field.order - 1, field.order // 2
        values = {
            **{"a": a, "b": b, "product": field.mul(a, b), "non_square": field.non_square()},
            **{"top": top, "top_squared": field.sqr(top)},
            **{"middle": middle, "middle_squared": field.sqr(middle)},
            "largest_word": (2**64 - 1) % p,
            "inverse_radix": pow(2, -64 * ceil_div(p.bit_length(), 64), p),
        }
        return {name: field.encode(self._number(value)) for name, value in values.items()}
