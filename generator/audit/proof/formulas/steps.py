"""Proves that a slice of straight code is one step, for all its operands and in every lane."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial, reduce
from itertools import groupby
from typing import Any, NamedTuple

from ....algebra.formula import Algebra, Step
from ....algebra.odd_field import OddField
from ....contracts import FieldOperation, HeldForm
from ....ir import W64, Node
from ..bases import whole_sum
from ..binary_layout import BinaryLayout
from ..bit_cases import BitCase
from ..cases import remainders
from ..elements import HeldField
from ..exact import form_of
from ..executor import Region, UnprovedError, WrongError
from ..forms import residue_product, residue_sum
from ..lanes import lane
from ..large_layout import LargeCase, LargeLayout
from ..polynomials import Bits, add
from ..quadratics import Quadratic, linear_sum
from ..small_field import SmallCase, SmallLayout
from ..statements import Extension
from .slices import Slice

_Polynomial = Any  # an element, as a domain has it in terms of its unknowns


class Place(NamedTuple):
    """Says how a step finds an operand or leaves its result, in values of these sizes.

    The layout is a `MemoryLayout`, or "constant" for an operand that is just that `number`. For
    limbs that are "saved", `number` is their bound.
    """

    layout: str
    sizes: tuple[int, ...] = ()
    number: int = 0


class _Elements(ABC):
    """Makes unknown elements in the domain `case`, and computes with them."""

    case: Any

    @abstractmethod
    def unknown(self) -> tuple[_Polynomial, Any]:
        """Returns any element, and its bytes as a P_elem."""

    @abstractmethod
    def constant(self, value: int) -> _Polynomial: ...

    @abstractmethod
    def sum(self, terms: Sequence[tuple[int, _Polynomial]]) -> _Polynomial: ...

    @abstractmethod
    def product(self, a: _Polynomial, b: _Polynomial) -> _Polynomial: ...

    @abstractmethod
    def expect(self, memory: Region, element: _Polynomial) -> None:
        """Checks that some memory is this P_elem."""

    def result(self, step: Step, operands: Sequence[_Polynomial]) -> _Polynomial:
        if step.op == "sum":
            return self.sum([(factor, operands[a]) for factor, a in step.terms])
        return self.sum([(1, self.product(operands[a], operands[b])) for a, b in step.pairs])


class _Binary(_Elements):
    def __init__(self, layout: BinaryLayout, in_words: bool) -> None:
        self.case, self.layout, self._in_words = BitCase(None), layout, in_words

    def unknown(self) -> tuple[Bits, Any]:
        digits = self.case.unknowns(self.layout.degree, self._in_words)
        return digits, self.case.compact(self.layout.placed(digits))

    def constant(self, value: int) -> Bits:
        return self.layout.to_digits([(value >> i) & 1 for i in range(self.layout.degree)])

    def sum(self, terms: Sequence[tuple[int, Bits]]) -> Bits:
        return reduce(add, (a for factor, a in terms if factor % 2), [0] * self.layout.degree)

    def product(self, a: Bits, b: Bits) -> Bits:
        return self.layout.dot(self.case, [(a, b)])

    def expect(self, memory: Region, element: Bits) -> None:
        self.case.expect(memory, self.layout.placed(element))


class _Odd(_Elements):
    """An element is a list of coefficients."""

    field: OddField
    extension: Extension[Any]

    def sum(self, terms: Sequence[tuple[int, _Polynomial]]) -> _Polynomial:
        total, degree = self.extension.total, self.field.degree
        return [total([(factor, a[i]) for factor, a in terms]) for i in range(degree)]

    def product(self, a: _Polynomial, b: _Polynomial) -> _Polynomial:
        return self.extension.result(FieldOperation("mul", self.field), [a, b])


class _Small(_Odd):
    def __init__(self, field: OddField, layout: SmallLayout) -> None:
        self.field, self.layout, self.case, p = field, layout, SmallCase(layout.p, None), layout.p
        self.extension = Extension(
            p, field.modulus, partial(residue_sum, p=p), partial(residue_product, p=p)
        )

    def unknown(self) -> tuple[_Polynomial, Any]:
        (element,), memory = self.case.inputs("a", self.layout, 1)
        return element, memory.read(self.case, 0, memory.size, memory.size)

    def constant(self, value: int) -> _Polynomial:
        return [{(): c} if c else {} for c in self.field.coefficients(value)]

    def expect(self, memory: Region, element: _Polynomial) -> None:
        self.case.expect(memory, self.layout, [element])


class _LargeCase(LargeCase):
    def apply(self, node: Node, args: list[Any]) -> Any:
        """Bounds a limb before it is scaled, since the top of a difference is not negative."""
        is_scaled = node.op in ("shl", "mul") and node.type == W64 and self.layout.digits.count > 1
        if is_scaled and isinstance(args[0], list):
            word = self.gather([(lane(0, 64, self.natural(args[0], 0, 64)), 0, 8)], 8)
            args = [word, *args[1:]]
        return super().apply(node, args)


class _Large(_Odd):
    """Each coefficient is times the radix."""

    def __init__(self, field: OddField, layout: LargeLayout) -> None:
        self.field, self.layout, self.case = field, layout, _LargeCase(layout, None)
        self.extension = Extension(
            layout.p, field.modulus, linear_sum, Quadratic.times, layout.tower
        )

    def unknown(self) -> tuple[_Polynomial, Any]:
        return self.case.element(self.layout)  # type: ignore[no-any-return]

    def constant(self, value: int) -> _Polynomial:
        radix, p = self.layout.digits.radix, self.layout.p
        digits, tower = self.field.coefficients(value), self.layout.tower
        held = tower.from_flat(digits, whole_sum) if tower else digits
        return [form_of(c * radix % p) for c in held]

    def product(self, a: _Polynomial, b: _Polynomial) -> _Polynomial:
        return self.sum([(pow(self.layout.digits.radix, -1, self.layout.p), super().product(a, b))])

    def expect(self, memory: Region, element: _Polynomial) -> None:
        self.case.expect(memory, self.layout, element)

    def expect_in_words(self, memory: Region, sources: Sequence[int], element: _Polynomial) -> bool:
        """Checks an element if each coefficient of 4 bytes is alone in a word. Tells if it is."""
        degree, digits = self.layout.degree, self.layout.digits
        alone = [byte for i in range(degree) for byte in (*self._bytes_of(i), -1, -1, -1, -1)]
        if digits.count > 1 or digits.limits or list(sources) != alone or memory.size != 8 * degree:
            return False
        wide = replace(digits, digit_bytes=8, stride=8, digit_stride=8, base=2**64)
        self.case.expect(memory, self.layout._replace(digits=wide, size=memory.size), element)
        return True

    def _bytes_of(self, coefficient: int) -> range:
        start = self.layout.places(coefficient)[0]
        return range(start, start + self.layout.digits.digit_bytes)

    def unknown_limbs(self, bound: int, count: int, bits: int) -> tuple[_Polynomial, list[Any]]:
        rest = whole = self.case.given(0, bound)
        limbs = []
        for _ in range(count - 1):
            limb, rest = self.case.split(rest, bits)
            limbs.append(limb)
        words = [self.case.gather([(lane(0, 64, limb), 0, 8)], 8) for limb in (*limbs, rest)]
        return [form_of(whole)], words

    def bound_of_limbs(self, words: Sequence[Any], bits: int, element: _Polynomial) -> int:
        """Checks that limbs are a number that equals the element modulo p, and bounds it."""
        case, (expected,) = self.case, element
        lower = [case.natural(word, 0, 64) for word in words[:-1]]
        if any(case.tighten(limb)[1] >> bits for limb in lower if bits < 64):
            raise UnprovedError("a limb is not found to fit its bits")
        top = case.wrapped(words[-1], 0, 64)
        whole = case.combine((1 << (bits * j), limb) for j, limb in enumerate([*lower, top]))
        least, most = case.tighten(top)
        if least >= 0 and most < 2**64 and case.are_congruent(form_of(whole), expected):
            return int(case.tighten(whole)[1])  # nothing was chosen, and the top limb did not wrap
        found = list(remainders(case, whole, bits * len(lower) + 64))
        if not found or not all(case.are_congruent(c.form, expected, c.zeros) for c in found):
            raise UnprovedError("a number is not found right modulo p")
        return max(one.high for one in found)


def _runs(sources: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """Yields the place, the source and the length of each run of bytes that moves as one."""
    for distance, run in groupby(enumerate(sources), lambda x: x[1] - x[0] if x[1] >= 0 else None):
        (at, source), *others = run
        yield at, -1 if distance is None else source, 1 + len(others)


class _Case:
    """Moves unknown elements into the values of a slice, and checks those that come out."""

    def __init__(self, elements: _Elements, field: HeldField, held: HeldForm) -> None:
        self.elements, self.domain, self.held = elements, elements.case, held
        self.size, self.stride = field.layout.size, field.stride

    def _copy(self, to: Region, at: int, source: Region, start: int, size: int) -> None:
        to.write(at, size, source.read(self.domain, start, size, size), size)

    def _limb_places(self, place: Place, i: int) -> range:
        if not isinstance(self.elements, _Large) or self.elements.field.degree > 1:
            raise UnprovedError("only the elements of a large prime have limbs")
        return range(8 * i, sum(place.sizes), 8 * self.held.width)

    def operand(self, place: Place) -> tuple[list[_Polynomial], list[Any]]:
        """Returns an operand in each lane, and its values."""
        held, elements, width = self.held, self.elements, self.held.width
        if place.layout == "constant":
            return [elements.constant(place.number)] * width, []
        memory, lanes = Region("a", max(sum(place.sizes), width * self.stride)), []
        for i in range(1 if place.layout == "repeated" else width):
            if place.layout == "saved" and held.limb_bits:
                starts = self._limb_places(place, i)
                assert isinstance(elements, _Large)
                element, words = elements.unknown_limbs(place.number, len(starts), held.limb_bits)
                for start, word in zip(starts, words, strict=True):
                    memory.write(start, 8, word, 8)
            else:
                element, value = elements.unknown()
                memory.write(i * self.stride, self.size, value, self.size)
            lanes.append(element)
        if place.layout == "saved" and not held.limb_bits:
            plain, memory = memory, Region("a", held.size, 0)
            for at, source, size in _runs(held.sources):
                if source >= 0:
                    self._copy(memory, at, plain, source, size)
        values = [memory.read(self.domain, at, size, size) for at, size in _spans(place)]
        return lanes * (width // len(lanes)), values

    def _as_plain(self, memory: Region) -> Region:
        sources = [source for source in self.held.sources if source >= 0]
        if len(set(sources)) < len(sources) or len(self.held.sources) != memory.size:
            raise UnprovedError("its values are not each byte of the elements once")
        plain = Region("r", self.held.width * self.stride, 0)
        for at, source, size in _runs(self.held.sources):
            if source >= 0:
                self._copy(plain, source, memory, at, size)
            elif memory.read(self.domain, at, size, size) != 0:
                raise UnprovedError("the unused bytes of a value are not found to be zero")
        return plain

    def expect(self, place: Place, values: Sequence[Any], lanes: Sequence[_Polynomial]) -> int:
        """Checks a result. Returns its bound if it is in limbs."""
        memory, elements, bound = Region("r", sum(place.sizes)), self.elements, 0
        for (at, size), value in zip(_spans(place), values, strict=True):
            memory.write(at, size, value, size)
        if place.layout == "saved" and not self.held.limb_bits:
            large = elements if isinstance(elements, _Large) and len(lanes) == 1 else None
            if large and large.expect_in_words(memory, self.held.sources, lanes[0]):
                return 0
            memory = self._as_plain(memory)
        for i, element in enumerate(lanes):
            if place.layout == "saved" and self.held.limb_bits:
                words = [memory.read(self.domain, at, 8, 8) for at in self._limb_places(place, i)]
                assert isinstance(elements, _Large)
                bound = max(bound, elements.bound_of_limbs(words, self.held.limb_bits, element))
            else:
                one = Region("r", self.size)
                self._copy(one, 0, memory, i * self.stride, self.size)
                elements.expect(one, element)
        return bound


def _spans(place: Place) -> Iterator[tuple[int, int]]:
    at = 0
    for size in place.sizes:
        yield at, size
        at += size


def _ways(algebra: Algebra, field: HeldField) -> Iterator[_Elements]:
    """Yields the domains to try. Code may multiply binary elements by words or bit by bit."""
    layout = field.layout
    if isinstance(layout, BinaryLayout):
        for in_words in (True, False) if layout.is_scaled else (False,):
            yield _Binary(layout, in_words)
    elif isinstance(algebra, OddField) and isinstance(layout, SmallLayout):
        yield _Small(algebra, layout)
    elif isinstance(algebra, OddField) and isinstance(layout, LargeLayout):
        yield _Large(algebra, layout)


@lru_cache(maxsize=1024)
def prove_step(
    algebra: Algebra,
    field: HeldField,
    held: HeldForm,
    code: Slice,
    step: Step,
    operands: tuple[Place, ...],
    result: Place,
) -> int:
    """Proves a sum or a sum of products, whose operands number those here. Returns its bound."""
    why = ""
    for elements in _ways(algebra, field):
        case = _Case(elements, field, held)
        given = [case.operand(place) for place in operands]
        lanes = [elements.result(step, own) for own in zip(*(one for one, _ in given), strict=True)]
        found = code.replayed(case.domain, [value for _, values in given for value in values])
        try:
            return case.expect(result, found, lanes)
        except (UnprovedError, WrongError) as error:  # the fault may be in the marks
            why = why or str(error)
    raise UnprovedError(why)
