"""Networks that hold few signals at a time, for matrices whose shortest network holds too many.

A gate's signal is *live* from that gate to the last gate that reads it. Paar's method makes every
shared signal before it sums any row, so tens of thousands are live for a large dense matrix.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from .network import Network, NetworkBuilder, Signal
from .paar import paar

NARROWEST_TILE = 8  # columns


def last_uses(network: Network) -> dict[int, int]:
    """Maps each signal that some gate reads to the number of the last such gate."""
    return {signal: i for i, gate in enumerate(network.gates) for signal in gate}


def most_live(network: Network) -> int:
    """Counts the gates' signals that are live at once, at the worst point."""
    last_use = last_uses(network)
    live = most = 0
    for i, gate in enumerate(network.gates):
        live += 1 - sum(signal >= network.inputs and last_use[signal] == i for signal in gate)
        most = max(most, live)
        if network.inputs + i not in last_use:
            live -= 1
    return most


def depth_first(network: Network) -> Network:
    """Orders the same gates row by row, so that none comes before a row needs it."""
    builder = NetworkBuilder(network.inputs)
    made: dict[Signal, Signal] = {signal: signal for signal in (None, *range(network.inputs))}
    pending = [signal for signal in reversed(network.outputs) if signal is not None]
    while pending:
        signal = pending.pop()
        if signal not in made:
            a, b = network.gates[signal - network.inputs]
            if a in made and b in made:
                made[signal] = builder.xor(made[a], made[b])
            else:
                pending += (signal, b, a)
    return builder.finish([made[signal] for signal in network.outputs], network.method)


def tiled(
    rows: Sequence[int], columns: int, live: int, progress: Callable[[int], None] | None = None
) -> Network:
    """Returns a checked network that works through the matrix a tile of columns at a time.

    Tiles double in width while at most `live` signals are live, and the shortest network wins.
    The narrowest tiles need one signal for each row and fewer than 2^NARROWEST_TILE more.
    `progress` hears each width that is tried.
    """
    fitting: list[Network] = []
    width = NARROWEST_TILE
    while width < 2 * columns or not fitting:
        if progress:
            progress(width)
        network = _in_tiles(rows, columns, width, live)
        if network is None:
            break
        fitting.append(network)
        width *= 2
    if not fitting:
        raise ValueError(f"{len(rows)} rows need more than {live} live signals")
    best = min(fitting, key=lambda network: len(network.gates))
    if best.rows() != list(rows):
        raise AssertionError(f"{best.method} gave a network for another matrix")
    return best


def _in_tiles(rows: Sequence[int], columns: int, width: int, live: int) -> Network | None:
    """Adds each tile's part of a row to that row's sum as soon as the part is made.

    The result is None if more than `live` signals would be live.
    """
    builder = NetworkBuilder(columns)
    sums: list[Signal] = [None] * len(rows)
    for first in range(0, columns, width):
        count = min(width, columns - first)
        tile = paar([(row >> first) % (1 << count) for row in rows], count)
        tile = min(tile, depth_first(tile), key=most_live)
        if most_live(tile) > live:
            return None
        takers = defaultdict(list)
        for row, part in enumerate(tile.outputs):
            takers[part].append(row)
        signals: list[Signal] = list(range(first, first + count))
        for part in range(count + len(tile.gates)):
            if part >= count:
                a, b = tile.gates[part - count]
                signals.append(builder.xor(signals[a], signals[b]))
            for row in takers[part]:
                sums[row] = builder.xor(sums[row], signals[part])
    network = builder.finish(sums, f"Paar in tiles of {width} columns")
    return network if most_live(network) <= live else None
