"""States that a kernel applies the spec's matrix, for blocks of any length.

The kernel's loop makes a trip for each start 0, s, 2s, ... below the length, where the stride s
is one word or several. Each trip must write, for each row, the right sums of the columns' s bytes
at one place: the start, or the block's last s bytes if those come first. Those places cover the
block. One trip of each of the two kinds is run, with the start and the length unknown.
"""

import random
from collections.abc import Sequence
from functools import reduce
from operator import xor
from typing import Any, NamedTuple

from ...algebra.bitmatrix import ones
from ...contracts import BlockMatrixProduct
from ...ir import Loop
from .claims import Claim, Sample, Subject
from .counts import set_variables
from .executor import Executor, Program, Region, UnprovedError, View, WrongError
from .indices import LONGEST, Affine
from .moved_sums import MovedSums, equal, sum_of

_MOST_STEPS = 10**8  # The largest tables take several million.


class _Matrix(NamedTuple):
    rows: Sequence[int]
    columns: int


class _OneTrip(Executor):
    def __init__(self, program: Program, matrix: _Matrix, stride: int, is_last: bool) -> None:
        super().__init__(program, MovedSums(), _MOST_STEPS)
        self.matrix, self.stride, self.trips, self.inside = matrix, stride, 0, False
        self.word = 0  # the bytes of every access to a block, known from the first
        most = LONGEST // max(len(matrix.rows), matrix.columns)
        if is_last:  # the start is 1 + j bytes before the end
            self.length = Affine(stride, (0, 1), (stride - 1, most))
            self.start = Affine(stride - 1, (-1, 1), self.length.bounds)
        else:  # it is more than a stride before
            self.length = Affine(stride + 1, (stride, 1), (most // stride, most))
            self.start = Affine(0, (stride, 0), self.length.bounds)
        at = self.length + -stride if is_last else self.start
        self.out, self.source = Region("out", 0), Region("in", 0)
        # The slopes of an address tell its block, and its constant the offset.
        self.blocks: dict[Region, dict[tuple[int, ...], tuple[int, int]]] = {}
        for memory, count in ((self.out, len(matrix.rows)), (self.source, matrix.columns)):
            self.blocks[memory] = {}
            for block in range(count):
                place = self.length * block + at
                assert isinstance(place, Affine)
                self.blocks[memory][place.slopes] = block, place.constant
        self.written: dict[tuple[int, int], Any] = {}

    def check(self, name: str) -> None:
        self.run(name, [View(self.out), View(self.source), self.length])
        if self.trips != 1:
            raise UnprovedError("it is not one loop over the words of a block")
        for i, row in enumerate(self.matrix.rows):
            for offset in range(0, self.stride, self.word or self.stride):
                if (i, offset) not in self.written:
                    raise WrongError(f"row {i} is wrong")
                found = {} if self.written[i, offset] == 0 else self.written[i, offset]
                if not isinstance(found, dict):
                    raise UnprovedError(f"row {i} is not found to be a sum of columns")
                if not equal(found, sum_of(row, offset, self.word)):
                    raise WrongError(f"row {i} is wrong")

    def loop(self, loop: Loop, values: dict[int, Any]) -> None:
        is_main = (values[loop.stop], loop.stride) == (self.length, self.stride)
        if self.inside or loop.predicate or not is_main:
            super().loop(loop, values)
            return
        set_variables(loop, values, None)
        self.forget_scratch()
        self.inside, self.trips = True, self.trips + 1
        self.trip(loop, self.start, values)
        self.inside = False
        set_variables(loop, values, None)
        self.forget_scratch()

    def _locate(self, view: View, size: int, width: int) -> tuple[int, int]:
        """Returns the block of an access, and its offset from the trip's place."""
        memory, start = view
        self.word = self.word or size
        is_word = self.inside and size == width == self.word
        if is_word and isinstance(start, Affine) and start.slopes in self.blocks[memory]:
            block, constant = self.blocks[memory][start.slopes]
            offset = start.constant - constant
            if offset % size == 0 and 0 <= offset <= self.stride - size:
                return block, offset
        raise UnprovedError(f"an access to {memory.name} is not to the trip's own word")

    def load(self, view: View, size: int, width: int, copies: int = 1) -> Any:
        if view.memory not in self.blocks:
            return super().load(view, size, width, copies)
        block, offset = self._locate(view, size, width)
        if view.memory is self.source:
            return sum_of(1 << block, offset, size)
        return self.written.get((block, offset))

    def store(self, view: View, size: int, value: Any, width: int) -> None:
        if view.memory is self.out:
            self.written[self._locate(view, size, width)] = value
        else:
            super().store(view, size, value, width)


def _try_length(program: Program, name: str, matrix: _Matrix, length: int) -> None:
    rng = random.Random(length)
    blocks = [rng.getrandbits(8 * length) for _ in range(matrix.columns)]
    data = b"".join(block.to_bytes(length, "little") for block in blocks)
    out, domain = Region("out", length * len(matrix.rows)), MovedSums()
    args = [View(out), View(Region("in", len(data), table=data)), length]
    Executor(program, domain, _MOST_STEPS).run(name, args)
    for i, row in enumerate(matrix.rows if length else ()):
        expected = reduce(xor, (blocks[j] for j in ones(row)), 0)
        if out.read(domain, i * length, length, length) != expected:
            raise WrongError(f"row {i} is wrong, for len = {length}")


def linear_map_claim(subject: Subject, contract: BlockMatrixProduct) -> Claim:
    strides = [s.stride for s in subject.model.body if isinstance(s, Loop)]
    name = subject.model.name
    subject.require("columns", contract.columns)
    matrix = _Matrix(subject.parameter("rows"), contract.columns)
    if not strides:
        raise UnprovedError("it is not one loop over the words of a block")
    stride = strides[0]

    def prove(program: Program, sample: Sample) -> None:
        _try_length(program, name, matrix, 0 if sample is None else stride + sample * (stride - 3))
        for is_last in (False, True) if sample is None else ():
            _OneTrip(program, matrix, stride, is_last).check(name)

    return Claim(f"the spec's matrix, for len = 0 and any len from {stride} on", prove)
