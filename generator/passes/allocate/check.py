"""Replays an allocation against its kernel, sharing no logic with the allocator.

Each register, slot and memory cell holds a set of value names. Every instruction must find the
names that its node asks for, in the kernel's order. A loop is replayed until the facts that hold
on entry also hold after a trip, so they hold on every trip. After a branch, the facts are those
that hold both with its body and without.
"""

from collections.abc import Iterator

from ...ir import CARRY, Address, Block, Buffer, Call, Kernel, Loop, Node, Type
from ...ir.operations import CHAINED, COMMUTATIVE, LOADS, PAIRS
from ...targets import Instruction, Target
from .code import (
    Action,
    Allocation,
    Compute,
    Constant,
    Deferred,
    Invoke,
    LoopEnd,
    LoopStart,
    MemoryOperand,
    Move,
    Operand,
    Register,
    Slot,
    TableStart,
)

# A memory cell is an address and the text of the load that reads it.
Place = Register | Slot | tuple[Address, Type, str]
State = dict[Place, frozenset[int]]
_NOTHING: frozenset[int] = frozenset()


class AllocationError(Exception):
    """The instructions do not compute the kernel."""


def check_allocation(kernel: Kernel, allocation: Allocation, target: Target) -> None:
    replay = _Replay(kernel, allocation.code, target)
    arguments = zip(replay.abi.arguments, kernel.params, strict=False)
    replay.state = {Register(name): frozenset({param.id}) for name, param in arguments}
    replay.block(kernel.body)
    replay.moves()
    replay.require(replay.cursor == len(allocation.code), "instructions after the kernel's end")
    if kernel.result is not None:
        replay.expect(Register(replay.abi.result), kernel.result)


