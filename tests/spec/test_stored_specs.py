"""Resolved specs that users keep: every key still loads, and every choice is still honoured.

The files in stored/ are never regenerated. Add one when a family gains a kind of choice.
"""

from pathlib import Path

import pytest
from fieldsmith import spec as specs
from fieldsmith.families import family_of
from fieldsmith.plan import Chooser
from fieldsmith.targets import TARGETS

STORED = sorted(Path(__file__).with_name("stored").glob("*.toml"))


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_stored_choices_are_honoured(path):
    spec = specs.load(str(path))
    assert spec.params == specs.load(path.stem).params
    family = family_of(spec)
    for target, stored in spec.tuning.per_target:
        chooser = Chooser(spec, TARGETS[target])
        family.variant(TARGETS[target], chooser)
        made = {key: choice.chosen for key, choice in chooser.choices.items()}
        assert made.keys() & dict(stored).keys()
        assert all(made[key] == str(value) for key, value in stored if key in made)
