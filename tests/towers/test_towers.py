"""Towers of every kind agree with a plain model, by each method and on each target."""

import random

import fieldsmith
import pytest
from fieldsmith import catalogue
from fieldsmith.choice import Chooser
from fieldsmith.families import family_of
from fieldsmith.targets import TARGETS
from tower_model import Model, TowerChecks, random_tower

from support.arrays import GuardedArrays, InterpretedArrays
from support.building import cases, compile_as, generate_into, runs_here, self_test
from support.large_fields import random_prime

M31, P127 = 2**31 - 1, 2**127 - 1
BLS = catalogue.load("bls12_381").params.field.characteristic
BN = catalogue.load("bn254").params.field.characteristic


def pairing_tower(p, constant):
    zero = (0, 0)
    cubic, quadratic = [(p - constant, p - 1), zero, zero], [(0, 0, p - 1, 0, 0, 0), zero * 3]
    return Model(p, [[(1,), (0,)], cubic, quadratic])


def wiedemann(levels):
    """Each modulus is y^2 + y t + 1, for the variable t before it."""
    moduli = [[(1,), (1,)]]
    for size in (2**level for level in range(1, levels)):
        moduli.append([tuple(int(i == at) for i in range(size)) for at in (0, size // 2)])
    return Model(2, moduli)


QM31 = Model(M31, [[(1,), (0,)], [(M31 - 2, M31 - 1), (0, 0)]])
LEVELS = {"product": "levels"}
# How to make the tower, the target, and the tuning.
METHODS = {
    "bits": (lambda: random_tower(2, (3, 2, 2), 1), "avx2", {}),
    "bits by tiles": (lambda: wiedemann(5), "gfni", {}),
    "bits after Montgomery": (lambda: wiedemann(6), "avx2", {"reduction": "montgomery"}),
    "bytes": (lambda: random_tower(31, (3, 3), 1), "avx2", {}),
    "short digits": (lambda: random_tower(3329, (2, 2), 1), "portable", {}),
    "bits by levels": (lambda: random_tower(2, (3, 3, 2), 1), "avx2", LEVELS),
    "three parts of bits": (lambda: random_tower(2, (5, 3), 1), "portable", LEVELS),
    "parts across words": (lambda: random_tower(2, (3, 2, 2, 2, 3), 1), "vpclmul", LEVELS),
    "parts after Montgomery": (lambda: wiedemann(7), "gfni", LEVELS | {"reduction": "montgomery"}),
    "bytes by levels": (lambda: random_tower(31, (3, 2, 2), 1), "avx2", LEVELS),
    "three parts of digits": (lambda: random_tower(3329, (2, 3), 1), "portable", LEVELS),
    "parts by calls": (lambda: random_tower(31, (3, 3, 2), 1), "portable", LEVELS),
    "words by a matrix": (lambda: QM31, "avx2", {"product": "matrix", "arrays": "lanes"}),
    "words, flat": (lambda: QM31, "neon", {"product": "schoolbook"}),
    "a dense matrix": (lambda: random_tower(2**61 - 1, (2, 2), 1), "avx2", {"product": "matrix"}),
    "compact limbs": (lambda: pairing_tower(BLS, 1), "vpclmul", {"product": "levels"}),
    "full limbs": (lambda: pairing_tower(BN, 9), "avx2", {"product": "levels"}),
    "lanes": (lambda: pairing_tower(BLS, 1), "avx512", {"product": "matrix"}),
    "lanes with multiples": (lambda: pairing_tower(BN, 9), "avx512", {"product": "matrix"}),
    "few lanes": (lambda: random_tower(P127, (3, 2), 2, True), "avx512", {"product": "matrix"}),
    "any small moduli": (
        lambda: random_tower(random_prime(70, 1), (2, 3), 1, True),
        "portable",
        {"product": "levels"},
    ),
    "long limbs": (
        lambda: random_tower(2**607 - 1, (2, 2), 1, True),
        "avx2",
        {"product": "levels"},
    ),
    "five parts": (lambda: random_tower(65537, (5, 2), 1, True), "avx2", {"product": "levels"}),
    "dense moduli": (lambda: random_tower(P127, (2, 3), 1), "vpclmul", {}),
    "digits": (lambda: random_tower(65537, (2, 2), 1), "avx2", {"representation": "amns"}),
}
QUICK = [
    "bits",
    "three parts of bits",
    "bytes",
    "words by a matrix",
    "any small moduli",
    "few lanes",
]


def interpreted(folder, model, target, tuning):
    lines = (f"{key} = '{word}'" for key, word in tuning.items())
    (folder / "s.toml").write_text(model.spec("[tuning]", *lines))
    family = family_of(catalogue.load(str(folder / "s.toml"), targets=[target]))
    chooser = Chooser(family.spec, TARGETS[target])
    field = family.field_on(TARGETS[target], chooser)
    assert field.array_lanes and all(c.obeys_setting for c in chooser.choices.values() if c.setting)
    return TowerChecks(InterpretedArrays(field), model)


@pytest.mark.parametrize("name", cases(METHODS, QUICK))
def test_every_method_under_the_interpreter(name, tmp_path):
    make, target, tuning = METHODS[name]
    checks = interpreted(tmp_path, make(), target, tuning)
    checks.check_products()
    checks.check_inverse()
    checks.check_arrays(9 if checks.library.size <= 32 else 2)


@pytest.mark.parametrize(
    ("model", "words"),
    [(QM31, ("matrix", "schoolbook")), (random_tower(13, (2, 2), 1), ("levels", "shifted"))],
)
def test_the_square_root_does_not_depend_on_the_basis_in_memory(model, words, tmp_path):
    methods = ({"product": word} for word in words)
    assert len({interpreted(tmp_path, model, "avx2", one).square_root() for one in methods}) == 1


@pytest.mark.slow
@pytest.mark.parametrize("product", ["matrix", "schoolbook"])
def test_the_ntt_transforms_each_of_the_towers_coefficients(product, tmp_path):
    p, count, rng = 65537, 16, random.Random(1)
    spec = random_tower(p, (2, 2), 1).spec("[ntt]", "log_size = 4", "generator = 3")
    only = ["ntt", "inverse_ntt", "from_bytes_many", "to_bytes_many"]
    spec += f"\n[tuning]\nproduct = '{product}'\n"
    folder = generate_into(tmp_path, spec, only=only, targets=["portable"])
    library = GuardedArrays(compile_as(folder, "portable", False))
    given = [[rng.randrange(p) for _ in range(4)] for _ in range(count)]
    points = [pow(3, (p - 1) // count * int(f"{i:04b}"[::-1], 2), p) for i in range(count)]
    values = [
        [sum(c * x**i for i, c in enumerate(column)) % p for column in zip(*given, strict=True)]
        for x in points
    ]

    def encoded(elements):
        return b"".join(c.to_bytes(3, "little") for element in elements for c in element)

    a, out = library.buffer(bytes(count * library.size)), library.buffer(encoded(given))
    assert library.call("from_bytes_many", a, out, count) == 0
    for name, expected in (("ntt", values), ("inverse_ntt", given)):
        assert library.call(name, a, 4) == 0
        library.call("to_bytes_many", out, a, count)
        assert out == encoded(expected), name


def seeded_tower(seed):
    rng = random.Random(seed)
    bits = rng.randint(*[(1, 1), (3, 15), (16, 64), (65, 260)][seed % 4])
    p = random_prime(bits, seed) if bits > 1 else 2
    degrees = [rng.choice([2, 2, 3]) for _ in range(4 if p == 2 else 2)]
    return random_tower(p, degrees, seed, small=seed % 8 >= 4)


FUNCTIONS = "from_bytes_many to_bytes_many mul sqr sub gamma inv sqrt mul_many"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(16))
def test_random_towers_compiled(seed, tmp_path):
    model, roots = seeded_tower(seed), set()
    folder = generate_into(tmp_path, model.spec("[output]", f"only = {FUNCTIONS.split()}"))
    targets = catalogue.load(str(folder / "spec.toml")).output.targets
    for target in (t for t in targets if t != "neon" and runs_here(t)):
        checks = TowerChecks(GuardedArrays(compile_as(folder, target, target != "portable")), model)
        checks.check_products()
        checks.check_inverse()
        checks.check_arrays(70)
        roots.add(checks.square_root())
    assert len(roots) == 1


@pytest.mark.parametrize(
    ("levels", "target"), cases([(4, "portable"), (4, "avx2"), (4, "gfni"), (3, "avx512")], [])
)
def test_combine_takes_blocks_in_the_towers_encoding(levels, target, tmp_path):
    """The self-test holds it against `mul`, between `from_bytes` and `to_bytes`."""
    spec = wiedemann(levels).spec("[output]", "only = ['combine']")
    self_test(generate_into(tmp_path, spec, targets=[target]), target, target != "portable")


def test_python_and_the_optional_tables_go_by_the_towers_encoding(tmp_path):
    model = wiedemann(2)
    tables = "[roots]", "degree = 2", "[fft]", "coefficients = 2", "[formula.f]"
    formula = "inputs = ['a']", "outputs = ['b']", "steps = 'b = a*t2 + 0x9'"
    only = "only = ['mul', 'add', 'from_bytes', 'to_bytes', 'roots', 'evaluate_all', 'f']"
    (tmp_path / "t.toml").write_text(
        model.spec(*tables, *formula, "[output]", only, "target = ['portable']")
    )
    field = fieldsmith.load(tmp_path / "t.toml")
    every = [tuple((number >> i) & 1 for i in range(4)) for number in range(16)]
    for x in range(16):
        assert [every[int(field(x) * field(y))] for y in range(16)] == [
            model.mul(every[x], y) for y in every
        ]
        assert field.f(field(x)) == (field(x) * field(4) + field(9),)
    assert field.evaluate_all([field(0), field(1)]) == [field(x) for x in range(16)]
    for x in range(15):
        a, b = field(x), field(x + 1)
        assert field.roots([a * b, a + b, field(1)]) == [a, b]
