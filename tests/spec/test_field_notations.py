"""Fields as standards, papers and algebra systems write them."""

import pytest
from fieldsmith import catalogue, spec
from fieldsmith.errors import InputError

P192 = 2**192 - 2**64 - 1
P224 = 2**224 - 2**96 + 1
P434 = 2**216 * 3**137 - 1
BINARY = "characteristic = 2\n"
RS = "x^8 + x^4 + x^3 + x^2 + 1"


@pytest.fixture
def resolve(tmp_path):
    def write_and_load(text, family="field"):
        path = tmp_path / "demo.toml"
        path.write_text(f'family = "{family}"\n{text}', encoding="utf-8")
        return spec.parameters(catalogue.load(str(path)))

    return write_and_load


@pytest.mark.parametrize(
    ("written", "prime"),
    [
        ("2\u00b2\u00b9\u20763\u00b9\u00b3\u2077 \u2212 1", P434),
        ("$2^{216}3^{137}-1$", P434),
        ("-1 + 2^216 3^137", P434),
        ("2^{26}7 + 1", 7 * 2**26 + 1),
        ("0xFFFFFFFF FFFFFFFF FFFFFFFF FFFFFFFE FFFFFFFF FFFFFFFF", P192),
        ("FFFFFFFF FFFFFFFF FFFFFFFF FFFFFFFF\n  00000000 00000000 00000001", P224),
        ("p = FFFFFFFF FFFFFFFF FFFFFFFF FFFFFFFE FFFFFFFF FFFFFFFF\n = 2^192 - 2^64 - 1", P192),
        ("Prime:\n  00:" + "ff:" * 14 + "\n  ff:fe" + ":ff" * 8 + "\n", P192),
        ("7" + "f" * 31, 2**127 - 1),
        (f"{str(P224)[:50]}\n   {str(P224)[50:]}", P224),
        (f"{str(P224)[:50]}\\\n{str(P224)[50:]}", P224),
        ("2,147,483,647", 2**31 - 1),
        ("(1 << 61) - 1", 2**61 - 1),
        ("(1ULL<<61)-1", 2**61 - 1),
        ("1e9 + 7", 10**9 + 7),
        (r"3 \cdot 2^{30} + 1", 3 * 2**30 + 1),
        (r"7 \times 2^{26} + 1", 7 * 2**26 + 1),
        ("7 \times 2^{26} + 1", 7 * 2**26 + 1),
        ("p := 2^89 - 1;", 2**89 - 1),
        ("p_{224} = 2^{224} - 2^{96} + 1", P224),
        ("GF(31)", 31),
        ("256 - 5", 251),
        ("65536 + 1", 65537),
        ("13*256 + 1", 3329),
        ("2147483648 - 1", 2**31 - 1),
    ],
)
@pytest.mark.parametrize("key", ["characteristic", "order"])
def test_ways_to_write_a_prime(resolve, key, written, prime):
    expected = {"characteristic": str(prime), "degree": 1, "modulus": "x"}
    assert resolve(f"{key} = '''{written}'''") == expected


@pytest.mark.parametrize(
    ("text", "prime", "degree"),
    [
        ("order = 65536", 2, 16),
        ("order = 729", 3, 6),
        ('order = "(2^61 - 1)^2"', 2**61 - 1, 2),
        ('order = "1 << 12"', 2, 12),
        ('order = "GF(7, 3)"', 7, 3),
        (r"order = '\mathbb{F}_{2^{12}}'", 2, 12),
        ('order = "Finite Field in a of size 2^8"', 2, 8),
        ("order = 256\ncharacteristic = 2\ndegree = 8", 2, 8),
        ('characteristic = "GF(2^12)"', 2, 12),
        ('characteristic = "GF(2)"\ndegree = 12', 2, 12),
    ],
)
def test_ways_to_give_the_size(resolve, text, prime, degree):
    assert resolve(text) == resolve(f"characteristic = {prime}\ndegree = {degree}")


@pytest.mark.parametrize(
    "written",
    [
        "0x11d",
        "285",
        '"0x11D"',
        '"0b1_0001_1101"',
        '"0o435"',
        '"01:1d"',
        '"x^8 + 0x1d"',
        '"(1 << 8) + 0x1d"',
        "[8, 4, 3, 2, 0]",
        "[0, 2, 3, 4, 8]",
        '"(8, 4, 3, 2, 0)"',
        '"f(t) = t^8 + t^4 + t^3 + t^2 + 1 = 0x11d"',
        '"D^8 + D^4 + D^3 + D^2 + 1"',
        '"z8^8 + z8^4 + z8^3 + z8^2 + 1"',
        '"$.1^8 + $.1^4 + $.1^3 + $.1^2 + 1"',
        '"x_1^8+x_1^4+x_1^3+x_1^2+Z(2)^0"',
        r"'\alpha^8 + \alpha^4 + \alpha^3 + \alpha^2 + 1 = 0'",
        '"Mod(1, 2)*x^8 + Mod(1, 2)*x^4 + Mod(1, 2)*x^3 + Mod(1, 2)*x^2 + Mod(1, 2)"',
        '"Poly(x**8 + x**4 + x**3 + x**2 + 1, x, modulus=2)"',
        f'"Poly({RS}, GF(2))"',
    ],
)
@pytest.mark.parametrize("size", [BINARY, BINARY + "degree = 8\n", 'order = "2^8"\n'])
def test_ways_to_write_a_binary_modulus(resolve, size, written):
    expected = {"characteristic": "2", "degree": 8, "modulus": RS}
    assert resolve(f"{size}modulus = {written}") == expected


