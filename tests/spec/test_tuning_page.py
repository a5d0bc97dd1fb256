"""docs/tuning.md has every key and word that a spec accepts, and no other."""

import re

import pytest
from fieldsmith import catalogue

from support.building import ROOT
from support.samples import SAMPLE_FOLDER, SAMPLES

SECTIONS = {
    "binary": ["Binary fields"],
    "roots": ["Binary fields", "Arrays in small binary fields", "Root finding"],
    "odd_roots": ["Small odd fields", "Arrays in small odd fields", "Root finding"],
    "multi_hfe": ["Small odd fields", "Root finding"],
    "amns": ["Large primes"],
    "gemss": ["Binary fields", "Root finding", "GeMSS and Gui"],
    "hqc": ["HQC"],
    "uov": ["UOV and MAYO"],
    "mayo": ["UOV and MAYO"],
    "mceliece": ["McEliece"],
    "linear_map": ["Linear maps"],
}


def documented():
    """Gives each section's pairs of a key and a word."""
    sections = {}
    for section in (ROOT / "docs/tuning.md").read_text().split("\n## ")[1:]:
        pairs, keys = set(), []
        for first, second in re.findall(r"(?m)^\|([^|]*)\|([^|]*)\|", section):
            keys = re.findall("`(.*?)`", first) or keys
            pairs |= {(key, word) for key in keys for word in re.findall("`(.*?)`", second)}
        sections[section.partition("\n")[0]] = pairs
    return sections


def accepted(sample):
    keys = catalogue.load(str(SAMPLE_FOLDER / f"{sample}.toml")).params.tuning_keys()
    return {(re.sub(r"\d+$", "<k>", key), word) for key, words in keys.items() for word in words}


@pytest.mark.parametrize("sample", SECTIONS)
def test_a_section_is_what_its_family_accepts(sample):
    assert set().union(*(documented()[name] for name in SECTIONS[sample])) == accepted(sample)


def test_no_family_has_a_word_that_the_page_lacks():
    assert set().union(*map(accepted, SAMPLES)) == set().union(*documented().values())
