"""Short names for values, which are used again so that a small change renames few of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from heapq import heappop, heappush

from .program import CARRY, INDEX, Type


def letter(kind: Type) -> str:
    """Returns how the names of a type begin: w for a word, then x, y, z, zz, ... by doubling."""
    if kind in (INDEX, CARRY):
        return "i" if kind is INDEX else "f"
    doublings = (kind.bits // 64).bit_length() - 1
    return "wxy"[doublings] if doublings < 3 else "z" * (doublings - 2)


class NumberPool:
    """Gives each living value the lowest number that no other living value of its type has."""

    def __init__(self) -> None:
        self.living: dict[int, tuple[Type, int]] = {}
        self.counts: Counter[Type] = Counter()  # of the numbers ever given, by type
        self._free: defaultdict[Type, list[int]] = defaultdict(list)

    def take(self, value: int, kind: Type) -> int:
        if self._free[kind]:
            number = heappop(self._free[kind])
        else:
            number = self.counts[kind]
            self.counts[kind] += 1
        self.living[value] = kind, number
        return number

    def release(self, values: Iterable[int]) -> None:
        """Frees the numbers of those values that have one."""
        for value in values:
            if value in self.living:
                kind, number = self.living.pop(value)
                heappush(self._free[kind], number)
