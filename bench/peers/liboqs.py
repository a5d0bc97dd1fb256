"""The AVX2 code of UOV and MAYO in liboqs 0.13, from the crate oqs-sys, compiled for this CPU.

That is round 2, and no package has round 3. So a copy of the sources gets the new dimensions, and
MAYO also its exponents and its linear term, which is in plain C. The harness checks the bytes.
"""

import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from generator import catalogue
from generator.families.mayo.family import Mayo
from generator.progress import Progress

from ..shell import BenchError, run
from . import crates
from .cache import Peer, cached

CRATE, VERSION = "oqs-sys", "0.11.0"
CFLAGS = "-O3", "-march=native", "-DNDEBUG"
_SOURCES = Path("vendor") / CRATE / "liboqs"
_UOV_DIMENSIONS = {
    r"(_PUB_N +)112": r"\g<1>119",
    r"(_PUB_M +)44": r"\g<1>45",
    r"(_PUB_N +)184": r"\g<1>193",
    r"(_PUB_N +)244": r"\g<1>259",
    r"(define _MAX_N +)256": r"\g<1>288",
    r"(define MAX_V +)\(148\)": r"\1(168)",
}
_UOV_SETS = {"Is": "16_160_64", "Ip": "256_112_44", "III": "256_184_72", "V": "256_244_96"}

_TARGET = """
static void target(unsigned char *t, uint64_t *lambda, const unsigned char *in) {
    enum { BLOCKS = (N_MAX * M_BYTES_MAX + 15) / 16 };
    unsigned char x[M_BYTES_MAX + 32], b[BLOCKS][16];
    shake256(x, sizeof x, in, DIGEST_BYTES_MAX + SALT_BYTES_MAX);
    memcpy(t, x, M_BYTES_MAX);
    for (int i = 0; i < BLOCKS; i++) {
        memcpy(b[i], x + M_BYTES_MAX + 16, 16);
        b[i][14] ^= i >> 8, b[i][15] ^= i;
    }
    OQS_AES128_ECB_enc(b[0], sizeof b, x + M_BYTES_MAX, (unsigned char *)lambda);
    unpack_m_vecs((unsigned char *)lambda, lambda, N_MAX, M_MAX);
}
"""
_VERIFIER_TERM = """
    for (int i = 0; i < K_MAX; i++) {
        uint64_t bins[16 * LIMBS] = {0}, sum[LIMBS];
        for (int r = 0; r < N_MAX; r++)
            m_vec_add(LIMBS, lambda + r * LIMBS, bins + s[i * N_MAX + r] * LIMBS);
        m_vec_multiply_bins(LIMBS, bins, sum);
        m_vec_add(LIMBS, sum, SPS + i * K_MAX * LIMBS);
    }"""
_SIGNER_TERM = """
    for (int j = 0; j < O_MAX; j++)
        m_vec_add(LIMBS, lambda + (V_MAX + j) * LIMBS, Mtmp + j * LIMBS);
    for (int r = 0; r < V_MAX; r++) {
        for (int j = 0; j < O_MAX; j++)
            m_vec_mul_add(LIMBS, lambda + r * LIMBS, sk.O[r * O_MAX + j], Mtmp + j * LIMBS);
        for (int i = 0; i < K_MAX; i++)
            m_vec_mul_add(LIMBS, lambda + r * LIMBS, Vdec[i * V_MAX + r],
                          (uint64_t *)A + i * K_MAX * LIMBS);
    }"""


def _edit(path: Path, edits: dict[str, str], once: bool = False) -> None:
    text = path.read_text()
    for pattern, new in edits.items():
        text, count = re.subn(pattern, new, text, flags=re.DOTALL)
        if once and count != 1:
            raise BenchError(f"{path} has {count} matches of {pattern}, where one was expected")
    path.write_text(text)


def _update_uov(folder: Path) -> None:
    for name in ("params.h", "ov_publicmap.c", "parallel_matrix_op.c"):
        _edit(folder / name, _UOV_DIMENSIONS)


