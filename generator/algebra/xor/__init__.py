"""Short XOR networks for binary matrices.

`paar` and `peel` build networks, `walk` shortens them and `search` divides the effort among the
three. None of them is trusted: `minimise` recomputes the matrix from the gates that it returns.
"""

from collections.abc import Callable, Sequence
from typing import Literal, get_args

from .network import Network
from .paar import paar
from .search import lower_bound, quick, thorough

__all__ = ["Effort", "Network", "minimise"]

Effort = Literal["paar", "quick", "thorough"]


def minimise(
    rows: Sequence[int],
    columns: int,
    effort: Effort,
    progress: Callable[[float], None] | None = None,
) -> Network:
    """Returns a checked network for the matrix, never longer than Paar's.

    Bit j of rows[i] is column j.

    "paar" is one greedy run, "quick" takes milliseconds on a small matrix and "thorough" takes
    seconds. `progress` hears fractions that never fall and end with 1. The result depends only on
    the matrix and the effort.
    """
    if effort not in get_args(Effort):
        raise ValueError(f"effort must be one of {', '.join(get_args(Effort))}, not {effort!r}")
    for i, row in enumerate(rows):
        if row >> columns:
            raise ValueError(f"row {i} does not fit in {columns} columns")

    def phase(start: float, end: float) -> Callable[[float], None]:
        return lambda done: progress(start + (end - start) * done) if progress else None

    network = paar(rows, columns, phase(0.0, 0.25))
    if len(network.gates) > lower_bound(rows):
        if effort == "quick":
            network = quick(rows, columns, network)
        elif effort == "thorough":
            network = thorough(rows, columns, network, phase(0.25, 1.0))
    if network.rows() != list(rows):
        raise AssertionError(f"{network.method} gave a network for another matrix")
    if progress:
        progress(1.0)
    return network
