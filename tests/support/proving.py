"""Proves the IR of a field's kernels without printing them, and plants faults in that IR."""

import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace

from fieldsmith import catalogue
from fieldsmith.audit.proof.prover import Prover
from fieldsmith.audit.readers.lifting import UnreadableError
from fieldsmith.generate import generate
from fieldsmith.ir import INDEX, Call, Loop, Node, walk


def field(characteristic, degree=1, more=""):
    return f'family = "field"\ncharacteristic = "{characteristic}"\ndegree = {degree}\n{more}'


@cache
def library_of(text, target):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "s.toml")).write_text(text)
        return generate(catalogue.load(str(path), targets=[target])).library


def kernel_of(library, target, name):
    units = library.parts[target].units
    if name not in units:
        raise UnreadableError(f"{name} is left out")
    return units[name].kernel


def prover_of(library, **faults):
    """Each fault maps the kernel of its name to another."""

    @cache
    def model(target, name):
        return faults.get(name, lambda kernel: kernel)(kernel_of(library, target, name))

    return Prover(SimpleNamespace(model=model), library)


def rewritten(block, old, new):
    """Puts one statement in the place of another, or with None leaves it out."""
    statements = (
        new
        if s is old
        else s._replace(body=rewritten(s.body, old, new))
        if isinstance(s, Loop)
        else s
        for s in block
    )
    return tuple(s for s in statements if s is not None)


def _fault(wanted, how, which):
    def fault(kernel):
        old = [s for s in walk(kernel.body) if wanted(s)][which]
        return replace(kernel, body=rewritten(kernel.body, old, how(old)))

    return fault


def change(ops, how, which=-1):
    """A fault in one of a kernel's operations on data."""
    return _fault(
        lambda s: isinstance(s, Node) and s.type != INDEX and s.op in ops.split(), how, which
    )


def skip(ops, which=-1):
    return change(ops, lambda n: n._replace(op="or", args=n.args[:1] * 2, imm=()), which)


def other_constant(old, new, lane=64):
    """A fault in the constant that has `old` in each lane."""
    return _fault(
        lambda s: isinstance(s, Node) and (s.op, s.imm) == ("const", (s.type.repeat(old, lane),)),
        lambda node: node._replace(imm=(node.type.repeat(new, lane),)),
        0,
    )


def lose_call(name, which=-1):
    return _fault(
        lambda s: isinstance(s, Call) and s.callee.name.startswith(name), lambda _: None, which
    )


def lose_loop(which):
    """A fault by which a loop makes half of its trips."""
    return _fault(
        lambda s: isinstance(s, Loop), lambda loop: loop._replace(stride=2 * loop.stride), which
    )


OTHER_OPERATION = {
    "xor": "or", "or": "xor", "and": "or", "add": "sub", "sub": "add", "shl": "shr", "shr": "sar",
    "umin": "min", "addc": "subb", "carry": "borrow", "mul_low": "mul_high", "gt": "eq",
}  # fmt: skip


def mutant(kernel, rng):
    """Changes a constant, an operation, an offset or an operand, in a loop or outside."""
    nodes = [s for s in walk(kernel.body) if isinstance(s, Node)]
    node = rng.choice(nodes)
    if node.op == "const":
        new = node._replace(imm=(node.imm[0] ^ 1 << rng.randrange(node.type.bits) % 70,))
    elif node.address and rng.random() < 0.5:
        new = node._replace(address=node.address._replace(offset=node.address.offset ^ 4))
    elif node.op in OTHER_OPERATION:
        new = node._replace(op=OTHER_OPERATION[node.op])
    else:
        new = node._replace(
            args=(*node.args[1:], *node.args[:1]) if node.op != "store" else node.args
        )
    return replace(kernel, body=rewritten(kernel.body, node, new))
