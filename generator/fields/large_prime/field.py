"""The field protocol on top of kernels that work in memory.

An element's values are just its bytes. Each operation stores them, makes a call and loads the
result, and a product is reduced at once, so all three forms are the same.
"""

from collections.abc import Mapping, Sequence

from ...algebra.odd_field import OddField
from ...ir import Builder, Kernel, Pointer, Value
from ..protocol import Arithmetic, Field, Form, Prepared, Reduced, Wide
from ..signatures import unary
from .coefficients import Coefficients
from .extension import Extension
from .frobenius import Frobenius
from .inverses import Inverses, differ
from .memory import copy
from .operations import InMemoryOperations, decode_all


class ByCalls(Arithmetic):
    width = 1

    def __init__(self, extension: Extension, kernels: Mapping[str, Kernel], size: int) -> None:
        self.kernels, self.size = kernels, size
        self.field: OddField = extension.field
        self.algebra = extension.field
        self.ring: Coefficients = extension.ring
        self.used, self.kind = extension.size, self.ring.kind
        step = self.kind.size
        self._parts = [(at, min(step, self.used - at)) for at in range(0, self.used, step)]

    def count(self, form: Form) -> int:
        return len(self._parts)

    def load_lanes(self, places: Sequence[Pointer]) -> Reduced:
        return [(places[0] + at).load(self.kind, size) for at, size in self._parts]

    def load_splat(self, at: Pointer) -> Reduced:
        return self.load(at)

    def store_lane(self, at: Pointer, a: Reduced, lane: int = 0) -> None:
        for (start, size), value in zip(self._parts, a, strict=True):
            (at + start).store(value, size)

    def copy(self, r: Pointer, a: Pointer) -> None:
        copy(r, a, self.used, self.kind)

    def constant(self, k: Builder, value: int) -> Reduced:
        data = b"".join(map(self.ring.stored, self.field.coefficients(value)))
        pieces = (data[at : at + size] for at, size in self._parts)
        return [k.const(self.kind, int.from_bytes(piece, "little")) for piece in pieces]

    def place(self, k: Builder, number: int = 0) -> Pointer:
        return k.shared_scratch(f"operand_{number}", self.used)

    def held(self, a: Reduced, number: int = 0) -> Pointer:
        place = self.place(a[0].builder, number)
        self.store(place, a)
        return place

    def result(self, k: Builder, name: str, *args: Pointer | Value) -> Reduced:
        k.call(self.kernels[name], self.place(k), *args)
        return self.load(self.place(k))

    def _apply(self, name: str, *args: Reduced) -> Reduced:
        return self.result(args[0][0].builder, name, *map(self.held, args, range(2)))

    def add(self, a: Reduced, b: Reduced) -> Reduced:
        return self._apply("add", a, b)

    def sub(self, a: Reduced, b: Reduced) -> Reduced:
        return self._apply("sub", a, b)

    def neg(self, a: Reduced) -> Reduced:
        return self._apply("neg", a)

    def sum_lanes(self, a: Reduced) -> Reduced:
        return a

    def mix(self, a: Sequence[Value], b: Sequence[Value], picks: Sequence[int]) -> list[Value]:
        return list((a, b, self.zero(a[0].builder))[picks[0]])

    def prepare(self, a: Reduced) -> Prepared:
        return a

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        return self._apply("mul", a, b)

    def multiply_at(self, a: Pointer, b: Pointer) -> Wide:
        return self.result(a.offset.builder, "mul", a, b)

    def square(self, a: Reduced) -> Wide:
        return self._apply("sqr", a)

    def widen(self, a: Reduced) -> Wide:
        return a

    def accumulate(self, total: Wide, term: Wide) -> Wide:
        return self.add(total, term)

    def reduce(self, total: Wide) -> Reduced:
        return total

    def is_zero(self, a: Reduced) -> Value:
        return self.mask(~differ(self.ring, self.held(a), None, self.used))


class LargeField(Field):
    """`size` is that of a P_elem, and `not_a_square` the error code of sqrt."""

    algebra: OddField
    single: ByCalls
    inline = False

    def __init__(self, extension: Extension, size: int, not_a_square: int) -> None:
        field, ring = extension.field, extension.ring
        self.target, self.algebra = ring.target, field
        self.encoded_size, self.wide_size = field.degree * ring.encoded_size, size
        self.description, self.layout, self.method = str(field), ring.layout, extension.method
        self._frobenius = Frobenius(extension)
        self._inverses = Inverses(self._frobenius, not_a_square)
        self._kernels = InMemoryOperations(self._inverses, size).kernels()
        self.single = self.lanes = ByCalls(extension, self._kernels, size)

    def own_kernels(self) -> Sequence[Kernel]:
        return list(self._kernels.values())

    def stored(self, value: int) -> bytes:
        coefficients = map(self.single.ring.stored, self.algebra.coefficients(value))
        return b"".join(coefficients).ljust(self.size, b"\0")

    def decode(self, at: Pointer) -> tuple[Reduced, Value]:
        k, f = at.offset.builder, self.single
        bad = decode_all(f.ring, f.place(k), at)
        return f.load(f.place(k)), bad

    def encode(self, at: Pointer, a: Reduced) -> None:
        at.offset.builder.call(self._kernels["to_bytes"], at, self.single.held(a))

    def from_word(self, word: Value) -> Reduced:
        return self.single.result(word.builder, "from_uint", word)

    def load_wide(self, at: Pointer) -> Wide:
        return self.single.load(at)

    def store_wide(self, at: Pointer, total: Wide) -> None:
        self.single.store(at, total)

    def frobenius(self, times: int) -> Kernel:
        k = Builder(f"frobenius_{times}", f"r = a^(p^{times}), in {self.description}.")
        self._frobenius.apply(*unary(k, self.single.used), times)
        return k.finish()

    def gamma(self, k: int) -> Kernel:
        return self._frobenius.gamma(k)

    def inverse(self) -> Kernel:
        return self._inverses.inverse

    def square_root(self) -> Kernel:
        return self._inverses.square_root
