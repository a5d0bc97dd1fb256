"""Proves that `invert_matrix` is Gauss-Jordan elimination on the two halves [M | R] = [matrix | 1].

For each column, while the diagonal has a zero there, the next of the later rows is added to its
row. That row is divided by the diagonal, and its multiples clear the column in all others. Each of
these is an invertible operation on whole rows, so M = R matrix throughout.

It is trusted that M so becomes 1, unless a column's diagonal stays zero, in which case the matrix
is singular. The columns of M that are done never change, so the kernel need not keep them.
"""

from collections.abc import Callable
from functools import partial

from ....contracts import MatrixInverse
from ..claims import Claim, ContractError, Subject
from ..elements import HeldField
from ..field_claims import held_field
from .arrays import Content, ItemArray, anything
from .calls import FieldCalls, zeros
from .paths import Number, Unknown
from .runs import Lockstep, lockstep_claim, plain_driver


class _Halves:
    """These are the algorithm's operations on rows. M is unknown left of the present column."""

    def __init__(self, calls: FieldCalls, n: Unknown) -> None:
        self.paths = calls.paths
        self.m, self.r = (calls.array(f"the half {name}", n, zeros, n) for name in "MR")

    def forget(self, column: Unknown, _: object = None) -> None:
        """Stands for the halves after any trip of a loop."""
        stage = self.paths.fresh()
        self.r.wanted = partial(self.paths.entry, "R", stage)
        self.m.wanted = lambda i, j: self.paths.entry("M", stage, i, j) if j >= column else None

    def entry(self, row: Unknown, column: Unknown) -> Unknown:
        found = self.m.wanted(row, column)
        assert found is not None
        return self.paths.number(found)

    def add(self, row: Unknown, factor: Number, source: Unknown) -> None:
        def added(old: Content, i: Unknown, j: Unknown) -> Number | None:
            own, other = old(i, j), old(source, j) if i.equals(row) else 0
            return None if own is None or other is None else own + factor * other

        for half in (self.m, self.r):
            half.wanted = partial(added, half.wanted)


def _scaling(
    half: ItemArray, row: Unknown, start: Number, factor: Unknown
) -> Callable[[Unknown], None]:
    """Returns the states of a loop that multiplies a row's entries from `start` on."""
    old = half.wanted

    def scaled(done: Unknown, i: Unknown, j: Unknown) -> Number | None:
        own = old(i, j)
        return own * factor if own is not None and i.equals(row) and j < start + done else own

    def state(done: Unknown) -> None:
        half.wanted = partial(scaled, done)

    return state


def _gauss_jordan(field: HeldField, answer: str, run: Lockstep) -> None:
    paths, calls, n = run.paths, FieldCalls(run, field), run.count("n")
    given, halves = partial(paths.entry, "matrix"), _Halves(calls, n)
    run.require(paths.same(run.size(answer), halves.r.extent), "its driver returns other bytes")
    factor, zero = calls.array("factor", 1), calls.array("zero", 1)
    run.locals = {"factor": factor, "zero": zero}
    is_singular = False

    def set_out(done: Unknown) -> None:
        halves.m.wanted = lambda i, j: given(i, j) if i < done else 0
        halves.r.wanted = lambda i, j: int(i < done and i.equals(j))

    def any_state(column: Unknown) -> None:
        nonlocal is_singular
        is_singular = paths.choose()
        halves.forget(column)
        run.words = [-is_singular]

    matrix = calls.array("matrix", n, given, n).constant()
    run.start(matrix=matrix, work=run.work(halves.r, halves.m), n=n)
    run.fill(n, set_out)
    zero.wanted, run.words = zeros, [0]
    for column in run.loop(n, any_state):
        forget = partial(halves.forget, column)
        for i in run.loop(n - column - 1, forget):
            halves.add(column, int(paths.is_zero(halves.entry(column, column))), column + 1 + i)
        pivot = halves.entry(column, column)
        is_singular |= paths.is_zero(pivot)
        inverse = calls.inverse(pivot)
        factor.wanted = lambda *_, inverse=inverse: inverse
        run.fill(n - column, _scaling(halves.m, column, column, inverse))
        run.fill(n, _scaling(halves.r, column, 0, inverse))
        factor.wanted = anything
        for row in run.loop(n, forget):
            if not row.equals(column):
                halves.add(row, -halves.entry(row, column), column)
        run.words = [-is_singular]
    run.finish(-is_singular)


def elimination_claim(subject: Subject, contract: MatrixInverse) -> Claim:
    field, driver = held_field(subject, contract.field), plain_driver(subject)
    if driver.answer is None or driver.multiples or "n" not in dict(driver.limits):
        raise ContractError("its driver is not that of a matrix")
    statement = (
        f"Gauss-Jordan elimination, for any n up to {dict(driver.limits)['n']}, trusting that its "
        "row operations give the inverse or else a zero pivot"
    )
    algorithm = partial(_gauss_jordan, field, driver.answer[1])
    return lockstep_claim(subject, statement, algorithm, field, ["SINGULAR"], "r")
