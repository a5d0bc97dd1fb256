"""Each guess has an error locator, and one run of Berlekamp-Massey serves all last positions.

With all positions but the last guessed, t + 1 errors remain, and 2t + 1 of their power sums are
known: one too few. Berlekamp-Massey then ends with a polynomial U of degree t + 1 and its
predecessor V of degree t, and every locator that fits lies in the *pencil* U + cV. Guessing that
x is a root fixes c = U(x) / V(x), and leaves the locator (U + cV) / (X + x) of degree t. That is
about 3t products a guess, where decoding afresh takes over 2t^2.

No solution is lost. One of weight t + 1 forces those two degrees, and U and V have no common root.
"""

from ....algorithms.recurrences import BatchBerlekampMassey
from ....ir import Builder, Kernel
from .code import CfsCode
from .sums import sums_bytes


def _recurrences(code: CfsCode) -> BatchBerlekampMassey:
    return BatchBerlekampMassey(code.sliced, 2 * code.t + 1, code.t + 1)


def pencil_bytes(code: CfsCode) -> int:
    """A pencil is the state of Berlekamp-Massey, then a mask of the lanes of the right degrees."""
    return _recurrences(code).state_bytes + code.sliced.kind.size


def pencil_kernel(code: CfsCode) -> Kernel:
    recurrences = _recurrences(code)
    k = Builder(
        "pencil",
        f"U and V, such that each locator of {code.t + 1} errors with these sums is U + cV.",
        layout=code.sliced.layout,
        method="Berlekamp-Massey across lanes.",
    )
    pencil, sums = k.output("pencil", pencil_bytes(code)), k.input("sums", sums_bytes(code))
    (pencil + recurrences.state_bytes).store(recurrences.solve(k, pencil, sums))
    return k.finish()


def locator_work_bytes(code: CfsCode) -> int:
    return (2 * code.t + 1) * code.sliced.size


def locator_kernel(code: CfsCode) -> Kernel:
    sliced, t, size, recurrences = code.sliced, code.t, code.sliced.size, _recurrences(code)
    k = Builder(
        "guess_locator",
        "f = (U + cV) / (X + x), for the c that makes it exact. `good` marks the lanes with one.",
        layout=f"{sliced.layout} f is monic, and has its {t} other coefficients from the highest "
        "down. `work` is left holding secrets.",
    )
    f, good = k.output("f", t * size), k.output("good", sliced.kind.size)
    pencil, x = k.input("pencil", pencil_bytes(code)), k.input("x", size)
    u = k.output("work", locator_work_bytes(code))
    v = u + (t + 1) * size
    c, v_at_x = u + t * size, v + (t - 1) * size
    with k.step("divide U and V by X + x"):
        k.call(code.horner_kernel, u, pencil + size, x, t + 1)
        k.call(code.horner_kernel, v, pencil + recurrences.previous_offset + size, x, t)
    with k.step("c = U(x) / V(x)"):
        proper = (pencil + recurrences.state_bytes).load(sliced.kind)
        good.store(proper & sliced.nonzero(sliced.load(v_at_x)))
        k.call(sliced.inv_kernel, v_at_x, v_at_x)
        k.call(sliced.mul_kernel, c, c, v_at_x, 1)
    with k.step("combine the quotients"):
        f.store_words(sliced.add(sliced.load(u), sliced.load(c)))
        k.call(code.scale_add_kernel, f + size, u + size, c, v, t - 1)
    return k.finish()
