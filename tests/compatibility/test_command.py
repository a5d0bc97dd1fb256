"""The command keeps its flags, its JSON and its sets, and takes a whole folder of the release."""

import json
import re
import tarfile

import fieldsmith
import pytest

from .client import attempt, manifest_of, run
from .stored import RELEASE, assert_keeps, read, stored_sizes

FLAGS = read("interface.json")["flags"]


@pytest.mark.parametrize("command", FLAGS)
def test_every_flag_remains(command):
    assert set(re.findall(r"--?[a-z-]+", run(command, "--help"))) >= set(FLAGS[command])


def test_every_shipped_set_remains_with_its_sizes():
    listed = {entry["name"]: entry for entry in json.loads(run("list", "--json"))}
    for old in read("list.json.xz"):
        new = listed[old["name"]]
        assert new.keys() >= old.keys() and new["sizes"].keys() >= old["sizes"].keys()
        assert_keeps(new, {"family": old["family"], "sizes": stored_sizes(old["sizes"])})


def unpacked(folder):
    with tarfile.open(RELEASE / "linear_map/folder.tar.xz") as archive:
        for entry in archive:
            (folder / entry.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / entry.name).write_bytes(archive.extractfile(entry).read())
    return folder


def test_a_folder_regenerates_in_place_from_its_own_spec(tmp_path):
    folder = unpacked(tmp_path)
    run("gen", folder / "spec.toml", "-o", folder)
    manifest = manifest_of(folder)
    assert manifest["generator"] == fieldsmith.__version__
    files = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    assert files == {"manifest.json", *manifest["files"]}
    run("verify", folder)


def test_verify_names_the_release_for_what_it_cannot_confirm(tmp_path):
    folder = unpacked(tmp_path)
    with (folder / "linear_map.h").open("a") as header:
        header.write("int another;\n")
    outcome = attempt("verify", folder, "--json")
    verdicts = json.loads(outcome.stdout)
    assert outcome.status == 1
    assert all(verdict.keys() >= {"path", "status", "reason"} for verdict in verdicts)
    failures = {v["path"]: v["reason"] for v in verdicts if v["status"] == "FAILED"}
    assert "linear_map.h" in failures
    assert all("fieldsmith 0.1.0" in reason for reason in failures.values())


def test_diff_reads_a_folder_of_the_release(tmp_path):
    old, new = unpacked(tmp_path / "old"), tmp_path / "new"
    run("diff", old, unpacked(tmp_path / "same"))
    run("gen", old / "spec.toml", "-o", new)
    outcome = attempt("diff", old, new, "--json")
    changes = {change["path"]: change for change in json.loads(outcome.stdout)}
    assert outcome.status == 1
    assert changes["manifest.json"].keys() >= {"path", "kernel", "change", "counts"}
    assert "cannot be compared" not in outcome.stdout
