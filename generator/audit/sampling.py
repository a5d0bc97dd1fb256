"""Compares two kernels on a few seeded inputs. That can show them different, and never equal."""

import random
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from ..emit.call_graph import CallGraph
from ..ir import INDEX, Buffer, Kernel, Node
from .proof.executor import Executor, Piece, Program, Region, UnprovedError, View, WrongError

_OPEN_SIZE = 1 << 17  # for a buffer whose size a count decides
_COUNTS = (1, 2, 3, 5, 8, 32, 77, 0)
_ENOUGH = 5
_MOST_STEPS = 2 * 10**6
_NOISE = b"\xa5"  # what scratch starts with
_CHUNK = 32  # bytes of an input that are drawn at once


class _Numbers:
    """In this domain every value is known, unless an operation had operands it forbids."""

    def apply(self, node: Node, args: list[Any]) -> None:
        raise UnprovedError("an operation is undefined")

    def gather(self, pieces: Sequence[Piece], size: int) -> int:
        parts = (
            _NOISE * count
            if value is None
            else ((value >> (8 * at)) % 256**count).to_bytes(count, "little")
            for value, at, count in pieces
        )
        return int.from_bytes(b"".join(parts), "little")


def _outcome(
    kernel: Kernel, like: Kernel, seed: int, count: int, steps: int
) -> list[object] | None:
    """Runs a kernel on one input. Returns None if it goes outside its buffers or takes too long.

    The buffers have the sizes that `like` declares.
    Random bytes are never equal nor small, so some seeds repeat a buffer and some keep two bits.
    """
    rng = random.Random(seed)
    kernels = {one.name: one for one in CallGraph([kernel], attrgetter("callees")).reached()}
    args: list[View | int] = []
    kept = int.from_bytes(bytes([3 if seed % 3 == 2 else 255]) * _CHUNK, "little")
    for param in like.params:
        if isinstance(param, Buffer):
            memory = Region(param.name, param.size or _OPEN_SIZE)
            source = random.Random(seed) if seed % 3 == 1 else rng
            for at in range(0, memory.size, _CHUNK):
                size = min(_CHUNK, memory.size - at)
                memory.write(at, size, source.getrandbits(8 * size) & kept, size)
            args.append(View(memory))
        else:
            args.append(count if param.type == INDEX else rng.getrandbits(64) * (seed % 2))
    domain = _Numbers()
    try:
        result = Executor(Program(kernels.__getitem__), domain, steps).run(kernel.name, args)
    except (UnprovedError, WrongError):
        return None
    written = (arg.memory for arg in args if isinstance(arg, View))
    return [result and result % 2**32, *(m.read(domain, 0, m.size, m.size) for m in written)]


def agree_on_samples(reference: Kernel, other: Kernel) -> bool | None:
    """Tells whether two kernels agree. Returns None if the reference refuses every input."""
    compared = 0
    for seed, count in enumerate(_COUNTS):
        expected = _outcome(reference, reference, seed, count, _MOST_STEPS)
        if expected is None:
            continue
        if _outcome(other, reference, seed, count, 3 * _MOST_STEPS) != expected:
            return False
        compared += 1
        if compared == _ENOUGH:
            break
    return True if compared else None
