"""What an algorithm may ask of a finite field, whatever the representation.

Every quantity is a list of IR values of one type, so it can be carried round a loop or saved to
memory as it is. It comes in three forms:

| Form | Is | Made by |
|---|---|---|
| Element | a reduced element | `load`, `constant`, `reduce` |
| Prepared | a factor with its own share of a product done, such as Karatsuba's sums | `prepare` |
| Wide | an unreduced sum of products | `multiply`, `square`, `widen`, `accumulate` |

So a sum of products prepares each factor once, multiplies, accumulates and reduces once:

    total = Carried(f.zero(k, Form.WIDE))
    for i in k.loop(count, total):
        term = f.multiply(f.restore(xs + i * step, Form.PREPARED), f.prepare(f.load(ys + ...)))
        total.values = f.accumulate(total.values, term)
    f.store(r, f.reduce(total.values))

A small field does all this in place. A large one turns `multiply`, `square` and `reduce` into
calls; the algorithm reads the same.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from enum import Enum
from typing import Protocol

from ..ir import Builder, Index, Kernel, Pointer, Type, Value
from ..targets import Target

Element = list[Value]
Prepared = list[Value]
Wide = list[Value]


class Form(Enum):
    ELEMENT = "element"
    PREPARED = "prepared"
    WIDE = "wide"


class Choose(Protocol):
    """The part of `plan.Chooser` that a representation needs."""

    def choose(
        self,
        key: str,
        costs: Mapping[str, float],
        general_key: str | None = None,
        only_if_forced: Collection[str] = (),
    ) -> str: ...


class Arithmetic(ABC):
    """Works on `width` elements side by side, each in its own lane of values of type `kind`.

    Memory has two layouts. *Plain* is an array of P_elem, `size` bytes each. *Saved* is the values
    of one form back to back, lanes and all: the cheapest to read. In both, zero bytes are zero.
    A *mask* is one value that is all ones or all zeros in each lane.
    """

    kind: Type
    width: int
    size: int

    @abstractmethod
    def count(self, form: Form) -> int:
        """The number of values in a form."""

    # The plain layout.

    @abstractmethod
    def load_lanes(self, places: Sequence[Pointer]) -> Element:
        """Lane i is the P_elem at places[i]. Lanes past the last place are zero."""

    @abstractmethod
    def load_splat(self, at: Pointer) -> Element:
        """One P_elem in every lane."""

    @abstractmethod
    def store_lane(self, at: Pointer, a: Element, lane: int = 0) -> None:
        """Writes one lane as a P_elem."""

    def load(self, at: Pointer) -> Element:
        """`width` neighbours of an array."""
        return self.load_lanes([at + lane * self.size for lane in range(self.width)])

    def store(self, at: Pointer, a: Element) -> None:
        for lane in range(self.width):
            self.store_lane(at + lane * self.size, a, lane)

    def copy(self, r: Pointer, a: Pointer) -> None:
        self.store(r, self.load(a))

    # The saved layout.

    def saved_size(self, form: Form) -> int:
        return self.count(form) * self.kind.size

    def save(self, at: Pointer, values: Sequence[Value]) -> None:
        at.store_words(values)

    def restore(self, at: Pointer, form: Form) -> list[Value]:
        return at.load_words(self.kind, self.count(form))

    def restore_splat(self, at: Pointer, form: Form, lane: Index | int) -> list[Value]:
        """One lane of what was saved, in every lane."""
        part = self.kind.size // self.width
        places = (at + i * self.kind.size + lane * part for i in range(self.count(form)))
        return [place.load_splat(self.kind, part) for place in places]

    # Constants and sums.

    def zero(self, k: Builder, form: Form = Form.ELEMENT) -> list[Value]:
        return [k.const(self.kind, 0)] * self.count(form)

    @abstractmethod
    def constant(self, k: Builder, value: int) -> Element:
        """In every lane, the element whose coefficients are the base-p digits of `value`."""

    @abstractmethod
    def add(self, a: Element, b: Element) -> Element: ...

    @abstractmethod
    def sub(self, a: Element, b: Element) -> Element: ...

    def neg(self, a: Element) -> Element:
        return self.sub(self.zero(a[0].builder), a)

    @abstractmethod
    def sum_lanes(self, a: Element) -> Element:
        """The sum of the lanes, in every lane."""

    @abstractmethod
    def mix(self, a: Sequence[Value], b: Sequence[Value], picks: Sequence[int]) -> list[Value]:
        """In any form: lane i becomes lane picks[i] of a followed by b, or zero for -1."""

    # Products.

    @abstractmethod
    def prepare(self, a: Element) -> Prepared: ...

    @abstractmethod
    def multiply(self, a: Prepared, b: Prepared) -> Wide: ...

    @abstractmethod
    def square(self, a: Element) -> Wide: ...

    @abstractmethod
    def widen(self, a: Element) -> Wide:
        """What reduces to a, so that it can join a sum of products."""

    @abstractmethod
    def accumulate(self, total: Wide, term: Wide) -> Wide:
        """Any number of terms may be summed before the total is reduced."""

    @abstractmethod
    def reduce(self, total: Wide) -> Element: ...

    def mul(self, a: Element, b: Element) -> Element:
        return self.reduce(self.multiply(self.prepare(a), self.prepare(b)))

    def multiply_at(self, a: Pointer, b: Pointer) -> Wide:
        """Of plain factors in memory, where loads may do some of the preparing."""
        return self.multiply(self.prepare(self.load(a)), self.prepare(self.load(b)))

    def sqr(self, a: Element) -> Element:
        return self.reduce(self.square(a))

    # Masks.

    @abstractmethod
    def is_zero(self, a: Element) -> Value:
        """A mask. `mask.resize(W64)` is that of lane 0, as a word."""

    def mask(self, word: Value) -> Value:
        """The mask that has a W64 of all ones or all zeros in every lane."""
        return word.splat(self.kind)

    def select(self, mask: Value, if_set: Sequence[Value], if_clear: Sequence[Value]) -> Element:
        """In any form."""
        return [mask.select(a, b) for a, b in zip(if_set, if_clear, strict=True)]


class Field(ABC):
    """GF(characteristic^degree) on one target, with every choice made.

    `single` is the fastest arithmetic on one element, and `lanes` the fastest on many. They may be
    the same object. If not, their values do not mix: they meet in the plain layout.
    """

    target: Target
    characteristic: int
    degree: int
    encoded_size: int
    wide_size: int  # of a P_wide
    single: Arithmetic
    lanes: Arithmetic
    inline: bool  # whether a product is so short that it is worth repeating to save a call
    description: str  # the field and its modulus
    layout: str  # of a P_elem, for a kernel's head
    method: str  # of a product, likewise

    @property
    def size(self) -> int:
        return self.single.size

    def own_kernels(self) -> Sequence[Kernel]:
        """Public operations, by their names, that replace those which `Operations` would build."""
        return ()

    @abstractmethod
    def decode(self, at: Pointer) -> tuple[Element, Value]:
        """Reads an encoding for `single`. The W64 is all ones if it is not canonical, else zero."""

    @abstractmethod
    def encode(self, at: Pointer, a: Element) -> None: ...

    @abstractmethod
    def from_word(self, word: Value) -> Element:
        """An unsigned W64 modulo the characteristic, for `single`."""

    @abstractmethod
    def load_wide(self, at: Pointer) -> Wide:
        """Reads a P_wide for `single`."""

    @abstractmethod
    def store_wide(self, at: Pointer, total: Wide) -> None: ...

    @abstractmethod
    def frobenius(self, times: int) -> Kernel:
        """The kernel (r, a) for r = a^(p^times), by the cheapest constant-time method."""

    @abstractmethod
    def gamma(self, k: int) -> Kernel:
        """The same for times = 2^k <= degree, by the method that [tuning] or the model picks."""

    @abstractmethod
    def inverse(self) -> Kernel:
        """The kernel inv(r, a); 0 gives 0."""

    @abstractmethod
    def square_root(self) -> Kernel:
        """The kernel sqrt(r, a), which returns 0, or a negative number if a is no square."""
