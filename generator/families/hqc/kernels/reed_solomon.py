"""The outer code is a Reed-Solomon code over the AES field, with a symbol in each byte of a word.

Apart from Berlekamp-Massey and one inversion, every step sums rows that are scaled by secret bytes.
"""

from collections.abc import Iterable, Sequence
from functools import cache

from ....algebra.binary_field import BinaryField
from ....algebra.integers import ceil_div, round_up
from ....algorithms.recurrences import BerlekampMassey
from ....choice import Chooser
from ....fields.bitsliced import Bitsliced
from ....fields.bitsliced.slicing import slice_kernel, unslice_kernel
from ....ir import Builder, Kernel, Pointer, Table, Value
from ....ir.operations import GF256_MODULUS
from ....passes.cost import estimate
from ....targets import Target
from ..params import HqcParams
from . import reed_muller

FIELD, ALPHA = BinaryField(GF256_MODULUS), 3


@cache
def _alpha_to(exponent: int) -> int:
    return FIELD.pow(ALPHA, exponent % (FIELD.order - 1))


@cache
def _check_rows(k: int, t: int) -> list[list[int]]:
    """Returns Y^(2t + i) modulo the generator polynomial, for each byte i of a message."""
    generator = [1]
    for i in range(1, 2 * t + 1):
        pairs = zip([0, *generator], [*generator, 0], strict=True)
        generator = [shifted ^ FIELD.mul(kept, _alpha_to(i)) for shifted, kept in pairs]
    rows = [generator[:-1]]
    while len(rows) < k:
        *low, top = rows[-1]
        rows.append([a ^ FIELD.mul(top, b) for a, b in zip([0, *low], rows[0], strict=True)])
    return rows


def _inverse(x: Value) -> Value:
    """Returns x^254 in each byte."""
    power = x.builder.variables(x)
    for _ in x.builder.loop(FIELD.degree - 2, power):
        power[0] = power.values[0].mul_gf256(power.values[0]).mul_gf256(x)
    return power.values[0].mul_gf256(power.values[0])


