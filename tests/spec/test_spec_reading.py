"""Valid specs: what they resolve to, however they are typed or saved."""

import json
from dataclasses import replace

import pytest
from fieldsmith import catalogue, spec
from fieldsmith.spec.expression import Integers, evaluate

FIELD = 'family = "field"\ncharacteristic = 2\ndegree = 8\n'
AES = FIELD + 'modulus = "x^8 + x^4 + x^3 + x + 1"\n'
MCELIECE = 'family = "mceliece"\nm = 8\nn = 200\nt = 3\n'


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, encoding="utf-8", **flags):
        path = tmp_path / "demo.toml"
        path.write_bytes(text.encode(encoding))
        return catalogue.load(str(path), **flags)

    return write_and_load


def reloaded(original, folder):
    (folder / "spec.toml").write_text(spec.to_toml(original), encoding="utf-8")
    for name, data in spec.attachments(original).items():
        (folder / name).write_bytes(data)
    return catalogue.load(str(folder / "spec.toml"))


def test_defaults_are_written_out(load):
    assert spec.to_toml(load(FIELD)) == (
        f'name = "demo"\n{AES}\n[output]\ntarget = []\nprefix = "demo"\nno_asm = false\n'
        "single_file = false\nnist_names = false\n"
    )


def test_manifest_parameters(load):
    assert spec.parameters(load(FIELD + "[fft]\ncoefficients = 256")) == {
        "characteristic": "2",
        "degree": 8,
        "modulus": "x^8 + x^4 + x^3 + x + 1",
        "fft": {"coefficients": 256},
    }


@pytest.mark.parametrize("extra", ["", 'modulus = "x"', 'modulus = "x + 1"'])
def test_the_degree_defaults_to_one(load, extra):
    assert load(f'family = "field"\ncharacteristic = "0x2"\n{extra}').params.field.modulus == 0b11


@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(load, encoding, newline):
    assert load(("# caf\u00e9\n" + AES).replace("\n", newline), encoding) == load(AES)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("end", ["", "\n", "\r\n", "\n\x1a"])
@pytest.mark.parametrize(
    ("line", "order"),
    [
        ('order = "2\u00b3\u00b9\u20131"', 2**31 - 1),
        ('order = "2\u00b3\u20132\u00b2\u20132"', 2),
        ('characteristic = 2\nmodulus = "x\u00b3+x\u00b2+1"', 8),
        ('order = 16384\nmodulus = "x^14+x^13+x^12+x^11+x^10+x^9+x^6+x^5+1"', 2**14),
    ],
)
def test_a_short_file_full_of_symbols_keeps_its_encoding(load, encoding, end, line, order):
    field = load(f'family = "field"\n{line}{end}', encoding).params.field
    assert field.characteristic**field.degree == order


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_accents_survive(load, encoding):
    source = "L\u00fcbeck \u2013 B\u00e9zout \u00a73"
    assert load(f'{FIELD}source = "{source}"', encoding).source == source


def test_a_spec_in_a_markdown_fence(load):
    assert load(f"```toml\n{AES}```\n") == load(AES)


def test_letter_case_and_curly_quotes(load):
    text = AES + '[output]\nno-asm = true\ntarget = "avx2"\n[tuning.avx2]\ngamma = "rows"\n'
    assert load(text.upper()) == load(text.replace('"', "\u201d")) == load(text)


@pytest.mark.parametrize(
    "modulus",
    [
        "1+x+x**3+x**4+x**8",
        "Z^8 + Z^4 + Z^3 + Z + 1",
        "x^{8} - x^4 + 3x^3 + x^1 + x^0",
        "x\u2078 + x\u2074 + x\u00b3 + x + 1",
        "x^(2^3) + (x + 1)(x^3 + 1)",
    ],
)
def test_ways_to_write_a_modulus(load, modulus):
    assert load(FIELD + f'modulus = "{modulus}"') == load(AES)


@pytest.mark.parametrize(
    ("text", "value"),
    [("2^255 - 19", 2**255 - 19), ("2^3^2", 512), ("-2^2 + 3*(4 - 1)", 5), ("0xFF_FF - 1", 65534)],
)
def test_integer_formulas(text, value):
    assert evaluate(text, Integers()) == value


