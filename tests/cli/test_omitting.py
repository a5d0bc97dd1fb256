"""--only and --omit: functions leave the library with their code, and the rest is still tested."""

import json
import re
import subprocess

import fieldsmith
import pytest
from fieldsmith import catalogue
from fieldsmith.cli import main
from fieldsmith.families import family_of

from support.building import STRICT, generate_into, make
from support.samples import SAMPLE_FOLDER, SAMPLES

MCELIECE = 'family = "mceliece"\nm = 8\nn = 256\nt = 6'
FIELD = 'family = "field"\ncharacteristic = 2\ndegree = 23\n[roots]\ndegree = 5'


def symbols(folder):
    (archive,) = (folder / "build").glob("*.a")
    listing = subprocess.run(["nm", archive], capture_output=True, text=True, check=True).stdout
    return {line.split()[-1] for line in listing.splitlines() if line.strip()}


def kernels(folder):
    return {
        kernel["name"] for kernel in json.loads((folder / "manifest.json").read_text())["kernels"]
    }


def check_without(folder, spec, omit, **flags):
    generate_into(folder, spec, omit=omit, **flags)
    assert "self-test passed" in make(folder, "all", "check", f"CFLAGS=-O0 {STRICT}")
    prefix = json.loads((folder / "manifest.json").read_text())["prefix"]
    assert not {f"{prefix}_{name}" for name in omit} & symbols(folder)
    header = (folder / f"{prefix}.h").read_text()
    assert not [name for name in omit if f"{prefix}_{name}(" in header]


def test_a_kem_without_key_generation(tmp_path):
    folder = tmp_path / "without"
    check_without(folder, MCELIECE, ["keypair", "dec_many"], targets=["portable"], nist_names=True)
    whole = generate_into(tmp_path / "whole", MCELIECE, targets=["portable"])
    assert {"sample_enc", "sample_dec"} <= symbols(folder)
    assert not [name for name in symbols(folder) if "keypair" in name or "batch" in name]
    assert len(kernels(folder)) < len(kernels(whole)) - 5
    assert "crypto_kem_keypair" not in (folder / "api.h").read_text()
    make(folder, "build/bench", f"CFLAGS=-O0 {STRICT}")

    again = generate_into(tmp_path / "again", folder / "spec.toml")
    assert (again / "manifest.json").read_text() == (folder / "manifest.json").read_text()


def test_a_kernel_stays_while_another_function_calls_it(tmp_path):
    check_without(tmp_path, FIELD, ["inv", "pow"], targets=["portable"])
    assert main(["verify", str(tmp_path)]) == 0
    assert "inv" in kernels(tmp_path) and "pow" not in kernels(tmp_path)


def test_one_file_without_the_root_finder(tmp_path):
    check_without(
        tmp_path, FIELD, ["roots", "roots_of_degree", "inv"], targets=["portable"], single_file=True
    )
    assert "src/portable/roots_count.c" not in (tmp_path / "sample.c").read_text()
    assert "src/portable/roots_count.c" not in (tmp_path / "test/omitted.c").read_text()


@pytest.mark.parametrize(
    ("omitted", "kept"),
    [
        ("roots", "all_roots_find"),
        pytest.param("roots_of_degree", "roots_count", marks=pytest.mark.slow),
    ],
)
def test_each_root_finder_goes_with_its_function(tmp_path, omitted, kept):
    folder = generate_into(tmp_path, FIELD, omit=[omitted], targets=["portable"])
    assert kernels(folder) & {"all_roots_find", "roots_count"} == {kept}


def test_only_keeps_the_same_kernels_and_builds_no_others(tmp_path):
    folder = generate_into(tmp_path / "few", FIELD, only=["mul", "sqr"], targets=["avx2"])
    assert kernels(folder) - {"word_clmul"} == {"mul", "sqr"}
    assert "passed" in make(folder, "check", "build/bench", f"CFLAGS=-O0 {STRICT}")
    assert not re.search("sample_(roots|inv|sqrt|pow)", (folder / "test/omitted.c").read_text())
    timed = {row.split()[0] for row in make(folder, "bench", "CFLAGS=-O0").splitlines()[1:]}
    assert timed == {"mul", "sqr"}
    assert main(["verify", str(folder)]) == 0

    whole = generate_into(tmp_path / "whole", FIELD, targets=["avx2"])
    for path in ("src/avx2/mul.asm", "src/portable/sqr.c"):
        assert (folder / path).read_text() == (whole / path).read_text()

    kernel = folder / "src/portable/sqr.c"
    kernel.write_text(kernel.read_text().replace("^", "|"))
    with pytest.raises(AssertionError, match="FAILED"):
        make(folder, "check", "CFLAGS=-O0", "MAX_TARGET=portable")


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
def test_each_function_alone(tmp_path, name):
    spec = SAMPLE_FOLDER / f"{name}.toml"
    for function in family_of(catalogue.load(str(spec))).public_functions():
        flags = {"only": [function.name], "targets": ["portable"], "prefix": "s"}
        folder = generate_into(tmp_path / function.name, spec, **flags)
        assert "passed" in make(folder, "check", "build/bench", f"CFLAGS=-O0 {STRICT}")
        assert f"s_{function.name}" in symbols(folder)


def test_python_keeps_the_conversions(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    spec = tmp_path / "few.toml"
    spec.write_text(FIELD + '\n[output]\nonly = ["mul", "inv"]\ntarget = "portable"')
    field = fieldsmith.load(spec)
    assert field(6) / field(2) == field(3)
    with pytest.raises(TypeError, match="has no add"):
        field(1) + field(1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "omit"),
    [
        ("mceliece348864", "keypair dec dec_many"),
        ("gui80a", "keypair sign expand_key sign_expanded"),
        ("gui80a", "verify"),
        ("cfs12_4", "keypair sign"),
        ("tts31_16_16_8_16", "keypair sign"),
        ("ic3p31_18", "keypair verify"),
        ("multihfe31_10_4", "keypair dec"),
        ("gf2_12", "from_bytes mul sqrt"),
        ("p25519", "inv sqrt"),
    ],
)
def test_each_family(tmp_path, name, omit):
    check_without(tmp_path, name, omit.split(), targets=["avx2"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("mceliece348864 --omit keypar", 'Did you mean "keypair"'),
        ("aes_mixcolumns --omit apply", "Keep"),
        ("gf2_127 --only gf2_127_mul", 'Did you mean "mul"'),
        ("gf2_127 --only mul --omit mul", "in both"),
    ],
)
def test_bad_omissions(tmp_path, capsys, arguments, message):
    assert main(["gen", *arguments.split(), "-o", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
