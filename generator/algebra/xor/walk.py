"""A random walk among networks of the same size, which keeps every saving that it meets.

A signal is named by its value, the mask of inputs that it sums. Two moves keep the outputs:

    rewire   v = a + b        becomes  v = p + q,        if p and q exist and do not need v
    regroup  v = (c + d) + b  becomes  v = (c + b) + d

A signal that loses its last user is dropped. Regrouping changes which values exist, and so opens
new ways to rewire; rewiring looks at values alone, and so finds sums in which terms cancel.
Regrouping costs a gate when c + d has other users, and is then taken only rarely.
"""

from collections.abc import Callable

from .network import Network, NetworkBuilder

Chance = Callable[[], float]
"""Returns the next number of a seeded sequence, uniform in [0, 1)."""


def walk(network: Network, steps: int, uphill: float, chance: Chance) -> Network:
    """Returns the network after `steps` attempted moves.

    It can grow only if `uphill` is above zero.
    """
    circuit = _Circuit(network)
    gates, operand, users, ways = circuit.gates, circuit.operand, circuit.users, circuit.ways
    for _ in range(steps if gates else 0):
        v = gates[int(chance() * len(gates))]
        a = operand[v]
        b = v ^ a
        options = ways[v]
        if len(options) > 1:
            p = options[int(chance() * len(options))]
            if p != a and p != b and circuit.rewire(v, p):
                continue
        if chance() < 0.5:
            a, b = b, a
        if (c := operand[a]) and (users[a] == 1 or chance() < uphill):
            if chance() < 0.5:
                c ^= a
            if c != b and c ^ b not in operand:
                circuit.regroup(v, c, b)
    return circuit.network()


class _Circuit:
    """A network that is cheap to edit. Every table is keyed by a signal's value."""

    def __init__(self, network: Network) -> None:
        self._start = network
        values = network.values()
        inputs = values[: network.inputs]
        self.gates: list[int] = []
        # One operand of each gate; the other follows from the value. Zero marks an input.
        self.operand = dict.fromkeys(inputs, 0)
        # Inputs and outputs have one user more than gates account for, so they are never dropped.
        self.users = dict.fromkeys(inputs, 1)
        # For each signal, the smaller member of every pair of signals that sums to it.
        self.ways: dict[int, list[int]] = {value: [] for value in inputs}
        # A gate lies above its operands, which cuts the search for cycles short.
        self._height = dict.fromkeys(inputs, -(1 << 60))
        for gate, (a, b) in enumerate(network.gates):
            self._add(values[a], values[b], 8 * gate)
        for row in network.rows():
            if row:
                self.users[row] += 1

    def rewire(self, v: int, p: int) -> bool:
        """Computes v from p and v + p, unless that closes a cycle."""
        height, operand = self._height, self.operand
        level = height[v]
        pending = [p, v ^ p]
        seen = set()
        while pending:
            s = pending.pop()
            if s == v:
                return False
            if height[s] > level and s not in seen:
                seen.add(s)
                pending += (operand[s], operand[s] ^ s)
        self._connect(v, p)
        return True

    def regroup(self, v: int, c: int, b: int) -> None:
        """Computes v through the new signal c + b, where b and c lie below v."""
        self._add(c, b, self._height[v])
        self._connect(v, c ^ b)

    def network(self) -> Network:
        """Returns the circuit as it stands."""
        builder = NetworkBuilder(self._start.inputs)
        for v in sorted(self.gates, key=self._height.__getitem__):
            builder.xor(builder.signal(self.operand[v]), builder.signal(self.operand[v] ^ v))
        outputs = [builder.signal(row) for row in self._start.rows()]
        return builder.finish(outputs, self._start.method)

    def _add(self, a: int, b: int, height: int) -> None:
        v = a ^ b
        operand, ways = self.operand, self.ways
        partners = [p for p in operand if p ^ v in operand]
        for p in partners:
            ways[p].append(v if v < p ^ v else p ^ v)
        ways[v] = [p for p in partners if p < p ^ v]
        operand[v] = a
        self.gates.append(v)
        self._height[v] = height
        self.users[v] = 0
        self.users[a] += 1
        self.users[b] += 1

    def _connect(self, v: int, p: int) -> None:
        old = self.operand[v]
        self.operand[v] = p
        self.users[p] += 1
        self.users[p ^ v] += 1
        self._release(old, old ^ v)
        self._sink_operands(v)

    def _release(self, a: int, b: int) -> None:
        users, ways = self.users, self.ways
        pending = [a, b]
        while pending:
            s = pending.pop()
            users[s] -= 1
            if not users[s]:
                a = self.operand.pop(s)
                pending += (a, a ^ s)
                for p in ways.pop(s):
                    q = p ^ s
                    ways[p].remove(s if s < q else q)
                    ways[q].remove(s if s < p else p)
                self.gates.remove(s)
                del users[s], self._height[s]

    def _sink_operands(self, v: int) -> None:
        height, operand = self._height, self.operand
        pending = [v]
        while pending:
            s = pending.pop()
            for below in (operand[s], operand[s] ^ s):
                if height[below] >= height[s]:
                    height[below] = height[s] - 1
                    pending.append(below)
