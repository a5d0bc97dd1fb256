"""`tower` reads as people write it, resolves to itself, and refuses what gives no field."""

import pytest
from fieldsmith import catalogue
from fieldsmith.errors import InputError
from fieldsmith.families import family_of
from fieldsmith.spec.writer import to_toml

M31 = "characteristic = '2^31 - 1'\n"


def load(folder, keys):
    (folder / "s.toml").write_text(f"family = 'field'\n{keys}", encoding="utf-8")
    return catalogue.load(str(folder / "s.toml"))


@pytest.mark.parametrize(
    "keys",
    [
        f"{M31}tower = ['i^2 + 1', 'u^2 - (2 + i)']",
        f"{M31}tower = ['i\u00b2 = -1', 'f(u) = 3u**2 - 6 - 3I']\ndegree = 4",
        "order = '(2^31 - 1)^4'\ntower = ['$i^{2} + 1$', 'u^2 - 2 - i^5 = 0']",
    ],
)
def test_spellings_resolve_alike(keys, tmp_path):
    spec = load(tmp_path, keys)
    assert spec.params.keys()["tower"] == ["i^2 + 1", "u^2 - i - 2"]
    assert "with p = 2147483647 and the tower i^2 + 1, u^2 - i - 2" in family_of(spec).description()
    (tmp_path / "resolved.toml").write_text(to_toml(spec))
    assert catalogue.load(str(tmp_path / "resolved.toml")).params == spec.params


@pytest.mark.parametrize(
    ("keys", "modulus", "variables"),
    [
        (f"{M31}tower = ['i^2 + 1', 'u^2 - (2 + i)']", "x^4 - 4*x^2 + 5", "i is x^2 - 2; u is x"),
        ("characteristic = 2\ntower = ['a^2 + a + 1', 'b^2 + b + 0x2']", "x^4 + x + 1", "b is x"),
        ("characteristic = 65537\ntower = ['a^2 - 3', 'b^3 + b + 4']", "x^6", "a is"),
    ],
)
def test_the_flat_field_follows_its_rule(keys, modulus, variables, tmp_path):
    text = load(tmp_path, keys).params.tower.flat_text()
    assert f"modulo {modulus}" in text and variables in text


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (f"{M31}tower = ['i^2 - 1']", r"level 1, .*reducible over GF\(2147483647\),"),
        (f"{M31}tower = ['i^2 + 1', 'u^2 - 5']", r"level 2, .*reducible over GF\(2147483647\^2\)"),
        ("characteristic = 2\ntower = ['a^2 + a + 1', 'b^2 + b + 1']", "level 2, .*reducible"),
        ("characteristic = 2\ntower = ['a^2 + a + 1', 'b^2 + b + 0x4']", "0x4 is no element"),
        (f"{M31}tower = ['u^2 - (2 + i)', 'i^2 + 1']", "level 1, .*two new variables"),
        (f"{M31}tower = ['x^2 + 1', 'x^3 - 5']", "no new variable.*other than x"),
        (f"{M31}tower = ['i2 + 1']", "degree 1 in i2"),
        (f"{M31}tower = ['i - i']", "degree 0 in i"),
        (f"{M31}tower = ['i^2 +']", "cannot be read: expected a term"),
        (f"{M31}tower = ['\u03be^2 + 1']", "from a to z"),
        (f"{M31}tower = ['i^2 + 1', 'u^300 - i']", "degree 600, past the limit of 512"),
        (f"{M31}tower = ['i^99999999 + 1']", "past the limit"),
        ("characteristic = '2^521 - 1'\ntower = ['i^300 + 1']", "tower: an element would take"),
        (f"{M31}tower = 'i^2 + 1'", "not a list"),
        (f"{M31}tower = []", "not a list"),
        (f"{M31}tower = [2, 3]", "not a list"),
        (f"{M31}tower = ['i^2 + 1']\ndegree = 4", "degree: .*the tower has degree 2"),
        ("order = 4\ntower = ['a^3 + a + 1']", "order: .*the tower has degree 3"),
        (f"{M31}tower = ['i^2 + 1']\nmodulus = 'x^2 + 1'", "excludes modulus"),
        ("characteristic_bits = 100\ntower = ['i^2 + 1']", "needs a known prime"),
        ("tower = ['i^2 + 1']", "characteristic: missing"),
    ],
)
def test_refusals(keys, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load(tmp_path, keys)
