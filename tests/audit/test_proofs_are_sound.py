"""Whatever the provers accept must behave as the original does, in the interpreter."""

import random
from contextlib import suppress
from dataclasses import replace

import pytest
from fieldsmith.audit.output import OutputFolder, spec_of
from fieldsmith.audit.proof.claims import Subject
from fieldsmith.audit.proof.executor import Program
from fieldsmith.audit.proof.prover import attempt, claim_for
from fieldsmith.cli import main
from fieldsmith.contracts import FieldOperation
from fieldsmith.fields.signatures import binary
from fieldsmith.generate import generate
from fieldsmith.ir import V128, W64, Builder, Node
from fieldsmith.ir.interpreter import run

OTHER_OPERATION = {
    "xor": "or", "or": "xor", "and": "or", "add": "sub", "sub": "add", "shl": "shr", "shr": "sar",
    "umin": "min", "addc": "subb", "carry": "borrow", "mul_low": "mul_high", "mul": "add",
}  # fmt: skip


class Field:
    def __init__(self, folder, characteristic, degree, target):
        text = f'family = "field"\ncharacteristic = "{characteristic}"\ndegree = {degree}'
        (folder / "s.toml").write_text(text)
        assert (
            main(["gen", str(folder / "s.toml"), "-o", str(folder / "o"), "--target", target]) == 0
        )
        output, self.params = OutputFolder(folder / "o"), spec_of(folder / "o").params
        self.reference = Program(lambda name: output.model(target, name))
        units = generate(spec_of(folder / "o")).library.parts[target].units
        size = units["mul"].source.params[0].size
        self.held = size, units["from_bytes"].source.contract.layout, size

    def result(self, kernel):
        """Of the claim for the kernel of this name, with this one in its place."""
        original = self.reference.kernel
        subject = Subject(original(kernel.name), self.reference, self.params, *self.held)
        claim = claim_for(subject, FieldOperation(kernel.name, self.params.field))
        program = Program(lambda name: kernel if name == kernel.name else original(name))
        return attempt(claim, program).result

    def element(self, rng):
        """Often one with extreme digits."""
        p, degree = self.params.field.characteristic, self.params.field.degree
        width = 1 if p == 2 else 8 * self.params.encoded_bytes // degree
        digits = (rng.choice([0, 1, p - 1, p - 1, rng.randrange(p)]) for _ in range(degree))
        encoded = sum(digit << width * i for i, digit in enumerate(digits))
        from_bytes = self.reference.kernel("from_bytes")
        held = bytearray(from_bytes.params[0].size)
        run(from_bytes, held, encoded.to_bytes(self.params.encoded_bytes, "little"))
        return held


def mutant(kernel, rng):
    body = list(kernel.body)
    i = rng.choice([i for i, s in enumerate(body) if isinstance(s, Node) and s.op != "load"])
    node, types = body[i], kernel.types()
    if node.op == "const":
        body[i] = node._replace(imm=(node.imm[0] ^ 1 << rng.randrange(node.type.bits),))
    elif node.op in OTHER_OPERATION and rng.random() < 0.5:
        body[i] = node._replace(op=OTHER_OPERATION[node.op])
    elif node.args:
        earlier = (s for s in body[:i] if isinstance(s, Node) and s.op != "store")
        values = [s.id for s in earlier if s.type == types[node.args[-1]]]
        body[i] = node._replace(args=(*node.args[:-1], rng.choice(values[-6:])))
    return replace(kernel, body=tuple(body))


@pytest.mark.parametrize(
    ("characteristic", "degree", "target"),
    [
        (2, 71, "avx2"),
        (31, 6, "avx2"),
        (31, 3, "portable"),
        (257, 2, "sse2"),
        ("2^127 - 1", 1, "portable"),
        ("2^128 - 2^97 - 1", 1, "vpclmul"),
    ],
)
def test_a_mutant_of_a_product_is_proved_only_if_it_is_right(
    tmp_path, characteristic, degree, target
):
    field, rng = Field(tmp_path, characteristic, degree, target), random.Random(degree)
    mul = field.reference.kernel("mul")
    assert field.result(mul) == "proved"
    pairs = [(field.element(rng), field.element(rng)) for _ in range(25)]

    def products(kernel):
        results = [bytearray(len(a)) for a, _ in pairs]
        for r, pair in zip(results, pairs, strict=True):
            run(kernel, r, *pair)
        return results

    expected, refused = products(mul), 0
    for _ in range(40):
        other = mutant(mul, rng)
        if field.result(other) == "proved":
            with suppress(ValueError):  # the interpreter refuses an overflow in an unused lane
                assert products(other) == expected
        else:
            refused += 1
    assert refused >= 15


@pytest.fixture(scope="module")
def small_field(tmp_path_factory):
    return Field(tmp_path_factory.mktemp("field"), 2, 128, "portable")


def adding(build):
    k = Builder("add", "a sample")
    build(k, *binary(k, 16))
    return k.finish()


def test_a_sum_that_overwrites_an_operand_too_early_is_wrong(small_field):
    def in_two_steps(k, r, a, b):
        r.store(a.load(V128))
        r.store(r.load(V128) ^ b.load(V128))

    def in_one(k, r, a, b):
        r.store(a.load(V128) ^ b.load(V128))

    assert small_field.result(adding(in_one)) == "proved"
    assert small_field.result(adding(in_two_steps)) == "wrong"


def test_two_bytes_that_were_never_written_do_not_cancel(small_field):
    def with_noise(k, r, a, b):
        noise = k.scratch("noise", 32)
        r.store(a.load(V128) ^ b.load(V128) ^ noise.load(V128) ^ (noise + 16).load(V128))

    assert small_field.result(adding(with_noise)) == "unproved"


def test_a_fault_for_one_input_is_not_proved(small_field):
    def with_trap(k, r, a, b):
        trap = a.load(W64).eq(0x1234567812345678).resize(V128)
        r.store(a.load(V128) ^ b.load(V128) ^ trap)

    assert small_field.result(adding(with_trap)) == "unproved"
