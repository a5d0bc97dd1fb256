"""A public key is a packed quadratic map with no constant term.

With x_0 = 1, its monomials are x_a x_b for a = 1 to n and b = 0 to a, in that order. They are
taken a group at a time (see `DigitFormat`). For each group, each equation in turn has one unit: its
coefficients of those monomials. So a word of units serves many equations, and is never unpacked to
memory.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ....algorithms.matrices.products import collected, product_kernel, store_tile, tile_words
from ....fields.digits import DigitField, Piece
from ....fields.digits.binary import BinaryDigitField
from ....fields.digits.odd import OddDigitField
from ....fields.digits.packing import all_below, reciprocal
from ....ir import V128, V256, W64, Builder, Index, Kernel, Pointer, Value
from .row_pairs import suits_row_pairs, sum_row_pairs

PUBLIC_POINT = "the point is public"
_BUCKET_BYTES = 256  # of a tile at most, since the buckets take 64 times that much stack


def monomial_count(variables: int) -> int:
    return variables * (variables + 3) // 2


@dataclass(frozen=True)
class QuadraticMap:
    field: DigitField
    variables: int
    equations: int

    @property
    def groups(self) -> int:
        return self.field.format.units(monomial_count(self.variables))

    @property
    def _row(self) -> int:
        return self.equations * self.field.format.unit

    @property
    def key_bytes(self) -> int:
        return self.groups * self._row

    @property
    def _slack(self) -> int:
        """Returns the bytes after an array in work space, which whole words may overwrite."""
        return max(self.field.kind.size, V128.size)

    @property
    def work_bytes(self) -> int:
        digits = monomial_count(self.variables) + self.variables + 1
        return digits * self.field.size + 2 * self._slack

    def pack_kernel(self, name: str) -> Kernel:
        """Builds the kernel (key, rows), which takes a row of coefficients for each monomial."""
        field, fmt, count = self.field, self.field.format, monomial_count(self.variables)
        stride = self.equations * field.size
        computes = f"packs {count} rows of {self.equations} coefficients"
        k = Builder(name, computes, layout=field.layout)
        key, rows = k.output("key", self.key_bytes), k.input("rows", count * stride)

        def pack(group: Index, held: int) -> None:
            out, first = key + group * self._row, rows + group * (fmt.group * stride)
            for at, size in k.pieces(self._row, W64):
                # No unit carries into the next, so one product serves all those of a word.
                units = k.const(W64, 0)
                for i in reversed(range(held)):
                    if fmt.unit == field.size:
                        digits = (first + at + i * stride).load(W64, size)
                    else:
                        digits = (first + (at >> 1) + i * stride).load(W64, size // 2)
                        digits = (digits | (digits << 16)) & W64.repeat(0xFFFF, 32)
                        digits = (digits | (digits << 8)) & W64.repeat(0xFF, 16)
                    units = units * field.q + digits
                (out + at).store(units, size)

        for group in k.loop(count // fmt.group):
            pack(group, fmt.group)
        if count % fmt.group:
            pack(k.index(count // fmt.group), count % fmt.group)
        return k.finish()

    def evaluate_kernel(self, name: str, public: bool = False) -> Kernel:
        """Builds (y, key, x, work). It gives 1 if the key is canonical; else y is of no use.

        With `public`, addresses may depend on x. The caller wipes `work`.
        """
        field = self.field.for_rows(self._row)
        k = Builder(
            name,
            f"y = {self.equations} quadratic polynomials at the {self.variables} digits x; gives 1 "
            "if the key is canonical, else 0",
            layout=field.layout,
            method="The monomials, times the matrix of coefficients, which stays packed.",
        )
        y, key = k.output("y", self.equations * field.size), k.input("key", self.key_bytes)
        x, work = k.input("x", self.variables * field.size), k.output("work", self.work_bytes)
        with k.step("monomials"):
            monomials = self._monomials(k, x, work)
        greatest = None
        with k.step("sums of rows"):
            if isinstance(field, BinaryDigitField) and public and not field.has_products:
                self._by_buckets(k, field, y, key, monomials)
            elif field.format.group == 1:
                checked = self._check(field, key)
                rows = product_kernel(f"{name}_rows", field, 1, self.groups, self.equations)
                k.call(rows, y, monomials, key)
                return k.finish(checked)
            elif suits_row_pairs(self.field, self._row):
                greatest = sum_row_pairs(k, self.field, y, key, monomials, (self.groups, self._row))
            elif isinstance(field, OddDigitField):
                self._by_quotients(k, field, y, key, monomials)
            else:
                assert isinstance(field, BinaryDigitField)
                self._by_nibbles(k, field, y, key, monomials)
        with k.step("whether the key is canonical"):
            return k.finish(self._check(field, key, greatest))

    def _monomials(self, k: Builder, x: Pointer, work: Pointer) -> Pointer:
        """Each run is stored in whole words, and the next overwrites what was too much."""
        n = self.variables
        field = self.field.for_rows(max(self._slack, n * self.field.size))
        monomials = work + ((n + 1) * field.size + self._slack)
        k.clear(work + (n + 1) * field.size, field.kind.size, field.kind)
        work.store(k.const(W64, 1), field.size)
        for at, size in k.pieces(n * field.size, W64):
            (work + at + field.size).store((x + at).load(W64, size), size)
        for i in k.loop(n):
            run, factor = monomials + ((i * (i + 3)) >> 1) * field.size, work + (i + 1) * field.size
            for at in k.loop((i + 2) * field.size, stride=field.kind.size):
                (run + at).store(field.scale((work + at).load(field.kind), factor))
        k.clear(monomials + monomial_count(n) * field.size, V128.size, W64)
        return monomials

    def _check(self, field: DigitField, key: Pointer, greatest: Pointer | None = None) -> Value:
        """Every unit must be below q^group, and those of a short last group below less.

        The result of `sum_row_pairs`, as `greatest`, saves reading the key again.
        """
        fmt, bits = field.format, 8 * field.format.unit
        held = (monomial_count(self.variables) - 1) % fmt.group + 1
        last = self.key_bytes - self._row
        most = (key, last, fmt.limit) if greatest is None else (greatest, V256.size, field.q)
        return all_below(field, bits, most, (key + last, self._row, field.q**held))

    def _by_quotients(
        self, k: Builder, field: OddDigitField, y: Pointer, key: Pointer, monomials: Pointer
    ) -> None:
        """Digit i of a unit is u_i - q u_(i+1), for u_i = floor(u / q^i). So the sum of c_i times
        digit i is that of (c_i - q c_(i-1)) u_i. Those terms wrap around, and their sum does not.
        """
        group, lane = field.format.group, 16 if field.kind.is_vector else 64

        def quotient(units: Value, divisor: int) -> Value:
            multiplier, shift = reciprocal(divisor)
            if field.kind.is_vector:
                return units.mulhi(multiplier, 16, signed=False).shr(shift, 16)
            low, kept = W64.repeat(0xFFFF, 32), W64.repeat(0xFFFF >> shift, 32)
            even, odd = ((half & low) * multiplier for half in (units, units >> 16))
            return ((even >> (16 + shift)) & kept) | ((odd >> shift) & (kept << 16))

        registers = field.target.registers(field.kind)
        most = (registers - 4) // 2 if field.kind.is_vector else registers // 4
        for tile in field.tiles(k, self._row, most):

            def terms(i: Index, tile: Sequence[Piece] = tile) -> list[Value]:
                c = [field.digit(monomials + i * group + j) for j in range(group)]
                weights = [c[j].sub(c[j - 1].mul(field.q, lane), lane) for j in range(1, group)]
                sums = []
                for at, size in tile:
                    units = (key + i * self._row + at).load(field.kind, size)
                    total = units.mul(c[0], lane)
                    for j, weight in enumerate(weights, 1):
                        total = total.add(quotient(units, field.q**j).mul(weight, lane), lane)
                    sums.append(total)
                return sums

            sums = field.accumulate(k, self.groups, terms, field.zero(k) * len(tile), group)
            for (at, size), total in zip(tile, sums, strict=True):
                lanes, count = field.residues.canonical(total), field.kind.size // 2
                picks = [*range(0, 2 * count, 2), *[-1] * count]
                (y + (at >> 1)).store(lanes.shuffle(picks, 8), size // 2)

    def _by_nibbles(
        self, k: Builder, field: BinaryDigitField, y: Pointer, key: Pointer, monomials: Pointer
    ) -> None:
        for tile in field.tiles(k, self._row, tile_words(field)):

            def terms(i: Index, tile: Sequence[Piece] = tile) -> list[Value]:
                first, second = (field.factors(monomials + 2 * i + j, 1) for j in range(2))
                sums: list[Value] = []
                for at, size in tile:
                    low, high = field.nibbles((key + i * self._row + at).load(field.kind, size))
                    sums += field.add(field.terms(first, [low]), field.terms(second, [high]))
                return sums

            zeros = [k.const(field.kind, 0)] * (len(tile) * field.parts)
            store_tile(y, tile, collected(field, field.accumulate(k, self.groups, terms, zeros, 2)))

    def _by_buckets(
        self, k: Builder, field: BinaryDigitField, y: Pointer, key: Pointer, monomials: Pointer
    ) -> None:
        """A row meets 8 bits of monomials. It is added to one of 16 buckets for each half of them,
        and only the buckets are multiplied.
        """
        most = min(field.target.registers(field.kind) // 4, _BUCKET_BYTES // field.kind.size)
        stride = 2 * most * field.kind.size
        buckets = [k.scratch(name, 16 * stride) for name in ("low", "high")]
        for tile in field.tiles(k, self._row, most):
            for side in buckets:
                for at in k.loop(16 * stride, stride=stride):
                    (side + at).store_words([k.const(field.kind, 0)] * len(tile))
            for i in k.loop(self.groups):
                row = [(key + i * self._row + at).load(field.kind, size) for at, size in tile]
                bits = (monomials + i * field.format.group).load(W64, field.format.group)
                known = k.declassify(bits, PUBLIC_POINT)
                nibbles = known, known >> (4 * field.format.group)
                for side, nibble in zip(buckets, nibbles, strict=True):
                    bucket = side + (nibble & 15) * stride
                    bucket.store_words(field.add(bucket.load_words(field.kind, len(row)), row))
            words = []
            for place in range(0, len(tile) * field.kind.size, field.kind.size):
                planes = []
                for half, side in enumerate(buckets):
                    sums = [(side + (c * stride + place)).load(field.kind) for c in range(16)]
                    own = [k.xor_all(sums[c] for c in range(16) if (c >> b) & 1) for b in range(4)]
                    planes.append([field.nibbles(p)[half] for p in own] if field.q == 16 else own)
                low, high = planes
                words.append(field.horner(field.add(low, high) if field.q == 16 else low + high))
            store_tile(y, tile, words)
