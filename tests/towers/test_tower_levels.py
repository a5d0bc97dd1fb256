"""The choice between a small prime's flat field and its top level, and whole libraries of that."""

import pytest
from fieldsmith import catalogue
from fieldsmith.choice import Chooser
from fieldsmith.cli import main
from fieldsmith.families import family_of
from fieldsmith.families.field import levels
from fieldsmith.targets import TARGETS

from support.building import generate_into, runs_here, self_test

FITTING = "family = 'field'\ncharacteristic = 2\ntower = ['a^5 + a^2 + 1', 'b^2 + b + 1']\n"
LARGER = "family = 'field'\ncharacteristic = 7\ntower = ['a^2 + 1', 'b^3 - a - 1']\n"
FORCED = "[tuning]\nproduct = 'levels'\n"


def chosen(folder, spec):
    """Returns the choice of a product and the bytes of a P_elem."""
    (folder / "s.toml").write_text(spec)
    family = family_of(catalogue.load(str(folder / "s.toml")))
    chooser = Chooser(family.spec, TARGETS["portable"])
    field = family.field_on(TARGETS["portable"], chooser)
    assert field.size == family.sizes()["element"]
    assert field.holds_tower == (chooser.choices["product"].chosen == "levels")
    return chooser.choices["product"], field.size


def test_the_model_prices_both_and_takes_the_cheaper(tmp_path, monkeypatch):
    choice, size = chosen(tmp_path, FITTING)
    assert choice.costs["levels"] > choice.costs[choice.chosen]
    monkeypatch.setattr(levels, "_cycles", lambda field: 1 if field.holds_tower else 2)
    choice, same_size = chosen(tmp_path, FITTING)
    assert (choice.chosen, same_size) == ("levels", size)


def test_parts_that_need_more_room_must_be_asked_for_on_every_target(tmp_path, capsys):
    choice, size = chosen(tmp_path, LARGER)
    assert "levels" not in choice.costs
    assert (size, chosen(tmp_path, LARGER + FORCED)[1]) == (8, 32)
    (tmp_path / "s.toml").write_text(LARGER + FORCED.replace("tuning", "tuning.avx2"))
    flags = "-o", str(tmp_path / "out"), "--only", "mul", "--target", "avx2"
    assert main(["gen", str(tmp_path / "s.toml"), *flags]) == 2
    assert "is not possible for this set on avx2" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("spec", [FITTING, LARGER], ids=["bits", "digits"])
def test_a_whole_library_by_levels_passes_its_self_test(spec, tmp_path):
    formula = "[formula.f]\ninputs = ['x']\noutputs = ['y']\nsteps = 'y = a*x*x + b/x'\n"
    folder = generate_into(
        tmp_path, f"{spec}{formula}[roots]\ndegree = 3\n{FORCED}", targets=["avx2"]
    )
    for target in filter(runs_here, ("portable", "avx2")):
        self_test(folder, target, target != "portable")