def _update_mayo(digit: str, folder: Path) -> None:
    family = Mayo(catalogue.load(f"mayo{digit}"), Progress())
    p, s, sizes = family.params, family.shape, family.sizes()
    lengths = {"m": s.entry, "O": s.oil, "v": s.packed(s.v), "r": s.packed(s.k * s.o)}
    lengths |= {"P1": s.p1, "P2": s.p2, "P3": s.p3}
    lengths |= {"cpk": sizes["public_key"], "sig": sizes["signature"]}
    macros: dict[str, object] = {f"{key}_bytes": value for key, value in lengths.items()}
    macros |= {"n": s.n, "m": s.m, "o": s.o, "k": s.k, "f_tail": f"{{{str(p.modulus)[1:-1]}}}"}
    defines = {rf"(#define MAYO_{digit}_{key}) [^\n]*": rf"\1 {x}" for key, x in macros.items()}
    _edit(folder / "mayo.h", defines)
    api = {"PUBLICKEYBYTES": sizes["public_key"], "BYTES": sizes["signature"]}
    _edit(
        folder / "api.h", {rf"(#define CRYPTO_{key}) [^\n]*": rf"\1 {x}" for key, x in api.items()}
    )

    pairs = sorted((p.exponents[i][j], f"{{{i}, {j}}}") for i in range(s.k) for j in range(i, s.k))
    table = (
        f"#define LIMBS M_VEC_LIMBS_MAX\n#define PAIRS {len(pairs)}\n"
        f"static const unsigned char pair[][2] = {{{', '.join(pair for _, pair in pairs)}}};\n"
    )
    body, room = "{ { int i = pair[e][0], j = pair[e][1];", "uint64_t lambda[N_MAX * LIMBS + 2];"
    downwards = r"for \(int i = PARAM_k\(p\) - 1; i >= 0 ; i--\) \{\s*for \(int j = i;[^{]*\{"
    upwards = r"for \(int i = 0; i <= PARAM_k\(p\) - 1; \+\+i\) \{\s*for \(int j = PARAM_k[^{]*\{"
    edits = {
        r"(?=static void compute_rhs)": table,
        downwards: f"for (int e = PAIRS - 1; e >= 0; e--) {body}",
        upwards: f"for (int e = 0; e < PAIRS; e++) {body}",
        r"(static void eval_public_map[^)]*)\)": _TARGET + r"\1, const uint64_t *lambda)",
        r"(m_calculate_PS_SPS\(p, P1, P2, P3, s, SPS\);)": r"\1" + _VERIFIER_TERM,
        r"shake256\((tenc), [^;]*;": rf"{room} target(\1, lambda, tmp);",
        r"shake256\((tEnc), [^;]*;": rf"{room} target(\1, lambda, tmp);",
        r"(eval_public_map\(p, s, P1, P2, P3, y)\)": r"\1, lambda)",
        r"(compute_M_and_VPV\(p, [^;]*;)": r"\1" + _SIGNER_TERM,
    }
    _edit(folder / "mayo.c", edits, once=True)


def _build_common(folder: Path) -> str:
    """Builds the library's AES, Keccak and randomness. It insists on one scheme as well."""
    crates.unpack(CRATE, VERSION, folder)
    options = (
        *("CMAKE_BUILD_TYPE=Release", "CMAKE_POSITION_INDEPENDENT_CODE=ON"),
        *("OQS_BUILD_ONLY_LIB=ON", "OQS_DIST_BUILD=OFF", "OQS_USE_OPENSSL=OFF"),
        "OQS_MINIMAL_BUILD=SIG_mayo_2",
    )
    run("cmake", "-S", _SOURCES, "-B", "common", *(f"-D{one}" for one in options), cwd=folder)
    run("cmake", "--build", "common", "--target", "oqs", cwd=folder)
    return f"0.13.0 from {CRATE} {VERSION}, edited to round 3"


def _peer(scheme: str, update: Callable[[Path], None], *macros: str) -> Peer:
    root, version = cached("liboqs", _build_common)
    sources = root / _SOURCES / "src"
    includes = ".", root / "common/include", sources / "common/pqclean_shims"

    def build(folder: Path) -> str:
        shutil.copytree(sources / "sig" / scheme, folder, dirs_exist_ok=True)
        update(folder)
        flags = *CFLAGS, *(f"-I{path}" for path in includes), *(f"-D{name}" for name in macros)
        run("cc", *flags, "-c", *sorted(folder.glob("*.c")), cwd=folder)
        run("ar", "rcs", "libscheme.a", *sorted(folder.glob("*.o")), cwd=folder)
        return version

    folder, _ = cached(f"liboqs-{Path(scheme).name}", build)
    return Peer(
        "liboqs", version, (f"{folder}/libscheme.a", f"{root}/common/lib/liboqs.a", "-lpthread")
    )


def uov(size: str) -> Peer:
    """`size` is Is, Ip, III or V. The public key is short, and the secret key long."""
    macros = "_OV_PKC", "_UTILS_OQS_", "_BLAS_AVX2_", "_MUL_WITH_MULTAB_"
    return _peer(f"uov/pqov_ov_{size}_pkc_avx2", _update_uov, f"_OV{_UOV_SETS[size]}", *macros)


def mayo(digit: str) -> Peer:
    macros = "MAYO_BUILD_TYPE_AVX2", "MAYO_AVX", "HAVE_RANDOMBYTES_NORETVAL"
    update = partial(_update_mayo, digit)
    return _peer(f"mayo/pqmayo_mayo-{digit}_avx2", update, f"MAYO_VARIANT=MAYO_{digit}", *macros)
