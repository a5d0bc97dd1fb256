"""Wraps a compiled field, and gives its elements Python's operators."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from ctypes import c_size_t, c_uint32
from typing import Any, Literal

from ..algebra.integers import ceil_div
from . import erasure_codes
from .array import Array
from .formula import Formula
from .library import Bound, LoadedLibrary

ByteOrder = Literal["little", "big"]


def _in_order(function: str, byteorder: ByteOrder) -> str:
    if byteorder not in ("little", "big"):
        raise ValueError(f'byteorder is "little" or "big", not {byteorder!r}')
    return function if byteorder == "little" else f"{function}_be"


class Field(Bound):
    """`field(n)` is the element whose coefficients are the base-p digits of n."""

    def __init__(self, library: LoadedLibrary) -> None:
        super().__init__(library)
        parameters = library.manifest["parameters"]
        self.characteristic, self.degree = int(parameters["characteristic"]), parameters["degree"]
        self.order: int = self.characteristic**self.degree
        tables = parameters.get("formula", {})
        self.formulas = {name: Formula(self, name, table) for name, table in tables.items()}

    def __getattr__(self, name: str) -> Formula:
        """Finds a formula by the name of either of its C functions."""
        formulas: dict[str, Formula] = vars(self).get("formulas", {})
        if found := formulas.get(name) or formulas.get(name.removesuffix("_many")):
            return found
        raise AttributeError(f"a field has no {name}, and its spec has no [formula.{name}]")

    def __call__(self, number: int) -> Element:
        number, size = operator.index(number), self.sizes["encoded"]
        if not 0 <= number < self.order:
            raise ValueError(f"an element of {self.name} is a number from 0 to its order minus 1")
        if self.characteristic == 2:
            return self.from_bytes(number.to_bytes(size, "little"))
        digits = []
        for _ in range(self.degree):
            number, digit = divmod(number, self.characteristic)
            digits.append(digit.to_bytes(size // self.degree, "little"))
        return self.from_bytes(b"".join(digits))

    def from_bytes(self, encoding: bytes, byteorder: ByteOrder = "little") -> Element:
        held, name = self._library.room("element"), _in_order("from_bytes", byteorder)
        self._library.call(name, held, self._library.sized("encoded", encoding))
        return Element(self, held.raw)

    def from_bytes_mod(self, data: bytes, byteorder: ByteOrder = "little") -> Element:
        """Reduces bytes of any length: an integer, or in characteristic 2 a polynomial."""
        held, data = self._library.room("element"), bytes(memoryview(data))
        self._library.function(_in_order("from_bytes_mod", byteorder))(
            held, data, c_size_t(len(data))
        )
        return Element(self, held.raw)

    def array(self, data: Iterable[int] | Iterable[Element] | Array) -> Array:
        """Copies in encodings from bytes, numbers from NumPy, or any numbers or elements."""
        return Array._of(self, data)

    def _element(self, held: bytes) -> Element:
        return Element(self, held)

    def _require_own(
        self, operands: Sequence[Element | Array], kind: type[Array] | None = None
    ) -> None:
        if not all(isinstance(each, kind or Element) and each.field is self for each in operands):
            what, maker = ("arrays", "its array()") if kind else ("elements", "the field")
            raise TypeError(f"expected {what} of this {self.name}; call {maker} to make one")

    def _array(self, elements: Sequence[Element], count: int) -> bytes:
        """Packs elements into an array. Zero bytes are the element zero, and fill a short list."""
        if len(elements) > count:
            raise ValueError(
                f"{self.name} takes at most {count} elements here, not {len(elements)}"
            )
        self._require_own(elements)
        return b"".join(e._held for e in elements).ljust(count * self.sizes["element"], b"\0")

    def _map(
        self, name: str, given: Sequence[Element], taken: int, made: int
    ) -> tuple[list[Element], int]:
        out, size = self._library.room("element", made), self.sizes["element"]
        status = self._library.call(name, out, self._array(given, taken))
        held = out.raw
        return [Element(self, held[at : at + size]) for at in range(0, len(held), size)], status

    def _limit(self, function: str, macro: str) -> int:
        self._library.function(function)
        return self._library.macros[macro]

    def _operand(self, given: Sequence[Element] | Array) -> Array:
        """Takes a list of elements, or an array, or a buffer that makes one."""
        if isinstance(given, list | tuple):
            self._require_own(given)
        return self.array(given)

    def roots(self, coefficients: Sequence[Element] | Array) -> list[Element]:
        """Returns the distinct roots of a polynomial, given lowest coefficient first.

        Needs [roots]. Python keeps no secrets, so this avoids the slow constant-time method.
        """
        has, keys = self._library.has, self._library.manifest["parameters"].get("roots", {})
        is_better = not has("roots") or not keys.get("constant_time", True)
        name = "roots_of_degree" if is_better and has("roots_of_degree") else "roots"
        most, given = self._limit(name, "ROOTS_DEGREE"), self._operand(coefficients)
        if len(given) > most + 1:
            raise ValueError(
                f"{self.name} takes at most {most + 1} elements here, not {len(given)}"
            )
        degree = most if name == "roots" else max(len(given) - 1, 0)
        f = Array(self, degree + 1)
        f._held[: len(given)] = given._held
        arguments = [] if name == "roots" else [c_size_t(degree)]
        status = self._library.function(name)(f._held.ctypes, f._held.ctypes, *arguments)
        return [f[i] for i in range(self._library.check("roots", status))]

    def berlekamp_massey(self, sequence: Sequence[Element] | Array) -> list[Element]:
        """Returns the L + 1 coefficients of the shortest recurrence, of which the first is 1.

        Needs [roots]. If L is past half of the terms, it raises CallError.
        """
        most, terms = self._limit("berlekamp_massey", "ROOTS_DEGREE"), self._operand(sequence)
        degree, is_odd = divmod(len(terms), 2)
        if is_odd or degree > most:
            raise ValueError(f"{self.name} takes an even number of terms, up to {2 * most}")
        found = Array(self, degree + 1)
        places = found._held.ctypes, terms._held.ctypes
        length = self._library.call("berlekamp_massey", *places, c_size_t(degree))
        return [found[i] for i in range(length + 1)]

    def combine(self, matrix: Sequence[Iterable[Any]], blocks: Sequence[Any]) -> list[bytes]:
        """Returns, for each row, the sum of its entries times the blocks. For GF(2^8) or GF(2^16).

        A block is any buffer, as for `array`, and is read where it lies.
        """
        return erasure_codes.combine(self, matrix, blocks)

    def invert_matrix(self, matrix: Sequence[Iterable[Any]]) -> list[Array]:
        """Returns the rows of the inverse, or raises CallError. For GF(2^8) or GF(2^16)."""
        return erasure_codes.invert_matrix(self, matrix)

    def evaluate_all(self, coefficients: Sequence[Element]) -> list[Element]:
        """Returns a polynomial's value at field(0), field(1), ... Needs [fft]."""
        length = self._limit("evaluate_all", "FFT_COEFFICIENTS")
        return self._map("evaluate_all", coefficients, length, self.order)[0]

    def power_sums(self, values: Sequence[Element]) -> list[Element]:
        """Returns a list whose entry j is the sum of values[i] * field(i)**j. Needs [fft]."""
        length = self._limit("power_sums", "FFT_COEFFICIENTS")
        return self._map("power_sums", values, self.order, length)[0]

    def _system(
        self, name: str, matrix: Sequence[Sequence[Element]], vector: Sequence[Element]
    ) -> list[Element]:
        rows, columns = (self._limit(name, f"MATRIX_{side}") for side in ("ROWS", "COLUMNS"))
        if len(matrix) != rows or any(len(row) != columns for row in (*matrix, vector)):
            raise ValueError(f"{name} takes {rows} rows and a vector, each of {columns} elements")
        entries = [entry for row in matrix for entry in row]
        self._require_own([*entries, *vector])
        out, size = self._library.room("encoded", rows), self.sizes["encoded"]
        self._library.call(name, out, *(b"".join(map(bytes, part)) for part in (entries, vector)))
        return [self.from_bytes(out.raw[row * size : (row + 1) * size]) for row in range(rows)]

    def matrix_vector(self, a: Sequence[Sequence[Element]], x: Sequence[Element]) -> list[Element]:
        """Returns the product of a list of rows and a vector. Needs [matrix]."""
        return self._system("matrix_vector", a, x)

    def solve(self, a: Sequence[Sequence[Element]], b: Sequence[Element]) -> list[Element]:
        """Returns the x with a x = b. A singular a raises CallError. Needs a square [matrix]."""
        return self._system("solve", a, b)


