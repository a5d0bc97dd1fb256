"""Checks a compiled set against the elements, keys, ciphertexts and signatures that were stored."""

from ctypes import c_size_t

from . import results


def assert_reads(library, stored):
    interface = library.manifest["interface"]
    if interface == "field":
        assert results.field_results(library, stored["elements"]) == stored
    elif interface == "linear-map":
        assert results.linear_map_results(library) == stored
    else:
        pk, sk = bytes.fromhex(stored["public_key"]), bytes.fromhex(stored["secret_key"])
        if interface == "kem":
            _assert_decapsulates(library, pk, sk, stored["decapsulated"])
        else:
            _assert_signs(library, pk, sk, map(bytes.fromhex, stored["signatures"]))
        assert results.keypair(library) == (pk, sk)


def _assert_decapsulates(library, pk, sk, secrets):
    """The last of the stored ciphertexts is a damaged one."""
    for ct, secret in secrets.items():
        assert results.decapsulate(library, bytes.fromhex(ct), sk) == secret
    ct, secret = results.encapsulate(library, pk, "another")
    assert results.decapsulate(library, ct, sk) == secret.hex()
    if library.manifest["family"] == "mceliece":
        out, cts = library.room("shared_secret", len(secrets)), bytes.fromhex("".join(secrets))
        assert library.dec_many(out, cts, c_size_t(len(secrets)), sk) == 0
        assert out.raw.hex() == "".join(secrets.values())


def _assert_signs(library, pk, sk, signatures):
    for message, signature in zip(results.MESSAGES, signatures, strict=True):
        assert results.verify(library, signature, message, pk) == 0
        assert results.verify(library, results.damaged(signature), message, pk) < 0
        assert results.verify(library, results.sign(library, message, sk), message, pk) == 0
