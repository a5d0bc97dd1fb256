"""Branches, loops that end early and results of calls, from the builder to the compiled code."""

import math
import operator
import struct
from dataclasses import replace

import pytest
from fieldsmith.fields.ranges import Residues, place_reductions
from fieldsmith.ir import INDEX, V128, W64, Builder, Index, Loop, Predicate
from fieldsmith.ir.check import KernelError, check
from fieldsmith.ir.interpreter import run
from fieldsmith.ir.reading import from_text
from fieldsmith.ir.text import to_text
from fieldsmith.passes import prepare
from fieldsmith.passes.allocate import allocate
from fieldsmith.passes.allocate.check import AllocationError, check_allocation
from fieldsmith.passes.allocate.code import LoopStart, Move, Register
from fieldsmith.passes.cost import estimate
from fieldsmith.passes.lower import lower
from fieldsmith.passes.schedule import ORDERS, schedule
from fieldsmith.passes.simplify import simplify
from fieldsmith.passes.transpose import transpose
from fieldsmith.targets import AVX2, SSSE3, TARGETS

from support.building import MODES, SSE_MODES
from support.kernels import compile_kernels
from support.random_kernels import arguments, random_kernel


def outcome(function, seed):
    results = []
    for count in (0, 1, 3):
        args = arguments(seed, count)
        results.append((function(*args), args[0]))
    return results


def interpreted(kernel, seed):
    return outcome(lambda *args: run(kernel, *args), seed)


def gcd_kernel():
    k = Builder("gcd", "the gcd of two positive numbers below 1000")
    pair = k.variables(k.count("a"), k.count("b"))
    for _ in k.loop_while(lambda: pair.index(0).differs(pair.index(1)), 1000, pair):
        a, b = pair.index(0), pair.index(1)
        with k.when(a > b, pair):
            pair[0] = a - b
        with k.otherwise():
            pair[1] = b - a
    return k.finish(pair.index(0))


def pick_kernel():
    """Its results are negative, so each must be extended with its sign."""
    negate = Builder("negate", "-x")
    negated = negate.finish(-negate.word("x"))
    k = Builder("pick", "r = -words[gcd(a, b)]")
    r, words = k.output("r", 8), k.input("words", 800)
    at = k.call_index(gcd_kernel(), k.count("a"), k.count("b"))
    r.store(k.call_value(negated, (words + 8 * at).load(W64)))
    return k.finish(0 - at)


def assert_picks(pick):
    words = b"".join((7 * i).to_bytes(8, "little") for i in range(100))
    for a, b in ((1, 1), (12, 18), (91, 35), (99, 1), (64, 64)):
        r = bytearray(8)
        assert pick(r, words, a, b) == -math.gcd(a, b)
        assert int.from_bytes(r, "little", signed=True) == -7 * math.gcd(a, b)


def test_the_interpreter_follows_branches_and_results():
    assert_picks(lambda *args: run(pick_kernel(), *args))


@pytest.mark.parametrize("compare", [operator.lt, operator.le, operator.gt, operator.ge, "=", "!"])
def test_comparisons_mean_what_pythons_do(compare):
    built = {"=": Index.equals, "!": Index.differs}.get(compare, compare)
    meant = {"=": operator.eq, "!": operator.ne}.get(compare, compare)
    k = Builder("compare", "a sample")
    a, b = k.count("a") - 2, k.count("b") - 2
    condition, taken = built(a, b), k.variables(0)
    with k.when(condition, taken):
        taken[0] = 1
    both, either = condition & (a < 0), condition | (a < 0)
    kernel = k.finish(taken.index() + condition.select(2, 4) + 8 * both.bit() + 16 * either.bit())
    for x in range(-2, 3):
        for y in range(-2, 3):
            holds = meant(x, y)
            wanted = (3 if holds else 4) + 8 * (holds and x < 0) + 16 * (holds or x < 0)
            assert run(kernel, x + 2, y + 2) == wanted


def test_a_loop_stops_at_its_bound_while_its_condition_holds():
    k = Builder("bounded", "min(n, 5)")
    n, trips = k.count("n"), k.variables(0)
    for i in k.loop_while(lambda: trips.index() < n, 5, trips):
        trips[0] = i + 1
    kernel = k.finish(trips.index())
    assert [run(kernel, n) for n in range(8)] == [0, 1, 2, 3, 4, 5, 5, 5]


