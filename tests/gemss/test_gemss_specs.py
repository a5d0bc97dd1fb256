"""The shipped sets' sizes, the errors of a spec, and the warnings of `explain`."""

from dataclasses import replace

import pytest
from fieldsmith import catalogue
from fieldsmith import spec as specs
from fieldsmith.errors import InputError
from fieldsmith.families import family_of
from gemss_library import spec_text

SHIPPED = {spec.name: spec for spec in catalogue.shipped() if spec.family in ("gemss", "gui")}

# Bits, from Tables 1 to 4 of the paper on root finding. The first eight also come with an "r".
PAIRED = {
    **{"quartz": 128, "gui94": 122, "gui95": 120, "gui96": 126, "gui127": 163},
    **{"gui184": 232, "gui312": 376, "gui448": 536},
}
ALTERNATIVE = {
    **{"gui80a": 142, "gui80b": 142, "gui112a": 196, "gui112b": 212, "gui128a": 246},
    **{"gui128b": 222, "gui128c": 256, "gui192a": 416, "gui192b": 360, "gui192c": 376},
    **{"gui256a": 536, "gui256b": 510, "gui256c": 468},
}


def load(tmp_path, text):
    (tmp_path / "mine.toml").write_text(text)
    return catalogue.load(str(tmp_path / "mine.toml"))


def warnings(spec):
    return " ".join(line for line in family_of(spec).derivation() if line.startswith("Warning"))


def test_every_row_of_the_gui_tables():
    found = {
        n: (s.params.signature_bits, s.params.max_roots) for n, s in SHIPPED.items() if s.params.gui
    }
    assert found == {
        **{name: (bits, 1) for name, bits in PAIRED.items()},
        **{name + "r": (bits, 0) for name, bits in PAIRED.items()},
        **{name: (bits, 0) for name, bits in ALTERNATIVE.items()},
    }


def test_low_end_sets_keep_the_sizes_of_their_originals():
    low_end = [name for name in SHIPPED if "_n" in name]
    assert len(low_end) == 13
    for name in low_end:
        own, original = SHIPPED[name].params, SHIPPED[name.split("_")[0]].params
        assert own.n % 4 == 0
        assert (own.equations, own.variables, own.degree, own.signature_bits) == (
            original.equations,
            original.variables,
            original.degree,
            original.signature_bits,
        )


def test_the_constant_time_set_differs_from_its_original_only_in_the_roots_it_accepts():
    assert SHIPPED["redgemss128_ct"].params == replace(SHIPPED["redgemss128"].params, max_roots=2)


def test_every_set_says_that_it_is_broken():
    assert all(family_of(spec).security().startswith("broken") for spec in SHIPPED.values())


def test_no_gemss_set_has_a_warning():
    assert not any(warnings(spec) for spec in SHIPPED.values() if spec.family == "gemss")


@pytest.mark.parametrize(("bits", "least"), [(128, 163), (192, 247), (256, 332)])
def test_the_bound_is_that_of_table_8(tmp_path, bits, least):
    assert not warnings(load(tmp_path, spec_text(least + 12, 17, 12, 12, 3, bits)))
    missed = warnings(load(tmp_path, spec_text(least + 11, 17, 12, 12, 3, bits)))
    assert "Feistel-Patarin" in missed
    assert f"n - minus to {least}" in missed


def test_too_few_free_bits_have_a_warning(tmp_path):
    assert "has no signature" in warnings(load(tmp_path, spec_text(120, 5, 2, 2, 4)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (spec_text(100, 16, 4, 4, 3), "degree: 16 is not a power of two plus 1"),
        (spec_text(100, 1025, 4, 4, 3), "degree: 1025 is out of range.* 513"),
        (spec_text(100, 17, 93, 4, 3), "minus: 93 is out of range.* 92"),
        (spec_text(100, 17, 0, 0, 3), r"vinegar: minus \+ vinegar is 0.* 4"),
        (spec_text(100, 17, 4, 800, 3), "vinegar: 800 is out of range.* 796"),
        (spec_text(100, 17, 4, 4, 0), "iterations: 0 is out of range"),
        (spec_text(100, 17, 4, 4, 3, 257), "security_bits: 257 is out of range.* 256"),
        (spec_text(270, 17, 4, 4, 3, 128), "n: n - minus is 266.* 256 bits.* raise security_bits"),
        (spec_text(100, 17, 4, 4, 3, 80, "max_roots = 4"), "max_roots: 4 is out of range"),
        (spec_text(100, 17, 4, 4, 3, 80, "unique_root = true"), "unique_root: unknown key"),
        (
            spec_text(100, 17, 4, 4, 3, 80, "unique_root = true\nmax_roots = 2", "gui"),
            "contradicts",
        ),
    ],
)
def test_bad_specs(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


@pytest.mark.parametrize("family", ["gemss", "gui"])
@pytest.mark.parametrize("more", ["", "max_roots = 1", "max_roots = 3"])
def test_a_resolved_spec_reads_back(tmp_path, family, more):
    spec = load(tmp_path, spec_text(100, 17, 4, 4, 3, 80, more, family))
    assert load(tmp_path, specs.to_toml(spec)).params == spec.params
