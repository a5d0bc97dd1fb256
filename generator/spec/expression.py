"""A parser for the formulas in specs. Nothing in them is ever run as code.

    sum     = product {("+" | "-") product} | atom "<<" atom
    product = signed {["*" | "/"] signed}
    signed  = {"+" | "-"} atom ["^" signed]
    atom    = number | letter | "(" sum ")"

The parser computes as it reads, in a ring that the caller gives; exponents are always integers.
A ring refuses a result that is too large before it computes it. Only in a field may a formula
divide, or have a negative exponent, and only there do names keep their letter case.
"""

from __future__ import annotations

import re
import unicodedata
from typing import Any, Protocol, TypeVar

from .messages import show

MAX_DEPTH = 32
MAX_INTEGER_BITS = 16384

T = TypeVar("T")

_SUPERSCRIPT_DIGITS = "\u2070\u00b9\u00b2\u00b3\u2074\u2075\u2076\u2077\u2078\u2079"
NAME = rf"[^\W\d{_SUPERSCRIPT_DIGITS}][^\W{_SUPERSCRIPT_DIGITS}]*"  # in a field's formula

_NUMBER = r"(?i:0x[0-9a-f][0-9a-f_]*|0b[01][01_]*|0o[0-7][0-7_]*)|[0-9][0-9_]*"
_TOKEN = re.compile(rf"{_NUMBER}|[a-z][a-z0-9_]*|\*\*|<<|\S")
_FIELD_TOKEN = re.compile(rf"{_NUMBER}|{NAME}|\*\*|<<|\S")
_PLAIN_DIGITS = str.maketrans(_SUPERSCRIPT_DIGITS, "0123456789")
_PLAIN_SIGNS = str.maketrans(
    "\u2212\u2013\u2010\u2011\u00d7\u00b7\u22c5\u2219\u2217\u02c6\u2295{}", "----*****^+()"
)
_SUPERSCRIPT = re.compile(f"[{_SUPERSCRIPT_DIGITS}]+")
# A number follows a power without a star in 2^{4}3, and in 2^216 3^137 if it has an exponent too.
_POWER_BEFORE_NUMBER = re.compile(
    r"\^(?:\{[0-9]++\}(?=[0-9])|(?:\{[0-9]++\}|\([0-9]++\)|[0-9]++\s)(?=\s*+[0-9]++\^))"
)
_BIT_PATTERN_PREFIXES = ("0x", "0b", "0o")
_END = ""
_AMBIGUOUS_SHIFT = (
    'languages differ on what "<<" takes in; put the shift in parentheses, as in "(1 << 61) - 1"'
)


class ExpressionError(Exception):
    """A formula is malformed or past a limit. The caller adds the file and the key."""


class Ring(Protocol[T]):
    """Gives a formula its meaning."""

    def number(self, value: int) -> T: ...
    def bit_pattern(self, value: int) -> T:
        """Returns the value of a number that is written with 0x, 0b or 0o."""

    def variable(self, name: str) -> T: ...
    def add(self, a: T, b: T) -> T: ...
    def negate(self, a: T) -> T: ...
    def multiply(self, a: T, b: T) -> T: ...
    def power(self, a: T, exponent: int) -> T: ...


class FieldRing(Ring[T], Protocol[T]):
    def invert(self, a: T) -> T: ...


class Integers:
    """The integers of up to MAX_INTEGER_BITS bits."""

    def number(self, value: int) -> int:
        self.check_bits(value.bit_length())
        return value

    def bit_pattern(self, value: int) -> int:
        return self.number(value)

    def variable(self, name: str) -> int:
        raise ExpressionError(f"{show(name)} stands where a number should")

    def add(self, a: int, b: int) -> int:
        return self.number(a + b)

    def negate(self, a: int) -> int:
        return -a

    def multiply(self, a: int, b: int) -> int:
        return self.number(a * b)

    def power(self, a: int, exponent: int) -> int:
        self.check_bits((a.bit_length() - 1) * exponent)
        return self.number(a**exponent)

    @staticmethod
    def check_bits(bits: int) -> None:
        if bits > MAX_INTEGER_BITS:
            raise ExpressionError(f"a number in it is past the limit of {MAX_INTEGER_BITS} bits")


def evaluate(text: str, ring: Ring[T]) -> T:
    """Returns the value of a formula."""
    return _Parser(_tokens(text.lower(), _TOKEN)).whole(ring)


def evaluate_in_field(text: str, field: FieldRing[T]) -> T:
    """Returns the value of a formula that may divide, and whose names have a letter case."""
    return _Parser(_tokens(text.replace("\u207b\u00b9", "^-1"), _FIELD_TOKEN), field).whole(field)


def in_ascii(text: str) -> str:
    """Respells a formula for a comment in generated code. A Greek letter becomes its name."""
    text = _SUPERSCRIPT.sub(r"^\g<0>", text.replace("\u207b\u00b9", "^-1")).replace("\u2190", "=")
    plain = unicodedata.normalize("NFKC", text.translate(_PLAIN_SIGNS))
    words = (c if c.isascii() else unicodedata.name(c, "_").split()[-1].lower() for c in plain)
    return "".join(words)


