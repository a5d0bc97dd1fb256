"""Reads what record.py stored."""

import json
import lzma

from support.building import cases

from .client import HERE

RELEASE = HERE / "587cdee"
EVERY = sorted(path.parent.name for path in RELEASE.glob("*/results.json"))
# One set of each family, and of each kind of field.
QUICK = [
    "amns",
    "binary_byte",
    "cfs",
    "chosen_prime",
    "cstar",
    "gemss",
    "gui",
    "ic3",
    "limbs_1_mod_8",
    "linear_map",
    "mceliece",
    "multi_hfe",
    "rainbow",
    "small_1_mod_8",
    "small_odd",
]
SETS = cases(EVERY, QUICK)


def read(*parts):
    """Returns the value in a JSON file of the release, which may be compressed."""
    path = RELEASE.joinpath(*parts)
    data = path.read_bytes()
    return json.loads(lzma.decompress(data) if path.suffix == ".xz" else data)


def assert_keeps(new, old):
    """Asserts that `new` has each key of `old` with its value. It may have more, at any depth."""
    for key, value in old.items():
        if isinstance(value, dict):
            assert_keeps(new[key], value)
        else:
            assert new[key] == value, key


def stored_sizes(sizes):
    """Returns the sizes of what may be stored. Elements in memory and expanded keys may not."""
    return {what: size for what, size in sizes.items() if what not in ("element", "expanded_key")}


def assert_same_set(manifest, old):
    assert_keeps(manifest, {key: old[key] for key in ("name", "prefix", "family", "interface")})
    assert_keeps(manifest["parameters"], old["parameters"])
    assert_keeps(manifest["sizes"], stored_sizes(old["sizes"]))
    assert manifest["sizes"].keys() >= old["sizes"].keys()
