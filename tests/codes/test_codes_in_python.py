"""Python takes buffers and NumPy's arrays for the erasure codes, the NTT and the decoders."""

import fieldsmith
import numpy as np
import pytest

from support.building import cases

CONVERSIONS = "from_bytes_many", "to_bytes_many"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CFLAGS", "-O0")

    def loaded(keys, *only):
        output = f"[output]\ntarget = 'portable'\nonly = {[*only, *CONVERSIONS]}"
        (tmp_path / "s.toml").write_text(f"family = 'field'\n{keys}\n{output}")
        return fieldsmith.load(tmp_path / "s.toml")

    return loaded


@pytest.mark.parametrize("degree", cases([8, 16], [16]))
def test_blocks_are_combined_and_recovered(load, degree):
    f = load(f"order = '2^{degree}'", "combine", "invert_matrix", "mul", "add")
    data = np.random.default_rng(1).integers(2**degree, size=(3, 200)).astype(f"<u{degree // 8}")
    matrix = np.array([[1, 1, 1], [1, 2, 4], [1, 3, 5]])
    made = f.combine(matrix, data)
    assert made[0] == (data[0] ^ data[1] ^ data[2]).tobytes()
    x, y, z = map(f, data[:, 7])
    assert f.array(made[1])[7] == x + f(2) * y + f(4) * z
    blocks = [bytearray(made[0]), memoryview(made[1]), f.array(made[2])]
    assert f.combine(f.invert_matrix(matrix), blocks) == [row.tobytes() for row in data]
    assert f.combine([[f(1)]], [data[0, ::2]]) == [data[0, ::2].tobytes()]
    with pytest.raises(fieldsmith.CallError, match="no inverse"):
        f.invert_matrix([[1, 2], [1, 2]])
    for rows, given in [
        ([[1, 2]], [b"ab"]),
        ([[1, 2]], [b"ab", b"abcd"]),
        ([[]], []),
        ([[1]] * 257, [b"ab"]),
        ([[2**degree]], [b"ab"]),
    ]:
        with pytest.raises(ValueError):
            f.combine(rows, given)
    with pytest.raises(TypeError, match="has no ntt"):
        f.array([1, 2]).ntt()


def test_a_product_of_polynomials_is_decoded_again(load):
    keys = "characteristic = 65537\n[ntt]\nlog_size = 4\n[roots]\ndegree = 3"
    f = load(keys, "ntt", "inverse_ntt", "mul_many", "berlekamp_massey", "roots_of_degree")
    a, b = f.array(np.array([65537 - 2, 1, 0, 0])), f.array(np.array([65537 - 3, 1, 0, 0]))
    product = (a.ntt() * b.ntt()).inverse_ntt()
    assert np.asarray(product).tolist() == [6, 65537 - 5, 1, 0]
    assert f.roots(product) == f.roots(np.asarray(product)[:3]) == [f(2), f(3)]
    sums = np.array([2**i + 3**i for i in range(6)])
    assert f.berlekamp_massey(sums) == [f(1), f(65537 - 5), f(6)]
    assert (f.roots([f(4)]), f.berlekamp_massey([])) == ([], [f(1)])
    with pytest.raises(fieldsmith.CallError, match="longer recurrence"):
        f.berlekamp_massey([f(0), f(1)])
    with pytest.raises(fieldsmith.CallError, match="every element"):
        f.roots([])
    for count in (0, 3, 32):
        with pytest.raises(ValueError, match="power of two"):
            f.array([1] * count).ntt()
    for count in (3, 8):
        with pytest.raises(ValueError, match="even number of terms, up to 6"):
            f.berlekamp_massey([f(1)] * count)
