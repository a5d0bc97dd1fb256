"""Builds a kernel from ordinary Python. It records what it is told; the passes improve it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple, Self

from .check import check
from .layout import Layout, Workspace
from .program import (
    INDEX,
    W64,
    Address,
    Buffer,
    Call,
    Contract,
    Kernel,
    Loop,
    LoopVariable,
    Node,
    Role,
    Scalar,
    Statement,
    Table,
    Type,
    unique,
)
from .values import Condition, Index, Pointer, Value

MAX_PARAMS = 6  # all arguments travel in registers
_MOST_TRIPS = 2**31 - 1  # a constant bound must fit a C int
SCRATCH_ALIGNMENT = 32  # the least, on any target
_ID = attrgetter("id")


@dataclass
class Carried:
    """This holds the variables of a loop or branch. Its body assigns to `values`."""

    values: list[Value]

    def index(self, place: int = 0) -> Index:
        """Returns the present value of a public variable."""
        return Index.of(self.values[place])

    def __setitem__(self, place: int, value: Value | Index | int) -> None:
        """Assigns to one variable. An int is public."""
        self.values = list(self.values)
        self.values[place] = self.values[place].builder.as_value(value)


class _Alternative(NamedTuple):
    """This says what an `otherwise` does, if it comes when `block` has `length` statements."""

    block: list[Statement]
    length: int
    condition: Condition
    carried: Carried
    likelihood: float | None


class Builder:
    """A builder makes one kernel. Declare the arguments in their order, compute, then `finish`.

    Keyword arguments become the headings of the file's head: `layout=`, `method=`.
    """

    def __init__(self, name: str, computes: str | Contract, **notes: str) -> None:
        self.name = name
        self.computes = computes if isinstance(computes, str) else computes.sentence
        self.contract = None if isinstance(computes, str) else computes
        self.notes = [(heading.capitalize(), text) for heading, text in notes.items()]
        self.params: list[Buffer | Scalar] = []
        self.locals: list[Buffer] = []
        self.leaks: list[str] = []
        self.current_step = ""
        self.next_id = 0
        self._block: list[Statement] = []
        self._alternative: _Alternative | None = None

    def promising(self, contract: Contract) -> Self:
        """Gives the kernel a contract that is known only once its code has been built."""
        self.computes, self.contract = contract.sentence, contract
        return self

    def _fresh(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def pointer(self, buffer: Buffer) -> Pointer:
        return Pointer(buffer, Index(self, ()))

    def _buffer(self, name: str, role: Role, size: int | None, alias: Pointer | None) -> Pointer:
        buffer = Buffer(self._fresh(), name, role, size, alias.buffer.group if alias else name)
        (self.locals if role == "scratch" else self.params).append(buffer)
        return self.pointer(buffer)

    def input(self, name: str, size: int | None, alias: Pointer | None = None) -> Pointer:
        """`alias` is a buffer that the caller may pass here too: read before overwriting it."""
        return self._buffer(name, "in", size, alias)

    def indexes(self, name: str) -> Pointer:
        """Declares an input of public numbers, for `load_index`. Only a driver can provide one."""
        buffer = Buffer(self._fresh(), name, "in", None, name, has_indexes=True)
        self.params.append(buffer)
        return self.pointer(buffer)

    def output(self, name: str, size: int | None, alias: Pointer | None = None) -> Pointer:
        return self._buffer(name, "out", size, alias)

    def inout(self, name: str, size: int | None, alias: Pointer | None = None) -> Pointer:
        return self._buffer(name, "inout", size, alias)

    def scratch(self, name: str, size: int) -> Pointer:
        """Declares stack space, which is aligned for any access and wiped on return."""
        return self._buffer(name, "scratch", size, None)

    def shared_scratch(self, name: str, size: int) -> Pointer:
        """Returns the same buffer each time, to serve all of a kernel's calls."""
        found = [buffer for buffer in self.locals if buffer.name == name]
        return self.pointer(found[0]) if found else self.scratch(name, size)

    def workspace(self, name: str, layout: Layout) -> Workspace:
        """Declares an argument with named parts, which the kernel reads and writes."""
        return Workspace(self.inout(name, layout.size), layout)

    def table(self, table: Table) -> Pointer:
        for buffer in self.locals:
            if buffer.table == table:
                return self.pointer(buffer)
        buffer = Buffer(self._fresh(), table.name, "table", len(table.data), table.name, table)
        self.locals.append(buffer)
        return self.pointer(buffer)

    def _scalar(self, name: str, kind: Type) -> Value:
        self.params.append(Scalar(self._fresh(), name, kind))
        return Value(self, self.params[-1].id, kind)

    def count(self, name: str) -> Index:
        """Declares a public size_t argument."""
        return Index.of(self._scalar(name, INDEX))

    def word(self, name: str) -> Value:
        """Declares a secret uint64_t argument."""
        return self._scalar(name, W64)

    def emit(
        self,
        op: str,
        kind: Type,
        args: Sequence[Value] = (),
        imm: tuple[int, ...] = (),
        address: Address | None = None,
    ) -> Value:
        number = self.next_id
        self.next_id += 1
        ids = tuple(map(_ID, args))
        # The hottest line of the generator: Node(...) would add a call in Python.
        self._block.append(
            tuple.__new__(Node, (number, op, kind, ids, imm, address, self.current_step))
        )
        return Value(self, number, kind)

    def const(self, kind: Type, value: int) -> Value:
        return self.emit("const", kind, imm=(value & kind.ones,))

    def index(self, value: Index | int) -> Index:
        return Index(self, ()) + value

    def as_value(self, value: Value | Index | int) -> Value:
        """Returns a value as it is, and an Index or an int as a public value."""
        return value if isinstance(value, Value) else self.index(value).value()

    def variables(self, *firsts: Value | Index | int) -> Carried:
        """Returns variables for loops and branches. An Index or an int starts a public one."""
        return Carried([self.as_value(first) for first in firsts])

    def declassify(self, value: Value, reason: str) -> Index:
        """Makes a data word public. The reason lands in the manifest."""
        if reason not in self.leaks:
            self.leaks.append(reason)
        return Index.of(self.emit("declassify", INDEX, (value.resize(W64),)))

    def xor_all(self, values: Iterable[Value], kind: Type | None = None) -> Value:
        """Returns the sum, taken as the values come. With `kind`, an empty sum is its zero."""
        total = None
        for value in values:
            total = value if total is None else total ^ value
        if total is not None:
            return total
        if kind is None:
            raise ValueError("an empty sum needs a type")
        return self.const(kind, 0)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Names a part of the derivation. The name becomes a comment in the output."""
        outer, self.current_step = self.current_step, name
        yield
        self.current_step = outer

    @property
    def position(self) -> int:
        """The number of statements in the present block, for `interleave`."""
        return len(self._block)

    def interleave(self, first: int, second: int) -> None:
        """Spreads the nodes between two positions among all later ones, as their operands allow.

        That lets a long chain run beside other work, farther than the scheduler would move it.
        The later nodes may not touch memory, and neither part may have a carry.
        """
        early, late = (self._block[part] for part in (slice(first, second), slice(second, None)))
        nodes = [node for node in (*early, *late) if isinstance(node, Node)]
        if len(nodes) < len(early) + len(late) or any(n.address for n in nodes[len(early) :]):
            raise ValueError("only straight code can be interleaved, and no later access")
        places = {node.id: i for i, node in enumerate(nodes[: len(early)])}
        merged, taken = list[Node](), 0
        for i, node in enumerate(nodes[len(early) :], 1):
            due = max(
                [i * len(early) // len(late), taken, *(places.get(a, -1) + 1 for a in node.args)]
            )
            merged += [*nodes[taken:due], node]
            taken = due
        if merged:
            self._block[first:] = [node._replace(step=self.current_step) for node in merged]

    def loop(
        self,
        stop: Index | int,
        carried: Carried | None = None,
        stride: int = 1,
        expected: float | None = None,
    ) -> Iterator[Index]:
        """`for i in k.loop(n)` builds its body once, as a loop over range(0, stop, stride).

        Values made in the body leave it only through memory or `carried`. `expected` is the mean
        number of trips, for the cost model, which uses it where it cannot work out `stop`.
        """
        stop = self.index(stop)
        if not stop.terms and stop.constant <= stride:
            if stop.constant > 0:
                yield self.index(0)
            return
        shape = Loop(0, stop.value().id, stride, (), (), expected=expected)
        yield from self.nested(shape, carried or Carried([]))

    def loop_while(
        self,
        condition: Callable[[], Condition],
        most: Index | int,
        carried: Carried | None = None,
        expected: float | None = None,
    ) -> Iterator[Index]:
        """Builds a loop over range(most) that ends before the first trip where `condition` fails.

        `condition` is called twice: before the loop, and after the body has assigned to `carried`.
        """
        if isinstance(most, int) and not 0 <= most <= _MOST_TRIPS:
            raise ValueError(f"a constant bound on trips must be from 0 to {_MOST_TRIPS}")
        carried, first = carried or Carried([]), _as_condition(condition())
        shape = Loop(0, self.as_value(most).id, 1, (), (), "", first.predicate, expected=expected)
        variables = Carried([first.index.value(), *carried.values])
        for counter in self.nested(shape, variables):
            carried.values = variables.values[1:]
            yield counter
            again = condition()
            if again.predicate is not first.predicate:
                raise ValueError("a loop's condition must make the same comparison each time")
            variables.values = [again.index.value(), *carried.values]
        carried.values = variables.values[1:]

    @contextmanager
    def when(
        self, condition: Condition, carried: Carried | None = None, likelihood: float | None = None
    ) -> Iterator[None]:
        """`with k.when(i < n):` builds a body that runs only if the public condition holds.

        Values made in the body leave it only through memory or `carried`. `likelihood` is how
        often the condition holds, from 0 to 1, for the cost model.
        """
        condition, carried = _as_condition(condition), carried or Carried([])
        if condition.index.terms:  # computed once, for `otherwise` too
            condition = Condition(Index.of(condition.index.value()), condition.predicate)
        yield from self._branch(condition, carried, likelihood)
        rest = None if likelihood is None else 1 - likelihood
        self._alternative = _Alternative(self._block, len(self._block), ~condition, carried, rest)

    @contextmanager
    def otherwise(self) -> Iterator[None]:
        """Builds a body that runs if that of the `when` just before did not, with its variables."""
        last = self._alternative
        if last is None or last.block is not self._block or last.length != len(self._block):
            raise ValueError("`otherwise` must come right after a `when`")
        yield from self._branch(last.condition, last.carried, last.likelihood)
        self._alternative = None

    def _branch(
        self, condition: Condition, carried: Carried, likelihood: float | None
    ) -> Iterator[None]:
        """Yields once. If the condition is a constant, the body is kept bare or thrown away."""
        self._alternative = None
        index, predicate = condition.index, condition.predicate
        if index.terms:
            shape = Loop(0, index.value().id, 1, (), (), "", predicate, True, likelihood)
            for _ in self.nested(shape, carried):
                yield
        elif predicate.holds(index.constant):
            yield
        else:
            outer, before, self._block = self._block, list(carried.values), []
            yield
            self._block, carried.values = outer, before

    def nested(self, shape: Loop, carried: Carried) -> Iterator[Index]:
        """Builds a loop or branch like `shape`, with a counter, variables and body of its own."""
        counter, firsts = self._fresh(), list(carried.values)
        values = [Value(self, self._fresh(), first.type) for first in firsts]
        carried.values = list(values)
        outer, step, self._block = self._block, self.current_step, []
        yield Index.of(Value(self, counter, INDEX))
        variables = tuple(
            LoopVariable(value.id, value.type, first.id, following.id)
            for value, first, following in zip(values, firsts, carried.values, strict=True)
        )
        body = tuple(self._block)
        outer.append(shape._replace(counter=counter, variables=variables, body=body, step=step))
        self._block, carried.values = outer, values

    def pieces(self, size: int, word: Type) -> Iterator[tuple[Index, int]]:
        """Yields offsets and lengths for `size` bytes: a loop over whole words, then the rest."""
        whole = size - size % word.size
        for at in self.loop(whole, stride=word.size):
            yield at, word.size
        if size > whole:
            yield self.index(whole), size - whole

    def clear(self, at: Pointer, size: int, word: Type) -> None:
        """Stores `size` zero bytes."""
        for offset, length in self.pieces(size, word):
            (at + offset).store(self.const(word, 0), length)

    def call(self, callee: Kernel, *args: Pointer | Index | Value | int) -> None:
        """A call clobbers every register, so give the callee some hundreds of operations."""
        self._block.append(Call(callee, self._arguments(callee, args), self.current_step))

    def call_value(self, callee: Kernel, *args: Pointer | Index | Value | int) -> Value:
        """Calls a kernel, and returns its result: the low 32 bits, extended with their sign."""
        passed, result = self._arguments(callee, args), self._fresh()
        value = Value(self, result, callee.result_type)
        self._block.append(Call(callee, passed, self.current_step, result))
        return value

    def call_index(self, callee: Kernel, *args: Pointer | Index | Value | int) -> Index:
        """Calls a kernel that was finished with an Index, and returns that."""
        return Index.of(self.call_value(callee, *args))

    def _arguments(
        self, callee: Kernel, args: Sequence[Pointer | Index | Value | int]
    ) -> tuple[Address | int, ...]:
        passed: list[Address | int] = []
        for param, arg in zip(callee.params, args, strict=True):
            if isinstance(param, Buffer) and isinstance(arg, Pointer):
                if param.role != "in" and arg.buffer.role in ("in", "table"):
                    raise TypeError(f"{callee.name} writes {arg.buffer.name}, which is read-only")
                passed.append(arg.address())
            elif isinstance(param, Scalar) and isinstance(arg, Index | int):
                value = self.index(arg).value()
                passed.append(value.id if param.type == INDEX else value.resize(W64).id)
            elif isinstance(param, Scalar) and isinstance(arg, Value) and arg.type == param.type:
                passed.append(arg.id)
            else:
                raise TypeError(f"{callee.name}: wrong kind of argument for {param.name}")
        return tuple(passed)

    def finish(self, result: Value | Index | None = None) -> Kernel:
        """Returns the kernel, or raises KernelError if it breaks a rule of the IR.

        The result leaves as a C int. A Value is data to a caller. An Index is public, and must fit.
        """
        return check(self._unchecked(result))

    def _unchecked(self, result: Value | Index | None) -> Kernel:
        if len(self.params) > MAX_PARAMS:
            raise ValueError(f"{self.name} has more than {MAX_PARAMS} arguments")
        returned = None
        if result is not None:
            returned = (result.value() if isinstance(result, Index) else result.resize(W64)).id
        kernel = Kernel(
            self.name,
            self.computes,
            tuple(self.params),
            tuple(self.locals),
            tuple(self._block),
            returned,
            tuple(self.notes),
            tuple(self.leaks),
            self.contract,
        )
        return unique(kernel)


def _as_condition(condition: object) -> Condition:
    if not isinstance(condition, Condition):
        raise TypeError("a condition compares indexes, by <, <=, >, >=, `equals` or `differs`")
    return condition
