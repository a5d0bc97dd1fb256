"""The proofs that run a kernel beside its algorithm hold for right code, and for no other."""

import itertools
import random
from copy import copy
from dataclasses import replace

import numpy as np
import pytest
from fieldsmith.audit.proof.lockstep.inequalities import contradicts
from fieldsmith.audit.verify import FAILING, report
from fieldsmith.ir import Call, Loop, walk
from fieldsmith.ir.interpreter import run
from fieldsmith.progress import Progress

from support.building import cases, generate_into
from support.proving import (
    field,
    kernel_of,
    library_of,
    lose_call,
    lose_loop,
    mutant,
    prover_of,
    rewritten,
    skip,
)

ROOTS = "[roots]\ndegree = 1024\n"
CODES = field(2, 8, "[output]\nonly = ['combine', 'invert_matrix']")
DECODER = field(257, 1, ROOTS + "[output]\nonly = ['berlekamp_massey']")
SETS = {"combine_blocks": CODES, "gauss_jordan": CODES, "shortest_recurrence": DECODER}


def library_for(name):
    return library_of(SETS[name], "portable")


def test_no_inequalities_with_a_solution_are_refuted():
    rng, refuted = random.Random(0), 0
    points = np.array([(*p, 1) for p in itertools.product(range(-6, 7), repeat=3)])
    for _ in range(300):
        rows = [[rng.choice([-4, -2, -1, 0, 1, 1, 3]) for _ in range(4)] for _ in range(5)]
        *facts, last = (
            frozenset((x, c) for x, c in zip([(0,), (1,), (2,), ()], row, strict=True) if c)
            for row in rows
        )
        if contradicts(frozenset(facts), last):
            refuted += 1
            assert not (points @ np.array(rows).T >= 0).all(axis=1).any(), rows
    assert refuted > 50


def in_call(name, how, which=-1):
    """A fault in the list of a call's arguments."""

    def fault(kernel):
        calls = (s for s in walk(kernel.body) if isinstance(s, Call))
        old = [call for call in calls if call.callee.name.startswith(name)][which]
        new = old._replace(args=tuple(how(list(old.args))))
        return replace(kernel, body=rewritten(kernel.body, old, new))

    return fault


def moved(place, distance):
    return lambda args: [
        arg._replace(offset=arg.offset + distance) if i == place else arg
        for i, arg in enumerate(args)
    ]


def swapped(args):
    return [args[0], args[2], args[1], *args[3:]]


def lose_branch(callee):
    """A fault by which the innermost branch around the first such call is left out."""

    def fault(kernel):
        old = next(
            s
            for s in walk(kernel.body)
            if isinstance(s, Loop) and s.is_branch and len(s.body) < 9
            if any(isinstance(c, Call) and c.callee.name.startswith(callee) for c in s.body)
        )
        return replace(kernel, body=rewritten(kernel.body, old, None))

    return fault


RECURRENCE, ELIMINATION = "shortest_recurrence", "eliminate_block"
# The kernel that is the function, the kernel with the fault, and the fault.
FAULTS = {
    "the sign of the discrepancy": (RECURRENCE, RECURRENCE, lose_call("neg")),
    "a discrepancy of other terms": (RECURRENCE, RECURRENCE, in_call("dot", moved(2, 2))),
    "the last discrepancy": (RECURRENCE, RECURRENCE, in_call("select", swapped, 0)),
    "the test of 2 L <= n": (RECURRENCE, RECURRENCE, skip("sar", 0)),
    "a recurrence that is too long": (RECURRENCE, RECURRENCE, lose_call("select")),
    "half of the steps": (RECURRENCE, RECURRENCE, lose_loop(1)),
    "a B that is never replaced": (RECURRENCE, "masked_exchange", skip("and")),
    "a wrong callee": (RECURRENCE, "neg", skip("sub", 0)),
    "a zero pivot": ("gauss_jordan", ELIMINATION, lose_call("scale_add", 0)),
    "an operation on one half": ("gauss_jordan", ELIMINATION, lose_call("scale_add")),
    "a singular matrix": ("gauss_jordan", ELIMINATION, skip("or")),
    "a row that is not divided": ("gauss_jordan", ELIMINATION, lose_call("mul")),
    "no unit matrix": ("gauss_jordan", "gauss_jordan", in_call("from_uint", moved(0, 1))),
    "a last group": ("combine_blocks", "combine_blocks", lose_branch("combine_rows")),
    "stale factors": ("combine_blocks", "combine_blocks", lose_call("combine_factors", 0)),
    "the next block": ("combine_blocks", "combine_blocks", in_call("combine_rows", moved(2, 8), 0)),
    "a byte too far": ("combine_blocks", "combine_blocks", in_call("combine_rows", moved(0, 1), 1)),
    "half of the stretches": ("combine_blocks", "combine_blocks", lose_loop(1)),
    "short blocks": ("combine_blocks", "combine_blocks", in_call("combine_rows", moved(0, 8))),
}
QUICK = ["a discrepancy of other terms", "the test of 2 L <= n", "a singular matrix"]


