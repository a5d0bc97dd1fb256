"""`verify` proves a tower's kernels, and catches a generator that has the mathematics wrong."""

import json
from dataclasses import replace

import pytest
from fieldsmith.cli import main
from fieldsmith.fields.level_formulas import LevelFormulas, formulas_of
from fieldsmith.fields.small_prime.powers import SmallPrimePowers
from fieldsmith.fields.top_level import TopLevel, field
from fieldsmith.spec import tower

from support.building import cases

BITS = "characteristic = 2\ntower = ['a^2 + a + 1', 'b^3 + a']"
LEVELS = "\n[tuning]\nproduct = 'levels'"
SMALL = "characteristic = 7\ntower = ['a^2 + 1', 'b^3 - a - 1']"
CUBIC = "characteristic = '2^89 - 1'\ntower = ['u^3 - 3']"
BN = "characteristic = '36*4965661367192848881^4 + 36*4965661367192848881^3 + {}'\ntower = {}"
TOWERS = {
    "bits": (BITS, "avx2"),
    "digits": (SMALL, "portable"),
    "bits by levels": (BITS + LEVELS, "avx2"),
    "scaled parts": (
        f"characteristic = 2\ntower = ['a^35 + a^2 + 1', 'b^2 + b + 1']{LEVELS}"
        "\nreduction = 'montgomery'",
        "avx2",
    ),
    "digits by levels": (SMALL + LEVELS, "portable"),
    "words": ("characteristic = '2^31 - 1'\ntower = ['i^2 + 1', 'u^2 - 2 - i']", "avx2"),
    "a change of basis": (
        "characteristic = '2^89 - 1'\ntower = ['u^2 + 1', 'v^2 - 2^70*u - 3^40 - 3']",
        "portable",
    ),
    "a cubic level": (CUBIC, "portable"),
    "full limbs and lanes": (
        BN.format(
            "24*4965661367192848881^2 + 6*4965661367192848881 + 1",
            ["u^2 + 1", "v^3 - 9 - u", "w^2 - v"],
        ),
        "avx512",
    ),
}
FUNCTIONS = "from_bytes", "to_bytes", "mul", "sqr", "inv"


def statuses(folder, capsys, keys, target, functions=FUNCTIONS):
    (folder / "s.toml").write_text(f"family = 'field'\n{keys}")
    flags = "--target", target, *(word for name in functions for word in ("--only", name))
    assert main(["gen", str(folder / "s.toml"), "-o", str(folder / "out"), *flags]) == 0
    capsys.readouterr()
    main(["verify", str(folder / "out"), "--functions", "--json"])
    return {(row["function"], row["status"]) for row in json.loads(capsys.readouterr().out)}


@pytest.mark.parametrize("name", cases(TOWERS, ["digits"]))
def test_a_tower_is_proved(name, tmp_path, capsys):
    assert statuses(tmp_path, capsys, *TOWERS[name]) == {(one, "proved") for one in FUNCTIONS}


def test_a_basis_that_is_no_isomorphism_fails(tmp_path, capsys, monkeypatch):
    def swapped(levels, moduli):
        first, second, third, *others = levels.basis
        return replace(levels, basis=(first, third, second, *others))

    monkeypatch.setattr(tower, "with_fast_modulus", swapped)
    found = statuses(tmp_path, capsys, SMALL, "portable", ["to_bytes"])
    assert found == {("to_bytes", "FAILED")}


@pytest.mark.slow
@pytest.mark.parametrize("place", range(3), ids=["cofactor", "norm", "quotient"])
def test_a_wrong_formula_of_the_inverse_fails(place, tmp_path, capsys, monkeypatch):
    right = LevelFormulas._inverse

    def wrong(self, level):
        formulas = list(right(self, level))
        formulas[place] = formulas[place]._replace(terms=formulas[place].terms[1:])
        return tuple(formulas)

    monkeypatch.setattr(LevelFormulas, "_inverse", wrong)
    formulas_of.cache_clear()
    found = statuses(tmp_path, capsys, CUBIC, "portable", ["from_bytes", "inv"])
    formulas_of.cache_clear()
    assert found == {("from_bytes", "proved"), ("inv", "FAILED")}


@pytest.mark.slow
@pytest.mark.parametrize("keys", [BITS, SMALL], ids=["bits", "digits"])
def test_a_wrong_top_modulus_fails(keys, tmp_path, capsys, monkeypatch):
    right = TopLevel.constants
    monkeypatch.setattr(TopLevel, "constants", lambda *args: [c[::-1] for c in right(*args)])
    assert statuses(tmp_path, capsys, keys + LEVELS, "portable", ["mul"]) == {("mul", "FAILED")}


@pytest.mark.slow
def test_a_wrong_inverse_in_the_subfield_fails(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(SmallPrimePowers, "_chain", lambda *_: ((1, 1),))
    assert statuses(tmp_path, capsys, SMALL + LEVELS, "portable", ["inv"]) == {("inv", "FAILED")}


@pytest.mark.slow
def test_a_lowest_part_that_is_not_the_subfield_fails(tmp_path, capsys, monkeypatch):
    right = field.PartLayout

    def swapped(count, stride, basis):
        return right(count, stride, (basis[0], basis[2], basis[1], *basis[3:]))

    monkeypatch.setattr(field, "PartLayout", swapped)
    assert statuses(tmp_path, capsys, BITS + LEVELS, "portable", ["inv"]) == {("inv", "FAILED")}
