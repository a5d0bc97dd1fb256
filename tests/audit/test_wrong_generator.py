"""A generator that is wrong writes IR and files that agree. Only the mathematics can catch it."""

import json
import random
from dataclasses import replace

import pytest
from fieldsmith.algorithms.division_steps import work
from fieldsmith.audit.output import OutputFolder, spec_of
from fieldsmith.audit.verify import Verifier
from fieldsmith.cli import main
from fieldsmith.emit import link
from fieldsmith.generate import generate as generate_library
from fieldsmith.ir import INDEX, Call, Node, Scalar
from fieldsmith.passes import compile_kernel, prepare

from support.proving import change, field, lose_call, rewritten, skip


def wrong_table(kernel, at=0):
    (old, *_) = (buffer for buffer in kernel.locals if buffer.table)
    data = old.table.data[:at] + bytes([old.table.data[at] ^ 2]) + old.table.data[at + 1 :]
    new = old._replace(table=old.table._replace(data=data))
    body = kernel.body
    for node in kernel.statements:
        if isinstance(node, Node) and node.address and node.address.buffer == old:
            body = rewritten(body, node, node._replace(address=node.address._replace(buffer=new)))
        elif isinstance(node, Call):
            moved = (
                a._replace(buffer=new) if getattr(a, "buffer", 0) == old else a for a in node.args
            )
            body = rewritten(body, node, node._replace(args=tuple(moved)))
    return replace(kernel, locals=tuple(new if b is old else b for b in kernel.locals), body=body)


def short_count(kernel):
    """Only the low 40 bits of the count are used, which no test could see."""
    *params, count = kernel.params
    free = max(kernel.types()) + 1
    mask = Node(free + 1, "const", INDEX, imm=(2**40 - 1,))
    cut = Node(count.id, "and", INDEX, (free, free + 1))
    params.append(Scalar(free, count.name, INDEX))
    return replace(kernel, params=tuple(params), body=(mask, cut, *kernel.body))


@pytest.fixture
def generated(tmp_path, monkeypatch):
    """Gives the folder of a spec, and the verdict on each file of a kernel."""

    def generate(text, target, **faults):
        def faulty(kernel, target):
            return faults.get(kernel.name, lambda k: k)(prepare(kernel, target))

        monkeypatch.setattr(link, "prepare", faulty)
        monkeypatch.setattr(link, "compile_kernel", lambda k, t: compile_kernel(faulty(k, t), t))
        (tmp_path / "s.toml").write_text(text)
        folder = tmp_path / "out"
        assert main(["gen", str(tmp_path / "s.toml"), "-o", str(folder), "--target", target]) == 0
        output = OutputFolder(folder, OutputFolder(folder))
        verifier = Verifier(output, generate_library(spec_of(folder)).library)

        def statuses(name):
            files = {output.linked(t, name, s) for t in ("portable", target) for s in ("asm", "c")}
            return {verifier.judge(file.path)[0] for file in files}

        return statuses

    return generate


def check(statuses, **expected):
    found = {name: statuses(name) for names in expected.values() for name in names.split()}
    assert found == {n: {status} for status, names in expected.items() for n in names.split()}


def test_the_command_fails_for_a_wrong_product(generated, tmp_path, capsys):
    generated(field(2, 9), "portable", mul=skip("xor"))
    capsys.readouterr()
    assert main(["verify", str(tmp_path / "out"), "--json"]) == 1
    found = {entry["path"]: entry for entry in json.loads(capsys.readouterr().out)}
    assert found["ir/portable/mul.ir"]["status"] == "matched"
    assert found["src/portable/mul.c"]["reason"].startswith("is not a * b: bit ")


def test_binary_field(generated):
    faults = dict.fromkeys(["sqr", "dot", "reduce", "mul_wide"], skip("xor"))
    faults["add"] = skip("xor", 0)
    faults["cswap"] = change("select xor", lambda n: n._replace(op="and", args=n.args[:2]), 0)
    statuses = generated(
        field(2, 131, '[tuning]\ngamma = "rows"\nreduction = "montgomery"'),
        "vpclmul",
        frobenius_4_rows=wrong_table,
        mul_many=short_count,
        **faults,
    )
    check(
        statuses,
        FAILED=" ".join([*faults, "frobenius_4_rows", "gamma"]),
        matched="mul_many",
        proved="mul sub neg sqrt select from_bytes to_bytes from_uint frobenius_8_rows",
    )


