"""What the comparison of terms must see through, and what it must not."""

import pytest
from fieldsmith.audit.equivalence import equivalent
from fieldsmith.ir import V128, W64, Builder


def around_a_loop(reloads, written_at):
    """A word is loaded before a loop that writes the same buffer, or loaded again after it."""
    k = Builder("sample", "a sample")
    r, i, n = k.inout("r", None), k.count("i"), k.count("n")
    before = (r + i).load(W64)
    for trip in k.loop(n):
        (r + written_at(i, trip)).store(trip.data())
    (r + i + 16).store((r + i).load(W64) if reloads else before)
    return k.finish()


@pytest.mark.parametrize(
    ("written_at", "same"),
    [
        (lambda i, trip: i + 8, True),
        (lambda i, trip: i + 7, False),
        (lambda i, trip: trip + 8, False),
        (lambda i, trip: i + trip + 8, False),
    ],
)
def test_a_load_may_be_repeated_after_a_loop_that_writes_beside_it(written_at, same):
    assert equivalent(around_a_loop(False, written_at), around_a_loop(True, written_at)) == same


@pytest.mark.parametrize("changes", [False, True])
def test_a_variable_that_never_changes_is_its_first_value(changes):
    k = Builder("sample", "a sample")
    r, a, n = k.output("r", 8), k.input("a", 32), k.count("n")
    held = k.variables(a.load(V128))
    for _ in k.loop(n, held):
        r.store(held.values[0].resize(W64))
        held[0] = (a + (16 if changes else 0)).load(V128)
    with_variable = k.finish()

    k = Builder("sample", "a sample")
    r, a, n = k.output("r", 8), k.input("a", 32), k.count("n")
    for _ in k.loop(n):
        r.store(a.load(W64))
    assert equivalent(with_variable, k.finish()) != changes
