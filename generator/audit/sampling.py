"""Compares two kernels on a few seeded inputs. That can show them different, and never equal."""

import random
from collections.abc import Iterator

from ..ir import INDEX, Buffer, Kernel
from ..ir.interpreter import run

_OPEN_SIZE = 1 << 17  # for a buffer whose size a count decides
_COUNTS = (1, 2, 3, 32, 77, 0)
_REFUSALS = (IndexError, ValueError)


def _outcome(kernel: Kernel, seed: int, count: int) -> Iterator[object]:
    rng = random.Random(seed)
    args: list[bytearray | int] = []
    for param in kernel.params:
        if isinstance(param, Buffer):
            args.append(bytearray(rng.randbytes(param.size or _OPEN_SIZE)))
        else:
            args.append(count if param.type == INDEX else rng.getrandbits(64) * (seed % 2))
    yield run(kernel, *args)
    yield from args


def agree_on_samples(reference: Kernel, other: Kernel) -> bool | None:
    """None if the reference refuses every input that was tried."""
    compared = 0
    for seed, count in enumerate(_COUNTS):
        try:
            expected = list(_outcome(reference, seed, count))
        except _REFUSALS:
            continue
        try:
            if list(_outcome(other, seed, count)) != expected:
                return False
        except _REFUSALS:
            return False
        compared += 1
        if compared == 3:
            break
    return True if compared else None
