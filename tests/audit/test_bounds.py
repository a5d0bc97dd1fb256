"""Intervals show an access inside or outside its buffer, and otherwise leave it open."""

import pytest
from fieldsmith.audit.bounds import check_bounds
from fieldsmith.ir import W64, Builder, Table


def stepping(k, i):
    place = k.variables(8)
    for _ in k.loop(7, place):
        place[0] = place.index() + 8
    return place.index()


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        (lambda k, i: 8 * i, ([], 0)),
        (lambda k, i: 56 - 8 * i, ([], 0)),
        (lambda k, i: 8 * i + 1, ([], 1)),
        (lambda k, i: i + 57, (["a"], 0)),
        (lambda k, i: k.count("n"), ([], 1)),
        (lambda k, i: k.count("n") & 56, ([], 0)),
        (lambda k, i: k.count("n") & 63, ([], 1)),
        (lambda k, i: (k.table(Table("t", bytes(range(49, 99)), "-")) + i).load_index(1), ([], 0)),
        (lambda k, i: (k.table(Table("t", bytes(range(50, 99)), "-")) + i).load_index(1), ([], 1)),
        (lambda k, i: stepping(k, i) - 8, ([], 0)),
        (stepping, ([], 1)),
    ],
)
def test_a_word_of_64_bytes(place, expected):
    k = Builder("sample", "-")
    r, a = k.output("r", 8), k.input("a", 64)
    for i in k.loop(8):
        r.store((a + place(k, i)).load(W64))
    assert check_bounds(k.finish()) == expected
