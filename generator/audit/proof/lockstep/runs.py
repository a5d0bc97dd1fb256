"""Runs a kernel on one path, from each start or end of a trip to the next."""

from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from ....interface import PlainDriver
from ....ir import INDEX, Address, Block, Buffer, Call, Loop, Node, Predicate
from ....ir.operations import evaluate
from ....ir.program import as_c_int, as_signed
from ..claims import Claim, ContractError, Sample, Subject
from ..executor import Program, UnprovedError
from ..indices import LONGEST
from .arrays import Cursor, ItemArray, Items, anything
from .paths import Number, PathEndedError, Paths, Unknown

Values = dict[int, Any]


class _Loaded(NamedTuple):
    """A value that is `size` bytes of whole items, each of `item_size`. It can only be stored."""

    items: Items
    size: int
    item_size: int


class _Head(NamedTuple):
    """The kernel has come to this loop, or with `is_end` through a trip of it."""

    loop: Loop
    values: Values
    is_end: bool


_Running = Generator[_Head, bool, Any]  # it is told whether to make a trip, or to pass the loop


class Lockstep:
    """A claim declares arrays, calls `start`, and then runs its algorithm with `loop` and `finish`.

    `words` are what the algorithm wants in the variables of the next loop that are no indexes.
    A rule stands for a proved kernel, by the type of its contract and its operation, if it has one.
    The algorithm runs ahead: the kernel follows it when a loop starts, or a trip or the whole ends.
    """

    def __init__(self, program: Program, paths: Paths, subject: Subject) -> None:
        self.program, self.paths, self._subject = program, paths, subject
        self.rules: dict[object, Callable[..., Number | None]] = {}
        self.locals: dict[str, ItemArray] = {}  # for scratch, by its name
        self.tables: dict[str, Callable[[bytes], ItemArray]] = {}  # each checks the data it gets
        self.call: Any = None  # the contract and the kernel of the call that is under way
        self.words: Sequence[Number] = ()
        self._counts: dict[str, Unknown] = {}
        self._arrays: list[ItemArray] = []
        self._is_inside: Any = None  # whether the kernel goes on with a trip of its present loop
        self._result: Any = None

    def require(self, holds: bool, otherwise: str) -> None:
        if not holds:
            raise UnprovedError(otherwise)

    # What a claim calls.

    def count(self, name: str, few: int = 0) -> Unknown:
        """Returns any count that the driver passes on. Those below `few` get paths of their own."""
        driver = plain_driver(self._subject)
        most, unit = dict(driver.limits).get(name, LONGEST), dict(driver.multiples).get(name, 1)
        count = self.paths.between(int(name in driver.idle), most // unit) * unit
        known = (self.paths.number(i) for i in range(few) if count.equals(i))
        self._counts[name] = next(known, count)
        return self._counts[name]

    def size(self, formula: str) -> Unknown:
        """Evaluates a formula of the driver, which is the regeneration's and not the folder's."""
        return self.paths.number(eval(formula, {"__builtins__": {}}, self._counts))

    def work(self, *arrays: ItemArray) -> Cursor:
        """Returns the driver's work space, once these are shown to fit in it."""
        driver = plain_driver(self._subject)
        size, needed = self.size(driver.work), sum(array.extent for array in arrays)
        fits = self.paths.shows(size - needed, 0 if driver.allocates else driver.stack - size)
        self.require(fits, "its driver gives it too little work space")
        return Cursor(arrays)

    def start(self, **args: ItemArray | Cursor | Unknown) -> None:
        """Takes the arguments by name, as the driver passes them."""
        model = self._subject.model
        is_named = [param.name for param in model.params] == list(args)
        self.require(is_named, "it does not take the arguments of its contract")
        passed = [Cursor([arg]) if isinstance(arg, ItemArray) else arg for arg in args.values()]
        self._arrays = [one for arg in passed if isinstance(arg, Cursor) for one in arg.arrays]
        self._arrays += self.locals.values()
        self._running = self._kernel(model.name, passed)

    def loop(self, trips: Number, state: Callable[[Unknown], object]) -> Iterator[Unknown]:
        """Yields the number of any trip on one path, and passes the loop on another.

        `state` must set `words`, and each `wanted` that the loop changes, to what the algorithm has
        after so many trips. The kernel makes its trip when the caller's body has ended.
        """
        head = self._resume()
        if head is None or head.is_end or head.loop.predicate:
            raise UnprovedError("it lacks a loop of the algorithm")
        loop, values, count = head.loop, head.values, self.paths.number(trips)
        stop = self._signed(values[loop.stop])
        spare = count * loop.stride - stop
        is_right = self.paths.shows(stop, spare, loop.stride - 1 - spare)
        self.require(is_right, "a loop does not make the trips of the algorithm")
        steps = {v.id: self._step(loop, v.id, v.next, values) for v in loop.variables}
        words = [variable for variable in loop.variables if steps[variable.id] is None]
        self._compare([values[variable.first] for variable in words])
        is_inside = self.paths.choose()
        trip = self.paths.between(0, count - 1) if is_inside else count
        self.words, before = (), {array: array.wanted for array in self._arrays}
        state(trip)
        kept = [array for array in self._arrays if before[array] is array.wanted is not anything]
        for array in self._arrays:
            array.found = array.wanted
        values[loop.counter] = trip * loop.stride
        given = map(self.paths.number, self.words)
        values.update(zip((variable.id for variable in words), given, strict=True))
        for variable in loop.variables:
            if (step := steps[variable.id]) is not None:
                first = values[variable.first]
                values[variable.id] = trip * step + first if isinstance(first, Unknown) else None
        self._is_inside = is_inside
        if is_inside:
            self.words = ()
            yield trip
            assert all(array.wanted is before[array] for array in kept), "`state` lacks an array"
            self.require(self._resume() == (loop, values, True), "it has a loop of its own")
            self._compare([values[variable.next] for variable in words])
            raise PathEndedError
        self.words = ()

    def fill(self, trips: Number, state: Callable[[Unknown], object]) -> None:
        """Takes a loop with none inside, whose `state` is a formula in the number of trips."""
        state(self.paths.number(0))
        for trip in self.loop(trips, state):
            state(trip + 1)

    def finish(self, result: Number | None) -> None:
        """With None, nothing is shown of the kernel's result."""
        self.require(self._resume() is None, "it has a loop of its own")
        self.words = [] if result is None else [result]
        self._compare([] if result is None else [self._result])

    def _compare(self, words: Sequence[object]) -> None:
        is_same = len(words) == len(self.words) and all(
            isinstance(found, Unknown) and self.paths.same(found, wanted)
            for found, wanted in zip(words, self.words, strict=True)
        )
        self.require(is_same, "a variable or the result is not found to be the algorithm's")
        for array in self._arrays:
            array.compare()

    # The kernel.

    def _resume(self) -> _Head | None:
        try:
            return self._running.send(self._is_inside)
        except StopIteration as end:
            self._result = end.value
            return None

    def _kernel(self, name: str, args: Sequence[Any]) -> _Running:
        kernel = self.program.kernel(name)
        values: Values = {param.id: arg for param, arg in zip(kernel.params, args, strict=True)}
        values.update({buffer.id: Cursor([self._local(buffer)]) for buffer in kernel.locals})
        yield from self._block(kernel.body, values)
        result = None if kernel.result is None else values[kernel.result]
        if isinstance(result, Unknown) and result.constant is not None:
            return self.paths.number(as_c_int(result.constant))
        fits = isinstance(result, Unknown) and self.paths.shows(result + 2**31, 2**31 - 1 - result)
        return result if fits else None

    def _local(self, buffer: Buffer) -> ItemArray:
        """A table that the claim does not know may hold multiples of a number, in 8 bytes each."""
        if buffer.table and buffer.name in self.tables:
            return self.tables[buffer.name](buffer.table.data).constant()
        if buffer.table:
            data = buffer.table.data
            step, count = int.from_bytes(data[8:16], "little"), len(data) // 8
            multiples = b"".join((i * step % 2**64).to_bytes(8, "little") for i in range(count))
            self.require(data == multiples, f"the algorithm has nothing like {buffer.name}")
            return ItemArray(self.paths, buffer.name, 8, count, lambda _, i: i * step).constant()
        array = self.locals.pop(buffer.name, None)
        if array is None or array.extent.constant != buffer.size:
            raise UnprovedError(f"the algorithm has nothing like {buffer.name}")
        return array

    def _block(self, block: Block, values: Values) -> _Running:
        for statement in block:
            if isinstance(statement, Call):
                result = yield from self._call(statement, values)
                if statement.result is not None:
                    values[statement.result] = result
            elif isinstance(statement, Node):
                values[statement.id] = self._node(statement, values)
            elif statement.is_branch:
                yield from self._branch(statement, values)
            elif (yield _Head(statement, values, False)):
                yield from self._block(statement.body, values)
                yield _Head(statement, values, True)

    def _branch(self, branch: Loop, values: Values) -> _Running:
        values.update({variable.id: values[variable.first] for variable in branch.variables})
        tested, predicate = self._signed(values[branch.stop]), branch.predicate
        if predicate in (Predicate.ZERO, Predicate.NONZERO):
            is_taken = tested.equals(0) == (predicate is Predicate.ZERO)
        else:
            is_taken = (tested < 0) == (predicate is Predicate.NEGATIVE)
        if is_taken:
            yield from self._block(branch.body, values)
            values.update({variable.id: values[variable.next] for variable in branch.variables})

    def _step(self, loop: Loop, variable: int, following: int, values: Values) -> Number | None:
        """Returns what each trip adds to an index, if that was known before the loop."""
        nodes = {node.id: node for node in loop.body if isinstance(node, Node)}
        node = nodes.get(following)
        if node is None or (node.op, node.type, node.imm) != ("add", INDEX, (64,)):
            return None
        first, step = node.args
        if first != variable or step == loop.counter:
            return None
        if step in nodes:
            return as_signed(nodes[step].imm[0]) if nodes[step].op == "const" else None
        found = values.get(step)  # a loop is met once on a path, so its own values are not there
        return found if isinstance(found, Unknown) else None

    def _call(self, call: Call, values: Values) -> _Running:
        args = [values[a] if isinstance(a, int) else self._pointer(a, values) for a in call.args]
        contract = self.program.lemma(call.callee.name)
        if contract is None:
            return (yield from self._kernel(call.callee.name, args))
        rule = self.rules.get((type(contract), getattr(contract, "operation", None)))
        if rule is None or not all(isinstance(arg, Cursor | Unknown) for arg in args):
            raise UnprovedError(f"the algorithm has nothing like its call of {call.callee.name}")
        self.call = contract, self.program.kernel(call.callee.name)
        result = rule(*args)
        return None if result is None else self.paths.number(result)

    def _pointer(self, address: Address, values: Values) -> Cursor:
        via = 0 if address.index_id is None else values[address.index_id]
        self.require(isinstance(via, Number), "an address is not known")
        pointer: Cursor = values[address.buffer.id]
        return pointer.moved(via + address.offset)

    def _node(self, node: Node, values: Values) -> object:
        args = [values[arg] for arg in node.args]
        if node.address is None:
            return None if node.type.is_vector else self._operate(node, args)
        size = node.address.size
        place = self._pointer(node.address, values).place(size)
        if node.op == "store":
            (value,) = args
            is_copy = isinstance(value, _Loaded) and value[1:] == (size, place.array.size)
            self.require(is_copy, "it stores something other than whole items")
            place.write(value.items)
        elif node.op == "load" and node.address.buffer.is_public and size == place.array.size:
            found = place.items()(self.paths.number(0))
            return None if found is None else self.paths.number(found)
        return _Loaded(place.items(), size, place.array.size) if node.op == "load" else None

    # Words, which are right modulo 2^64.

    def _signed(self, word: object) -> Unknown:
        """Returns a word as the signed number that it is, for a comparison or a division."""
        if isinstance(word, Unknown) and self.paths.shows(word + 2**63, 2**63 - 1 - word):
            return word
        raise UnprovedError("a count or a condition is not known")

    def _operate(self, node: Node, args: list[Any]) -> Unknown | None:
        if not all(isinstance(arg, Unknown) for arg in args):
            return None
        known = [arg.constant for arg in args]
        if None not in known:
            try:
                return self.paths.number(as_signed(evaluate(node, [x % 2**64 for x in known])))
            except ValueError:  # the IR leaves this case open
                return None
        if node.imm[:1] not in ((), (64,)):
            return None
        a: Unknown = args[0]
        b: Unknown = args[-1]
        count = node.imm[1] if node.imm[1:] else known[-1] if known[-1] in range(64) else None
        match node.op:
            case "resize" | "declassify":
                return a
            case "add":
                return a + b
            case "sub":
                return a - b
            case "mul":
                return a * b
            case "shl" | "shlv" if count is not None:
                return a * (1 << count)
            case "shr" | "sar" if count == 63:
                return self.paths.number((self._signed(a) < 0) * (1 if node.op == "shr" else -1))
            case "shr" | "shrv" if count is not None and self.paths.shows(self._signed(a)):
                return a // (1 << count)
            case "andnot":
                return _masked(-1 - a, b)
            case "and":
                return _masked(a, b)
            case "xor":
                return _xor(a, b)
            case "or" if not (a + b).terms:  # x | -x has its top bit set unless x is 0
                is_zero = self._signed(a).equals(0)
                return self.paths.number(0) if is_zero else self.paths.between(-(2**63), -1)
            case "or":
                both = _masked(a, b)
                return None if both is None else a + b - both
        return None


def _masked(a: Unknown, b: Unknown) -> Unknown | None:
    """Returns a & b, if one of them is a constant of only low bits or only high ones."""
    value, mask = (a, b.constant) if a.constant is None else (b, a.constant)
    if mask is None:
        return None
    low = mask if mask >= 0 else ~mask
    if low & (low + 1):
        return None
    return value % (low + 1) if mask >= 0 else value - value % (low + 1)


def _xor(a: Unknown, b: Unknown) -> Unknown | None:
    """Returns a ^ b, if at most one unknown word is left in it, as when a mask chooses a word."""
    paths, constant, words = a.paths, 0, list[Unknown]()
    for operand in (a, b):
        parts = [operand]
        for x in {x for monomial, _ in operand.terms for x in monomial}:
            if operand.terms == {((x,), 1)} and paths.origin(x)[0] == "xor":
                parts = paths.origin(x)[1]
        for part in parts:
            if part.constant is None:
                words.append(part)
            else:
                constant ^= part.constant
    if len(words) == 2:
        return paths.number(constant) if words[0].terms == words[1].terms else None
    (word,) = words
    if constant in (0, -1):
        return -1 - word if constant else word
    return paths.entry("xor", word, constant)


def plain_driver(subject: Subject) -> PlainDriver:
    if subject.driver is None:
        raise ContractError("it has no plain driver")
    return subject.driver


def prover_beside(
    subject: Subject, algorithm: Callable[[Lockstep], None]
) -> Callable[[Program, Sample], None]:
    """A kernel that differs from the algorithm may still be right, so no sample is tried."""

    def prove(program: Program, sample: Sample) -> None:
        if sample is None:
            paths = Paths()
            paths.explore(lambda: algorithm(Lockstep(program, paths, subject)))

    return prove


def lockstep_claim(
    subject: Subject,
    statement: str,
    algorithm: Callable[[Lockstep], None],
    given: Hashable,
    errors: Sequence[str] = (),
    answer: str | None = None,
) -> Claim:
    """`errors` and `answer` are what the algorithm takes the driver to do with the results."""
    driver = plain_driver(subject)
    if (driver.errors, driver.answer and driver.answer[0]) != (tuple(errors), answer):
        raise ContractError("its driver passes on other results")
    prove = prover_beside(subject, algorithm)
    return Claim(statement, prove, "kernel", (given, driver.work, driver[3:]))
