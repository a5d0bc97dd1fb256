"""What every KEM and signature scheme promises an embedder: see contract.c for each check."""

import subprocess
from pathlib import Path

import pytest

from support.building import STRICT, generate_into, make, require

HERE = Path(__file__).parent
SMALL_MCELIECE = """
family = "mceliece"
m = 10
n = 1001
t = 13
semi_systematic = true
plaintext_confirmation = true
"""
SPECS = {
    "small_mceliece": SMALL_MCELIECE,
    "small_multi_hfe": 'family = "multi-hfe"\nq = 31\ndegree = 5\nh = 3',
    "small_cfs": 'family = "cfs"\nm = 10\nt = 4\ndelta = 2\nparallel = 2',
    "small_gemss": 'family = "gemss"\nn = 68\ndegree = 9\nminus = 4\nvinegar = 7\niterations = 3\n'
    "security_bits = 40\nmax_roots = 3",
    "small_rainbow": 'family = "rainbow"\nq = 31\nlayers = [9, 7, 6]',
    "small_3ic": 'family = "3ic"\nq = 31\ndegree = 7\nminus = 6',
    "small_cstar": 'family = "cstar"\nq = 16\ndegree = 15\nminus = 4',
}
SMALL = [*SPECS, "gui96r"]
BUILDS = [("avx2", True, "gcc", "-O2"), ("sse2", True, "gcc", "-O2")] + [
    (target, False, cc, level)
    for target in ("portable", "avx2")
    for cc in ("gcc", "clang")
    for level in ("-O0", "-O1", "-O2", "-O3", "-Os")
]


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


@pytest.fixture(scope="module")
def contract(tmp_path_factory):
    folders = {}

    def build(name, target, asm, cc, cflags):
        require(target)
        if (name, target) not in folders:
            folder, spec = tmp_path_factory.mktemp(name), SPECS.get(name, name)
            folders[name, target] = generate_into(folder, spec, prefix="s", targets=[target])
        folder = folders[name, target]
        (header,) = folder.glob("*.h")
        library = f"build/lib{header.stem}.a"
        hooks = f"CPPFLAGS=-DFIELDSMITH_VALGRIND -include {HERE / 'allocator.h'}"
        settings = (
            f"MAX_TARGET={target}",
            f"ASM={int(asm)}",
            f"CC={cc}",
            f"CFLAGS={cflags} {STRICT}",
        )
        make(folder, library, hooks, *settings)
        batch = 259 if "s_dec_many" in header.read_text() else 0
        defines = f'-DHEADER="{header}"', f"-DBATCH={batch}"
        command = [cc, *cflags.split(), *defines, HERE / "contract.c", library, "-pthread"]
        subprocess.run([*command, "-Wl,-z,now", "-o", "contract"], cwd=folder, check=True)

        def run(check, *before):
            return subprocess.run(
                [*before, folder / "contract", check], capture_output=True, text=True
            )

        return run

    return build


def assert_passed(result, target):
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"ran on {target}" in result.stdout


@pytest.mark.parametrize(
    ("name", "target", "asm", "cc", "cflags"),
    [
        ("small_mceliece", "avx2", True, "cc", "-O2"),
        ("small_mceliece", "portable", False, "clang", "-O0"),
        ("small_cfs", "avx2", True, "cc", "-O2"),
        ("gui96r", "avx2", True, "cc", "-O2"),
        slow("small_multi_hfe", "avx2", False, "clang", "-O0"),
        slow("small_cfs", "portable", False, "clang", "-O0"),
        slow("gui96r", "avx2", False, "clang", "-O0"),
        slow("small_mceliece", "avx2", False, "clang", "-O3"),
        slow("small_mceliece", "avx2", False, "gcc", "-O3 -flto -ffat-lto-objects"),
        slow("mceliece348864", "avx2", True, "cc", "-O2"),
        slow("mceliece6960119pcf", "avx2", False, "clang", "-O0"),
        slow("mceliece8192128f", "avx2", False, "gcc", "-O0"),
        slow("mceliece8192128f", "portable", False, "gcc", "-Os"),
        slow("small_3ic", "avx2", True, "cc", "-O2"),
        slow("small_cstar", "avx2", False, "clang", "-O0"),
        slow("small_rainbow", "avx2", True, "cc", "-O2"),
        slow("tts256_18_12_12", "avx2", False, "clang", "-O0"),
        slow("cfs12_4", "avx2", True, "cc", "-O2"),
        slow("cfs12_4", "avx2", False, "clang", "-O2"),
        slow("cfs12_4", "portable", False, "clang", "-O0"),
    ],
)
def test_stack_failures_and_placement(contract, name, target, asm, cc, cflags):
    run = contract(name, target, asm, cc, cflags)
    for check in ("stack", "failures", "placement"):
        assert_passed(run(check), target)


@pytest.mark.parametrize(
    ("name", "target", "asm", "cc", "cflags"),
    [
        ("small_mceliece", "avx2", True, "cc", "-O2"),
        ("small_cfs", "avx2", True, "cc", "-O2"),
        ("gui96r", "avx2", True, "cc", "-O2"),
        *(slow(name, *build) for name in SMALL for build in BUILDS),
        slow("mceliece348864f", "avx2", True, "cc", "-O2"),
        slow("cfs12_4", "avx2", True, "cc", "-O2"),
        slow("cfs12_4", "avx2", False, "clang", "-O2"),
        slow("cfs12_4", "portable", False, "clang", "-O0"),
    ],
)
def test_no_branch_or_address_depends_on_a_secret(contract, name, target, asm, cc, cflags):
    run = contract(name, target, asm, cc, cflags)
    valgrind = "valgrind", "-q", "--error-exitcode=9"
    assert_passed(run("once", *valgrind), target)
    assert run("leak", *valgrind).returncode == 9


@pytest.mark.slow
@pytest.mark.parametrize("target", ["portable", "avx2"])
def test_sanitisers_find_nothing(contract, target):
    flags = "-O1 -fsanitize=address,undefined -fno-sanitize-recover=all"
    assert_passed(contract("small_mceliece", target, False, "gcc", flags)("placement"), target)
