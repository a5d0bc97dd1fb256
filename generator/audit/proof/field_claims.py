"""Chooses the claim for an operation of a field: from its callees' contracts, or else directly."""

from ... import contracts
from ...algebra.binary_field import BinaryField
from ...algebra.odd_field import OddField
from .array_claims import MakeElements
from .array_tests import conversion_claim, replacement_claim
from .bases import tower_basis
from .batches import inversion_claim
from .binary_field import binary_elements, binary_field_claim
from .binary_layout import BinaryLayout, layout_of
from .claims import Claim, Sample, Subject
from .division_steps import inverse_claim, trusted_bound
from .element_claims import element_claim, frobenius_claim
from .elements import HeldField
from .executor import CalleeError, Program, UnprovedError
from .large_field import large_elements, large_field_claim, large_sum_claim
from .large_layout import LargeLayout
from .small_field import SmallLayout, small_elements, small_field_claim, small_layout
from .statements import FieldContract, operation_of
from .wide_sums import has_kernel, has_wide_elements, wide_claim


def held_field(subject: Subject, field: BinaryField | OddField, is_base: bool = False) -> HeldField:
    """Returns the field as the subject's target holds it, or with `is_base` its coefficients."""
    if isinstance(field, BinaryField):
        bits = layout_of(field.modulus, subject.reference, tower_basis(subject))
        return HeldField(2, field.degree, bits, bits.size)
    p, degree = field.characteristic, 1 if is_base else field.degree
    if subject.layout is None:
        if p >= 2**15:
            raise UnprovedError("the library has no from_bytes, which states the layout")
        digits = small_layout(field, subject)
        return HeldField(p, degree, digits, digits.size)
    size, stride = (
        [subject.layout.stride] * 2 if is_base else (subject.element_size, subject.stride)
    )
    layout = LargeLayout.of(p, degree, subject.layout, size)
    if subject.layout.in_tower and not is_base:
        layout = layout._replace(tower=tower_basis(subject))
    return HeldField(p, degree, layout, stride, is_base)


def elements_of(subject: Subject, field: HeldField, contract: FieldContract) -> MakeElements:
    """Chooses the domain that follows inline arithmetic on arrays."""
    if isinstance(field.layout, BinaryLayout):
        return binary_elements(field.layout)
    if isinstance(field.layout, SmallLayout):
        return small_elements(subject, field.layout, contract)
    assert isinstance(field.layout, LargeLayout)
    return large_elements(subject, field.layout, contract)


def field_claim(subject: Subject, contract: FieldContract) -> Claim | None:
    held = held_field(subject, contract.field, isinstance(contract, contracts.CoefficientOperation))
    return held_claim(subject, held, contract)


def held_claim(subject: Subject, held: HeldField, contract: FieldContract) -> Claim | None:
    layout, operation = held.layout, operation_of(contract)
    has_one_form = not (isinstance(layout, LargeLayout) and layout.digits.limits)
    if operation == "replace_zeros":
        return replacement_claim(subject, held, has_one_form)
    if operation == "from_bytes_many":
        return conversion_claim(subject, held, elements_of(subject, held, contract))
    if operation == "inv_many":
        return inversion_claim(subject, held, None)
    if operation in ("mul_wide", "reduce") and (held.p > 2 or subject.parts):
        return _wide_claim(subject, held, contract)
    if isinstance(layout, BinaryLayout):
        direct = binary_field_claim(subject, layout, contract)
        if operation == "reduce":  # whose operand is no element
            return direct
    elif isinstance(layout, SmallLayout):
        direct = small_field_claim(subject, layout, contract)
    else:
        assert isinstance(layout, LargeLayout)
        direct = large_field_claim(subject, layout, contract)
        if operation == "inv":
            whole = _either(element_claim(subject, held, operation), direct)
            claim = whole if whole and layout.degree > 1 else inverse_claim(subject, layout)
            return claim._replace(statement=f"{claim.statement}, {trusted_bound(layout.p)}")
        if operation == "equal" and not has_one_form:  # equal elements may differ in their bytes
            return direct
    if isinstance(contract, contracts.FrobeniusPower):
        return _either(frobenius_claim(subject, held, contract.times), direct)
    return _either(element_claim(subject, held, operation), direct)


def product_sum_claim(
    subject: Subject, contract: contracts.ProductSum | contracts.PreparedFactor
) -> Claim:
    layout = held_field(subject, contract.field).layout
    assert isinstance(layout, LargeLayout)
    return large_sum_claim(subject, layout, contract)


def _wide_claim(subject: Subject, held: HeldField, contract: FieldContract) -> Claim | None:
    """Returns the claim for `mul_wide` or `reduce`, unless a P_wide is a binary polynomial."""
    if not all(has_kernel(subject.reference, name) for name in ("mul_wide", "reduce")):
        return None  # a scheme may use one of them alone
    if not has_wide_elements(subject):
        return wide_claim(subject, elements_of(subject, held, contract), held)
    if operation_of(contract) == "reduce":
        return element_claim(subject, held, "reduce")
    return field_claim(subject, contracts.FieldOperation("mul", contract.field))


def batch_claim(subject: Subject, contract: contracts.BatchInversion) -> Claim:
    return inversion_claim(subject, held_field(subject, contract.field), contract)


def _either(first: Claim | None, second: Claim | None) -> Claim | None:
    """Joins two ways to prove one statement. The first must give up quickly."""
    if first is None or second is None:
        return first or second

    def prove(program: Program, sample: Sample) -> None:
        if sample is None:
            try:
                return first.prove(program, sample)
            except CalleeError:
                raise
            except UnprovedError:
                pass
        return second.prove(program, sample)

    return first._replace(prove=prove, shortcut=second.shortcut)
