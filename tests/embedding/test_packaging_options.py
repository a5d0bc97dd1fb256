"""--single-file and --nist-names."""

import subprocess

import fieldsmith
import pytest

from support.building import STRICT, generate_into, make, output
from support.machines import tools
from support.samples import PROGRAMS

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
    folder = generate_into(
        tmp_path / "out", spec, single_file=True, nist_names=True, targets=["avx2"]
    )
    assert not (folder / "src").exists()
    for name in ("sample.c", "sample.h", "api.h"):
        (folder / name).rename(tmp_path / name)
    (tmp_path / "main.c").write_text(PROGRAM)
    command = [cc, "-std=c11", *STRICT.split(), "-DSAMPLE_RANDOMBYTES", "main.c", "sample.c"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert subprocess.run(tmp_path / "a.out").returncode == 0


NAMESPACED = """
#include <stdlib.h>
#include "kem/api.h"
#include "sign/api.h"
/* As a binding that never sees our header declares it. */
int PQCLEAN_K_CLEAN_crypto_kem_dec(uint8_t *, const uint8_t *, const uint8_t *);
#define K(name) PQCLEAN_K_CLEAN_##name
#define S(name) PQCLEAN_S_CLEAN_##name
static int draws;
int PQCLEAN_randombytes(uint8_t *out, size_t len)
{
    for (draws++; len--;)
        *out++ = (uint8_t)rand();
    return 0;
}
int main(void)
{
    static uint8_t pk[K(CRYPTO_PUBLICKEYBYTES)], sk[K(CRYPTO_SECRETKEYBYTES)];
    static uint8_t ct[K(CRYPTO_CIPHERTEXTBYTES)], a[K(CRYPTO_BYTES)], b[K(CRYPTO_BYTES)];
    static uint8_t vk[S(CRYPTO_PUBLICKEYBYTES)], key[S(CRYPTO_SECRETKEYBYTES)];
    static uint8_t sm[S(CRYPTO_BYTES) + 4];
    size_t size, opened;
    if (K(crypto_kem_keypair)(pk, sk) || K(crypto_kem_enc)(ct, a, pk) || draws < 2 ||
        K(crypto_kem_dec)(b, ct, sk) || memcmp(a, b, sizeof a) || CRYPTO_BYTES != sizeof a)
        return 1;
    draws = 0;
    return S(crypto_sign_keypair)(vk, key) || !draws || strcmp(S(CRYPTO_ALGNAME), "sample") ||
           S(crypto_sign_signature)(sm, &size, a, 4, key) || size != S(CRYPTO_BYTES) ||
           S(crypto_sign_verify)(sm, size, a, 4, vk) ||
           !S(crypto_sign_verify)(sm, size, a, 3, vk) ||
           S(crypto_sign)(sm, &size, a, 4, key) || size != sizeof sm ||
           S(crypto_sign_open)(sm, &opened, sm, size, vk) || opened != 4 || memcmp(sm, a, 4);
}
"""


def test_two_sets_link_under_pqclean_s_own_names(tmp_path):
    for folder, spec in (("kem", KEM), ("sign", SIGNATURE)):
        prefix = f"PQCLEAN_{folder[0].upper()}_CLEAN"
        generate_into(tmp_path / folder, spec, prefix=prefix, nist_names=True, targets=["portable"])
        hooks = f"CPPFLAGS=-D{prefix}_RANDOMBYTES -Drandombytes=PQCLEAN_randombytes"
        make(tmp_path / folder, hooks, f"CFLAGS={STRICT}")
    (tmp_path / "main.c").write_text(NAMESPACED)
    libraries = [f"{folder}/build/libsample.a" for folder in ("kem", "sign")]
    output("cc", "-std=c99", *STRICT.split(), "main.c", *libraries, cwd=tmp_path)
    assert output(tmp_path / "a.out") == ""
    for alone in ("c++ -std=c++11 -x c++ sign/api.h", "cc -ffreestanding sign/src/runtime/nist.c"):
        output(*f"{alone} -fsyntax-only {STRICT}".split(), cwd=tmp_path)


# PQClean's test programs make the plain names into macros for those with the prefix.
AS_PQCLEAN = """
#include <stdio.h>
#include "api.h"
#define GLUE(space, name) space##_##name
#define WITHIN(space, name) GLUE(space, name)
#define CRYPTO_ALGNAME WITHIN(PQCLEAN_NAMESPACE, CRYPTO_ALGNAME)
#define CRYPTO_PUBLICKEYBYTES WITHIN(PQCLEAN_NAMESPACE, CRYPTO_PUBLICKEYBYTES)
#define CRYPTO_SECRETKEYBYTES WITHIN(PQCLEAN_NAMESPACE, CRYPTO_SECRETKEYBYTES)
#define CRYPTO_CIPHERTEXTBYTES WITHIN(PQCLEAN_NAMESPACE, CRYPTO_CIPHERTEXTBYTES)
#define CRYPTO_BYTES WITHIN(PQCLEAN_NAMESPACE, CRYPTO_BYTES)
#define crypto_kem_keypair WITHIN(PQCLEAN_NAMESPACE, crypto_kem_keypair)
int main(void)
{
    static uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES];
    return crypto_kem_keypair(pk, sk) || puts(CRYPTO_ALGNAME) < 0;
}
"""


def test_pqclean_s_programs_may_define_the_plain_names(tmp_path):
    prefix = "PQCLEAN_K_CLEAN"
    flags = {"nist_names": True, "single_file": True, "targets": ["portable"]}
    generate_into(tmp_path, KEM, prefix=prefix, **flags)
    (tmp_path / "main.c").write_text(AS_PQCLEAN)
    warnings = f"{STRICT} -Wundef -Wshadow -Wmissing-prototypes".split()
    output("cc", *warnings, f"-DPQCLEAN_NAMESPACE={prefix}", "main.c", "sample.c", cwd=tmp_path)
    assert output(tmp_path / "a.out") == "Classic McEliece 2005\n"
    (tmp_path / "plain.c").write_text('#include "api.h"\nCRYPTO_ALGNAME\n')
    assert output("cc", "-E", "plain.c", cwd=tmp_path).split()[-1] == '"sample"'


# NIST's rng.h has this guard and declaration, and its programs have lengths of the same type.
NIST_RNG = "#define rng_h\nint randombytes(unsigned char *x, unsigned long long xlen);\n"


@pytest.mark.parametrize(
    ("spec", "defines", "machine"),
    [
        (KEM, "", "x86_64"),
        (SIGNATURE, "-DSAMPLE_NIST_TYPES", "i686"),
        pytest.param(SIGNATURE, "-DSAMPLE_NIST_TYPES", "x86_64", marks=pytest.mark.slow),
    ],
    ids=["kem", "signature-32", "signature-64"],
)
def test_nist_s_programs_have_their_own_types(tmp_path, spec, defines, machine):
    cc, *qemu = tools(machine) if machine == "i686" else ("cc",)
    generate_into(tmp_path, spec, single_file=True, nist_names=True, targets=["portable"])
    (tmp_path / "main.c").write_text(NIST_RNG + PROGRAM.replace("size_t", "unsigned long long"))
    flags = f"-static {STRICT} -DSAMPLE_RANDOMBYTES {defines}".split()
    output(cc, *flags, "main.c", "sample.c", cwd=tmp_path)
    assert output(*qemu, tmp_path / "a.out") == ""


@pytest.mark.parametrize("spec", [FIELD, pytest.param("gui96", marks=pytest.mark.slow)])
def test_a_single_file_builds_by_its_makefile(tmp_path, spec):
    generate_into(tmp_path, spec, single_file=True, targets=["avx2"])
    assert "self-test passed" in make(tmp_path, "check", f"CFLAGS=-O0 {STRICT}")


def test_a_single_file_takes_the_embedder_s_allocator(tmp_path):
    generate_into(tmp_path, KEM, prefix="s", single_file=True, targets=["portable"])
    output("cc", "-c", "-include", PROGRAMS / "allocator.h", "sample.c", cwd=tmp_path)
    called = set(output("nm", "-u", tmp_path / "sample.o").split())
    assert {"test_alloc", "test_free"} <= called and not {"malloc", "free"} & called


def test_a_field_has_no_nist_names(tmp_path):
    with pytest.raises(fieldsmith.InputError, match="KEM or a signature"):
        generate_into(tmp_path, FIELD, nist_names=True)
