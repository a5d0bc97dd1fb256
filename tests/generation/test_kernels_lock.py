"""The lock notices every change to a set's output, and sharing between sets changes no byte."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from generator import catalogue
from generator.generate import generate
from generator.passes import compile_kernel
from generator.targets import TARGETS
from scripts.lock import rows as lock_rows

ROOT = Path(__file__).resolve().parents[2]
MAP = 'family = "linear-map"\nmatrix = "{}.txt"\n[output]\ntarget = ["avx2"]\n'


class Checkout:
    """A copy of the generator that ships two tiny sets, and has one sample."""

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
        before, done = self.lock.read_bytes(), self.run("--check")
        assert done.returncode == 1, done.stderr
        assert "`make lock`" in done.stderr
        assert self.lock.read_bytes() == before
        return re.search(r"output in:\n +(.*)", done.stderr)[1]


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    root = tmp_path_factory.mktemp("locked")
    for folder in ("generator", "runtime", "scripts"):
        shutil.copytree(ROOT / folder, root / folder)
    for folder in ("specs", "out", "tests/samples"):
        (root / folder).mkdir(parents=True)
    (root / "tests/samples/three.toml").write_text(MAP.format("three"))
    (root / "tests/samples/three.txt").write_text("11\n01\n")
    for name, matrix in (("one", "110\n011\n"), ("two", "1110\n0111\n")):
        (root / "specs" / f"{name}.toml").write_text(MAP.format(name))
        (root / "specs" / f"{name}.txt").write_text(matrix)
    done = Checkout(root).run()
    assert done.returncode == 0, done.stderr
    return root


@pytest.fixture
def checkout(locked, tmp_path):
    return Checkout(shutil.copytree(locked, tmp_path / "copy"))


def test_a_fresh_clone_checks_every_row(checkout):
    shutil.rmtree(checkout.root / "build")
    done = checkout.run("--check")
    assert done.returncode == 0 and "in every row" in done.stdout
    assert [path.name for path in checkout.lock.parent.iterdir()] == ["kernels.lock"]
    parts = [line.split()[1] for line in checkout.lock.read_text().splitlines() if "three" in line]
    assert parts == [*TARGETS, "rest", "costs", "methods_1", "single_file"]


def test_editing_a_comment_costs_no_generation(checkout):
    before = checkout.lock.read_bytes()
    checkout.edit("generator/errors.py", '"""', '# A comment.\n"""Other words. ')
    done = checkout.run("--check")
    assert done.returncode == 0 and "no source has changed" in done.stdout
    assert checkout.lock.read_bytes() == before


def test_the_seal_covers_every_file_that_generation_reads(checkout):
    code = """if True:
        import sys
        read = set()
        sys.addaudithook(lambda event, args: event == "open" and read.add(str(args[0])))
        from generator import catalogue
        from generator import spec
        from scripts.lock import ROOT, rows, seal
        rows.shipped_section(catalogue.shipped()[0])
        own = {path for path in set(read) if path.startswith(f"{ROOT}/")}
        sealed = set(map(str, seal.sources()))
        print(len(own), *(path for path in own - sealed if "__pycache__" not in path))
    """
    count, *unsealed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=checkout.root
    ).split()
    assert int(count) > 100 and unsealed == []


@pytest.mark.parametrize(
    ("path", "old", "new", "sets"),
    [
        (
            "generator/ir/text.py",
            "kernel {kernel.name}",
            "kernel  {kernel.name}",
            "one, two, three",
        ),
        pytest.param(
            "generator/templates/Makefile.j2",
            "\n",
            "\n\n",
            "one, two, three",
            marks=pytest.mark.slow,
        ),
        pytest.param("runtime/cpu.c", "\n", "\n\n", "one, two, three", marks=pytest.mark.slow),
        ("specs/two.txt", "0111", "0101", "two"),
    ],
)
def test_an_edit_makes_it_stale(checkout, path, old, new, sets):
    checkout.edit(path, old, new)
    assert checkout.stale_sets() == sets


@pytest.mark.slow
def test_a_bad_spec_leaves_the_old_lock(checkout):
    before = checkout.lock.read_bytes()
    checkout.edit("specs/two.toml", "[output]", "[output]\nnist_names = true")
    done = checkout.run()
    assert done.returncode == 2
    assert "two.toml" in done.stderr and "Traceback" not in done.stderr
    assert checkout.lock.read_bytes() == before


def test_an_edited_or_missing_lock_is_refused(checkout):
    text = checkout.lock.read_text()
    row = re.search(r"one +avx2.*\n", text)[0]
    checkout.lock.write_text(text.replace(row, "") + row.replace("one", "old"))
    assert checkout.stale_sets() == "one, old"
    checkout.lock.unlink()
    done = checkout.run("--check")
    assert done.returncode == 1 and "`make lock`" in done.stderr


@pytest.mark.slow
def test_a_partial_check_sees_its_own_rows_only(checkout):
    checkout.edit("tests/samples/three.txt", "01", "10")
    assert checkout.run("--check", "one").returncode == 0
    done = checkout.run("--check", "--quick")
    assert done.returncode == 1 and "output in:\n  three\n" in done.stderr
    assert checkout.run("--check", "four").returncode == 2


def test_each_file_counts_in_one_row(locked):
    library = generate(catalogue.load(str(locked / "specs" / "two.toml"))).library
    files = library.files()
    rows = list(lock_rows.target_rows(library, files))
    for path, content in files.items():
        edited = content.replace(b"two", b"six", 1) if path == "manifest.json" else content + b" "
        changed = set(lock_rows.target_rows(library, files | {path: edited})) - set(rows)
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
    compile_kernel.cache_clear()
    generate(catalogue.load(first, targets=targets)).library.files()
    before = compile_kernel.cache_info().hits
    shared = generate(catalogue.load(second, targets=targets)).library.files()
    assert compile_kernel.cache_info().hits > before
    flags = [f"--target={target}" for target in targets]
    words = [sys.executable, "-m", "generator", "gen", second, "-o", tmp_path, *flags]
    subprocess.run(words, cwd=ROOT, check=True)
    assert {path: (tmp_path / path).read_bytes() for path in shared} == shared
