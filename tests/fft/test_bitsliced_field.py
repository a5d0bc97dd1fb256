"""Bitsliced arithmetic passes the suite that every representation of a field must pass."""

import pytest
from fieldsmith.algebra.binary_field import BinaryField
from fieldsmith.algebra.moduli import default_modulus
from fieldsmith.fields.bitsliced import Bitsliced
from fieldsmith.ir import V128, V512, W64

from support.blocks import elements
from support.conformance import check_formulas


# The second modulus is dense, so its reduction is an XOR network.
@pytest.mark.parametrize(
    ("modulus", "kind"), [(0b111, V512), (0x1F9, V128), (default_modulus(13), W64)]
)
def test_formulas_give_the_results_of_the_reference(modulus, kind):
    sliced = Bitsliced(BinaryField(modulus), kind)
    check_formulas(
        sliced,
        lambda values: sliced.table("", values, "").data,
        lambda data: elements(sliced, data),
    )
