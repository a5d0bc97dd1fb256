"""What every method for the product modulo x^n - 1 has: two kernels, a work space and a price."""

from abc import ABC, abstractmethod

from ...algebra.integers import ceil_div, round_up
from ...ir import Builder, Kernel, Layout, Pointer, Value, Workspace
from ...targets import Target

LINE = 64  # bytes, to which every buffer is rounded


class CyclicProduct(ABC):
    """A *vector* has n bits, and takes `vector_bytes`. The bytes after its last are ignored.

    A *prepared* vector is its values at the method's points.
    """

    prepared_bytes: int
    work: Layout

    def __init__(self, n: int, target: Target) -> None:
        self.n, self.target, self.word, self.size = n, target, target.widest, ceil_div(n, 8)
        self.vector_bytes = round_up(self.size, LINE) + LINE

    @abstractmethod
    def cycles(self) -> float:
        """Prices a product with its share of preparing, and does not build it for that."""

    @abstractmethod
    def report(self) -> str: ...

    @abstractmethod
    def _evaluate(self, to: Pointer, a: Pointer, work: Workspace) -> None:
        """Prepares the vector a."""

    @abstractmethod
    def _multiply(self, a: Pointer, prepared: Pointer, work: Workspace) -> Pointer:
        """Returns where it leaves the unreduced product, with two lines to spare after it."""

    def prepare_kernel(self) -> Kernel:
        k = Builder("cyclic_prepare", "the values of a that `cyclic_product` takes.")
        prepared, a = k.output("prepared", self.prepared_bytes), k.input("a", self.vector_bytes)
        self._evaluate(prepared, a, k.workspace("work", self.work))
        return k.finish()

    def _add_reduced(self, r: Pointer, product: Pointer) -> None:
        k, word = r.offset.builder, self.word
        whole, rest = divmod(self.n, word.bits)

        def reduced(low: Pointer) -> Value:
            high = low + self.n // 8
            return low.load(word) ^ high.load(word).funnel((high + 8).load(word), self.n % 8)

        for at in k.loop(whole * word.size, stride=word.size):
            (r + at).store((r + at).load(word) ^ reduced(product + at))
        if rest:
            last = r + whole * word.size
            last.store(last.load(word) ^ (reduced(product + whole * word.size) & ((1 << rest) - 1)))

    def product_kernel(self) -> Kernel:
        k = Builder(
            "cyclic_product",
            f"r += a * b in GF(2)[x] / (x^{self.n} - 1), where b is prepared.",
            layout=f"The unused bits in byte {self.size - 1} of a factor are zero.",
            method=self.report(),
        )
        r, a = k.inout("r", self.vector_bytes), k.input("a", self.vector_bytes)
        b, work = k.input("b", self.prepared_bytes), k.workspace("work", self.work)
        product = self._multiply(a, b, work)
        with k.step(f"x^{self.n} = 1"):
            self._add_reduced(r, product)
        return k.finish()
