"""Each signal of a network gets a numbered place in memory. A dead signal's place is reused."""

import heapq
from collections import defaultdict
from dataclasses import dataclass, field

from ....algebra.xor import Network
from ....algebra.xor.tiles import last_uses

Gate = tuple[int, int, int]  # the places of the sum and of its two operands

ZERO_PLACE = 0  # of a staged network
MOST_WAITING = 16  # finished signals that wait in their places for the end of a stage


@dataclass(frozen=True)
class Placement:
    """It has all of a network's inputs in the first places, and a zero after them."""

    gates: list[Gate]
    outputs: list[int]
    count: int


def place_whole(network: Network) -> Placement:
    """Places a network for a kernel that reads every column first and writes every row last."""
    last_use = last_uses(network)
    kept = set(network.outputs)
    places = list(range(network.inputs))
    free: list[int] = []
    count, gates = network.inputs + 1, []
    for i, (a, b) in enumerate(network.gates):
        for signal in sorted({a, b} - kept):
            if last_use[signal] == i:
                heapq.heappush(free, places[signal])
        places.append(heapq.heappop(free) if free else count)
        count = max(count, places[-1] + 1)
        gates.append((places[-1], places[a], places[b]))
    outputs = [network.inputs if signal is None else places[signal] for signal in network.outputs]
    return Placement(gates, outputs, count)


@dataclass
class Stage:
    """A stage reads some columns, runs some gates, and writes some rows."""

    loads: list[tuple[int, int]] = field(default_factory=list)  # a place and its column
    gates: list[Gate] = field(default_factory=list)
    stores: list[tuple[int, int]] = field(default_factory=list)  # a place and its row


class StagedPlacement:
    """It cuts a network into stages, so that not all columns or rows need a place at once.

    After the zero come `cached` places for columns, of which the least recently used gives way.
    The gates' signals take at most `most_live(network) + MOST_WAITING` places after those.
    """

    def __init__(self, network: Network, cached: int) -> None:
        self.stages = [Stage()]
        self.count = 1 + cached
        self._inputs, self._cached = network.inputs, cached
        self._columns: dict[int, int] = {}  # their places, the least recently used first
        self._stage_columns: set[int] = set()
        self._places: dict[int, int] = {}
        self._free: list[int] = []
        self._waiting: set[int] = set()  # the places that this stage's stores read
        self._free_after_stage: list[int] = []

        rows = defaultdict(list)
        for row, signal in enumerate(network.outputs):
            rows[signal].append(row)
        self._store(ZERO_PLACE, rows[None])
        for column in range(network.inputs):
            if rows[column]:
                self._store(self._operands(column)[0], rows[column])
        last_use = last_uses(network)
        for i, gate in enumerate(network.gates):
            if len(self._waiting) >= MOST_WAITING:
                self._next_stage()
            a, b = self._operands(*gate)
            for operand in gate:
                if operand >= network.inputs and last_use[operand] == i:
                    self._release(operand)
            signal = network.inputs + i
            place = self._places[signal] = heapq.heappop(self._free) if self._free else self.count
            self.count = max(self.count, place + 1)
            self.stages[-1].gates.append((place, a, b))
            self._store(place, rows.get(signal, []))
            if signal not in last_use:
                self._release(signal)

    def _operands(self, *signals: int) -> list[int]:
        """Returns the signals' places. A new stage begins if this one has no room for a column."""
        columns = {signal for signal in signals if signal < self._inputs}
        if len(self._stage_columns) + len(columns - self._stage_columns) > self._cached:
            self._next_stage()
        self._stage_columns |= columns
        for column in sorted(columns, key=lambda column: (column not in self._columns, column)):
            if column in self._columns:
                place = self._columns.pop(column)
            else:
                place = 1 + len(self._columns)
                if place > self._cached:
                    place = self._columns.pop(next(iter(self._columns)))
                self.stages[-1].loads.append((place, column))
            self._columns[column] = place
        return [(self._columns if s < self._inputs else self._places)[s] for s in signals]

    def _store(self, place: int, rows: list[int]) -> None:
        for row in rows:
            self.stages[-1].stores.append((place, row))
            self._waiting.add(place)

    def _release(self, signal: int) -> None:
        place = self._places.pop(signal)
        heapq.heappush(self._free_after_stage if place in self._waiting else self._free, place)

    def _next_stage(self) -> None:
        self.stages.append(Stage())
        while self._free_after_stage:
            heapq.heappush(self._free, self._free_after_stage.pop())
        self._stage_columns.clear()
        self._waiting.clear()
