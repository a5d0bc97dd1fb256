"""The IR checker refuses every way from data to an index, and every malformed kernel."""

from dataclasses import replace

import pytest
from fieldsmith import passes
from fieldsmith.ir import (
    CARRY,
    INDEX,
    V128,
    V256,
    W64,
    Address,
    Builder,
    Call,
    Carried,
    Index,
    Node,
    Pointer,
    Table,
    Value,
    carries,
)
from fieldsmith.ir.check import KernelError, check
from fieldsmith.passes import compile_kernel
from fieldsmith.targets import AVX2, PORTABLE

TABLE = Table("offsets", bytes(16), "Zeros.")


def start():
    k = Builder("sample", "a sample")
    r, a = k.output("r", 256), k.input("a", 256)
    return k, r, a, a.load(W64, 1)


def callee():
    k = Builder("callee", "r[at] = 0")
    r = k.output("r", 64)
    (r + k.count("at")).store(k.const(W64, 0))
    return k.finish()


def forged(value):
    """An index handle on a data value."""
    return Index(value.builder, ((value.id, 1),))


def carried_index(k, a, secret):
    at = Carried([k.index(0).value()])
    for _ in k.loop(3, at):
        at.values = [secret]
    return Index.of(at.values[0])


def forged_table(k, a, secret):
    return Pointer(a.buffer._replace(role="table", table=TABLE), k.index(0)).load_index(1)


def written_table(k, a, secret):
    table = k.table(TABLE)
    k.emit("store", W64, [secret], address=table.address(8))
    return table.load_index(1)


