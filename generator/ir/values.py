"""The handles that kernel builders compute with: data values, indexes, conditions and pointers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .program import INDEX, W64, Address, Buffer, Predicate, Type, word_type

if TYPE_CHECKING:
    from .builder import Builder


# Nothing assigns to a handle. They are not frozen, since that triples the price of making one.
@dataclass(slots=True, eq=False)
class Value:
    """This is an SSA value. Operators work in 64-bit lanes, and the methods take a lane width.

    An int operand of a bitwise operator is a constant of the whole width. An int operand of a
    lanewise operation is repeated in each lane.
    """

    builder: Builder
    id: int
    type: Type

    def __bool__(self) -> bool:
        raise TypeError("a value is not known while generating; use a mask")

    def _binary(self, op: str, other: Value | int, *lane: int) -> Value:
        if isinstance(other, int):
            constant = self.type.repeat(other, lane[0]) if lane else other
            other = self.builder.const(self.type, constant)
        if other.type != self.type:
            raise TypeError(f"{op} of {self.type.name} and {other.type.name}")
        return self.builder.emit(op, self.type, (self, other), lane)

    def _shift(self, op: str, count: Value | int, lane: int) -> Value:
        if isinstance(count, Value):
            return self._binary(op + "v", count, lane)
        if not 0 <= count < lane:
            raise ValueError(f"{op} by {count} in a lane of {lane} bits")
        return self.builder.emit(op, self.type, (self,), (lane, count)) if count else self

    def __xor__(self, other: Value | int) -> Value:
        return self._binary("xor", other)

    def __and__(self, other: Value | int) -> Value:
        return self._binary("and", other)

    def __or__(self, other: Value | int) -> Value:
        return self._binary("or", other)

    def __invert__(self) -> Value:
        return self ^ self.type.ones

    def __neg__(self) -> Value:
        return self.builder.const(self.type, 0) - self

    def without(self, mask: Value) -> Value:
        """Returns self & ~mask."""
        return mask._binary("andnot", self)

    def select(self, if_set: Value, if_clear: Value) -> Value:
        """Chooses byte by byte. Each byte of self must be 0 or 255."""
        return self.builder.emit("select", self.type, (if_clear, if_set, self))

    def add(self, other: Value | int, lane: int = 64) -> Value:
        return self._binary("add", other, lane)

    def sub(self, other: Value | int, lane: int = 64) -> Value:
        return self._binary("sub", other, lane)

    def mul(self, other: Value | int, lane: int = 64) -> Value:
        return self._binary("mul", other, lane)

    def eq(self, other: Value | int, lane: int = 64) -> Value:
        return self._binary("eq", other, lane)

    def gt(self, other: Value | int, lane: int = 64) -> Value:
        return self._binary("gt", other, lane)

    def min(self, other: Value | int, lane: int) -> Value:
        return self._binary("min", other, lane)

    def max(self, other: Value | int, lane: int) -> Value:
        return self._binary("max", other, lane)

    def umin(self, other: Value | int, lane: int) -> Value:
        return self._binary("umin", other, lane)

    def mulhi(self, other: Value | int, lane: int = 16, signed: bool = True) -> Value:
        return self._binary("mulhi" if signed else "umulhi", other, lane)

    def mulround(self, other: Value | int) -> Value:
        return self._binary("mulround", other, 16)

    def mulwide(self, other: Value | int, signed: bool = True) -> Value:
        return self._binary("mulwide" if signed else "umulwide", other, 64)

    def madd(self, other: Value | int, lane: int) -> Value:
        """`lane` is that of the sums."""
        return self._binary("madd", other, lane)

    def madd52(self, a: Value, b: Value, high: bool = False) -> Value:
        """Adds the low or high 52 bits of the product of the low 52 bits of a and b."""
        op = "madd52_high" if high else "madd52_low"
        return self.builder.emit(op, self.type, (self, a, b), (64,))

    def dot_bytes(self, unsigned: Value, signed: Value) -> Value:
        """Adds to each 32 bits the four products of the bytes there."""
        return self.builder.emit("dot_bytes", self.type, (self, unsigned, signed), (32,))

    def dot_halves(self, a: Value, b: Value) -> Value:
        """Adds to each 32 bits the two products of the signed halves of a and b there."""
        return self.builder.emit("dot_halves", self.type, (self, a, b), (32,))

    def mul_gf256(self, other: Value | int) -> Value:
        return self._binary("mul_gf256", other, 8)

    def affine(self, matrices: Value | int) -> Value:
        """Multiplies each byte by the bit matrix in the same 64 bits; see `affine_matrix`."""
        return self._binary("affine", matrices, 64)

    def pack(self, other: Value, lane: int) -> Value:
        """`lane` is that of the operands."""
        return self._binary("pack", other, lane)

    def shl(self, count: Value | int, lane: int = 64) -> Value:
        return self._shift("shl", count, lane)

    def shr(self, count: Value | int, lane: int = 64) -> Value:
        return self._shift("shr", count, lane)

    def sar(self, count: int, lane: int = 64) -> Value:
        return self._shift("sar", count, lane)

    def rotl(self, count: int, lane: int = 64) -> Value:
        return self._shift("rotl", count, lane)

    def funnel(self, high: Value, count: int, lane: int = 64) -> Value:
        """Shifts each lane to the right by up to its width, and fills it from `high`."""
        if count in (0, lane):
            return high if count else self
        return self.builder.emit("funnel", self.type, (self, high), (lane, count))

    __add__, __sub__, __mul__, __lshift__, __rshift__ = add, sub, mul, shl, shr

    def shuffle(self, picks: Sequence[int], lane: int, other: Value | None = None) -> Value:
        """Lane i becomes lane picks[i] of self followed by other, or zero for -1."""
        size = lane // 8
        pattern = tuple(-1 if p < 0 else p * size + i for p in picks for i in range(size))
        if len(pattern) != self.type.size or (other is not None and other.type != self.type):
            raise TypeError(f"a shuffle that does not fit {self.type.name}")
        args = (self,) if other is None else (self, other)
        return self.builder.emit("shuffle", self.type, args, pattern)

    def lookup(self, picks: Value) -> Value:
        """Each byte of picks chooses among the 16 bytes of self in the same 128 bits."""
        return self._binary("lookup", picks)

    def clmul(self, other: Value, half: int, other_half: int) -> Value:
        return self.builder.emit("clmul", self.type, (self, other), (half, other_half))

    def aes_round(self, key: Value, last: bool = False) -> Value:
        """No pass lowers this for a target that lacks it at every width; see algorithms/aes.py."""
        return self._binary("aes_last_round" if last else "aes_round", key)

    def resize(self, to: Type) -> Value:
        if to == INDEX:
            raise TypeError("data becomes an index only by declassify")
        return self if to == self.type else self.builder.emit("resize", to, (self,))

    def mark(self, number: int) -> Value:
        """Returns the same value, for free. The passes keep it whole, and say where it ends up."""
        return self.builder.emit("mark", self.type, (self,), (number,))

    def high(self) -> Value:
        return self.builder.emit("high", self.type.half, (self,))

    def join(self, high: Value) -> Value:
        return self.builder.emit("join", word_type(2 * self.type.bits), (self, high))

    def splat(self, to: Type, lane: int = 64) -> Value:
        return self.builder.emit("splat", to, (self,), (lane,))

    def signs(self) -> Value:
        return self.builder.emit("signs", W64, (self,))

    def popcount(self) -> Value:
        return self.builder.emit("popcount", W64, (self,))


@dataclass(slots=True, unsafe_hash=True)
class Index:
    """An index is a public integer: `constant` plus factor * value for each of the `terms`.

    Sums stay symbolic until they are used, so that addresses which differ by a constant share
    one register and are known to be distinct. A comparison asks for the sign of the difference,
    so it is right for any two numbers that differ by less than 2^63, negative ones too.
    """

    builder: Builder
    terms: tuple[tuple[int, int], ...]
    constant: int = 0

    @staticmethod
    def of(value: Value) -> Index:
        if value.type != INDEX:
            raise TypeError("data becomes an index only by declassify")
        return Index(value.builder, ((value.id, 1),))

    def __add__(self, other: Index | int) -> Index:
        if isinstance(other, int):
            return Index(self.builder, self.terms, self.constant + other)
        if not isinstance(other, Index):
            raise TypeError("data becomes an index only by declassify")
        factors = dict(self.terms)
        for value, factor in other.terms:
            factors[value] = factors.get(value, 0) + factor
        terms = tuple(sorted(term for term in factors.items() if term[1]))
        return Index(self.builder, terms, self.constant + other.constant)

    def __mul__(self, other: Index | int) -> Index:
        if isinstance(other, Index):
            return Index.of(self.value() * other.value())
        terms = tuple((value, factor * other) for value, factor in self.terms if other)
        return Index(self.builder, terms, self.constant * other)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Index | int) -> Index:
        return self + other * -1

    def __rsub__(self, other: int) -> Index:
        return self * -1 + other

    def __rshift__(self, count: Index | int) -> Index:
        return Index.of(self.value() >> self._operand(count))

    def __lshift__(self, count: Index | int) -> Index:
        return Index.of(self.value() << self._operand(count))

    def __and__(self, other: Index | int) -> Index:
        return Index.of(self.value() & self._operand(other))

    def __xor__(self, other: Index | int) -> Index:
        return Index.of(self.value() ^ self._operand(other))

    def __or__(self, other: Index | int) -> Index:
        return Index.of(self.value() | self._operand(other))

    def __lt__(self, other: Index | int) -> Condition:
        return Condition(self - other, Predicate.NEGATIVE)

    def __ge__(self, other: Index | int) -> Condition:
        return ~(self < other)

    def __le__(self, other: Index | int) -> Condition:
        return self < other + 1

    def __gt__(self, other: Index | int) -> Condition:
        return ~(self <= other)

    def equals(self, other: Index | int) -> Condition:
        """Compares at run time. The operator == tells whether two expressions are the same."""
        return Condition(self - other, Predicate.ZERO)

    def differs(self, other: Index | int) -> Condition:
        return ~self.equals(other)

    @staticmethod
    def _operand(other: Index | int) -> Value | int:
        return other if isinstance(other, int) else other.value()

    def value(self) -> Value:
        """Emits the sum."""
        total = None
        for id_, factor in self.terms:
            term = Value(self.builder, id_, INDEX)
            if factor.bit_count() == 1 and factor > 0:
                term <<= factor.bit_length() - 1
            else:
                term *= factor
            total = term if total is None else total + term
        if total is None:
            return self.builder.const(INDEX, self.constant)
        return total + self.constant if self.constant else total

    def data(self) -> Value:
        return self.value().resize(W64)


@dataclass(frozen=True, slots=True)
class Condition:
    """A condition asks whether `predicate` holds for `index`. Combine them with ~, & and |."""

    index: Index
    predicate: Predicate

    def __bool__(self) -> bool:
        raise TypeError("a condition is not known while generating; use `when`")

    def __invert__(self) -> Condition:
        return Condition(self.index, self.predicate.opposite)

    def __and__(self, other: Condition) -> Condition:
        return (self.bit() & other.bit()).differs(0)

    def __or__(self, other: Condition) -> Condition:
        return (self.bit() | other.bit()).differs(0)

    def bit(self) -> Index:
        """Returns 1 if the condition holds, and 0 if not."""
        if self.predicate in (Predicate.ZERO, Predicate.NONNEGATIVE):
            return (~self).bit() ^ 1
        value = self.index.value()
        if self.predicate is Predicate.NONZERO:
            value |= -value
        return Index.of(value >> 63)

    def select(self, if_true: Index | int, if_false: Index | int) -> Index:
        """Chooses between two indexes without a branch."""
        return self.bit() * (if_true - if_false) + if_false


@dataclass(slots=True, unsafe_hash=True)
class Pointer:
    """A pointer is a place in a buffer. Adding an int or an Index moves it by bytes."""

    buffer: Buffer
    offset: Index

    def __add__(self, offset: Index | int) -> Pointer:
        return Pointer(self.buffer, self.offset + offset)

    def address(self, size: int = 0) -> Address:
        builder, terms = self.offset.builder, self.offset.terms
        index_id = Index(builder, terms).value().id if terms else None
        return Address(self.buffer, self.offset.constant, index_id, size)

    def load(self, kind: Type, size: int = 0) -> Value:
        """Reads a whole value, or `size` bytes (any number) extended with zeros."""
        if kind == INDEX:
            raise TypeError("use load_index")
        return self.offset.builder.emit("load", kind, address=self.address(size or kind.size))

    def load_splat(self, kind: Type, size: int) -> Value:
        """Reads `size` bytes (a power of two) into every lane."""
        op = "load" if size == kind.size else "load_splat"
        return self.offset.builder.emit(op, kind, address=self.address(size))

    def load_index(self, size: int) -> Index:
        """Reads a public integer of 1, 2, 4 or 8 bytes from a table or an input of indexes."""
        if not self.buffer.is_public:
            raise TypeError("only tables hold index values; data needs declassify")
        return Index.of(self.offset.builder.emit("load", INDEX, address=self.address(size)))

    def store(self, value: Value, size: int = 0) -> None:
        """Writes a whole value, or its low `size` bytes (any number)."""
        if self.buffer.role in ("in", "table"):
            raise TypeError(f"{self.buffer.name} is read-only")
        address = self.address(size or value.type.size)
        self.offset.builder.emit("store", value.type, (value,), address=address)

    def load_words(self, kind: Type, count: int) -> list[Value]:
        return [(self + i * kind.size).load(kind) for i in range(count)]

    def store_words(self, values: Sequence[Value]) -> None:
        for i, value in enumerate(values):
            (self + i * value.type.size).store(value)
