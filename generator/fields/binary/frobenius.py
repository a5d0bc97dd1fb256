"""The maps a -> a^(2^e), and the inversion and square root that are made of them.

Such a map is e squarings, or one matrix. A large matrix is not stored whole: the map sends a(x) to
a(t), so the input is cut into blocks of m bits, each block goes through the same first m rows, and
the results are multiplied by powers of t^m and added.
"""

from functools import cached_property, reduce

from ...algebra.chains import Step, cheapest_chain
from ...algebra.frobenius import image_of_x, images
from ...algebra.integers import ceil_div
from ...algorithms.inversion import itoh_tsujii, square_repeatedly
from ...choice import Chooser
from ...ir import V256, W64, Builder, Kernel, Pointer, Table
from ...passes.cost import Cost
from ..operations import Operations
from ..protocol import Field
from ..signatures import unary
from .matrices import Bitsliced, ByteTables, Method, Network, Tabled, Unrolled, VectorRows, WordRows
from .nibbles import BLOCKS, Nibbles
from .packed import Packed

_CALL_CYCLES = 12  # with the operand's trip through memory
_CACHED_BYTES = (
    8 * 1024
)  # a table's share of the first-level cache, when an inversion reads several
_BYTES_A_CYCLE = 32  # from the second-level cache
_LEAKY = ("tables",)


def _methods(f: Packed) -> dict[str, Method]:
    """Those that apply to the field, by their names in [tuning]."""
    kinds: dict[str, type[Method]] = {
        "network": Network,
        "rows": VectorRows if f.target.widest == V256 else WordRows,
        "nibbles": Nibbles,
        "bitsliced": Bitsliced,
        "tables": ByteTables,
    }
    return {name: kind(f) for name, kind in kinds.items() if f.degree <= kind.most_degree}


