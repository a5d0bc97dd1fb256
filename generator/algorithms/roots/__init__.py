"""Root finding, as kernels that any family can build in.

    finder = RootFinder(operations, chooser, Problem(degree, support, most_roots))
    work = k.workspace("work", Layout(finder=finder.layout, ...))
    count = k.call_value(finder.count, work["finder"], f)
    k.call(finder.split, roots, work["finder"], k.declassify(count, "why that is safe"))

The family's spec must allow the keys of `TUNING`, and if it calls `split`, its `harmless_leaks`
must have `SPLITTING_LEAK`. Polynomials are arrays of P_elem, lowest coefficient first. The work
space needs no clearing, and its owner wipes it after the last use.
"""

from .constant_time import ConstantTimeRoots
from .finder import RootFinder
from .problem import TUNING, Problem
from .splitting import SPLITTING_LEAK

__all__ = ["SPLITTING_LEAK", "TUNING", "ConstantTimeRoots", "Problem", "RootFinder"]
