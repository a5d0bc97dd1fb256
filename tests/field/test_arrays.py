"""The functions on arrays agree with FLINT for every kind of field, method, target and count."""

import random
from itertools import product

import flint
import pytest
from fieldsmith import catalogue
from fieldsmith.choice import Chooser
from fieldsmith.families import family_of
from fieldsmith.fields import Form
from fieldsmith.ir import Builder
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS

from support.arrays import ArrayChecks, EmulatedArrays, GuardedArrays, InterpretedArrays
from support.building import cases, compile_as, generate_into, require, runs_here
from support.conformance import Reference
from support.machines import compile_for_neon

BABYBEAR, GOLDILOCKS = "'2^31 - 2^27 + 1'", "'2^64 - 2^32 + 1'"
LANES = "arrays = 'lanes'"
# The target, the keys of the spec, and its tuning.
METHODS = {
    "byte_prime": ("avx2", "characteristic = 127", LANES),
    "short_prime": ("neon", "characteristic = 251", LANES),
    "short_prime_in_words": ("portable", "characteristic = 32749", LANES),
    "short_extension": ("sse2", "characteristic = 3329; degree = 3", LANES),
    "half_word": ("avx2", f"characteristic = {BABYBEAR}", LANES),
    "half_word_alone": ("portable", "characteristic = 8380417", ""),
    "three_bytes": ("avx2", "characteristic = 8380417; degree = 2", LANES),
    "full_half_word": ("neon", "characteristic = 4293918721", LANES),
    "mersenne": ("avx512", "characteristic = '2^31 - 1'", f"{LANES}; reduction = 'fold'"),
    "full_fold": ("avx2", "characteristic = '2^32 - 5'", f"{LANES}; reduction = 'fold'"),
    "word": ("avx2", f"characteristic = {GOLDILOCKS}", LANES),
    "any_word": ("neon", "characteristic = '2^64 - 59'", LANES),
    "word_with_room": ("avx512", "characteristic = '2^32 + 15'", LANES),
    "word_alone": ("portable", "characteristic = '2^64 - 59'", ""),
    "quartic": ("avx2", f"characteristic = {BABYBEAR}; modulus = 'x^4 - 11'", LANES),
    "sextic": (
        "avx2",
        "characteristic = 65537; degree = 6",
        f"{LANES}; many_product = 'karatsuba'",
    ),
    "cubic_words": ("avx2", "characteristic = '2^61 - 1'; degree = 3", LANES),
    "complex": ("neon", "characteristic = '2^31 - 1'; modulus = 'x^2 + 1'", LANES),
    "aes": ("gfni", "order = '2^8'; modulus = 0x11b", "arrays = 'matrices'; scaling = 'matrices'"),
    "matrices_8": ("gfni", "order = '2^8'; modulus = 0x11d", "arrays = 'matrices'"),
    "matrices_13": ("gfni", "order = '2^13'", "arrays = 'matrices'; scaling = 'matrices'"),
    "matrices_24": ("gfni", "order = '2^24'", "arrays = 'matrices'; scaling = 'matrices'"),
    "masks_1": ("portable", "characteristic = 2", "arrays = 'masks'; scaling = 'masks'"),
    "masks_7": ("neon", "order = '2^7'", "arrays = 'masks'; scaling = 'shuffles'"),
    "masks_16": ("portable", "order = '2^16'", "arrays = 'masks'; scaling = 'masks'"),
    "carryless_12": ("avx2", "order = '2^12'", "arrays = 'carryless'; scaling = 'shuffles'"),
    "carryless_32": ("vpclmul", "order = '2^32'", "arrays = 'carryless'; scaling = 'carryless'"),
}
QUICK = ["short_prime", "full_half_word", "any_word", "complex", "masks_7", "carryless_32"]


def spec_text(keys):
    return f"family = 'field'; {keys}".replace("; ", "\n")


@pytest.fixture(scope="module", params=cases(METHODS, QUICK))
def field(request, tmp_path_factory):
    target, keys, tuning = METHODS[request.param]
    path = tmp_path_factory.mktemp(request.param) / "s.toml"
    path.write_text(spec_text(f"{keys}; [tuning]; {tuning}"))
    family = family_of(catalogue.load(str(path), targets=[target]))
    chooser = Chooser(family.spec, TARGETS[target])
    field = family.representation.on_target(TARGETS[target], chooser)
    assert field.array_lanes and all(c.obeys_setting for c in chooser.choices.values() if c.setting)
    return field


