"""How formulas are read, what is refused, and what the generator makes of them."""

import os
import re
import sys

import fieldsmith
import pytest
from fieldsmith import catalogue
from fieldsmith.algorithms.formulas.counting import counts_of
from fieldsmith.algorithms.formulas.ordering import overlapped
from fieldsmith.algorithms.formulas.planning import Abilities, planned
from fieldsmith.cli import main
from fieldsmith.errors import InputError
from fieldsmith.generate import generate
from fieldsmith.spec import to_toml
from formula_model import random_formula, table

from support.building import generate_into, output, require_tools

PRIME = 'family = "field"\ncharacteristic = 101\n'
COMPLEX = "ac = a*c\nbd = b*d\nre = ac - bd\nim = (a + b)*(c + d) - ac - bd"


def written(folder, text):
    (folder / "s.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return str(folder / "s.toml")


def spec(steps, inputs="ab", outputs="r", field=PRIME, name="f"):
    """The heading is line 3 of the file, and the first step is line 7."""
    return field + table(name, inputs, outputs, steps)


def value(folder, text, *inputs):
    params = catalogue.load(written(folder, text)).params
    return params.formulas[0].plan.evaluate(params.field, inputs)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("r = a - b - 1", 3),
        ("r = a / b * b", 7),
        ("r = a/0 + 0/0 + (a - a)/(b - b)", 0),
        ("r = -a^2", 101 - 49),
        ("r = b^-1 * 6 + a^0 + 0^0", 4),
        ("r = a^(100 * 10^40 + 1)", 7),
        ("A = 1; a = a + A; r := 2a(b + A)  # a comment; with = signs", 64),
        ("λ = a² \u2212 b \u00d7 0X10\n\n\t_t = λ**2\nr = _t + 202 + b⁻¹ * b", 2),
    ],
)
def test_what_steps_mean(tmp_path, steps, expected):
    assert value(tmp_path, spec(steps), 7, 3) == [expected]


def test_the_variable_of_the_modulus_is_a_constant_unless_it_is_taken(tmp_path):
    binary = 'family = "field"\ncharacteristic = 2\nmodulus = "T^8 + T^4 + T^3 + T + 1"\n'
    assert value(tmp_path, spec("r = T^8 + 0x10*a + 3*b + 10", field=binary), 2, 4) == [0x3F]
    assert value(tmp_path, spec("r = T*x", "Tx", field=binary), 3, 3) == [5]
    assert value(tmp_path, spec("r = x*a", field=f"{PRIME}degree = 2\n"), 5, 0) == [505]


BAD = [
    (spec("t = a\n\n# note\nr = t*q"), 'line 10 (line 4 of steps): unknown name "q"'),
    (spec("r = a\nr = a\nr = B"), 'line 9 (line 3 of steps): unknown name "B"; did you mean "b"?'),
    (spec("r = x"), 'unknown name "x"'),
    (spec("r = r + 1"), 'line 7 (line 1 of steps): unknown name "r"'),
    (spec("R = a"), 'outputs: line 5: "r" is never assigned. Did you mean "R"?'),
    (spec("r += a"), "line 7 (line 1 of steps): expected a name, = and an expression"),
    (spec("r = a +"), 'expected a term after "+", but found the end'),
    (spec("r = a^b"), '"b" stands where a number should'),
    (spec("r = a^(1/2)"), "an exponent cannot have /"),
    (spec("r = 1/2a"), "may mean a/(b*c) or a/b*c"),
    (spec("r = " + "(" * 99 + "a" + ")" * 99), "nested past the limit"),
    (spec("r = 0x100", field='family = "field"\norder = 256\n'), "has degree 8"),
    (spec("r = a\n" * 5001), "line 5007 (line 5001 of steps): it has 5001 steps, past the limit"),
    (spec("r = a" + "+a" * 50001), "past the limit of 50000 operations"),
    (spec("r = a", "aa"), 'inputs: line 4: "a" is listed twice'),
    (spec("r = 1", ""), "inputs: line 4: it has 0 names"),
    (spec("r = a", ["a", "2b"]), '"2b" is not a name'),
    (spec("r = a", [1]), "give a list of names in quotes"),
    (spec("r = a").replace("steps", "step"), 'unknown key. Did you mean "steps"?'),
    (spec("r = a", name='"a b"'), "line 3: " + '"a b" is not a C identifier'),
    (PRIME + '[formula]\ninputs = ["a"]', "give each formula a table with its name"),
    (spec("r = a", name="mul"), "line 3: the name mul clashes with the function mul"),
    (spec("r = a", name="Scale_Add"), "clashes with the function scale_add"),
    (spec("r = a", name="elem"), "clashes with a name that the library keeps"),
    (spec("r = a", name="mul_portable"), "clashes with a name that the library keeps"),
    (spec("r = a", name="replace_zeros"), "line 3: the name replace_zeros clashes with a kernel"),
    (spec("r = a") + table("f_many", "a", "r", "r = a"), "line 9: the name f_many clashes with"),
    (
        spec(
            "".join(f"t{i} = (a + {i})^2\n" for i in range(99))
            + "r = a\n"
            + "".join(f"r = (r + t{i})*t{i}\n" for i in range(99)),
            field='family = "field"\ncharacteristic = "2^521 - 1"\ndegree = 8\n',
        ),
        "elements at once",
    ),
]


