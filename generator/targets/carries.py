"""The forms of `ir.carries`: in C for any machine, and as x86-64 instructions with BMI2 and ADX.

The first operation of a pair has no text. In the second's, {h} is where the first's result goes.
"""

from ..ir import CARRY, W64
from ..ir.carries import FIRST, LEFT, NEXT, RIGHT
from .model import Form, Key

_ADDITIONS = {FIRST: "add", NEXT: "adc", LEFT: "adcx", RIGHT: "adox"}
_SUBTRACTIONS = {FIRST: "sub", NEXT: "sbb"}


def _forms(with_adx: bool) -> dict[Key, Form]:
    part = Form("", unit="free", latency=1)
    forms: dict[Key, Form] = {
        ("mul_high", W64, W64, None): part._replace(latency=4),
        ("mul_low", W64, W64, None): Form(
            "FULL_PRODUCT({0}, {1}, {h})", "mulx {h}, {d}, {1}", "multiply", 3, fold=1
        ),
        ("no_carry", CARRY, None, None): Form("0", "test esp, esp", "integer"),
        ("if_carry", W64, W64, None): Form(
            "{0} ^ (({0} ^ {1}) & OPAQUE(0 - {2}))", "cmovc {d}, {1}", "integer", fold=1, tied=True
        ),
    }
    for first, second, name, mnemonics in (
        ("carry", "addc", "ADD_CARRY", _ADDITIONS),
        ("borrow", "subb", "SUB_BORROW", _SUBTRACTIONS),
    ):
        for chain, mnemonic in mnemonics.items():
            if chain in (FIRST, NEXT) or with_adx:
                forms[first, CARRY, W64, chain] = part
                forms[second, W64, W64, chain] = Form(
                    f"{name}({{0}}, {{1}}, {'0' if chain == FIRST else '{2}'}, {{h}})",
                    mnemonic + " {d}, {1}",
                    "integer",
                    fold=1,
                    immediate=chain in (FIRST, NEXT),
                    tied=True,
                )
    return forms


CARRY_FORMS = _forms(with_adx=False)
ADX_FORMS = _forms(with_adx=True)
C_CARRY_FORMS = {
    key: form._replace(asm="", unit="alu" if form.unit == "integer" else form.unit)
    for key, form in CARRY_FORMS.items()
}