def test_integer_products_that_carry(generated):
    """Where the bits of a factor are too close, most inputs still give the right product."""

    def crowded(kernel):
        narrow = [s for s in kernel.body if s.op == "const" and s.imm[0] == 0x11111111]
        wide = narrow[0]._replace(imm=(0x1111111111111111,))
        return replace(kernel, body=rewritten(kernel.body, narrow[0], wide))

    check(generated(field(2, 70), "portable", word_clmul=crowded), FAILED="word_clmul mul dot")


def test_tower(generated):
    text = (
        'family = "gui"\nn = 24\ndegree = 5\nminus = 2\nvinegar = 2\niterations = 2\n'
        'security_bits = 128\n[tuning.ssse3]\nrepresentation = "tower"'
    )
    statuses = generated(text, "ssse3", sqr=skip("xor"), dot=skip("xor"))
    check(statuses, FAILED="sqr dot", proved="mul add to_bytes")


@pytest.mark.parametrize(
    ("faults", "failed", "proved"),
    [
        (
            {"fft": skip("xor"), "twist_transposed": skip("xor")},
            "evaluate_elements sum_elements",
            "twist",
        ),
        (
            {"butterflies_transposed": skip("xor"), "sliced_to_elements": skip("xor")},
            "sum_elements sliced_to_elements",
            "sliced_from_elements",
        ),
        ({}, "", "evaluate_elements sum_elements sliced_to_elements"),
    ],
)
def test_fft(generated, faults, failed, proved):
    statuses = generated(field(2, 7, "[fft]\ncoefficients = 9"), "portable", **faults)
    check(statuses, FAILED=failed, proved=proved)


@pytest.mark.parametrize("status", ["proved", "FAILED"])
def test_mceliece(generated, status):
    names = ["fft", "syndrome", "sliced_mul"]
    faults = dict.fromkeys(names if status == "FAILED" else [], skip("xor"))
    statuses = generated('family = "mceliece"\nm = 8\nn = 200\nt = 8', "portable", **faults)
    check(statuses, **{status: " ".join(names)})


@pytest.mark.parametrize(
    ("side", "fault", "status"),
    [
        (12, None, "proved"),
        (12, skip("xor"), "FAILED"),
        (12, short_count, "matched"),
        (150, None, "proved"),
        (150, wrong_table, "FAILED"),
    ],
)
def test_linear_map(generated, tmp_path, side, fault, status):
    rng = random.Random(side)
    rows = (f"{rng.getrandbits(side + 3):0{side + 3}b}\n" for _ in range(side))
    (tmp_path / "m.txt").write_text("".join(rows))
    text = 'family = "linear-map"\nmatrix = "m.txt"\n[tuning]\nsearch = "paar"'
    statuses = generated(text, "avx2", **({"apply": fault} if fault else {}))
    assert statuses("apply") == {status}


@pytest.mark.parametrize("prime", [31, 257])
def test_small_prime(generated, prime):
    """The result of `add` is right modulo p, and not reduced."""
    unreduced, product_lost = skip("umin sub"), skip("madd mul")
    statuses = generated(
        field(prime, 5), "avx2", add=unreduced, sqr=skip("madd mul", 0), frobenius_2=product_lost
    )
    check(statuses, FAILED="add sqr frobenius_2", proved="sub neg mul mul_many frobenius_1")


def never_subtracts(kernel):
    """The last subtraction of p is left out."""
    for node in [s for s in kernel.body if s.op == "if_carry"]:
        kept = node._replace(args=(node.args[1], *node.args[1:]))
        kernel = replace(kernel, body=rewritten(kernel.body, node, kept))
    return kernel


@pytest.mark.parametrize("prime", ["2^190 - 11", "2^192 - 2^64 - 1", "3^101 + 40"])
def test_large_prime(generated, prime):
    """Hardly any square needs the last subtraction after a fold. No proof may pass over that."""
    no_correction = change("and", lambda node: node._replace(op="xor"))
    statuses = generated(
        field(prime), "portable", add=never_subtracts, sqr=never_subtracts, sub=no_correction
    )
    check(statuses, FAILED="add sub", proved="mul neg mul_many to_bytes")
    assert statuses("sqr") <= {"matched", "FAILED"}


def only(*names):
    return f"[output]\nonly = {list(names)}"


