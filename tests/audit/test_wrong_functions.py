"""Each kind of proof of a function refuses a fault that its kind is there to find."""

import random
from contextlib import suppress

import pytest
from fieldsmith.ir import Buffer
from fieldsmith.ir.interpreter import run

from support.building import cases
from support.proving import (
    change,
    field,
    kernel_of,
    library_of,
    lose_call,
    lose_loop,
    mutant,
    other_constant,
    prover_of,
    skip,
)

BABYBEAR = 2**31 - 2**27 + 1
FIELDS = {
    "binary": (field(2, 13), "gfni"),
    "small": (field(31, 3), "avx2"),
    "word": (field(BABYBEAR), "avx2"),
    "extension": (field("2^89 - 1", 3), "portable"),
    "amns": (field("2^89 - 1", 2, '[tuning]\nrepresentation = "amns"'), "avx2"),
    "goldilocks": (field("2^64 - 2^32 + 1"), "avx2"),
    "limbs": (field("2^255 - 19"), "avx512"),
}


def turn(op, other, which=-1):
    return change(op, lambda node: node._replace(op=other), which)


# The field, the function, the kernel with the fault, and the fault. "wrong" ones fail `verify`.
WRONG = {
    "an exponent of a chain": ("small", "inv", "inv", lose_call("mul", 0)),
    "an exponent of an inline chain": ("binary", "inv", "inv", lose_call("frobenius")),
    "a window of pow": ("word", "pow", "pow", lose_call("sqr")),
    "a level of gamma": ("extension", "gamma", "gamma", lose_call("frobenius")),
    "the division by the norm": ("small", "inv", "divide_by_norm", skip("mul")),
    "a callee's contract": ("word", "pow", "mul", skip("add")),
    "a product in an extension": ("extension", "mul", "mul", skip("addc", 0)),
    "a product of digits": ("amns", "mul", "mul", lose_call("base_divide")),
    "a choice": ("word", "select", "select", skip("sar")),
    "a swap": ("extension", "cswap", "cswap", skip("xor")),
    "the sum of an array": ("word", "add_many", "add_many", skip("umin")),
    "a loop over the last elements": ("word", "mul_many", "mul_many", lose_loop(-1)),
    "a sum of products": ("word", "dot", "dot", lose_loop(-1)),
    "bit matrices": ("binary", "scale_add", "scale_add", skip("xor")),
    "an encoding": ("word", "to_bytes_many", "to_bytes_many", skip("umin")),
}
# These spoil few inputs, or only long arrays. No sample need find them, but no proof may pass.
RARE = {
    "a word that equal leaves out": ("extension", "equal", "equal", skip("or")),
    "a digit that equal leaves out": ("amns", "equal", "equal", skip("or", 0)),
    "a remainder of the count": ("word", "mul_many", "mul_many", other_constant(7, 3)),
    "a sum that overflows": ("word", "dot", "dot", skip("umin", 3)),
    "p as an encoding": (
        "word",
        "from_bytes_many",
        "from_bytes_many",
        other_constant((BABYBEAR - 1) ^ 2**31, BABYBEAR ^ 2**31, 32),
    ),
    "a refusal that is forgotten": (
        "word",
        "from_bytes_many",
        "from_bytes_many",
        turn("or", "xor", 0),
    ),
    "a refused encoding that is kept": (
        "word",
        "from_bytes_many",
        "from_bytes_many",
        change("andnot", lambda n: n._replace(op="or", args=n.args[1:] * 2), 0),
    ),
    "a test for zero": ("word", "replace_zeros", "replace_zeros", turn("eq", "gt", 0)),
}


@pytest.mark.parametrize("name", [*WRONG, *RARE])
def test_a_fault_is_not_proved(name):
    kind, function, kernel, fault = (WRONG | RARE)[name]
    text, target = FIELDS[kind]
    outcome = prover_of(library_of(text, target), **{kernel: fault}).of_ir(target, function)
    assert outcome.result in (("wrong",) if name in WRONG else ("wrong", "unproved"))


def results(library, target, kernel):
    """Runs a kernel on arrays of elements with extreme digits, some of which are refused."""
    rng, params = random.Random(1), library.spec.params
    p, degree, size = params.field.characteristic, params.field.degree, params.encoded_bytes
    width, stride = 1 if p == 2 else 8 * size // degree, library.family.sizes()["element"]

    def item(is_encoding):
        digits = [rng.choice([0, 0, 1, p - 1, p - 1, rng.randrange(p)]) for _ in range(degree)]
        if is_encoding and rng.random() < 0.1:
            digits[-1] = p
        data = sum(digit << width * i for i, digit in enumerate(digits)).to_bytes(size, "little")
        if not is_encoding:
            run(kernel_of(library, target, "from_bytes"), held := bytearray(stride), data)
        return data if is_encoding else held

    pools = [[item(is_encoding) for _ in range(30)] for is_encoding in (False, True)]
    for count in (0, 1, 3, 8, 45, 77):
        buffers = [
            bytearray().join(rng.choices(pools[b.name in ("in", "out")], k=1 if b.size else count))
            for b in kernel.params
            if isinstance(b, Buffer)
        ]
        yield run(kernel, *buffers, count), buffers


ARRAYS = ["mul_many", "dot", "sub_many", "scale_add", "from_bytes_many", "replace_zeros"]
MUTATED = [(kind, name) for kind in ("word", "binary", "small", "goldilocks") for name in ARRAYS]


@pytest.mark.parametrize(
    ("kind", "name"), cases([*MUTATED, ("limbs", "dot")], [("word", "from_bytes_many")])
)
def test_a_mutant_of_a_function_on_arrays_is_proved_only_if_it_is_right(kind, name):
    text, target = FIELDS[kind]
    library, rng, refused = library_of(text, target), random.Random(name), 0
    kernel = kernel_of(library, target, name)
    assert prover_of(library).of_ir(target, name).result == "proved"
    for _ in range(16):
        other = mutant(kernel, rng)
        if (
            prover_of(library, **{name: lambda _, k=other: k}).of_ir(target, name).result
            != "proved"
        ):
            refused += 1
            continue
        with suppress(ValueError):  # the interpreter refuses an overflow in an unused lane
            assert list(results(library, target, other)) == list(results(library, target, kernel))
    assert refused >= 4
