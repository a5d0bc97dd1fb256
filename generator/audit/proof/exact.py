"""Follows whole numbers as exact polynomials in bounded unknowns, for a large prime.

A remainder by 2^k is a new unknown, and the quotient is the dividend less that, over 2^k. So
carries cancel when words are added up again, a bound on the whole sees through them, and every
number has a value modulo an odd p. A choice by a carry is a new unknown too, which `cases.py`
takes apart.
"""

from __future__ import annotations

import heapq
import random
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from weakref import WeakValueDictionary

from ...algebra.integers import ceil_div
from ...ir.program import as_signed
from .quadratics import Quadratic, Ranges, linear_sum

_LONGEST_TRACE = 20_000  # steps back from a number, in search of a simple remainder
_LONGEST_RETREAT = 1000  # steps back from a number, in search of better bounds
_EXACT = 1 << 30  # the bits of a congruence that is an equality


class Number:
    """A number that depends on the inputs. It lies from `low` to `high`.

    `samples` are its values for two inputs. They only tell which arguments are worth trying.
    `choice` gives its value either way, if it depends on one carry and nothing else.
    `decision` is the latest carry by which anything in it was chosen.
    """

    __slots__ = (
        "__weakref__", "choice", "decision", "form", "high", "is_tight", "low", "samples",
        "serial", "signed", "splits",
    )  # fmt: skip

    def __init__(self, serial: int, form: Quadratic, low: int, high: int, samples: Pair) -> None:
        self.serial, self.form, self.samples = serial, form, samples
        self.low, self.high, self.is_tight = low, high, False
        self.splits: dict[int, tuple[Whole, Whole]] = {}
        self.signed: dict[int, Whole] = {}
        self.choice: CarryChoice | None = None
        self.decision = 0


Whole = Number | int
Pair = tuple[int, int]


class CarryChoice(NamedTuple):
    """A carry is a number with two values. This is `if_low` for the lower, else `if_high`."""

    carry: Number
    if_low: Whole
    if_high: Whole


class RemainderOf(NamedTuple):
    dividend: Quadratic
    bits: int


class _Congruence(NamedTuple):
    """A number times 2^shift is this sum of earlier ones, by serial number, modulo 2^bits."""

    terms: tuple[tuple[int, int], ...]
    constant: int
    bits: int
    shift: int = 0


def form_of(n: Whole) -> Quadratic:
    return Quadratic.constant(n) if isinstance(n, int) else n.form


def bounds_of(n: Whole) -> Pair:
    return (n, n) if isinstance(n, int) else (n.low, n.high)


def samples_of(n: Whole) -> Pair:
    return (n, n) if isinstance(n, int) else n.samples


def _may_not_carry(n: Number, bits: int) -> bool:
    """Tells whether the samples, but not the bounds, give one quotient by 2^bits."""
    return n.low >> bits != n.high >> bits and n.samples[0] >> bits == n.samples[1] >> bits


