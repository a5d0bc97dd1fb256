"""Refuses a kernel that is malformed, or in which data reaches an index without `declassify`.

The checker reads only the finished statements, so it trusts neither the builder nor a pass. The
rule about secrets is a rule about types. An index value is a constant, a count, a loop counter, an
entry of a table or of an input of indexes, a `declassify`, a callee's index, or made of index
values alone. Only an index value may stand in an address, a trip count, a condition or an index
argument.
"""

from functools import cache
from math import inf
from weakref import WeakSet

from .operations import ACCUMULATING, LANEWISE, LOADS
from .program import (
    CARRY,
    INDEX,
    W64,
    Address,
    Block,
    Buffer,
    Call,
    Kernel,
    Loop,
    Node,
    Scalar,
    Type,
    as_signed,
)

_SHIFTS = frozenset({"shl", "shr", "sar", "rotl"})
_LANES_OF = {
    "mulhi": (8, 16, 32),
    "umulhi": (8, 16, 32),
    "mulround": (16,),
    "mulwide": (64,),
    "umulwide": (64,),
    "madd": (16, 32),
    "pack": (16, 32),
    "mul_gf256": (8,),
    "affine": (64,),
}
_SUM = (W64, W64), (W64, W64, CARRY)
# These operations have fixed types: the result, the choices of operands, and how many immediates.
_FIXED: dict[str, tuple[Type, tuple[tuple[Type, ...], ...], int]] = {
    "declassify": (INDEX, ((W64,),), 0),
    "popcount": (W64, ((W64,),), 0),
    "mul_high": (W64, ((W64, W64),), 0),
    "mul_low": (W64, ((W64, W64),), 0),
    "carry": (CARRY, _SUM, 1),
    "borrow": (CARRY, _SUM, 1),
    "addc": (W64, _SUM, 1),
    "subb": (W64, _SUM, 1),
    "no_carry": (CARRY, ((),), 0),
    "if_carry": (W64, ((W64, W64, CARRY),), 0),
}
_ACCEPTED: WeakSet[Kernel] = WeakSet()


class KernelError(Exception):
    """A kernel breaks a rule of the IR. The fault is in its builder or in a pass."""


def check(kernel: Kernel) -> Kernel:
    """Returns the kernel if it and its callees keep every rule, and raises KernelError if not."""
    if kernel not in _ACCEPTED:
        _Checker(kernel, pointer_sums=False).run()
        _ACCEPTED.add(kernel)
    return kernel


def check_with_pointer_sums(kernel: Kernel) -> None:
    """Checks a kernel in the allocator's form, where a buffer plus an index is another buffer."""
    if kernel not in _ACCEPTED:
        _Checker(kernel, pointer_sums=True).run()


def _is_lane(lane: int, kind: Type) -> bool:
    return lane > 0 and kind.bits % lane == 0


def _is_half(half: Type, whole: Type) -> bool:
    return whole.is_vector and whole.half is half


def _fits(op: str, kind: Type, operands: tuple[Type, ...], imm: tuple[int, ...]) -> bool | None:
    """Tells whether an operation has this signature. An unknown operation gives None."""
    if op in _FIXED:
        result, choices, immediates = _FIXED[op]
        return kind is result and operands in choices and len(imm) == immediates
    if CARRY in (kind, *operands):
        return False
    alike = len(operands) if all(operand is kind for operand in operands) else 0
    if op in _SHIFTS:
        return alike == 1 and len(imm) == 2 and _is_lane(imm[0], kind) and 0 <= imm[1] < imm[0]
    if op in LANEWISE or op == "pack":
        lanes = _LANES_OF.get(op, imm)
        return alike == 2 and len(imm) == 1 and imm[0] in lanes and _is_lane(imm[0], kind)
    if op in ACCUMULATING:
        return alike == 3 and imm == ACCUMULATING[op][:1]
    match op:
        case "ternary":
            return alike == 3 and len(imm) == 2 and imm[0] == 1 and 0 <= imm[1] < 256
        case "funnel":
            return alike == len(imm) == 2 and _is_lane(imm[0], kind) and 0 < imm[1] < imm[0]
        case "permute" | "permute2":
            count = 2 if op == "permute" else 3
            return alike == count and len(imm) == 1 and _is_lane(imm[0], kind)
        case "xor" | "and" | "or" | "andnot":
            return alike == 2 and not imm
        case "select":
            return alike == 3 and not imm
        case "lookup" | "aes_round" | "aes_last_round":
            return alike == 2 and kind.is_vector and not imm
        case "clmul":
            return alike == 2 and kind.is_vector and len(imm) == 2 and set(imm) <= {0, 1}
        case "shuffle":
            in_range = all(-1 <= pick < alike * kind.size for pick in imm)
            return alike in (1, 2) and len(imm) == kind.size and in_range
        case "mark":
            return alike == len(imm) == 1
        case "resize":
            return len(operands) == 1 and kind is not INDEX and not imm
        case "splat":
            return len(operands) == len(imm) == 1 and kind is not INDEX and _is_lane(imm[0], kind)
        case "signs":
            return len(operands) == 1 and operands[0].size <= W64.bits and kind is W64 and not imm
        case "high":
            return len(operands) == 1 and _is_half(kind, operands[0]) and not imm
        case "join":
            return len(operands) == 2 and all(_is_half(o, kind) for o in operands) and not imm
    return None


