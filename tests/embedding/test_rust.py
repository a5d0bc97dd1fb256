"""`--rust` makes the folder a Cargo package, whose wrapper is derived from the signatures."""

import os
import re
import shutil
import sys

import pytest
from fieldsmith import catalogue
from fieldsmith.emit.rust import cargo_package
from fieldsmith.emit.rust.spelling import doc_lines, length_expression
from fieldsmith.emit.rust.wrappers import wrappers_of
from fieldsmith.families import family_of
from fieldsmith.interface import LENGTH, CType, Function, Param, reads, writes
from fieldsmith.progress import Progress

from support.building import generate_into, output, require, require_tools
from support.samples import PROGRAMS, SAMPLE_FOLDER, SAMPLES

SMALL_KEM = 'family = "mceliece"\nm = 8\nn = 200\nt = 5'


def cargo(folder, *arguments, **settings):
    require_tools("cargo")
    strict = {"RUSTFLAGS": "-D warnings", "RUSTDOCFLAGS": "-D warnings", "NASM": "false"}
    environment = os.environ | strict | {"CFLAGS": "-O1", "CARGO_BUILD_JOBS": "1"} | settings
    environment.pop("CARGO_TARGET_DIR", None)
    return output("cargo", "--offline", "--quiet", *arguments, cwd=folder, env=environment)


def package(folder, name, targets=("portable",), **flags):
    return generate_into(
        folder, SAMPLE_FOLDER / f"{name}.toml", rust=True, targets=targets, **flags
    )


def passed_tests(folder, **settings):
    cargo(folder, "clippy", "--all-targets", **settings)
    return int(re.search(r"ok\. (\d+) passed", cargo(folder, "test", "--lib", **settings))[1])


@pytest.mark.parametrize("name", SAMPLES)
def test_every_function_has_a_safe_wrapper(name):
    family = family_of(catalogue.load(str(SAMPLE_FOLDER / f"{name}.toml")), Progress())
    unsafe = [one.name for one in family.public_functions() if not list(wrappers_of(one))]
    assert unsafe == [], "give each array of these its `length`; see interface.Param"


def test_a_length_cannot_overflow_or_go_unstated():
    size = Param("n", CType.UNSIGNED)
    function = Function("f", CType.VOID, (reads("a"), size), "-")
    assert list(wrappers_of(function)) == []
    expected = "usize::saturating_mul(support::saturating_shl(1, n as usize), ROWS + 1)"
    assert length_expression("(1 << n) * (P_ROWS + 1)", function) == expected
    with pytest.raises(ValueError, match="n - 1"):
        length_expression("n - 1", function)


def test_a_formula_is_not_taken_for_markup():
    lines = doc_lines("a[i] " + "+ b " * 40 + "or `c[i]`, else P_ERROR_NOT_SQUARE")
    assert lines[0].startswith(r"a\[i] + b") and lines[1].startswith("b")
    assert " ".join(lines).endswith("`c[i]`, else `Error::NotSquare`")


@pytest.mark.slow
def test_the_package_has_the_assembly_and_stays_an_output(tmp_path):
    require("sse2")
    folder = package(tmp_path / "a set", "linear_map", ["sse2"])
    assert passed_tests(folder) == 2
    library, *_ = folder.glob("target/debug/build/*/out/lib*.a")
    assert output("readelf", "-sW", library).count(" apply.c\n") == 1  # only portable is C

    fieldsmith = sys.executable, "-m", "fieldsmith"
    output(*fieldsmith, "gen", folder / "spec.toml", "-o", tmp_path / "fresh")
    output(*fieldsmith, "gen", folder / "spec.toml", "-o", folder)
    assert (folder / "Cargo.lock").exists() and library.exists()
    output(*fieldsmith, "verify", folder)
    output(*fieldsmith, "diff", folder, tmp_path / "fresh")


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_passes_its_own_tests(tmp_path, name):
    assert passed_tests(package(tmp_path, name)) >= 2
    cargo(tmp_path, "doc")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("binary", {"only": ["mul"], "prefix": "Other_1"}),
        ("binary", {"omit": ["inv", "to_bytes", "equal"], "targets": ["avx2"], "no_asm": True}),
        ("linear_map", {"single_file": True}),
        ("linear_map", {"assembler": "nasm", "targets": ["avx2"]}),
        ("rainbow", {"only": ["verify"]}),
    ],
)
def test_the_other_options_apply(tmp_path, name, flags):
    assert passed_tests(package(tmp_path, name, **flags), NASM="nasm") >= 1


@pytest.mark.slow
def test_new_signatures_need_no_rust(tmp_path, monkeypatch):
    element, size = CType.ELEMENT, CType.SIZE
    rows, columns, n = (Param(name, size) for name in ("rows", "columns", "n"))
    signatures = {
        "blocks": (
            writes("out", length="rows", each="len"),
            rows,
            reads("matrix", element, length="rows * columns"),
            reads("in", length="columns", each="len"),
            columns,
            LENGTH,
        ),
        "square": (writes("r", element, length="n * n"), n),
        "halving": (writes("a", element, length="1 << bits"), Param("bits", CType.UNSIGNED)),
        "doubled": (writes("r", element, length="n + 1"), reads("a", element, length="2 * n"), n),
        "match": (writes("out", element, length="2"), reads("in", element, length="4")),
        "is_odd": (reads("a", element, "element"),),
    }
    added = {name: Function(name, CType.INT, params, "-") for name, params in signatures.items()}

    def with_more(family, *others):
        kept = family.kept_functions() | added
        monkeypatch.setattr(family, "kept_functions", lambda: kept)
        return cargo_package(family, *others)

    monkeypatch.setattr("fieldsmith.emit.library.cargo_package", with_more)
    cargo(package(tmp_path, "binary", only=["add"]), "clippy")
    text = (tmp_path / "src/lib.rs").read_text()
    assert "fn blocks(out: &mut [&mut [u8]], matrix: &[Element], input: &[&[u8]])" in text
    assert "fn doubled(r: &mut [Element], a: &[Element])" in text
    assert "fn is_odd(&self) -> bool" in text


@pytest.mark.slow
def test_one_set_twice_in_a_program_that_sees_its_secrets_wiped(tmp_path):
    manifest = '[package]\nname = "user"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n'
    for prefix in ("one", "two"):
        generate_into(tmp_path / prefix, SMALL_KEM, rust=True, prefix=prefix, targets=["portable"])
        manifest += f'{prefix} = {{ package = "sample", path = "{prefix}" }}\n'
    (tmp_path / "Cargo.toml").write_text(manifest)
    (tmp_path / "src").mkdir()
    shutil.copy(PROGRAMS / "two_sets.rs", tmp_path / "src/main.rs")
    assert cargo(tmp_path, "run", "--release") == "SecretKey(<secret>) SharedSecret(<secret>)\n"
