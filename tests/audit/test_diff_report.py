"""What `diff` tells a reviewer: the spec's keys, then the public functions, then the files."""

import re
import shutil

import pytest
from fieldsmith.cli import main

from support.building import generate_into

FIELD = 'family = "field"\ncharacteristic = 2\ndegree = 7\nmodulus = "x^7 + x + 1"\n'
FLAGS = {"targets": ["avx2"], "only": ["add", "mul", "pow"]}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return generate_into(tmp_path_factory.mktemp("original"), FIELD, **FLAGS)


def report(capsys, *arguments):
    assert main(["diff", *map(str, arguments)]) == 1
    return capsys.readouterr().out


def verdicts(text):
    """Maps each function, and the targets in brackets, to its verdict."""
    section = text.split("Public functions\n")[1].split("\n\n")[0].replace("\n      ", " ")
    rows = re.findall(r"(?m)^  (.*) \[(.*)\]: (.*)", section)
    return {(name, where): verdict for verdict, where, names in rows for name in names.split(", ")}


def edited(original, folder, path, old, new):
    file = shutil.copytree(original, folder / "edited") / path
    text, count = re.subn(old, new, file.read_text(), count=1, flags=re.M)
    assert count == 1
    file.write_text(text)
    return folder / "edited"


def test_another_trinomial_takes_a_few_lines(original, tmp_path, capsys):
    other = generate_into(tmp_path, FIELD.replace("+ x +", "+ x^3 +"), **FLAGS)
    text = report(capsys, original, other)
    assert text.startswith('Spec\n  modulus: "x^7 + x + 1" -> "x^7 + x^3 + 1"\n')
    found = verdicts(text)
    assert found["mul", "all targets"] == found["pow", "all targets"] == "another function"
    assert found["add", "all targets"] == "same code"
    assert len(text.splitlines()) < 30 and "src/avx2/mul.asm" not in text
    assert "src/avx2/mul.asm: another function" in report(capsys, original, other, "--files")


def test_an_edit_counts_against_every_caller_on_its_target(original, tmp_path, capsys):
    other = edited(original, tmp_path, "src/avx2/mul.asm", r"^( +\w*)xor ", r"\1and ")
    text = report(capsys, original, other)
    found = verdicts(text)
    assert "no key changed" in text and "src/avx2/mul.asm: another function" in text
    assert found["mul", "avx2"] == "another function"
    assert not found["pow", "avx2"].startswith("same")
    assert found["pow", "portable"] == "same code"


def test_a_comment_that_swallows_a_line_is_no_mere_comment(original, tmp_path, capsys):
    other = edited(original, tmp_path, "src/avx2/add.asm", "spec.toml add$", r"\g<0> \\")
    assert "comments only" not in report(capsys, original, other)


@pytest.mark.slow
@pytest.mark.parametrize("single_file", [False, True])
def test_a_driver_counts_for_the_functions_that_run_it(tmp_path, capsys, single_file):
    spec = 'family = "rainbow"\nq = 16\nlayers = [6, 4, 4]'
    folder = generate_into(tmp_path / "set", spec, targets=["portable"], single_file=single_file)
    path = "sample.c" if single_file else "src/portable/keypair.c"
    other = edited(folder, tmp_path, path, r"make_keys\w*\(w, pk, sk\);", ";")
    found = verdicts(report(capsys, folder, other))
    assert "not shown" in found["keypair", "portable"] == found["keypair_from_seed", "portable"]
    assert single_file or found["verify", "portable"] == "same code"
