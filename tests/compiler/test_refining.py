"""What the back end changes before it schedules: each step keeps the function, and gains."""

import random

import pytest
from fieldsmith.ir import INDEX, V128, V256, W64, Builder, Carried, Loop, Node
from fieldsmith.ir.interpreter import run
from fieldsmith.passes import compile_kernel, prepare
from fieldsmith.passes.allocate.code import Compute, Move
from fieldsmith.passes.cost import operation_counts
from fieldsmith.passes.refine import refine
from fieldsmith.passes.schedule import schedule
from fieldsmith.targets import AVX2, SSE2, SSSE3, VPCLMUL


def start(size=1024):
    k = Builder("sample", "-")
    return k, k.output("r", size), k.input("a", size)


def output(kernel):
    r = bytearray(kernel.params[0].size)
    run(kernel, r, random.Random(1).randbytes(kernel.params[1].size))
    return r


def refined(k, target=AVX2):
    source = k.finish()
    kernel = refine(prepare(source, target), target)
    assert output(kernel) == output(source)
    return kernel


def moved(rng, x, y):
    """Some operation that moves bytes or adds, on two vectors of 256 bits."""
    lane = rng.choice([32, 64, 128])
    count = 256 // lane
    return rng.choice(
        [
            lambda: x.shuffle([rng.randrange(-1, count) for _ in range(count)], lane),
            lambda: x.shuffle([rng.randrange(2 * count) for _ in range(count)], lane, y),
            lambda: x.shuffle([0, 4, 2, 6], 64, y),
            lambda: x.shuffle([0, 3], 128, x.builder.const(V256, 0)),
            lambda: x.shl(rng.choice([8, 32])),
            lambda: x.shr(16, 32),
            lambda: x.high().join(y.resize(V128)),
            lambda: x.high().resize(V256),
            lambda: x ^ y,
            lambda: x ^ y ^ x,
            lambda: x | y,
            lambda: x + y,
        ]
    )()


@pytest.mark.parametrize("target", [AVX2, SSSE3, SSE2], ids=lambda target: target.name)
def test_random_moves_and_sums_keep_their_function(target):
    for seed in range(40 if target is AVX2 else 8):
        rng, (k, r, a) = random.Random(seed), start()
        for i in k.loop(3):
            values = (a + i * 96 + (i & 1) * 64).load_words(V256, 3)
            for _ in range(14):
                values.append(moved(rng, rng.choice(values[-3:]), rng.choice(values)))
            (r + i * -160 + 320).store_words([*values[-4:], values[-5].resize(V128)])
        refined(k, target)


def test_a_chain_of_shuffles_becomes_one():
    k, r, a = start()
    x, y = a.load_words(V256, 2)
    halves = x.shuffle([1, 2], 128, y).shuffle([1, 0], 128)
    r.store_words([halves, x.shuffle([0, -1], 128).high()])
    assert operation_counts(refined(k)) == {"load": 2, "shuffle": 1, "store": 2}


def test_terms_cancel_and_sums_are_shared():
    k, r, a = start()
    x, y, z = a.load_words(V256, 3)
    r.store_words([x ^ z, x ^ y ^ z, x ^ z ^ x])
    assert operation_counts(refined(k))["xor"] == 2


def test_the_term_that_arrives_last_is_added_last():
    k, r, a = start()
    x, y, z = a.load_words(V128, 3)
    r.store(x.clmul(x, 0, 0) ^ y ^ z)
    nodes = {node.id: node for node in refined(k).body}
    *_, total, _ = nodes.values()
    assert sorted(nodes[arg].op for arg in total.args) == ["clmul", "xor"]


def test_an_inner_loop_only_adds_to_its_indexes():
    k, r, a = start()
    for i in k.loop(3):
        for j in k.loop(i + 2):
            (r + i * 320 + j * 48).store((a + i * 96 + j * 32).load(V256))
    *_, inner = (s for s in refined(k).statements if isinstance(s, Loop))
    assert [s.op for s in inner.body if isinstance(s, Node) and s.type == INDEX] == ["add", "add"]


def test_short_loops_are_unrolled():
    k, r, a = start(2048)
    for trips in (3, 35):
        for at in k.loop(32 * trips, stride=32):
            (r + at).store((a + at).load(V256) + (r + at).load(V256))
    assert [s.stride for s in refined(k).statements if isinstance(s, Loop)] == [160]


@pytest.mark.parametrize("seed", range(6))
def test_random_loops_keep_their_function(seed):
    rng = random.Random(seed)
    for _ in range(25):
        k, r, a = start(8192)
        carried = Carried(a.load_words(W64, 2))
        for i in k.loop(rng.choice([2, 5]), carried):
            stop = rng.choice([3, 7, 12, 30, i * 3, i + 1])
            for j in k.loop(stop, carried, rng.choice([1, 2, 3])):
                indexes = [j * 8, j * 24 + i, 30 - j, (j & 5) * 8, i * j, i * 7 + 1, j * 4 - i * 2]
                x, y = carried.values
                for _ in range(rng.choice([1, 2, 6])):
                    x, y = y, x + (a + 64 + rng.choice(indexes)).load(W64)
                    place = r + 64 + rng.choice(indexes)
                    place.store(place.load(W64) ^ y)
                carried.values = [x, rng.choice([y, carried.values[0], rng.choice(indexes).data()])]
        r.store_words(carried.values)
        source = k.finish()
        assert output(compile_kernel(source, AVX2).kernel) == output(source)


def test_independent_columns_are_not_spilled():
    k, r, a = start(2048)
    rows = [(a + 128 * i).load_words(V256, 4) for i in range(8)]
    for distance in (4, 2, 1):
        for i in (i for i in range(8) if not i & distance):
            pairs = list(zip(rows[i], rows[i + distance], strict=True))
            rows[i], rows[i + distance] = [x + y for x, y in pairs], [x - y for x, y in pairs]
    r.store_words([word for row in rows for word in row])
    assert compile_kernel(k.finish(), AVX2).allocation.spills == 0


def test_carry_less_products_stand_between_full_groups():
    k, r, a = start()
    for i in range(8):
        x = (a + 32 * i).load(V256)
        x = x.clmul(x, 0, 0)
        for count in range(1, 7):
            x = x.shl(count)
        (r + 32 * i).store(x)
    source = prepare(k.finish(), VPCLMUL)
    compiled = compile_kernel(source, VPCLMUL)
    assert compiled.kernel.body != schedule(source, VPCLMUL, "as built").body
    assert output(compiled.kernel) == output(source)
    code = (i for i in compiled.allocation.code if isinstance(i, Compute | Move))
    marks = "".join("C" if isinstance(i, Compute) and i.node.op == "clmul" else "." for i in code)
    assert sum(-(-len(group) // 6) for group in marks.split("C")) <= 13  # 16 as built
