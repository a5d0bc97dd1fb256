"""`fieldsmith tune`. The clock is a stand-in wherever a test depends on who wins."""

import tomllib
from pathlib import Path

import pytest
from fieldsmith import catalogue, toolchain
from fieldsmith.cli import main
from fieldsmith.tuner.contest import Times, challenger_wins
from fieldsmith.tuner.spec_file import TunedFile

FIELD = '# mine\nfamily = "field"\ncharacteristic = 2\ndegree = 9\n'
QUICKLY = "--target", "portable", "--only"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CFLAGS", "-O0")
    Path("f.toml").write_text(FIELD)


def favour(monkeypatch, key, word):
    """Makes builds with this method twice as fast. The timing programs still run."""
    time_once = toolchain.time_once

    def clock(folder, operations, progress):
        target, figures = time_once(folder, operations, progress)
        chosen = tomllib.loads((folder / "spec.toml").read_text())["recorded"][target]
        time = "5" if chosen[key] == word else "10"
        return toolchain.Timings(target, dict.fromkeys(figures, (time, "0")))

    monkeypatch.setattr(toolchain, "time_once", clock)


def test_the_winner_is_written_and_all_else_kept(monkeypatch, capsys):
    favour(monkeypatch, "reduction", "barrett")
    text = FIELD + '[tuning]\nproduct = "schoolbook"\n'
    Path("f.toml").write_text(text)
    assert main(["tune", "f.toml", "-o", "fast.toml", *QUICKLY, "mul"]) == 0
    tuned = catalogue.load("fast.toml")
    assert text in Path("fast.toml").read_text() and tuned.name == "f"
    assert tuned.tuning.per_target == (("portable", (("reduction", "barrett"),)),)
    report = capsys.readouterr().out
    assert "100.0% slower" in report and "Left as [tuning] has them: product" in report


@pytest.mark.slow
def test_a_method_that_leaks_never_wins(monkeypatch):
    favour(monkeypatch, "gamma_3", "tables")
    assert main(["tune", "f.toml", "-o", "f.toml", *QUICKLY, "gamma"]) == 0
    assert Path("f.toml").read_text() == FIELD


@pytest.mark.slow
def test_the_time_is_bounded(capsys):
    assert main(["tune", "f.toml", "-o", "f.toml", "--seconds", "0.01", *QUICKLY, "mul"]) == 0
    assert "Timed 0 candidates on portable.\nTime ran out" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("results", "wins"),
    [
        ([([10, 11, 10], [9, 9, 9])], True),
        ([([10, 10, 10], [9.8, 9.8, 9.8])], False),
        ([([10, 10, 10], [9, 11, 9])], False),
        ([([10, 10], [9, 9]), ([10, 10], [12, 12])], False),
        ([([10, 10], [5, 5]), ([10, 10], [11, 11]), ([10, 10], [10, 10])], True),
    ],
    ids=["clear", "within the noise", "lost a turn", "outweighed", "worth a loss"],
)
def test_who_wins(results, wins):
    assert challenger_wins([Times(*times) for times in results]) == wins


def test_a_table_is_joined_and_a_matrix_still_found():
    Path("m.txt").write_text("110\n011\n")
    Path("m.toml").write_text('family = "linear-map"\nmatrix = "m.txt"\n[tuning.avx2]\n')
    Path("else").mkdir()
    given = catalogue.load("m.toml")
    TunedFile(given, Path("else/m.toml")).write("avx2", {"search": "paar"})
    tuned = catalogue.load("else/m.toml")
    assert tuned.params == given.params and tuned.setting("avx2", "search").value == "paar"
    assert [path.name for path in Path("else").iterdir()] == ["m.toml"]


@pytest.mark.parametrize(
    ("output", "compiler", "message"),
    [
        ("notes.txt", "cc", "will not replace it"),
        (".", "cc", "will not replace it"),
        ("no/f.toml", "cc", "folder is missing"),
        ("f.toml", "no-such-cc", "no-such-cc: not found"),
    ],
)
def test_bad_input_changes_nothing(monkeypatch, capsys, output, compiler, message):
    monkeypatch.setenv("CC", compiler)
    Path("notes.txt").write_text("mine")
    assert main(["tune", "f.toml", "-o", output]) == 2
    assert message in capsys.readouterr().err
    assert {p.name: p.read_text() for p in Path().iterdir()} == {
        "f.toml": FIELD,
        "notes.txt": "mine",
    }
