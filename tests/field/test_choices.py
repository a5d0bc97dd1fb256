"""One decision over several keys of [tuning]."""

import pytest
from fieldsmith import catalogue
from fieldsmith.choice import Candidate, Chooser
from fieldsmith.targets import PORTABLE

WAYS = [
    Candidate({"representation": representation, "reduction": reduction}, cost, cost)
    for representation, reduction, cost in [
        ("montgomery", "montgomery", 3),
        ("plain", "fold", 2),
        ("amns", "montgomery", 1),
    ]
]


@pytest.mark.parametrize(
    ("tuning", "cost", "obeyed"),
    [
        ("", 1, []),
        ('reduction = "fold"', 2, ["reduction"]),
        ('representation = "montgomery"', 3, ["representation"]),
        ('representation = "amns"\nreduction = "fold"', 1, ["representation"]),
    ],
)
def test_the_cheapest_way_that_obeys_the_spec_wins(tmp_path, tuning, cost, obeyed):
    path = tmp_path / "s.toml"
    path.write_text(f'family = "field"\ncharacteristic = "2^127 - 1"\n[tuning]\n{tuning}')
    chooser = Chooser(catalogue.load(str(path)), PORTABLE)
    assert chooser.best(WAYS) == cost
    assert [key for key, choice in chooser.choices.items() if choice.obeys_setting] == obeyed
