"""The claim that `apply` is the spec's matrix, for blocks of any length.

Its loop makes a trip for each start 0, w, 2w, ... below the length. Each trip must write, for each
row, the right sum of the columns' words at one place: the start, or the block's last word if that
comes first. Those places cover the block. One trip of each of the two kinds is run, with the start
and the length unknown.
"""

import random
from collections.abc import Sequence
from functools import reduce
from operator import xor
from typing import Any, NamedTuple

from ...algebra.bitmatrix import ones
from ...ir import Loop, Node
from ...spec import LinearMapParams
from .claims import Claim, Sample, Subject
from .counts import set_variables
from .indices import LONGEST, Affine
from .machine import Machine, Memory, Piece, Program, UnprovedError, View, WrongError


class _Sum(NamedTuple):
    """Of one word from each of these columns."""

    columns: int


class _Sums:
    def apply(self, node: Node, args: list[Any]) -> _Sum | None:
        if node.op != "xor" or not all(isinstance(arg, _Sum) or arg == 0 for arg in args):
            return None
        return _Sum(reduce(xor, (arg.columns for arg in args if arg != 0)))

    def gather(self, pieces: Sequence[Piece], size: int) -> None:
        return None


class _OneTrip(Machine):
    def __init__(self, program: Program, params: LinearMapParams, word: int, is_last: bool) -> None:
        super().__init__(program, _Sums())
        self.params, self.word, self.trips, self.inside = params, word, 0, False
        most = LONGEST // max(len(params.rows), params.columns)
        if is_last:  # the start is 1 + j bytes before the end
            self.length = Affine(word, (0, 1), (word - 1, most))
            self.start = Affine(word - 1, (-1, 1), self.length.bounds)
        else:  # it is more than a word before
            self.length = Affine(word + 1, (word, 1), (most // word, most))
            self.start = Affine(0, (word, 0), self.length.bounds)
        at = self.length + -word if is_last else self.start
        self.out, self.source = Memory("out", 0), Memory("in", 0)
        self.blocks = {
            memory: {self.length * i + at: i for i in range(count)}
            for memory, count in ((self.out, len(params.rows)), (self.source, params.columns))
        }
        self.rows: dict[int, Any] = {}

    def check(self) -> None:
        self.run("apply", [View(self.out), View(self.source), self.length])
        if self.trips != 1:
            raise UnprovedError("it is not one loop over the words of a block")
        for i, row in enumerate(self.params.rows):
            found = self.rows.get(i, _Sum(-1))
            if not (isinstance(found, _Sum) or found == 0):
                raise UnprovedError(f"row {i} is not found to be a sum of columns")
            if (found and found.columns) != row:
                raise WrongError(f"row {i} is wrong")

    def loop(self, loop: Loop, values: dict[int, Any]) -> None:
        if self.inside or (values[loop.stop], loop.stride) != (self.length, self.word):
            super().loop(loop, values)
            return
        set_variables(loop, values, None)
        for memory in self.scratch:
            memory.forget()
        self.inside, self.trips = True, self.trips + 1
        self.trip(loop, self.start, values)
        self.inside = False
        set_variables(loop, values, None)
        for memory in self.scratch:
            memory.forget()

    def _block(self, view: View, size: int, width: int) -> int:
        block = self.blocks[view.memory].get(view.start)
        if block is None or not self.inside or not size == width == self.word:
            raise UnprovedError(f"an access to {view.memory.name} is not to the trip's own word")
        return block

    def load(self, view: View, size: int, width: int, copies: int = 1) -> Any:
        if view.memory not in self.blocks:
            return super().load(view, size, width, copies)
        block = self._block(view, size, width)
        return _Sum(1 << block) if view.memory is self.source else self.rows.get(block)

    def store(self, view: View, size: int, value: Any, width: int) -> None:
        if view.memory is self.out:
            self.rows[self._block(view, size, width)] = value
        else:
            super().store(view, size, value, width)


def _try_length(program: Program, params: LinearMapParams, length: int) -> None:
    rng = random.Random(length)
    blocks = [rng.getrandbits(8 * length) for _ in range(params.columns)]
    data = b"".join(block.to_bytes(length, "little") for block in blocks)
    out, domain = Memory("out", length * len(params.rows)), _Sums()
    args = [View(out), View(Memory("in", len(data), table=data)), length]
    Machine(program, domain).run("apply", args)
    for i, row in enumerate(params.rows if length else ()):
        expected = reduce(xor, (blocks[j] for j in ones(row)), 0)
        if out.read(domain, i * length, length, length) != expected:
            raise WrongError(f"row {i} is wrong, for len = {length}")


def linear_map_claim(subject: Subject, params: LinearMapParams) -> Claim | None:
    strides = [s.stride for s in subject.model.body if isinstance(s, Loop)]
    if subject.model.name != "apply" or not strides:
        return None
    word = strides[0]

    def prove(program: Program, sample: Sample) -> None:
        _try_length(program, params, 0 if sample is None else word + sample * (word - 3))
        for is_last in (False, True) if sample is None else ():
            _OneTrip(program, params, word, is_last).check()

    return Claim(f"the spec's matrix, for len = 0 and any len from {word} on", prove)
