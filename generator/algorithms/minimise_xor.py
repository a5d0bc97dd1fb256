"""XOR minimisation: a binary matrix, applied to IR values, as a short network of XORs."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from ..algebra.xor import Network, minimise
from ..ir import Value


@lru_cache(maxsize=1024)
def quick_network(rows: tuple[int, ...], columns: int) -> Network:
    return minimise(rows, columns, "quick")


def apply_matrix(rows: Sequence[int], inputs: Sequence[Value]) -> list[Value]:
    """Returns outputs of which i is the XOR of the inputs j for which bit j of rows[i] is set."""
    outputs = apply_network(quick_network(tuple(rows), len(inputs)), inputs.__getitem__)
    zero = inputs[0].builder.const(inputs[0].type, 0)
    return [zero if output is None else output for output in outputs]


def apply_network(network: Network, read: Callable[[int], Value]) -> list[Value | None]:
    """Emits the gates in order, reading each input when it is first needed. None is zero."""
    signals: dict[int, Value] = {}

    def signal(number: int) -> Value:
        if number not in signals:
            signals[number] = read(number)
        return signals[number]

    for number, (a, b) in enumerate(network.gates, network.inputs):
        signals[number] = signal(a) ^ signal(b)
    return [None if number is None else signal(number) for number in network.outputs]