class _Replay:
    def __init__(self, kernel: Kernel, code: tuple[Action, ...], target: Target) -> None:
        self.name, self.code, self.target = kernel.name, code, target
        assert target.assembly is not None
        self.abi, self.types = target.assembly.abi, kernel.types()
        self.flags: set[Register] = set()  # those that some instruction has set
        self.cursor = 0
        self.state: State = {}
        self.cells: dict[str, set[tuple[Address, Type, str]]] = {}
        self.constants: dict[Constant, frozenset[int]] = {}
        for value, number in kernel.constants().items():
            constant = Constant(self.types[value], number)
            self.constants[constant] = self.constants.get(constant, _NOTHING) | {value}

    def require(self, condition: bool, fault: str) -> None:
        if not condition:
            raise AllocationError(f"{self.name}, instruction {self.cursor}: {fault}")

    def load_text(self, address: Address, kind: Type, op: str = "load") -> str:
        instruction = self.target.instruction(Node(0, op, kind, address=address), None)
        return instruction.asm if instruction else ""

    def names(self, operand: Operand, kind: Type, load: str = "") -> frozenset[int]:
        if isinstance(operand, Constant):
            return self.constants.get(operand, _NOTHING)
        if isinstance(operand, TableStart):
            return frozenset({operand.buffer.id})
        if isinstance(operand, MemoryOperand):
            self.address(operand, operand.address)
            if not load:
                self.require(operand.address.size == kind.size, "a short operand in memory")
            key = operand.address, kind, load or self.load_text(operand.address, kind)
            return self.state.get(key, _NOTHING)
        return self.state.get(operand, _NOTHING)

    def reading(self, operand: Operand, kind: Type, instruction: Instruction) -> str:
        """Returns the text of the load that a broadcast operand amounts to, if it is one."""
        if isinstance(operand, MemoryOperand) and operand.address.size == instruction.broadcast:
            return self.load_text(operand.address, kind, "load_splat")
        return ""

    def expect(self, operand: Operand | None, value: int, load: str = "") -> None:
        if operand is None or value not in self.names(operand, self.types[value], load):
            self.require(False, f"{operand} does not hold value {value}")

    def address(self, memory: MemoryOperand, address: Address, in_call: bool = False) -> None:
        self.require(memory.address == address, "another address")
        role = address.buffer.role
        if role == "scratch" or (role == "table" and (address.index_id is None or in_call)):
            self.require(memory.base is None, "a base that is not needed")
        else:
            self.expect(memory.base, address.buffer.id)
        if address.index_id is None:
            self.require(memory.index is None, "an index that is not needed")
        else:
            self.expect(memory.index, address.index_id)

    def remember(self, address: Address, kind: Type, load: str, value: int) -> None:
        key = address, kind, load
        self.state[key] = self.state.get(key, _NOTHING) | {value}
        self.cells.setdefault(address.buffer.group, set()).add(key)

    def overwrite(self, address: Address) -> None:
        cells = self.cells.get(address.buffer.group, set())
        for key in [key for key in cells if key[0].may_overlap(address)]:
            self.state.pop(key, None)
            cells.remove(key)

    def moves(self) -> None:
        while self.cursor < len(self.code) and isinstance(move := self.code[self.cursor], Move):
            names = self.names(
                move.source, move.type, move.instruction.asm if move.instruction else ""
            )
            self.state[move.to] = frozenset(v for v in names if self.types[v] == move.type)
            if move.source == Constant(move.type, 0) and not (
                move.instruction or move.type.is_vector
            ):
                self.lose_flags()  # the shortest way to clear a register may overwrite them
            self.cursor += 1

    def fetch(self) -> Action:
        self.moves()
        self.require(self.cursor < len(self.code), "the instructions end early")
        self.cursor += 1
        return self.code[self.cursor - 1]

    def block(self, block: Block) -> None:
        for i, statement in enumerate(block):
            match statement, self.fetch():
                case Loop() as loop, LoopStart() as start if start.loop is loop:
                    self.loop(loop, start)
                case Call() as call, Invoke() as invoke if invoke.call is call:
                    self.call(call, invoke)
                case Node() as node, Deferred() if node.op in PAIRS:
                    twin = block[i + 1]
                    wanted = PAIRS[node.op], node.args, node.imm
                    same = isinstance(twin, Node) and (twin.op, twin.args, twin.imm) == wanted
                    self.require(same, "half of a pair")
                case Node() as node, Compute() as link if link.node is node and node.op in CHAINED:
                    before = (s for s in block[max(i - 1, 0) : i] if isinstance(s, Node))
                    self.link(node, link, frozenset(s.id for s in before if s.op in PAIRS))
                case Node() as node, Compute() as compute if compute.node is node:
                    self.compute(node, compute)
                case Node() as node, Deferred() if node.op in LOADS and node.address:
                    load = self.load_text(node.address, node.type, node.op)
                    self.remember(node.address, node.type, load, node.id)
                case Node(op="const"), Deferred():
                    pass
                case _:
                    self.require(False, "not the kernel's next statement")

    def instruction(self, compute: Compute) -> Instruction:
        """Returns its instruction, which must be the one that the target has for its node."""
        wanted = self.target.instruction_in(compute.node, self.types)
        self.require(compute.instruction == wanted, "another operation")
        return compute.instruction

    def compute(self, node: Node, compute: Compute) -> None:
        instruction, operands = self.instruction(compute), compute.operands
        for i, operand in enumerate(operands):
            allowed = i == instruction.fold or isinstance(operand, Register)
            self.require(allowed, "an operand that must be a register")
            self.require(
                not (instruction.aligned and isinstance(operand, MemoryOperand)),
                "an unaligned operand",
            )
        args = node.args
        if node.op in COMMUTATIVE and args[0] not in self.names(operands[0], node.type):
            args = args[::-1]
        for operand, value in zip(operands, args, strict=True):
            self.expect(operand, value, self.reading(operand, node.type, instruction))
        self.require(not instruction.tied or compute.to == operands[0], "an untied destination")
        if node.address is not None and compute.at is not None:
            self.address(compute.at, node.address)
            self.overwrite(node.address)
            if node.address.size == node.type.size:
                load = self.load_text(node.address, node.type)
                self.remember(node.address, node.type, load, args[0])
        elif node.address is None and compute.to is not None:
            self.state[compute.to] = frozenset({node.id})
            self.lose_flags()
        else:
            self.require(False, "no destination")

    def lose_flags(self) -> None:
        for flag in self.flags:
            self.state.pop(flag, None)

    def set_flags(self, instruction: Instruction, carry: frozenset[int]) -> None:
        """A flag counts as a register that holds a carry."""
        if not instruction.keeps_flags:
            self.lose_flags()
        for flag in map(Register, instruction.sets_flags):
            self.flags.add(flag)
            self.state[flag] = carry

    def link(self, node: Node, link: Compute, extra: frozenset[int]) -> None:
        """Replays an instruction of a carry chain. `extra` names its carry or its high word."""
        instruction, operands, to = self.instruction(link), link.operands, link.to
        if node.op == "no_carry":
            self.set_flags(instruction, frozenset({node.id}))
            return
        words = [arg for arg in node.args if self.types[arg] != CARRY]
        if node.op == "addc" and words[0] not in self.names(operands[0], node.type):
            words.reverse()
        for operand, value in zip(operands, words, strict=True):
            self.expect(operand, value)
        self.require(instruction.immediate or not isinstance(operands[1], Constant), "an immediate")
        if len(words) < len(node.args):
            self.expect(Register(instruction.reads_flag), node.args[2])
        self.require(
            not instruction.pinned or operands[0] == Register(instruction.pinned), "another factor"
        )
        self.require(not instruction.tied or to == operands[0], "an untied destination")
        assert to is not None
        self.state[to] = frozenset({node.id})
        if node.op == "mul_low":
            assert link.second is not None
            self.state[link.second] = extra
        self.set_flags(instruction, extra)

    def call(self, call: Call, invoke: Invoke) -> None:
        registers = map(Register, self.abi.arguments)
        for arg, operand, param in zip(call.args, invoke.operands, call.callee.params, strict=True):
            filled = next(registers)
            if isinstance(arg, int):
                self.expect(operand, arg)
                unchanged = operand == filled
            else:
                self.require(
                    isinstance(param, Buffer) and isinstance(operand, MemoryOperand), "no address"
                )
                assert isinstance(operand, MemoryOperand)
                self.require(operand.index != filled, "an index that its base overwrites")
                self.address(operand, arg, in_call=True)
                unchanged = operand.base == filled and not arg.offset and arg.index_id is None
            if not unchanged:
                self.state.pop(filled, None)
        self.state = {p: names for p, names in self.state.items() if not isinstance(p, Register)}
        for address in call.written:
            self.overwrite(address)
        if call.result is not None:
            self.state[Register(self.abi.result)] = frozenset({call.result})

    def loop(self, loop: Loop, start: LoopStart) -> None:
        outer = frozenset(self.types) - frozenset(_defined_in(loop))
        carried = list(zip(loop.variables, start.places, strict=True))
        self.require(len({start.counter, *start.places}) == 1 + len(carried), "a shared place")
        self.require((start.counter is None) == loop.is_branch, "a counter only for a loop")
        if loop.predicate:
            self.require(isinstance(start.tested, Register), "a condition outside the registers")
        if loop.is_branch:
            self.expect(start.stop, loop.stop)

        def at_trip_start() -> State:
            """Returns what is known of outer values, and the loop's own in their places."""
            state = {
                place: names & outer
                for place, names in self.state.items()
                if not isinstance(place, tuple)
                or place[0].index_id is None
                or place[0].index_id in outer
            }
            state.update(dict.fromkeys(self.flags, _NOTHING))
            if start.counter is not None:
                state[start.counter] = frozenset({loop.counter})
            state.update((place, frozenset({variable.id})) for variable, place in carried)
            return {place: names for place, names in state.items() if names}

        for variable, place in carried:
            self.expect(place, variable.first)
        assumed, top = at_trip_start(), self.cursor
        while True:
            self.resume(assumed)
            self.cursor = top
            if not loop.is_branch:
                self.expect(start.stop, loop.stop)
            self.block(loop.body)
            end = self.fetch()
            self.require(isinstance(end, LoopEnd) and end.start is start, "the loop does not end")
            if not loop.is_branch:
                self.expect(start.counter, loop.counter)
            for variable, place in carried:
                self.expect(place, variable.next)
            found = at_trip_start()
            kept = {
                p: both for p, names in assumed.items() if (both := names & found.get(p, _NOTHING))
            }
            settled, assumed = kept == assumed or loop.is_branch, kept
            if settled:
                break
        self.resume(assumed)

    def resume(self, state: State) -> None:
        self.state, self.cells = dict(state), {}
        for place in state:
            if isinstance(place, tuple):
                self.cells.setdefault(place[0].buffer.group, set()).add(place)


def _defined_in(loop: Loop) -> Iterator[int]:
    yield loop.counter
    yield from (variable.id for variable in loop.variables)
    for statement in loop.body:
        if isinstance(statement, Loop):
            yield from _defined_in(statement)
        elif isinstance(statement, Node):
            yield statement.id
        elif statement.result is not None:
            yield statement.result