class Frobenius:
    def __init__(self, field: Field, f: Packed, chooser: Chooser, mul: Cost, sqr: Cost) -> None:
        self.field, self.f, self.chooser, self.mul, self.sqr = field, f, chooser, mul, sqr
        self.algebra, self.degree = f.reduction.field, f.degree
        self.methods = _methods(f)
        self._kernels: dict[tuple[int, str], Kernel] = {}

    @cached_property
    def _operations(self) -> Operations:
        return Operations(self.field)

    def _images(self, times: int, count: int) -> tuple[int, ...]:
        return images(self.algebra, times, count, self.f.reduction.radix_bits)

    def _blocks(self, method: Tabled) -> tuple[float, int]:
        """The cycles of the best cut into blocks, and the units in a block."""
        units = ceil_div(self.degree, method.unit)

        def cycles(per_block: int) -> float:
            joins = ceil_div(units, per_block) - 1
            size = per_block * method.unit_bytes
            fetch = size / _BYTES_A_CYCLE / 2 if size > _CACHED_BYTES else 0
            return method.cycles(units) + joins * (self.mul.latency + 2 * _CALL_CYCLES) + fetch

        most = max(1, min(units, method.most_bytes // method.unit_bytes))
        return min((cycles(per_block), per_block) for per_block in range(1, most + 1))

    @cached_property
    def _cuts(self) -> dict[str, tuple[float, int]]:
        return {name: self._blocks(m) for name, m in self.methods.items() if isinstance(m, Tabled)}

    def _price(self, times: int, name: str) -> float:
        times %= self.degree
        if name == "squaring":
            return times * self.sqr.latency
        method = self.methods[name]
        if isinstance(method, Unrolled):
            return method.cycles(self._images(times, self.degree)) + _CALL_CYCLES
        if isinstance(method, Nibbles):
            joins = (method.blocks - 1) * self.mul.throughput
            return method.cycles() + joins + 2 * _CALL_CYCLES
        return self._cuts[name][0] + _CALL_CYCLES

    def _prices(self, times: int) -> dict[str, float]:
        return {name: self._price(times, name) for name in ("squaring", *self.methods)}

    def _kernel(self, times: int, name: str) -> Kernel:
        times %= self.degree
        if (times, name) not in self._kernels:
            self._kernels[times, name] = self._build(times, name)
        return self._kernels[times, name]

    def _build(self, times: int, name: str) -> Kernel:
        f, method = self.f, self.methods.get(name)
        k = Builder(
            f"frobenius_{times}_{name}",
            f"r = a^(2^{times}), in {self.field.description}.",
            layout=self.field.layout,
            method=f"A matrix: {method.summary}." if method else f"{times} squarings.",
        )
        r, a = unary(k, f.size)
        if isinstance(method, Tabled):
            self._by_table(k, r, a, times, name, method)
        elif isinstance(method, Nibbles):
            self._by_nibbles(k, r, a, times, method)
        elif isinstance(method, Unrolled):
            f.store(r, method.apply(k, self._images(times, self.degree), a))
        elif f.words <= 16 and f.target.widest.is_vector:
            f.store(r, square_repeatedly(f, f.load(a), times))
        else:
            f.store(r, f.load(a))
            for _ in k.loop(times):
                k.call(self._operations.sqr, r, r)
        return k.finish()

    def _by_table(
        self, k: Builder, r: Pointer, a: Pointer, times: int, name: str, method: Tabled
    ) -> None:
        f, units, per_block = self.f, ceil_div(self.degree, method.unit), self._cuts[name][1]
        bits = per_block * method.unit
        rows = self._images(times, min(bits, self.degree))
        doc = f"The images of the first {len(rows)} bits under a -> a^(2^{times}), as {name}."
        table = k.table(method.table(f"{name}_{times}", rows, doc))
        joins = ceil_div(units, per_block) - 1
        with k.step("top block" if joins else "matrix"):
            top = method.apply(k, table, a + joins * bits // 8, units - joins * per_block)
        if not joins:
            f.store(r, top)
            return
        k.notes.append(("Blocks", f"{joins + 1} of {bits} bits, joined by Horner's rule."))
        total, factor = k.scratch("total", f.size), k.scratch("factor", f.size)
        f.store(total, top)
        f.store(factor, f.constant(k, self.algebra.pow(image_of_x(self.algebra, times), bits)))
        with k.step("Horner's rule"):
            for at in k.loop(joins * bits // 8, stride=bits // 8):
                k.call(self._operations.mul, total, total, factor)
                block = method.apply(k, table, a + ((joins - 1) * bits // 8 - at), per_block)
                f.store(total, f.add(block, f.load(total)))
        f.store(r, f.load(total))

    def _by_nibbles(self, k: Builder, r: Pointer, a: Pointer, times: int, method: Nibbles) -> None:
        f, bits, blocks = self.f, 8 * method.block_bytes, method.blocks
        doc = f"The images of the first {bits} bits under a -> a^(2^{times}), as nibbles."
        table = k.table(Table(f"nibbles_{times}", method.entries(self._images(times, bits)), doc))
        parts = k.scratch("parts", BLOCKS * f.size + 16)
        method.apply(k, table, a, parts)
        if blocks > 1:
            step = self.algebra.pow(image_of_x(self.algebra, times), bits)
            powers = (f.reduction.stored(self.algebra.pow(step, i)) for i in range(1, blocks))
            data = b"".join(power.to_bytes(f.size, "little") for power in powers)
            doc = f"What x^({bits} i) becomes under a -> a^(2^{times}), for 0 < i < {blocks}."
            factors = k.table(Table(f"factors_{times}", data, doc))
            with k.step("move each block's image to its place"):
                rest = parts + f.size
                k.call(self._operations.mul_many, rest, rest, factors, blocks - 1)
        with k.step("sum"):
            f.store(r, reduce(f.add, (f.load(parts + i * f.size) for i in range(blocks))))

    def cheapest(self, times: int) -> Kernel:
        prices = self._prices(times)
        safe = (name for name in prices if name not in _LEAKY)
        return self._kernel(times, min(safe, key=prices.__getitem__))

    def gamma(self, k: int) -> Kernel:
        name = self.chooser.choose(f"gamma_{k}", self._prices(1 << k), "gamma", _LEAKY)
        return self._kernel(1 << k, name)

    def square_root(self) -> Kernel:
        times = self.degree - 1
        name = self.chooser.choose("square_root", self._prices(times), "gamma", _LEAKY)
        k = Builder(
            "sqrt",
            f"r = the square root of a, in {self.field.description}. Returns 0.",
            layout=self.field.layout,
            method=f"Squaring has order {self.degree}, so the root is a^(2^{times}).",
        )
        k.call(self._kernel(times, name), *unary(k, self.f.size))
        return k.finish(k.const(W64, 0))

    def _run(self, times: int, name: str) -> str:
        """How a run of squarings is done, if `name` is the method for the long ones."""
        squaring = self._price(times, "squaring")
        cheap = squaring <= _CALL_CYCLES or squaring <= self._price(times, name)
        return "squaring" if cheap else name

    def _chain(self, name: str) -> tuple[float, tuple[Step, ...]]:
        def price(times: int) -> float:
            return self._price(times, self._run(times, name)) + self.mul.latency

        return cheapest_chain(max(1, self.degree - 1), price)

    def inverse(self) -> Kernel:
        chains = {name: self._chain(name) for name in ("squaring", *self.methods)}
        prices = {name: price + self.sqr.latency for name, (price, _) in chains.items()}
        name = self.chooser.choose("inversion", prices, "gamma", _LEAKY)
        chain = chains[name][1]
        runs = {j: self._run(j, name) for _, j in chain}
        called = {j: how for j, how in runs.items() if how != "squaring" or not self.field.inline}
        return itoh_tsujii(
            self.field, chain, {j: self._kernel(j, how) for j, how in called.items()}
        )
