"""What every set promises an embedder: see programs/contract.c for each check."""

import ctypes
import re

import pytest

from support.building import Built, cases, output, require_sanitisers, runs_here
from support.kem import Kem
from support.samples import PROGRAMS, SAMPLES, SANITISERS, SCHEMES, X86, compile_library

QUICK = ["mceliece", "cfs", "gui", "rainbow", "roots", "linear_map"]


def runnable(build, highest=X86[-1]):
    wanted = X86[: X86.index(highest) + 1]
    return [t for t in wanted if t in build.manifest["targets"]]


def assert_keeps(samples, name, build, *checks, **options):
    for check in checks:
        targets = runnable(build)
        # Sanitisers need an operating system. Drivers handle failures, alike on all targets.
        if check == "failures" or SANITISERS in " ".join(build.compiler):
            targets = list(filter(runs_here, targets))
        samples.assert_passed(name, build.contract(check, targets, **options), targets)


@pytest.mark.parametrize("name", cases([*SAMPLES, "mceliece348864f", "cfs12_4", "gui96r"], QUICK))
def test_stack_failures_and_placement_with_the_assembly(samples, name):
    assert_keeps(samples, name, samples.usual(name), "stack", "failures", "placement")


@pytest.mark.parametrize(
    ("name", "cc", "cflags"),
    cases(
        [
            *((name, "clang", "-O0") for name in SAMPLES),
            *((name, "clang", "-O3") for name in SCHEMES),
            ("mceliece", "gcc", "-O3 -flto"),
            ("mceliece6960119pcf", "clang", "-O0"),
            ("mceliece8192128f", "gcc", "-O0"),
            ("mceliece8192128f", "gcc", "-Os"),
            ("tts256_18_12_12", "clang", "-O0"),
            ("cfs12_4", "clang", "-O0"),
            ("gui96r", "clang", "-O0"),
        ],
        [("mceliece", "clang", "-O0")],
    ),
)
def test_stack_and_failures_with_the_c(samples, name, cc, cflags):
    flags = f"{cflags} -DFIELDSMITH_VALGRIND"
    build = samples.build(name, cc, flags, "ASM=0", "MAX_TARGET=avx2", joined=True)
    targets = runnable(build, "avx2")
    for check in ("stack", "failures"):
        samples.assert_passed(name, build.contract(check, targets), targets)


@pytest.mark.parametrize(
    ("name", "cc"),
    cases(
        [*((name, "gcc") for name in SAMPLES), ("mceliece", "clang"), ("roots", "clang")],
        [("linear_map", "gcc")],
    ),
)
def test_sanitisers_find_nothing_at_any_offset(samples, name, cc):
    require_sanitisers(cc)
    build = samples.build(name, cc, SANITISERS, "ASM=0", joined=True)
    assert_keeps(samples, name, build, "placement")


@pytest.mark.parametrize("name", cases(SCHEMES, [name for name in QUICK if name in SCHEMES]))
def test_a_seed_gives_the_keys_that_an_rng_would(samples, name):
    assert_keeps(samples, name, samples.usual(name), "seed")


def with_canaries(build, folder):
    symbols = [k["symbol"] for k in build.manifest["kernels"] if k["file"].endswith(".asm")]
    lines = [f'%include "{PROGRAMS / "canaries.inc"}"', *(f"guard {name}" for name in symbols)]
    (folder / "guards.asm").write_text("\n".join(lines))
    output("nasm", "-f", "elf64", "guards.asm", cwd=folder)
    wraps = (f"-Wl,--wrap={name}" for name in symbols)
    return {"program": "canaries", "extra": (folder / "guards.o", *wraps)}


@pytest.mark.parametrize("name", cases([*SAMPLES, "mceliece348864f"], QUICK))
def test_assembly_keeps_the_callee_saved_registers(samples, tmp_path, name):
    build = samples.usual(name)
    assert_keeps(samples, name, build, "once", **with_canaries(build, tmp_path))


def test_the_canaries_show_a_changed_register(samples, tmp_path):
    folder = samples.copy("linear_map", tmp_path / "set")
    kernel = folder / "src/avx2/apply.asm"
    kernel.write_text(kernel.read_text().replace("    ret\n", "    inc r15\n    ret\n"))
    build = compile_library(folder, "gcc", "-O0")
    assert build.contract("once", ["avx2"], **with_canaries(build, tmp_path)).returncode == 7


def test_a_mceliece_key_pair_comes_back_from_the_start_of_its_secret_key(samples):
    build = samples.usual("mceliece")
    library = build.link("transcript.so", "transcript.c", "-shared", "-fPIC")
    kem = Kem(Built(build.folder, ctypes.CDLL(library)))
    status, pk, sk = kem.keypair(None)
    assert status == 0
    assert kem.keypair(lambda length: sk[:length]) == (0, pk, sk)


def test_the_mceliece_header_names_its_round_and_variant(samples):
    text = re.sub(r"[\s*]+", " ", samples.usual("mceliece").header.read_text())
    assert re.search("round 4 .* semi-systematic keys and with plaintext confirmation", text)
