"""`[ntt]` agrees with FLINT for any prime, extension, size and target, and refuses bad specs."""

import random

import flint
import pytest
from fieldsmith import InputError, catalogue
from fieldsmith.algorithms.ntt import ntt_kernel, radix_eight, transform
from fieldsmith.choice import Chooser
from fieldsmith.emit.call_graph import CallGraph
from fieldsmith.families import family_of
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS

from support.arrays import GuardedArrays
from support.building import cases, compile_as, generate_into, runs_here
from support.proving import library_of, prover_of, skip

ERROR_RANGE = -10
BABYBEAR, GOLDILOCKS = 2**31 - 2**27 + 1, 2**64 - 2**32 + 1
BLS12_381_SCALAR = 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001


def spec_text(p, degree, log_size, more=""):
    return (
        f"family = 'field'\ncharacteristic = '{p}'\ndegree = {degree}\n"
        f"[ntt]\nlog_size = {log_size}\n{more}"
    )


def load(folder, text, **flags):
    (folder / "s.toml").write_text(text)
    return catalogue.load(str(folder / "s.toml"), **flags)


def on_target(spec, target):
    family = family_of(spec)
    return family.representation.on_target(TARGETS[target], Chooser(family.spec, TARGETS[target]))


def random_columns(rng, p, degree, log_size):
    """Gives a polynomial for each coefficient of the elements. Half of its terms are extremes."""
    return [
        [rng.choice((0, p - 1, rng.randrange(p), rng.randrange(p))) for _ in range(1 << log_size)]
        for _ in range(degree)
    ]


def evaluated(columns, p, generator, log_size):
    w = pow(generator, (p - 1) >> log_size, p)
    points = [pow(w, int(f"{i:0{log_size}b}"[::-1], 2), p) for i in range(1 << log_size)]
    ring = flint.fmpz_mod_poly_ctx(p)
    return [list(map(int, ring(column).multipoint_evaluate(points))) for column in columns]


# The prime, the degree, the target, the greatest size and that of a leaf.
SHAPES = {
    "lanes": (BABYBEAR, 1, "avx2", 7, 5),
    "lanes_512": (BABYBEAR, 1, "avx512", 7, 6),
    "alone": (BABYBEAR, 1, "portable", 4, 2),
    "quartic": (BABYBEAR, 4, "avx2", 4, 3),
    "cubic": (BABYBEAR, 3, "neon", 4, 3),
    "quintic_512": (BABYBEAR, 5, "avx512", 5, 5),
    "sextic": (65537, 6, "avx2", 4, 3),
    "octic": (65537, 8, "sse2", 3, 1),
    "words": (GOLDILOCKS, 1, "avx2", 5, 4),
    "quadratic_words": (GOLDILOCKS, 2, "avx512", 5, 4),
    "passes": (GOLDILOCKS, 1, "avx2", 7, 6),
    "passes_above_leaves": (GOLDILOCKS, 1, "avx512", 10, 6),
    "quadratic_passes": (GOLDILOCKS, 2, "avx2", 8, 7),
    "cubic_passes": (GOLDILOCKS, 3, "avx512", 6, 6),
    "full_half_word": (2**32 - 2**20 + 1, 1, "neon", 5, 4),
    "short": (12289, 1, "avx2", 7, 6),
    "short_in_words": (7681, 1, "portable", 5, 4),
    "bytes": (97, 1, "ssse3", 5, 5),
    "short_extension": (257, 33, "avx2", 3, 2),
    "long_extension": (BABYBEAR, 9, "portable", 3, 2),
    "large": (BLS12_381_SCALAR, 1, "vpclmul", 3, 1),
    "large_in_groups": (BLS12_381_SCALAR, 1, "avx512", 5, 4),
    "one_level": (2**31 - 1, 1, "avx2", 1, 1),
}


