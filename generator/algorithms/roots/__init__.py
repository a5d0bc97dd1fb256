"""Root finding as a part that any family can build in.

    finder = RootFinder(operations, chooser, Problem(degree, support, most_roots))

`finder.variant` has the kernels and drivers to join to the family's own. The family's driver runs
on top of them, so it adds `finder.variant.driver_stack` to its own. Its spec must allow the
[tuning] keys of `spec.roots.TUNING`. Its driver includes "root_finder.h", which declares:

    ROOTS_WORK_BYTES
        `finder.work_bytes`. The caller aligns the space to 64, and wipes it after the last use.

    uint64_t roots_count(void *work, const uint8_t *f);
        The number of distinct roots, in constant time. It is still secret: declassify what you
        branch on. f is degree + 1 elements, lowest first. With a support, f is monic, and only the
        elements in the support are read. Without, the zero polynomial gives ROOTS_OF_ZERO.

    void roots_split(uint8_t *roots, void *work, size_t count);        without `most_roots`
        Writes the `count` roots that were just counted, rising by their encodings. Up to three,
        its time depends on `count` alone.

    void roots_few(uint8_t *roots, void *work, uint64_t count);        with `most_roots`
        The same for a secret count of at most `most_roots`, in constant time. It always writes
        `most_roots` elements; those past the count are zero.

Elements are in the plain layout, `operations.size` bytes each.
"""

from .finder import RootFinder
from .problem import Problem

__all__ = ["Problem", "RootFinder"]
