"""What an algorithm may ask of a finite field, whatever the representation. It has three layers.

| Layer | Offers |
|---|---|
| `BasicArithmetic` | sums, products and tests of elements that are held in IR values |
| `Arithmetic` | also prepared factors, unreduced sums of products, and moves between lanes |
| `Field` | the best `Arithmetic` for a target, encodings, and kernels on elements in memory |

`element.py` puts operators on top of any of them.

Every quantity is a list of IR values of one type, so it can be carried round a loop or saved to
memory as it is. `Arithmetic` knows three forms:

| Form | Is | Made by |
|---|---|---|
| Reduced | an element | `load`, `constant`, `reduce` |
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

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ..algebra.binary_field import BinaryField
from ..algebra.chains import power
from ..algebra.levels import TowerBasis
from ..algebra.odd_field import OddField
from ..contracts import DigitLayout, PartLayout
from ..ir import Builder, Kernel, Pointer, Type, Value
from ..targets import Target
from .memory import Span

if TYPE_CHECKING:
    from .in_memory import InMemory
    from .lanes.base import Lanes
    from .operations import Operations
    from .products import ProductKernels

Algebra = BinaryField | OddField
Reduced = list[Value]
Prepared = list[Value]
Wide = list[Value]


class Form(Enum):
    ELEMENT = "element"
    PREPARED = "prepared"
    WIDE = "wide"


class BasicArithmetic(ABC):
    """Works on `width` elements side by side, each in its own lane of values of type `kind`.

    A *mask* is one value that is all ones or all zeros in each lane. A lane may be a single bit.
    """

    algebra: Algebra
    kind: Type
    width: int

    @abstractmethod
    def load(self, at: Pointer) -> Reduced:
        """Reads `width` elements, in the layout that the representation gives to an array."""

    @abstractmethod
    def store(self, at: Pointer, a: Reduced) -> None: ...

    @abstractmethod
    def constant(self, k: Builder, value: int) -> Reduced:
        """Returns, in every lane, the element whose coefficients are the base-p digits of value."""

    @abstractmethod
    def add(self, a: Reduced, b: Reduced) -> Reduced: ...

    @abstractmethod
    def sub(self, a: Reduced, b: Reduced) -> Reduced: ...

    @abstractmethod
    def mul(self, a: Reduced, b: Reduced) -> Reduced: ...

    @abstractmethod
    def is_zero(self, a: Reduced) -> Value:
        """Returns the mask of the lanes that hold 0."""

    def zero(self, k: Builder) -> list[Value]:
        return self.constant(k, 0)

    def neg(self, a: Reduced) -> Reduced:
        return self.sub(self.zero(a[0].builder), a)

    def sqr(self, a: Reduced) -> Reduced:
        return self.mul(a, a)

    def power(self, a: Reduced, exponent: int) -> Reduced:
        """Returns a^exponent in straight-line code, for an exponent of at least 1."""
        return power(a, exponent, lambda x, y: self.sqr(x) if x is y else self.mul(x, y))

    def frobenius(self, a: Reduced, times: int = 1) -> Reduced:
        """Returns a^(p^times). Like `inverse`, it suits a tiny field unless it is overridden."""
        return self.power(a, self.algebra.characteristic ** (times % self.algebra.degree))

    def inverse(self, a: Reduced) -> Reduced:
        """Returns 1 / a, and 0 for 0."""
        return self.power(a, max(1, self.algebra.order - 2))

    def mask(self, word: Value) -> Value:
        """Returns the mask that has a W64 of all ones or all zeros in every lane."""
        return word.splat(self.kind)

    def select(self, mask: Value, if_set: Sequence[Value], if_clear: Sequence[Value]) -> Reduced:
        """Chooses lane by lane, in any form. Lanes narrower than a byte must override it."""
        return [mask.select(a, b) for a, b in zip(if_set, if_clear, strict=True)]


class Arithmetic(BasicArithmetic):
    """Adds the forms of a product, for elements that each take `size` bytes of memory.

    Memory has two layouts. *Plain* is an array of P_elem. *Saved* is the values of one form back
    to back, lanes and all: the cheapest to read. In both, zero bytes are zero. For any mask,
    `mask.resize(W64)` is that of lane 0, as a word.

    The defaults that deal with lanes are those for a `width` of 1.
    """

    width = 1
    size: int
    wide_size: int  # of a P_wide
    element_count: int  # the values in a Reduced
    wide_count: int
    terms_at_once = 0  # that a loop should give to `total` on each trip, if `accumulate` is slow
    method = ""  # of a product, as a sentence, if it is not that of the whole field

    @property
    def prepared_count(self) -> int:
        return self.element_count

    @property
    def used_size(self) -> int:
        """The bytes of a P_elem that this target reads and writes. Another may need more."""
        return self.size

    def count(self, form: Form) -> int:
        """Returns the number of values in a form."""
        if form == Form.PREPARED:
            return self.prepared_count
        return self.wide_count if form == Form.WIDE else self.element_count

    def zero(self, k: Builder, form: Form = Form.ELEMENT) -> list[Value]:
        return [k.const(self.kind, 0)] * self.count(form)

    # The plain layout.

    def load_lanes(self, places: Sequence[Pointer]) -> Reduced:
        """Reads the P_elem at places[i] into lane i. Lanes past the last place are zero."""
        return Span(self.used_size, self.kind).load(places[0])

    def load_splat(self, at: Pointer) -> Reduced:
        """Reads one P_elem into every lane."""
        return self.load_lanes([at] * self.width)

    def store_lane(self, at: Pointer, a: Reduced, lane: int = 0) -> None:
        """Writes one lane as a P_elem."""
        Span(self.used_size, self.kind).store(at, a)

    def load(self, at: Pointer) -> Reduced:
        return self.load_lanes([at + lane * self.size for lane in range(self.width)])

    def store(self, at: Pointer, a: Reduced) -> None:
        for lane in range(self.width):
            self.store_lane(at + lane * self.size, a, lane)

    def load_first(self, at: Pointer, count: int) -> Reduced:
        """Reads an array of at most `width` elements. The other lanes are zero."""
        if count == self.width:
            return self.load(at)
        return self.load_lanes([at + lane * self.size for lane in range(count)])

    def store_first(self, at: Pointer, a: Reduced, count: int) -> None:
        """Writes the first `count` lanes as an array."""
        if count == self.width:
            self.store(at, a)
            return
        for lane in range(count):
            self.store_lane(at + lane * self.size, a, lane)

    def copy(self, r: Pointer, a: Pointer) -> None:
        self.store(r, self.load(a))

    def load_wide(self, at: Pointer) -> Wide:
        """Reads a P_wide, for a `width` of 1."""
        return self.restore(at, Form.WIDE)

    def store_wide(self, at: Pointer, total: Wide) -> None:
        self.save(at, total)

    # The saved layout.

    def saved_size(self, form: Form) -> int:
        return self.count(form) * self.kind.size

    def save(self, at: Pointer, values: Sequence[Value]) -> None:
        at.store_words(values)

    def restore(self, at: Pointer, form: Form) -> list[Value]:
        return at.load_words(self.kind, self.count(form))

    # Lanes.

    def sum_lanes(self, a: Reduced) -> Reduced:
        """Returns the sum of the lanes, in every lane."""
        return a

    def mix(self, a: Sequence[Value], b: Sequence[Value], picks: Sequence[int]) -> list[Value]:
        """Makes lane i of any form from lane picks[i] of a followed by b, or from zero for -1."""
        if picks[0] < 0:
            return [a[0].builder.const(self.kind, 0)] * len(a)
        return list(b if picks[0] else a)

    # Products.

    def prepare(self, a: Reduced) -> Prepared:
        return a

    @abstractmethod
    def multiply(self, a: Prepared, b: Prepared) -> Wide: ...

    def square(self, a: Reduced) -> Wide:
        prepared = self.prepare(a)
        return self.multiply(prepared, prepared)

    def widen(self, a: Reduced) -> Wide:
        """Returns what reduces to a, so that it can join a sum of products."""
        return [*a, *self.zero(a[0].builder, Form.WIDE)[len(a) :]]

    def accumulate(self, total: Wide, term: Wide) -> Wide:
        """Adds a term. Any number of terms may be summed before the total is reduced."""
        return self.add(total, term)

    def total(self, terms: Sequence[Wide]) -> Wide:
        """Adds terms as a tree, whose short sums need the fewest steps to stay in range."""
        if len(terms) == 1:
            return terms[0]
        middle = len(terms) // 2
        return self.accumulate(self.total(terms[:middle]), self.total(terms[middle:]))

    @abstractmethod
    def reduce(self, total: Wide) -> Reduced: ...

    def mul(self, a: Reduced, b: Reduced) -> Reduced:
        return self.reduce(self.multiply(self.prepare(a), self.prepare(b)))

    def multiply_at(self, a: Pointer, b: Pointer) -> Wide:
        """Multiplies plain factors in memory, where loads may do some of the preparing."""
        return self.multiply(self.prepare(self.load(a)), self.prepare(self.load(b)))

    def sqr(self, a: Reduced) -> Reduced:
        return self.reduce(self.square(a))

    def sqr_at(self, a: Pointer) -> Reduced:
        return self.sqr(self.load(a))

    def mul_at(self, a: Pointer, b: Pointer, count: int) -> Reduced:
        """Returns the products of two arrays of at most `width` elements."""
        if count == self.width:
            return self.reduce(self.multiply_at(a, b))
        return self.mul(self.load_first(a, count), self.load_first(b, count))

    def factor(self, at: Pointer) -> list[Value]:
        """Reads one P_elem for `scale`, and does all the work that its products can share."""
        return self.prepare(self.load_splat(at))

    def scale(self, factor: Sequence[Value], a: Reduced) -> Reduced:
        """Multiplies every lane by one element."""
        return self.reduce(self.multiply(list(factor), self.prepare(a)))


class ArrayLanes(NamedTuple):
    """The fastest arithmetic for each kind of work on long arrays, in the plain layout."""

    products: Arithmetic
    scaling: Arithmetic  # for products by one element, through `factor` and `scale`
    plain: Lanes | None = None  # for tests, choices and encodings
    coefficients: Lanes | None = None  # an odd GF(p), if an array of P_elem is an array of those
    sums: Arithmetic | None = None  # for long sums of products, if it is better than `products`


class Field(ABC):
    """A finite field on one target, with every choice made.

    `single` is the fastest arithmetic on one element, and `lanes` the fastest on many. They may be
    the same object. If not, their values do not mix: they meet in the plain layout. `array_lanes`
    may be far wider still, and so suits only long arrays.
    """

    algebra: Algebra
    target: Target
    encoded_size: int
    single: Arithmetic
    lanes: Arithmetic
    inline: bool  # whether a product is so short that it is worth repeating to save a call
    description: str  # the field and its modulus
    layout: str  # of a P_elem, for a kernel's head
    method: str  # of a product, likewise
    digit_layout: DigitLayout | None = None  # the layout as data, if the prime is large
    spec_tower: TowerBasis | None = None  # if an encoding has its coordinates, not the flat ones
    holds_tower = False  # whether a P_elem has them too
    products: ProductKernels
    in_memory: InMemory  # the code of the other operations on elements in memory

    @property
    def characteristic(self) -> int:
        return self.algebra.characteristic

    @property
    def degree(self) -> int:
        return self.algebra.degree

    @property
    def size(self) -> int:
        return self.single.size

    @property
    def wide_size(self) -> int:
        return self.single.wide_size

    @property
    def foreign_basis(self) -> TowerBasis | None:
        """The basis of an encoding, if that is not the one in which `decode` and `encode` work."""
        return None if self.holds_tower else self.spec_tower

    @property
    def part_layout(self) -> PartLayout | None:
        """The layout as data, if a P_elem is several of a subfield."""
        return None

    @cached_property
    def array_lanes(self) -> ArrayLanes:
        return ArrayLanes(self.lanes, self.lanes)

    @cached_property
    def operations(self) -> Operations:
        """The kernels of the public functions, which other kernels may call too."""
        from .operations import Operations  # which is written against this class

        return Operations(self)

    def at_most(self, width: int) -> Arithmetic:
        """Returns the fastest arithmetic on many elements that has no more lanes than that."""
        return self.lanes if self.lanes.width <= width else self.single

    def builder(self, name: str, computes: str, **notes: str) -> Builder:
        """Starts a kernel whose head names the field and its layout."""
        return Builder(name, f"{computes}, in {self.description}.", layout=self.layout, **notes)

    @abstractmethod
    def stored(self, value: int) -> bytes:
        """Returns the bytes of the P_elem whose coefficients are the base-p digits of `value`."""

    @abstractmethod
    def decode(self, at: Pointer) -> tuple[Reduced, Value]:
        """Reads an encoding for `single`. The W64 is all ones if it is not canonical, else zero."""

    @abstractmethod
    def encode(self, at: Pointer, a: Reduced) -> None: ...

    @abstractmethod
    def from_word(self, word: Value) -> Reduced:
        """Returns an unsigned W64 modulo the characteristic, for `single`."""

    @abstractmethod
    def frobenius(self, times: int) -> Kernel:
        """Returns the kernel (r, a) for r = a^(p^times), by the cheapest constant-time method."""

    def gamma(self, k: int) -> Kernel:
        """Returns the same for times = 2^k <= degree, by the method that [tuning] may pick."""
        return self.frobenius(1 << k)

    def frobenius_bit_images(self, times: int) -> Sequence[int] | None:
        """Returns the image of each stored bit under a -> a^(2^times), as stored bits.

        It is None unless an element is `degree` bits on which `apply_bit_matrix` can work.
        """
        return None

    def apply_bit_matrix(self, r: Pointer, a: Pointer, name: str, images: Sequence[int]) -> None:
        """Sets r to the sum of the images of the set bits of a. `name` is for their table."""
        raise TypeError(f"an element of {self.description} is no string of bits")

    def apply_linear_map(self, r: Pointer, a: Pointer, images: Sequence[int]) -> None:
        """Sets r to the sum of each coefficient of a times its image. r may be a."""
        raise NotImplementedError

    @abstractmethod
    def inverse(self) -> Kernel:
        """Returns the kernel inv(r, a); 0 gives 0."""

    @abstractmethod
    def square_root(self) -> Kernel:
        """Returns the kernel sqrt(r, a), whose result is 0, or negative if a is no square."""
