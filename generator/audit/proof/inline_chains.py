"""Proves a binary field's inversion whose products are written inline, by finding its chain.

Squarings are linear, so the domain of bits follows them. When two unknown words are multiplied,
each must be a sum of words of some conjugate of an earlier product. Those conjugates get unknowns
of their own, which keeps the degree at two, and their product joins the list with its exponent.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ...ir import Node
from .binary_layout import BinaryLayout
from .bit_cases import BitCase
from .bits import Value
from .claims import Case
from .executor import Region, UnprovedError, WrongError
from .polynomials import UNKNOWN, Bits, add, has_unknown


class _Power(NamedTuple):
    """These are the digits of a^exponent."""

    exponent: int
    digits: Bits


class _Factor(NamedTuple):
    """A factor is a power, in words, and the same in words of new unknowns."""

    power: _Power
    words: list[Bits]
    renamed: list[Bits]
    unknowns: Bits


def _summands(word: Bits, words: list[Bits]) -> list[int] | None:
    """Returns the numbers of those words whose sum this is."""
    pivots: dict[int, tuple[int, int]] = {}  # by their top atom: a sum of lowest bits, and of which

    def eliminated(bit: int, picked: int) -> tuple[int, int]:
        while bit.bit_length() in pivots:
            other, others = pivots[bit.bit_length()]
            bit, picked = bit ^ other, picked ^ others
        return bit, picked

    for i, one in enumerate(words):
        bit, picked = eliminated(one[0], 1 << i)
        if bit:
            pivots[bit.bit_length()] = bit, picked
    rest, picked = eliminated(word[0], 0)
    numbers = [i for i in range(len(words)) if (picked >> i) & 1]
    return numbers if not rest and _total(words, numbers) == word else None


def _total(words: list[Bits], numbers: list[int]) -> Bits:
    total = [0] * 64
    for i in numbers:
        total = add(total, words[i])
    return total


class _Chain(BitCase):
    def __init__(self, layout: BinaryLayout) -> None:
        super().__init__(None)
        self.layout, self.group_order = layout, 2**layout.degree - 1
        self.powers = [_Power(1, self.unknowns(layout.degree, words=True))]
        self._factors: list[_Factor] = []
        self._multiplied: set[frozenset[int]] = set()

    def _words(self, digits: Bits) -> list[Bits]:
        bits = self.layout.placed(digits) + [0] * (-8 * self.layout.size % 64)
        return [bits[at : at + 64] for at in range(0, len(bits), 64)]

    def _conjugates(self, bit: int) -> Iterator[_Power]:
        """Yields those of the power in whose atoms this bit is written."""
        power = next(p for p in self.powers if bit <= 2 * max(p.digits) or p is self.powers[-1])
        for _ in range(self.layout.degree):
            yield power
            power = _Power(2 * power.exponent, self.layout.power(1)(power.digits))

    def _recognised(self, word: Bits) -> tuple[int, Bits] | None:
        """Returns the number of the factor that a word comes from, and the word in its unknowns."""
        for number, factor in reversed(list(enumerate(self._factors))):
            if summands := _summands(word, factor.words):
                return number, _total(factor.renamed, summands)
        for power in self._conjugates(max(word)):
            if _summands(word, words := self._words(power.digits)):
                unknowns = self.unknowns(self.layout.degree, words=True)
                self._factors.append(_Factor(power, words, self._words(unknowns), unknowns))
                return self._recognised(word)
        return None

    def _product(self, x: Bits, y: Bits) -> Bits:
        if max(x) <= 1 or max(y) <= 1 or x == y or has_unknown(x + y):
            return self.atoms.convolution(x, y)
        first, second = self._recognised(x), self._recognised(y)
        if not (first and second) or first[0] == second[0]:
            return [UNKNOWN] * 128
        if (pair := frozenset((first[0], second[0]))) not in self._multiplied:
            self._multiplied.add(pair)
            a, b = (self._factors[number] for number in pair)
            digits = self.layout.dot(self, [(a.unknowns, b.unknowns)])
            self.powers.append(_Power(a.power.exponent + b.power.exponent, digits))
        return self.atoms.convolution(first[1], second[1])

    def apply(self, node: Node, args: list[Value]) -> Value:
        if node.op != "clmul":
            return super().apply(node, args)
        a, b = (self.bits(arg, node.type.bits) for arg in args)
        i, j = (64 * half for half in node.imm)
        lanes = range(0, node.type.bits, 128)
        return [bit for at in lanes for bit in self._product(a[at + i :][:64], b[at + j :][:64])]

    def expect_inverse(self, r: Region) -> None:
        found = self.layout.digits(self.content(r))
        for power in self._conjugates(max(found)) if found else ():
            if power.digits == found:
                if (power.exponent + 1) % self.group_order:
                    raise WrongError("r is another power of a")
                return
        raise UnprovedError("r is not found to be a power of a")


def inverse_case(layout: BinaryLayout) -> Case:
    chain, r = _Chain(layout), Region("r", layout.size)
    a = chain.holding("a", layout.placed(chain.powers[0].digits))
    return Case(chain, [r, a], lambda _: chain.expect_inverse(r))
