"""What a family may ask of the targets, in order to learn which of them are worth their code."""

from collections.abc import Collection, Iterable
from enum import Enum

from ..ir.carries import LEFT
from .model import Target


class Capability(Enum):
    """A capability is shown by one instruction: an operation and its first immediate."""

    CURRENT_VECTORS = "min", 32  # the older ones, which overwrite an operand, lack it
    BYTE_SHUFFLES = "lookup", None
    CARRYLESS_PRODUCTS = "clmul", None
    SHORT_PRODUCTS = "mul", 16
    BYTE_DOT_PRODUCTS = "dot_bytes", 32
    SIGNED_LONG_PRODUCTS = "mulwide", 64
    BIT_MATRICES = "affine", 64
    PRODUCTS_OF_52_BITS = "madd52_low", 64
    TWO_CARRY_CHAINS = "addc", LEFT

    def width_on(self, target: Target) -> int:
        """Gives the bits of the widest values for which a target has this, or 0."""
        op, lane = self.value
        return max((kind.bits for kind in target.types if target.has(op, kind, lane)), default=0)


def worthwhile(targets: Iterable[Target], wanted: Collection[Capability]) -> list[Target]:
    """Keeps the first target, and each that offers more than plainer ones of its kind."""
    first, *others = targets
    kept, offers = [first], set()
    for target in others:
        widths = tuple(capability.width_on(target) for capability in wanted)
        architecture = target.dialect and target.dialect.architecture
        if any(widths) and (architecture, widths) not in offers:
            offers.add((architecture, widths))
            kept.append(target)
    return kept
