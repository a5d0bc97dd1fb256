"""Shows that two kernels compute the same, for all inputs, by comparing their terms.

Each kernel becomes a graph of terms. Registers, the order of independent operations, spills, dead
code, the order of commuting operands and the bracketing of XORs all vanish from it. The kernels
match if they make the same stores, calls, loops and branches on equal terms. Variables make the
graph cyclic: they start out equal to their first values and are told apart until nothing changes,
which leaves an invariant that holds by induction.

It can fail to see that two kernels are equal. It cannot call unequal ones equal.
"""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..ir import (
    INDEX,
    Address,
    Block,
    Buffer,
    Call,
    Kernel,
    Loop,
    LoopVariable,
    Node,
    Scalar,
    Type,
    walk,
)
from ..ir.operations import CHAINED, COMMUTATIVE
from ..ir.program import written_by

_MOST_ROUNDS = 100
_WITHOUT_CARRY = {"addc": "add", "subb": "sub", "mul_low": "mul"}
_SYMMETRIC = COMMUTATIVE | {"addc", "carry", "mul_high"}


class _Term(NamedTuple):
    label: tuple[Hashable, ...]  # an operation first
    args: tuple[int, ...]
    bits: int  # the value is below 2^bits


class _Write(NamedTuple):
    address: Address  # with a term for its index
    term: int
    value: int | None  # None for what a call or a loop wrote


class _Access(NamedTuple):
    """An access is open if its constant offset does not show it to be within its buffer."""

    where: int  # the term of its address
    size: int
    bodies: tuple[int, ...]  # the loops and branches around it, by the barriers that start them
    barriers: int  # how many came before it

    def covers(self, other: "_Access") -> bool:
        """Tells whether this one was made whenever another at the same address is."""
        return (
            self.size >= other.size
            and self.barriers <= other.barriers
            and self.bodies == other.bodies[: len(self.bodies)]
        )


@dataclass
class _Terms:
    """Holds terms by number, each made once. An operand has a lower number than its user."""

    terms: list[_Term] = field(default_factory=list)
    numbers: dict[_Term, int] = field(default_factory=dict)
    following: dict[int, int] = field(default_factory=dict)

    def make(self, label: tuple[Hashable, ...], args: Iterable[int] = (), bits: int = 0) -> int:
        term = _Term(label, tuple(args), bits)
        if term not in self.numbers:
            self.numbers[term] = len(self.terms)
            self.terms.append(term)
        return self.numbers[term]

    def constant(self, value: int) -> int:
        return self.make(("const", value), (), value.bit_length())

    def cut(self, number: int, bits: int) -> int:
        """Returns the low bits of a term. Those of a load are a shorter load."""
        term = self.terms[number]
        if term.bits <= bits:
            return number
        if term.label[0] == "const" and isinstance(term.label[1], int):
            return self.constant(term.label[1] % (1 << bits))
        if term.label[0] == "cut":
            return self.cut(term.args[0], bits)
        if term.label[0] == "load" and term.label[-1] == "untouched":
            return self.make(term.label, term.args, bits)
        return self.make(("cut",), [number], bits)


