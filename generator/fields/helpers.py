"""The small functions that protocols ask of every field: tests, a sign, and more byte formats.

They call the field's own kernels and work on encodings, so no representation has to know them.
"""

from functools import cached_property

from ..algebra import gf2x
from ..algebra.binary_field import BinaryField
from ..algebra.chains import binary_chain
from ..algorithms.division_steps import legendre_symbol
from ..algorithms.inversion import conjugate_product
from ..contracts import HelperName, HelperOperation, ZeroBytes
from ..ir import W64, Builder, Carried, Index, Kernel, Pointer, Table, Value
from .memory import Span
from .protocol import Field
from .signatures import binary, unary

_WORD_BYTES, _LONGEST_CHUNK = 8, 32


def _reverse(r: Pointer, a: Pointer, span: Span) -> None:
    """Copies bytes in the opposite order, to a place that does not overlap them."""
    for at, length in span.words(r.offset.builder):
        picks = [*reversed(range(length)), *[-1] * (span.kind.size - length)]
        word = (a + (span.size - length - at)).load(span.kind, length)
        (r + at).store(word.shuffle(picks, 8), length)


class Helpers:
    """Each kernel is named after its public function, and is built when it is first asked for."""

    def __init__(self, field: Field) -> None:
        self.field, self.operations, self._size = field, field.operations, field.single.used_size
        self._encoding = Span(field.encoded_size, field.target.at_most(128))

    def _start(self, name: HelperName, **notes: str) -> Builder:
        contract = HelperOperation(name, self.field.algebra)
        return Builder(name, contract, layout=self.field.layout, **notes)

    def _encoded(self, a: Pointer) -> Pointer:
        encoding = a.offset.builder.scratch("encoding", self._encoding.size)
        a.offset.builder.call(self.operations.to_bytes, encoding, a)
        return encoding

    @cached_property
    def is_zero(self) -> Kernel:
        k = self._start("is_zero")
        zero = k.table(Table("zero_element", bytes(self.field.size), "The element 0."))
        return k.finish(k.call_value(self.operations.equal, k.input("a", self._size), zero))

    @cached_property
    def is_square(self) -> Kernel:
        field, size = self.field, self._size
        if isinstance(field.algebra, BinaryField):
            k = self._start("is_square", method="In characteristic 2, every element is a square.")
            k.input("a", size)
            return k.finish(k.const(W64, 1))
        k = self._start("is_square", method="The Legendre symbol of the norm.")
        norm = k.input("a", size)
        if field.degree > 1:
            place, chain = k.scratch("norm", size), binary_chain(field.degree)
            norm = conjugate_product(place, norm, size, chain, field.frobenius, self.operations.mul)
        symbol = legendre_symbol(field.algebra, field.target)
        return k.finish(k.call_value(symbol, self._encoded(norm)))

    @cached_property
    def _coefficient_is_zero(self) -> Kernel:
        size = self._encoding.size // self.field.degree
        k = Builder("coefficient_is_zero", ZeroBytes(size))
        return k.finish(Span(size, W64).is_zero(k.input("a", size)) & 1)

    @cached_property
    def sgn0(self) -> Kernel:
        k, degree = self._start("sgn0"), self.field.degree
        a = k.input("a", self._size)
        if self.field.characteristic == 2:
            return k.finish(k.call_value(self.is_zero, a) ^ 1)
        encoding, step = self._encoded(a), self._encoding.size // degree
        last = encoding + (degree - 1) * step
        sign = Carried([last.load(W64, 1) & 1])
        for done in k.loop((degree - 1) * step, sign, step):
            coefficient = last + (-step - done)
            is_zero = k.call_value(self._coefficient_is_zero, coefficient)
            sign[0] = (coefficient.load(W64, 1) & 1) | (sign.values[0] & is_zero)
        return k.finish(sign.values[0])

    @cached_property
    def mul_uint(self) -> Kernel:
        k = self._start("mul_uint")
        r, a = unary(k, self._size)
        value = k.word("value") & 0xFFFFFFFF  # the upper half of its register is undefined
        if self.field.characteristic == 2:
            self.field.in_memory.span.keep(r, (value << 63).sar(63), a)
        else:
            self.field.in_memory.scale_by_half_word(r, a, value)
        return k.finish()

    @cached_property
    def add_wide(self) -> Kernel:
        k, size = self._start("add_wide"), self.field.wide_size
        if self.field.characteristic == 2:
            Span(size, self.field.target.at_most(128)).map(Value.__xor__, *binary(k, size))
        else:
            self.field.in_memory.add_wide(*binary(k, size))
        return k.finish()

    @cached_property
    def from_bytes_be(self) -> Kernel:
        k = self._start("from_bytes_be")
        r, encoding = k.output("r", self._size), k.scratch("encoding", self._encoding.size)
        _reverse(encoding, k.input("in", self._encoding.size, r), self._encoding)
        return k.finish(k.call_value(self.operations.from_bytes, r, encoding))

    @cached_property
    def to_bytes_be(self) -> Kernel:
        k = self._start("to_bytes_be")
        out = k.output("out", self._encoding.size)
        _reverse(out, self._encoded(k.input("a", self._size, out)), self._encoding)
        return k.finish()

    # Bytes of any length. Horner's rule takes them in chunks, from the most significant.

    @cached_property
    def _chunk_size(self) -> int:
        """Returns a power of two. Any longer chunk than a word is a canonical encoding."""
        p = self.field.characteristic
        bits = self.field.degree if p == 2 else max(p.bit_length() - 1, 8 * _WORD_BYTES)
        return min(_LONGEST_CHUNK, 1 << (max(1, bits // 8).bit_length() - 1))

    def _from_chunk(self, r: Pointer, chunk: Pointer) -> None:
        """Converts a chunk that is followed by zeros, up to the length of an encoding."""
        k, algebra = r.offset.builder, self.field.algebra
        if not isinstance(algebra, BinaryField):
            if self._chunk_size == _WORD_BYTES:
                k.call(self.operations.from_uint, r, chunk.load(W64))
                return
        elif algebra.degree < 8:
            byte = chunk.load(W64, 1)
            for bit in reversed(range(algebra.degree, 8)):
                byte ^= (byte << (63 - bit)).sar(63) & (algebra.modulus << (bit - algebra.degree))
            chunk.store(byte, 1)
        k.call(self.operations.from_bytes, r, chunk)

    def _weight(self, k: Builder) -> Pointer:
        """Returns the element by which one chunk weighs more than the one below it."""
        algebra, bits = self.field.algebra, 8 * self._chunk_size
        if isinstance(algebra, BinaryField):
            value = gf2x.mod(1 << bits, algebra.modulus)
        else:
            value = pow(2, bits, algebra.characteristic)
        data, weight = (
            value.to_bytes(self._encoding.size, "little"),
            k.scratch("weight", self._size),
        )
        table = Table("chunk_weight", data, f"The encoding of what bit {bits} stands for.")
        k.call(self.operations.from_bytes, weight, k.table(table))
        return weight

    def _reducing(self, name: HelperName, is_big_endian: bool) -> Kernel:
        step, operations = self._chunk_size, self.operations
        k = self._start(name, method=f"Horner's rule on chunks of {step} bytes.")
        r = k.output("r", self._size)
        source, length = k.input("in", None, r), k.count("len")
        total, term = k.scratch("total", self._size), k.scratch("term", self._size)
        padded = Span(max(step, self._encoding.size), W64)
        chunk, rest = k.scratch("chunk", padded.size), length & (step - 1)
        whole: Index = length - rest
        with k.step("the bytes that fill no chunk"):
            padded.clear(chunk)
            for i in k.loop(rest) if step > 1 else ():
                byte = source + (rest - 1 - i if is_big_endian else whole + i)
                (chunk + i).store(byte.load(W64, 1), 1)
            self._from_chunk(total, chunk)
        weight, span = self._weight(k), Span(step, self._encoding.kind)
        for done in k.loop(whole, stride=step):
            if is_big_endian:
                _reverse(chunk, source + rest + done, span)
            else:
                span.copy(chunk, source + (whole - step - done))
            self._from_chunk(term, chunk)
            k.call(operations.mul, total, total, weight)
            k.call(operations.add, total, total, term)
        self.field.in_memory.span.copy(r, total)
        return k.finish()

    @cached_property
    def from_bytes_mod(self) -> Kernel:
        return self._reducing("from_bytes_mod", is_big_endian=False)

    @cached_property
    def from_bytes_mod_be(self) -> Kernel:
        return self._reducing("from_bytes_mod_be", is_big_endian=True)
