"""What a target tells the passes and the printers: its instructions, registers and conventions."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..ir import CARRY, INDEX, W64, Kernel, Node, Type, word_type
from ..ir.program import as_signed
from .cpus import Cpu, Timing


class Instruction(NamedTuple):
    """An instruction is how one operation is written, in C and in assembly.

    In both texts {0}, {1}, ... are the operands, {a} is the address and {n} the last immediate. In
    `asm`, {d} is the destination, and a format such as {0:128} names a register at that width. The
    first operation of a pair has no text. In the second's, {h} is where the first's result goes.
    `asm` may have several lines.
    """

    c: str
    asm: str = ""
    timing: str = "integer"  # a key of Cpu.timings
    fold: int | None = None  # the operand that may stay in memory
    immediate: bool = False  # the last operand may be one of Assembly.immediates
    tied: bool = False  # the destination is also the first operand
    aligned: bool = False  # the operand in memory must be aligned: a slot or a constant
    pinned: str = ""  # the one register that can hold the first factor of a full product
    reads_flag: str = ""  # where it finds its carry
    sets_flags: tuple[str, ...] = ()  # where it leaves its carry
    keeps_flags: bool = False  # all other flags survive it
    broadcast: int = 0  # the bytes of one lane, if the operand in memory may be that alone


# Operation, result type, type of the first operand, and lane width or bytes accessed.
Key = tuple[str, Type, Type | None, int | None]


class Selector(NamedTuple):
    """A selector finds an operation's instruction from all of a node's immediates."""

    find: Callable[[Node], Instruction | None]
    nodes: Callable[[], Iterable[Node]]  # those that it knows, so that their text can be read back


def clmul_nodes(*kinds: Type) -> list[Node]:
    """Lists every choice of halves for a carry-less product of these types."""
    return [Node(0, "clmul", kind, imm=(a, b)) for kind in kinds for a in (0, 1) for b in (0, 1)]


# A carry lives in a flag, but estimates of register pressure count it as a word.
SCALARS = (INDEX, W64, CARRY)


@dataclass(frozen=True, eq=False)
class RegisterClass:
    """The registers of a class can stand in for each other, and hold values of its `types`."""

    name: str
    types: tuple[Type, ...]
    count: int  # in the architecture
    allocatable: tuple[str, ...] = ()  # in the order in which the allocator prefers them
    spellings: Mapping[tuple[str, int], str] = field(default_factory=dict)  # by name and bits


class Abi(NamedTuple):
    """The calling convention passes every argument in a general register."""

    arguments: tuple[str, ...]
    result: str
    callee_saved: tuple[str, ...]
    page_bytes: int  # a frame must touch each page, so that it never skips a guard page


class Assembly(NamedTuple):
    """The allocator and an assembly printer need these facts besides the instructions."""

    abi: Abi
    immediates: range  # the signed constants that fit an instruction
    vector_move: str  # the mnemonic that moves between registers and aligned memory
    vector_zero: str
    zero_keeping_flags: Instruction  # the usual way to clear a general register may lose them

    def is_immediate(self, word: int) -> bool:
        return as_signed(word) in self.immediates


class CpuFeature(NamedTuple):
    """A feature is something that a CPU may lack."""

    name: str  # as C compilers have it
    probe: tuple[int, ...] = ()  # where its architecture's part of runtime/cpu.c finds it


class Wrapper(NamedTuple):
    """An unoptimised build calls an intrinsic through this function, to save stack space."""

    intrinsic: str
    definition: str


# From an instruction's C, and the C types of its result and first operand: its wrapper if any, and
# how many vectors of stack each use still takes in an unoptimised build.
Wrapping = Callable[[str, str, str], tuple[Wrapper | None, int]]


class Dialect(NamedTuple):
    """A dialect is the C of one architecture's vectors."""

    architecture: str
    condition: str  # for the preprocessor: whether this is the architecture
    header: str
    types: Mapping[Type, str]
    attribute: bool = False  # a function must name the features that it uses
    # Without it, unoptimised intrinsics would pass the limit on the stack, and are not built.
    wrapping: Wrapping | None = None


@dataclass(frozen=True, eq=False)
class Isa:
    """An instruction set says what can be written, and nothing about its speed."""

    instructions: Mapping[Key, Instruction]
    registers: tuple[RegisterClass, ...]  # the general ones first
    selectors: Mapping[str, Selector] = field(default_factory=dict)  # by operation
    features: tuple[CpuFeature, ...] = ()
    # Further features for each of these operations, which only a set that uses it demands.
    optional_features: Mapping[str, tuple[CpuFeature, ...]] = field(default_factory=dict)
    dialect: Dialect | None = None  # None: plain C
    assembly: Assembly | None = None  # None: C only