@pytest.mark.parametrize(("text", "message"), BAD, ids=[message for _, message in BAD])
def test_a_bad_formula_is_refused_with_its_line(tmp_path, text, message):
    only = ["f"] if "at once" in message else []
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        generate(catalogue.load(written(tmp_path, text), targets=["portable"], only=only))
    assert str(caught.value).startswith(f"{tmp_path / 's.toml'}: formula")


def test_a_file_gives_the_same_formula_however_it_was_saved(tmp_path):
    text = spec(COMPLEX, "abcd", ["re", "im"])
    clean = catalogue.load(written(tmp_path, text))
    for data in (
        text.replace("\n", "\r\n").encode("utf-16"),
        text.replace("\n", "  \n\t").replace("a + b", "a\u00a0+  b").encode("utf-8-sig"),
        text.replace("['a', 'b', 'c', 'd']", '"a, b, c, d"').replace("steps", "Steps").encode(),
    ):
        assert catalogue.load(written(tmp_path, data)) == clean


def test_the_resolved_spec_gives_the_same_bytes_whatever_the_hash_seed(tmp_path):
    field = 'family = "field"\ncharacteristic = 65537\nmodulus = "i^2 - 3"\n'
    algebra = catalogue.load(written(tmp_path, field)).params.field
    longer = re.sub(r"\bx\b", "i", table("g", *random_formula(5, algebra, 12)))
    text = field + table("Twist", "x", "r", "r = i*x") + longer
    path, made = written(tmp_path, text), []
    for seed in "12":
        flags = "-o", tmp_path / seed, "--target", "portable", "--only", "twist,g"
        environment = os.environ | {"PYTHONHASHSEED": seed}
        output(sys.executable, "-m", "fieldsmith", "gen", path, *flags, env=environment)
        path = tmp_path / seed / "spec.toml"
        made.append((tmp_path / seed / "manifest.json").read_text())
    assert made[0] == made[1]
    assert '"modulus": "x^2 + 65534"' in made[0]
    assert to_toml(catalogue.load(str(path))) == path.read_text()


@pytest.mark.parametrize(
    ("steps", "counts"),
    [
        ("t = a*b\nu = c*d\nr = t - u", "2 products, 1 addition, 1 reduction"),
        ("r = a*b*c + d*b*a", "3 products, 2 reductions"),
        ("r = (a + b + c)*(d + b + a)", "1 product, 3 additions, 1 reduction"),
        ("t = b*a\nr = (t + c)*(c + a*b)", "1 product, 1 square, 1 addition, 2 reductions"),
        ("unused = a/b\nr = 4*a + b - b + c*0", "2 additions"),
        ("r = 50*a + 49*b", "2 products by constants, 1 reduction"),
        ("r = a/d + b/d", "2 products, 1 inversion, 1 reduction"),
    ],
)
def test_what_is_shared_and_fused(tmp_path, steps, counts):
    (formula,) = catalogue.load(written(tmp_path, spec(steps, "abcd"))).params.formulas
    assert counts_of(planned(formula.plan, 101, Abilities(small_factor=8))) == counts