ROUTES = {
    "a loop variable": carried_index,
    "splat": lambda k, a, secret: Index.of(secret.splat(INDEX)),
    "splat of a vector": lambda k, a, secret: Index.of(a.load(V128).splat(INDEX)),
    "resize": lambda k, a, secret: Index.of(k.emit("resize", INDEX, [secret])),
    "select": lambda k, a, secret: Index.of(k.const(INDEX, -1).select(secret, secret)),
    "load_splat": lambda k, a, secret: Index.of(a.load_splat(INDEX, 1)),
    "a whole load_splat": lambda k, a, secret: Index.of(a.load_splat(INDEX, 8)),
    "clmul": lambda k, a, secret: Index.of(k.const(INDEX, 1).clmul(secret, 0, 0)),
    "popcount": lambda k, a, secret: Index.of(k.emit("popcount", INDEX, [secret])),
    "signs": lambda k, a, secret: Index.of(k.emit("signs", INDEX, [secret])),
    "a forged index": lambda k, a, secret: forged(secret),
    "a sum with a forged index": lambda k, a, secret: forged(secret) * 8 + 1,
    "a forged value": lambda k, a, secret: Index.of(Value(k, secret.id, INDEX)),
    "a forged carry": lambda k, a, secret: forged(carries.add_carry(secret, secret, None)[1]),
    "a word argument": lambda k, a, secret: forged(k.word("word")),
    "a forged table": forged_table,
    "a written table": written_table,
    "declassify with no reason": lambda k, a, secret: Index.of(
        k.emit("declassify", INDEX, [secret])
    ),
}
USES = {
    "load": lambda k, r, a, at: r.store((a + at).load(W64, 1)),
    "store": lambda k, r, a, at: (r + at).store(k.const(W64, 0), 1),
    "trip count": lambda k, r, a, at: [r.store(i.data()) for i in k.loop(at)],
    "pointer argument": lambda k, r, a, at: k.call(callee(), r + at, 0),
    "index argument": lambda k, r, a, at: k.call(callee(), r, at),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("route", ROUTES)
def test_data_reaches_no_index(route, use):
    k, r, a, secret = start()
    USES[use](k, r, a, ROUTES[route](k, a, secret))
    with pytest.raises(KernelError, match=r"declassif|read-only|not one of its buffers"):
        k.finish()


@pytest.mark.parametrize("use", USES)
def test_declassified_data_is_an_index(use):
    k, r, a, secret = start()
    USES[use](k, r, a, k.declassify(secret, "a reason"))
    assert k.finish().leaks == ("a reason",)


def escaped(k, r, a, secret):
    made = [secret + i.data() for i in k.loop(3)]
    r.store(made[0])


def counter_after_its_loop(k, r, a, secret):
    (counter,) = k.loop(3)
    (r + counter).store(secret)


def defined_twice(k, r, a, secret):
    k.next_id = secret.id
    k.const(INDEX, 0)


MALFORMED = [
    ("no operation rotr", lambda k, r, a, x: k.emit("rotr", W64, [x], (64, 1))),
    ("no xor", lambda k, r, a, x: k.emit("xor", W64, [x])),
    ("no add", lambda k, r, a, x: x.add(x, 24)),
    ("no shl", lambda k, r, a, x: k.emit("shl", W64, [x], (64, 64))),
    ("no select", lambda k, r, a, x: x.select(x, a.load(V128))),
    ("no shuffle", lambda k, r, a, x: x.shuffle([1], 64)),
    ("no high", lambda k, r, a, x: k.emit("high", W64, (x,))),
    ("no join", lambda k, r, a, x: a.load(V256).join(a.load(V128))),
    ("no if_carry", lambda k, r, a, x: carries.if_carry(x, x, x)),
    ("no resize", lambda k, r, a, x: x.resize(CARRY)),
    ("a constant does not fit", lambda k, r, a, x: k.emit("const", W64, imm=(2**64,))),
    ("9 bytes does not fit", lambda k, r, a, x: a.load(W64, 9)),
    ("249 to 257 are outside a", lambda k, r, a, x: (a + 249).load(W64)),
    ("-1 to 7 are outside r", lambda k, r, a, x: (r + -1).store(x)),
    ("256 to 264 are outside a", lambda k, r, a, x: (a + Index.of(k.const(INDEX, 256))).load(W64)),
    ("200 to 264 are outside r", lambda k, r, a, x: k.call(callee(), r + 200, 0)),
    ("two buffers are named a", lambda k, r, a, x: k.scratch("a", 8)),
    ("outside its block", escaped),
    ("outside its block", counter_after_its_loop),
    ("before its definition", lambda k, r, a, x: r.store(Value(k, 99, W64))),
    ("defined twice", defined_twice),
]


@pytest.mark.parametrize(("message", "build"), MALFORMED, ids=[text for text, _ in MALFORMED])
def test_a_malformed_kernel_is_refused(message, build):
    k, *rest = start()
    build(k, *rest)
    with pytest.raises(KernelError, match=message):
        k.finish()


def test_only_public_numbers_may_be_passed_as_indexes():
    k = Builder("gather", "one byte, from a public place")
    r, a, places = k.output("r", 1), k.input("a", None), k.indexes("places")
    r.store((a + places.load_index(8)).load(W64, 1), 1)
    gather = k.finish()
    k = Builder("caller", "the same, from a secret place")
    r, a = k.output("r", 1), k.input("a", None)
    k.call(gather, r, a, a)
    with pytest.raises(KernelError, match="takes the data in a as public"):
        k.finish()


def test_the_arguments_of_a_call_are_checked():
    k, r, a, _ = start()
    count = k.index(0).value().id
    kernel, whole = k.finish(), r.address()
    broken = replace(callee(), body=(Node(9, "rotr", W64),))
    for message, call in {
        "takes 2 arguments": Call(callee(), (whole,)),
        "wrong kind of argument for at": Call(callee(), (whole, whole)),
        "writes a, which is read-only": Call(callee(), (a.address(), count)),
        "kernel callee: there is no operation": Call(broken, (whole, count)),
    }.items():
        with pytest.raises(KernelError, match=message):
            check(replace(kernel, body=(*kernel.body, call)))


@pytest.mark.parametrize(
    ("target", "name"), [(PORTABLE, "schedule"), (AVX2, "schedule"), (AVX2, "share_bases")]
)
def test_no_pass_can_make_an_address_secret(monkeypatch, target, name):
    k, r, _, secret = start()
    r.store(secret)
    k.name = f"spoilt_by_{name}"
    honest = getattr(passes, name)

    def spoiling(*args):
        kernel = honest(*args)
        *before, store = kernel.body
        address = Address(store.address.buffer, 0, store.args[0], 8)
        return replace(kernel, body=(*before, store._replace(address=address)))

    monkeypatch.setattr(passes, name, spoiling)
    with pytest.raises(KernelError, match="an address in r must be index"):
        compile_kernel(k.finish(), target)