class Element:
    def __init__(self, field: Field, held: bytes) -> None:
        self.field, self._held = field, held

    def _apply(self, name: str, *args: object) -> Element:
        library = self.field._library
        result = library.room("element")
        library.function(name)(result, self._held, *args)
        return Element(self.field, result.raw)

    def _with(self, name: str, other: Element) -> Element:
        return self._apply(name, self.field._array([other], 1))

    def __add__(self, other: Element) -> Element:
        return self._with("add", other)

    def __sub__(self, other: Element) -> Element:
        return self._with("sub", other)

    def __mul__(self, other: Element) -> Element:
        if isinstance(other, Array):
            return NotImplemented  # Python then asks the array
        return self._with("mul", other)

    def __truediv__(self, other: Element) -> Element:
        self.field._require_own([other])
        return self * other**-1

    def __neg__(self) -> Element:
        return self._apply("neg")

    def __pow__(self, exponent: int) -> Element:
        exponent = operator.index(exponent)
        if exponent < 0 and not self:
            raise ZeroDivisionError("zero has no inverse")
        base = self._apply("inv") if exponent < 0 else self
        if abs(exponent) == 1:
            return base
        digits = abs(exponent).to_bytes(ceil_div(exponent.bit_length(), 8), "little")
        return base._apply("pow", digits, c_size_t(len(digits)))

    def sqrt(self) -> Element:
        """Raises CallError if the element is no square."""
        return self.field._map("sqrt", [self], 1, 1)[0][0]

    def is_square(self) -> bool:
        return bool(self.field._library.call("is_square", self._held))

    def sgn0(self) -> int:
        """Returns the sign of RFC 9380, which is 0 or 1."""
        return self.field._library.call("sgn0", self._held)

    def mul_uint(self, value: int) -> Element:
        """Multiplies by an integer from 0 to 2^32 - 1, which counts modulo the characteristic."""
        if not 0 <= operator.index(value) < 2**32:
            raise ValueError("mul_uint takes a number from 0 to 2^32 - 1")
        return self._apply("mul_uint", c_uint32(value))

    def to_bytes(self, byteorder: ByteOrder = "little") -> bytes:
        encoding = self.field._library.room("encoded")
        self.field._library.function(_in_order("to_bytes", byteorder))(encoding, self._held)
        return encoding.raw

    def __bytes__(self) -> bytes:
        return self.to_bytes()

    def __int__(self) -> int:
        field, encoding = self.field, bytes(self)
        size = len(encoding) if field.characteristic == 2 else len(encoding) // field.degree
        digits = (
            int.from_bytes(encoding[at : at + size], "little")
            for at in range(0, len(encoding), size)
        )
        return sum(digit * field.characteristic**i for i, digit in enumerate(digits))

    def __bool__(self) -> bool:
        return any(bytes(self))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Element) and other.field is self.field and bytes(self) == bytes(other)
        )

    def __hash__(self) -> int:
        return hash(bytes(self))

    def __repr__(self) -> str:
        return f"{self.field.name}({int(self):#x})"
