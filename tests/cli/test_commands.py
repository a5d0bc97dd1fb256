"""The command line, as a user meets it."""

import hashlib
import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from fieldsmith import catalogue
from fieldsmith.families import family_of

from support.folders import contents

FIELD = 'family = "field"\ncharacteristic = 2\ndegree = 21\n'


def test_list_names_each_set_and_family(command):
    sets = {entry["name"]: entry for entry in json.loads(command("list", "--json")[1])}
    assert sets["gf2_457"]["family"] == "field"
    assert sets["mceliece348864"]["sizes"]["public_key"] == 261120
    table = command("list")[1]
    assert all(name in table for name in sets)
    assert max(map(len, table.splitlines())) <= 120
    assert table.index("gf2_8") < table.index("mceliece348864") < table.index("broken")


def test_list_takes_a_word(command):
    names = [entry["name"] for entry in json.loads(command("list", "GF31", "--json")[1])]
    assert "gf31_18" in names and all("gf31" in name for name in names)
    table = command("list", "rainbow")[1]
    assert "tts16_24_20_20" in table and "gf2_8" not in table
    status, error = command("list", "mcelice")
    assert status == 2 and 'Did you mean "mceliece"' in error


@pytest.mark.parametrize(
    ("verb", "spec", "facts"),
    [
        ("gen", "small.toml", ["GF(2^21)", "21 bits", "x^21 + x^2 + 1"]),
        ("gen", "prime.toml", ["GF(191)", "8 bits"]),
        ("build", "map.toml", ["3", "4"]),
        ("gen", "scheme.toml", ["Rainbow", "Security: "]),
    ],
)
def test_a_run_ends_by_saying_what_it_made(command, tmp_path, verb, spec, facts):
    (tmp_path / "prime.toml").write_text('family = "field"\ncharacteristic = 191')
    (tmp_path / "scheme.toml").write_text('family = "rainbow"\nq = 16\nlayers = [4, 2, 2]')
    status, report = command(verb, spec, "--target", "portable")
    description = family_of(catalogue.load(spec)).description()
    assert status == 0 and report.endswith(f"\n{description}\n")
    assert all(fact in description for fact in facts), description


def test_the_manifest_describes_every_file(command, tmp_path):
    assert command("gen", "small.toml", "-o", "out", "--prefix", "Pre")[0] == 0
    files = contents(tmp_path / "out")
    manifest = json.loads(files.pop("manifest.json"))
    assert manifest["files"] == {p: hashlib.sha256(data).hexdigest() for p, data in files.items()}
    assert (manifest["format"], manifest["name"], manifest["prefix"]) == (1, "small", "Pre")
    assert manifest["parameters"]["modulus"] == "x^21 + x^2 + 1"
    assert manifest["sizes"] == {"element": 4, "encoded": 3}
    products = {k["file"]: k for k in manifest["kernels"] if k["name"] == "mul"}
    assert products["src/avx2/mul.asm"]["operations"]["clmul"] >= 1
    assert all(k["file"] in files and k["constant_time"] for k in manifest["kernels"])
    assert not any(path.startswith("build") for path in files)


@pytest.mark.parametrize("spec", ["small.toml", "map.toml"])
def test_the_written_spec_regenerates_the_same_bytes_under_any_hash_seed(command, tmp_path, spec):
    command("gen", spec, "-o", "first", "--target", "avx2", "--prefix", "mine")
    for seed in ("1", "2"):
        words = [sys.executable, "-m", "fieldsmith", "gen", "first/spec.toml", "-o", seed]
        subprocess.run(words, check=True, env=os.environ | {"PYTHONHASHSEED": seed})
        assert contents(tmp_path / seed) == contents(tmp_path / "first")


def test_flags_choose_targets_and_leave_out_assembly(command, tmp_path):
    command("gen", "map.toml", "-o", "out", "--target", "ssse3", "--no-asm")
    files = contents(tmp_path / "out")
    assert {path.split("/")[1] for path in files if path.startswith("ir/")} == {"portable", "ssse3"}
    assert not any(path.endswith(".asm") for path in files)


