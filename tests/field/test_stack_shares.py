"""Builders take their shares of the stack from the limit that the linker enforces."""

from fieldsmith.emit import library
from fieldsmith.fields import memory


def test_builders_and_the_linker_have_one_limit():
    assert memory.STACK_LIMIT == library.STACK_LIMIT
