"""A modulus in a spec is accepted exactly if SymPy finds it irreducible, beyond 64 bits too."""

import pytest
import sympy
from fieldsmith import InputError, catalogue


@pytest.mark.parametrize(
    ("p", "moduli"),
    [
        (2, ["x^233 + x^74 + 1", "x^65 + x^17 + 1", "x^65 + x^18 + 1"]),
        *(
            (p, [f"x^{n} + x + {c}" for n in (2, 4) for c in range(1, 9)])
            for p in (2**61 - 1, 2**64 + 13, 2**255 - 19)
        ),
    ],
    ids=range(4),
)
def test_the_verdict_is_that_of_sympy(tmp_path, p, moduli):
    verdicts = set()
    for modulus in moduli:
        polynomial = sympy.Poly(sympy.sympify(modulus), modulus=p)
        path = tmp_path / "field.toml"
        path.write_text(
            f'family = "field"\ncharacteristic = "{p}"\n'
            f'degree = {polynomial.degree()}\nmodulus = "{modulus}"'
        )
        irreducible = polynomial.is_irreducible
        if irreducible:
            assert catalogue.load(str(path)).params.field.degree == polynomial.degree()
        else:
            with pytest.raises(InputError, match=r"modulus: .* is reducible"):
                catalogue.load(str(path))
        verdicts.add(irreducible)
    assert verdicts == {True, False}
