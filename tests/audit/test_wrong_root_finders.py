"""The proof of the constant-time root finder refuses a fault in any of its kernels."""

from dataclasses import replace

import pytest
from fieldsmith.ir import INDEX, Call, Loop, Node, walk

from support.building import cases
from support.proving import (
    field,
    kernel_of,
    library_of,
    lose_call,
    lose_loop,
    other_constant,
    prover_of,
    rewritten,
    skip,
)

ROOTS = '[roots]\ndegree = 1024\n[output]\nonly = ["roots_of_degree"]'
FIELDS = {"binary": field(2, 5, ROOTS), "odd": field(7, 1, ROOTS), "long": field(2, 43, ROOTS)}


def other_table(name, place):
    def fault(kernel):
        (old,) = (one for one in kernel.locals if one.name == name)
        data = bytearray(old.table.data)
        data[place] ^= 1
        new = old._replace(table=old.table._replace(data=bytes(data)))
        return replace(kernel, locals=tuple(new if one is old else one for one in kernel.locals))

    return fault


def degree_modulo(modulus):
    """A fault that no lower degree shows: the kernel takes only the low bits of its degree."""

    def fault(kernel):
        degree = kernel.params[-1]
        given = degree._replace(id=10**6)
        mask = Node(10**6 + 1, "const", INDEX, (), (modulus - 1,), None, "")
        low = Node(degree.id, "and", INDEX, (given.id, mask.id), (), None, "")
        return replace(kernel, params=(*kernel.params[:-1], given), body=(mask, low, *kernel.body))

    return fault


def outcome(kind, kernel="all_roots_find", fault=lambda kernel: kernel):
    library = library_of(FIELDS[kind], "portable")
    return prover_of(library, **{kernel: fault}).of_ir("portable", "all_roots_find")


FAULTS = {
    "the root 0": ("binary", "all_roots_find", lose_call("add")),
    "a basis that is none": ("binary", "all_roots_find", other_table("roots_bits", 3)),
    "a bit of the exponent": ("odd", "all_roots_find", other_table("roots_exponent", 1)),
    "a first shift that is not 0": ("odd", "all_roots_find", other_table("roots_shifts", 0)),
    "a zero that is none": ("binary", "all_roots_monic", other_table("zero_element", 0)),
    "a failure that is not reported": ("odd", "all_roots_find", other_constant(2**64 - 12, 0)),
    "half of the tests": ("binary", "all_roots_isolate", lose_loop(1)),
    "the sign of delta": ("binary", "all_roots_common_factor", skip("sar")),
    "a coefficient that is not tested": ("binary", "all_roots_is_zero", skip("and")),
    "a borrow between words": ("long", "roots_order", skip("add")),
    "only the highest degree": ("binary", "all_roots_deflate", degree_modulo(1024)),
    "a callee's contract": ("odd", "scale_add", lose_loop(-1)),
}


@pytest.mark.parametrize("kind", cases(FIELDS, ["binary"]))
def test_the_finder_is_proved_for_each_degree_of_the_spec(kind):
    found = outcome(kind)
    assert found.result == "proved" and "up to degree 1024" in found.statement


@pytest.mark.parametrize("name", cases(FAULTS, ["the root 0", "the sign of delta"]))
def test_a_fault_is_not_proved(name):
    assert outcome(*FAULTS[name]).result in ("wrong", "unproved")


@pytest.mark.slow
def test_a_change_past_the_highest_degree_is_no_fault():
    assert outcome("binary", "all_roots_deflate", degree_modulo(2048)).result == "proved"


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["binary", "odd"])
def test_no_call_or_loop_can_be_left_out(kind):
    library = library_of(FIELDS[kind], "portable")
    names = [name for name in library.parts["portable"].units if "roots_" in name]
    assert len(names) >= 9
    sound = prover_of(library)
    for name in names:
        kernel = kernel_of(library, "portable", name)
        for old in (s for s in walk(kernel.body) if isinstance(s, Call | Loop)):
            if isinstance(old, Call) and (kind, old.callee.name) == ("binary", "neg"):
                continue  # which changes nothing
            if isinstance(old, Call) and old.result is None:
                new = None
            elif isinstance(old, Loop) and not old.is_branch:
                new = old._replace(stride=2 * old.stride)
            else:
                continue
            faulty = replace(kernel, body=rewritten(kernel.body, old, new))
            prover = prover_of(library, **{name: lambda _, f=faulty: f})
            for callee in kernel.callees:
                prover.remember("portable", callee.name, sound.of_ir("portable", callee.name))
            assert prover.of_ir("portable", name).result != "proved", (name, old)
