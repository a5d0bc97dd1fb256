"""A network of two-input XOR gates, the result of every method in this package.

Methods write gates through a `NetworkBuilder`, which knows each signal's value: the set of inputs
that it sums, as a bit mask. So no value is computed twice, and no gate survives without a user.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Signal = int | None
"""The number of an input or a gate. None is the constant zero."""


@dataclass(frozen=True)
class Network:
    """Signal k < inputs is an input, and signal inputs + i is gate i. Operands precede users."""

    inputs: int
    gates: tuple[tuple[int, int], ...]
    outputs: tuple[int | None, ...]
    method: str

    def values(self) -> list[int]:
        """Returns for each signal the mask of the inputs that it sums."""
        values = [1 << j for j in range(self.inputs)]
        for a, b in self.gates:
            values.append(values[a] ^ values[b])
        return values

    def rows(self) -> list[int]:
        """Returns the matrix that the network computes."""
        values = self.values()
        return [0 if signal is None else values[signal] for signal in self.outputs]

    def transposed(self) -> "Network":
        """Returns a network for the transposed matrix: every wire reversed, so that forks become
        sums.

        Without zero rows and columns it has at most gates + outputs - inputs gates.
        """
        builder = NetworkBuilder(len(self.outputs))
        sums: list[Signal] = [None] * (self.inputs + len(self.gates))
        for i, signal in enumerate(self.outputs):
            if signal is not None:
                sums[signal] = builder.xor(sums[signal], i)
        for gate in reversed(range(len(self.gates))):
            for operand in self.gates[gate]:
                sums[operand] = builder.xor(sums[operand], sums[self.inputs + gate])
        return builder.finish(sums[: self.inputs], self.method)


class NetworkBuilder:
    """Collects gates, reusing any signal that already has the value asked for."""

    def __init__(self, inputs: int) -> None:
        self._inputs = inputs
        self._gates: list[tuple[int, int]] = []
        self._values = [1 << j for j in range(inputs)]
        self._signals: dict[int, Signal] = {value: j for j, value in enumerate(self._values)}
        self._signals[0] = None

    def xor(self, a: Signal, b: Signal) -> Signal:
        """Returns the signal a + b."""
        if a is None or b is None:
            return b if a is None else a
        value = self._values[a] ^ self._values[b]
        if value not in self._signals:
            self._signals[value] = len(self._values)
            self._values.append(value)
            self._gates.append((a, b))
        return self._signals[value]

    def sum(self, terms: Iterable[Signal]) -> Signal:
        """Returns the sum of any number of signals."""
        total = None
        for term in terms:
            total = self.xor(total, term)
        return total

    def signal(self, value: int) -> Signal:
        """Returns the signal with this value, which must have been built."""
        return self._signals[value]

    def include(self, network: Network, inputs: Sequence[Signal]) -> list[Signal]:
        """Copies a network, feeds it the given signals and returns its outputs."""
        signals = list(inputs)
        for a, b in network.gates:
            signals.append(self.xor(signals[a], signals[b]))
        return [None if signal is None else signals[signal] for signal in network.outputs]

    def finish(self, outputs: Sequence[Signal], method: str) -> Network:
        """Returns the network of the gates that these outputs need."""
        live = set(outputs)
        for gate in reversed(range(len(self._gates))):
            if self._inputs + gate in live:
                live.update(self._gates[gate])
        number = {j: j for j in range(self._inputs)}
        gates = []
        for signal, (a, b) in enumerate(self._gates, self._inputs):
            if signal in live:
                number[signal] = len(number)
                gates.append((number[a], number[b]))
        renumbered = tuple(None if signal is None else number[signal] for signal in outputs)
        return Network(self._inputs, tuple(gates), renumbered, method)
