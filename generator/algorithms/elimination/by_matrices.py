"""This product of tiles is for a target that multiplies bytes by bit matrices.

A tile of the left factor is 4 by 4 matrices of 8 by 8 bits, and a byte of the right factor needs no
splitting. A word holds one band or several of one tile, each of which meets the same band of the
right factor with a matrix of its own.
"""

from collections.abc import Sequence

from ...ir import Builder, Index, Pointer, Value
from .products import ProductSize, TileProduct
from .tiles import BANDS, SIDE, TILE_BYTES, TiledMatrix

_ANTIDIAGONAL = 0x0102040810204080  # as bytes, times a matrix: that matrix, mirrored


class ByMatrices(TileProduct):
    parts = 1
    method = "8 by 8 bits of the left factor are a matrix for each byte of the right factor."

    @property
    def _words(self) -> int:
        """A tile has this many words."""
        return TILE_BYTES // self.word.size

    def add(
        self,
        k: Builder,
        c: TiledMatrix,
        a: TiledMatrix,
        b: TiledMatrix,
        shape: ProductSize,
        picks: Pointer | None,
    ) -> None:
        size, word = k.index(shape.size), self.word
        if picks is not None and shape.depth == 1:
            with k.step("copy the right factor, which may be a slab of the result"):
                for at in k.loop(size, stride=TILE_BYTES):
                    (picks + at).store_words((b.start + at).load_words(word, self._words))
            b = TiledMatrix(picks, 0)
        for i in k.loop(shape.slabs):
            for j in k.loop(shape.depth):
                self._add_slab(k, c.tile(i), a.tile(i, j), b.tile(j), size)

    def _matrices(self, k: Builder, tile: Pointer) -> list[Value]:
        """Returns for each word of the result, and each band of the right factor, its matrices."""
        word, lanes = self.word, range(self.word.bits // 64)
        mirror, matrices = k.const(word, word.repeat(_ANTIDIAGONAL, 64)), []
        for columns in tile.load_words(word, self._words):
            rows = mirror.affine(columns.shuffle([i ^ 7 for i in range(word.size)], 8))
            for band in range(BANDS):
                matrices.append(rows.shuffle([i - i % BANDS + band for i in lanes], 64))
        return matrices

    def _add_slab(self, k: Builder, c: Pointer, tile: Pointer, b: Pointer, size: Index) -> None:
        word = self.word
        with k.step("matrices of a tile"):
            matrices = self._matrices(k, tile)
            in_memory = len(matrices) > self.target.registers(word) // 2
            if in_memory:
                saved = k.scratch("matrices", len(matrices) * word.size)
                saved.store_words(matrices)
        with k.step("slab += tile * slab"):
            for at in k.loop(size, stride=self.grain * TILE_BYTES):
                if in_memory:
                    matrices = saved.load_words(word, len(matrices))
                self._add_tiles(c + at, matrices, b + at)

    def _add_tiles(self, c: Pointer, matrices: Sequence[Value], b: Pointer) -> None:
        word, count = self.word, self._words
        sums = c.load_words(word, self.grain * count)
        for band in range(BANDS):
            starts = (b + tile * TILE_BYTES + band * SIDE for tile in range(self.grain))
            sources = [start.load_splat(word, SIDE) for start in starts]
            for i in range(count):
                for tile, source in enumerate(sources):
                    sums[tile * count + i] ^= source.affine(matrices[i * BANDS + band])
        c.store_words(sums)
