"""A scheme's security status is dated, and is the same wherever it is shown."""

import json
import re

import pytest
from fieldsmith import catalogue
from fieldsmith.cli import main
from fieldsmith.families import family_of

from support.building import ROOT

PAGES = {
    "3ic": "3ic-and-pflash.md",
    "cfs": "cfs.md",
    "cstar": "3ic-and-pflash.md",
    "gemss": "gemss.md",
    "gui": "gemss.md",
    "hqc": "hqc.md",
    "mayo": "mayo.md",
    "mceliece": "mceliece.md",
    "multi-hfe": "multi-hfe.md",
    "rainbow": "multivariate.md",
    "uov": "uov.md",
}


@pytest.fixture(scope="module")
def schemes():
    families = map(family_of, catalogue.shipped())
    return [family for family in families if family.interface in ("kem", "signature")]


def words(text):
    """The text without its line breaks and the stars of a C comment."""
    return " ".join(word for word in text.split() if word != "*")


def assert_warns_of_mceliece(status):
    assert status.startswith("not for new designs")
    assert "estimated below its claimed security since 2026" in status
    assert re.findall(r"(decoding alone costs about )?2\^", status) == [
        "decoding alone costs about "
    ]


def test_every_status_has_the_date_that_its_page_gives(schemes):
    for scheme in schemes:
        dated = re.search(r"\((as of \d{4}-\d\d)\)$", scheme.security())
        assert dated, scheme.spec.name
        page = ROOT / "docs" / PAGES[scheme.spec.family]
        assert dated[1] in words(page.read_text()).lower(), page


def test_every_mceliece_set_warns_and_says_what_to_do(schemes):
    statuses = {s.spec.name: s.security() for s in schemes if s.spec.family == "mceliece"}
    for status in statuses.values():
        assert_warns_of_mceliece(status)
    assert "for research only" in statuses.pop("mcbits2048_32")
    assert len(statuses) == 21
    assert all("combine it with another KEM" in status for status in statuses.values())


def test_cfs_labels_its_figure_and_names_the_attack_on_its_codes():
    status = family_of(catalogue.load("cfs20_8")).security()
    assert "decoding alone" in status and "key recovery of 2026" in status


def test_list_shows_each_status(schemes, capsys):
    assert main(["list"]) == 0
    tables = [" ".join(table.split()) for table in capsys.readouterr().out.split("\n\n")]
    for scheme in schemes:
        (table,) = (table for table in tables if f" {scheme.spec.name} " in table)
        mark = re.search(rf" {scheme.spec.name} .*?(\[\d+\])", table)[1]
        assert f"{mark} {scheme.security()}" in table


def test_other_parameters_warn_in_the_manifest_the_header_and_explain(tmp_path, capsys):
    spec = tmp_path / "own.toml"
    spec.write_text('family = "mceliece"\nm = 8\nn = 200\nt = 4\n[output]\ntarget = "portable"')
    assert main(["gen", str(spec), "-o", str(tmp_path / "out")]) == 0
    status = json.loads((tmp_path / "out/manifest.json").read_text())["security"]
    assert_warns_of_mceliece(status)
    assert status in words((tmp_path / "out/own.h").read_text())
    capsys.readouterr()
    assert main(["explain", str(spec)]) == 0
    explained = words(capsys.readouterr().out)
    assert status in explained and "ePrint 2026/1984" in explained


def test_the_readme_warns_of_mceliece():
    rows = (ROOT / "README.md").read_text().splitlines()
    (row,) = (row for row in rows if row.startswith("| `mceliece` |"))
    assert "Not for new designs" in row and "unbroken" not in row.lower()
