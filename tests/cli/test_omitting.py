"""--omit: the functions and their code leave the library, and the self-test stays whole."""

import json
import subprocess

import pytest
from fieldsmith.cli import main

from support.building import STRICT, generate_into, make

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
    check_without(tmp_path, FIELD, ["inv", "pow"], targets=["avx2"])
    assert main(["verify", str(tmp_path)]) == 0
    assert "inv" in kernels(tmp_path) and "pow" not in kernels(tmp_path)


def test_one_file_without_the_root_finder(tmp_path):
    check_without(tmp_path, FIELD, ["roots", "inv"], targets=["portable"], single_file=True)
    assert "src/portable/roots_count.c" not in (tmp_path / "sample.c").read_text()
    assert "src/portable/roots_count.c" in (tmp_path / "test/omitted.c").read_text()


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
    ("spec", "name", "message"),
    [("mceliece348864", "keypar", 'Did you mean "keypair"'), ("aes_mixcolumns", "apply", "Keep")],
)
def test_bad_omissions(tmp_path, capsys, spec, name, message):
    assert main(["gen", spec, "--omit", name, "-o", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
