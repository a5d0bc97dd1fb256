"""`berlekamp_massey` agrees with the plain algorithm on FLINT's elements, in any kind of field."""

import itertools
import random

import pytest
from fieldsmith import catalogue
from fieldsmith.algorithms.recurrences.elements import berlekamp_massey_kernel, work_bytes
from fieldsmith.choice import Chooser
from fieldsmith.families import family_of
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS

from support.arrays import ArrayChecks, GuardedArrays, InterpretedArrays
from support.building import cases, compile_as, generate_into, runs_here

ERROR_RANGE, ERROR_NO_RECURRENCE = -10, -11


def shortest_recurrence(sequence, field):
    """Massey's algorithm as he wrote it, with divisions, branches and no limit on the length."""
    room = len(sequence) + 1
    c = earlier = [field(1), *[field(0)] * room]
    length, gap, last = 0, 1, field(1)
    for n in range(len(sequence)):
        d = sum((c[i] * sequence[n - i] for i in range(length + 1)), field(0))
        shifted, old = [*[field(0)] * gap, *earlier], c
        c = [x - d / last * y for x, y in zip(c, shifted, strict=False)]
        if d != 0 and 2 * length <= n:
            length, earlier, last, gap = n + 1 - length, old, d, 0
        gap += 1
    return length, c


def sequences(checks, rng, degree):
    """Yields sequences of each length of recurrence, and some with runs of zeros."""
    zero = checks.reference.field(0)
    for length in sorted({0, degree // 2, degree, min(degree + 1, 2 * degree)}):
        taps, terms = checks.elements(rng, length), checks.elements(rng, length)
        while len(terms) < 2 * degree:
            recent = terms[len(terms) - length :]
            terms.append(sum((t * x for t, x in zip(taps, recent, strict=True)), zero))
        yield terms
        yield [x if i >= length and rng.random() < 0.6 else zero for i, x in enumerate(terms)]


def check(checks, call, sequence, refusal):
    field, degree = checks.reference.field, len(sequence) // 2
    length, connection = shortest_recurrence(sequence, field)
    if length > degree:
        length, connection = refusal, [field(0)] * (degree + 1)
    found = checks.array([field(1)] * (degree + 1))
    assert call(found, checks.array(sequence), degree) == length
    checks.expect(found, connection[: degree + 1], "connection")


def spec_text(keys, degree):
    return f"family = 'field'; {keys}; [roots]; degree = {degree}".replace("; ", "\n")


def interpreted(folder, keys, target):
    (folder / "s.toml").write_text(spec_text(keys, 4))
    family = family_of(catalogue.load(str(folder / "s.toml"), targets=[target]))
    field = family.representation.on_target(TARGETS[target], Chooser(family.spec, TARGETS[target]))
    kernel, (least, each) = berlekamp_massey_kernel(field), work_bytes(field)

    def call(found, sequence, degree):
        return run(kernel, found, sequence, bytearray(least + each * degree), degree)

    return ArrayChecks(InterpretedArrays(field), field.algebra), call


def test_every_short_sequence_of_bits(tmp_path):
    checks, call = interpreted(tmp_path, "characteristic = 2", "portable")
    bits = [checks.reference.field(bit) for bit in (0, 1)]
    for degree in range(4):
        for sequence in itertools.product(bits, repeat=2 * degree):
            check(checks, call, list(sequence), -1)


FIELDS = {
    "bytes": "order = '2^8'",
    "words": "order = '2^32'",
    "binary": "order = '2^131'",
    "tiny": "characteristic = 3",
    "short": "characteristic = 31; degree = 5",
    "half_word": "characteristic = '2^31 - 1'; degree = 3",
    "large": "characteristic = '2^255 - 19'",
    "amns": "characteristic_bits = 128; degree = 4",
}


@pytest.mark.parametrize(
    ("name", "target"), cases([(name, "neon") for name in FIELDS], [("tiny", "neon")])
)
def test_under_the_interpreter(tmp_path, name, target):
    (checks, call), rng = interpreted(tmp_path, FIELDS[name], target), random.Random(name)
    for sequence in sequences(checks, rng, 2):
        check(checks, call, sequence, -1)


@pytest.mark.parametrize("name", cases(FIELDS, []))
def test_compiled_between_guard_pages(tmp_path, name):
    rng, only = random.Random(name), ["berlekamp_massey", "from_bytes_many", "to_bytes_many"]
    most = rng.randrange(33, 80)
    folder = generate_into(tmp_path, spec_text(FIELDS[name], most), only=only)
    spec = catalogue.load(str(folder / "spec.toml"))
    for target in (t for t in spec.output.targets if t != "neon" and runs_here(t)):
        library = GuardedArrays(compile_as(folder, target, target != "portable", "-O1"))
        checks = ArrayChecks(library, spec.params.field)

        def call(*arguments, library=library):
            return library.call("berlekamp_massey", *arguments)

        for degree in (0, 1, rng.randrange(2, 9), rng.randrange(9, most), most):
            for sequence in sequences(checks, rng, degree):
                check(checks, call, sequence, ERROR_NO_RECURRENCE)
        assert call(0, 0, most + 1) == ERROR_RANGE
