"""What a sweep calls a cliff, and that it times the operations it names. No time is asserted."""

import json
import platform
import xml.etree.ElementTree as ElementTree

import pytest

from bench.sweeps import SWEEPS, Sweep, steps
from bench.sweeps.__main__ import main


def test_a_cliff_is_a_step_that_the_work_does_not_explain():
    curve = {10: 100.0, 20: 400.0, 21: 800.0, 22: 500.0, 23: 480.0}
    assert steps.cliffs(curve, 2) == [(20, 21, 2.0), (21, 22, 0.625)]
    assert steps.cliffs(curve, 1)[0] == (10, 20, 4.0)


@pytest.mark.parametrize("arguments", [["nothing"], ["--at", "3", "4"], ["field_n", "--at", "3"]])
def test_bad_requests_exit_with_2(arguments, capsys):
    assert main(arguments) == 2
    assert capsys.readouterr().err.startswith("error: ")


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="ticks are those of x86-64")
def test_a_sweep_writes_its_figures_and_plot(tmp_path, monkeypatch):
    spec = 'family = "field"\ncharacteristic = 2\ndegree = {}'
    monkeypatch.setitem(SWEEPS, "toy", Sweep("Toy", "n", spec, (3, 5), "portable", {"mul": 2}))
    assert main(["toy", "--folder", str(tmp_path)]) == 0
    figures = json.loads((tmp_path / "sweeps.json").read_text())
    assert {name: list(curve) for name, curve in figures["toy"].items()} == {"mul": ["3", "5"]}
    assert {"Toy", "mul", "5"} <= {
        e.text for e in ElementTree.parse(tmp_path / "sweeps.svg").iter()
    }
