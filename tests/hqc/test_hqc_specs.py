"""The keys of an `hqc` spec, its bounds and its status."""

import re

import pytest
from fieldsmith import catalogue
from fieldsmith.errors import InputError
from fieldsmith.families import family_of
from hqc_model import SETS


@pytest.fixture
def load(tmp_path):
    def loaded(extra="", **changes):
        (tmp_path / "own.toml").write_text(SETS["hqc1"]._replace(**changes).spec + extra)
        return family_of(catalogue.load(str(tmp_path / "own.toml")))

    return loaded


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"n": 17663}, "n: 17663 is out of range. Give an integer from 17664 to 262144"),
        ({"n1": 256}, "n1: 256 is out of range. Give an integer from 18 to 255"),
        ({"n1": 45}, "n1 - k must be even, as it is 2t. Give 44 or 46."),
        ({"n1": 255}, "Give 254."),
        ({"n2": 300}, "Give 256 or 384."),
        ({"n2": 4096}, "from 128 to 3968"),
        ({"n1": 254, "n2": 1152}, "from 128 to 1024"),
        ({"k": 0}, "k: 0 is out of range"),
        ({"w": 0}, "w: 0 is out of range. Give an integer from 1 to 1024"),
        ({"extra": 'version = "5.0"'}, 'version: "5.0" is not supported. Give "5.1".'),
    ],
)
def test_impossible_parameters_are_refused_with_the_bound(load, changes, expected):
    with pytest.raises(InputError, match=re.escape(expected)):
        load(**changes)


def test_too_much_noise_is_refused_with_the_greatest_weights_that_pass(load):
    with pytest.raises(InputError, match="fail to decrypt") as refusal:
        load(wr=200)
    bounds = re.findall(r"(wr?) at most (\d+)", str(refusal.value))
    assert len(bounds) == 2
    for key, most in bounds:
        assert load(**{"wr": 200, key: int(most)}).security().startswith("research only")
        with pytest.raises(InputError, match="fail to decrypt"):
            load(**{"wr": 200, key: int(most) + 1})


@pytest.mark.parametrize("line", ["", 'version = "5.1"', "version = 5.1", 'version = " V5.1"'])
def test_the_version_is_stated_however_it_is_written(load, line):
    family = load(line)
    assert family.params.keys()["version"] == "5.1"
    assert family.security().startswith("no break known: HQC 5.1 of 9 November 2026")


@pytest.mark.parametrize("name", SETS)
def test_a_shipped_set_has_the_teams_parameters_and_standing(name):
    family = family_of(catalogue.load(name))
    assert family.params.numbers == SETS[name]
    assert "FIPS 207 is not out" in family.security()
