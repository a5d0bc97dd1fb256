"""A loop whose stores partly overlap those of the trip before, which GCC 12 gets wrong."""

import random

from fieldsmith.emit.printers.overlaps import stores_may_straddle
from fieldsmith.ir import W64, Builder
from fieldsmith.ir.interpreter import run

from support.kernels import compile_kernels


def gather(step):
    """ORs three half words into each of four overlapping rows."""
    k = Builder("gather", "-")
    r, a, rows = k.output("r", 64), k.input("a", 64), k.scratch("rows", 64)
    k.clear(rows, 64, W64)
    for i in k.loop(3):
        for row in range(4):
            place = rows + 12 * row + i * step
            place.store(place.load(W64) | (a + 12 * row + i * 4).load(W64, 4))
    for at in k.loop(64, stride=8):
        (r + at).store((rows + at).load(W64))
    return k.finish()


def test_only_overlapping_stores_are_marked():
    assert stores_may_straddle(gather(4))
    assert not stores_may_straddle(gather(8))


def test_the_c_is_right(tmp_path):
    kernel, a = gather(4), random.Random(0).randbytes(64)
    found, expected = bytearray(64), bytearray(64)
    compile_kernels(tmp_path, [kernel], "portable", False, "-O2").gather(found, a)
    run(kernel, expected, a)
    assert found == expected
