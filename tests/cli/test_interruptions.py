"""However a run ends, its folder holds the old output or the new, and it says which."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import fieldsmith
import pytest
from fieldsmith import cli
from fieldsmith.emit.folder import Destination, write_files
from fieldsmith.emit.transaction import digest_of
from fieldsmith.progress import Progress

from support.folders import tree

OLD = {"same.h": b"same", "src/changed.c": b"old", "src/gone/deep/kernel.c": b"gone"}
NEW = {"same.h": b"same", "src/changed.c": b"new", "src/added/deep/kernel.c": b"added"}
USERS = {"notes.txt": b"mine", "src/mine.c": b"mine", "build/mine.o": b"mine"}
GEN = "gen", "map.toml", "-o", "out"
FIELDSMITH = sys.executable, "-m", "fieldsmith"


def with_manifest(files, scratch):
    write_files(scratch, files)
    digests = {path: digest_of(scratch / path) for path in files}
    manifest = {"format": 1, "generator": "1", "prefix": "p", "kernels": [], "files": digests}
    return files | {"manifest.json": json.dumps(manifest).encode()}


@pytest.fixture
def outputs(tmp_path, monkeypatch):
    """Makes the commands write a tiny output at once, with a stand-in for the compiler."""
    old, new = (with_manifest(files, tmp_path / "scratch") for files in (OLD, NEW))
    library = SimpleNamespace(files=lambda: new, parts=["portable"], description=lambda: "tiny")
    monkeypatch.setattr(cli, "generate", lambda *_: SimpleNamespace(library=library))

    def compile_in(folder, _progress):
        write_files(folder, {"build/settings": b"new.c.o", "build/selftest": b"new"})
        return ""

    monkeypatch.setattr(cli.toolchain, "_build_and_test", compile_in)
    monkeypatch.setattr(cli.toolchain, "require_tools", lambda: None)

    def reset():
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        built = {"build/settings": b"old.c.o", "build/selftest": b"old"}
        write_files(tmp_path / "out", old | built | USERS)
        return tree(tmp_path / "out")

    return reset


def at_operation(patch, step, action, times=1):
    """Calls `action` just before or just after a change to the disk. Returns the calls' record."""
    steps, struck = itertools.count(), []

    def tick():
        if step <= next(steps) < step + times:
            struck.append(True)
            action()

    def counted(operation):
        def run(*args, **keywords):
            tick()
            result = operation(*args, **keywords)
            tick()
            return result

        return run

    for name in ("mkdir", "rename", "replace", "unlink", "rmdir", "utime"):
        patch.setattr(os, name, counted(getattr(os, name)))
    patch.setattr(Path, "write_bytes", counted(Path.write_bytes))
    return struck


