"""Addition chains for a long exponent that is fixed.

The exponent is read from the top in windows, and each window multiplies by an earlier power. Those
are the small odd powers, and the powers 2^n - 1 on the way to the exponent's leading run of ones.
The squarings for that run are needed anyway, so a run of n ones costs about log n products.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

_TRIED_RUNS = 48  # each length up to this is tried as a term of the leading run's chain


class PowerStep(NamedTuple):
    """Squares so many times, and multiplies by the power `term`."""

    squarings: int
    term: int


class PowerChain(NamedTuple):
    """It starts at the power `first`. Squarings for the exponent's trailing zeros come last."""

    largest_odd: int  # the odd powers up to this are made beforehand
    first: int
    run: tuple[PowerStep, ...]  # each leaves a power 2^n - 1
    windows: tuple[PowerStep, ...]

    @property
    def kept(self) -> list[int]:
        """The terms that the run makes and a later product needs."""
        terms = {window.term for window in (*self.run, *self.windows)}
        return sorted(term for term in terms if term > self.largest_odd)

    @property
    def entries(self) -> int:
        return self.largest_odd // 2 + 1 + len(self.kept)

    @property
    def products(self) -> int:
        """The products and squarings, but for one squaring for each bit of the exponent."""
        odd = self.largest_odd // 2 + (self.largest_odd > 1)
        return odd + len(self.run) + len(self.windows) - self.first.bit_length()


def _addends(goal: int, through: int = 1) -> list[int]:
    """Returns what to add to 1, step by step, to pass `through` and reach `goal`.

    Each addend is an earlier sum. This is Bergeron, Berstel and Brlek's chain, by Euclid's method.
    """
    quotient, rest = divmod(goal, through)
    addends = _addends(through, rest or 1) if through > 1 else []
    total = through
    for bit in f"{quotient:b}"[1:]:
        addends += [total, through] if bit == "1" else [total]
        total = 2 * total + int(bit) * through
    return [*addends, rest] if rest else addends


def _windows(bits: str, width: int, runs: list[int]) -> list[PowerStep]:
    window = "1" if width == 1 else f"1(?:[01]{{0,{width - 2}}}1)?"
    longer = [f"1{{{length}}}" for length in sorted(runs, reverse=True) if length > width]
    found = re.findall(f"0*(?:{'|'.join([*longer, window])})", bits)
    return [PowerStep(len(one), int(one, 2)) for one in found]


def _chain(width: int, first: int, run: list[PowerStep], windows: list[PowerStep]) -> PowerChain:
    terms = first, *(window.term for window in (*run, *windows))
    return PowerChain(max(t for t in terms if t >> width == 0), first, tuple(run), tuple(windows))


def _chains(exponent: int, width: int) -> Iterator[PowerChain]:
    bits = f"{exponent:b}".rstrip("0")
    first, *windows = _windows(bits, width, [])
    yield _chain(width, first.term, [], windows)
    rest = bits.lstrip("1")
    leading = len(bits) - len(rest)
    lengths = {*range(1, _TRIED_RUNS + 1), *map(len, re.findall("1+", rest))}
    for through in sorted(length for length in lengths if length < leading > width):
        sums, run = [1], []
        for addend in _addends(leading, through):
            sums.append(sums[-1] + addend)
            if sums[-1] > width:
                run.append(PowerStep(addend, (1 << addend) - 1))
        start = max(length for length in sums if length <= width)
        yield _chain(width, (1 << start) - 1, run, _windows(rest, width, sums))


@lru_cache(maxsize=64)
def power_chain(exponent: int, widest: int, entries: int) -> PowerChain:
    """Returns the chain with the fewest products that keeps no more powers than `entries`."""
    chains = (chain for width in range(1, widest + 1) for chain in _chains(exponent, width))
    fitting = (chain for chain in chains if chain.entries <= entries)
    return min(fitting, key=lambda chain: (chain.products, chain.entries))
