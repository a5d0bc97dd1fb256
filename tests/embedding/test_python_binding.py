"""fieldsmith.load, for each interface."""

import copy
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import fieldsmith
import pytest

from support.building import output

PORTABLE = '\n[output]\ntarget = "portable"'
GF7 = 'family = "field"\ncharacteristic = 7'
SCRIPT = "import fieldsmith, sys; f = fieldsmith.load(sys.argv[1]); print(int(f(3) * f(4)))"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("CFLAGS", "-O0")

    def run(text):
        (tmp_path / "mine.toml").write_text(text + PORTABLE)
        return fieldsmith.load(tmp_path / "mine.toml")

    return run


def test_the_aes_field_has_operators_and_is_built_once(load, tmp_path):
    text = 'family = "field"\ncharacteristic = 2\ndegree = 8\n[fft]\ncoefficients = 3'
    f = load(text)
    a, b = f(0x57), f(0x83)
    assert (int(a * b), int(a + b), int(f(0x53) ** -1)) == (0xC1, 0xD4, 0xCA)  # as in FIPS 197
    assert a / b * b == a == (a**2).sqrt() == f.from_bytes(b"\x57")
    assert a**0 == f(1) and not a - a and len({a, -a}) == 1
    assert f.evaluate_all([a, b])[7] == a + b * f(7)
    assert f.power_sums([f(0), f(0), a]) == [a, a * f(2), a * f(4)]
    for error, call in [
        (ValueError, lambda: f(256)),
        (ZeroDivisionError, lambda: a / f(0)),
        (TypeError, lambda: a * 2),
        (TypeError, lambda: a / 0),
        (TypeError, lambda: a**0.5),
        (TypeError, lambda: f(1.0)),
        (TypeError, lambda: f.roots([a, b])),
    ]:
        with pytest.raises(error):
            call()
    assert copy.deepcopy([a])[0] + b == a + b
    assert load(text) is f and f.target == "portable"
    assert len(list((tmp_path / "cache/fieldsmith/sets").iterdir())) == 1


def test_an_odd_field_has_roots_and_refusals(load):
    f = load('family = "field"\ncharacteristic = 7\n[roots]\ndegree = 2')
    assert [int(root) for root in f.roots([-f(2), f(0), f(1)])] == [3, 4]
    for call in (f(3).sqrt, lambda: f.from_bytes(b"\7"), lambda: f.roots([])):
        with pytest.raises(fieldsmith.CallError):
            call()


def test_a_field_has_the_helpers_of_a_curve(load):
    f = load('family = "field"\ncharacteristic = 65537')
    a = f(0x0102)
    assert a.to_bytes("big") == b"\0\1\2" == a.to_bytes()[::-1]
    assert f.from_bytes(b"\0\1\2", "big") == a
    assert (a.sgn0(), (-a).sgn0(), f(3).is_square(), f(2).is_square()) == (0, 1, False, True)
    assert int(a.mul_uint(2**32 - 2)) == 0x0102 * (2**32 - 2) % 65537
    for order in ("little", "big"):
        assert (
            int(f.from_bytes_mod(b"any length", order))
            == int.from_bytes(b"any length", order) % 65537
        )
    for error, call in [
        (ValueError, lambda: a.mul_uint(2**32)),
        (ValueError, lambda: a.to_bytes("middle")),
        (TypeError, lambda: f.from_bytes_mod(5)),
        (fieldsmith.CallError, lambda: f.from_bytes(b"\1\0\1", "big")),
    ]:
        with pytest.raises(error):
            call()


def test_a_kem_round_trips_and_checks_lengths(load):
    kem = load('family = "mceliece"\nm = 8\nn = 200\nt = 5')
    pk, sk = kem.keypair()
    ct, ss = kem.enc(pk)
    assert kem.dec(ct, sk) == ss
    assert kem.dec_many([ct, bytes(len(ct))], sk) == [ss, kem.dec(bytes(len(ct)), sk)]
    with pytest.raises(ValueError, match="secret_key must be"):
        kem.dec(ct, sk[1:])
    assert kem.keypair_from_seed(sk[: kem.seed_bytes]) == (pk, sk)
    with pytest.raises(ValueError, match="seed must be 32 bytes"):
        kem.keypair_from_seed(b"short")
    with pytest.raises(TypeError, match="has no expand_key"):
        kem.expand_key(sk)


