"""Resolved specs and the words of [tuning] are still read, and still obeyed."""

import tomllib
from itertools import zip_longest

import pytest

from support.building import cases, require

from .checks import assert_reads
from .client import HERE, Library, choices_in, manifest_of, run, with_tuning
from .stored import EVERY, RELEASE, SETS, assert_keeps, assert_same_set, read

OLDER = sorted(path.stem for path in (HERE / "older").glob("*.toml"))
TUNED = sorted(path.parent.name for path in RELEASE.glob("*/tuning.json"))
TABLES = [(name, n) for name in TUNED for n in range(len(read(name, "tuning.json")["tables"]))]
PORTABLE = "--target", "portable"


def assert_obeyed(spec, *flags):
    """Asserts that each stored choice is taken, wherever the generator still faces that choice."""
    stored = tomllib.loads(spec.read_text()).get("tuning", {})
    explained = choices_in(run("explain", spec, *flags))
    assert "portable" in explained
    for target, made in explained.items():
        if words := stored.get(target):
            common = made.keys() & words.keys()
            assert common, target
            assert {key: made[key] for key in common} == {key: words[key] for key in common}


def parameters_in(spec):
    keys = tomllib.loads(spec.read_text())
    return {key: keys[key] for key in keys.keys() - {"source", "output", "tuning", "recorded"}}


@pytest.mark.parametrize("name", SETS)
def test_a_resolved_spec_gives_the_same_set(name, tmp_path):
    spec = RELEASE / name / "spec.toml"
    run("gen", spec, "-o", tmp_path, *PORTABLE)
    assert_same_set(manifest_of(tmp_path), read(name, "manifest.json.xz"))
    assert_obeyed(spec, *PORTABLE)


@pytest.mark.slow
@pytest.mark.parametrize("name", EVERY)
def test_a_resolved_spec_is_obeyed_on_each_of_its_targets(name):
    assert_obeyed(RELEASE / name / "spec.toml")


@pytest.mark.parametrize("name", cases(OLDER, ["brainpool256"]))
def test_an_older_resolved_spec_is_obeyed_and_is_still_the_shipped_set(name, tmp_path):
    spec = HERE / "older" / f"{name}.toml"
    assert_obeyed(spec)
    run("gen", name, "-o", tmp_path, *PORTABLE)
    assert_keeps(parameters_in(tmp_path / "spec.toml"), parameters_in(spec))


@pytest.mark.parametrize("name", cases(TUNED, ["amns", "binary", "gui", "mceliece", "small_odd"]))
def test_every_tuning_word_is_read(name, tmp_path):
    """The table of a target that is left out is checked, but need not be possible."""
    vocabulary = read(name, "tuning.json")["vocabulary"]
    tables = [
        {key: word for key, word in zip(vocabulary, row, strict=True) if word}
        for row in zip_longest(*map(str.split, vocabulary.values()))
    ]
    targets = "sse2", "ssse3", "avx2", "vpclmul", "neon"
    for start in range(0, len(tables), len(targets)):
        spec = with_tuning(name, dict(zip(targets, tables[start:], strict=False)), tmp_path)
        run("gen", spec, "-o", tmp_path / "set", *PORTABLE)
        assert_same_set(manifest_of(tmp_path / "set"), read(name, "manifest.json.xz"))


@pytest.mark.parametrize(("name", "number"), cases(TABLES, [("binary", 1), ("linear_map", 1)]))
def test_tuning_words_are_obeyed_and_change_no_bytes(name, number, tmp_path):
    table = read(name, "tuning.json")["tables"][number]
    target, words = table["target"], table["words"]
    spec = with_tuning(name, {target: words}, tmp_path)
    made = choices_in(run("explain", spec, "--target", target))[target]
    used = table["used"].split()
    if read(name, "manifest.json.xz")["family"] != "field":
        # With no public P_gamma, a set has only those powers that its root finder takes singly.
        used = [key for key in used if key in made or not key.startswith("gamma_")]
    assert_keeps(made, {key: words[key] for key in used})
    require(target)
    run("gen", spec, "-o", tmp_path / "set", "--target", target)
    assert_reads(Library(tmp_path / "set"), read(name, "results.json"))
