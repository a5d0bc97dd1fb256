"""--single-file and --nist-names."""

import subprocess

import fieldsmith
import pytest

from support.building import STRICT, generate_into, make

KEM = 'family = "mceliece"\nm = 8\nn = 200\nt = 5'
SIGNATURE = 'family = "cfs"\nm = 10\nt = 4\ndelta = 2\nparallel = 1'
FIELD = (
    'family = "field"\ncharacteristic = 2\ndegree = 9\n[roots]\ndegree = 5\n[fft]\ncoefficients = 4'
)
PROGRAM = """
#include <stdlib.h>
#include "api.h"
static int draws;
int randombytes(uint8_t *out, size_t len)
{
    for (draws++; len--;)
        *out++ = (uint8_t)rand();
    return 0;
}
static uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES], a[999], b[999], c[999];
int main(void)
{
#ifdef CRYPTO_CIPHERTEXTBYTES
    return crypto_kem_keypair(pk, sk) || crypto_kem_enc(c, a, pk) || crypto_kem_dec(b, c, sk) ||
           memcmp(a, b, CRYPTO_BYTES) || draws < 2;
#else
    size_t size, opened;
    memcpy(a, "text", 4);
    return crypto_sign_keypair(pk, sk) || crypto_sign(a, &size, a, 4, sk) || !draws ||
           crypto_sign_open(b, &opened, a, size, pk) || opened != 4 || memcmp(b, "text", 4) ||
           !crypto_sign_open(c, &opened, a, size - 1, pk) ||
           !crypto_sign_open(c, &opened, a, 1, pk);
#endif
}
"""


@pytest.mark.parametrize(("spec", "cc"), [(KEM, "gcc"), (SIGNATURE, "clang")])
def test_one_file_and_two_headers_serve_a_program_written_for_pqclean(tmp_path, spec, cc):
    folder = generate_into(tmp_path / "out", spec, single_file=True, nist_names=True)
    assert not (folder / "src").exists()
    for name in ("sample.c", "sample.h", "api.h"):
        (folder / name).rename(tmp_path / name)
    (tmp_path / "main.c").write_text(PROGRAM)
    command = [cc, "-std=c11", *STRICT.split(), "-DSAMPLE_RANDOMBYTES", "main.c", "sample.c"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert subprocess.run(tmp_path / "a.out").returncode == 0


@pytest.mark.parametrize("spec", [FIELD, pytest.param("gui96", marks=pytest.mark.slow)])
def test_a_single_file_builds_by_its_makefile(tmp_path, spec):
    generate_into(tmp_path, spec, single_file=True, targets=["avx2"])
    assert "self-test passed" in make(tmp_path, "check", f"CFLAGS=-O0 {STRICT}")


def test_a_field_has_no_nist_names(tmp_path):
    with pytest.raises(fieldsmith.InputError, match="KEM or a signature"):
        generate_into(tmp_path, FIELD, nist_names=True)