class Target:
    """Kernels and passes ask a target what it has, and never for its name.

    A target runs the code that `borrows_from` already have for a kernel, unless its own is faster.
    """

    def __init__(
        self, name: str, isa: Isa, cpu: Cpu, borrows_from: Sequence["Target"] = ()
    ) -> None:
        if missing := {one.timing for one in isa.instructions.values()} - cpu.timings.keys():
            raise ValueError(f"{name}: the table of {cpu.name} has no timing for {min(missing)}")
        self.name, self.isa, self.cpu, self.borrows_from = name, isa, cpu, borrows_from
        self.dialect, self.assembly = isa.dialect, isa.assembly
        self.features = tuple(feature.name for feature in isa.features)
        self._classes = {kind: registers for registers in isa.registers for kind in registers.types}
        # The types of data that one register holds, from the word to the widest.
        self.types = [word_type(bits) for bits in sorted({kind.bits for kind in self._classes})]
        self.widest = self.types[-1]

    def __repr__(self) -> str:
        return self.name

    @property
    def code_key(self) -> Hashable:
        """Targets with equal keys make the same code of a kernel that they lower alike."""
        architecture = self.dialect and self.dialect.architecture
        return architecture, self.isa.registers, self.assembly, self.cpu

    def at_most(self, bits: int) -> Type:
        """Returns the widest type that one register holds and that has no more than `bits` bits."""
        return [kind for kind in self.types if kind.bits <= max(bits, W64.bits)][-1]

    @property
    def widest_unaligned(self) -> Type:
        """Is for data that starts anywhere. Nearly every load of a whole line straddles two."""
        return self.at_most(8 * self.cpu.line_bytes // 2)

    def register_class(self, kind: Type) -> RegisterClass:
        if kind not in self._classes:
            raise ValueError(f"{self.name} has no registers for {kind.name}")
        return self._classes[kind]

    def registers(self, kind: Type) -> int:
        """Returns how many values of a type the architecture's registers hold at once."""
        part = self.at_most(kind.bits)
        return self.register_class(part).count // (kind.bits // part.bits)

    def instruction(self, node: Node, operand: Type | None) -> Instruction | None:
        """Returns the instruction for a node whose first operand has that type, if there is one."""
        isa = self.isa
        if node.address is not None:
            return isa.instructions.get((node.op, node.type, None, node.address.size))
        if node.op in isa.selectors:
            return isa.selectors[node.op].find(node)
        lane = node.imm[0] if node.imm else None
        return isa.instructions.get((node.op, node.type, operand, lane))

    def instruction_in(self, node: Node, types: Mapping[int, Type]) -> Instruction | None:
        """Returns the instruction for a node of a kernel whose values have these types."""
        return self.instruction(node, types[node.args[0]] if node.args else None)

    def timing(self, instruction: Instruction) -> Timing:
        return self.cpu.timings[instruction.timing]

    def has(self, op: str, kind: Type, lane: int | None = None) -> bool:
        """Tells whether an operation is one instruction here. Any other is lowered, at a price."""
        if selector := self.isa.selectors.get(op):
            return any(node.type is kind for node in selector.nodes())
        return (op, kind, kind, lane) in self.isa.instructions

    def instructions(self) -> list[tuple[Node, Type | None, Instruction]]:
        """Lists every instruction, with a node that has no operands and the type of the first.

        The last immediate of a shift is left out. The only immediate of an access is its size.
        """
        listed = [
            (Node(0, op, kind, imm=() if lane is None else (lane,)), operand, instruction)
            for (op, kind, operand, lane), instruction in self.isa.instructions.items()
        ]
        for find, nodes in self.isa.selectors.values():
            listed += [(node, node.type, found) for node in nodes() if (found := find(node))]
        return listed

    def features_for(self, kernels: Iterable[Kernel]) -> list[str]:
        """Lists the features that a CPU needs to run these compiled kernels."""
        optional = self.isa.optional_features
        used = {node.op for kernel in kernels for node in kernel.nodes if node.op in optional}
        more = (feature.name for op in optional if op in used for feature in optional[op])
        return list(dict.fromkeys([*self.features, *more]))
