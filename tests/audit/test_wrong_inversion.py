"""The proof of `inv_many` passes its kernels, given their callees, and no damaged one."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from fieldsmith import catalogue
from fieldsmith.audit.proof.batches import inversion_claim
from fieldsmith.audit.proof.elements import HeldField
from fieldsmith.audit.proof.executor import Program
from fieldsmith.audit.proof.prover import attempt
from fieldsmith.choice import Chooser
from fieldsmith.contracts import BatchInversion
from fieldsmith.families import family_of
from fieldsmith.ir import Address, Call, Loop, walk
from fieldsmith.targets import TARGETS
from test_wrong_generator import rewritten, short_count

BITS = SimpleNamespace(size=2, used=2, constant={0: 0, 1: 1}.get)


@pytest.fixture(scope="module")
def kernels():
    family, target = family_of(catalogue.load("gf2_16")), TARGETS["portable"]
    field = family.representation.on_target(target, Chooser(family.spec, target))
    found, waiting = {}, [field.operations.inv_many]
    while waiting:
        found[waiting[-1].name] = waiting[-1]
        waiting += waiting.pop().callees
    return found


def result_for(kernel, kernels):
    batches = kernel.contract if isinstance(kernel.contract, BatchInversion) else None
    claim = inversion_claim(SimpleNamespace(model=kernel), HeldField(2, 16, BITS, 2), batches)
    program = Program((kernels | {kernel.name: kernel}).get, lemma=lambda n: kernels[n].contract)
    return attempt(claim, program).result


def damaged(kernel):
    """Yields the kernel with one address of a call moved, or with one loop changed."""
    step = 2 * getattr(kernel.contract, "row", 1)
    for old in walk(kernel.body):
        changed = []
        if isinstance(old, Loop) and not old.is_branch:
            changed = [old._replace(stride=2 * old.stride), old._replace(body=old.body[:-1])]
        if isinstance(old, Call):
            changed = [
                old._replace(args=(*old.args[:i], moved, *old.args[i + 1 :]))
                for i, arg in enumerate(old.args)
                if isinstance(arg, Address)
                for moved in [arg._replace(offset=arg.offset + step)]
            ]
        for new in changed:
            yield replace(kernel, body=rewritten(kernel.body, old, new))
    yield short_count(kernel)


@pytest.mark.parametrize("name", ["inv_many", "inv_rows_32", "inv_elements"])
def test_only_the_right_kernel_is_proved(kernels, name):
    assert result_for(kernels[name], kernels) == "proved"
    results = [result_for(kernel, kernels) for kernel in damaged(kernels[name])]
    assert len(results) > 6 and "proved" not in results


def test_a_wrong_product_is_reported_as_wrong(kernels):
    kernel = kernels["inv_elements"]
    *_, last = (s for s in walk(kernel.body) if isinstance(s, Call) and s.callee.name == "mul")
    inverse, _, units = last.args
    squared = last._replace(args=(inverse, units, units))
    assert (
        result_for(replace(kernel, body=rewritten(kernel.body, last, squared)), kernels) == "wrong"
    )
