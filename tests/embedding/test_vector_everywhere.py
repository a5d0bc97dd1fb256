"""Classic McEliece's first published vector, in the builds where other libraries have failed it."""

import hashlib

import pytest

from support.building import output, require
from support.drbg import Drbg, nist_seed
from support.machines import MACHINES, cross_build
from support.samples import SANITISERS

NAME = "mceliece348864f"
PQCLEAN_DIGEST = "9b17b21becc1d3acf9df0a6d87875790259c075abeb50f97ea254c8d29395a41"
pytestmark = pytest.mark.slow


def assert_gives_the_vector(build, target, offsets=1, before=(), flags=()):
    draw = Drbg(nist_seed(0))
    (build.folder / "draws").write_bytes(draw(32) + b"".join(draw(256) for _ in range(40)))
    program = build.link("vector", "vector.c", *flags)
    assert output(*before, program, str(offsets), cwd=build.folder) == f"{target}\n"
    parts = {"pk": "public_key", "sk": "secret_key", "ct": "ciphertext", "ss": "shared_secret"}
    with open(build.folder / "made", "rb") as made:
        for _ in range(offsets):
            record = f"count = 0\nseed = {nist_seed(0).hex().upper()}\n"
            for key, size in parts.items():
                record += f"{key} = {made.read(build.manifest['sizes'][size]).hex().upper()}\n"
            assert hashlib.sha256(record.encode()).hexdigest() == PQCLEAN_DIGEST


@pytest.mark.parametrize(
    ("cc", "cflags", "asm", "target"),
    [
        ("gcc", "-O3 -flto", 1, "avx2"),
        ("gcc", "-O3 -flto", 0, "avx2"),
        ("gcc", "-O3 -flto", 0, "portable"),
        ("clang", "-O3 -flto", 0, "avx2"),
        ("gcc", SANITISERS, 0, "avx2"),
    ],
    ids=["lto-assembly", "lto-gcc", "lto-portable", "lto-clang", "sanitisers"],
)
def test_the_vector_at_every_offset(samples, cc, cflags, asm, target):
    require(target)
    build = samples.build(NAME, cc, cflags, f"ASM={asm}", f"MAX_TARGET={target}")
    assert_gives_the_vector(build, target, offsets=32)


@pytest.mark.parametrize("machine", MACHINES)
def test_the_vector_on_another_machine(samples, machine):
    build, qemu = cross_build(samples, NAME, machine)
    assert_gives_the_vector(build, MACHINES[machine][1], before=[qemu], flags=["-static"])