@pytest.mark.parametrize("exponent", [2**252 - 3, 2**200, 3**150, 2**127 - 1, 0x1F0])
def test_a_long_power_follows_an_addition_chain(tmp_path, exponent):
    p = 2**255 - 19
    text = spec(f"r = a^{exponent}", field=f'family = "field"\ncharacteristic = "{p}"\n')
    params = catalogue.load(written(tmp_path, text)).params
    plan = planned(params.formulas[0].plan, p, Abilities())
    assert plan.evaluate(params.field, [3, 0]) == [pow(3, exponent, p)]
    assert len(plan.steps) < 1.25 * exponent.bit_length() + 8


def test_a_long_formula_becomes_calls_in_proportion(tmp_path):
    field, lengths = 'family = "field"\ncharacteristic = "2^127 - 1"\n', []
    for steps in (3, 500, 2000):
        text = spec(
            "".join(f"a = a*b + {i}; b = b^2 - a\n" for i in range(steps // 2)), "ab", "ab", field
        )
        generated = generate(
            catalogue.load(written(tmp_path, text), targets=["portable"], only=["f"])
        )
        kernel = generated.library.parts["portable"].units["f"].kernel
        assert bool(kernel.callees) == (steps > 3)
        lengths.append(len(kernel.statements) / steps)
    assert lengths[2] == pytest.approx(lengths[1], rel=0.02)


def test_explain_counts_and_draws(tmp_path, capsys):
    path = written(
        tmp_path, spec(COMPLEX, "abcd", ["re", "im"]) + '[output]\nonly = ["f", "f_many"]'
    )
    for arguments, expected in (
        ([], "f: 3 products, 5 additions, 3 reductions; in straight code."),
        (["f"], "3 products, 5 additions, 3 reductions."),
        (["f_many", "--show", "svg"], ">product</text>"),
        (["f", "--show", "dot"], '[label="out[1]"]'),
    ):
        assert main(["explain", path, *arguments, "--target", "portable"]) == 0
        assert expected in capsys.readouterr().out


def test_python_calls_a_formula_on_elements_and_on_arrays(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    only = (
        '[output]\ntarget = "portable"\nonly = ["f", "f_many", "from_bytes_many", "to_bytes_many"]'
    )
    f = fieldsmith.load(written(tmp_path, spec(COMPLEX, "abcd", ["re", "im"]) + only))
    assert f.f(f(1), f(2), d=f(4), c=f(3)) == (f(96), f(10))
    rows = [f.array([i, i + 1, 0]) for i in (1, 2, 3, 4)]
    assert [list(map(int, row)) for row in f.formulas["f"](*rows)] == [[96, 94, 0], [10, 22, 0]]
    with pytest.raises(TypeError, match="f takes a, b, c, d"):
        f.f(f(1))
    with pytest.raises(ValueError, match="3 and 2 elements"):
        f.f_many(*rows[:3], rows[3][:2])


@pytest.mark.slow
def test_rust_calls_a_formula(tmp_path):
    require_tools("cargo")
    text = spec(COMPLEX, "abcd", ["re", "im"], name="loop") + table("Neg1", "a", "r", "r = -a")
    generate_into(tmp_path, text, rust=True, targets=["portable"])
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/formula.rs").write_text("""
        use sample::Element;
        #[test]
        fn multiplies() {
            let (given, mut out) = ([1, 2, 3, 4].map(Element::from_uint), [Element::ZERO; 2]);
            sample::loop_(&mut out, &given).unwrap();
            assert!(out == [96, 10].map(Element::from_uint));
            sample::Neg1_many(&mut out, &given[..2]).unwrap();
            assert!(out == [100, 99].map(Element::from_uint));
            assert!(sample::loop_many(&mut out, &given[..3]).is_err());
        }
    """)
    environment = os.environ | {"RUSTFLAGS": "-D warnings", "CARGO_BUILD_JOBS": "1"}
    printed = output(
        "cargo", "--offline", "test", "--test", "formula", cwd=tmp_path, env=environment
    )
    assert "1 passed" in printed


def test_an_independent_product_fills_the_wait_between_two_that_depend(tmp_path):
    text = spec("r = a*b\ns = (r + a) * b\nt = (a - b)^2", outputs="rst")
    params = catalogue.load(written(tmp_path, text)).params
    plan = planned(params.formulas[0].plan, 101, Abilities())
    moved = overlapped(plan)
    pairs = zip(moved.steps, moved.labels, strict=True)
    assert [label[0] for step, label in pairs if step.op == "products"] == list("rts")
    assert moved.evaluate(params.field, [7, 3]) == [21, 84, 16]