@pytest.mark.parametrize("known_to_builder", [True, False])
def test_a_constant_condition_leaves_no_branch(known_to_builder):
    k = Builder("constant", "a sample")
    value = k.variables(5)
    two = k.index(2) if known_to_builder else Index.of(k.const(INDEX, 2))
    with k.when(two < 1, value):
        value[0] = 6
    with k.otherwise():
        value[0] = value.index() + 2
    kernel = simplify(k.finish(value.index()))
    assert run(kernel) == 7
    assert not any(isinstance(statement, Loop) for statement in kernel.statements)


def test_the_builder_names_its_misuse():
    k = Builder("misuse", "a sample")
    n, secret = k.count("n"), k.word("secret")
    for condition in (n == 0, n, secret):
        with pytest.raises(TypeError, match="compares indexes"), k.when(condition):
            pass
    with pytest.raises(TypeError, match="use `when`"):
        bool(n < 1)
    with pytest.raises(TypeError, match="declassify"):
        n.equals(secret)
    with k.when(n < 1):
        pass
    k.const(W64, 0)
    with pytest.raises(ValueError, match="right after"), k.otherwise():
        pass
    silent, data = Builder("silent", "nothing"), Builder("data", "its argument")
    with pytest.raises(TypeError, match="returns nothing"):
        k.call_value(silent.finish())
    with pytest.raises(TypeError, match="declassify"):
        k.call_index(data.finish(data.word("x")), secret)


def test_a_secret_is_no_condition_and_no_public_result():
    def forged(k):
        return Index(k, ((k.word("secret").id, 1),))

    k = Builder("branch", "a sample")
    with k.when(replace(k.count("n") < 0, index=forged(k))):
        pass
    with pytest.raises(KernelError, match="declassify"):
        k.finish()
    k = Builder("loop", "a sample")
    tested = iter([k.count("n"), forged(k)])
    list(k.loop_while(lambda: next(tested) < 0, 3))
    with pytest.raises(KernelError, match="declassify"):
        k.finish()
    k = Builder("callee", "a sample")
    callee, k = k.finish(forged(k)), Builder("caller", "a sample")
    with pytest.raises(TypeError, match="declassify"):
        k.call_index(callee, 0)


def test_a_loop_cannot_test_data():
    k = Builder("loop", "a sample")
    list(k.loop(3, k.variables(k.word("secret"))))
    kernel = k.finish()
    *before, loop = kernel.body
    with pytest.raises(KernelError, match="a condition must be index"):
        check(replace(kernel, body=(*before, loop._replace(predicate=Predicate.ZERO))))


def test_a_value_leaves_a_branch_only_as_a_variable():
    k = Builder("escape", "a sample")
    value = k.variables(0)
    with k.when(k.count("n") < 1):
        value[0] = 1
    with pytest.raises(KernelError, match="outside its block"):
        k.finish(value.index())


def test_the_interpreter_refuses_an_index_that_is_no_int():
    k = Builder("large", "its argument")
    with pytest.raises(OverflowError):
        run(k.finish(k.count("n")), 2**31)


@pytest.mark.parametrize("seed", range(5))
def test_each_pass_and_the_text_keep_the_function(seed):
    kernel = random_kernel(seed, 24, control=True)
    expected = interpreted(kernel, seed)
    assert interpreted(simplify(kernel), seed) == expected
    for target in (TARGETS["portable"], SSSE3):
        assert interpreted(lower(kernel, target), seed) == expected, target.name
    for order in ORDERS:
        scheduled = check(schedule(prepare(kernel, AVX2), AVX2, order))
        assert interpreted(scheduled, seed) == expected, order
        check_allocation(scheduled, allocate(scheduled, AVX2), AVX2)
    text, callees = to_text(scheduled), {callee.name: callee for callee in kernel.callees}
    tables = {buffer.name: buffer.table.data for buffer in kernel.locals if buffer.table}
    read = check(replace(from_text(text, callees.get, tables), leaks=kernel.leaks))
    assert to_text(read) == text
    assert interpreted(read, seed) == expected