@cache
def _signature_fault(op: str, kind: Type, imm: tuple[int, ...], *operands: Type) -> str:
    """Says what is wrong with an operation of these types, or nothing if it is right."""
    fits = _fits(op, kind, operands, imm)
    if fits:
        return ""
    if fits is None:
        return f"there is no operation {op}"
    if kind is INDEX and op != "declassify" and any(other is not INDEX for other in operands):
        return f"{op} makes an index of data, which only declassify may do"
    return f"no {op} gives {kind} from the operands {list(operands)} and immediates {list(imm)}"


class _Checker:
    def __init__(self, kernel: Kernel, pointer_sums: bool) -> None:
        self.kernel, self.pointer_sums = kernel, pointer_sums
        self.visible: dict[int, Type] = {}  # the values in scope, in the order of definition
        self.taken: set[int] = set()  # every number so far, in scope or not
        self.buffers: dict[int, Buffer] = {}
        self.constants: dict[int, int] = {}

    def fault(self, what: str) -> KernelError:
        return KernelError(f"kernel {self.kernel.name}: {what}")

    def run(self) -> None:
        kernel = self.kernel
        for param in kernel.params:
            if isinstance(param, Buffer):
                self.declare(param, ("in", "out", "inout"))
            elif param.type in (INDEX, W64):
                self.define(param.id, param.type)
            else:
                raise self.fault(f"the argument {param.name} is neither a count nor a word")
        for local in kernel.locals:
            self.declare(local, ("scratch", "table"))
        self.block(kernel.body)
        if kernel.result is not None and self.visible.get(kernel.result) is not INDEX:
            self.expect(kernel.result, W64, "the result")

    def declare(self, buffer: Buffer, roles: tuple[str, ...]) -> None:
        if buffer.role not in roles or (buffer.role == "table") != (buffer.table is not None):
            raise self.fault(f"{buffer.name} cannot have the role {buffer.role}")
        if buffer.has_indexes and (buffer.role, buffer.group) != ("in", buffer.name):
            raise self.fault(f"{buffer.name} has indexes, and could be written")
        if any(other.name == buffer.name for other in self.buffers.values()):
            raise self.fault(f"two buffers are named {buffer.name}")
        self.take(buffer.id)
        self.buffers[buffer.id] = buffer

    def take(self, number: int) -> None:
        if number in self.taken:
            raise self.fault(f"value {number} is defined twice")
        self.taken.add(number)

    def define(self, value: int, kind: Type) -> None:
        self.take(value)
        self.visible[value] = kind

    def out_of_scope(self, value: int) -> KernelError:
        return self.fault(f"value {value} is used before its definition or outside its block")

    def expect(self, value: int, kind: Type, use: str) -> None:
        found = self.visible.get(value)
        if found is None:
            raise self.out_of_scope(value)
        if found is not kind:
            advice = "; data becomes an index only by declassify" if kind is INDEX else ""
            raise self.fault(f"{use} must be {kind}, and is {found}{advice}")

    def block(self, block: Block) -> None:
        """Every statement of every kernel passes here, so the usual case makes few calls."""
        visible, taken, type_of = self.visible, self.taken, self.visible.__getitem__
        for statement in block:
            if not isinstance(statement, Node):
                if isinstance(statement, Loop):
                    self.loop(statement)
                else:
                    self.call(statement)
                continue
            number, op, kind, args, imm, address, _ = statement
            if address is not None:
                self.access(statement, address)
                if op == "store":
                    self.take(number)
                    continue
            elif op == "const":
                self.constant(statement)
            elif op == "declassify" and not self.kernel.leaks:
                raise self.fault("it declassifies, and gives no reason")
            else:
                try:
                    fault = _signature_fault(op, kind, imm, *map(type_of, args))
                except KeyError as missing:
                    self.pointer_sum(statement, missing.args[0])
                    continue
                if fault:
                    raise self.fault(fault)
            if number in taken:
                raise self.fault(f"value {number} is defined twice")
            taken.add(number)
            visible[number] = kind

    def constant(self, node: Node) -> None:
        if node.args or len(node.imm) != 1 or not 0 <= node.imm[0] <= node.type.ones:
            raise self.fault(f"a constant does not fit {node.type}")
        self.constants[node.id] = node.imm[0]

    def pointer_sum(self, node: Node, missing: int) -> None:
        """Accepts a node whose operand `missing` is no value, if it moves a buffer by an index."""
        is_sum = node.op == "add" and len(node.args) == 2 and node.args[0] in self.buffers
        if not (self.pointer_sums and is_sum):
            raise self.out_of_scope(missing)
        self.expect(node.args[1], INDEX, "what is added to a pointer")
        self.take(node.id)
        self.buffers[node.id] = self.buffers[node.args[0]]._replace(id=node.id)

    def access(self, node: Node, address: Address) -> None:
        _, op, kind, args, imm, _, _ = node
        name, is_store = address.buffer.name, op == "store"
        if not (is_store or op in LOADS) or len(args) != int(is_store) or imm or kind is CARRY:
            raise self.fault(f"{op} of {kind} with these operands is no access to memory")
        if not 0 < address.size <= kind.size or (op == "load_splat" and kind.size % address.size):
            raise self.fault(f"{op} of {address.size} bytes does not fit {kind}")
        if is_store:
            self.expect(args[0], kind, "what is stored")
        elif kind is INDEX and not address.buffer.is_public:
            raise self.fault(f"an index is loaded from {name}, which is data; use declassify")
        self.address(address, address.size, is_store)

    def address(self, address: Address, size: int, written: bool) -> None:
        buffer, start, index_id, _ = address
        if self.buffers.get(buffer.id) != buffer:
            raise self.fault(f"{buffer.name} is not one of its buffers")
        if written and buffer.role in ("in", "table"):
            raise self.fault(f"it writes {buffer.name}, which is read-only")
        if index_id is not None:
            if self.visible.get(index_id) is not INDEX:
                self.expect(index_id, INDEX, f"an address in {buffer.name}")
            if index_id not in self.constants:
                return
            start = as_signed(start + self.constants[index_id])
        if start < 0 or (buffer.size is not None and start + size > buffer.size):
            raise self.fault(f"bytes {start} to {start + size} are outside {buffer.name}")

    def call(self, call: Call) -> None:
        callee = check(call.callee)
        if len(call.args) != len(callee.params):
            raise self.fault(f"{callee.name} takes {len(callee.params)} arguments")
        for param, arg in zip(callee.params, call.args, strict=True):
            if isinstance(param, Buffer) and isinstance(arg, Address):
                self.address(arg, param.size or 0, param.role != "in")
                if param.is_public and not arg.buffer.is_public:
                    raise self.fault(f"{callee.name} takes the data in {arg.buffer.name} as public")
            elif isinstance(param, Scalar) and isinstance(arg, int):
                self.expect(arg, param.type, f"the argument {param.name} of {callee.name}")
            else:
                raise self.fault(f"{callee.name} gets the wrong kind of argument for {param.name}")
        if call.result is not None:
            if callee.result is None:
                raise self.fault(f"it uses a result of {callee.name}, which has none")
            self.define(call.result, callee.result_type)

    def loop(self, loop: Loop) -> None:
        if loop.stride < 1:
            raise self.fault(f"a loop has the stride {loop.stride}")
        if loop.is_branch and loop.predicate is None:
            raise self.fault("a branch has no predicate")
        if loop.expected is not None and not 0 <= loop.expected <= (1 if loop.is_branch else inf):
            raise self.fault(f"a body cannot be expected to run {loop.expected} times")
        self.expect(loop.stop, INDEX, "a condition" if loop.is_branch else "a trip count")
        for variable in loop.variables:
            self.expect(variable.first, variable.type, "the first value of a loop variable")
        for variable in loop.variables:
            self.define(variable.id, variable.type)
        outer = len(self.visible)
        if loop.is_branch:
            self.take(loop.counter)
        else:
            self.define(loop.counter, INDEX)
            if loop.predicate:
                if not loop.variables:
                    raise self.fault("a loop has a predicate, and no variable to ask it of")
                self.expect(loop.tested, INDEX, "a condition")
        self.block(loop.body)
        for variable in loop.variables:
            self.expect(variable.next, variable.type, "the next value of a loop variable")
        while len(self.visible) > outer:
            self.visible.popitem()