class _Walker:
    """Turns one kernel into terms, and lists its effects.

    A second walk is given the `steady` variables, which the first showed never to change. It also
    keeps the index of a loop's store if that is the same on every trip.
    """

    def __init__(self, graph: _Terms, kernel: Kernel, steady: Collection[int] | None) -> None:
        self.graph, self.kernel, self.steady = graph, kernel, steady
        self.variables: dict[int, int] = {}
        scalars = (param for param in kernel.params if isinstance(param, Scalar))
        self.values = {param.id: graph.make(("argument", param.name), (), 64) for param in scalars}
        self.log: dict[str, list[_Write]] = {}
        self.effects: list[int] = []
        self.scratch_stores: list[int] = []  # since the last call or loop; dead if nothing follows
        self.barriers = 0
        self.bodies: tuple[int, ...] = ()
        self.open_accesses: list[_Access] = []
        self.block(kernel.body)
        if kernel.result is not None:
            self.effects.append(
                graph.make(("return",), [graph.cut(self.values[kernel.result], 32)])
            )

    def place(self, address: Address) -> Address:
        """Gives an address the term of its index. A constant within the buffer joins the offset."""
        if address.index_id is None:
            return address
        index, room = self.values[address.index_id], address.buffer.size
        match self.graph.terms[index].label:
            case "const", int(value) if room and 0 <= address.offset + value <= room - address.size:
                return address._replace(index_id=None, offset=address.offset + value)
        return address._replace(index_id=index)

    def where(self, address: Address) -> int:
        index = () if address.index_id is None else (address.index_id,)
        return self.graph.make(("address", address.buffer.name, address.offset), index)

    def barrier(self, written: Iterable[Address]) -> int:
        """Starts the next stretch of straight-line code, after something that wrote there."""
        self.effects += self.scratch_stores
        self.scratch_stores = []
        self.barriers += 1
        term = self.graph.make(("barrier", self.barriers))
        for address in dict.fromkeys(written):
            self.log.setdefault(address.buffer.group, []).append(_Write(address, term, None))
        return term

    def earlier(self, address: Address) -> list[_Write]:
        """Lists the writes that may show through at an address, latest first."""
        found = []
        for write in reversed(self.log.get(address.buffer.group, ())):
            if write.address.may_overlap(address):
                found.append(write)
                if write.value is None or write.address == address:
                    break
        return found

    def block(self, block: Block) -> None:
        for statement in block:
            if isinstance(statement, Loop):
                self.loop(statement)
            elif isinstance(statement, Call):
                self.call(statement)
            elif statement.address is not None:
                self.access(statement, self.place(statement.address))
            else:
                self.values[statement.id] = self.operation(statement)

    def call(self, call: Call) -> None:
        args = [
            self.values[a] if isinstance(a, int) else self.where(self.place(a)) for a in call.args
        ]
        when = self.barrier(address._replace(index_id=None) for address in call.written)
        self.effects.append(self.graph.make(("call", call.callee.name), [when, *args]))
        if call.result is not None:
            self.values[call.result] = self.graph.make(("result",), [self.effects[-1]], 64)

    def changing(self, loop: Loop) -> list[LoopVariable]:
        steady = self.steady or ()
        return [v for v in loop.variables if v.next not in (v.id, v.first) and v.id not in steady]

    def written_in(self, loop: Loop) -> list[Address]:
        """Lists what a loop may write. An index that may change stands for the whole buffer."""
        for statement in walk((loop,)) if self.steady is not None else ():
            if isinstance(statement, Loop):
                for variable in set(statement.variables) - set(self.changing(statement)):
                    if variable.first in self.values:
                        self.values[variable.id] = self.values[variable.first]
            elif (
                isinstance(statement, Node)
                and statement.address is None
                and all(arg in self.values for arg in statement.args)
            ):
                self.values[statement.id] = self.operation(statement)
        return [
            self.place(address)
            if address.index_id is None
            or (self.steady is not None and address.index_id in self.values)
            else address._replace(index_id=None, size=0)
            for address in written_by(loop.body)
        ]

    def loop(self, loop: Loop) -> None:
        graph, written, changing = self.graph, self.written_in(loop), self.changing(loop)
        start = self.barrier(written)
        self.effects.append(graph.make(("loop", loop.stride), [start, self.values[loop.stop]]))
        self.values[loop.counter] = graph.make(("counter",), [start], 64)
        self.values.update({v.id: self.values[v.first] for v in loop.variables})
        for v in changing:
            term = graph.make(("variable", id(self), v.id), [start, self.values[v.id]], v.type.bits)
            self.values[v.id] = self.variables[v.id] = term
        if loop.predicate:
            kind = "if" if loop.is_branch else "while"
            self.effects.append(
                graph.make((kind, loop.predicate), [start, self.values[loop.tested]])
            )
        self.bodies += (self.barriers,)
        self.block(loop.body)
        self.bodies = self.bodies[:-1]
        graph.following.update((self.variables[v.id], self.values[v.next]) for v in changing)
        self.effects.append(graph.make(("end",), [self.barrier(written)]))

    def access(self, node: Node, address: Address) -> None:
        graph, bits, before = self.graph, 8 * address.size, self.earlier(address)
        history = graph.make(("set",), sorted({write.term for write in before}))
        if address.index_id is not None or address.buffer.size is None:
            access = _Access(self.where(address), address.size, self.bodies, self.barriers)
            self.open_accesses.append(access)
        if node.op == "store":
            value = graph.cut(self.values[node.args[0]], bits)
            if before and (before[0].address, before[0].value) == (address, value):
                return  # it is there already
            term = graph.make(("store", self.barriers, bits), [self.where(address), value, history])
            self.log.setdefault(address.buffer.group, []).append(_Write(address, term, value))
            is_scratch = address.buffer.role == "scratch"
            (self.scratch_stores if is_scratch else self.effects).append(term)
            return
        latest = before[0] if before else None
        if latest and latest.value is not None and _starts_with(latest.address, address):
            value = graph.cut(latest.value, bits)
        else:
            label = "load", "written" if any(w.value is not None for w in before) else "untouched"
            value = graph.make(label, [self.where(address), history], bits)
        if node.op == "load_splat":
            value = graph.make(("splat", bits), [value], node.type.bits)
        self.values[node.id] = value

    def operation(self, node: Node) -> int:
        graph, kind = self.graph, node.type
        args = [self.values[arg] for arg in node.args]
        if node.op == "const":
            return graph.constant(node.imm[0])
        if node.op in ("resize", "declassify"):
            return graph.cut(args[0], kind.bits)
        if node.op in CHAINED:
            return self.link(node.op, args)
        if node.op == "splat":
            return graph.make(("splat", *node.imm), [graph.cut(args[0], node.imm[0])], kind.bits)
        picks = node.imm if node.op == "shuffle" else _as_shuffle(node)
        if picks is None:
            return graph.make((node.op, *node.imm), args, kind.bits)
        sources = list(dict.fromkeys(args[pick // kind.size] for pick in picks if pick >= 0))
        renumbered = (
            sources.index(args[pick // kind.size]) * kind.size + pick % kind.size
            if pick >= 0
            else -1
            for pick in picks
        )
        return graph.make(("shuffle", *renumbered), sources, kind.bits)

    def link(self, op: str, args: list[int]) -> int:
        """Which flag holds a carry does not matter, and a carry of zero is as good as none."""
        zero = self.graph.constant(0)
        if op == "no_carry":
            return zero
        if op != "if_carry" and args[2:] == [zero]:
            args.pop()
        label = (_WITHOUT_CARRY[op], 64) if op in _WITHOUT_CARRY and len(args) == 2 else (op,)
        return self.graph.make(label, args, 64)


def _starts_with(whole: Address, part: Address) -> bool:
    return whole._replace(size=0) == part._replace(size=0) and part.size <= whole.size


def _as_shuffle(node: Node) -> tuple[int, ...] | None:
    """A shift by whole bytes is the same instruction as a shuffle, so it gets the same term."""
    if node.op not in ("shl", "shr") or node.imm[1] % 8:
        return None
    lane, distance = node.imm[0] // 8, node.imm[1] // 8 * (1 if node.op == "shr" else -1)
    return tuple(
        i + distance if 0 <= i % lane + distance < lane else -1 for i in range(node.type.size)
    )


def _classes(graph: _Terms, previous: list[int] | None) -> list[int]:
    """Gives each term a class, from those that the variables' next values had a round ago."""
    names: dict[Hashable, int] = {}
    sums: dict[int, frozenset[int]] = {}  # the classes that are sums, as sets of other classes
    classes: list[int] = []
    for number, (label, args, bits) in enumerate(graph.terms):
        operands = [classes[arg] for arg in args]
        key: Hashable
        if label[0] == "xor" or label == ("const", 0):
            terms: frozenset[int] = frozenset()
            for operand in operands:
                terms ^= sums.get(operand, frozenset({operand}))
            if len(terms) == 1:
                classes.append(min(terms))
                continue
            sums[names.setdefault(terms, len(names))] = key = terms
        elif label[0] == "variable":
            following = previous[graph.following[number]] if previous else None
            if previous is None or following == previous[args[1]] == previous[number]:
                classes.append(operands[1])
                continue
            key = "variable", *operands, previous[number], following
        elif label[0] == "set":
            key = "set", frozenset(operands)
        else:
            key = label, bits, *(sorted(operands) if label[0] in _SYMMETRIC else operands)
        classes.append(names.setdefault(key, len(names)))
    return classes


def _settled_classes(graph: _Terms) -> list[int] | None:
    """Tells variables apart until nothing changes. Returns None if that takes too long."""
    previous, classes = None, _classes(graph, None)
    for _ in range(_MOST_ROUNDS):
        if classes == previous or not graph.following:
            return classes
        previous, classes = classes, _classes(graph, classes)
    return None


def _signature(kernel: Kernel) -> list[tuple[str, Type | str]]:
    return [(p.name, p.group if isinstance(p, Buffer) else p.type) for p in kernel.params]


def _accesses_within(part: _Walker, whole: _Walker, classes: list[int]) -> bool:
    made: dict[int, list[_Access]] = {}
    for access in whole.open_accesses:
        made.setdefault(classes[access.where], []).append(access)
    return all(
        any(other.covers(access) for other in made.get(classes[access.where], ()))
        for access in part.open_accesses
    )


def equivalent(a: Kernel, b: Kernel, addresses: bool = False, public: Collection[int] = ()) -> bool:
    """Tells whether two kernels were shown equal. Callees and tables are compared by name.

    With `addresses`, b may use an index, or a buffer of open size, only where and when a does, even
    in dead code. Each of b's values in `public` must equal an index value of a.
    """
    types = a.types()
    steady: list[set[int] | None] = [None, None]
    for _ in range(2):
        graph = _Terms()
        first, second = _Walker(graph, a, steady[0]), _Walker(graph, b, steady[1])
        classes = _settled_classes(graph)
        if classes is None or _signature(a) != _signature(b):
            return False
        indices = [term for value, term in first.values.items() if types[value] is INDEX]
        inclusions = [
            (first.effects, second.effects),
            (second.effects, first.effects),
            ([term for value, term in second.values.items() if value in public], indices),
        ]
        if all(
            {classes[t] for t in part} <= {classes[t] for t in whole} for part, whole in inclusions
        ) and (not addresses or _accesses_within(second, first, classes)):
            return True
        steady = [
            {
                v
                for v, term in walker.variables.items()
                if classes[term] == classes[graph.terms[term].args[1]]
            }
            for walker in (first, second)
        ]
    return False