def wrong_twiddle(kernel):
    """The last, which only the longest transform reads, is off by 2."""
    size = len(next(buffer for buffer in kernel.locals if buffer.table).table.data)
    return wrong_table(kernel, size - size // 32)


def test_combine(generated):
    faults = {"combine_rows_2": skip("xor"), "combine_rows_3": skip("lookup and", 0)}
    statuses = generated(
        field(2, 8, only("combine")), "ssse3", combine_rows_4=short_count, **faults
    )
    check(
        statuses,
        FAILED=" ".join(faults),
        matched="combine_rows_4",
        proved="combine_factors combine_rows_1",
    )


@pytest.mark.parametrize(
    ("prime", "target", "faults", "failed", "proved"),
    [
        (65537, "portable", {"inverse_ntt": wrong_twiddle}, "inverse_ntt", "ntt"),
        pytest.param(
            65537,
            "avx2",
            {"inverse_ntt_short_level": skip("umin sub")},
            "inverse_ntt_short_level inverse_ntt",
            "ntt ntt_level inverse_ntt_level",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            2**251 + 17 * 2**192 + 1,
            "portable",
            {"ntt": wrong_twiddle},
            "ntt",
            "inverse_ntt",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_ntt(generated, prime, target, faults, failed, proved):
    more = f"[ntt]\nlog_size = 5\n{only('ntt', 'inverse_ntt', 'from_bytes')}"
    check(generated(field(prime, 1, more), target, **faults), FAILED=failed, proved=proved)


def shorter_loop(kernel):
    """The last round is left out, which no random input needs."""
    (loop,) = kernel.loops
    (stop,) = (node for node in kernel.nodes if node.id == loop.stop)
    return replace(kernel, body=rewritten(kernel.body, stop, stop._replace(imm=(stop.imm[0] - 1,))))


BYTES = "from_bytes", "to_bytes"


@pytest.mark.parametrize(
    ("kernel", "fault"),
    [
        ("number_inverse", None),
        ("number_inverse", shorter_loop),
        ("inverse_steps", skip("xor")),
        ("inverse_apply", skip("and")),
        ("inverse_start", wrong_table),
        ("inverse_finish", skip("mul", 0)),
    ],
)
def test_inverse_by_division_steps(generated, kernel, fault):
    faults = {kernel: fault} if fault else {}
    statuses = generated(field("2^89 - 1", 1, only(*BYTES, "inv")), "portable", **faults)
    assert ["proved" in statuses(name) for name in (kernel, "inv")] == [not fault] * 2


def test_too_few_division_steps(generated, monkeypatch):
    monkeypatch.setattr(work, "proven_steps", lambda bits: 2 * bits)
    statuses = generated(field("2^89 - 1", 1, only(*BYTES, "inv", "is_square")), "portable")
    check(statuses, FAILED="inv is_square")


@pytest.mark.parametrize(
    "faults",
    [
        {"symbol_tally": skip("andnot"), "mul_uint": skip("and", 0), "from_bytes_mod": wrong_table},
        {"sgn0": skip("and"), "to_bytes_be": skip("shl"), "from_bytes_mod_be": short_count},
    ],
)
def test_helpers(generated, faults):
    names = ["is_square" if name == "symbol_tally" else name for name in faults]
    spec = field("2^89 - 1", 2, only(*BYTES, "from_bytes_be", "is_zero", *names))
    statuses = generated(spec, "portable", **faults)
    check(statuses, proved="from_bytes_be is_zero")
    assert [name for name in (*faults, *names) if "proved" in statuses(name)] == []


@pytest.mark.parametrize("prime", [31, pytest.param("2^64 - 2^32 + 1", marks=pytest.mark.slow)])
def test_a_wide_sum_that_may_overflow(generated, prime):
    spec = field(prime, 1, only(*BYTES, "add_wide"))
    assert generated(spec, "portable")("add_wide") == {"proved"}
    assert generated(spec, "portable", add_wide=skip("sub subb", 0))("add_wide") == {"matched"}


@pytest.mark.parametrize(
    ("prime", "name", "fault"),
    [
        (65537, "reduce", skip("sub subb", 0)),
        pytest.param(31, "mul_wide", skip("mul"), marks=pytest.mark.slow),
        pytest.param("2^89 - 1", "mul_wide", lose_call("mul"), marks=pytest.mark.slow),
    ],
)
def test_a_wrong_half_of_a_product(generated, prime, name, fault):
    spec = field(prime, 1, only(*BYTES, "mul_wide", "reduce"))
    check(generated(spec, "portable"), proved="mul_wide reduce")
    assert "proved" not in generated(spec, "portable", **{name: fault})(name)
