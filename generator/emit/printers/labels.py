"""Names that stay the same when something before them is added, so that a diff stays local."""

import re
from collections import Counter
from zlib import crc32


class Labels:
    def __init__(self) -> None:
        self._numbers: set[int] = set()
        self._loops: Counter[str] = Counter()

    def constant(self, value: int) -> int:
        """Numbers a constant by its value and not by its place, with a new number for each call."""
        number = 1000 + crc32(hex(value).encode()) % 9000
        while number in self._numbers:
            number += 9000
        self._numbers.add(number)
        return number

    def loop(self, step: str) -> str:
        """Returns a label's end: the loop's number within its step, and the step's first words."""
        words = "".join(f"_{word}" for word in re.findall(r"[a-z0-9]+", step.lower())[:4])
        self._loops[words] += 1
        return f"{self._loops[words] - 1}{words}"
