"""Proves the kernels of the subfield below a tower's top level, as those of any flat field.

Their operands are the lowest part of an element. That part is first shown to hold the subfield:
its basis is the powers of a root of the subfield's modulus. So an element that lies in the
subfield is its lowest part and zeros, and a kernel on that part does the same in the whole field.
"""

from collections.abc import Callable, Sequence
from typing import Any

from ...algebra import bitmatrix
from ...algebra.binary_field import BinaryField
from ...algebra.levels import digits
from ...algebra.odd_field import OddField
from ...contracts import InSubfield, PartLayout
from ...ir import Contract
from .binary_layout import BinaryLayout
from .claims import Claim, ContractError, Subject
from .elements import ElementDomain, HeldField
from .executor import Executor, Program
from .field_claims import held_claim, held_field
from .polynomials import as_number
from .small_field import SmallLayout


def _modulus(field: BinaryField | OddField) -> tuple[int, ...]:
    if isinstance(field, BinaryField):
        return tuple(digits(field.modulus, 2, field.degree + 1))
    return field.modulus


def _require_subfield(contract: InSubfield, parts: PartLayout) -> None:
    below, p = contract.inner.field, contract.field.characteristic
    whole = OddField(p, _modulus(contract.field))
    if below.characteristic != p or below.degree < 2 or below.degree * parts.count != whole.degree:
        raise ContractError("its field has not the size of a part")
    powers, value = [whole.pow(parts.basis[1], i) for i in range(below.degree + 1)], 0
    for c, power in zip(_modulus(below), powers, strict=True):
        value = whole.add(value, whole.mul(c, power))
    if value or tuple(powers[:-1]) != parts.basis[: below.degree]:
        raise ContractError("the lowest part does not hold its field")


def _lowest_part(whole: HeldField, below: BinaryField | OddField, parts: PartLayout) -> HeldField:
    layout, degree, size = whole.layout, below.degree, parts.stride
    if isinstance(layout, SmallLayout):
        return HeldField(whole.p, degree, SmallLayout(whole.p, degree, layout.width, size), size)
    assert isinstance(layout, BinaryLayout) and isinstance(below, BinaryField)
    plain = (digits(element, 2, whole.degree) for element in parts.basis[:degree])
    stored = [as_number(layout.placed(layout.to_digits(bits))) for bits in plain]
    if max(stored) >> (8 * size):
        raise ContractError("its field is not held in the lowest part")
    images = tuple(bitmatrix.transpose(stored, 8 * size))
    return HeldField(2, degree, BinaryLayout(below.modulus, images), size)


def part_claim(subject: Subject, contract: InSubfield) -> Claim | None:
    below, parts = contract.inner.field, subject.parts
    if parts is None:
        raise ContractError("an element is not held in parts")
    _require_subfield(contract, parts)
    held = _lowest_part(held_field(subject, contract.field), below, parts)
    claim = held_claim(subject, held, contract.inner)
    if claim is None:
        return None
    prove, shortcut = claim.prove, claim.shortcut

    def inner(find: Callable[[str], Contract | None]) -> Callable[[str], Contract | None]:
        """Shows the proof the contracts about this subfield, and no others."""

        def unwrapped(name: str) -> Contract | None:
            found = find(name)
            return (
                found.inner
                if isinstance(found, InSubfield) and found.inner.field == below
                else None
            )

        return unwrapped

    def inside(whole: Program) -> Program:
        return Program(whole.kernel, whole.shortcut, inner(whole.lemma), inner(whole.contract))

    def on_bits(executor: Executor, args: Sequence[Any]) -> bool:
        """A part of a whole element has no bits that a shortcut could map."""
        is_whole = isinstance(executor.domain, ElementDomain)
        return shortcut is not None and not is_whole and shortcut(executor, args)

    return claim._replace(
        shortcut=shortcut and on_bits,
        statement=f"{claim.statement}, in the subfield",
        prove=lambda program, sample: prove(inside(program), sample),
    )
