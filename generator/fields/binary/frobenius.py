"""The maps a -> a^(2^e), and the inversion and square root that are made of them.

Such a map is e squarings, or one matrix. A large matrix is not stored whole: the map sends a(x) to
a(t), so the input is cut into blocks of m bits, each block goes through the same first m rows, and
the results are multiplied by powers of t^m and added.
"""

from functools import cached_property, reduce

from ...algebra.chains import Step, cheapest_chain
from ...algebra.frobenius import image_of_x, images
from ...algebra.integers import ceil_div
from ...algorithms.frobenius import FrobeniusMaps
from ...algorithms.inversion import binary_inverse, square_repeatedly
from ...algorithms.square_roots import binary_square_root
from ...choice import Chooser
from ...ir import Builder, Kernel, Pointer, Table
from ...passes.cost import Cost
from ..protocol import Field
from .matrices import ByteTables, Diagonals, MatrixMethod, Tabled, Unrolled, XorNetwork, rows_method
from .nibbles import BLOCKS, Nibbles
from .packed import PackedArithmetic
from .tiles import Tiles, possible_tiles

_LEAKY = ("tables",)
_MOST_WORDS_IN_REGISTERS = 16  # of an element that is squared over and over


class BinaryFrobenius(FrobeniusMaps):
    """`mul` and `sqr` are the costs of a multiplication and a squaring."""

    def __init__(
        self, field: Field, f: PackedArithmetic, chooser: Chooser, mul: Cost, sqr: Cost
    ) -> None:
        super().__init__(field)
        self.f, self.chooser, self.mul, self.sqr = f, chooser, mul, sqr
        self.algebra, self.degree = f.reduction.field, f.degree
        self._cpu = f.target.cpu
        self._call_cycles = self._cpu.dependent_call_cycles

    @cached_property
    def methods(self) -> dict[str, MatrixMethod]:
        """Those that apply to the field, by their names in [tuning]."""
        f = self.f
        methods: dict[str, MatrixMethod] = {
            "network": Diagonals(f),
            "rows": rows_method(f),
            "nibbles": Nibbles(f),
            "bitsliced": XorNetwork(f),
            "tables": ByteTables(f),
        }
        if tiles := {str(each.blocks): each for each in possible_tiles(self.field, f)}:
            costs = {blocks: each.cycles for blocks, each in tiles.items()}
            methods["tiles"] = tiles[self.chooser.choose("tile_blocks", costs)]
        return {name: each for name, each in methods.items() if f.degree <= each.most_degree}

    def _images(self, times: int, count: int) -> tuple[int, ...]:
        return images(self.algebra, times, count, self.f.reduction.radix_bits)

    def _blocks(self, method: Tabled) -> tuple[float, int]:
        """Returns the cycles of the best cut into blocks, and the units in a block."""
        units = ceil_div(self.degree, method.unit)

        def cycles(per_block: int) -> float:
            joins = ceil_div(units, per_block) - 1
            size = per_block * method.unit_bytes
            # An inversion reads several tables, so each has only a share of the first-level cache.
            cache = self._cpu.l1
            fetch = size / cache.bandwidth if size > cache.size // 4 else 0
            return method.cycles(units) + joins * (self.mul.latency + 2 * self._call_cycles) + fetch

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
            return method.cycles(self._images(times, self.degree)) + self._call_cycles
        if isinstance(method, Tiles):
            return method.cycles + self._call_cycles
        if isinstance(method, Nibbles):
            joins = (method.blocks - 1) * self.mul.throughput
            return method.cycles() + joins + 2 * self._call_cycles
        return self._cuts[name][0] + self._call_cycles

    def _prices(self, times: int) -> dict[str, float]:
        return {name: self._price(times, name) for name in ("squaring", *self.methods)}

    def _single(self, k: Builder, r: Pointer, a: Pointer, times: int, name: str) -> Kernel:
        f, method = self.f, self.methods.get(name)
        summary = f"A matrix: {method.summary}." if method else f"{times} squarings."
        k.notes.append(("Method", summary))
        if isinstance(method, Tabled):
            self._by_table(k, r, a, times, name, method)
        elif isinstance(method, Tiles):
            k.call(method.kernel, r, a, k.table(method.frobenius_table(times)))
        elif isinstance(method, Nibbles):
            self._by_nibbles(k, r, a, times, method)
        elif isinstance(method, Unrolled):
            f.store(r, method.apply(k, self._images(times, self.degree), a))
        elif f.words <= _MOST_WORDS_IN_REGISTERS and f.target.widest.is_vector:
            f.store(r, square_repeatedly(f, f.load(a), times))
        else:
            f.store(r, f.load(a))
            for _ in k.loop(times):
                k.call(self.field.operations.sqr, r, r)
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
                k.call(self.field.operations.mul, total, total, factor)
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
                k.call(self.field.operations.mul_many, rest, rest, factors, blocks - 1)
        with k.step("sum"):
            f.store(r, reduce(f.add, (f.load(parts + i * f.size) for i in range(blocks))))

    def cheapest(self, times: int) -> Kernel:
        prices = self._prices(times)
        safe = (name for name in prices if name not in _LEAKY)
        return self.kernel(times, min(safe, key=prices.__getitem__))

    def gamma(self, k: int) -> Kernel:
        name = self.chooser.choose(f"gamma_{k}", self._prices(1 << k), "gamma", _LEAKY)
        return self.kernel(1 << k, name)

    def square_root(self) -> Kernel:
        times = self.degree - 1
        name = self.chooser.choose("square_root", self._prices(times), "gamma", _LEAKY)
        return binary_square_root(self.field, self.kernel(times, name))

    def _run(self, times: int, name: str) -> str:
        """Returns how a run of squarings is done, if `name` is the method for the long ones."""
        squaring = self._price(times, "squaring")
        cheap = squaring <= self._call_cycles or squaring <= self._price(times, name)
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
        maps = {j: self.kernel(j, how) for j, how in called.items()}
        return binary_inverse(self.field, chain, maps)