@pytest.mark.parametrize(("target", "asm"), MODES + SSE_MODES)
def test_compiled_kernels_agree_with_the_interpreter(tmp_path, target, asm):
    first = 600 + 10 * (MODES + SSE_MODES).index((target, asm))
    kernels = {seed: random_kernel(seed, 14, control=True) for seed in range(first, first + 2)}
    compiled = compile_kernels(tmp_path, [pick_kernel(), *kernels.values()], target, asm, "-O0")
    assert_picks(compiled.pick)
    for seed, kernel in kernels.items():
        assert outcome(getattr(compiled, kernel.name), seed) == interpreted(kernel, seed), seed


def test_the_allocation_checker_catches_a_wrong_condition_and_a_lost_variable():
    kernel = prepare(gcd_kernel(), AVX2)
    allocation = allocate(kernel, AVX2)
    code = allocation.code
    at = next(i for i, c in enumerate(code) if isinstance(c, LoopStart) and c.loop.is_branch)
    mutants = [(*code[:at], code[at]._replace(stop=Register("r15")), *code[at + 1 :])]
    clobber = Move(code[at].places[0], Register("r15"), INDEX)
    mutants.append((*code[:at], clobber, *code[at:]))
    for mutant, message in zip(mutants, ("r15 does not hold", "does not hold"), strict=True):
        with pytest.raises(AllocationError, match=message):
            check_allocation(kernel, replace(allocation, code=mutant), AVX2)


def test_the_transpose_of_a_branch_is_a_branch():
    k = Builder("maybe", "r = a << 1, if n > 1")
    r, a = k.output("r", 8), k.input("a", 8)
    with k.when(k.count("n") > 1):
        r.store(a.load(W64) << 1)
    transposed = transpose(k.finish())
    for n, wanted in ((0, (6, 0)), (1, (6, 0)), (2, (0, 3)), (9, (0, 3))):
        r, a = bytearray([6, *bytes(7)]), bytearray(8)
        run(transposed, r, a, n)
        assert (r[0], a[0]) == wanted


def heavy():
    k = Builder("heavy", "a long chain of products")
    r = k.inout("r", 8)
    value = k.variables(r.load(W64))
    for _ in k.loop(1000, value):
        value[0] = value.values[0] * value.values[0]
    r.store(value.values[0])
    return k.finish()


def priced(build, **counts):
    """The price of calls that `build` makes, in units of one call."""
    k = Builder("priced", "a sample")
    r, n = k.inout("r", 8), k.count("n")
    build(k, n, lambda: k.call(heavy(), r))
    cost = estimate(k.finish(), AVX2, counts).throughput
    return pytest.approx(cost / estimate(heavy(), AVX2).throughput, abs=0.06)


def test_branches_and_open_loops_are_priced_by_what_is_expected():
    def branch(likelihood):
        def build(k, n, call):
            with k.when(n > 3, likelihood=likelihood):
                call()
            with k.otherwise():
                call()
                call()

        return build

    def counted(k, n, call):
        for _ in k.loop(n, expected=4.5):
            call()

    def early(k, n, call):
        for _ in k.loop_while(lambda: n > 3, 1000, expected=2.5):
            call()

    assert priced(branch(0.9)) == 1.1
    assert priced(branch(None)) == 1.5
    assert priced(branch(None), n=4) == 1
    assert priced(branch(None), n=3) == 2
    assert priced(counted) == 4.5
    assert priced(counted, n=7) == 7
    assert priced(early) == 2.5
    with pytest.raises(ValueError, match="no count named m"):
        priced(counted, m=7)


def test_reductions_are_placed_through_branches_and_early_exits():
    k = Builder("powers", "r = a^(2^n) modulo 31, times a if n > 2")
    r, a, n = k.output("r", 16), k.input("a", 16).load(V128), k.count("n")
    state = k.variables(a, 0)
    for i in k.loop_while(lambda: state.index(1) < n, 9, state):
        state[0], state[1] = state.values[0].mul(state.values[0], 16), i + 1
    with k.when(n > 2, state):
        state[0] = state.values[0].mul(a, 16)
    r.store(state.values[0])
    kernel, lanes = place_reductions(k.finish(), Residues(31, 16, AVX2)), range(23, 31)
    for n in range(6):
        r = bytearray(16)
        run(kernel, r, struct.pack("<8H", *lanes), n)
        exponent = 2**n + 1 if n > 2 else 2**n
        assert struct.unpack("<8H", r) == tuple(pow(x, exponent, 31) for x in lanes)
