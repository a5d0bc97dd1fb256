"""Proves that `berlekamp_massey` is the recurrence of that name, in its form without inversions.

At first C = 1, B = X, b = 1 and L = 0. Step n takes d = the sum of C[j] s[n - j], and sets
C = b C - d B. If d is not 0 and 2 L <= n, then B = X times the old C, b = d and L = n + 1 - L; else
B = X B. So before step n, C has no term past X^n and B none past X^(n + 1).

Massey's theorem is trusted: L is the length of the shortest recurrence, C is a multiple of its
polynomial, and has no term past X^L. As L never falls, nothing changes up to the first L past the
degree if C and B are taken modulo a power of X past the degree.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import NamedTuple

from ....contracts import MaskedExchange, ShortestRecurrence
from ..claims import Claim, ContractError, Sample, Subject
from ..elements import Bytes, ElementDomain, HeldElement, HeldField, Run
from ..executor import Program, Region, UnprovedError
from ..field_claims import held_field
from ..trips import LoopNest, Window, symbols
from .arrays import Cursor, anything
from .calls import FieldCalls, zeros
from .paths import Number, Unknown
from .runs import Lockstep, lockstep_claim, plain_driver

_Polynomial = Callable[[Unknown], Number]  # gives the coefficient of X^j


class _State(NamedTuple):
    c: _Polynomial
    shifted: _Polynomial  # B
    b: Number
    length: Unknown

    def step(self, n: Unknown, d: Unknown) -> "_State":
        grows = not d.paths.is_zero(d) and 2 * self.length <= n
        kept = self.c if grows else self.shifted
        return _State(
            lambda j: self.b * self.c(j) - d * self.shifted(j),
            lambda j: kept(j - 1) if j > 0 else 0,
            d if grows else self.b,
            n + 1 - self.length if grows else self.length,
        )


def exchange_claim(subject: Subject, contract: MaskedExchange) -> Claim:
    field, size = held_field(subject, contract.field), contract.group

    def prove(program: Program, sample: Sample) -> None:
        _, trip, trips, *_ = symbols()
        for mask in (0, 2**64 - 1) if sample is None else ():
            domain, names = ElementDomain(field), ("saved", "kept", "offered")
            old, new = (Bytes(frozenset({Run(HeldElement(None), 0, 0, size)})) for _ in range(2))
            parts = [
                Region(x, size, value) for x, value in zip(names, (None, old, new), strict=True)
            ]
            arrays = {Region(part.name, 0): Window(part, 1) for part in parts}
            windows = {(array, trip * size): window for array, window in arrays.items()}
            nest = LoopNest(program, domain, [trips], windows)
            nest.run_nest(subject.model.name, [*arrays, mask, trips * size])
            if [part.read(domain, 0, size, size) for part in parts] != [
                old,
                new if mask else old,
                new,
            ]:
                raise UnprovedError("its arrays are not found to hold the right bytes")

    return Claim("saved = kept, and kept = mask ? offered : kept", prove, "kernel")


def _exchange(
    calls: FieldCalls, saved: Cursor, kept: Cursor, offered: Cursor, mask: Unknown, size: Unknown
) -> None:
    run, (contract, _) = calls.run, calls.run.call
    ranges = first, second, third = [one.place(size) for one in (saved, kept, offered)]
    run.require(all(one.array.size == calls.size for one in ranges), "it exchanges no elements")
    run.require(all(a.is_apart_from(b) for a, b in combinations(ranges, 2)), "arrays overlap")
    run.require((size % contract.group).equals(0), "it exchanges a part of a group")
    run.require(mask.constant in (0, -1), "a mask is not known")
    first.write(second.items())
    second.write((third if mask.constant else second).items())


def _berlekamp_massey(field: HeldField, block: int, run: Lockstep) -> None:
    paths, calls, degree = run.paths, FieldCalls(run, field), run.count("degree")
    run.rules[MaskedExchange, None] = partial(_exchange, calls)
    s, precision = partial(paths.entry, "s"), (degree + block) // block * block
    sequence = calls.array("sequence", 2 * degree, lambda _, i: s(i)).constant()
    connection = calls.array("connection", degree + 1)
    connection.may_overlap = [sequence]
    scalars = [calls.array(name, 1, zeros) for name in ShortestRecurrence.SCALARS]
    _, one, last, discrepancy, factor = scalars
    c, saved = (calls.array(name, degree + block, zeros) for name in ("C", "the saved B"))
    backwards = calls.array("the sequence backwards", 2 * degree + block, zeros)
    moving = calls.array("B", 3 * degree + block + 1, zeros)
    work = run.work(*scalars, c, saved, backwards, moving)
    d = zero = paths.number(0)
    state = _State(lambda j: int(j.equals(0)), lambda j: int(j.equals(1)), 1, zero)

    def hold(n: Unknown, state: _State) -> None:
        """Says where the kernel keeps the state before step n."""

        def term(polynomial: _Polynomial, highest: Unknown, j: Unknown) -> Number | None:
            return None if j >= precision else polynomial(j) if 0 <= j <= highest else 0

        c.wanted = lambda _, j: term(state.c, n, j)
        moving.wanted = lambda _, at: term(state.shifted, n + 1, at - (2 * degree - n))
        last.wanted, run.words = (lambda *_: state.b), [state.length]
        saved.wanted = discrepancy.wanted = factor.wanted = sequence.wanted = anything

    def reverse(done: Unknown) -> None:
        backwards.wanted = lambda _, i: s(2 * degree - 1 - i) if i < done else 0

    def any_state(n: Unknown) -> None:
        nonlocal state, d
        state = _State(
            lambda j: paths.entry("C", j) if j <= n else 0,
            lambda j: paths.entry("B", j) if j <= n + 1 else 0,
            paths.entry("b"),
            paths.between(0, n),
        )
        hold(n, state)
        d = calls.expect_sum(lambda j: paths.entry("C", j) * s(n - j), min(n + 1, precision))

    run.start(connection=connection, sequence=sequence, work=work, degree=degree)
    one.wanted = lambda *_: 1
    hold(zero, state)
    run.words, sequence.wanted = (), sequence.found
    run.fill(2 * degree, reverse)
    hold(zero, state)
    for n in run.loop(2 * degree, any_state):
        following = state.step(n, d)
        assert 0 <= following.length <= n + 1
        hold(n + 1, following)
    length, final = state.length, state.c

    def divide(done: Unknown) -> None:
        connection.wanted = lambda _, j: final(j) * scale if j < done else None

    scale = calls.inverse(final(zero)) if length <= degree else 0
    factor.wanted = lambda *_: scale
    run.fill(degree + 1, divide)
    run.finish(length if length <= degree else -1)


def recurrence_claim(subject: Subject, contract: ShortestRecurrence) -> Claim:
    field, most = held_field(subject, contract.field), subject.parameter("roots_degree")
    driver = plain_driver(subject)
    if (driver.limits, driver.multiples, driver.idle) != ((("degree", most),), (), ()):
        raise ContractError("its driver does not take the degrees of the spec")
    statement = (
        f"the Berlekamp-Massey recurrence, for any degree up to {most}, trusting Massey's theorem"
    )
    algorithm = partial(_berlekamp_massey, field, contract.block)
    return lockstep_claim(subject, statement, algorithm, field, errors=["NO_RECURRENCE"])
