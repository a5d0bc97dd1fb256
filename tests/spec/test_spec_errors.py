"""Bad specs: each is refused with a short message that names the file, the key and the fix."""

import pytest
from fieldsmith import catalogue
from fieldsmith.errors import InputError

PRIME = 'family = "field"\ncharacteristic = '
BINARY = PRIME + "2\n"
FIELD = BINARY + "degree = 8\n"
LINEAR_MAP = 'family = "linear-map"\nmatrix = "m.txt"\n'


def mceliece(m, n, t, extra=""):
    return f'family = "mceliece"\nm = {m}\nn = {n}\nt = {t}\n{extra}'


def modulus(text, degree=8):
    return f'{BINARY}degree = {degree}\nmodulus = "{text}"'


def goppa(text):
    return mceliece(8, 256, 4, f'goppa_modulus = "{text}"')


def refusal(path, **flags):
    with pytest.raises(InputError) as caught:
        catalogue.load(str(path), **flags)
    message = str(caught.value)
    assert message.startswith(f"{path}: ")
    assert len(message.replace(str(path), "")) < 400
    return message


BAD_SPECS = [
    ("", "family: missing"),
    ('famly = "field"', 'famly: unknown key. Did you mean "family"?'),
    ('family = "feild"', 'Did you mean "field"?'),
    ('family = "gemss"', "n: missing"),
    ("family = 3", "family: 3 is not a string"),
    ("family = field", "in quotes"),
    (FIELD + "degree = 9", "Give each key and each table once"),
    (FIELD + "Degree = 9", "degree: given twice"),
    (FIELD + 'modulos = "x"', 'modulos: unknown key. Did you mean "modulus"?'),
    (FIELD + 'prefix = "a"', "Move it below a line [output]"),
    (FIELD + "a = " + "[" * 50000, "nested too deeply"),
    (FIELD + "a." * 50000 + "a = 1", "nested too deeply"),
    (FIELD + "#" * 300000, "The limit is 262144 bytes"),
    (FIELD + "\0\1", "not a text file"),
    (FIELD + 'name = "my-set"', 'name: "my-set" is not a C identifier. Use a name such as "my_set'),
    (FIELD + 'name = "int"', "is a C keyword"),
    (FIELD + 'name = "string"', "would hide the system header string.h"),
    (FIELD + f'name = "{"a" * 65}"', "limit of 64"),
    (FIELD + 'source = "\\u0007"', "source: give at most 1000 printable"),
    # Characteristic and degree.
    ('family = "field"', "characteristic: missing"),
    (PRIME + "15", "characteristic: 15 is not a prime"),
    (PRIME + "-3", "characteristic: -3 is not a prime"),
    (PRIME + "256", "write characteristic = 2 and degree = 8"),
    (PRIME + "true", "characteristic: true is not an integer"),
    (PRIME + "2.0", "characteristic: 2.0 is not an integer"),
    (PRIME + '"2^255 - 21"', "is not a prime"),
    (PRIME + '"2^255 - 19"\ndegree = 513', "limit of 16384. Give at most 512"),
    (PRIME + '"2^4253 - 1"', "at most 4096 bits"),
    (PRIME + '"9^9^9^9"', "past the limit"),
    (PRIME + f'"{"9" * 5000}"', "past the limit"),
    (PRIME + "9" * 5000, "4096 bits"),
    (PRIME + "0x" + "f" * 50000, "a number of 200000 bits is too large"),
    (PRIME + "\"print('hello')\"", "cannot read"),
    ('family = "field"\ncharacteristic_bits = 15', "from 16 to 4096"),
    (BINARY + "degree = 0", "degree: 0 is out of range. Give an integer from 1 to 4096"),
    (BINARY + "degree = 4097", "from 1 to 4096"),
    (BINARY + "degree = true", "degree: true is not an integer"),
    (BINARY + 'degree = "8"', "without quotes"),
    # Moduli.
    (modulus("x^8 + 1"), "degree 1. Correct it, or leave it out to get the default, x^8 + x^4"),
    (modulus("(x^4 + x + 1)*(x^4 + x^3 + 1)"), "a factor of degree 4"),
    (modulus("x^257 + x^84 + x^72 + x^68 + 1", 257), "modulus: x^257 + x^84"),
    (modulus("x^7 + x + 1"), "has degree 7, but degree is 8. Set degree = 7"),
    (modulus("2x + 1"), "is a constant"),
    (modulus("x^99999999999"), "past the limit of 4096"),
    (modulus("x^9^9^9^9"), "past the limit"),
    (modulus("(" * 5000 + "x"), "limit of 32 levels"),
    (modulus("x" + "^1" * 5000), "limit of 32 levels"),
    (modulus("x^8 + x^-1"), "negative"),
    (modulus("x^8 + x4 + 1"), "a power needs ^"),
    (modulus("x^8 + x 4 + 1"), 'after "x", but found "4"'),
    (modulus("x^8 + z + 1"), "mixes"),
    (modulus("x^8 +"), 'expected a term after "+", but found the end'),
    (modulus("(x^8 + 1"), 'expected an operator or ")"'),
    (modulus(""), "expected a term"),
    # Tables.
    (FIELD + "fft = 16", "fft: 16 is not a table"),
    (FIELD + "[fft]", "fft.coefficients: missing"),
    (FIELD + "[fft]\ncoefficients = 257", "from 1 to 256"),
    (BINARY + "degree = 21\n[fft]\ncoefficients = 2", "fft: needs a degree of at most 20"),
    (FIELD + "[roots]\ndegree = 1025", "roots.degree: 1025 is out of range"),
    (FIELD + '[output]\ntarget = "avx"', 'output.target: unknown target "avx". Did you mean "avx2'),
    (FIELD + "[output]\ntarget = [2]", "2 is not a name"),
    (FIELD + '[output]\nprefix = "2x"', "output.prefix: "),
    (FIELD + "[output]\nno_asm = 1", "output.no_asm: 1 is not a boolean"),
    (FIELD + '[tuning]\nproduct = "karatsba"', 'Did you mean "karatsuba"?'),
    (FIELD + '[tuning]\ngamma_4 = "rows"', "tuning.gamma_4: unknown key"),
    (FIELD + '[tuning.avx2]\nprodct = "x"', "tuning.avx2.prodct: unknown key"),
    # McEliece.
    (mceliece(15, 100, 2), "m: 15 is out of range. Give an integer from 8 to 14"),
    (mceliece(12, 4097, 64), "to 4096"),
    (mceliece(12, 768, 64), "t: 64 is out of range. Give an integer from 2 to 63"),
    (mceliece(12, 768, 1), "from 2 to 63"),
    (mceliece(14, 16384, 670), "Give at most 669"),
    (mceliece(8, 256, 3, "semi_systematic = true"), "Raise t to at least 4"),
    (mceliece(8, 63, 4, "semi_systematic = true"), "= 64, not 63"),
    (mceliece(8, 256, 4, 'modulus = "z^12 + z^3 + 1"'), "but m is 8"),
    (mceliece(8, 256, 4, '[tuning]\nrechek = "length"'), 'Did you mean "recheck"'),
    (goppa("y^4 + y + 1"), "goppa_modulus: y^4 + y + 1 is reducible over GF(2^8)"),
    (goppa("y^4 + z"), "is reducible"),
    (goppa("y^3 + y + 1"), "has degree 3 in y, but t is 4"),
    (goppa("z*y^4 + y + 1"), "not monic"),
    (goppa("y^4 + y + 2"), "write it as a polynomial in z"),
    (goppa("y^99999999999"), "past the limit"),
    (LINEAR_MAP, "m.txt: no such file"),
]


