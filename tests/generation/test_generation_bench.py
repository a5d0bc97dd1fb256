"""The comparison of generation times: its specs are valid, and its figures are the real ones."""

from fieldsmith import catalogue
from fieldsmith.generate import generate

from bench import generation
from bench.generation import PAIRS, Run


def test_each_usual_spec_is_valid(tmp_path):
    for name, pair in PAIRS.items():
        (tmp_path / f"{name}.toml").write_text(pair.spec.format(pair.usual))
        assert catalogue.load(str(tmp_path / f"{name}.toml")).name == name
        assert 9.5 < pair.large / pair.usual < 10.5


def test_a_run_counts_the_bytes_of_the_output(tmp_path):
    text = 'family = "field"\ncharacteristic = 7\n'
    (tmp_path / "timed.toml").write_text(text)
    files = generate(catalogue.load(str(tmp_path / "timed.toml"))).library.files()
    assert generation.measure(text).size == sum(map(len, files.values()))


def test_growth_is_the_ratio_of_times_over_that_of_sizes():
    table = generation.table({"matrix": (Run(0, 1, 1000), Run(9, 6, 4000))})
    assert table.splitlines()[-1].split() == ["matrix", "200", "9.00", "6.00", "4,000", "1.50"]


def test_an_unknown_pair_is_refused(capsys):
    assert generation.main(["gf4"]) == 2
    assert "gf2_n" in capsys.readouterr().err