def test_every_method_under_the_interpreter(field):
    checks, width = ArrayChecks(InterpretedArrays(field), field.algebra), field.array_lanes[0].width
    checks.check(0)
    checks.check(3)
    checks.check(9 * width + width // 4 + 1, with_inverses=False)


def test_the_largest_products_do_not_overflow_a_long_sum(field):
    p, reference, library = field.characteristic, Reference(field.algebra), InterpretedArrays(field)
    checks, count = ArrayChecks(library, field.algebra), 35 * field.array_lanes[0].width + 1
    # Whichever radix Montgomery's form has, one of these is stored as p - 1.
    for radix in (1,) if p == 2 else (1, 2**32, 2**64):
        x = reference.field([-pow(radix, -1, p) % p] * field.degree)
        a, total = library.buffer(bytearray(checks.array([x])) * count), checks.array([x])
        library.call("dot", total, a, a, count)
        checks.expect(total, [x * x * count], "dot")


def test_lanes_follow_the_protocol(field):
    def pack(values):
        return bytearray(b"".join(map(field.stored, values)))

    lanes, size, reference = field.array_lanes.products, field.size, Reference(field.algebra)
    a, b = (list(side) for side in zip(*reference.pairs(lanes.width + 2)[2:], strict=True))
    k = Builder("forms", "moved lanes, and a sum of products")
    r, x, y = k.output("r", None), lanes.load(k.input("a", None)), lanes.load(k.input("b", None))
    picks = [(3 * i + 1) % (2 * lanes.width) for i in range(lanes.width)]
    lanes.store(r, lanes.mix(x, y, picks))
    lanes.store_lane(r + lanes.width * size, x, lanes.width - 1)
    saved = k.scratch("saved", lanes.saved_size(Form.WIDE))
    lanes.save(saved, lanes.total([lanes.square(x), lanes.widen(y), lanes.zero(k, Form.WIDE)]))
    lanes.store(r + (lanes.width + 1) * size, lanes.reduce(lanes.restore(saved, Form.WIDE)))
    out = bytearray((2 * lanes.width + 1) * size)
    run(k.finish(), out, pack(a), pack(b))
    sums = [reference.apply(lambda x, y: x * x + y, *pair) for pair in zip(a, b, strict=True)]
    assert out == pack([*((a + b)[pick] for pick in picks), a[-1], *sums])


# The range of the characteristic's bits, and that of the degree.
KINDS = {
    "bytes": ((1, 1), (1, 8)),
    "short_binary": ((1, 1), (9, 32)),
    "long_binary": ((1, 1), (33, 300)),
    "short_prime": ((3, 15), (1, 1)),
    "half_word": ((16, 32), (1, 1)),
    "word": ((33, 64), (1, 1)),
    "short_extension": ((3, 15), (2, 6)),
    "half_word_extension": ((16, 32), (2, 9)),
    "word_extension": ((33, 64), (2, 4)),
    "large": ((65, 300), (1, 2)),
}


def random_keys(rng, bits, degrees):
    """Returns the keys of a random field, with a random modulus."""
    p, degree, length = 2, rng.randint(*degrees), rng.randint(*bits)
    while length > 1 and (p == 2 or not flint.fmpz(p).is_probable_prime()):
        p = rng.randrange(2 ** (length - 1), 2**length) | 1
    while degree > 1:
        modulus = [*(rng.randrange(p) for _ in range(degree)), 1]
        if flint.fmpz_mod_poly_ctx(p)(modulus).is_irreducible():
            terms = " + ".join(f"{c}*x^{i}" for i, c in enumerate(modulus) if c)
            return f"characteristic = '{p}'; modulus = '{terms}'"
    return f"characteristic = '{p}'"


FUNCTIONS = "from_bytes_many to_bytes_many add_many sub_many mul_many dot scale_add inv_many"


@pytest.mark.parametrize(
    ("kind", "target"), cases(product(KINDS, TARGETS), [("word", "avx2"), ("half_word", "neon")])
)
def test_random_fields_compiled(kind, target, tmp_path):
    """On this CPU, each array lies against a guard page."""
    rng = random.Random(f"{kind} on {target}")
    spec = spec_text(f"{random_keys(rng, *KINDS[kind])}; [output]; only = {FUNCTIONS.split()}")
    folder = generate_into(tmp_path, spec, targets=[target])
    algebra = catalogue.load(str(folder / "spec.toml")).params.field
    if target == "neon":
        built = compile_for_neon(folder)
    else:
        built = compile_as(folder, target, asm=target != "portable" and rng.random() < 0.7)
    in_rows = 2048 // min(built.sizes["element"], 64) + rng.randrange(256)
    counts = [rng.randrange(2, 70), in_rows]
    if target == "neon" or not runs_here(target):
        libraries = [EmulatedArrays(built)]
    else:
        libraries = [GuardedArrays(built), GuardedArrays(built, at_start=True)]
        counts += [0, 1, *rng.sample(range(2, 130), 3)]
    for library, count in product(libraries, counts):
        ArrayChecks(library, algebra).check(count)


@pytest.mark.parametrize("name", cases(["gf2_8_11d", "babybear", "p25519"], []))
def test_inverses_in_several_batches(name, tmp_path):
    require("avx2")
    folder = generate_into(tmp_path, name, targets=["avx2"], only=FUNCTIONS.split())
    library = GuardedArrays(compile_as(folder, "avx2", asm=True))
    ArrayChecks(library, catalogue.load(name).params.field).check(35000 // library.size)


@pytest.mark.parametrize(
    ("keys", "size"),
    [
        ("characteristic = 2", 1),
        ("order = '2^8'", 1),
        ("order = '2^9'", 2),
        ("order = '2^17'", 4),
        ("order = '2^33'", 8),
        ("characteristic = 31", 1),
        ("characteristic = 3329", 2),
        ("characteristic = '2^32 - 5'", 4),
        ("characteristic = '2^32 + 15'", 8),
        ("characteristic = 65537; degree = 5", 20),
    ],
)
def test_small_elements_are_compact(keys, size, tmp_path):
    (tmp_path / "s.toml").write_text(spec_text(keys))
    assert family_of(catalogue.load(str(tmp_path / "s.toml"))).sizes()["element"] == size
