"""GF(2^n) on one target, as packed words."""

from collections.abc import Sequence

from ...algebra.binary_field import BinaryField
from ...algebra.frobenius import images
from ...algebra.integers import ceil_div
from ...algebra.tower import combine
from ...choice import Chooser
from ...ir import V128, W64, Kernel, Pointer, Table, Value
from ...targets import Target
from ..in_memory import InMemory
from ..products import ProductKernels
from ..protocol import Field, Reduced
from .choices import arithmetic, choose_arithmetic, cost_of
from .frobenius import BinaryFrobenius
from .matrices import rows_method
from .packed import PackedArithmetic
from .polynomial import RegisterShape
from .tiles import Tiles, has_tiles

_INLINE_CALLS = 2  # a product is inline if it costs no more than the overhead of so many calls


class PackedField(Field):
    """`chooser` is asked for the keys of `tuning.binary_tuning_keys`."""

    algebra: BinaryField
    single: PackedArithmetic
    lanes: PackedArithmetic

    def __init__(self, field: BinaryField, target: Target, chooser: Chooser) -> None:
        self.algebra, self.target = field, target
        self.encoded_size = ceil_div(field.degree, 8)
        self.single, self.lanes = choose_arithmetic(field, target, chooser)
        f = self.single
        is_short = cost_of(f).throughput <= _INLINE_CALLS * target.cpu.dependent_call_cycles
        self.inline = target.has("clmul", V128) and is_short
        self.description = str(field)
        radix = f.reduction.radix_bits
        self.layout = (
            f"An element a is {f.size} bytes. Bit i is the coefficient of x^i in "
            f"{f'a x^{radix}' if radix else 'a'}, fully reduced."
        )
        self.method = f.describe_product()
        self._frobenius = BinaryFrobenius(self, f, chooser, cost_of(f), cost_of(f, squaring=True))
        self.products = ProductKernels(self.single, self.layout, self.method)
        self.in_memory = InMemory(self)

    def at_most(self, width: int) -> PackedArithmetic:
        f = self.lanes
        if f.width <= width or width == 1:
            return f if f.width <= width else self.single
        shape = RegisterShape(self.target.at_most(width * V128.bits), V128.bits)
        return arithmetic(self.target, shape, f.methods)

    def stored(self, value: int) -> bytes:
        return self.single.reduction.stored(value).to_bytes(self.size, "little")

    def decode(self, at: Pointer) -> tuple[Reduced, Value]:
        f, size = self.single, self.encoded_size
        excess = (at + (size - 1)).load(W64, 1) >> (self.degree - 8 * (size - 1))
        a = f.shape.load(at, size)
        if f.reduction.radix_bits:
            a = f.mul(a, f.constant(excess.builder, f.reduction.stored(1)))
        return a, (-excess).sar(63)

    def encode(self, at: Pointer, a: Reduced) -> None:
        f = self.single
        coefficients = f.reduce(f.wide_of(a)) if f.reduction.radix_bits else a
        f.shape.store(at, coefficients, self.encoded_size)

    def from_word(self, word: Value) -> Reduced:
        f = self.single
        odd = f.mask(-(word & 1))
        return [odd & value for value in f.constant(word.builder, 1)]

    def frobenius(self, times: int) -> Kernel:
        return self._frobenius.cheapest(times)

    def gamma(self, k: int) -> Kernel:
        return self._frobenius.gamma(k)

    def frobenius_bit_images(self, times: int) -> Sequence[int]:
        return images(self.algebra, times, self.degree, self.single.reduction.radix_bits)

    def apply_bit_matrix(self, r: Pointer, a: Pointer, name: str, images: Sequence[int]) -> None:
        k, doc = r.offset.builder, "What each bit of the input adds to the result."
        if has_tiles(self.target):
            tiles = Tiles(self, self.single, blocks=1)
            k.call(tiles.kernel, r, a, k.table(Table(name, tiles.products.entries(images), doc)))
            return
        method = rows_method(self.single)
        table = k.table(method.table(name, images, doc))
        self.single.store(r, method.apply(k, table, a, ceil_div(self.degree, method.unit)))

    def apply_linear_map(self, r: Pointer, a: Pointer, images: Sequence[int]) -> None:
        algebra, stored = self.algebra, self.single.reduction.stored
        unit = algebra.inv(stored(1))  # the element that the lowest bit stands for
        bits = (algebra.mul(unit, 1 << i) for i in range(self.degree))
        self.apply_bit_matrix(
            r, a, r.offset.builder.name, [stored(combine(images, b)) for b in bits]
        )

    def inverse(self) -> Kernel:
        return self._frobenius.inverse()

    def square_root(self) -> Kernel:
        return self._frobenius.square_root()
