"""The Makefile sets up once, recovers from a failed set-up, and explains mistakes."""

import sys


def test_parallel_sets_share_one_set_up(checkout):
    done = checkout.run("make", "-j4", "gf2_8", "toy")
    assert done.returncode == 0, done.stderr
    assert sorted(checkout.calls("fieldsmith build")) == [
        "fieldsmith build specs/deeper/still/toy.toml -o out/toy",
        "fieldsmith build specs/field/gf2_8.toml -o out/gf2_8",
    ]
    assert len(checkout.calls("-m venv")) == len(checkout.calls("requirements/build.txt")) == 1
    assert not checkout.calls("requirements/test.txt")
    assert set(checkout.calls("flags=")) == {"flags=[]"}


def test_set_up_runs_again_only_when_the_pins_change(checkout):
    checkout.run("make", "gf2_8")
    checkout.run("make", "gf2_8")
    assert len(checkout.calls("requirements/build.txt")) == 1
    (checkout.root / "requirements" / "build.txt").write_text("sympy==1.0\n")
    checkout.run("make", "gf2_8")
    assert len(checkout.calls("requirements/build.txt")) == 2
    assert not checkout.calls("--force-reinstall")


def test_a_failed_set_up_is_repaired_next_time(checkout):
    failed = checkout.run("make", "gf2_8", PIP_FAILS="1")
    assert failed.returncode != 0
    assert "try again" in failed.stderr
    assert not checkout.calls("fieldsmith build")
    assert checkout.run("make", "gf2_8").returncode == 0
    assert checkout.calls("--force-reinstall")
    assert checkout.calls("fieldsmith build")


def test_a_moved_checkout_is_set_up_again(checkout):
    checkout.run("make", "gf2_8")
    checkout.root = checkout.root.rename(checkout.root.with_name("moved"))
    assert checkout.run("make", "gf2_8").returncode == 0
    assert checkout.calls("--force-reinstall")


def test_an_old_python_is_named(checkout):
    checkout.mock("python3", '[ "$1" = -V ] && echo Python 3.9.2')
    done = checkout.run("make", "gf2_8")
    assert done.returncode != 0
    assert "needs Python 3.11 or later; found Python 3.9.2" in done.stderr


def test_a_python_without_venv_gets_the_command(checkout):
    done = checkout.run("make", "gf2_8", NO_ENSUREPIP="1")
    assert done.returncode != 0
    assert "sudo apt-get install --no-remove python3-venv" in done.stderr


def test_tests_follow_lint(checkout):
    assert checkout.run("make", "-j4", "check-all").returncode == 0
    assert checkout.calls("")[-1] == "pytest -n 2 -m slow or not slow"
    checkout.mock("ruff", "exit 1")
    (checkout.bin / "ruff").replace(checkout.root / ".venv" / "bin" / "ruff")
    assert checkout.run("make", "test").returncode != 0
    assert len(checkout.calls("pytest -n")) == 1


def test_help_lists_the_sets_and_installs_nothing(checkout):
    assert "gf2_127 gf2_8 toy" in checkout.run("make").stdout
    assert not checkout.calls("")


def test_a_misspelt_set_gets_a_suggestion(checkout):
    checkout.mock("python3", f'exec "{sys.executable}" "$@"')
    done = checkout.run("make", "GF2-127")
    assert done.returncode == 2
    assert "Did you mean: gf2_127" in done.stderr
    assert "Did you mean" not in checkout.run("make", "gf2_172").stderr
    assert not (checkout.root / ".venv").exists()
