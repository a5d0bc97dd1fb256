"""Functions of public integers that the IR has no operation for."""

from . import Index


def least(a: Index, b: Index | int) -> Index:
    """Returns the smaller one, if they differ by less than 2^63."""
    excess = a - b
    return (excess & Index.of(excess.value().sar(63))) + b