def test_regenerating_removes_only_what_we_wrote_and_nobody_edited(command, tmp_path):
    out = tmp_path / "out"
    command("gen", "map.toml", "-o", "out")
    (out / "src/avx2/notes.txt").write_text("mine")
    (out / "src/avx2/apply.asm").write_text("; my edit")
    before = (out / "src/runtime/cpu.c").stat().st_mtime_ns
    assert command("gen", "map.toml", "-o", "out", "--target", "portable")[0] == 0
    assert sorted(p.name for p in (out / "src/avx2").iterdir()) == ["apply.asm", "notes.txt"]
    assert not (out / "ir/avx2").exists()
    assert (out / "src/runtime/cpu.c").stat().st_mtime_ns == before


def test_a_file_that_we_did_not_write_is_not_replaced(command, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/Makefile").write_text("mine")
    status, message = command("gen", "map.toml", "-o", "out")
    assert (status, contents(tmp_path / "out")) == (2, {"Makefile": b"mine"})
    assert "Makefile" in message and "-o" in message


def test_a_manifest_cannot_point_outside_its_folder(command, tmp_path):
    command("gen", "map.toml", "-o", "out")
    manifest = json.loads((tmp_path / "out/manifest.json").read_text())
    digest = hashlib.sha256(FIELD.encode()).hexdigest()
    (tmp_path / "out/link").symlink_to(tmp_path)
    for path in ("../small.toml", str(tmp_path / "small.toml"), "link/small.toml"):
        manifest["files"][path] = digest
    (tmp_path / "out/manifest.json").write_text(json.dumps(manifest))
    assert command("gen", "map.toml", "-o", "out")[0] == 0
    assert (tmp_path / "small.toml").read_text() == FIELD


def test_failures_leave_earlier_output_intact(command, tmp_path, monkeypatch):
    status, report = command("build", "map.toml", "-o", "out")
    assert status == 0 and "self-test passed on target" in report
    before = contents(tmp_path / "out")
    assert {"build/libmap.a", "build/libmap.so", "build/selftest"} <= set(before)

    (tmp_path / "bad.toml").write_text(FIELD + 'modulus = "x^21 + 1"')
    status, message = command("build", "bad.toml", "-o", "out")
    assert status == 2 and "bad.toml" in message and "modulus" in message

    monkeypatch.setenv("CFLAGS", "-no-such-flag")
    status, message = command("build", "map.toml", "-o", "out", "--prefix", "other")
    assert status == 1 and "compiling failed" in message

    monkeypatch.setenv("CC", "no-such-compiler")
    status, message = command("build", "map.toml", "-o", "out")
    assert status == 2 and "no-such-compiler" in message
    assert contents(tmp_path / "out") == before


def test_a_write_that_fails_halfway_is_undone(command, tmp_path):
    command("gen", "map.toml", "-o", "out", "--target", "portable")
    (tmp_path / "out/src/avx2").write_text("a file where a folder must go")
    before = contents(tmp_path / "out")
    assert command("gen", "map.toml", "-o", "out")[0] == 2
    assert contents(tmp_path / "out") == before


def test_explain_shows_choices_and_kernels(command):
    text = command("explain", "small.toml", "--target", "avx2")[1]
    assert "reduction = " in text and "Estimated cycles" in text
    assert "Secrets" in command("explain", "map.toml", "apply")[1]
    status, message = command("explain", "map.toml", "aply")
    assert status == 2 and "Did you mean apply?" in message


def test_bench_times_beside_another_setting(command):
    status, text = command("bench", "map.toml", "--compare", "search=paar")
    assert status == 0 and "with search=paar" in text and "apply, blocks of 32 bytes" in text
    status, message = command("bench", "map.toml", "--compare", "search=best")
    assert status == 2 and "thorough" in message


def test_explain_prints_the_ir_after_a_pass_and_draws_the_network(command):
    assert "xor v" in command("explain", "map.toml", "apply", "--after", "build")[1]
    dot = command("explain", "map.toml", "apply", "--show", "dot")[1]
    picture = ElementTree.fromstring(command("explain", "map.toml", "apply", "--show", "svg")[1])
    labels = [element.text for element in picture if element.tag.endswith("text")]
    assert labels.count("xor") == dot.count('"xor"') >= 4
    assert command("explain", "map.toml", "--show", "ir")[0] == 2
