"""Compares two kernels on seeded inputs. That can show them different, and never equal."""

import random
from collections.abc import Sequence
from itertools import islice
from operator import attrgetter
from typing import Any

from ..emit.call_graph import CallGraph
from ..ir import INDEX, Buffer, Kernel, Node
from .proof.executor import Executor, Piece, Program, Region, UnprovedError, View, WrongError

_OPEN_SIZE = 1 << 17  # for a buffer whose size a count decides
_SHORT_OPEN_SIZE = 1 << 10
_COUNTS = (1, 2, 3, 5, 8, 32, 77, 0)
_ENOUGH = 5
_MOST_STEPS = 2 * 10**6
# Inputs that make carries happen: how many are tried, on a kernel of at most how many steps.
_CARRYING = ((400, 500), (60, 5000), (10, 50000))
_NOISE = b"\xa5"  # what scratch starts with
_CHUNK = 32  # bytes of an input that are stored as one value

_Input = list[bytes | int]


class _Numbers:
    """In this domain every value is known, so an operation on anything else has no result."""

    def apply(self, node: Node, args: list[Any]) -> None:
        return None

    def gather(self, pieces: Sequence[Piece], size: int) -> int:
        parts = (
            _NOISE * count
            if value is None
            else ((value >> (8 * at)) % 256**count).to_bytes(count, "little")
            for value, at, count in pieces
        )
        return int.from_bytes(b"".join(parts), "little")


class _StrictExecutor(Executor):
    """An input says nothing about a kernel if it leaves some operation's result undefined."""

    def operate(self, node: Node, args: list[Any]) -> Any:
        if (result := super().operate(node, args)) is None:
            raise UnprovedError("an operation is undefined")
        return result


def _random_input(kernel: Kernel, seed: int, count: int) -> _Input:
    """Random bytes are never equal nor small, so some seeds repeat a buffer or keep two bits."""
    rng, kept = random.Random(seed), 3 if seed % 3 == 2 else 255
    args: _Input = []
    for param in kernel.params:
        if isinstance(param, Buffer):
            source = random.Random(seed) if seed % 3 == 1 else rng
            args.append(bytes(byte & kept for byte in source.randbytes(param.size or _OPEN_SIZE)))
        else:
            args.append(count if param.type == INDEX else rng.getrandbits(64) * (seed % 2))
    return args


def carrying_bytes(rng: random.Random, size: int) -> bytes:
    """Returns a number with long runs of ones and zeros, through which a carry travels far.

    A carry passes a random word once in 2^64 times. This number is a small one, plus or minus a
    few powers of two, and its sums and products with its like are such numbers again.
    """
    bits = 8 * size - rng.choice((0, 1, 1, rng.randrange(8)))
    number = rng.choice((-1, 0, 1, rng.randrange(-64, 64)))
    for _ in range(rng.randrange(4)):
        near_a_word = 64 * rng.randrange(size // 8 + 1) + rng.randrange(-2, 2)
        number += rng.choice((1, -1)) << rng.choice((near_a_word, rng.randrange(bits))) % bits
    return (number % (1 << bits)).to_bytes(size, "little")


def _carrying_input(kernel: Kernel, seed: int) -> _Input:
    rng = random.Random(seed)
    args: _Input = []
    for param in kernel.params:
        if not isinstance(param, Buffer):
            word = int.from_bytes(carrying_bytes(rng, 8), "little")
            args.append(rng.randrange(1, 4) if param.type == INDEX else word)
        elif param.size is None:
            parts = (carrying_bytes(rng, _CHUNK) for _ in range(_SHORT_OPEN_SIZE // _CHUNK))
            args.append(b"".join(parts))
        else:
            args.append(carrying_bytes(rng, param.size))
    return args


def _view(name: str, data: bytes) -> View:
    memory = Region(name, len(data))
    for at in range(0, len(data), _CHUNK):
        chunk = data[at : at + _CHUNK]
        memory.write(at, len(chunk), int.from_bytes(chunk, "little"), len(chunk))
    return View(memory)


class _Runner:
    def __init__(self, kernel: Kernel) -> None:
        kernels = {one.name: one for one in CallGraph([kernel], attrgetter("callees")).reached()}
        self.name, self.program = kernel.name, Program(kernels.__getitem__)

    def outcome(self, given: _Input, steps: int) -> list[object] | None:
        """Returns None if the kernel is undefined, goes outside its buffers or takes too long."""
        args = [_view("a buffer", arg) if isinstance(arg, bytes) else arg for arg in given]
        domain = _Numbers()
        try:
            result = _StrictExecutor(self.program, domain, steps).run(self.name, args)
        except (UnprovedError, WrongError):
            return None
        written = (arg.memory for arg in args if isinstance(arg, View))
        return [result and result % 2**32, *(m.read(domain, 0, m.size, m.size) for m in written)]


def agree_on_samples(reference: Kernel, other: Kernel) -> bool | None:
    """Tells whether two kernels agree. Returns None if the reference refuses every input."""
    first, second = _Runner(reference), _Runner(other)

    def agree(given: _Input, steps: int) -> bool | None:
        expected = first.outcome(given, steps)
        return None if expected is None else second.outcome(given, 3 * _MOST_STEPS) == expected

    inputs = (_random_input(reference, seed, count) for seed, count in enumerate(_COUNTS))
    answers = (agree(given, _MOST_STEPS) for given in inputs)
    compared = False
    for answer in islice((answer for answer in answers if answer is not None), _ENOUGH):
        if not answer:
            return False
        compared = True
    for samples, steps in _CARRYING:
        if first.outcome(_carrying_input(reference, 0), steps) is not None:
            answers = (agree(_carrying_input(reference, seed), steps) for seed in range(samples))
            return False not in answers
    return True if compared else None