class ExactNumbers:
    def __init__(self) -> None:
        self.ranges, self.has_choices = Ranges(), False
        self.meanings: dict[
            int, CarryChoice | RemainderOf
        ] = {}  # of the unknowns that are no inputs
        self._congruences: list[_Congruence | None] = [None]
        self._bounds: list[Pair] = [(0, 0)]  # by serial number too
        self._remainders: dict[tuple[int, int, int], Number] = {}  # by their bits and samples
        self._alive: WeakValueDictionary[int, Number] = WeakValueDictionary()
        self._kept: list[Number] = []  # short numbers, which Montgomery's multiples have in them
        self._random = random.Random(0)

    def _new(
        self, form: Quadratic, low: int, high: int, samples: Pair, how: _Congruence | None = None
    ) -> Number:
        n = Number(len(self._congruences), form, low, high, samples)
        self._congruences.append(how)
        self._bounds.append((low, high))
        self._alive[n.serial] = n
        if low >= 0 and 2**15 <= high < 2**32:
            self._kept.append(n)
        return n

    def unknown(self, low: int, high: int, samples: Pair | None = None) -> Number:
        draw = self._random.randint
        samples = samples or (draw(low, high), draw(low, high))
        n = self._new(self.ranges.unknown(low, high), low, high, samples)
        n.is_tight = True
        return n

    def tighten(self, n: Whole) -> Pair:
        """Returns a number's bounds, with those that follow from its polynomial."""
        if isinstance(n, Number) and not n.is_tight:
            self._narrow(n, *self.ranges.bounds(n.form))
            n.is_tight = True
        return bounds_of(n)

    def _narrow(self, n: Number, low: int, high: int) -> None:
        n.low, n.high = self._bounds[n.serial] = max(n.low, low), min(n.high, high)

    def _retreat(self, n: Number, bits: int) -> None:
        """Narrows a number's bounds, until its quotient by 2^bits is known if that can be.

        Each step writes the latest number in it as a sum of earlier ones. Their own bounds may be
        better than those of their polynomials, which is how a row of products is shown to fit.
        """
        factors, waiting, scale = {n.serial: 1}, [-n.serial], 0
        ends = [n.low, n.high]  # of the number times 2^scale

        def count(serial: int, sign: int) -> None:
            factor = factors.get(serial, 0)
            for i, end in enumerate(self._bounds[serial][:: 1 if factor > 0 else -1]):
                ends[i] += sign * factor * end

        found = n.low, n.high
        for _ in range(_LONGEST_RETREAT):
            if not waiting or found[0] >> bits == found[1] >> bits:
                break
            how = self._congruences[serial := -heapq.heappop(waiting)]
            if how is None or how.bits != _EXACT:
                continue
            count(serial, -1)
            factor = factors.pop(serial)
            if factor % (1 << how.shift):
                factors = {other: c << how.shift for other, c in factors.items()}
                ends, scale = [end << how.shift for end in ends], scale + how.shift
            else:
                factor >>= how.shift
            ends = [end + factor * how.constant for end in ends]
            for c, earlier in how.terms:
                if earlier not in factors:
                    heapq.heappush(waiting, -earlier)
                count(earlier, -1)
                factors[earlier] = factors.get(earlier, 0) + factor * c
                count(earlier, 1)
            found = max(found[0], ceil_div(ends[0], 1 << scale)), min(found[1], ends[1] >> scale)
        self._narrow(n, *found)

    def combine(self, parts: Iterable[tuple[int, Whole]], constant: int = 0) -> Whole:
        """Returns the constant plus the sum of factor times number."""
        terms: list[tuple[int, Number]] = []
        for factor, n in parts:
            if isinstance(n, int):
                constant += factor * n
            elif factor:
                terms.append((factor, n))
        if not terms:
            return constant
        if len(terms) == 1 and terms[0][0] == 1 and not constant:
            return terms[0][1]
        low = high = first = second = constant
        for c, n in terms:
            low += c * (n.low if c > 0 else n.high)
            high += c * (n.high if c > 0 else n.low)
            first, second = first + c * n.samples[0], second + c * n.samples[1]
        form = linear_sum([(c, n.form) for c, n in terms], constant)
        how = _Congruence(tuple([(c, n.serial) for c, n in terms]), constant, _EXACT)
        result = self._new(form, low, high, (first, second), how)
        result.decision = max([n.decision for _, n in terms])
        if len(terms) == 1 and (two := self.two_values(terms[0][1])):
            result.choice = CarryChoice(
                two[0], *(terms[0][0] * value + constant for value in two[1:])
            )
        return result

    def multiply(self, a: Whole, b: Whole) -> Whole:
        if isinstance(a, int):
            return self.combine([(a, b)])
        if isinstance(b, int):
            return self.combine([(b, a)])
        ends = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
        samples = a.samples[0] * b.samples[0], a.samples[1] * b.samples[1]
        if a.form.degree + b.form.degree > 2:
            return self.unknown(min(ends), max(ends), samples)
        return self._new(a.form.times(b.form), min(ends), max(ends), samples)

    # Choices.

    def two_values(self, n: Whole) -> tuple[Number, int, int] | None:
        """Returns the carry that decides a number, and the constant that it is either way."""
        if isinstance(n, int):
            return None
        if n.choice and isinstance(n.choice.if_low, int) and isinstance(n.choice.if_high, int):
            return n.choice.carry, n.choice.if_low, n.choice.if_high
        return (n, n.low, n.high) if n.high == n.low + 1 else None

    def choose(self, carry: Number, if_low: Whole, if_high: Whole) -> Whole:
        if if_low == if_high:
            return if_low
        (a, b), (c, d) = bounds_of(if_low), bounds_of(if_high)
        first, second = (
            samples_of(if_low if carry.samples[i] == carry.low else if_high)[i] for i in (0, 1)
        )
        n = self.unknown(min(a, c), max(b, d), (first, second))
        n.choice = self.meanings[self.ranges.latest] = CarryChoice(carry, if_low, if_high)
        n.decision, self.has_choices = carry.serial, True
        return n

    def bounds_in_case(self, n: Whole, decided: Mapping[Number, int]) -> Pair:
        """Returns the bounds of a sum from those of its terms, where carries have these values."""
        how = None if isinstance(n, int) else self._congruences[n.serial]
        if how is None or how[2:] != (_EXACT, 0):
            return bounds_of(n)
        low = high = how.constant
        for c, serial in how.terms:
            ends, term = self._bounds[serial], self._alive.get(serial)
            if term and term.choice and (carry := term.choice.carry) in decided:
                ends = bounds_of(
                    term.choice.if_low if decided[carry] == carry.low else term.choice.if_high
                )
            low, high = low + min(c * end for end in ends), high + max(c * end for end in ends)
        return low, high

    # Division by powers of two.

    def unsigned(self, n: Whole, bits: int) -> Whole:
        if isinstance(n, Number) and bits not in n.splits and _may_not_carry(n, bits):
            self.tighten(n)
            self._retreat(n, bits)
        return self.split(n, bits)[0]

    def signed(self, n: Whole, bits: int) -> Whole:
        half = 1 << (bits - 1)
        if isinstance(n, int):
            return as_signed(n, bits)
        if not (-half <= n.low and n.high < half) and all(-half <= one < half for one in n.samples):
            self.tighten(n)
        if -half <= n.low and n.high < half:
            return n
        if bits not in n.signed:
            biased = self.unsigned(self.combine([(1, n)], half), bits)
            n.signed[bits] = self.combine([(1, biased)], -half)
        return n.signed[bits]

    def split(self, n: Whole, bits: int) -> tuple[Whole, Whole]:
        """Returns the remainder by 2^bits, and the quotient."""
        if isinstance(n, int):
            return n & ((1 << bits) - 1), n >> bits
        if bits in n.splits:
            return n.splits[bits]
        if (found := self._within_one_step(n, bits)) is not None:
            return found
        n.splits[bits] = self._split(n, bits)
        return n.splits[bits]

    def _within_one_step(self, n: Number, bits: int) -> tuple[Whole, int] | None:
        """Splits a number whose quotient is always the same."""
        if _may_not_carry(n, bits):
            self.tighten(n)
        quotient = n.low >> bits
        if quotient != n.high >> bits:
            return None
        return self.combine([(1, n.low if n.low == n.high else n)], -(quotient << bits)), quotient

    def _split(self, n: Number, bits: int) -> tuple[Whole, Whole]:
        if two := self.two_values(n):
            carry, (a, b), (c, d) = two[0], divmod(two[1], 1 << bits), divmod(two[2], 1 << bits)
            low = self.combine([(d - b, carry)], b - (d - b) * carry.low)
            return low, self.combine([(c - a, carry)], a - (c - a) * carry.low)
        if (
            (moved := self._moved_from(n))
            and moved[1] % (1 << bits) == 0
            and bits in moved[0].splits
        ):
            low, top = moved[0].splits[bits]
            return low, self.combine([(1, top)], moved[1] >> bits)
        if higher := [other for other in n.splits if other > bits]:
            low, top = n.splits[min(higher)]
            bottom, middle = self.split(low, bits)
            return bottom, self.combine([(1, middle), (1 << (min(higher) - bits), top)])
        if n.splits:
            low, top = n.splits[max(n.splits)]
            middle, quotient = self.split(top, bits - max(n.splits))
            return self.combine([(1, low), (1 << max(n.splits), middle)]), quotient
        rest, (first, second) = self._simple_remainder(n, bits), n.samples
        if rest is None:
            rest = self._earlier_remainder(n, bits)
        if rest is None:
            rest = self.unknown(0, (1 << bits) - 1, (first % (1 << bits), second % (1 << bits)))
            self._remainders[bits, *rest.samples] = rest
            rest.decision = n.decision
            self._congruences[rest.serial] = _Congruence(((1, n.serial),), 0, bits)
            self.meanings[self.ranges.latest] = RemainderOf(n.form, bits)
        form = linear_sum([(1, n.form), (-1, form_of(rest))]).over(bits)
        least, most = bounds_of(rest)
        low, high = ceil_div(n.low - most, 1 << bits), (n.high - least) >> bits
        if isinstance(rest, int):
            how = _Congruence(((1, n.serial),), -rest, _EXACT, bits)
        else:
            how = _Congruence(((1, n.serial), (-1, rest.serial)), 0, _EXACT, bits)
        quotient = self._new(form, low, high, (first >> bits, second >> bits), how)
        quotient.decision = n.decision
        return rest, quotient

    def _moved_from(self, n: Number) -> tuple[Number, int] | None:
        """Returns an earlier number and a constant, if this is their sum."""
        how = self._congruences[n.serial]
        if how is None or how[2:] != (_EXACT, 0) or [c for c, _ in how.terms] != [1]:
            return None
        earlier = self._alive.get(how.terms[0][1])
        return (earlier, how.constant) if earlier else None

    def _earlier_remainder(self, n: Number, bits: int) -> Whole | None:
        """Returns a remainder that another number has too, or whose complement it has."""
        ones = (1 << bits) - 1
        for sign, offset in ((1, 0), (-1, ones)):
            first, second = ((sign * sample + offset) & ones for sample in n.samples)
            if earlier := self._remainders.get((bits, first, second)):
                rest = self.combine([(sign, earlier)], offset)
                difference = self.combine([(1, n), (-1, rest)])
                if isinstance(difference, Number) and self._simple_remainder(difference, bits) == 0:
                    return rest
        return None

    def _simple_remainder(self, n: Number, bits: int) -> Whole | None:
        """Returns a remainder that is constant, or that follows from one earlier number."""
        unit = 1 << bits
        rest = n.samples[0] % unit
        if n.samples[1] % unit == rest and linear_sum([(1, n.form)], -rest).is_multiple_of(unit):
            return rest
        factors, constant, waiting = {n.serial: 1}, 0, [-n.serial]
        for _ in range(_LONGEST_TRACE):
            if not factors:
                return constant % unit
            serial = -heapq.heappop(waiting)
            if serial not in factors:
                continue
            factor = factors.pop(serial)
            if not factors and serial != n.serial and (only := self._alive.get(serial)):
                factor = -as_signed(-factor, bits)
                if abs(factor * (only.samples[0] - only.samples[1])) < unit:
                    same = self.combine([(factor, only)], constant)
                    if isinstance(same, Number) and (found := self._within_one_step(same, bits)):
                        return found[0]
            how = self._congruences[serial]
            if how is None or how.shift or (how.bits < bits and factor % (unit >> how.bits)):
                return None
            constant += factor * how.constant
            for c, earlier in how.terms:
                if total := (factors.pop(earlier, 0) + factor * c) % unit:
                    factors[earlier] = total
                    heapq.heappush(waiting, -earlier)
        return None