def test_flags_override_the_output_table(load):
    text = FIELD + '[output]\ntargets = ["vpclmul", "avx2", "avx2"]\nprefix = "Aa"\n'
    assert load(text).output == spec.Output(("portable", "avx2", "vpclmul"), "Aa", asm=True)
    overridden = load(text, targets=["portable"], prefix="b", no_asm=True)
    assert overridden.output == spec.Output(("portable",), "b", asm=False)


def test_tuning_for_one_target_wins(load, tmp_path):
    loaded = load(FIELD + '[tuning]\ngamma_3 = "rows"\n[tuning.avx2]\ngamma_3 = "nibbles"\n')
    assert loaded.setting("portable", "gamma_3").value == "rows"
    assert loaded.setting("avx2", "gamma_3").value == "nibbles"
    assert loaded.setting("avx2", "product") is None
    assert reloaded(loaded, tmp_path) == loaded


def test_resolved_tuning_survives_a_round_trip(load, tmp_path):
    choices = {
        "vpclmul": {"reduction": "fold", "gamma_0": "squaring"},
        "avx2": {},
        "portable": {"product": "karatsuba"},
    }
    resolved = replace(load(FIELD), tuning=spec.Tuning.resolved(choices))
    assert reloaded(resolved, tmp_path) == resolved


def test_goppa_modulus_with_field_coefficients(load, tmp_path):
    # y^3 + y + 1 with y + z for y, which keeps it irreducible.
    loaded = load(MCELIECE + 'goppa_modulus = "(Y + z)**3 + (y + z) + 1"')
    assert loaded.params.goppa_modulus == (0b1011, 0b101, 0b10, 1)
    assert "y^3 + z*y^2 + (z^2 + 1)*y + z^3 + z + 1" in spec.to_toml(loaded)
    assert reloaded(loaded, tmp_path) == loaded


def test_every_shipped_set_survives_a_round_trip(tmp_path):
    sets = catalogue.shipped()
    assert len({one.name for one in sets}) == len(sets) >= 41
    for one in sets:
        assert one.source
        assert reloaded(one, tmp_path) == one
        assert json.loads(json.dumps(spec.parameters(one))) == spec.parameters(one)


def test_a_file_wins_over_a_shipped_set_but_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gf2_12").write_text(FIELD)
    (tmp_path / "GF2_13").mkdir()
    assert catalogue.load("gf2_12").params.field.degree == 8
    assert catalogue.load("GF2_13").name == "gf2_13"


@pytest.mark.parametrize("variant", ["", "f", "pc", "pcf"])
@pytest.mark.parametrize(
    ("size", "public_key", "secret_key", "ciphertext", "tau"),
    [
        (348864, 261120, 6492, 96, 128),
        (460896, 524160, 13608, 156, 192),
        (6688128, 1044992, 13932, 208, 256),
        (6960119, 1047319, 13948, 194, 238),
        (8192128, 1357824, 14120, 208, 128),
    ],
)
def test_standard_mceliece_sizes(variant, size, public_key, secret_key, ciphertext, tau):
    params = catalogue.load(f"mceliece{size}{variant}").params
    assert params.semi_systematic == ("f" in variant)
    assert params.public_key_bytes == public_key
    assert params.secret_key_bytes == secret_key
    assert params.ciphertext_bytes == ciphertext + (32 if "pc" in variant else 0)
    assert params.tau == tau


@pytest.mark.parametrize(("n", "tau"), [(256, 3), (255, 6), (128, 6), (127, 12), (64, 12)])
def test_tau_doubles_as_n_halves(load, n, tau):
    assert load(MCELIECE.replace("200", str(n))).params.tau == tau


def test_the_shipped_matrix_is_mixcolumns():
    rows = catalogue.load("aes_mixcolumns").params.rows
    column = int.from_bytes(bytes.fromhex("d4bf5d30"), "little")
    mixed = sum(((row & column).bit_count() & 1) << i for i, row in enumerate(rows))
    assert mixed.to_bytes(4, "little").hex() == "046681e5"
