"""FieldOrdering makes the secret permutation, by sorting q random numbers with their indices."""

from ....algorithms.sorting import SortingNetwork
from ....ir import W64, Builder, Carried, Kernel

_INDEX_BITS = 16


def ordering_kernel(network: SortingNetwork) -> Kernel:
    """Returns the kernel for a `network` that sorts q lanes of 64 bits."""
    q = 1 << network.digits
    k = Builder(
        "field_ordering",
        f"pi[j] = the index of the j-th smallest of {q} numbers. It returns 1 if two are equal, "
        "else 0; that result is still a secret.",
        layout="pi has 2 bytes an entry and `numbers` 4. `work` is left holding secrets.",
    )
    pi, numbers = k.output("pi", 2 * q), k.input("numbers", 4 * q)
    work = k.output("work", network.size)
    with k.step("append the indices"):
        for i in k.loop(q):
            (work + 8 * i).store(((numbers + 4 * i).load(W64, 4) << _INDEX_BITS) | i.data())
    k.call(network.kernel, work)
    with k.step("read the indices and compare neighbours"):
        state = Carried([k.const(W64, 1 << 32), k.const(W64, 0)])
        for rank in k.loop(q, state):
            previous, borrows = state.values
            entry = (work + network.offset(rank)).load(W64)
            (pi + 2 * rank).store(entry, 2)
            number = entry >> _INDEX_BITS
            state.values = [number, borrows | ((number ^ previous) - 1)]
    return k.finish(state.values[1] >> 63)
