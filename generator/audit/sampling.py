"""Compares two kernels on a few seeded inputs. That can show them different, and never equal."""

import random
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from ..emit.call_graph import CallGraph
from ..ir import INDEX, V256, Buffer, Kernel, Node
from .proof.machine import Machine, Memory, Piece, Program, UnprovedError, View, WrongError

_OPEN_SIZE = 1 << 17  # for a buffer whose size a count decides
_COUNTS = (1, 2, 3, 5, 8, 32, 77, 0)
_ENOUGH = 5
_MOST_STEPS = 2 * 10**6
_NOISE = int.from_bytes(b"\xa5" * 32, "little")  # what scratch starts with
_CHUNK = 32


class _Numbers:
    """The domain in which every value is known, unless an operation had operands it forbids."""

    def apply(self, node: Node, args: list[Any]) -> None:
        raise UnprovedError("an operation is undefined")

    def gather(self, pieces: Sequence[Piece], size: int) -> int:
        parts = (
            ((_NOISE if value is None else value) >> (8 * at)).to_bytes(_CHUNK, "little")[:count]
            for value, at, count in pieces
        )
        return int.from_bytes(b"".join(parts), "little")


def _outcome(kernel: Kernel, seed: int, count: int, steps: int) -> list[object] | None:
    """None if the kernel goes outside its buffers or takes too long.

    Random bytes are never equal nor small, so some seeds repeat a buffer and some keep two bits.
    """
    rng = random.Random(seed)
    kernels = {one.name: one for one in CallGraph([kernel], attrgetter("callees")).reached()}
    args: list[View | int] = []
    kept = V256.repeat(3 if seed % 3 == 2 else 255, 8)
    for param in kernel.params:
        if isinstance(param, Buffer):
            memory = Memory(param.name, param.size or _OPEN_SIZE)
            source = random.Random(seed) if seed % 3 == 1 else rng
            for at in range(0, memory.size, _CHUNK):
                size = min(_CHUNK, memory.size - at)
                memory.write(at, size, source.getrandbits(8 * size) & kept, size)
            args.append(View(memory))
        else:
            args.append(count if param.type == INDEX else rng.getrandbits(64) * (seed % 2))
    domain = _Numbers()
    try:
        result = Machine(Program(kernels.__getitem__), domain, steps).run(kernel.name, args)
    except (UnprovedError, WrongError):
        return None
    written = (arg.memory for arg in args if isinstance(arg, View))
    return [result and result % 2**32, *(m.read(domain, 0, m.size, m.size) for m in written)]


def agree_on_samples(reference: Kernel, other: Kernel) -> bool | None:
    """None if the reference refuses every input that was tried."""
    compared = 0
    for seed, count in enumerate(_COUNTS):
        expected = _outcome(reference, seed, count, _MOST_STEPS)
        if expected is not None and _outcome(other, seed, count, 3 * _MOST_STEPS) != expected:
            return False
        compared += expected is not None
        if compared == _ENOUGH:
            break
    return True if compared else None