@pytest.mark.parametrize("name", cases(FAULTS, [*QUICK, "half of the stretches"]))
def test_a_fault_is_not_proved(name):
    function, kernel, fault = FAULTS[name]
    prover = prover_of(library_for(function), **{kernel: fault})
    assert prover.of_ir("portable", function).result != "proved"


DRIVERS = {
    "too little work space": (RECURRENCE, {"work": "8 + 14 * degree"}),
    "too little stack": (RECURRENCE, {"stack": 64}),
    "another limit": (RECURRENCE, {"limits": (("degree", 8),)}),
    "another function": (RECURRENCE, {"function": "roots"}),
    "a lost error": ("gauss_jordan", {"errors": ()}),
    "half of the inverse": ("gauss_jordan", {"answer": ("r", "n")}),
}


@pytest.mark.parametrize("name", DRIVERS)
def test_a_wrong_driver_is_not_proved(name):
    function, changes = DRIVERS[name]
    library = copy(library_for(function))
    part = library.parts["portable"]
    drivers = [
        one._replace(**changes) if one.kernel.name == function else one
        for one in part.variant.plain_drivers
    ]
    library.parts = {
        "portable": replace(part, variant=replace(part.variant, plain_drivers=drivers))
    }
    assert prover_of(library).of_ir("portable", function).result != "proved"


@pytest.mark.parametrize("name", cases(SETS, [RECURRENCE, "gauss_jordan"]))
def test_the_kernels_without_a_fault_are_proved(name):
    assert prover_of(library_for(name)).of_ir("portable", name).result == "proved"


def recurrences(kernel, rng):
    for degree in (0, 1, 2, 3, 3, 3, 5, 9):
        terms = b"".join(rng.choice([0, 0, 1, 77]).to_bytes(2, "little") for _ in range(2 * degree))
        connection = bytearray(2 * degree + 2)
        yield run(kernel, connection, terms, bytearray(1024), degree), connection


def inverses(kernel, rng):
    for n in (1, 2, 2, 3, 3, 3, 4):
        work = bytearray(2 * n * n)
        result = run(kernel, bytes(rng.choices([0, 0, 1, 77], k=n * n)), work, n)
        yield result or work[: n * n]


def combinations(kernel, rng):
    for rows, length in itertools.product((1, 2, 3, 4, 5), (1, 3, 7, 9)):
        memory = bytearray(rng.randbytes((rows + 2) * length))
        offsets = np.array([rows, 2, *range(0, len(memory), length)], "<u8").tobytes()
        yield run(kernel, memory, offsets, rng.randbytes(2 * rows), bytearray(1024), length), memory


def with_callee(kernel, callee):
    for call in (s for s in kernel.body if isinstance(s, Call) and s.callee.name == callee.name):
        return replace(kernel, body=rewritten(kernel.body, call, call._replace(callee=callee)))
    return callee


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "name", "results"),
    [
        (RECURRENCE, RECURRENCE, recurrences),
        ("gauss_jordan", ELIMINATION, inverses),
        ("combine_blocks", "combine_blocks", combinations),
    ],
)
def test_a_mutant_is_proved_only_if_it_is_right(function, name, results):
    library, rng, refused = library_for(function), random.Random(name), 0
    whole, kernel = (kernel_of(library, "portable", one) for one in (function, name))
    expected = list(results(whole, random.Random(0)))
    for _ in range(30):
        other = mutant(kernel, rng)
        prover = prover_of(library, **{name: lambda _, other=other: other})
        if prover.of_ir("portable", function).result == "proved":
            assert list(results(with_callee(whole, other), random.Random(0))) == expected
        else:
            refused += 1
    assert refused >= 10


TOWER = 'family = "field"\ncharacteristic = 2\ntower = ["u^4 + u + 1", "v^2 + v + u^3"]\n'
AMNS = '[tuning]\nrepresentation = "amns"\n'


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "target"),
    [
        (field(2, 1), "neon"),
        (field(2, 131), "avx512"),
        (field(31, 5), "avx2"),
        (field("2^31 - 1", 3), "avx512"),
        (field("2^255 - 19"), "avx512"),
        (field("2^89 - 1", 2, AMNS), "avx2"),
    ],
)
def test_the_recurrence_is_proved_in_each_kind_of_field(text, target):
    library = library_of(f"{text}{ROOTS}[output]\nonly = ['berlekamp_massey']", target)
    prover = prover_of(library)
    assert {prover.of_ir(one, RECURRENCE).why for one in library.parts} == {""}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "targets"), [(field(2, 16), ["gfni", "neon"]), (TOWER, ["avx512"])]
)
def test_verify_says_that_the_functions_are_proved(tmp_path, text, targets):
    only = ["combine", "invert_matrix", "berlekamp_massey"]
    folder = generate_into(tmp_path, text + ROOTS, targets=targets, only=only)
    found = report(folder, Progress())
    assert [v for v in found.files if v.status in FAILING] == []
    assert {v.function for v in found.functions} == set(only)
    assert [v for v in found.functions if v.status != "proved"] == []
