"""The syndromes of a batch are one product of bit matrices.

A received word is zero past its first mt places, so only those columns of the parity-check matrix
of g^2 count. They are made from the key once for the whole batch. With a ciphertext in each column
of the right factor, the rows of the product are the blocks that Berlekamp-Massey takes.
"""

from functools import cached_property

from ....algebra.dual_basis import dual_matrices
from ....algebra.integers import ceil_div
from ....algorithms.elimination import TileProduct, tiles
from ....algorithms.elimination.products import ProductSize
from ....algorithms.elimination.tiles import BANDS, LAYOUT, SIDE, TILE_BYTES, TiledMatrix
from ....algorithms.minimise_xor import apply_matrix
from ....fields.bitsliced.factors import Factors
from ....fields.bitsliced.lanes import lane_mask
from ....ir import W64, Builder, Index, Kernel, Pointer
from ....ir.indices import least
from ....ir.layout import Array, Layout, Workspace
from .code import McElieceCode


class MatrixSyndromes:
    """The left factor exists a patch at a time: a word of columns, and the rows of SIDE sums."""

    def __init__(self, code: McElieceCode, product: TileProduct, ciphertext_bytes: int) -> None:
        self.code, self.product, self.ciphertext_bytes = code, product, ciphertext_bytes
        sliced, places = code.sliced, code.m * code.t
        self._depth = ceil_div(places, SIDE)  # slabs of the ciphertexts
        self._slabs = ceil_div(2 * places, SIDE)  # of the sums
        self._stride = stride = SIDE * sliced.kind.size  # bytes of a slab that is a word wide
        self._blocks = ceil_div(places, sliced.width)
        self.work = Layout(
            points=Array(sliced.size, self._blocks),
            weights=Array(sliced.size, self._blocks),
            field=Array(code.value_bytes),
            rows=Array(stride, code.m),
            patch=Array(stride, code.m),
            picks=Array(stride, product.parts),
            ciphertexts=Array(stride, self._depth),
            result=Array(stride, self._slabs),
        )

    @cached_property
    def _first_places_kernel(self) -> Kernel:
        code, sliced = self.code, self.code.sliced
        k = Builder(
            "first_places",
            f"the first {self._blocks} blocks, in the code's order, of values in field order.",
            layout=sliced.layout,
        )
        out, values = k.output("out", self._blocks * sliced.size), k.input("values", None)
        control, bits = k.input("control", None), k.scratch("bits", code.q // 8)
        word = sliced.kind
        for plane in k.loop(sliced.size, stride=word.size):
            for i in k.loop(code.blocks):
                (bits + i * word.size).store((values + plane + i * sliced.size).load(word))
            code.benes.apply(k, bits, control)
            for i in k.loop(self._blocks):
                (out + plane + i * sliced.size).store((bits + i * word.size).load(word))
        return k.finish()

    @cached_property
    def _powers_kernel(self) -> Kernel:
        sliced, factors = self.code.sliced, Factors(self.code.sliced)
        k = Builder(
            "weighted_powers",
            "rows[i] = weight * x^i for i < count. The weight becomes the next of them.",
            layout=sliced.layout,
        )
        rows, weight = k.output("rows", None), k.inout("weight", sliced.size)
        x, prepared = k.input("x", sliced.size), k.scratch("prepared", factors.size)
        prepared.store_words(factors.prepare(sliced.load(x)))
        for at in k.loop(k.count("count") * sliced.size, stride=sliced.size):
            (rows + at).store_words(power := sliced.load(weight))
            weight.store_words(factors.mul(power, prepared))
        return k.finish()

    @cached_property
    def _product_kernel(self) -> Kernel:
        k = Builder(
            "patch_times_ciphertexts",
            "c += a * b, for `slabs` by `depth` tiles in a. All three are a word wide.",
            layout=LAYOUT,
            method=self.product.method,
        )
        pointers = k.inout("c", None), k.input("a", None), k.input("b", None)
        c, a, b = (TiledMatrix(start, self._stride) for start in pointers)
        picks = k.output("picks", self.work.member("picks").size)
        size = ProductSize(k.count("slabs"), k.count("depth"), self._stride)
        self.product.add(k, c, a, b, size, picks)
        return k.finish()

    def _elements(self, k: Builder, field: Pointer) -> None:
        """Writes every element, in field order."""
        sliced = self.code.sliced
        word, lane_bits = sliced.kind, sliced.lane_bits
        in_lanes = [k.const(word, lane_mask(word, p, 1)) for p in range(lane_bits)]
        for i in k.loop(self.code.blocks):
            digits = (-((i >> p) & 1).data() for p in range(self.code.m - lane_bits))
            in_words = [digit.splat(word) for digit in digits]
            (field + i * sliced.size).store_words([*in_lanes, *in_words][::-1])

    def _gather(self, k: Builder, matrix: Pointer, ct: Pointer, count: Index) -> None:
        """Puts a ciphertext in each column. Its bytes are bytes of tiles as they stand."""
        whole, rest = divmod(self.code.syndrome_bytes, BANDS)

        def copy(column: Pointer, source: Pointer, slab: Index, bands: int) -> None:
            for band in range(bands):
                byte = (source + slab * BANDS + band).load(W64, 1)
                (column + slab * self._stride + band * SIDE).store(byte, 1)

        k.clear(matrix, self.work.member("ciphertexts").size, self.code.sliced.kind)
        for i in k.loop(count):
            place = (i >> (SIDE.bit_length() - 1)) * TILE_BYTES + (i & (SIDE - 1))
            column = matrix + Index.of(place.value())
            source = ct + Index.of((i * self.ciphertext_bytes).value())
            for slab in k.loop(whole):
                copy(column, source, slab, BANDS)
            copy(column, source, k.index(whole), rest)

    @cached_property
    def kernel(self) -> Kernel:
        code, sliced, stride = self.code, self.code.sliced, self._stride
        size, terms, slabs = sliced.size, 2 * code.t, self._slabs
        k = Builder(
            "batch_syndromes",
            f"the {terms} sums of each of `count` ciphertexts, and zeros for those after them.",
            layout=f"{sliced.layout} Block i of `sums` has sum i of ciphertext j in lane j. "
            "`work` is left holding secrets.",
            method="The first columns of the parity-check matrix, times the ciphertexts.",
        )
        sums = k.output("sums", slabs * stride)
        work = Workspace(k.output("work", self.work.size), self.work)
        ct, count = k.input("ct", None), k.count("count")
        weights, control = k.input("weights", code.value_bytes), k.input("control", None)
        prefix = "" if sliced.kind == code.target.widest else "narrow_"
        from_rows = tiles.from_rows_kernel(code.target, sliced.kind, prefix)
        with k.step("the support and its weights"):
            self._elements(k, work["field"])
            k.call(self._first_places_kernel, work["points"], work["field"], control)
            k.call(self._first_places_kernel, work["weights"], weights, control)
            for at in k.loop(self._blocks * size, stride=size):
                dual = sliced.load(work["weights"] + at)
                (work["weights"] + at).store_words(apply_matrix(dual_matrices(code.field)[1], dual))
        with k.step("a ciphertext in each column"):
            self._gather(k, work["ciphertexts"], ct, count)
        with k.step("the product"):
            k.clear(work["rows"], self.work.member("rows").size, sliced.kind)
            k.clear(work["result"], self.work.member("result").size, sliced.kind)
            across = sliced.width // SIDE
            for group in k.loop(ceil_div(terms, SIDE)):
                powers, top = least(terms - group * SIDE, SIDE), group * code.m
                height, c = least(slabs - top, code.m), work["result", top]
                for block in k.loop(self._blocks):
                    weight, x = (work[name, block] for name in ("weights", "points"))
                    k.call(self._powers_kernel, work["rows"], weight, x, powers)
                    k.call(from_rows, work["patch"], work["rows"], height, stride)
                    b = work["ciphertexts", block * across]
                    depth = least(self._depth - block * across, across)
                    k.call(self._product_kernel, c, work["patch"], b, work["picks"], height, depth)
        to_rows = tiles.to_rows_kernel(code.target, sliced.kind, prefix)
        k.call(to_rows, sums, work["result"], slabs, stride)
        return k.finish()
