"""examples/x25519 gives the results of RFC 7748, with no branch or address on a secret."""

import ctypes
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from support.building import (
    BEYOND_VALGRIND,
    MODES,
    ROOT,
    cases,
    generate_into,
    output,
    require,
)
from support.machines import VALGRIND
from support.samples import Build, compile_library
from support.tracing import TRACED, compare_traces

EXAMPLE = ROOT / "examples/x25519"
SPEC = EXAMPLE / "curve25519.toml"
NINE = bytes([9, *[0] * 31])
# The scalar, the point and the result, from sections 5.2 and 6.1.
VECTORS = [
    (
        "a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4",
        "e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c",
        "c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552",
    ),
    (
        "4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d",
        "e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493",
        "95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957",
    ),
    (
        "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a",
        "de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f",
        "4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742",
    ),
]
AFTER_1000 = "684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51"


def generated(folder, target, **flags):
    only = [*tomllib.loads(SPEC.read_text())["output"]["only"], *flags.pop("also", [])]
    return generate_into(folder, SPEC, targets=[target], only=only, **flags)


@pytest.mark.parametrize(("target", "asm"), cases(MODES, [("vpclmul", True)]))
def test_the_vectors_of_the_rfc(tmp_path, target, asm):
    require(target)
    build = compile_library(generated(tmp_path, target), "cc", "-O1 -fPIC", f"ASM={int(asm)}")
    sources = EXAMPLE / "x25519.c", build.library
    output("cc", "-O1", "-shared", "-fPIC", "-I.", *sources, "-o", "x.so", cwd=tmp_path)
    library = ctypes.CDLL(str(tmp_path / "x.so"))

    def x25519(scalar, point):
        library.x25519(out := ctypes.create_string_buffer(32), scalar, point)
        return out.raw

    for scalar, point, result in VECTORS:
        assert x25519(bytes.fromhex(scalar), bytes.fromhex(point)).hex() == result
    scalar = point = NINE
    for _ in range(1000):
        scalar, point = x25519(scalar, point), scalar
    assert scalar.hex() == AFTER_1000
    assert x25519(scalar, (2**255 - 19 + 9).to_bytes(32, "little")) == x25519(scalar, NINE)
    assert x25519(scalar, bytes(32)) == bytes(32)


BUILDS = {"assembly": ("gcc", "-O1", 1), "gcc": ("gcc", "-O2", 0), "clang": ("clang", "-O3", 0)}


@pytest.mark.slow
@pytest.mark.parametrize("how", BUILDS)
@pytest.mark.parametrize("target", ["avx2", "vpclmul", "avx512"])
def test_no_step_of_x25519_depends_on_a_secret(tmp_path, target, how):
    (cc, level, asm), is_traced = BUILDS[how], target in BEYOND_VALGRIND
    if not is_traced and not shutil.which("valgrind"):
        pytest.skip("needs valgrind")
    generated(tmp_path, target, prefix="s", also=["ladder_step_many"])
    cflags = f"{level} {TRACED if is_traced else '-gdwarf-4 -DFIELDSMITH_VALGRIND'}"
    compile_library(tmp_path, cc, cflags, f"ASM={asm}")
    steps = shlex.quote(f'-DOWN_STEPS="{Path(__file__).with_name("x25519_steps.h")}"')
    build = Build(tmp_path, cc, f"{cflags} {steps}")
    if is_traced:
        assert compare_traces(build, target) is None
    else:
        done = build.contract("secrets", ["portable", target], VALGRIND)
        assert done.returncode == 0, done.stdout + done.stderr