@pytest.fixture(autouse=True)
def ctrl_c_is_heeded():
    """A shell starts a background job with SIGINT ignored, and the command respects that."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


def terminate():
    signal.raise_signal(signal.SIGTERM)


def fill_the_disk():
    raise OSError(28, "No space left on device")


def without_hidden(snapshot):
    return {path: data for path, data in snapshot.items() if not path.startswith(".")}


def killed_at(step, work):
    """Runs `work` in a child that gets SIGKILL at that step. Tells whether it came so far."""
    if (child := os.fork()) == 0:
        try:
            at_operation(pytest.MonkeyPatch(), step, lambda: os.kill(os.getpid(), signal.SIGKILL))
            work()
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def repair(folder):
    with Destination(folder).opened(Progress()):
        pass


@pytest.mark.parametrize(
    ("verb", "action", "times", "failure"),
    [("gen", press_ctrl_c, 1, 130), ("build", terminate, 1000, 143)],
)
def test_signals_at_every_step(command, outputs, tmp_path, verb, action, times, failure):
    old = outputs()
    command(verb, *GEN[1:])
    new, seen = tree(tmp_path / "out"), set()
    for step in itertools.count():
        outputs()
        with pytest.MonkeyPatch.context() as patch:
            struck = at_operation(patch, step, action, times)
            status, message = command(verb, *GEN[1:])
        if not struck:
            break
        unchanged = "Earlier output is unchanged" in message
        assert status == failure and (unchanged or "The new output is in out" in message)
        assert tree(tmp_path / "out") == (old if unchanged else new), step
        seen.add(unchanged)
    assert seen == {True, False} and USERS.items() <= new.items()


@pytest.mark.parametrize("times", [1, 1000], ids=["once", "for good"])
def test_a_failure_of_the_disk_at_every_step(command, outputs, tmp_path, times):
    out, old = tmp_path / "out", outputs()
    command(*GEN)
    new, seen = tree(out), set()
    for step in itertools.count():
        outputs()
        with pytest.MonkeyPatch.context() as patch:
            struck = at_operation(patch, step, fill_the_disk, times)
            status, message = command(*GEN)
        if not struck:
            break
        if "partly replaced" in message:
            seen.add("partly")
            repair(out)
        is_new = status == 0 or "The new output" in message
        files = {path: data for path, data in without_hidden(tree(out)).items() if data}
        assert files == {path: data for path, data in (new if is_new else old).items() if data}
        seen.add(status)
    assert seen == ({0, 2} if times == 1 else {0, 2, "partly"})


@pytest.mark.parametrize("verb", ["gen", pytest.param("build", marks=pytest.mark.slow)])
def test_the_next_run_repairs_a_kill_at_every_step(command, outputs, tmp_path, verb):
    out, old, words = tmp_path / "out", outputs(), (verb, *GEN[1:])
    command(*words)
    new, mixed = tree(out), 0
    for step in itertools.count():
        outputs()
        if not killed_at(step, lambda: cli.main(words)):
            break
        if without_hidden(tree(out)) not in (old, new):
            mixed += 1
            status, message = command("verify", "out")
            assert status == 2 and "was killed" in message
        assert command("gen", "absent.toml", "-o", "out")[0] == 2
        assert tree(out) in (old, new), step
        assert command(*words)[0] == 0 and tree(out) == new
    assert mixed


def kill_with_all_files_replaced():
    """Leaves out/ as a run does that is killed just before it would have been done."""
    if (child := os.fork()) == 0:
        replace = os.replace

        def replace_and_die(source, destination):
            replace(source, destination)
            if Path(destination).name == "manifest.json":
                os.kill(os.getpid(), signal.SIGKILL)

        os.replace = replace_and_die
        try:
            cli.main(GEN)
        finally:
            os._exit(0)
    assert os.WIFSIGNALED(os.waitpid(child, 0)[1])


@pytest.mark.slow
def test_a_repair_may_itself_be_killed_at_every_step(command, outputs, tmp_path):
    for step in itertools.count():
        old = outputs()
        kill_with_all_files_replaced()
        killed = killed_at(step, lambda: repair(tmp_path / "out"))
        repair(tmp_path / "out")
        assert tree(tmp_path / "out") == old, step
        if not killed:
            break
    assert step > 10


def test_a_repair_keeps_what_was_edited_after_the_kill(command, outputs, tmp_path):
    old = outputs()
    kill_with_all_files_replaced()
    (tmp_path / "out/src/changed.c").write_bytes(b"my edit")
    repair(tmp_path / "out")
    assert tree(tmp_path / "out") == old | {"src/changed.c": b"my edit"}


def test_a_folder_regenerates_from_inside_even_after_a_kill(command, tmp_path, monkeypatch):
    command(*GEN, "--target", "portable")
    before = tree(tmp_path / "out")
    kill_with_all_files_replaced()
    monkeypatch.chdir(tmp_path / "out")
    assert command("gen", "spec.toml", "-o", ".")[0] == 0
    assert tree(Path()) == before
    assert command("gen", "spec.toml", "-o", ".", "--prefix", "other")[0] == 0
    assert "other_apply" in Path("map.h").read_text()


@pytest.fixture
def start_stalled(tmp_path):
    """Starts a process, and returns once its compiler runs. That waits for a file named go."""
    compiler = tmp_path / "stalling-cc"
    compiler.write_text(
        f'#!/bin/sh\ncase "$*" in *.c.o*) touch "{tmp_path}/stalled"\n'
        f'until [ -e "{tmp_path}/go" ]; do sleep 0.05; done ;; esac\nexec cc "$@"\n'
    )
    compiler.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CC", str(compiler))
        patch.setenv("CFLAGS", "-O0")

        def start(*words):
            (tmp_path / "stalled").unlink(missing_ok=True)
            process = subprocess.Popen(words, stderr=subprocess.PIPE, text=True)
            while not (tmp_path / "stalled").exists():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.02)
            return process

        yield start
    (tmp_path / "go").touch()


def test_real_signals_and_a_second_process(command, tmp_path, start_stalled):
    out, portable = tmp_path / "out", ("--target", "portable")
    command("gen", "map.toml", "-o", "second", "--prefix", "second")
    command(*GEN)
    old, build = tree(out), (*FIELDSMITH, "build", *GEN[1:], *portable)

    first = start_stalled(*build)
    first.terminate()
    assert "Earlier output is unchanged" in first.communicate(timeout=60)[1]
    assert first.returncode == 143 and tree(out) == old

    first = start_stalled(*build)
    words = *FIELDSMITH, *GEN, "--prefix", "second"
    second = subprocess.Popen(words, stderr=subprocess.PIPE, text=True)
    assert any("waiting for another run in out" in line for line in second.stderr)
    assert without_hidden(tree(out)) == old
    first.kill()
    first.communicate(timeout=60)
    second.communicate(timeout=60)
    assert second.returncode == 0 and tree(out) == tree(tmp_path / "second")


def test_the_cache_is_cleared_up_after_a_killed_load(command, tmp_path, monkeypatch, start_stalled):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    killed = start_stalled(sys.executable, "-c", "import fieldsmith; fieldsmith.load('map.toml')")
    killed.kill()
    killed.communicate()
    assert list(tmp_path.glob("cache/fieldsmith/sets/*/.*"))
    (tmp_path / "go").touch()
    assert fieldsmith.load("map.toml").name == "map"
    assert len(list(tmp_path.glob("cache/fieldsmith/sets/*"))) == 1
    assert not list(tmp_path.glob("cache/fieldsmith/sets/*/.*"))
