"""Which parameters the family takes, and what it says about the others."""

import pytest
from cfs_model import Scheme
from fieldsmith import catalogue
from fieldsmith.cli import main
from fieldsmith.families import family_of


def spec_file(folder, m, t, delta, parallel):
    path = folder / "demo.toml"
    path.write_text(f'family = "cfs"\nm = {m}\nt = {t}\ndelta = {delta}\nparallel = {parallel}\n')
    return str(path)


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ((7, 2, 2, 1), ["m: ", "from 8 to 24"]),
        ((12, 1, 2, 1), ["t: ", "from 2 to 12"]),
        ((20, 13, 2, 1), ["t: ", "from 2 to 12", "4294967296"]),
        ((20, 8, 0, 3), ["delta: ", "from 1 to 8"]),
        ((20, 8, 2, 0), ["parallel: ", "from 1 to 16"]),
        ((24, 8, 2, 3), ["m: ", "268435456", "at most 23"]),
        ((20, 8, 1, 3), ["delta: ", "2.89 solutions", "28.8", "at least 2"]),
        ((8, 12, 8, 1), ["delta: ", "2^40", "Raise m"]),
        ((20, 12, 3, 9), ["parallel: ", "4294967296", "at most 8"]),
    ],
)
def test_hopeless_parameters_exit_2_with_the_bound(tmp_path, capsys, parameters, expected):
    assert main(["gen", spec_file(tmp_path, *parameters), "-o", str(tmp_path / "out")]) == 2
    message = capsys.readouterr().err
    assert all(words in message for words in ["demo.toml", *expected]), message


@pytest.mark.parametrize("parameters", [(23, 8, 2, 3), (20, 12, 3, 8), (17, 10, 2, 2)])
def test_the_bounds_themselves_are_taken(tmp_path, parameters):
    params, scheme = catalogue.load(spec_file(tmp_path, *parameters)).params, Scheme(*parameters)
    assert params.field.modulus == scheme.modulus
    assert scheme.polynomial([*params.extension, 1]) == scheme.extension


def test_the_large_set_has_its_sizes_and_its_warning():
    family = family_of(catalogue.load("cfs20_8"))
    assert family.sizes() == {"public_key": 20968320, "secret_key": 2621504, "signature": 75}
    assert "research only: about 80 bits" in family.security()
