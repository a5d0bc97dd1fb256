"""A kernel that is a public function must keep to what the header declares."""

import pytest
from fieldsmith import catalogue
from fieldsmith.families.field.representation import Binary
from fieldsmith.generate import generate
from fieldsmith.interface import CType, Function, Param, reads
from fieldsmith.ir import Builder


def test_an_element_that_is_too_small_for_a_kernel_stops_generation(monkeypatch):
    monkeypatch.setattr(Binary, "element_size", lambda self: 8)
    with pytest.raises(ValueError, match=r"from_bytes on portable .* 16 bytes of r"):
        generate(catalogue.load("gf2_127", targets=["portable"]))


@pytest.mark.parametrize(
    ("returns", "params", "fault"),
    [
        (CType.INT, [], "only one of them has a result"),
        (CType.VOID, [], "different numbers"),
        (CType.VOID, [reads("a"), Param("n", CType.SIZE)], "writes the constant a"),
        (CType.VOID, [Param("a", CType.SIZE), reads("n")], "a is a pointer in only one"),
        (CType.VOID, [reads("a"), Param("n", CType.WORD)], "the secret n as public"),
    ],
)
def test_each_mismatch_is_named(returns, params, fault):
    k = Builder("f", "nothing")
    k.output("a", 8), k.count("n")
    assert fault in "; ".join(Function("f", returns, tuple(params), "").mismatches(k.finish(), {}))
