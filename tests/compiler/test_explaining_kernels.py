"""`explain` on a kernel of every family: its derivation, its IR after each pass, its picture."""

from itertools import pairwise
from xml.etree import ElementTree

import pytest
from fieldsmith import catalogue
from fieldsmith.audit.explain import explain_kernel, widest_unit
from fieldsmith.audit.stages import STAGES, network, stage, to_dot, to_svg
from fieldsmith.generate import generate
from fieldsmith.ir import W64, Builder
from fieldsmith.ir.text import to_text

_SLOW = [
    *("gf2_127", "brainpool256", "amns150_8", "aes_mixcolumns", "mcbits2048_32", "cfs12_4"),
    *("redgemss128", "quartz", "rainbow16_24_20_20", "pflash16_74_22", "multihfe31_10_4"),
]


@pytest.mark.parametrize(
    "name", ["gf31_9", "ic3p31_18", *(pytest.param(name, marks=pytest.mark.slow) for name in _SLOW)]
)
def test_every_kernel_is_explained_and_drawn(name):
    generated = generate(catalogue.load(name, targets=["avx2"]))
    for kernel in generated.library.parts["avx2"].units:
        unit = widest_unit(generated, kernel)
        text = " ".join(" ".join(explain_kernel(generated, kernel)).split())
        for words in (unit.source.computes, *{s.step for s in unit.source.statements}):
            assert words.replace(" ", "") in text.replace(" ", "")
        for name in STAGES:
            assert to_text(stage(unit, name)).startswith(f"kernel {kernel}(")
        boxes = len(ElementTree.fromstring(to_svg(unit.kernel)).findall("{*}rect"))
        assert to_dot(unit.kernel).count("[label=") == boxes > 0


def test_a_picture_follows_data_through_memory_and_calls():
    k = Builder("twice", "-")
    r = k.inout("r", 8)
    r.store(r.load(W64) << 1)
    twice, k = k.finish(), Builder("caller", "-")
    r, a, space = k.output("r", 8), k.input("a", 8), k.scratch("space", 8)
    space.store(a.load(W64))
    k.call(twice, space)
    r.store(space.load(W64))
    graph = network(k.finish())
    labels = dict(graph.nodes(data="label"))
    path = ["a[0]", "space[0]", "twice", "space[0]", "r[0]"]
    assert [(labels[a], labels[b]) for a, b in graph.edges] == list(pairwise(path))
