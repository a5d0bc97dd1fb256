"""A wheel and a `git+file://` install work with no checkout in sight."""

import json
import shutil
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from support.building import ROOT, output, require_tools

SHIPPED = {"generator": "fieldsmith", "specs": "fieldsmith/specs", "runtime": "fieldsmith/runtime"}
OFFLINE = "--no-index", "--no-deps", "--no-build-isolation"


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "source"
    for folder in SHIPPED:
        shutil.copytree(ROOT / folder, copy / folder)
    for file in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / file, copy)
    return copy


def pip(*arguments):
    output(sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments)


def as_wheel(source):
    expected = {
        f"{place}/{path.relative_to(source / folder)}"
        for folder, place in SHIPPED.items()
        for path in (source / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    pip("wheel", *OFFLINE, "--wheel-dir", source.parent, source)
    (wheel,) = source.parent.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {name for name in names if ".dist-info/" not in name} == expected
    assert any(name.endswith("/LICENSE") for name in names)
    return wheel


def as_repository(source):
    require_tools("git")
    settings = "-c", "user.name=test", "-c", "user.email=test@example.org"
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        output("git", *settings, *step, cwd=source)
    return f"git+{source.as_uri()}"


def lend(name, site):
    """Links an installed package into `site`, with what it declares that it needs."""
    package = metadata.distribution(name)
    for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
        if not (site / top).exists():
            (site / top).symlink_to(package.locate_file(top))
    lend_dependencies(package, site)


def lend_dependencies(package, site):
    for needed in map(Requirement, package.requires or ()):
        if not needed.marker or needed.marker.evaluate({"extra": ""}):
            lend(needed.name, site)


@pytest.mark.parametrize(
    ("packed", "offline"),
    [
        (as_wheel, True),
        pytest.param(as_repository, True, marks=pytest.mark.slow),
        pytest.param(as_repository, False, marks=pytest.mark.slow),
    ],
)
def test_an_install_works_outside_the_checkout(source, tmp_path, monkeypatch, packed, offline):
    venv, work = tmp_path / "venv", tmp_path / "some work"
    output(sys.executable, "-m", "venv", "--without-pip", venv)
    (site,) = venv.glob("lib/*/site-packages")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    if offline:
        lend("setuptools", site)
    options = OFFLINE if offline else ()
    pip("--python", venv / "bin/python", "install", "--no-compile", *options, packed(source))
    if offline:
        lend_dependencies(next(metadata.distributions(name="fieldsmith", path=[str(site)])), site)
    shutil.rmtree(source)
    work.mkdir()
    monkeypatch.chdir(work)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("CFLAGS", "-O0")

    command = venv / "bin/fieldsmith"
    listed = {entry["name"] for entry in json.loads(output(command, "list", "--json"))}
    assert listed == {path.stem for path in (ROOT / "specs").rglob("*.toml")}
    output(command, "gen", "gf31", "--target", "avx2", "--only", "mul", "-o", "gf")
    assert "self-test passed" in output(command, "build", "gf/spec.toml", "-o", "gf")
    assert "proved" in output(command, "verify", "gf")
    script = "import fieldsmith as fs; f = fs.load('gf31'); print(int(f(3) ** -1), fs.__file__)"
    inverse, origin = output(venv / "bin/python", "-c", script).strip().split(maxsplit=1)
    assert inverse == "21" and Path(origin).is_relative_to(site)
