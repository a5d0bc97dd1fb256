"""fieldsmith.load, for each interface."""

import fieldsmith
import pytest

PORTABLE = '\n[output]\ntarget = "portable"'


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
        (TypeError, lambda: f.roots([a, b])),
    ]:
        with pytest.raises(error):
            call()
    assert load(text) is f and f.target == "portable"
    assert len(list((tmp_path / "cache/fieldsmith/sets").iterdir())) == 1


def test_an_odd_field_has_roots_and_refusals(load):
    f = load('family = "field"\ncharacteristic = 7\n[roots]\ndegree = 2')
    assert [int(root) for root in f.roots([-f(2), f(0), f(1)])] == [3, 4]
    for call in (f(3).sqrt, lambda: f.from_bytes(b"\7"), lambda: f.roots([])):
        with pytest.raises(fieldsmith.CallError):
            call()


def test_a_kem_round_trips_and_checks_lengths(load):
    kem = load('family = "mceliece"\nm = 8\nn = 200\nt = 5')
    pk, sk = kem.keypair()
    ct, ss = kem.enc(pk)
    assert kem.dec(ct, sk) == ss
    assert kem.dec_many([ct, bytes(len(ct))], sk) == [ss, kem.dec(bytes(len(ct)), sk)]
    with pytest.raises(ValueError, match="secret_key must be"):
        kem.dec(ct, sk[1:])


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
