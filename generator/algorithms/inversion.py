"""Itoh and Tsujii's inversion in characteristic 2.

Write b(i) for a^(2^i - 1). Then b(i + j) = b(i)^(2^j) b(j), so an addition chain reaches b(n - 1)
with one product and one power of the Frobenius map a step, and 1 / a = b(n - 1)^2.
"""

from collections.abc import Mapping, Sequence

from ..algebra.chains import Step
from ..fields.operations import Operations
from ..fields.protocol import Arithmetic, Field, Reduced
from ..fields.signatures import unary
from ..ir import Builder, Carried, Kernel

_UNROLLED_SQUARINGS = 3


def square_repeatedly(f: Arithmetic, a: Reduced, times: int) -> Reduced:
    value = Carried(a)
    for _ in a[0].builder.loop(times, value):
        value.values = f.sqr(value.values)
    return value.values


def itoh_tsujii(field: Field, chain: Sequence[Step], maps: Mapping[int, Kernel]) -> Kernel:
    """maps[j] raises to the power 2^j. A small field squares in place where it has no entry."""
    terms = ", ".join(str(i + j) for i, j in ((1, 0), *chain))
    k = Builder(
        "inv",
        f"r = 1 / a, or 0 if a is 0, in {field.description}.",
        layout=field.layout,
        method=f"Itoh-Tsujii: a^(2^i - 1) for i = {terms}, then a squaring.",
    )
    r, a = unary(k, field.size)
    f, operations = field.single, Operations(field)
    work = k.scratch("work", field.size)
    if field.inline:
        values = {1: f.load(a)}
        for i, j in chain:
            if j in maps:
                f.store(work, values[i])
                k.call(maps[j], work, work)
                raised = f.load(work)
            elif j <= _UNROLLED_SQUARINGS:
                raised = values[i]
                for _ in range(j):
                    raised = f.sqr(raised)
            else:
                raised = square_repeatedly(f, values[i], j)
            values[i + j] = f.mul(raised, values[j])
        f.store(r, f.sqr(values[max(values)]))
        return k.finish()
    places, reused = {1: a}, {j for i, j in chain if i != j}
    latest = k.scratch("latest", field.size)
    for i, j in chain:
        with k.step(f"a^(2^{i + j} - 1)"):
            places[i + j] = k.scratch(f"power_{i + j}", field.size) if i + j in reused else latest
            k.call(maps[j], work, places[i])
            k.call(operations.mul, places[i + j], work, places[j])
    k.call(operations.sqr, r, places[max(places)])
    return k.finish()
