"""Short XOR networks for binary matrices."""

from collections.abc import Callable, Sequence
from typing import Literal

from .network import Network
from .paar import paar

__all__ = ["Effort", "Network", "minimise"]

Effort = Literal["paar", "quick", "thorough"]


def minimise(
    rows: Sequence[int],
    columns: int,
    effort: Effort,
    progress: Callable[[float], None] | None = None,
) -> Network:
    """A checked network for the matrix. Bit j of rows[i] is column j."""
    network = paar(rows, columns)
    if network.rows() != list(rows):
        raise AssertionError(f"{network.method} gave a network for another matrix")
    if progress:
        progress(1.0)
    return network
