"""GF(p^n) on one target: prices each product at each register width, and picks."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from operator import attrgetter

from ...algebra.odd_field import OddField
from ...choice import Candidate, Chooser
from ...ir import V128, V256, W64, Kernel, Pointer, Type, Value
from ...passes.cost import estimate
from ...targets import STACK_LIMIT, Target
from ..by_calls import ByCalls
from ..in_memory import InMemory
from ..protocol import Field, Reduced
from . import encoding
from .arithmetic import (
    LONGEST_IN_REGISTERS,
    InRegisters,
    LongArithmetic,
    OutOfLine,
    SmallPrimeArithmetic,
)
from .digits import PackedDigits, element_size
from .folded import MOST_TERMS, Folded
from .frobenius import SmallPrimeFrobenius
from .in_memory import DigitLoops
from .powers import SmallPrimePowers
from .products import Shifted, Single, ToeplitzProduct
from .shuffled import Shuffled

_INLINE_OPERATIONS = 130  # a longer product is a call
_FRAME_BYTES = STACK_LIMIT * 7 // 16  # for one kernel; its callers and their elements need the rest
_LOOPED_WORDS = 12  # a longer element is added, compared and so on in loops
_LATENCY_WEIGHT = 0.25  # most calls overlap their neighbours, but not all
_REMAINDER_DEPTH = 6  # its operations wait for the whole product, and keep the next call out


@cache
def _digits(p: int, size: int, kind: Type, target: Target) -> PackedDigits:
    """Returns digits for elements of `size` bytes, with the room that a kernel has for code.

    Unoptimised C gives each operation three registers' worth of stack, and large elements need
    much of the stack themselves.
    """
    frame = _FRAME_BYTES // (1 if size <= 512 else 3 if size <= 2048 else 6)
    fitting = frame // (3 * _widest(target).size)
    return PackedDigits(p, kind, target, min(target.cpu.straight_operations, fitting))


def _widest(target: Target) -> Type:
    """An element is padded to whole words of 256 bits on every target, so none can be wider."""
    return target.at_most(V256.bits)


def _placed(f: InRegisters) -> InRegisters:
    return f if f.operations <= _INLINE_OPERATIONS else OutOfLine(f)


def _candidates(field: OddField, target: Target) -> Iterator[tuple[str, SmallPrimeArithmetic]]:
    p, n = field.characteristic, field.degree
    size = element_size(p, n)
    if n == 1:
        yield Single.name, InRegisters(field, Single(_digits(p, size, W64, target), 1, 0))
        return
    wrap = field.tail[0][1] if len(field.tail) == 1 else 0
    kinds = {8: (W64, V128), 16: (V128, V256)}.get(size, ())
    for kind in [kind for kind in kinds if kind.bits <= target.widest.bits] or [_widest(target)]:
        digits = _digits(p, size, kind, target)
        products: list[ToeplitzProduct] = [Shifted(digits, n, wrap)]
        ways = (False, True) if target.has("dot_bytes", kind, 32) else (False,)
        for by_dots in ways if Shuffled.suits(digits) else ():
            products.insert(0, Shuffled(digits, n, wrap, by_dots))
            if 1 < len(field.tail) <= MOST_TERMS and products[0].operations <= digits.room:
                products.append(Folded(digits, field, by_dots))
        for product in products:
            if size <= LONGEST_IN_REGISTERS and product.operations <= digits.room:
                f = InRegisters(field, product)
                if f.operations <= digits.room or f.element_count == 1:
                    yield product.name, _placed(f)
        if digits.words(n) > 1:
            yield "karatsuba", LongArithmetic(field, digits)


def _price(f: SmallPrimeArithmetic, kernel: Kernel, target: Target) -> float:
    cost = estimate(kernel, target)
    is_whole = isinstance(f, InRegisters) and f.product.outputs == f.algebra.degree
    waiting = 0 if is_whole else target.cpu.chain_cycles(_REMAINDER_DEPTH)
    return cost.throughput + _LATENCY_WEIGHT * (cost.latency - cost.throughput) + waiting


def _with_square(f: SmallPrimeArithmetic, target: Target, chooser: Chooser) -> SmallPrimeArithmetic:
    """Gives the arithmetic a squaring of its own, if that is cheaper than its product."""
    ways = {"product": f}
    if isinstance(f, InRegisters) and (squaring := f.product.for_squares()):
        ways["halved"] = _placed(InRegisters(f.algebra, f.product, squaring))
    costs = {name: _price(way, way.kernels.sqr, target) for name, way in ways.items()}
    return ways[chooser.choose("square", costs)]


class SmallPrimeField(Field):
    """`chooser` is asked for the keys of `tuning.small_prime_tuning_keys`."""

    algebra: OddField
    single: SmallPrimeArithmetic

    def __init__(self, field: OddField, target: Target, chooser: Chooser) -> None:
        self.algebra, self.target, self._chooser = field, target, chooser
        self.encoded_size = field.degree * field.coefficient_bytes
        candidates = []
        for name, f in _candidates(field, target):
            # Stored specs name either kind of product by shuffles with this one word.
            is_shuffled = name == Folded.name and chooser.forced("product") == Shuffled.name
            word = Shuffled.name if is_shuffled else name
            candidates.append(Candidate({"product": word}, _price(f, f.kernels.mul, target), f))
        best = chooser.best(sorted(candidates, key=attrgetter("cost")))
        self._cycles = next(c.cost for c in candidates if c.value is best)
        f = self.single = self.lanes = _with_square(best, target, chooser)
        self.digits, self.inline = f.digits, not isinstance(f, ByCalls)
        self.description, self.method, self.layout = str(field), f.describe(), f.layout
        is_long = isinstance(f, LongArithmetic) and f.element_count > _LOOPED_WORDS
        self.products, self.in_memory = f.kernels, DigitLoops(self) if is_long else InMemory(self)

    def _counts(self, elements: int = 1) -> Iterator[tuple[int, int]]:
        """Returns the number of each word, and of the digits from it on."""
        return enumerate(range(elements * self.degree, 0, -self.digits.per_word))

    def stored(self, value: int) -> bytes:
        return self.digits.to_bytes(self.algebra.coefficients(value)).ljust(self.size, b"\0")

    def decode(self, at: Pointer, elements: int = 1) -> tuple[Reduced, Value]:
        """Several encodings in a row are read as one string of digits, and have one test."""
        words = [encoding.read(self.digits, at, *place) for place in self._counts(elements)]
        canonical = self.single.is_zero([encoding.excess(self.digits, word) for word in words])
        return words, ~canonical.resize(W64)

    def encode(self, at: Pointer, a: Reduced) -> None:
        for word, count in self._counts():
            encoding.write(self.digits, at, word, count, a[word])

    def from_word(self, word: Value) -> Reduced:
        digit = encoding.digit_of(self.digits, word).resize(self.digits.kind)
        return [digit, *self.single.zero(word.builder)[1:]]

    @cached_property
    def _powers(self) -> SmallPrimePowers:
        return SmallPrimePowers(SmallPrimeFrobenius(self, self.single, self._cycles, self._chooser))

    def frobenius(self, times: int) -> Kernel:
        return self._powers.maps.kernel(times)

    def apply_linear_map(self, r: Pointer, a: Pointer, images: Sequence[int]) -> None:
        self._powers.maps.apply_matrix(r, a, images)

    def inverse(self) -> Kernel:
        return self._powers.inverse()

    def square_root(self) -> Kernel:
        return self._powers.square_root(with_inverse=False)

    def square_root_and_inverse(self) -> Kernel:
        """Returns the kernel sqrt_inv(r, inverse, a), whose result is that of sqrt."""
        return self._powers.square_root(with_inverse=True)
