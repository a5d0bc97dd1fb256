"""Proofs follow from contracts and the spec. No comment matters, and no contract can weaken one."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from fieldsmith.algebra.binary_field import BinaryField
from fieldsmith.audit.output import OutputFolder, spec_of
from fieldsmith.audit.verify import Verifier, verify
from fieldsmith.generate import generate
from fieldsmith.progress import Progress

from support.building import generate_into

FFT = 'family = "field"\ncharacteristic = 2\ndegree = 7\n[fft]\ncoefficients = 9'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return generate_into(tmp_path_factory.mktemp("fft"), FFT, targets=["portable"])


def test_rewording_every_head_changes_no_verdict(folder, tmp_path, monkeypatch):
    before = verify(folder, Progress())
    reworded = SimpleNamespace(wrap=lambda *_, **__: ["Other words."])
    monkeypatch.setattr("fieldsmith.emit.head.textwrap", reworded)
    generate_into(tmp_path, FFT, targets=["portable"])
    assert "A block is" in (folder / "src/portable/twist.c").read_text()
    assert "A block is" not in (tmp_path / "src/portable/twist.c").read_text()
    assert verify(tmp_path, Progress()) == before
    assert {v.status for v in before if v.path.endswith(("/twist.c", "/fft.c"))} == {"proved"}


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("add", {"field": BinaryField(0b10001001)}, "its contract has field"),
        ("twist", {"field": BinaryField(0b10001001)}, "its contract has field"),
        ("sub", {"operation": "add"}, "not that of sub"),
        ("twist", {"operation": "mul"}, "arguments of its contract"),
        ("evaluate_elements", {"length": 8}, "fft_coefficients = 8, and not 9"),
        ("sum_elements", {"length": 8}, "fft_coefficients = 8, and not 9"),
        ("fft", {"basis": (1, 2, 4)}, "leaves out some points"),
    ],
)
def test_a_contract_that_promises_something_else_fails(folder, name, change, reason):
    library = generate(spec_of(folder)).library
    units = library.parts["portable"].units
    source = units[name].source
    misstated = replace(source, contract=replace(source.contract, **change))
    units[name] = replace(units[name], source=misstated)
    verifier = Verifier(OutputFolder(folder, OutputFolder(folder)), library)
    status, why = verifier.judge(f"src/portable/{name}.c")
    assert status == "FAILED" and reason in why