class ConcatenatedCode:
    """It builds the kernels of the whole code, which apply `reed_muller` to each symbol."""

    def __init__(self, params: HqcParams, target: Target) -> None:
        self.params, self.target, self.word = params, target, target.at_most(256)

    def _padded(self, size: int) -> int:
        return round_up(size, self.word.size)

    def _table(self, k: Builder, name: str, rows: Iterable[Sequence[int]], doc: str) -> Pointer:
        data = b"".join(bytes(row).ljust(self._padded(len(row)), b"\0") for row in rows)
        return k.table(Table(name, data, doc))

    def _combination(
        self, scalars: Pointer, count: int, rows: Pointer, stride: int, step: int = 1
    ) -> Value:
        """Returns the sum of scalars[i] times the word at rows + i stride, for every step-th i."""
        k, word = rows.offset.builder, self.word
        total = k.variables(k.const(word, 0))
        for i in k.loop(count, total, step):
            term = (rows + i * stride).load(word).mul_gf256((scalars + i).load_splat(word, 1))
            total[0] = total.values[0] ^ term
        return total.values[0]

    def encode_kernel(self) -> Kernel:
        p, word, checks = self.params, self.word, self._padded(2 * self.params.t)
        k = Builder("add_codeword", f"v += the {p.n1} x {p.n2} bits that encode msg.")
        v, msg = k.inout("v", p.codeword_bytes), k.input("msg", p.k)
        symbols = k.scratch("symbols", checks + p.k)
        doc = "The check symbols for each byte of a message."
        rows = self._table(k, "check_rows", _check_rows(p.k, p.t), doc)
        with k.step("Reed-Solomon"):
            for at in k.loop(checks, stride=word.size):
                (symbols + at).store(self._combination(msg, p.k, rows + at, checks))
            for at, size in k.pieces(p.k, word):
                (symbols + 2 * p.t + at).store((msg + at).load(word, size), size)
        with k.step("Reed-Muller"):
            reed_muller.add_words(v, symbols, p)
        return k.finish()

    def _find_locator(
        self, locator: Pointer, syndromes: Pointer, solver: BerlekampMassey, chooser: Chooser
    ) -> None:
        k, sliced, methods = locator.offset.builder, solver.sliced, solver.kernels()
        costs = {name: estimate(kernel, self.target).throughput for name, kernel in methods.items()}
        state, blocks = k.scratch("state", solver.state_bytes), solver.term_blocks
        k.call(slice_kernel(sliced, 1), state, syndromes, blocks)
        k.clear(state + blocks * sliced.size, sliced.size, self.word)
        k.call(methods[chooser.choose("berlekamp_massey", costs)], state, k.scratch("verdict", 8))
        k.call(unslice_kernel(sliced, 1), locator, state, ceil_div(solver.t + 1, sliced.width))

    def correction_kernel(self, chooser: Chooser) -> Kernel:
        p, t, word = self.params, self.params.t, self.word
        solver = BerlekampMassey(Bitsliced(FIELD, word), self.target, t)
        k = Builder(
            "reed_solomon_decode",
            f"the {p.k} bytes of the message, if at most {t} of the {p.n1} symbols are wrong.",
            method="Syndromes S, their recurrence C, and Forney's formula at each byte of msg.",
        )
        msg, symbols = k.output("msg", p.k), k.input("symbols", p.n1)
        terms, before = solver.term_blocks * solver.sliced.width, self._padded(t)
        syndromes = k.scratch("syndromes", before + terms) + before
        locator, evaluator = k.scratch("locator", terms), k.scratch("evaluator", before)
        with k.step("S"):
            k.clear(syndromes + -before, before + terms, word)
            powers = ([_alpha_to(i * j) for i in range(1, 2 * t + 1)] for j in range(p.n1))
            rows = self._table(k, "syndrome_rows", powers, "alpha^((i + 1) j) in row j.")
            size = self._padded(2 * t)
            for at in k.loop(size, stride=word.size):
                (syndromes + at).store(self._combination(symbols, p.n1, rows + at, size))
        with k.step("C"):
            self._find_locator(locator, syndromes, solver, chooser)
        with k.step(f"D = C S mod Y^{t}"):
            for at in k.loop(before, stride=word.size):
                (evaluator + at).store(self._combination(locator, t, syndromes + at, -1))
        with k.step("where C(Y) = 0, add Y D(Y) over the odd terms of C(Y)"):
            powers = ([_alpha_to(-i * j) for j in range(2 * t, p.n1)] for i in range(t + 1))
            doc = "alpha^(-i j) in row i, for the places j of the message."
            rows, stride = self._table(k, "point_rows", powers, doc), self._padded(p.k)
            errors = k.scratch("errors", stride)
            for at in k.loop(stride, stride=word.size):
                even = self._combination(locator, t + 1, rows + at, stride, step=2)
                odd = self._combination(locator + 1, t, rows + stride + at, stride, step=2)
                value = self._combination(evaluator, t, rows + stride + at, stride)
                (errors + at).store(value.mul_gf256(_inverse(odd)) & even.eq(odd, 8))
            for at, size in k.pieces(p.k, word):
                received = (symbols + 2 * t + at).load(word, size)
                (msg + at).store(received ^ (errors + at).load(word), size)
        return k.finish()

    def decode_kernel(self, chooser: Chooser) -> Kernel:
        p = self.params
        k = Builder("decode", "the message of the codeword near v, or any bytes if there is none.")
        msg, v = k.output("msg", p.k), k.input("v", p.codeword_bytes)
        symbols = k.scratch("symbols", reed_muller.symbols_bytes(self.word, p.n1))
        k.call(reed_muller.decode_kernel(self.word, p), symbols, v)
        k.call(self.correction_kernel(chooser), msg, symbols)
        return k.finish()
