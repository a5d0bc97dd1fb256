"""The kernels of the field interface, written once for every representation.

Each is named after its public function and takes the same arguments, so other kernels call them
too. A kernel is built when it is first asked for. Its code comes from `field.in_memory` and
`field.products`, which is where a representation overrides it.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from ..algorithms.powers import Monoid, secret_power
from ..contracts import FieldOperation, FieldOperationName
from ..ir import Builder, Index, Kernel, Table, Value
from .protocol import Field
from .signatures import binary, operation, unary


def _truth(bit: Value) -> Value:
    """Returns all ones if a C `unsigned` is not zero. Its register's upper half is undefined."""
    return (-(bit & 0xFFFFFFFF)).sar(63)


def _power_of_two(k: Builder, exponent: Index, modulus: int) -> Index:
    """Returns 2^exponent modulo a number below 2^14, for an exponent of 32 bits."""
    reciprocal = (1 << 44) // modulus + 1  # gives the exact quotient of anything below 2^29
    power = k.variables(1)
    for i in k.loop(32, power):
        doubled = (power.index() * power.index()) << ((exponent >> (31 - i)) & 1)
        power[0] = doubled - ((doubled * reciprocal) >> 44) * modulus
    return power.index()


class Operations:
    """`size` is that of a P_elem. A kernel declares only the bytes that this target uses."""

    def __init__(self, field: Field) -> None:
        self.field, self.f, self.size = field, field.single, field.size
        self._code, self._used = field.in_memory, field.single.used_size

    def _start(self, name: FieldOperationName, **notes: str) -> Builder:
        return operation(name, self.field.algebra, layout=self.field.layout, **notes)

    def _change_of_basis(self, name: str, images: Sequence[int]) -> Kernel:
        k = self.field.builder(
            name, "r = a, by a change between the tower's basis and the flat one"
        )
        self.field.apply_linear_map(*unary(k, self._used), images)
        return k.finish()

    @cached_property
    def from_bytes(self) -> Kernel:
        layouts = self.field.digit_layout, self.field.part_layout
        contract = FieldOperation("from_bytes", self.field.algebra, *layouts)
        k = Builder("from_bytes", contract, layout=self.field.layout)
        r = k.output("r", self._used)
        refused = self._code.decode(r, k.input("in", self.field.encoded_size, r))
        if tower := self.field.foreign_basis:
            k.call(self._change_of_basis("from_tower", tower.basis), r, r)
            self._code.span.keep(r, ~refused, r)  # so that a proof need not follow a refused 0
        return k.finish(refused)

    @cached_property
    def to_bytes(self) -> Kernel:
        k = self._start("to_bytes")
        out = k.output("out", self.field.encoded_size)
        a = k.input("a", self._used, out)
        if tower := self.field.foreign_basis:
            source, a = a, k.scratch("coordinates", self._used)
            k.call(self._change_of_basis("to_tower", tower.numbers_of_powers), a, source)
        self._code.encode(out, a)
        return k.finish()

    @cached_property
    def from_uint(self) -> Kernel:
        k = self._start("from_uint")
        self._code.from_word(k.output("r", self._used), k.word("value"))
        return k.finish()

    @cached_property
    def add(self) -> Kernel:
        k = self._start("add")
        self._code.add(*binary(k, self._used))
        return k.finish()

    @cached_property
    def sub(self) -> Kernel:
        k = self._start("sub")
        self._code.sub(*binary(k, self._used))
        return k.finish()

    @cached_property
    def neg(self) -> Kernel:
        k = self._start("neg")
        self._code.neg(*unary(k, self._used))
        return k.finish()

    @property
    def mul(self) -> Kernel:
        return self.field.products.mul

    @property
    def sqr(self) -> Kernel:
        return self.field.products.sqr

    @property
    def mul_wide(self) -> Kernel:
        return self.field.products.mul_wide

    @property
    def reduce(self) -> Kernel:
        return self.field.products.reduce

    @cached_property
    def inv(self) -> Kernel:
        return self.field.inverse()

    @cached_property
    def sqrt(self) -> Kernel:
        return self.field.square_root()

    @cached_property
    def select(self) -> Kernel:
        k = self._start("select")
        r, a, b = binary(k, self._used)
        self._code.select(r, _truth(k.word("bit")), b, a)
        return k.finish()

    @cached_property
    def cswap(self) -> Kernel:
        k = self._start("cswap")
        a = k.inout("a", self._used)
        b = k.inout("b", self._used, a)
        self._code.swap(_truth(k.word("bit")), a, b)
        return k.finish()

    @cached_property
    def equal(self) -> Kernel:
        k = self._start("equal")
        return k.finish(self._code.equal(k.input("a", self._used), k.input("b", self._used)) & 1)

    @cached_property
    def zero_mask(self) -> Kernel:
        """The test for 0. Like `copy`, it serves other kernels and is no public function."""
        k = self.field.builder("zero_mask", "-1 if a = 0, else 0")
        return k.finish(self._code.is_zero(k.input("a", self._used)))

    @cached_property
    def copy(self) -> Kernel:
        k = self.field.builder("copy", "r = a")
        self._code.copy(*unary(k, self._used))
        return k.finish()

    @cached_property
    def monoid(self) -> Monoid:
        """The field under multiplication, for the algorithms that raise to powers."""
        code, one = self._code, Table("one", self.field.stored(1)[: self._used], "The element 1.")
        return Monoid(
            self.field.description, code.span, one, self.mul, self.sqr, code.power_table_bytes
        )

    @cached_property
    def pow(self) -> Kernel:
        return secret_power(self.monoid, FieldOperation("pow", self.field.algebra))

    @cached_property
    def gamma(self) -> Kernel:
        degree, levels = self.field.degree, self.field.degree.bit_length()
        method = (
            f"One call for k < {levels}. The Frobenius map has order {degree}, so any other k "
            f"takes one call for each bit of 2^k mod {degree}."
        )
        k = self._start("gamma", method=method)
        r, a = unary(k, self._used)
        level = k.count("k") & 0xFFFFFFFF
        for i in range(levels):
            with k.when(level.equals(i)):
                k.call(self.field.gamma(i), r, a)
        with k.step("a large k"), k.when(level >= levels):
            times = _power_of_two(k, level, degree)
            self._code.copy(r, a)
            for i in range(levels):
                with k.when((times & (1 << i)).differs(0)):
                    k.call(self.field.gamma(i), r, r)
        return k.finish()

    def _termwise(self, name: Literal["add_many", "sub_many", "mul_many"]) -> Kernel:
        k = self._start(name)
        getattr(self._code, name)(*binary(k, None), k.count("count"))
        return k.finish()

    @cached_property
    def add_many(self) -> Kernel:
        return self._termwise("add_many")

    @cached_property
    def sub_many(self) -> Kernel:
        return self._termwise("sub_many")

    @cached_property
    def mul_many(self) -> Kernel:
        return self._termwise("mul_many")

    @cached_property
    def dot(self) -> Kernel:
        k = self._start("dot")
        r = k.output("r", self._used)
        self._code.dot(r, k.input("a", None, r), k.input("b", None, r), k.count("count"))
        return k.finish()

    @cached_property
    def scale_add(self) -> Kernel:
        k = self._start("scale_add")
        r = k.inout("r", None)
        c, a = k.input("c", self._used, r), k.input("a", None, r)
        self._code.scale_add(r, c, a, k.count("count"))
        return k.finish()

    @cached_property
    def inv_many(self) -> Kernel:
        k = self._start("inv_many")
        self._code.inv_many(*unary(k, None), k.count("count"))
        return k.finish()

    @cached_property
    def from_bytes_many(self) -> Kernel:
        k = self._start("from_bytes_many")
        r = k.output("r", None)
        return k.finish(self._code.from_bytes_many(r, k.input("in", None, r), k.count("count")))

    @cached_property
    def to_bytes_many(self) -> Kernel:
        k = self._start("to_bytes_many")
        out = k.output("out", None)
        self._code.to_bytes_many(out, k.input("a", None, out), k.count("count"))
        return k.finish()

    @cached_property
    def replace_zeros(self) -> Kernel:
        """The step of `inv_many` that takes zeros out, and puts them back."""
        k = self._start("replace_zeros")
        r, a, x = binary(k, None)
        self._code.replace_zeros(r, a, x, k.input("filler", self._used), k.count("count"))
        return k.finish()