@pytest.mark.parametrize(("text", "expected"), BAD_SPECS, ids=[words for _, words in BAD_SPECS])
def test_bad_spec(tmp_path, text, expected):
    path = tmp_path / "demo.toml"
    path.write_text(text)
    assert expected in refusal(path)


def test_flags_are_checked_like_keys(tmp_path):
    path = tmp_path / "demo.toml"
    path.write_text(FIELD)
    assert "--target: unknown target" in refusal(path, targets=["sve"])
    assert '--prefix: "for" is a C keyword' in refusal(path, prefix="for")
    assert '--prefix: "" is not a C identifier' in refusal(path, prefix="")


def test_a_file_name_that_is_no_identifier(tmp_path):
    path = tmp_path / "my field.toml"
    path.write_text(FIELD)
    assert 'Add name = "my_field"' in refusal(path)


def test_a_spec_that_cannot_be_found(tmp_path):
    (tmp_path / "demo.toml").write_text(FIELD)
    assert 'Did you mean "mceliece348864"?' in refusal("mcelice348864")
    assert "demo.toml?" in refusal(tmp_path / "demo")
    assert "this is a folder" in refusal(tmp_path)


@pytest.mark.parametrize(
    "name", ["secp224k1", "k256", "gf256", "p255", "gf2_172", "bls12_377", "mceliece348865"]
)
def test_no_guess_between_fields_or_numbers(name):
    message = refusal(name)
    assert "Did you mean" not in message
    assert 'family = "field"' in message


@pytest.mark.parametrize(
    ("name", "meant"),
    [("P-256", "p256"), ("GF(2^128)", "gf2_128"), ("brainpol256", "brainpool256")],
)
def test_a_respelt_name_gets_its_set(name, meant):
    assert f'Did you mean "{meant}"?' in refusal(name)
