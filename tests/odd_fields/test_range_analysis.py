"""The range pass against plain integers, and its constants against every input."""

import random

import pytest
from fieldsmith.fields.ranges import Interval, LaneOverflow, Residues, place_reductions
from fieldsmith.fields.ranges.reductions import Barrett, Fold
from fieldsmith.ir import V128, V256, W64, Builder, Carried
from fieldsmith.ir.interpreter import run
from fieldsmith.passes import prepare
from fieldsmith.passes.cost import operation_counts
from fieldsmith.targets import TARGETS

SHAPES = [
    ("portable", W64, 16, 31),
    ("portable", W64, 32, 32749),
    ("portable", W64, 64, 3329),
    ("sse2", V128, 16, 127),
    ("sse2", V128, 32, 12289),
    ("avx2", V256, 16, 89),
    ("avx2", V256, 32, 32749),
]


@pytest.mark.parametrize("p", [3, 5, 31, 89, 127])
@pytest.mark.parametrize("method", [Barrett, Fold])
def test_the_stated_bound_is_exact_for_every_range(method, p):
    reduction, greatest = method(p, 16), 0
    for x in range(2**16):
        assert reduction(x) >= 0 and (reduction(x) - x) % p == 0
        greatest = max(greatest, reduction(x))
        assert reduction.greatest(x) == greatest


def test_intervals_prove_signed_and_wide_lanes():
    limb = Interval(-(2**31), 2**31 - 1)
    product = (limb * limb).within(Interval.of_lane(64, signed=True), "a product")
    assert product == Interval(-(2**62) + 2**31, 2**62)
    with pytest.raises(LaneOverflow, match="a sum"):
        (product + product).within(Interval.of_lane(64, signed=True), "a sum")


def test_a_prime_too_large_for_its_lanes_stops_generation():
    with pytest.raises(LaneOverflow):
        Residues(131, 16, TARGETS["avx2"])


def recurrence(kind, lane, trips, rule):
    """s = rule(s, a[i], b[i]) from s = 0. Without `trips`, their number is an argument."""
    k = Builder("recurrence", "a test")
    r, a, b, count = k.output("r", None), k.input("a", None), k.input("b", None), k.count("count")
    s = Carried([k.const(kind, 0)])
    for at in k.loop((trips or count) * kind.size, s, kind.size):
        s.values = [rule(s.values[0], (a + at).load(kind), (b + at).load(kind), lane)]
    r.store(s.values[0])
    return k.finish()


def inner_product(s, x, y, lane):
    return s.add(x.mul(y, lane), lane)


RULES = {
    "sum": (inner_product, lambda s, x, y: s + x * y),
    "difference": (lambda s, x, y, n: s.sub(x.mul(y, n), n), lambda s, x, y: s - x * y),
    "horner": (lambda s, x, y, n: s.mul(x, n).add(y, n), lambda s, x, y: s * x + y),
    "squares": (lambda s, x, y, n: x.sub(s.mul(s, n), n), lambda s, x, y: x - s * s),
}


@pytest.mark.parametrize(("target", "kind", "lane", "p"), SHAPES)
@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("trips", [3, 75, None])
def test_placed_kernels_work_modulo_p(target, kind, lane, p, name, trips):
    rule, model = RULES[name]
    residues, rng = Residues(p, lane, TARGETS[target]), random.Random(p)
    kernel = place_reductions(recurrence(kind, lane, trips, rule), residues)
    count, lanes = trips or 11, kind.bits // lane

    def packed(values):
        return b"".join(value.to_bytes(lane // 8, "little") for value in values)

    for draw in (lambda: p - 1, lambda: rng.randrange(p)):
        a, b = ([draw() for _ in range(count * lanes)] for _ in "ab")
        expected = [0] * lanes
        for i, (x, y) in enumerate(zip(a, b, strict=True)):
            expected[i % lanes] = model(expected[i % lanes], x, y) % p
        r = bytearray(kind.size)
        run(prepare(kernel, TARGETS[target]), r, packed(a), packed(b), count)
        assert r == packed(expected)


@pytest.mark.parametrize(("trips", "reductions"), [(72, 1), (73, 2), (144, 2), (145, 3)])
def test_a_sum_is_reduced_only_when_its_lane_is_full(trips, reductions):
    """72 products of 30 by 30 fit 16 bits, and 73 do not."""
    naive = recurrence(V256, 16, trips, inner_product)
    kernel = place_reductions(naive, Residues(31, 16, TARGETS["avx2"]))
    assert operation_counts(kernel)["umulhi"] == reductions
    r, full = bytearray(32), (30).to_bytes(2, "little") * 16 * trips
    run(kernel, r, full, full, 0)
    assert r == (900 * trips % 31).to_bytes(2, "little") * 16