def test_a_kem_decapsulates_with_an_expanded_key(load):
    kem = load('family = "hqc"\nn = 389\nn1 = 3\nn2 = 128\nk = 1\nw = 2\nwr = 2')
    pk, sk = kem.keypair_from_seed(bytes(32))
    ct, ss = kem.enc(pk)
    assert kem.dec_expanded(ct, kem.expand_key(sk)) == ss
    with pytest.raises(ValueError, match="expanded_key must be"):
        kem.dec_expanded(ct, sk)


def test_a_signature_verifies_for_its_message_alone(load):
    scheme = load('family = "cfs"\nm = 10\nt = 4\ndelta = 2\nparallel = 1')
    pk, sk = scheme.keypair()
    signature = scheme.sign(b"text", sk)
    assert scheme.verify(signature, b"text", pk)
    assert not scheme.verify(signature, b"test", pk)
    assert not scheme.verify(signature + b"\0", b"text", pk)


def test_a_linear_map_takes_blocks(load, tmp_path):
    (tmp_path / "m.txt").write_text("110\n011\n")
    assert load('family = "linear-map"\nmatrix = "m.txt"').apply([b"\1", b"\2", b"\4"]) == [
        b"\3",
        b"\6",
    ]


def test_a_bad_spec_raises_input_error(load):
    with pytest.raises(fieldsmith.InputError, match="degre"):
        load('family = "field"\ncharacteristic = 2\ndegre = 8')


def test_matrices_multiply_and_solve(load):
    f = load(f"{GF7}\n[matrix]\nrows = 2")
    a, x = [[f(1), f(2)], [f(3), f(4)]], [f(5), f(6)]
    assert f.matrix_vector(a, x) == [f(17 % 7), f(39 % 7)]
    assert f.solve(a, f.matrix_vector(a, x)) == x
    with pytest.raises(fieldsmith.CallError, match="solve: a matrix that has no inverse"):
        f.solve([x, x], x)
    with pytest.raises(ValueError, match="2 rows"):
        f.solve(a, x[:1])
    with pytest.raises(TypeError):
        f.solve(a, [5, 6])


def test_threads_get_one_object(load, tmp_path):
    (tmp_path / "gf7.toml").write_text(GF7)
    with ThreadPoolExecutor(4) as pool:
        fields = list(pool.map(fieldsmith.load, [tmp_path / "gf7.toml"] * 4))
        assert all(f is fields[0] for f in fields)
        assert list(pool.map(lambda n: int(fields[0](n) ** -1), range(1, 7))) == [1, 4, 5, 2, 3, 6]


def test_processes_share_the_cache_and_mend_it(load, tmp_path):
    (tmp_path / "gf7.toml").write_text(GF7)
    command = sys.executable, "-c", SCRIPT, tmp_path / "gf7.toml"
    racing = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [process.communicate()[0] for process in racing] == ["5\n", "5\n"]
    (kept,) = (tmp_path / "cache/fieldsmith/sets").iterdir()
    assert output("env", "PATH=", *command) == "5\n"  # with no make and no compiler

    (kept / "build/libgf7.so").write_text("no library")
    with pytest.raises(fieldsmith.CheckError, match=f"delete {kept}"):
        fieldsmith.load(tmp_path / "gf7.toml")
    shutil.rmtree(kept / "build")
    assert fieldsmith.load(tmp_path / "gf7.toml").order == 7


def test_an_edited_spec_is_another_field(load):
    seven, five = load(GF7), load(GF7.replace("7", "5"))
    assert (seven.order, five.order) == (7, 5) and seven(1) != five(1)
    with pytest.raises(TypeError, match="elements of this"):
        seven(1) + five(1)


@pytest.mark.parametrize(
    ("variable", "value", "error", "message"),
    [
        ("CC", "no-such-cc", fieldsmith.InputError, "no-such-cc: not found"),
        ("CC", "'gcc", fieldsmith.InputError, "CC: no closing quotation"),
        ("CFLAGS", "--no-such-flag", fieldsmith.CheckError, "(?s)compiling failed.*no-such-flag"),
        ("LDFLAGS", "-Wl,--dynamic-linker=/absent", fieldsmith.InputError, "cross compiler"),
        ("XDG_CACHE_HOME", __file__, fieldsmith.InputError, "Set XDG_CACHE_HOME"),
    ],
    ids=range(5),
)
def test_a_failure_names_its_cause_and_caches_nothing(
    load, tmp_path, monkeypatch, variable, value, error, message
):
    monkeypatch.setenv(variable, value)
    with pytest.raises(error, match=message):
        load(GF7)
    assert not list(tmp_path.glob("cache/fieldsmith/sets/*"))
