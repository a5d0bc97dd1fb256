"""Random formulas agree with FLINT: under the interpreter, and compiled for every target."""

import random
from functools import partial

import pytest
from fieldsmith import catalogue
from fieldsmith.algorithms.formulas.kernels import FormulaKernels
from fieldsmith.choice import Chooser
from fieldsmith.families import family_of
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS
from formula_model import FIELDS, algebra_of, model, random_formula, table

from support.arrays import ArrayChecks, GuardedArrays, InterpretedArrays
from support.building import MODES, NEWEST_MODES, SSE_MODES, cases, compile_as, generate_into


def check(library, algebra, name, formula, counts, seed=0):
    """Calls both functions, apart and in place, on elements of which many are extremes."""
    checks, rng = ArrayChecks(library, algebra), random.Random(seed)
    function, ins, outs = model(algebra, *formula), len(formula[0]), len(formula[1])
    for i, count in enumerate([None] * 4 + counts):
        instances = [checks.elements(rng, ins) for _ in range(1 if count is None else count)]
        given = [one[j] for j in range(ins) for one in instances]
        results = list(map(function, instances))
        expected = [one[j] for j in range(outs) for one in results]
        source = checks.array(given + expected[len(given) :] if i % 2 else given)
        out = source if i % 2 else library.buffer(bytes(len(expected) * library.size))
        library.call(
            *([name, out, source] if count is None else [f"{name}_many", out, source, count])
        )
        checks.expect(out[: len(expected) * library.size], expected, f"{name}, {formula[2]}")


class InterpretedFormulas(InterpretedArrays):
    def __init__(self, path, target):
        family = family_of(catalogue.load(str(path), targets=[target]))
        chooser = Chooser(family.spec, TARGETS[target])
        super().__init__(family.representation.on_target(TARGETS[target], chooser))
        maker, formulas = FormulaKernels(self.field), family.params.formulas
        built = (build(one) for one in formulas for build in (maker.single, maker.many))
        self.kernels = {kernel.name: kernel for kernel in built}

    def call(self, name, *args):
        return run(self.kernels[name], *args) if name in self.kernels else super().call(name, *args)


def spec_with(folder, field, make_formulas):
    algebra = algebra_of(folder, FIELDS[field])
    formulas = {f"f{i}": one for i, one in enumerate(make_formulas(algebra))}
    tables = "".join(table(name, *formula) for name, formula in formulas.items())
    (folder / "s.toml").write_text(f"family = 'field'\n{FIELDS[field]}\n{tables}")
    return folder / "s.toml", algebra, formulas


def short_formulas(seed, count, algebra):
    return [random_formula(f"{seed} {i}", algebra, 1 + i % 4) for i in range(count)]


INTERPRETED = [(field, target) for field in FIELDS for target in ("avx2", "avx512", "neon")]
QUICK = [("gf3", "avx2"), ("p130", "avx2"), ("full_128", "avx512"), ("mersenne_2", "neon")]


@pytest.mark.parametrize(("field", "target"), cases(INTERPRETED, QUICK))
def test_short_formulas_under_the_interpreter(tmp_path, field, target):
    path, algebra, formulas = spec_with(tmp_path, field, partial(short_formulas, field + target, 8))
    library = InterpretedFormulas(path, target)
    width = library.field.array_lanes.products.width
    for i, (name, formula) in enumerate(formulas.items()):
        check(library, algebra, name, formula, [0, width + 3] if i < 2 else [], seed=i)


def mixed_formulas(seed, algebra):
    return [
        *short_formulas(seed, 2, algebra),
        random_formula(seed, algebra, 5, divides=True),
        random_formula(seed, algebra, 300),
    ]


COMPILED = [(field, *mode) for field in ("gf2_13", "babybear", "p25519") for mode in MODES]
COMPILED += [(field, *mode) for field in ("gf2_8", "gf3329") for mode in SSE_MODES + NEWEST_MODES]
COMPILED += [(field, "avx512", True) for field in FIELDS if field not in ("gf2_8", "gf3329")]


@pytest.mark.parametrize(("field", "target", "asm"), cases(COMPILED, [("p127", "avx512", True)]))
def test_compiled_formulas(tmp_path, field, target, asm):
    path, algebra, formulas = spec_with(tmp_path, field, partial(mixed_formulas, field + target))
    kept = [*formulas, *(f"{name}_many" for name in formulas), "from_bytes_many", "to_bytes_many"]
    built = compile_as(
        generate_into(tmp_path / "s", path, targets=[target], only=kept), target, asm
    )
    for name, formula in formulas.items():
        check(GuardedArrays(built), algebra, name, formula, [0, 1, 64, 71])
