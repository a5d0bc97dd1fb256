"""Layouts place their members, and kernels find them by name."""

import pytest
from fieldsmith.ir import W64, Array, Builder, Layout, Overlay
from fieldsmith.ir.interpreter import run
from fieldsmith.passes.simplify import simplify

INNER = Layout(flag=Array(1), sums=Array(8, 5))
WORK = Layout(one=Array(40), phase=Overlay(rows=Array(8, 3, 7), inner=INNER), last=Array(8))


def test_members_are_aligned_and_only_those_of_an_overlay_share_storage():
    paths = "one phase.rows phase.inner.flag phase.inner.sums last"
    assert [WORK.offset(path) for path in paths.split()] == [0, 64, 64, 96, 256]
    assert (WORK.size, INNER.size, WORK.member("phase.rows").size) == (288, 96, 168)


def test_a_kernel_and_its_callee_name_the_same_bytes():
    k = Builder("inner", "sums[i] = 7")
    k.workspace("work", INNER)["sums", k.count("i")].store(k.const(W64, 7))
    callee, k = k.finish(), Builder("outer", "rows[2][i] = 9, and last = rows[0][5]")
    work, i = k.workspace("work", WORK), k.count("i")
    work["phase.rows", 2, i].store(k.const(W64, 9))
    k.call(callee, work.part("phase.inner").start, i)
    work["last"].store(work["phase.rows", 0, 5].load(W64))
    memory = bytearray(WORK.size)
    run(simplify(k.finish()), memory, 1)
    assert {at: byte for at, byte in enumerate(memory) if byte} == {104: 7, 184: 9, 256: 7}


def test_a_wrong_name_or_subscript_is_refused():
    work = Builder("sample", "a sample").workspace("work", WORK)
    for path in ("rows", "one.two", "phase.sums"):
        with pytest.raises(KeyError, match="no member"):
            work[path]
    for key in (("phase.rows", 3), ("phase.rows", 0, -1), ("one", 0), ("phase", 0)):
        with pytest.raises(IndexError, match="subscript"):
            work[key]
    with pytest.raises(KeyError, match="no parts"):
        work.part("one")
    with pytest.raises(ValueError, match="no array"):
        Array(0, 3)
