"""How the assembly passes arguments and forms addresses: it runs, and it reads back."""

from dataclasses import replace
from itertools import permutations

import pytest
from fieldsmith.audit.equivalence import equivalent
from fieldsmith.audit.output import OutputFolder
from fieldsmith.audit.readers.lifting import UnsafeError
from fieldsmith.ir import V256, W64, Builder, Index
from fieldsmith.ir.interpreter import run
from fieldsmith.passes import compile_kernel
from fieldsmith.passes.allocate.check import AllocationError, check_allocation
from fieldsmith.passes.allocate.code import Invoke, Register
from fieldsmith.passes.cost import operation_counts
from fieldsmith.targets import AVX2

from support.kernels import compile_kernels


def start(name):
    k = Builder(name, "-")
    return k, k.output("r", 32), k.input("a", 256), k.input("b", 256), k.count("n")


def difference():
    k, r, a, b, n = start("difference")
    r.store(a.load(W64) - b.load(W64) * n.data())
    return k.finish()


def swapped():
    k, r, a, b, n = start("swapped")
    k.call(difference(), r, b, a, n)
    return k.finish()


def reordered(order):
    """Takes its arguments in one order, and passes them on in another."""
    k = Builder("order_" + "".join(order), "-")
    make = {"r": k.output, "a": k.input, "b": k.input, "n": lambda name, _: k.count(name)}
    given = {name: make[name](name, 512) for name in order}
    r, a, b, n = (given[name] for name in "rabn")
    k.call(difference(), r + 8, a + n, b, n)
    return k.finish()


def gather():
    k, r, a, b, n = start("gather")
    rows = [k.declassify((b + i).load(W64, 1) & 63, "a sample") for i in range(4)]
    for i in k.loop(n):
        column = Index.of((i * i).value())
        r.store(r.load(V256) ^ k.xor_all((a + (row + column)).load(V256) for row in rows))
    return k.finish()


def branching():
    k, r, a, b, n = start("branching")
    with k.when(n < 6):
        k.call(difference(), r, a, b, n)
    return k.finish()


def samples():
    return [swapped(), gather(), branching(), *map(reordered, permutations("rabn"))]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    return compile_kernels(folder, samples(), "avx2", True), folder


def outcome(kernel, function):
    data = bytes(range(256)) * 2
    given = {"r": bytearray(512), "a": data, "b": data[::-1], "n": 5}
    function(*(given[param.name] for param in kernel.params))
    return given["r"]


def test_each_runs_and_reads_back_as_its_kernel(built):
    compiled, output = built[0], OutputFolder(built[1])
    for kernel in samples():
        expected = outcome(kernel, lambda *args, kernel=kernel: run(kernel, *args))
        assert any(expected) and outcome(kernel, getattr(compiled, kernel.name)) == expected
        if kernel.name != "branching":
            reading = output.read(output.kernel_file(f"src/avx2/{kernel.name}.asm"))
            model = output.model("avx2", kernel.name)
            assert equivalent(model, reading.kernel, addresses=True), kernel.name


def test_a_wrapper_is_one_jump(built):
    text = (built[1] / "src/avx2/order_rabn.asm").read_text()
    assert "jmp bare_difference" in text and "rsp" not in text


def test_a_jump_to_anything_else_is_refused(built):
    output, path = OutputFolder(built[1]), "src/avx2/swapped.asm"
    output.files[path] = output.files[path].replace(b"jmp bare_difference_avx2", b"jmp rax")
    with pytest.raises(UnsafeError, match="goes to no other kernel"):
        output.read(output.kernel_file(path))


def test_the_checker_catches_an_argument_that_an_earlier_one_overwrote():
    allocation = compile_kernel(swapped(), AVX2).allocation
    *before, invoke = allocation.code
    assert isinstance(invoke, Invoke)
    r, b, a, n = invoke.operands
    wrong = invoke._replace(operands=(r, b, replace(a, base=Register("rsi")), n))
    with pytest.raises(AllocationError, match="rsi does not hold"):
        check_allocation(allocation.kernel, replace(allocation, code=(*before, wrong)), AVX2)


def test_loads_share_the_sum_of_their_pointer_and_a_common_offset():
    compiled = compile_kernel(gather(), AVX2)
    assert len(compiled.allocation.kernel.statements) == len(compiled.kernel.statements) - 3


def test_a_kernel_that_only_chooses_calls_is_left_to_the_compiler(built):
    assert [path.name for path in (built[1] / "src/avx2").glob("branching.*")] == ["branching.c"]


def test_a_shuffle_of_words_and_zeros_is_two_operations():
    k, r, a, _, _ = start("words")
    r.store(a.load(V256).shuffle([-1, 0, 1, 2], 64))
    kernel = compile_kernel(k.finish(), AVX2).kernel
    assert operation_counts(kernel) == {"and": 1, "load": 1, "shuffle": 1, "store": 1}
    assert outcome(kernel, lambda *args: run(kernel, *args))[:32] == bytes(8) + bytes(range(24))
