"""P_roots_of_degree gives FLINT's roots, and so does the algorithm that `verify` compares it to."""

import itertools
import json

import flint
import pytest
from fieldsmith.algorithms.roots.constant_time import finder
from fieldsmith.audit.proof.lockstep.lists import ElementList, ListVariable
from fieldsmith.audit.proof.lockstep.root_reference import STEPS, RootWork, StepResults, all_roots
from roots_oracle import FASTEST, Oracle, field_spec

from support.building import MODES, cases, compile_as, generate_into
from support.proving import kernel_of, library_of

ONLY = ["roots_of_degree", "from_bytes", "to_bytes", "from_uint"]
TINY = [(2, 1, 6), (2, 2, 4), (3, 1, 5), (5, 1, 3), (3, 2, 2), (2, 3, 1)]


def build(folder, p, n, degree, target="portable", asm=False, **tuning):
    generate_into(folder, field_spec(p, n, degree, **tuning), targets=[target], only=ONLY)
    return Oracle(compile_as(folder, target, asm, cflags="-O1"))


def check_variety(oracle):
    def check(f):
        degree = oracle.random.randint(max(f.degree(), 0), oracle.degree)
        oracle.check_in_constant_time(f, degree)

    oracle.check = check
    oracle.check_variety(repeats=1)
    a = oracle.element()
    check(oracle.with_roots([a.frobenius(i) for i in range(min(oracle.n, oracle.degree))]))


def every_polynomial(field, degree):
    p, n = int(field.prime()), field.degree()
    elements = [field(list(digits)) for digits in itertools.product(range(p), repeat=n)]
    return map(list, itertools.product(elements, repeat=degree + 1))


@pytest.mark.slow
@pytest.mark.parametrize(("p", "n", "degree"), TINY)
def test_every_polynomial_over_a_tiny_field(tmp_path, p, n, degree):
    oracle = build(tmp_path, p, n, degree)
    for f in map(oracle.ring, every_polynomial(oracle.field, degree)):
        for given in {max(f.degree(), 0), degree}:
            oracle.check_in_constant_time(f, given)


@pytest.mark.slow
@pytest.mark.parametrize(("target", "asm"), MODES)
def test_every_target(tmp_path, target, asm):
    check_variety(build(tmp_path, 2, 16, 37, target, asm))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("p", "n", "degree", "tuning"),
    [
        (2, 233, 5, {}),
        (3, 9, 8, {}),
        (83, 1, 90, {}),
        (2**31 - 2**27 + 1, 4, 7, {}),
        (2**255 - 19, 1, 5, {}),
        (2**89 - 1, 2, 4, dict(representation="amns")),
    ],
    ids=lambda value: str(value)[:8],
)
def test_each_representation(tmp_path, p, n, degree, tuning):
    check_variety(build(tmp_path, p, n, degree, FASTEST, **tuning))


@pytest.mark.slow
def test_roots_that_no_test_tells_apart_give_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(finder, "_CHARACTERS", 4)
    oracle = build(tmp_path, 101, 1, 4)
    shifts = kernel_of(library_of(field_spec(101, 1, 1), "portable"), "portable", "all_roots_find")
    (table,) = (one.table for one in shifts.locals if one.name == "roots_shifts")
    outcomes = set()
    for count in (2, 3, 4) * 50:
        roots = sorted(oracle.random.sample(range(101), count))
        answers = {tuple(pow(root + c, 50, 101) == 1 for c in table.data) for root in roots}
        result, found = oracle.call(oracle.with_roots(list(map(oracle.field, roots))), 4)
        assert (result, found[:count]) == (count, roots) or (result == -12 and len(answers) < count)
        outcomes.add(result)
    assert outcomes == {-12, 2, 3, 4}


def test_nothing_is_declassified_or_kept_of_the_other_finder():
    text = field_spec(31, 1, 4) + '[output]\nonly = ["roots_of_degree"]'
    files = library_of(text, "portable").files()
    kernels = json.loads(files["manifest.json"])["kernels"]
    assert all(kernel["constant_time"] and not kernel["declassified"] for kernel in kernels)
    sources = [data for path, data in files.items() if path.startswith("src/portable/")]
    assert sources and not any(b"declassify" in data for data in sources)


class KnownEntries(dict):
    def read(self):
        return self.copy().__getitem__

    def write(self, start, values):
        for i in range(values.length):
            self[start + i] = values[i]
            if self[start + i] is None:
                del self[start + i]


def variable(length, first=()):
    return ListVariable(KnownEntries(enumerate(first)), 0, length)


def listed(values):
    return [values[i] for i in range(values.length)]


class FlintMachine:
    """It runs the reference, for a field whose coefficients take a bit or a byte."""

    def __init__(self, p, n):
        self.field, self.bits = flint.fq_default_ctx(p, n), 1 if p == 2 else 8
        self.zero, self.one = self.field.zero(), self.field.one()

    def encoding(self, a):
        return sum(int(digit) << i * self.bits for i, digit in enumerate(a.to_list()))

    def decoded(self, encodings):
        places = range(0, self.field.degree() * self.bits, self.bits)
        numbers = (int.from_bytes(encoding, "little") for encoding in encodings)
        elements = [self.field([(x >> at) % 2**self.bits for at in places]) for x in numbers]
        return ElementList(len(elements), elements.__getitem__)

    def inverse(self, a):
        return a if a.is_zero() else a.inverse()

    def is_zero(self, a):
        return a.is_zero()

    def exceeds(self, a, b):
        return self.encoding(a) > self.encoding(b)

    def dot(self, a, b):
        return sum(listed(a * b), self.zero)

    def has_bit(self, bits, i):
        return bits[i] == 1

    def keep(self, name, value):
        return value

    def at_run_time(self, count):
        return count

    def loop(self, trips, state=(), words=()):
        return range(trips)

    def fill(self, *assignments, downwards=False):
        for target, values, _ in assignments:
            target[:] = values

    def step(self, name, degree, width, inputs):
        arguments = STEPS[name].arguments(degree, width)
        places = [variable(one.room, listed(x)) for one, x in zip(arguments, inputs, strict=True)]
        flag = STEPS[name].rule(self, degree, width, *places)
        return StepResults([x[: one.gives] for x, one in zip(places, arguments, strict=True)], flag)

    def all_roots(self, contract, f):
        d, w = len(f) - 1, contract.tests
        roots, work = variable(d), RootWork(*map(variable, (d + 1, d, 2 * d, w, 2 * d * w)))
        result = all_roots(self, contract, roots, variable(d + 1, f), work)
        return listed(roots), result


@pytest.mark.parametrize(("p", "n", "degree"), cases(TINY, [(2, 1, 6)]))
def test_the_reference_on_every_polynomial_over_a_tiny_field(p, n, degree):
    text = field_spec(p, n, 1) + '[output]\nonly = ["roots_of_degree"]'
    contract = (
        library_of(text, "portable").parts["portable"].units["all_roots_find"].source.contract
    )
    a = FlintMachine(p, n)
    ring = flint.fq_default_poly_ctx(a.field)
    for f in itertools.chain(*(every_polynomial(a.field, d) for d in range(degree + 1))):
        roots = [] if ring(f).is_zero() else [root for root, _ in ring(f).roots()]
        written = sorted(roots, key=a.encoding) + [a.zero] * (len(f) - 1 - len(roots))
        assert a.all_roots(contract, f) == (written, -4 if ring(f).is_zero() else len(roots)), f
