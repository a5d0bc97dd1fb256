"""What a target tells the passes and the printers: its instructions, registers and costs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..ir import Kernel, Node, Type, word_type
from .cpus import Cpu


class Form(NamedTuple):
    """How one operation is written, in C and as one instruction.

    In both texts {0}, {1}, ... are the operands, {a} the address and {n} the last immediate. In
    `asm`, {d} is the destination, and a format such as {0:128} names a register at that width.
    """

    c: str
    asm: str = ""
    unit: str = "alu"  # a key of Target.rates
    latency: int = 1
    fold: int | None = None  # the operand that may stay in memory
    immediate: bool = False  # the last operand may be a 32-bit constant
    tied: bool = False  # the destination is also the first operand
    aligned: bool = False  # the operand in memory must be aligned: a slot or a constant


# Operation, result type, type of the first operand, and lane width or bytes accessed.
Key = tuple[str, Type, Type | None, int | None]


@dataclass(frozen=True)
class Machine:
    """The registers that the allocator may use, in the order in which it prefers them."""

    general: tuple[str, ...]
    vector: tuple[str, ...]
    arguments: tuple[str, ...]
    result: str
    callee_saved: tuple[str, ...]
    multiplier: str = "rdx"  # holds the first factor of a full product
    vector_move: str = "vmovdqa"  # between registers and aligned memory
    vector_zero: str = "vpxor {d:128}, {d:128}, {d:128}"


def clmul_nodes(kind: Type) -> list[Node]:
    return [Node(0, "clmul", kind, imm=(a, b)) for a in (0, 1) for b in (0, 1)]


class Dialect(NamedTuple):
    """The C of one architecture's vectors."""

    condition: str  # for the preprocessor: whether this is the architecture
    header: str
    types: Mapping[Type, str]
    attribute: bool = False  # a function must name the features that it uses
    optimised_only: bool = False  # unoptimised, its intrinsics would pass the limit on the stack


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    widest: Type  # the widest value that one register holds
    forms: Mapping[Key, Form]
    cpu: Cpu
    register_counts: tuple[int, int] = (16, 16)  # general and vector
    special: Callable[[Node], Form | None] = lambda node: None  # forms that depend on immediates
    # The operations that `special` has a form for, so that their text can be read back.
    repertoire: Callable[[], Iterable[Node]] = tuple
    machine: Machine | None = None  # None: C only
    features: tuple[str, ...] = ()  # as C compilers name them
    # A further feature for each of these operations, which only a set that uses it demands.
    optional_features: Mapping[str, str] = field(default_factory=dict)
    dialect: Dialect | None = None  # None: plain C

    @property
    def types(self) -> list[Type]:
        """The types of data that one register holds, from the word to the widest."""
        return [word_type(64 << i) for i in range((self.widest.bits // 64).bit_length())]

    def at_most(self, bits: int) -> Type:
        """Returns the widest type that one register holds and that has no more than `bits` bits."""
        return [kind for kind in self.types if kind.bits <= max(bits, 64)][-1]

    def registers(self, kind: Type) -> int:
        """Returns how many values of a type the architecture's registers hold at once."""
        general, vector = self.register_counts
        count = vector if kind.is_vector and self.widest.is_vector else general
        return count // max(1, kind.bits // self.widest.bits)

    def form(self, node: Node, operand: Type | None) -> Form | None:
        """The instruction for a node whose first operand has that type, if there is one."""
        if node.op in ("shuffle", "clmul"):
            return self.special(node)
        if node.address is not None:
            return self.forms.get((node.op, node.type, None, node.address.size))
        return self.forms.get((node.op, node.type, operand, node.imm[0] if node.imm else None))

    def instructions(self) -> list[tuple[Node, Type | None, Form]]:
        """Every form, with a node that has no operands yet and the type of the first one.

        The last immediate of a shift is left out. The only immediate of an access is its size.
        """
        listed = [
            (Node(0, op, kind, imm=() if lane is None else (lane,)), operand, form)
            for (op, kind, operand, lane), form in self.forms.items()
        ]
        special = ((node, self.special(node)) for node in self.repertoire())
        return listed + [(node, node.type, form) for node, form in special if form]

    def features_for(self, kernels: Iterable[Kernel]) -> list[str]:
        """Lists the features that a CPU needs to run these compiled kernels."""
        if not self.optional_features:
            return list(self.features)
        used = {s.op for kernel in kernels for s in kernel.statements if isinstance(s, Node)}
        return [
            *self.features,
            *(name for op, name in self.optional_features.items() if op in used),
        ]

    def has(self, op: str, kind: Type, lane: int | None = None) -> bool:
        """Whether an operation is one instruction here. Any other is lowered, at a price."""
        imm = (0, 0) if op == "clmul" else () if lane is None else (lane,)
        return self.form(Node(0, op, kind, imm=imm), kind) is not None
