"""Compiled binary fields against FLINT."""

import re
import subprocess

import pytest
from field_oracle import check_modes, random_modulus, spec_text
from fieldsmith.errors import InputError
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from support.building import MODES, NEWEST_MODES, ROOT, generate_into, make

FASTEST = [("vpclmul", True)]
# The others spend a third of a second on the intrinsics header for each kernel.
QUICK_MODES = [mode for mode in MODES if mode[0] == "portable" or mode[1]]
SHIPPED = sorted(path.stem for path in (ROOT / "specs/field").glob("gf2_*.toml"))
REDUCTIONS = ("shift", "direct", "fold", "barrett", "montgomery")
GAMMAS = ("squaring", "network", "rows", "nibbles", "bitsliced", "tables")


@pytest.mark.slow
def test_every_mode(tmp_path):
    check_modes(tmp_path, spec_text(131), cflags="-O0")


@pytest.mark.parametrize("name", ["gf2_127", "gf2_457"])
def test_headline_sets(tmp_path, name):
    check_modes(tmp_path, name, FASTEST)


def test_montgomery_keeps_small_elements_plain(tmp_path):
    check_modes(tmp_path, spec_text(13, reduction="montgomery"), FASTEST)


def test_long_products_with_a_dense_modulus(tmp_path):
    check_modes(tmp_path, spec_text(321, random_modulus(321, 0)), MODES[:1])


def random_specs(examples, degrees, modes):
    def decorate(test):
        cases = given(degree=degrees, seed=st.integers(0, 99), mode=st.sampled_from(modes))
        return settings(
            max_examples=examples,
            derandomize=True,
            deadline=None,
            database=None,
            phases=[Phase.generate],
        )(cases(test))

    return decorate


def check_random(folder, degree, seed, mode):
    modulus = random_modulus(degree, seed) if seed % 3 else None
    check_modes(folder, spec_text(degree, modulus), [mode])


@random_specs(4, st.sampled_from([1, 2, 63, 64, 65, 128]) | st.integers(1, 300), QUICK_MODES)
def test_random_specs(tmp_path_factory, degree, seed, mode):
    check_random(tmp_path_factory.mktemp("random"), degree, seed, mode)


@pytest.mark.slow
@random_specs(40, st.integers(1, 1300), MODES + NEWEST_MODES)
def test_many_random_specs(tmp_path_factory, degree, seed, mode):
    check_random(tmp_path_factory.mktemp("random"), degree, seed, mode)


@pytest.mark.slow
@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_sets(tmp_path, name):
    check_modes(tmp_path, name)


@pytest.mark.slow
@pytest.mark.parametrize("degree", [1, 2, 63, 64, 65, 128, 129, 256, 1024, 1025])
def test_edge_degrees(tmp_path, degree):
    check_modes(tmp_path, spec_text(degree, random_modulus(degree, 0)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("degree", "tuning"),
    [(283, {"reduction": method, "product": "schoolbook"}) for method in REDUCTIONS]
    + [(41, {"gamma": method}) for method in GAMMAS]
    + [(571, {"gamma": method}) for method in ("nibbles", "tables")],
    ids=str,
)
def test_forced_methods(tmp_path, degree, tuning):
    check_modes(tmp_path, spec_text(degree, **tuning))


@pytest.mark.slow
def test_largest_degree_with_a_dense_modulus(tmp_path):
    # Putting x + 1 for x keeps a polynomial irreducible, and makes the reverse of this one dense.
    modulus = 0
    for exponent in (4096, 4095, 4081, 4069, 0):
        modulus ^= sum(1 << i for i in range(exponent + 1) if i & exponent == i)
    assert modulus.bit_count() > 1000
    check_modes(tmp_path, spec_text(4096, modulus), [MODES[0], *FASTEST])
    stack = re.search(r"STACK_BYTES (\d+)", (tmp_path / "sample.h").read_text())
    assert int(stack[1]) <= 96 * 1024


def test_only_tables_give_up_constant_time(tmp_path):
    for tuning, leaks in (({}, False), ({"gamma_3": "tables"}, True)):
        generate_into(tmp_path, spec_text(33, **tuning), targets=["portable"])
        assert ("not constant-time" in (tmp_path / "sample.h").read_text()) == leaks
        assert ('"constant_time": false' in (tmp_path / "manifest.json").read_text()) == leaks


def test_an_impossible_method_is_refused(tmp_path):
    with pytest.raises(InputError, match="not possible"):
        generate_into(tmp_path, spec_text(65, gamma="bitsliced"))


def test_the_resolved_spec_gives_the_same_bytes(tmp_path):
    first = generate_into(tmp_path / "first", spec_text(70, gamma="nibbles"))
    second = generate_into(tmp_path / "second", first / "spec.toml")
    assert (first / "manifest.json").read_text() == (second / "manifest.json").read_text()


def test_the_self_test_finds_a_wrong_product(tmp_path):
    generate_into(tmp_path, spec_text(9), targets=["portable"])
    kernel = tmp_path / "src/portable/mul.c"
    kernel.write_text(kernel.read_text().replace(" ^ ", " | "))
    make(tmp_path, "all", "CFLAGS=-O0")
    result = subprocess.run([tmp_path / "build/selftest"], capture_output=True, text=True)
    assert result.returncode == 1
    assert "FAILED" in result.stdout


@pytest.mark.parametrize("degree", [257, 571])
def test_a_last_digit_of_one_word(tmp_path, degree):
    tuning = {"product": "karatsuba", "reduction": "direct", "many_reduction": "fold"}
    check_modes(tmp_path, spec_text(degree, **tuning), FASTEST)


@pytest.mark.slow
@pytest.mark.parametrize("degree", [1087, 1279, 2081])
def test_long_products_of_whole_registers(tmp_path, degree):
    check_modes(tmp_path, spec_text(degree), FASTEST)
