"""`fieldsmith.load` keeps its names and arguments, and reads what was stored."""

import inspect

import fieldsmith
import pytest

from .client import SPECS
from .results import BLOCK_BYTES, MESSAGES
from .stored import read

INTERFACE = read("interface.json")


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Returns a function that gives a set, built for the portable target, and its results."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CFLAGS", "-O0")

    def loaded(name):
        keys = (SPECS / f"{name}.toml").read_text().split("[output]")[0]
        (tmp_path / "rows.txt").write_bytes((SPECS / "rows.txt").read_bytes())
        (tmp_path / f"{name}.toml").write_text(f'{keys}[output]\ntarget = "portable"\n')
        bound = fieldsmith.load(spec=tmp_path / f"{name}.toml")
        assert (bound.name, bound.target) == (name, "portable")
        assert bound.sizes.keys() >= read(name, "manifest.json.xz")["sizes"].keys()
        return bound, read(name, "results.json")

    return loaded


def assert_has_methods(instance, kind):
    """Asserts that each old method takes its old arguments, by position and by name."""
    for method, arguments in INTERFACE["methods"][kind].items():
        signature = inspect.signature(getattr(instance, method))
        signature.bind(*arguments)
        if not method.startswith("__"):
            assert list(signature.parameters)[: len(arguments)] == arguments


def test_the_module_keeps_its_names():
    assert set(fieldsmith.__all__) >= set(INTERFACE["module"])
    with pytest.raises(fieldsmith.InputError):
        fieldsmith.load("no_such_set")


def test_a_field(load):
    field, stored = load("small_1_mod_8")
    elements = [field.from_bytes(bytes.fromhex(element)) for element in stored["elements"]]
    a, b = elements[2:4]
    assert_has_methods(field, "Field")
    assert_has_methods(a, "Element")
    assert (field.characteristic, field.degree, field.order, a.field) == (257, 1, 257, field)
    assert field(int(a)) == a
    computed = {"add": a + b, "sub": a - b, "mul": a * b, "neg": -a, "sqr": a**2}
    assert all(bytes(value).hex() == stored[name] for name, value in computed.items())
    solution = field.solve([elements[0:3], elements[3:6], elements[6:9]], elements[-3:])
    assert b"".join(map(bytes, solution)).hex() == stored["solve"]
    for element, root in zip(elements, stored["sqrt"], strict=True):
        if isinstance(root, str):
            assert bytes(element.sqrt()).hex() == root
        else:
            with pytest.raises(fieldsmith.CallError) as refusal:
                element.sqrt()
            assert refusal.value.code == root


def test_a_linear_map(load):
    linear_map, stored = load("linear_map")
    assert_has_methods(linear_map, "LinearMap")
    data = bytes.fromhex(stored["in"])
    blocks = [data[start : start + BLOCK_BYTES] for start in range(0, len(data), BLOCK_BYTES)]
    assert b"".join(linear_map.apply(blocks)).hex() == stored["out"]


def test_a_kem(load):
    kem, stored = load("mceliece")
    assert_has_methods(kem, "Kem")
    pk, sk = bytes.fromhex(stored["public_key"]), bytes.fromhex(stored["secret_key"])
    secrets = kem.dec_many(list(map(bytes.fromhex, stored["decapsulated"])), sk)
    assert [secret.hex() for secret in secrets] == list(stored["decapsulated"].values())
    ct, secret = kem.enc(pk)
    assert kem.dec(ct, sk) == secret


def test_a_signature_scheme(load):
    scheme, stored = load("rainbow")
    assert_has_methods(scheme, "Signature")
    pk, sk = bytes.fromhex(stored["public_key"]), bytes.fromhex(stored["secret_key"])
    signature = bytes.fromhex(stored["signatures"][1])
    assert scheme.verify(signature, MESSAGES[1], pk) is True
    assert scheme.verify(signature, MESSAGES[0], pk) is False
    assert scheme.verify(scheme.sign(b"new", sk), b"new", pk)
