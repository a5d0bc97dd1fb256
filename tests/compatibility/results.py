"""What a compiled set computes from stored inputs. All bytes are kept in hexadecimal."""

from ctypes import c_size_t, c_uint64, create_string_buffer

from .client import rng, stream

MESSAGES = (b"", b"A message that is longer than one block of the hash. " * 4)
EXPONENT = bytes.fromhex("0123456789abcdef11")
BLOCK_BYTES = 37


def some_elements(library):
    """Returns the encodings of 0, of the last element, and of ten that look random."""
    p, degree = int(library.parameters["characteristic"]), library.parameters["degree"]
    size, draw = library.sizes["encoded"], stream("elements")
    order = p**degree
    numbers = [0, order - 1, *(int.from_bytes(draw(size + 8)) % order for _ in range(10))]
    if p == 2:
        return [number.to_bytes(size, "little").hex() for number in numbers]
    return [
        b"".join((n // p**i % p).to_bytes(size // degree, "little") for i in range(degree)).hex()
        for n in numbers
    ]


class _Field:
    """Calls a field's functions on encoded elements."""

    def __init__(self, library):
        self.library = library

    def decoded(self, *encodings):
        held = [self.library.room("element") for _ in encodings]
        for element, encoding in zip(held, encodings, strict=True):
            assert self.library.from_bytes(element, bytes.fromhex(encoding)) == 0
        return b"".join(element.raw for element in held)

    def call(self, name, *arguments, count=1):
        """Returns what the function returned, and the `count` elements that it wrote."""
        library, size = self.library, self.library.sizes["element"]
        out, encoding, written = library.room("element", count), library.room("encoded"), []
        status = getattr(library, name)(out, *arguments)
        for start in range(0, len(out), size):
            library.to_bytes(encoding, out[start : start + size])
            written.append(encoding.raw.hex())
        return status, written

    def result(self, name, *arguments):
        return self.call(name, *arguments)[1][0]

    def square_root(self, element):
        status, (root,) = self.call("sqrt", element)
        return root if status == 0 else status

    def polynomial_with_roots(self, roots):
        zero, one = (self.result("from_uint", c_uint64(value)) for value in (0, 1))
        product = [one]
        for root in map(self.decoded, roots):
            scaled = [self.result("mul", self.decoded(term), root) for term in product]
            pairs = zip([zero, *product], [*scaled, zero], strict=True)
            product = [self.result("sub", self.decoded(a), self.decoded(b)) for a, b in pairs]
        return product


def field_results(library, elements):
    field, parameters = _Field(library), library.parameters
    held = [field.decoded(element) for element in elements]
    a, b, count = held[2], held[3], c_size_t(len(held))
    forwards, backwards = b"".join(held), b"".join(reversed(held))
    squares = [field.decoded(field.result("sqr", element)) for element in held]
    results = {
        "elements": elements,
        **{name: field.result(name, a, b) for name in ("add", "sub", "mul")},
        **{name: field.result(name, a) for name in ("neg", "sqr")},
        "inv": [field.result("inv", element) for element in held[:3]],
        "pow": field.result("pow", a, EXPONENT, c_size_t(len(EXPONENT))),
        "from_uint": field.result("from_uint", c_uint64(2**64 - 3)),
        "gamma": [field.result("gamma", a, k) for k in range(parameters["degree"].bit_length())],
        "dot": field.result("dot", forwards, backwards, count),
        "mul_many": field.call("mul_many", forwards, backwards, c_size_t(3), count=3)[1],
        "sqrt": [field.square_root(element) for element in held],
        "sqrt_of_square": [field.square_root(square) for square in squares],
        "from_bytes_of_ones": library.from_bytes(
            library.room("element"), b"\xff" * library.sizes["encoded"]
        ),
    }
    if "roots" in parameters:
        degree = parameters["roots"]["degree"]
        polynomial = field.polynomial_with_roots(elements[2 : 2 + degree])
        found, roots = field.call("roots", field.decoded(*polynomial), count=degree)
        results |= {"polynomial": polynomial, "roots": roots[:found]}
    if "fft" in parameters:
        length, order = parameters["fft"]["coefficients"], 2 ** parameters["degree"]
        _, values = field.call("evaluate_all", b"".join(held[:length]), count=order)
        weights = b"".join(held[index % len(held)] for index in range(order))
        results["evaluate_all"] = "".join(values)
        results["power_sums"] = field.call("power_sums", weights, count=length)[1]
    if "matrix" in parameters:
        rows = parameters["matrix"]["rows"]
        matrix, vector = (
            bytes.fromhex("".join(part)) for part in (elements[: rows**2], elements[-rows:])
        )
        for name in ("matrix_vector", "solve"):
            out = library.room("encoded", rows)
            assert getattr(library, name)(out, matrix, vector) == 0
            results[name] = out.raw.hex()
    return results


def linear_map_results(library):
    """The matrix is that of specs/rows.txt."""
    blocks, out = stream("blocks")(8 * BLOCK_BYTES), create_string_buffer(5 * BLOCK_BYTES)
    library.apply(out, blocks, c_size_t(BLOCK_BYTES))
    return {"in": blocks.hex(), "out": out.raw.hex()}


def damaged(data):
    return bytes([data[0] ^ 1]) + data[1:]


def keypair(library):
    pk, sk = library.room("public_key"), library.room("secret_key")
    assert library.keypair(pk, sk, rng("keys"), None) == 0
    return pk.raw, sk.raw


def encapsulate(library, pk, label):
    ct, ss = library.room("ciphertext"), library.room("shared_secret")
    assert library.enc(ct, ss, pk, rng(label), None) == 0
    return ct.raw, ss.raw


def decapsulate(library, ct, sk):
    """Returns the shared secret, or else the error code."""
    ss = library.room("shared_secret")
    return library.dec(ss, ct, sk) or ss.raw.hex()


def sign(library, message, sk):
    signature, salt = library.room("signature"), rng(message.hex())
    assert library.sign(signature, message, c_size_t(len(message)), sk, salt, None) == 0
    return signature.raw


def verify(library, signature, message, pk):
    return library.verify(signature, message, c_size_t(len(message)), pk)


def scheme_results(library):
    pk, sk = keypair(library)
    results = {"public_key": pk.hex(), "secret_key": sk.hex()}
    if library.manifest["interface"] == "signature":
        return results | {"signatures": [sign(library, text, sk).hex() for text in MESSAGES]}
    cts = [encapsulate(library, pk, label)[0] for label in ("first", "second")]
    cts.append(damaged(cts[0]))
    return results | {"decapsulated": {ct.hex(): decapsulate(library, ct, sk) for ct in cts}}
