"""The kernels of the field interface for elements that stay in memory: loops over coefficients."""

from collections.abc import Callable, Sequence

from ...ir import W64, Builder, Carried, Kernel, Pointer, Value
from ..operations import truth
from ..signatures import binary, unary
from .coefficients import Coefficients
from .inverses import Inverses, differ
from .memory import choose, clear_if, copy
from .powers import secret_power


def decode_all(ring: Coefficients, r: Pointer, source: Pointer) -> Value:
    """Gives all ones if any coefficient is not canonical. From the top, in case r is the source."""
    k = r.offset.builder
    bad = Carried([k.const(W64, 0)])
    for done in k.loop(ring.degree, bad):
        i = ring.degree - 1 - done
        refused = ring.decode(r + i * ring.size, source + i * ring.encoded_size)
        bad.values = [bad.values[0] | refused]
    return bad.values[0]


class InMemoryOperations:
    """`stride` is the size of a P_elem, whose end may be unused on this target."""

    def __init__(self, inverses: Inverses, stride: int) -> None:
        self.inverses, self.extension, self.stride = inverses, inverses.extension, stride
        self.field, self.ring, self.size = inverses.field, inverses.ring, inverses.size
        self.encoded_size = self.field.degree * self.ring.encoded_size
        self.add = self._each("add", "r = a + b", self.ring.add, binary)

    def _builder(self, name: str, computes: str) -> Builder:
        return Builder(name, f"{computes}, in {self.field}.", layout=self.ring.layout)

    def _each(
        self,
        name: str,
        computes: str,
        rule: Callable[..., None],
        signature: Callable[[Builder, int], Sequence[Pointer]],
    ) -> Kernel:
        k = self._builder(name, computes)
        places = signature(k, self.size)
        for at in k.loop(self.size, stride=self.ring.size):
            rule(*(place + at for place in places))
        return k.finish()

    def _from_bytes(self) -> Kernel:
        k = self._builder("from_bytes", "r = the element that `in` encodes, or 0 and the result -1")
        r = k.output("r", self.size)
        bad = decode_all(self.ring, r, k.input("in", self.encoded_size, r))
        clear_if(r, bad, self.size, self.ring.kind)
        return k.finish(bad)

    def _to_bytes(self) -> Kernel:
        k = self._builder("to_bytes", "out = the encoding of a")
        out = k.output("out", self.encoded_size)
        a = k.input("a", self.size, out)
        for i in k.loop(self.field.degree):
            self.ring.encode(out + i * self.ring.encoded_size, a + i * self.ring.size)
        return k.finish()

    def _from_uint(self) -> Kernel:
        k, ring = self._builder("from_uint", "r = value modulo the characteristic"), self.ring
        r = k.output("r", self.size)
        ring.from_word(r, k.word("value"))
        k.clear(r + ring.size, self.size - ring.size, ring.kind)
        return k.finish()

    def _select(self) -> Kernel:
        k = self._builder("select", "r = bit ? b : a")
        r, a, b = binary(k, self.size)
        choose(r, truth(k.word("bit")), b, a, self.size, self.ring.kind)
        return k.finish()

    def _cswap(self) -> Kernel:
        k, kind = self._builder("cswap", "swaps a and b unless bit is 0"), self.ring.kind
        a = k.inout("a", self.size)
        b, mask = k.inout("b", self.size, a), truth(k.word("bit")).splat(kind)
        for at, length in k.pieces(self.size, kind):
            x, y = (a + at).load(kind, length), (b + at).load(kind, length)
            (a + at).store(x ^ ((x ^ y) & mask), length)
            (b + at).store(y ^ ((x ^ y) & mask), length)
        return k.finish()

    def _equal(self) -> Kernel:
        k = self._builder("equal", "1 if a = b, else 0")
        a, b = (k.input(name, self.size) for name in "ab")
        return k.finish(differ(self.ring, a, b, self.size) + 1)

    def _dot(self) -> Kernel:
        k = self._builder("dot", "r = the sum of a[i] * b[i] for i < count")
        r, a, b = binary(k, None)
        total, term = k.scratch("total", self.size), k.scratch("term", self.size)
        k.clear(total, self.size, self.ring.kind)
        for at in k.loop(k.count("count") * self.stride, stride=self.stride):
            k.call(self.extension.mul, term, a + at, b + at)
            k.call(self.add, total, total, term)
        copy(r, total, self.size, self.ring.kind)
        return k.finish()

    def _halves(self) -> tuple[Kernel, Kernel]:
        """A P_wide is an element: unreduced, it would be four times as large."""
        first = self._builder("mul_wide", "r = a * b, which is reduced already")
        first.call(self.extension.mul, *binary(first, self.size))
        second = self._builder("reduce", "r = a")
        copy(*unary(second, self.size), self.size, self.ring.kind)
        return first.finish(), second.finish()

    def kernels(self) -> dict[str, Kernel]:
        kernels = (
            *(self._from_bytes(), self._to_bytes(), self._from_uint(), self.add),
            self._each("sub", "r = a - b", self.ring.sub, binary),
            self._each("neg", "r = -a", self.ring.neg, unary),
            *(self.extension.mul, self.extension.sqr, secret_power(self.inverses.whole)),
            *(self._select(), self._cswap(), self._equal(), self._dot(), *self._halves()),
        )
        return {kernel.name: kernel for kernel in kernels}
