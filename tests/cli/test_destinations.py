"""Folders with the user's files, symbolic links or a damaged manifest in them."""

import json
import shutil

import pytest
from fieldsmith.emit.folder import write_files

from support.folders import tree

INTO_OUT = "map.toml", "-o", "out", "--target", "portable"


@pytest.fixture
def out(command, tmp_path, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O0")
    assert command("gen", *INTO_OUT)[0] == 0
    return tmp_path / "out"


def refusals(command):
    """Returns the messages of all the commands that look at out/, each of which must refuse it."""
    results = [
        command("gen", *INTO_OUT, "--prefix", "other"),
        command("build", *INTO_OUT),
        command("verify", "out"),
        command("diff", "out", "out"),
    ]
    assert [status for status, _ in results] == [2, 2, 2, 2], results
    return [message for _, message in results]


@pytest.mark.parametrize("has_manifest", [False, True])
@pytest.mark.parametrize("path", ["build/selftest", "build/libmap.a", "build/settings", "build"])
def test_a_users_file_under_build_is_not_replaced(command, out, path, has_manifest):
    if not has_manifest:
        shutil.rmtree(out)
    write_files(out, {path: b"mine"})
    before = tree(out)
    status, message = command("build", *INTO_OUT)
    assert status == 2 and f"out/{path}: fieldsmith did not write" in message
    assert tree(out) == before


def test_building_again_reuses_the_objects_and_a_failure_keeps_them(command, out, monkeypatch):
    write_files(out, {"build/mine.o": b"mine"})
    assert command("build", *INTO_OUT)[0] == 0
    before, times = tree(out), {path: path.stat().st_mtime_ns for path in out.rglob("*.[oa]")}
    assert command("build", *INTO_OUT)[0] == 0
    assert times == {path: path.stat().st_mtime_ns for path in times}
    monkeypatch.setenv("LDFLAGS", "-no-such-flag")
    assert command("build", *INTO_OUT)[0] == 1
    assert tree(out) == before and before["build/mine.o"] == b"mine"


@pytest.mark.parametrize("path", ["src", "src/portable", "ir"])
def test_a_linked_folder_is_refused(command, out, tmp_path, path):
    elsewhere = (out / path).rename(tmp_path / "elsewhere")
    (out / path).symlink_to(elsewhere)
    before = tree(elsewhere)
    assert all(f"out/{path}: this is a symbolic link" in text for text in refusals(command))
    assert tree(elsewhere) == before


def test_nothing_is_written_through_a_link(command, out, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (out / "build").symlink_to(tmp_path / "elsewhere")
    assert "out/build: this is a symbolic link" in command("build", *INTO_OUT)[1]
    header = (out / "map.h").rename(tmp_path / "elsewhere/map.h")
    (out / "map.h").symlink_to(header)
    before = tree(tmp_path / "elsewhere")
    status, message = command("gen", *INTO_OUT, "--prefix", "other")
    assert status == 2 and "out/map.h" in message and "symbolic link" in message
    assert tree(tmp_path / "elsewhere") == before


@pytest.mark.parametrize("path", ["src/api.c", "manifest.json", "spec.toml"])
def test_a_loop_of_links_is_named(command, out, path):
    (out / path).unlink()
    (out / path).symlink_to((out / path).name)
    assert all(f"out/{path}: " in text and "symbolic link" in text for text in refusals(command))


def test_the_folder_itself_may_be_a_link_but_not_a_loop(command, out, tmp_path):
    (tmp_path / "link").symlink_to(out)
    assert command("gen", "map.toml", "-o", "link")[0] == 0
    (tmp_path / "loop").symlink_to("loop")
    status, message = command("gen", "map.toml", "-o", "loop/below")
    assert status == 2 and "loop: this is a symbolic link" in message


def changed(**keys):
    return lambda text: json.dumps(json.loads(text) | keys)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: '{"name": "a web app"}', '"format"'),
        (changed(files={"\ud800": "0"}), "Unicode"),
        (changed(generator="\ud800"), "Unicode"),
        (changed(files={"a\0b": "0"}), '"files"'),
        (changed(files={"map.h": None}), '"files"'),
        (changed(files=["map.h"]), '"files"'),
        (changed(prefix=7), '"prefix"'),
        (changed(format=2), "Upgrade"),
    ],
)
def test_a_damaged_manifest_is_named_with_the_cause(command, out, damage, cause):
    (out / "manifest.json").write_text(damage((out / "manifest.json").read_text()))
    before = tree(out)
    assert all("out/manifest.json: " in text and cause in text for text in refusals(command))
    assert tree(out) == before


def test_a_failed_first_run_leaves_no_folder(command, tmp_path):
    assert command("gen", "absent.toml", "-o", "a/b")[0] == 2
    assert not (tmp_path / "a").exists()


def test_gnu_make_is_found_under_another_name(command, tmp_path, monkeypatch):
    gnu, tools = shutil.which("make"), tmp_path / "tools"
    write_files(tools, {"make": b"#!/bin/sh\necho 'usage: make [-BeikNnqrSstWwX]' >&2\nexit 2\n"})
    (tools / "make").chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tools))
        status, message = command("build", *INTO_OUT)
    assert status == 2 and "tools/make: this is not GNU make" in message and "gmake" in message
    (tools / "gmake").symlink_to(gnu)
    monkeypatch.setenv("PATH", str(tools), prepend=":")
    assert command("build", *INTO_OUT)[0] == 0