def _tokens(text: str, pattern: re.Pattern[str]) -> list[str]:
    if slip := re.search(f"[{_SUPERSCRIPT_DIGITS}][0-9]++(?![{_SUPERSCRIPT_DIGITS}^])", text):
        raise ExpressionError(
            f"in {show(slip[0])}, the plain digits may be a factor or the rest of the exponent; "
            "put * before them, or write the exponent after ^"
        )
    text = _SUPERSCRIPT.sub(lambda digits: f"^({digits[0].translate(_PLAIN_DIGITS)})", text)
    text = _POWER_BEFORE_NUMBER.sub(r"\g<0>*", text).translate(_PLAIN_SIGNS)
    tokens = ("^" if token == "**" else token for token in pattern.findall(text))
    return [token.lower() if _is_number(token) else token for token in tokens]


def _is_number(token: str) -> bool:
    return token.isascii() and token[:1].isdigit()


def _number(token: str) -> int:
    digits = token.replace("_", "")
    if digits.startswith(_BIT_PATTERN_PREFIXES):
        return Integers().number(int(digits, 0))
    if len(digits) > 4000:
        raise ExpressionError("a number in it is past the limit of 4000 digits")
    return int(digits)


def _describe(token: str) -> str:
    return "the end" if token == _END else show(token)


class _Parser:
    def __init__(self, tokens: list[str], field: FieldRing[Any] | None = None) -> None:
        self._tokens, self._field = [*tokens, _END], field
        self._position = 0

    def whole(self, ring: Ring[T]) -> T:
        value = self.sum(ring, depth=0)
        self.expect(_END)
        return value

    @property
    def _is_at_name(self) -> bool:
        return self._next[:1].isalpha() or (self._field is not None and self._next[:1] == "_")

    def _inverse(self, ring: Ring[T], value: T, otherwise: str) -> T:
        if self._field is None or ring is not self._field:
            raise ExpressionError(otherwise)
        inverse: T = self._field.invert(value)
        return inverse

    @property
    def _next(self) -> str:
        return self._tokens[self._position]

    def _take(self) -> str:
        self._position += 1
        return self._tokens[self._position - 1]

    def expect(self, token: str) -> None:
        if self._next != token:
            raise self._unexpected(f"an operator or {_describe(token)}")
        self._take()

    def _unexpected(self, wanted: str) -> ExpressionError:
        place = f" after {show(self._tokens[self._position - 1])}" if self._position else ""
        return ExpressionError(f"expected {wanted}{place}, but found {_describe(self._next)}")

    def sum(self, ring: Ring[T], depth: int) -> T:
        if self._tokens[self._position + 1 : self._position + 2] == ["<<"]:
            return self._shift(ring, depth)
        value = self._product(ring, depth)
        while self._next in ("+", "-"):
            value = ring.add(value, self._product(ring, depth))  # the sign is part of the term
        if self._next == "<<":
            raise ExpressionError(_AMBIGUOUS_SHIFT)
        return value

    def _shift(self, ring: Ring[T], depth: int) -> T:
        """Reads a shift, which stands alone because C and Go give it different precedences."""
        integers = Integers()
        value = self._atom(integers, depth)
        self.expect("<<")
        count = self._atom(integers, depth)
        if self._next not in (")", _END):
            raise ExpressionError(_AMBIGUOUS_SHIFT)
        if count < 0:
            raise ExpressionError("a shift in it is negative")
        return ring.bit_pattern(integers.multiply(value, integers.power(2, count)))

    def _product(self, ring: Ring[T], depth: int) -> T:
        value = self._signed(ring, depth)
        # A number never multiplies without a star: "x 3" is more likely a slip for "x^3".
        signs, sign = ("*", "/") if self._field else ("*",), ""
        while self._next in (*signs, "(") or self._is_at_name:
            if sign == "/" and self._next not in signs:
                raise ExpressionError("a/b c may mean a/(b*c) or a/b*c; write one of those")
            sign = self._take() if self._next in signs else ""
            factor = self._signed(ring, depth)
            if sign == "/":
                factor = self._inverse(ring, factor, "an exponent cannot have /; write its value")
            value = ring.multiply(value, factor)
        return value

    def _signed(self, ring: Ring[T], depth: int) -> T:
        negative = False
        while self._next in ("+", "-"):
            negative ^= self._take() == "-"
        value = self._atom(ring, depth)
        if self._next == "^":
            self._take()
            exponent = self._signed(Integers(), depth + 1)
            if exponent < 0:
                value = self._inverse(ring, value, "an exponent in it is negative")
            value = ring.power(value, abs(exponent))
        return ring.negate(value) if negative else value

    def _atom(self, ring: Ring[T], depth: int) -> T:
        if depth > MAX_DEPTH:
            raise ExpressionError(f"it is nested past the limit of {MAX_DEPTH} levels")
        if self._next.startswith(_BIT_PATTERN_PREFIXES):
            return ring.bit_pattern(_number(self._take()))
        if _is_number(self._next):
            return ring.number(_number(self._take()))
        if self._is_at_name:
            return ring.variable(self._take())
        if self._next != "(":
            raise self._unexpected("a term")
        self._take()
        value = self.sum(ring, depth + 1)
        self.expect(")")
        return value
