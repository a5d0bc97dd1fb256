"""Which loads `simplify` merges, and which kernels count as one."""

from itertools import product

from fieldsmith.ir import V256, W64, Builder, Node
from fieldsmith.passes.simplify import simplify


def loads(kernel):
    return sum(isinstance(s, Node) and s.op == "load" for s in simplify(kernel).statements)


def test_a_load_is_repeated_exactly_when_a_store_overlaps_it():
    for load_at, size, store_at in product((-33, 31, 32, 63), (1, 32), range(-70, 100)):
        k = Builder("trial", "a load on each side of a store")
        a, r = k.inout("a", None) + k.count("middle"), k.output("r", 32)
        first = (a + load_at).load(V256)
        (a + store_at).store(k.const(V256, 1), size)
        r.store(first.add((a + load_at).load(V256)))
        overlaps = load_at - size < store_at < load_at + 32
        assert loads(k.finish()) == 1 + overlaps, (load_at, size, store_at)


def test_a_store_through_another_index_overlaps_every_load():
    k = Builder("trial", "a load on each side of a store")
    a, count = k.inout("a", None), k.count("count")
    first = a.load(W64)
    (a + count + 512).store(k.const(W64, 1))
    assert loads(k.finish(first + a.load(W64))) == 2


def test_only_kernels_that_were_built_alike_are_one():
    def built(constant=1, step="sum", note="plain", inner=0):
        callee = Builder("callee", "a store")
        callee.output("r", 8).store(callee.const(W64, inner))
        k = Builder("trial", "a sum", method=note)
        r = k.output("r", 8)
        k.call(callee.finish(), r)
        with k.step(step):
            return k.finish(r.load(W64) + constant)

    kernels = [built(), built(constant=2), built(step="add"), built(note="odd"), built(inner=1)]
    assert len(set(kernels)) == len(kernels)
    assert built() is kernels[0]