@pytest.mark.parametrize("name", cases(SHAPES, ["cubic", "passes", "short_in_words", "large"]))
def test_every_size_under_the_interpreter_with_short_leaves(tmp_path, monkeypatch, name):
    p, degree, target, most, leaf = SHAPES[name]
    spec = load(tmp_path, spec_text(p, degree, most), targets=[target])
    field, rng, generator = on_target(spec, target), random.Random(name), spec.params.ntt.generator
    monkeypatch.setattr(transform, "_LEAF_BYTES", field.size << leaf)
    monkeypatch.setattr(radix_eight, "_LEAF_LEVELS", leaf)
    forward, inverse = (ntt_kernel(field, most, generator, undo, ERROR_RANGE) for undo in (0, 1))

    def encodings(held):
        out = bytearray(len(held) // field.size * field.encoded_size)
        run(field.operations.to_bytes_many, out, held, len(held) // field.size)
        return out

    for log_size in range(most + 1):
        columns = random_columns(rng, p, degree, log_size)
        a = bytearray(field.size << log_size)
        assert run(field.operations.from_bytes_many, a, encoded(columns, p), 1 << log_size) == 0
        assert run(forward, a, log_size | 7 << 32) == 0  # an `unsigned` leaves those bits open
        assert encodings(a) == encoded(evaluated(columns, p, generator, log_size), p), log_size
        assert run(inverse, a, log_size) == 0
        assert encodings(a) == encoded(columns, p), log_size
    assert (
        run(forward, bytearray(), most + 1) == run(inverse, bytearray(), 2**32 - 1) == ERROR_RANGE
    )


def encoded(columns, p):
    size = ((p - 1).bit_length() + 7) // 8
    return b"".join(c.to_bytes(size, "little") for row in zip(*columns, strict=True) for c in row)


@pytest.mark.parametrize("seed", cases(range(8), []))
def test_random_fields_compiled_between_guard_pages(tmp_path, seed):
    rng = random.Random(seed)
    bits, degrees = [
        ((20, 31), (1, 1)),
        ((33, 64), (1, 1)),
        ((32, 32), (2, 8)),
        ((13, 15), (1, 1)),
        ((40, 64), (2, 4)),
        ((65, 260), (1, 2)),
        ((12, 15), (2, 12)),
        ((24, 31), (2, 8)),
    ][seed]
    length, degree, p = rng.randint(*bits), rng.randint(*degrees), 1
    most = min(length - 4, 14 if degree == 1 and length <= 64 else 11)
    while not flint.fmpz(p).is_probable_prime():
        p = rng.randrange(2 ** (length - 1), 2**length) >> most << most | 1
    while pow(generator := rng.randrange(2, min(p, 2**63)), p // 2, p) == 1:
        pass
    only = ["ntt", "inverse_ntt", "from_bytes_many", "to_bytes_many"]
    text = spec_text(p, degree, most, f"generator = {generator}")
    targets = [t for t in ("portable", "sse2", "avx2", "avx512") if runs_here(t)]
    generate_into(tmp_path, text, only=only, targets=targets)
    sizes = sorted({0, most, *rng.sample(range(1, 8), 4), rng.randint(7, most)})
    given = {size: random_columns(rng, p, degree, size) for size in sizes}
    wanted = {size: encoded(evaluated(given[size], p, generator, size), p) for size in sizes}
    for target in targets:
        built = compile_as(tmp_path, target, asm=target != "portable" and rng.random() < 0.7)
        for log_size, columns in given.items():
            library, count = GuardedArrays(built, at_start=log_size % 3 == 2), 1 << log_size
            a, data = library.buffer(bytes(count * library.size)), encoded(columns, p)
            out = library.buffer(data)
            assert library.call("from_bytes_many", a, out, count) == 0
            for name, expected in (("ntt", wanted[log_size]), ("inverse_ntt", data)):
                assert library.call(name, a, log_size) == 0
                library.call("to_bytes_many", out, a, count)
                assert out == expected, (name, target, log_size)


@pytest.mark.parametrize(
    ("name", "target", "most"),
    [
        *((name, "portable", 40_000) for name in ("babybear", "koalabear", "goldilocks")),
        ("babybear_4", "portable", 40_000),
        ("goldilocks", "avx2", 64_000),
    ],
)
def test_the_shipped_sets_take_every_size_with_small_tables(name, target, most):
    spec = catalogue.load(name)
    p, (log_size, generator) = spec.params.field.characteristic, spec.params.ntt
    assert (p - 1) >> log_size & 1
    field = on_target(spec, target)
    entries = [ntt_kernel(field, log_size, generator, undo, -1) for undo in (0, 1)]
    kernels = CallGraph(entries, lambda kernel: kernel.callees).reached()
    tables = {buffer.table for kernel in kernels for buffer in kernel.locals if buffer.table}
    assert 0 < sum(len(table.data) for table in tables) < most


def library_in_passes(generator, degree, target):
    only = "[output]\nonly = ['ntt', 'inverse_ntt', 'from_bytes']"
    return library_of(spec_text(GOLDILOCKS, degree, 7, f"generator = {generator}\n{only}"), target)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("generator", "degree", "target"), [(7**3, 1, "avx2"), (7**5, 4, "avx2"), (7**7, 2, "avx512")]
)
def test_passes_are_proved_for_each_eighth_root_of_unity(generator, degree, target):
    prover = prover_of(library_in_passes(generator, degree, target))
    found = [prover.of_ir(target, name) for name in ("ntt", "inverse_ntt", "ntt_last_pass")]
    assert [(outcome.result, outcome.why) for outcome in found] == [("proved", "")] * 3


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ntt_pass", "ntt_last_pass", "inverse_ntt_first_pass"])
@pytest.mark.parametrize("lost", ["shl", "gt", "umulwide"])
def test_a_fault_in_a_pass_is_found(name, lost):
    prover = prover_of(library_in_passes(7**3, 1, "avx2"), **{name: skip(lost)})
    assert prover.of_ir("avx2", name).result == "wrong"


def test_the_default_generator_is_the_least_non_square(tmp_path):
    for p, least in ((BABYBEAR, 11), (GOLDILOCKS, 7), (3, 2), (7681, 13)):
        assert load(tmp_path, spec_text(p, 2, 1)).params.keys()["ntt"]["generator"] == least


@pytest.mark.parametrize(
    ("p", "log_size", "more", "message"),
    [
        (BABYBEAR, 28, "", r"ntt.log_size: 28 .* from 1 to 27 \(2\^log_size must divide p - 1\)"),
        (2**31 - 1, 2, "", "from 1 to 1 "),
        (2**251 + 17 * 2**192 + 1, 41, "", r"from 1 to 40\."),
        (BABYBEAR, 4, "generator = 5", "ntt.generator: 5 is a square .* such as 11"),
        (BABYBEAR, 4, "generator = 0", "0 is a square .* such as 11"),
        (BABYBEAR, 4, "generator = -1", "out of range.* such as 11"),
        (BABYBEAR, 4, "size = 16", "logarithm as log_size"),
        (2, 1, "", r"odd characteristic.*\[fft\]"),
    ],
)
def test_a_bad_table_is_refused_with_a_value_that_works(tmp_path, p, log_size, more, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, spec_text(p, 1, log_size, more))
