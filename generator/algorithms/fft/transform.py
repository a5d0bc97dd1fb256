"""The FFT runs radix conversions, then leaves, then butterflies. All of it is linear."""

from collections.abc import Sequence
from functools import cache, cached_property

from ...algebra import additive_fft, bitmatrix
from ...algebra.additive_fft import subset_sums
from ...algebra.dual_basis import dual_matrices
from ...algebra.integers import ceil_div
from ...contracts import BlockFFT, BlockOperation
from ...fields.bitsliced import Bitsliced
from ...fields.bitsliced.factors import Factors
from ...fields.bitsliced.lanes import exchange, gather, rearrange
from ...ir import Builder, Kernel, Pointer, Table, Value
from ...targets import Target
from ..minimise_xor import apply_matrix
from .generators import start_leaves
from .shape import FftShape

_CHUNK = 16  # blocks of twiddles that are summed at a time, where a table of all is too large
_UNROLLED_DOUBLINGS = 3  # of a leaf's subset sums; more become a loop, for the sake of the stack
# From this lane position up, butterflies do the exchange that follows them before they store. Each
# such position takes a kernel, so the lower ones, which few transforms reach, take a second pass.
_LEAST_JOINED_POSITION = 7


class AdditiveFFT:
    """This is one transform. `name` starts the names of its own kernels and tables."""

    FIXED = ("twiddle_sums",)  # what the transposition pass must treat as coefficients

    def __init__(self, name: str, shape: FftShape, target: Target) -> None:
        # A level's twiddles are prepared if they then fit this. If they do not fit even as they
        # are, they are summed from two small tables.
        self._table_bytes = target.cpu.l1.size // 2
        self.name, self.shape, self.sliced = name, shape, shape.sliced
        self.coefficient_bytes = shape.coefficient_blocks * self.sliced.size
        self.term_blocks = ceil_div(shape.length, self.sliced.width)  # in their natural order
        self.value_bytes = shape.blocks * self.sliced.size

    @cached_property
    def _operations(self) -> str:
        shape = self.shape
        adds, products = additive_fft.operations_per_point(shape.digits, shape.length, shape.levels)
        return (
            f"{adds:.2f} additions and {products:.2f} multiplications in the field for each point"
        )

    def report(self) -> str:
        return f"The FFT of {self.shape.length} coefficients takes {self._operations}."

    def to_layout(self, words: Sequence[Value]) -> list[Value]:
        """Moves one plane of coefficients from their natural order to the kernel's."""
        layout = self.shape.coefficient_layout
        return rearrange(words, range(len(layout)), layout)

    def arrange(self, k: Builder, coefficients: Pointer) -> None:
        """Moves the blocks of coefficients from their natural order to the kernel's, in place."""
        sliced = self.sliced
        for (plane,) in sliced.planes(k, coefficients):
            sliced.store_plane(plane, self.to_layout(sliced.load_plane(plane, self.term_blocks)))

    def evaluate_dual(self, k: Builder, values: Pointer, terms: Pointer) -> None:
        """Evaluates `terms`, which are blocks in their natural order and in the dual basis.

        The transpose of this gives power sums. It leaves zeros in `terms`, so that the transpose
        overwrites them instead of adding to them.
        """
        sliced, count = self.sliced, self.term_blocks
        coefficients = k.scratch("coefficients", self.coefficient_bytes)
        rows = bitmatrix.transpose(dual_matrices(sliced.algebra)[1], sliced.degree)
        with k.step("change of basis"):
            for at in k.loop(count * sliced.size, stride=sliced.size):
                (coefficients + at).store_words(apply_matrix(rows, sliced.load(terms + at)))
                (terms + at).store_words(sliced.zero(k))
        with k.step("order of the coefficients"):
            for (plane,) in sliced.planes(k, coefficients):
                words = sliced.load_plane(plane, count)
                words[-1] &= (1 << (self.shape.length - (count - 1) * sliced.width)) - 1
                sliced.store_plane(plane, self.to_layout(words))
        k.call(self.kernel, values, coefficients)

    def mark_roots(self, k: Builder, bits: Pointer, values: Pointer, coefficients: Pointer) -> None:
        """Evaluates a polynomial, and gives each point a bit that is set if it is a root."""
        sliced = self.sliced
        k.call(self.kernel, values, coefficients)
        for i in k.loop(self.shape.blocks):
            block = sliced.load(values + i * sliced.size)
            (bits + i * sliced.kind.size).store(sliced.is_zero(block))

    @cached_property
    def kernel(self) -> Kernel:
        shape, sliced, digits = self.shape, self.sliced, tuple(self.shape.coefficient_layout)
        k = Builder(
            self.name,
            BlockFFT(sliced.algebra, sliced.width, shape.length, digits, shape.basis),
            layout=f"{self.sliced.layout} The binary digits of a coefficient's place are digits "
            f"{shape.coefficient_layout} of its index, and unused places hold zero. Digit p of a "
            f"value's place stands for element p of {list(shape.basis)}.",
            method=f"Gao-Mateer for {len(shape.levels)} levels, then subset sums: "
            f"{self._operations}.",
        )
        values = k.output("values", self.value_bytes)
        coefficients = k.inout("coefficients", self.coefficient_bytes)
        self._convert(k, coefficients)
        k.call(self._leaves_kernel, values, coefficients)
        self._butterflies(k, values)
        return k.finish()

    def _convert(self, k: Builder, coefficients: Pointer) -> None:
        shape, field = self.shape, self.sliced.algebra
        count = shape.coefficient_blocks
        for s, level in enumerate(shape.levels):
            if level.twist != 1:
                powers = [1]
                while len(powers) << s < shape.length:
                    powers.append(field.mul(powers[-1], level.twist))
                factors = [powers[i >> s] if i < shape.length else 0 for i in shape.index_at]
                doc = f"The twist of level {s}: powers of {level.twist}, as blocks."
                table = self.sliced.table(f"{self.name}_twist{s}", factors, doc)
                with k.step(f"twist of level {s}"):
                    k.call(_scale_kernel(self.sliced), coefficients, k.table(table), count)
            with k.step(f"radix conversion of level {s}"):
                for (plane,) in self.sliced.planes(k, coefficients):
                    words = self.sliced.load_plane(plane, count)
                    for digit in reversed(range(s, (shape.length - 1).bit_length() - 1)):
                        words = self._add_down(self._add_down(words, digit, 3), digit, 2)
                    self.sliced.store_plane(plane, words)

    def _add_down(self, words: list[Value], digit: int, quarter: int) -> list[Value]:
        """Adds each quarter of that number to the one below it: half a division by x^2n + x^n."""
        shape = self.shape

        def source(place: int) -> int | None:
            index = shape.index_at[place] + (1 << digit)
            wanted = (index >> digit) & 3 == quarter and index < shape.length
            return shape.place_of[index] if wanted else None

        return self.sliced.add(words, gather(words, len(words), source))

    @cached_property
    def _leaves_kernel(self) -> Kernel:
        """It is a kernel of its own, so that its large frame is gone before the butterflies."""
        shape, sliced = self.shape, self.sliced
        k = Builder(
            f"{self.name}_leaves",
            "the values of the short polynomials that the radix conversions leave.",
            layout=sliced.layout,
        )
        values = k.output("values", self.value_bytes)
        coefficients = k.input("coefficients", self.coefficient_bytes)
        size, outer = sliced.size, len(shape.word_coordinates)
        generators = k.scratch("generators", (len(shape.traded) + outer + 1) * size)
        for leaf in k.loop(shape.leaf_blocks):
            own, source = values + ((leaf * size) << outer), coefficients + leaf * size
            start_leaves(k, shape, own, generators, source)
            with k.step("subset sums"):
                for i in k.loop(outer) if outer > _UNROLLED_DOUBLINGS else range(outer):
                    step = generators + (len(shape.traded) + i) * size
                    done = 1 << i if isinstance(i, int) else k.index(1) << i
                    for j in k.loop(done):
                        total = sliced.add(sliced.load(own + j * size), sliced.load(step))
                        (own + (j + done) * size).store_words(total)
                for at in k.loop(size << outer, stride=size):
                    for plane, steps in self.sliced.planes(k, own + at, generators):
                        start = plane.load(sliced.kind)
                        self._expand(plane, start, self.sliced.load_plane(steps, len(shape.traded)))
        return k.finish()

    def _expand(self, plane: Pointer, value: Value, steps: list[Value]) -> None:
        """Doubles the words for each traded position, which becomes a coordinate."""
        if not steps:
            plane.store(value)
            return
        position = self.shape.traded[-len(steps)]
        distance = (self.shape.blocks >> len(steps)) * self.sliced.size
        halves = exchange(value, value ^ steps[0], position)
        copies = [exchange(step, step, position) for step in steps[1:]]
        for side, half in enumerate(halves):
            self._expand(plane + side * distance, half, [pair[side] for pair in copies])

    def _butterflies(self, k: Builder, values: Pointer) -> None:
        shape, sliced = self.shape, self.sliced
        size, lane_bits, factors = sliced.size, sliced.lane_bits, Factors(sliced)
        sums = k.scratch(self.FIXED[0], _CHUNK * size)
        for s, level in reversed(list(enumerate(shape.levels))):
            position = len(level.basis)
            span = 1 << max(0, position - lane_bits)
            basis = level.basis + (0,) * (lane_bits - position)
            doc = f"The twiddles of level {s}: the subset sums of {list(basis)}, as blocks."
            joined = _LEAST_JOINED_POSITION <= position < lane_bits
            with k.step(f"butterflies of level {s}"):
                if span * size <= self._table_bytes or span < _CHUNK:
                    prepared = span * factors.size <= self._table_bytes
                    form = factors if prepared else sliced
                    if prepared:
                        doc += " They are prepared for Hankel products."
                    twiddles = k.table(form.table(f"twiddles{s}", subset_sums(basis), doc))
                    kernel = _butterfly_kernel(sliced, prepared, position if joined else None)
                    upper = values + span * size
                    k.call(kernel, values, upper, twiddles, shape.blocks // 2, span - 1)
                else:
                    self._long_level(k, values, sums, s, span)
                if position < lane_bits and not joined:
                    for at in k.loop(self.value_bytes, stride=2 * size):
                        for plane in range(0, size, sliced.kind.size):
                            a, b = self.sliced.load_plane(values + at + plane, 2)
                            self.sliced.store_plane(values + at + plane, exchange(a, b, position))

    def _long_level(self, k: Builder, values: Pointer, sums: Pointer, s: int, span: int) -> None:
        sliced, basis = self.sliced, self.shape.levels[s].basis
        size, m = sliced.size, sliced.degree
        split = sliced.lane_bits + _CHUNK.bit_length() - 1
        low = sliced.table(
            f"twiddles{s}", subset_sums(basis[:split]), f"Level {s}'s first twiddles."
        )
        masks = bytes(-((e >> i) & 1) & 255 for e in subset_sums(basis[split:]) for i in range(m))
        high = Table(f"offsets{s}", masks, f"What each chunk adds to level {s}'s, a byte a bit.")
        for chunk in k.loop(span // _CHUNK):
            k.call(_offset_kernel(sliced), sums, k.table(low), k.table(high) + chunk * m)
            for at in k.loop(self.value_bytes, stride=2 * span * size):
                lower = values + at + chunk * _CHUNK * size
                kernel = _butterfly_kernel(sliced, prepared=False)
                k.call(kernel, lower, lower + span * size, sums, _CHUNK, _CHUNK - 1)


@cache
def _scale_kernel(sliced: Bitsliced) -> Kernel:
    k = Builder(
        "twist", BlockOperation("twist", sliced.algebra, sliced.width), layout=sliced.layout
    )
    x, factors = k.inout("x", None), k.input("factors", None)
    for i in k.loop(k.count("count")):
        at = i * sliced.size
        (x + at).store_words(sliced.mul(sliced.load(x + at), sliced.load(factors + at)))
    return k.finish()


@cache
def _butterfly_kernel(sliced: Bitsliced, prepared: bool, position: int | None = None) -> Kernel:
    factors, name = Factors(sliced), "butterflies" if prepared else "plain_butterflies"
    then = f" Then digit {position} of the lane trades places with the choice between the two."
    k = Builder(
        f"{name}{position or ''}",
        "lower[j] += upper[j] * twiddles[i & mask], then upper[j] += lower[j], for i < pairs and "
        "j = 2i - (i & mask)." + (then if position else ""),
        layout=sliced.layout + (f" Each block of twiddles is {factors.layout}" if prepared else ""),
    )
    lower, upper = k.inout("lower", None), k.inout("upper", None)
    twiddles, pairs, mask = k.input("twiddles", None), k.count("pairs"), k.count("mask")
    for i in k.loop(pairs):
        at = (2 * i - (i & mask)) * sliced.size
        high = sliced.load(upper + at)
        if prepared:
            product = factors.mul(high, twiddles + (i & mask) * factors.size)
        else:
            product = sliced.mul(high, sliced.load(twiddles + (i & mask) * sliced.size))
        for plane, (term, word) in enumerate(zip(product, high, strict=True)):
            offset = at + plane * sliced.kind.size
            total = (lower + offset).load(sliced.kind) ^ term
            pair = exchange(total, total ^ word, position) if position else (total, total ^ word)
            (lower + offset).store(pair[0])
            (upper + offset).store(pair[1])
    return k.finish()


@cache
def _offset_kernel(sliced: Bitsliced) -> Kernel:
    k = Builder(
        "offset_twiddles", f"r[i] = a[i] + c for {_CHUNK} blocks; c has a byte for each bit."
    )
    r, a = k.output("r", _CHUNK * sliced.size), k.input("a", _CHUNK * sliced.size)
    c = k.input("c", sliced.degree)
    offset = [(c + i).load_splat(sliced.kind, 1) for i in range(sliced.degree)]
    for at in k.loop(_CHUNK * sliced.size, stride=sliced.size):
        (r + at).store_words(sliced.add(sliced.load(a + at), offset))
    return k.finish()
