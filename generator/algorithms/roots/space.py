"""A work space whose matrices take only the room that the degree of one call needs.

Vectors lie where they do for the greatest degree, and the matrices after them move up. So a call
of a low degree allocates and wipes little.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ...fields.memory import offset_table
from ...ir import Index, Layout, Pointer, Workspace


def by_degree(name: str, degree: Index, most: int, number: Callable[[int], int]) -> Index:
    """Returns number(degree), for a degree from 1 to `most`. The degree 0 counts as 1."""
    if not degree.terms:
        return degree.builder.index(number(degree.constant))
    numbers = [number(max(1, each)) for each in range(most + 1)]
    if len(set(numbers)) == 1:
        return degree.builder.index(numbers[0])
    table = offset_table(degree.builder, f"roots_{name}", numbers, "A size for each degree.")
    return (table + 4 * degree).load_index(4)


@dataclass(frozen=True)
class SizedWorkspace(Workspace):
    """`layout` is that for the degree `most`, and `layout_for` gives the one for any other."""

    layout_for: Callable[[int], Layout]
    degree: Index
    most: int

    def __getitem__(self, key: str | tuple[str, *tuple[Index | int, ...]]) -> Pointer:
        path = key if isinstance(key, str) else key[0]
        name = f"{path.replace('.', '_')}_offsets"
        offset = by_degree(name, self.degree, self.most, lambda d: self.layout_for(d).offset(path))
        return super().__getitem__(key) + (offset - self.layout.offset(path))
