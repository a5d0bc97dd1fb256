"""A user upgrades, and runs `gen` on the same spec, into the folder that the release wrote."""

import hashlib
import lzma
import re
import shutil
import subprocess

import pytest

from support.building import require

from .checks import assert_reads
from .client import SPECS, Library, manifest_of, run
from .stored import EVERY, QUICK, RELEASE, SETS, assert_same_set, read

NOTES = "src/notes.txt"
# These macros must stay, but their values follow the layout in memory.
LAYOUT_MACROS = ("_STACK_BYTES", "_ELEMENT_BYTES", "_EXPANDED_KEY_BYTES")


@pytest.fixture(scope="module", params=SETS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def upgraded(name, tmp_path_factory):
    """The old folder has stand-ins for the files that were not stored, and a file of the user's."""
    folder, old = tmp_path_factory.mktemp(name), read(name, "manifest.json.xz")
    (folder / "manifest.json").write_bytes(
        lzma.decompress((RELEASE / name / "manifest.json.xz").read_bytes())
    )
    for path in [*old["files"], NOTES]:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text("earlier")
    for header in (RELEASE / name).glob("*.h"):
        shutil.copy(header, folder)
    run("gen", SPECS / f"{name}.toml", "-o", folder, "--target", "portable")
    return folder


@pytest.fixture(scope="module")
def library(upgraded):
    return Library(upgraded)


def test_the_quick_sets_cover_every_family():
    assert len({read(name, "manifest.json.xz")["family"] for name in QUICK}) == 10


def test_the_old_files_are_replaced_and_the_users_stay(upgraded):
    for path, digest in manifest_of(upgraded)["files"].items():
        assert hashlib.sha256((upgraded / path).read_bytes()).hexdigest() == digest
    assert (upgraded / NOTES).read_text() == "earlier"


def test_the_manifest_keeps_its_keys(name, upgraded):
    new, old = manifest_of(upgraded), read(name, "manifest.json.xz")
    assert_same_set(new, old)
    assert new["format"] == old["format"]
    assert new["generator"] != old["generator"]
    for now, before in [(new, old), *((kernel, old["kernels"][0]) for kernel in new["kernels"])]:
        assert all(type(now[key]) is type(value) for key, value in before.items())


def test_stored_bytes_keep_their_meaning(name, library):
    assert_reads(library, read(name, "results.json"))


def uses_of(header):
    """Yields C that compiles only against a header with the declarations of this older one."""
    text = re.sub(r"(?s)/\*.*?\*/", "", header.read_text())
    yield f'#include "{header.name}"'
    for macro, value in re.findall(r"(?m)^#define (\w+) (\S+)", text):
        if macro.endswith(LAYOUT_MACROS) or value.startswith('"'):
            yield f'_Static_assert(sizeof({macro}), "{macro}");'
        elif not macro.endswith("_NIST_RNG"):
            yield f'_Static_assert({macro} == {value}, "{macro}");'
    yield from re.findall(r"(?m)^typedef .*;", text)
    for kind in re.findall(r"(?m)^} (\w+);", text):
        yield f"{kind} an_{kind};"
    prototype = r"(?m)^(?:static inline )?(int |void |const char \*)(\w+)(\(.*\));?$"
    for returns, function, parameters in re.findall(prototype, text):
        if not function.endswith("randombytes"):
            yield f"{returns}(*old_{function}){parameters} = {function};"


def test_a_program_for_the_old_headers_compiles_and_links(name, library, tmp_path):
    lines = [line for header in sorted((RELEASE / name).glob("*.h")) for line in uses_of(header)]
    assert sum("(*old_" in line for line in lines) >= 2
    program = tmp_path / "program.c"
    program.write_text("\n".join([*lines, "int main(void) { return 0; }\n"]))
    folder = library.folder
    flags = "-std=c11", "-pedantic-errors", "-Werror", f"-I{folder}", f"-L{folder}/build"
    subprocess.run(["cc", *flags, program, f"-l{name}", "-o", tmp_path / "program"], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("stored_set", EVERY)
def test_stored_bytes_keep_their_meaning_on_each_x86_target(stored_set, tmp_path):
    run("gen", SPECS / f"{stored_set}.toml", "-o", tmp_path / "set")
    for target in manifest_of(tmp_path / "set")["targets"]:
        if target not in ("portable", "neon"):
            require(target)
            folder = shutil.copytree(tmp_path / "set", tmp_path / target)
            level = "-O1" if target == "avx512" else "-O0"  # an unoptimised build leaves it out
            library = Library(folder, f"MAX_TARGET={target}", f"CFLAGS={level}")
            assert library.target_in_use() == target
            assert_reads(library, read(stored_set, "results.json"))
