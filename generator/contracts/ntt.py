"""The contracts of the number-theoretic transform, and of its levels."""

from dataclasses import dataclass

from ..algebra.binary_field import BinaryField
from ..algebra.odd_field import OddField


@dataclass(frozen=True)
class NttScaling:
    """The kernel (r, c, a, count) multiplies a multiple of `group` items by the item c.

    An *item* of an NTT is a coefficient, or with `is_whole` an element. r may be a, or hold c.
    """

    field: BinaryField | OddField
    is_whole: bool
    group: int

    @property
    def sentence(self) -> str:
        items = "elements" if self.is_whole else "coefficients"
        return f"r[i] = c * a[i] for `count` {items}, a multiple of {self.group}, in {self.field}."


def _butterfly_rule(inverse: bool, twisted: bool = True) -> str:
    halves = "for the halves u and v of each block"
    if not twisted:
        return f"(u, v) = (u + v, u - v) {halves}"
    rule = "(u + v, z (u - v))" if inverse else "(u + z v, u - z v)"
    return f"(u, v) = {rule} {halves}, with its twiddle z"


@dataclass(frozen=True)
class NttLevel:
    """The kernel (a, twiddles, blocks, half) does the butterflies of blocks of 2 `half` elements.

    A half must be a multiple of `group` items. Unless it is `twisted`, every twiddle counts as 1.
    """

    field: BinaryField | OddField
    is_whole: bool
    group: int
    inverse: bool
    twisted: bool

    @property
    def sentence(self) -> str:
        return f"{_butterfly_rule(self.inverse, self.twisted)}, in {self.field}."


@dataclass(frozen=True)
class NttTiles:
    """The kernel (a, twiddles, blocks) does the same for one `half`, on shuffled coefficients.

    It takes len(`before`) of them at a time. Place i of those has coefficient before[i] at first,
    and after[i] in the end.
    """

    field: BinaryField | OddField
    half: int
    inverse: bool
    before: tuple[int, ...]
    after: tuple[int, ...]

    @property
    def sentence(self) -> str:
        return f"{_butterfly_rule(self.inverse)}, for halves of {self.half}, in {self.field}."


@dataclass(frozen=True)
class NttPass:
    """The kernel (a, twiddles, blocks, eighth) does three levels, on blocks of 8 `eighth` elements.

    It multiplies eighth j of block b by twiddle b + (j - 1) `pitch`, unless j or the pitch is 0.
    Then it transforms the 8 eighths with `root`, whose order is 8. The `inverse` is the transpose.
    An eighth is a multiple of `group` coefficients. If the pass `is_last`, it is one element and
    is not passed, and the blocks are a multiple of `group`.
    """

    field: BinaryField | OddField
    root: int
    group: int
    inverse: bool
    pitch: int
    is_last: bool

    @property
    def sentence(self) -> str:
        steps = [f"their transform by the root {self.root}"]
        if self.pitch:
            steps.insert(self.inverse, "the products by their twiddles")
        return f"For the eighths of each block, {' and then '.join(steps)}, in {self.field}."


@dataclass(frozen=True)
class Ntt:
    """The kernel (a, log_size) is P_ntt, or with `inverse` P_inverse_ntt."""

    field: BinaryField | OddField
    most_levels: int
    generator: int
    inverse: bool
    is_whole: bool  # as in the contracts of the kernels that it calls

    @property
    def sentence(self) -> str:
        sides = ["coefficients", "values at the roots of unity, in bit-reversed order"]
        first, second = reversed(sides) if self.inverse else sides
        return (
            f"a = a polynomial's {second}, from its {first}, for a log_size up to "
            f"{self.most_levels}, in {self.field}."
        )