@pytest.mark.parametrize(
    ("text", "modulus"),
    [
        ('characteristic = "2^61 - 1"\nmodulus = "i^2 + 1"', "x^2 + 1"),
        ('characteristic = 3\nmodulus = "u^2 + 2u + 2"', "x^2 + 2*x + 2"),
        ('characteristic = 7\nmodulus = "x^2 + 0x + 0xb"', "x^2 + 4"),
        ('characteristic = 7\nmodulus = "x_1^2-x_1+Z(7)"', "x^2 + 6*x + 3"),
        ('order = 64\nmodulus = "conway"', "x^6 + x^4 + x^3 + x + 1"),
        (BINARY + 'degree = 8\nmodulus = "Conway"', RS),
        ('order = "3^5"\nmodulus = "conway"', "x^5 + 2*x + 1"),
    ],
)
def test_other_moduli(resolve, text, modulus):
    assert resolve(text)["modulus"] == modulus


def test_a_scheme_reads_its_modulus_in_the_same_ways(resolve):
    text = 'm = 8\nn = 200\nt = 3\nmodulus = 0x11d\ngoppa_modulus = "F(y) = y^3 + y + 1"'
    parameters = resolve(text, "mceliece")
    assert parameters["modulus"].replace("z", "x") == RS
    assert parameters["goppa_modulus"] == "y^3 + y + 1"


REFUSED = [
    ('characteristic = "2448-2224-1"', 'superscripts; write "2^448-2^224-1", or 223'),
    ('characteristic = "2255 \u2212 19"', "2^255 \u2212 19"),
    ('characteristic = "3*230 + 1"', '"3*2^30 + 1", or 691'),
    ('order = "2256 - 232 - 977"', '"2^256 - 2^32 - 977"'),
    ('characteristic = "2\u00b97 \u2212 1"', "a factor or the rest of the exponent"),
    ('characteristic = "1 << 61 - 1"', "put the shift in parentheses"),
    ('characteristic = "1 + 1 << 4"', "put the shift in parentheses"),
    ('characteristic = "10000000 00000061"', "decimal or hexadecimal"),
    ('characteristic = "3 1"', "expected an operator"),
    ('characteristic = "1e7"', 'write "0x1e7"'),
    ('characteristic = "p = 31 = 2^7 - 1"', "differ"),
    ('characteristic = "3 \\cdot 2^{30} + 1"', "in single quotes"),
    ('characteristic = "FFFFFFFF\nFFFFFFC5"', "three at each end"),
    ("characteristic = 343", "write characteristic = 7 and degree = 3"),
    ("modulus = 12289", "write characteristic = 12289 in place of modulus"),
    ("modulus = 0x11b", "If modulus is a bit mask, add characteristic = 2"),
    ('modulus = "x^2 + 1"', "characteristic: missing"),
    ("order = 36", "36 is not a prime power"),
    ("order = 1", "1 is not a prime power"),
    ('order = "2^4097"', "at most 4096"),
    ("order = 256\ncharacteristic = 3", "it is 2^8, unlike characteristic"),
    ("order = 256\ndegree = 2", "order gives a whole field of degree 8"),
    ('characteristic = "GF(16)"\ndegree = 2', "whole field of degree 4"),
    ("order = 256\ncharacteristic_bits = 64", "excludes order"),
    ("order = 16\nmodulus = 0x11d", "has degree 8, but order gives degree 4"),
    (BINARY + 'degree = 64\nmodulus = "0x1B"', 'write modulus = "x^64 + x^4 + x^3 + x + 1"'),
    (BINARY + "modulus = 0x1b", "is reducible"),
    (BINARY + "modulus = -283", "negative"),
    (BINARY + "modulus = 0x" + "f" * 2000, "limit of 4096"),
    (BINARY + "modulus = 10011", 'string of bits. Write modulus = "x^4 + x + 1"'),
    (BINARY + "modulus = [1, 1, 0, 0, 1]", '"x^4 + x + 1" or modulus = "x^4 + x^3 + 1"'),
    (BINARY + "modulus = [7, 6, 3]", "lacks the exponent 0"),
    (BINARY + "modulus = [4, 1, 1, 0]", "each exponent once"),
    (BINARY + 'modulus = [4, "1", 0]', "no polynomial"),
    (BINARY + "modulus = true", "not a polynomial"),
    (BINARY + 'modulus = "primitive"', 'neither "conway" nor a power'),
    (BINARY + 'modulus = "conway"', "degree: missing"),
    (BINARY + 'modulus = "Poly(x^2 + x + 1, GF(5))"', "over GF(5), not GF(2)"),
    ('order = "2^93"\nmodulus = "conway"', "no Conway polynomial of degree 93"),
    ('order = "(2^89 - 1)^2"\nmodulus = "conway"', "no Conway polynomial"),
    ('characteristic = 7\nmodulus = "i2 + 1"', "which needs ^"),
    ("characteristic = 7\nmodulus = 50", "only characteristic 2 takes a bit mask"),
    ("characteristic = 7\nmodulus = [2, 0, 1]", "no known order"),
]


@pytest.mark.parametrize(("text", "expected"), REFUSED, ids=[words for _, words in REFUSED])
def test_ambiguous_or_contradictory(resolve, text, expected):
    with pytest.raises(InputError) as caught:
        resolve(text)
    assert expected in str(caught.value)
