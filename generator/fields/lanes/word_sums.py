"""Long sums of products in GF(p), for a prime between 2^32 and 2^64.

One factor is cut into halves, and the other into pieces of 24 bits. Their products leave a lane
room to spare, so many can be added before anything is carried. A product takes more multiplications
than in `word_primes`, but far fewer other steps. Reducing is slow, so this suits only `dot`.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

from ...ir import Value
from ..protocol import Prepared, Reduced, Wide
from .modular import bounded, top_of
from .residues import HALF, low_half
from .word_primes import SplitWordMontgomery, WordResidues

_PIECE_BYTES = 3
_PIECE = 1 << (8 * _PIECE_BYTES)
_LOOSE = 2**57  # the most in a column between two trips of a loop


class WordColumns(WordResidues):
    """A Wide is a column for each half and each piece, and column i has the weight 2^places[i]."""

    terms_at_once = 8

    def __init__(self, words: SplitWordMontgomery) -> None:
        super().__init__(words.p, words.target, words.kind)
        self._words = words
        self._cuts = range(0, self.p.bit_length(), 8 * _PIECE_BYTES)
        self._places = sorted(half + cut for half in (0, 32) for cut in self._cuts)
        self.wide_count = len(self._places)

    @property
    def prepared_count(self) -> int:
        return 2 + len(self._cuts)

    def _piece(self, a: Value, cut: int) -> Value:
        if cut + 8 * _PIECE_BYTES >= self.p.bit_length():
            return a >> cut
        if cut == 0:
            return a & self.repeated(a.builder, _PIECE - 1)
        lanes, picks = range(0, self.kind.size, 8), range(8)
        return a.shuffle(
            [at + cut // 8 + i if i < _PIECE_BYTES else -1 for at in lanes for i in picks], 8
        )

    def prepare(self, a: Reduced) -> Prepared:
        """Returns the halves and then the pieces. A product uses only one of the two."""
        return [*self._words.prepare(a), *(self._piece(a[0], cut) for cut in self._cuts)]

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        products = {
            place + cut: half.mulwide(piece, signed=False)
            for place, half in zip((0, 32), a[:2], strict=True)
            for cut, piece in zip(self._cuts, b[2:], strict=True)
        }
        return [bounded(products[place], (HALF - 1) * (_PIECE - 1)) for place in self._places]

    def widen(self, a: Reduced) -> Wide:
        return self.multiply(self.prepare(a), self.prepare(self.constant(a[0].builder, 1)))

    def _plain_sum(self, a: Wide, b: Wide) -> Wide:
        tops = [top_of(x, _LOOSE) + top_of(y, _LOOSE) for x, y in zip(a, b, strict=True)]
        assert max(tops) < 2**63, "a column needs room for a carry"
        return [bounded(x + y, top) for x, y, top in zip(a, b, tops, strict=True)]

    def total(self, terms: Sequence[Wide]) -> Wide:
        return reduce(self._plain_sum, terms)

    def accumulate(self, total: Wide, term: Wide) -> Wide:
        """Carries from each column to the next, and from the last to the first ones modulo p."""
        k, columns = total[0].builder, self._plain_sum(total, term)
        for i, (place, above) in enumerate(pairwise(self._places)):
            columns[i + 1] += columns[i] >> (above - place)
            columns[i] &= self.repeated(k, (1 << (above - place)) - 1)
        excess, columns[-1] = columns[-1] >> 32, low_half(columns[-1])
        weight = pow(2, self._places[-1] + 32, self.p)
        for cut in self._cuts:
            piece = self.repeated(k, (weight >> cut) % _PIECE)
            columns[self._places.index(cut)] += excess.mulwide(piece, signed=False)
        return [bounded(column, _LOOSE) for column in columns]

    def reduce(self, total: Wide) -> Reduced:
        words, k = self._words, total[0].builder
        weights = (words.prepare(self._plain(k, 1 << place)) for place in self._places)
        columns = (words.prepare([column]) for column in total)
        return words.reduce(words.total(list(map(words.multiply_word, columns, weights))))
