"""The lock notices every change to a set's output, and sharing between sets changes no byte."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from generator import spec
from generator.generate import generate
from generator.passes import fit
from scripts import lock

ROOT = Path(__file__).resolve().parents[2]
MAP = 'family = "linear-map"\nmatrix = "{}.txt"\n[output]\ntarget = ["avx2"]\n'


class Checkout:
    """A copy of the generator that ships two tiny sets."""

    def __init__(self, root):
        self.root, self.lock = root, root / "out" / "kernels.lock"

    def run(self, *flags):
        words = [sys.executable, "-m", "scripts.lock", *flags]
        return subprocess.run(words, cwd=self.root, capture_output=True, text=True)

    def edit(self, path, old, new):
        file = self.root / path
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))

    def stale_sets(self):
        before, done = self.lock.read_bytes(), self.run("--check", "--quick")
        assert done.returncode == 1, done.stderr
        assert "`make lock`" in done.stderr
        assert self.lock.read_bytes() == before
        return re.search(r"output in:\n +(.*)", done.stderr)[1]


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    root = tmp_path_factory.mktemp("locked")
    for folder in ("generator", "runtime", "scripts"):
        shutil.copytree(ROOT / folder, root / folder)
    for folder in ("specs", "out"):
        (root / folder).mkdir()
    for name, matrix in (("one", "110\n011\n"), ("two", "1110\n0111\n")):
        (root / "specs" / f"{name}.toml").write_text(MAP.format(name))
        (root / "specs" / f"{name}.txt").write_text(matrix)
    done = Checkout(root).run()
    assert done.returncode == 0, done.stderr
    return root


@pytest.fixture
def checkout(locked, tmp_path):
    return Checkout(shutil.copytree(locked, tmp_path / "copy"))


def test_a_fresh_lock_passes(checkout):
    done = checkout.run("--check", "--quick")
    assert done.returncode == 0 and "its seal holds" in done.stdout
    assert [path.name for path in checkout.lock.parent.iterdir()] == ["kernels.lock"]


def test_an_edit_that_changes_no_output_passes_the_whole_check(checkout):
    checkout.edit("generator/plan.py", "What a family", "What each family")
    done = checkout.run("--check", "--quick")
    assert done.returncode == 0 and "for all 2 sets" in done.stdout


def test_the_seal_covers_every_file_that_generation_reads(checkout):
    code = """if True:
        import sys
        read = set()
        sys.addaudithook(lambda event, args: event == "open" and read.add(str(args[0])))
        from scripts import lock
        lock.section(lock.specs.shipped()[0])
        root = f"{lock.ROOT}/"
        own = {path.removeprefix(root) for path in set(read) if path.startswith(root)}
        print(len(own), *(path for path in own - set(lock.sources()) if "__pycache__" not in path))
    """
    count, *unsealed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=checkout.root
    ).split()
    assert int(count) > 100 and unsealed == []


@pytest.mark.parametrize(
    ("path", "old", "new", "sets"),
    [
        ("generator/ir/text.py", "kernel {kernel.name}", "kernel  {kernel.name}", "one, two"),
        pytest.param(
            "generator/templates/Makefile.j2", "\n", "\n\n", "one, two", marks=pytest.mark.slow
        ),
        pytest.param("runtime/cpu.c", "\n", "\n\n", "one, two", marks=pytest.mark.slow),
        ("specs/two.txt", "0111", "0101", "two"),
    ],
)
def test_an_edit_makes_it_stale(checkout, path, old, new, sets):
    checkout.edit(path, old, new)
    assert checkout.stale_sets() == sets


def test_a_bad_spec_leaves_the_old_lock(checkout):
    before = checkout.lock.read_bytes()
    checkout.edit("specs/two.toml", "[output]", "[output]\nnist_names = true")
    done = checkout.run()
    assert done.returncode == 2
    assert "two.toml" in done.stderr and "Traceback" not in done.stderr
    assert checkout.lock.read_bytes() == before


@pytest.fixture
def verdict(checkout, monkeypatch, capsys):
    """Checks a text as the lock, in this process. Generation gives the rows of the true one."""
    _, *made, _ = checkout.lock.read_text().split("\n\n")
    by_name = {text.split()[0]: text + "\n" for text in made}
    monkeypatch.setattr(lock, "sections", lambda sets: [by_name[one.name] for one in sets])
    sets = [spec.load(str(checkout.root / "specs" / f"{name}.toml")) for name in by_name]

    def check(text, quick):
        checkout.lock.unlink()
        if text is not None:
            checkout.lock.write_text(text)
        return lock.check(checkout.lock, sets, {}, quick), capsys.readouterr().err

    return lock.table(sets), check


def test_an_edited_or_missing_lock_is_refused(verdict):
    table, check = verdict
    text, row = lock.sealed(table, {}), re.search(r"one +avx2.*\n", table)[0]
    assert check(text, quick=True) == check(text, quick=False) == (0, "")
    for edited, sets in (
        (text.replace(row, row[:-1] + "0\n"), "one"),
        (text.replace(row, ""), "one"),
        (text + row.replace("one", "old"), "old"),
        (text + "\n", "no set's rows"),
    ):
        status, message = check(edited, quick=True)
        assert status == 1 and f"output in:\n  {sets}\n" in message
    status, message = check(None, quick=True)
    assert status == 1 and "`make lock`" in message


def test_wrong_rows_under_a_whole_seal_are_refused(verdict):
    """By the sample if a whole family differs, and by the whole check if one set does."""
    table, check = verdict
    assert check(lock.sealed(table.replace(" rest  ", " other "), {}), quick=True)[0] == 1
    assert check(lock.sealed(table.replace(" rest  ", " other ", 1), {}), quick=False)[0] == 1


def test_each_file_counts_in_one_row(locked):
    library = generate(spec.load(str(locked / "specs" / "two.toml"))).library
    files = library.files()
    rows = list(lock.rows(library, files))
    for path, content in files.items():
        edited = content.replace(b"two", b"six", 1) if path == "manifest.json" else content + b" "
        changed = set(lock.rows(library, files | {path: edited})) - set(rows)
        part = next((t for t in library.parts if f"/{t}/" in path), "rest")
        assert [row.split()[1] for row in changed] == [part], path


@pytest.mark.parametrize(
    ("first", "second", "targets"),
    [
        ("gf2_12", "gf2_13", ["avx2"]),
        pytest.param("mceliece348864", "mceliece348864pcf", [], marks=pytest.mark.slow),
        pytest.param("gemss128", "bluegemss128", [], marks=pytest.mark.slow),
        pytest.param("rainbow31_24_20_20", "tts31_24_20_20", [], marks=pytest.mark.slow),
    ],
)
def test_sharing_gives_the_bytes_of_a_cold_run(tmp_path, first, second, targets):
    fit.cache_clear()
    generate(spec.load(first, targets=targets)).library.files()
    before = fit.cache_info().hits
    shared = generate(spec.load(second, targets=targets)).library.files()
    assert fit.cache_info().hits > before
    flags = [f"--target={target}" for target in targets]
    words = [sys.executable, "-m", "generator", "gen", second, "-o", tmp_path, *flags]
    subprocess.run(words, cwd=ROOT, check=True)
    assert {path: (tmp_path / path).read_bytes() for path in shared} == shared
