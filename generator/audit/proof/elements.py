"""In this domain, memory holds whole elements, each a polynomial in the elements that came in.

A kernel may copy and mask their bytes, and pass them to kernels whose contracts are proved. So a
chain of calls comes down to its exponents, in whichever way the field is represented. Exponents
count modulo the order of the group, and then unequal polynomials are unequal functions.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from random import Random
from typing import Any, NamedTuple, Protocol

from ... import contracts
from ...algebra.integers import ceil_div
from ...ir import Buffer, Contract, Kernel, Node
from .bits import BitDomain
from .executor import Executor, Piece, Region, UnprovedError, View, WrongError
from .moves import moved_runs, picks_of, stride_of

Polynomial = Any  # of a SymPy ring
_KNOWN = ("add", "sub", "neg", "mul", "sqr", "inv", "to_bytes", "add_many", "sub_many", "mul_many")


class ElementLayout(Protocol):
    """An element takes `size` bytes, of which those from `used` on are zero."""

    @property
    def size(self) -> int: ...

    @property
    def used(self) -> int: ...

    def __hash__(self) -> int: ...

    def constant(self, stored: int) -> int | None:
        """Returns the element that these bytes hold, if they are valid and it lies in GF(p)."""

    def sample(self, rng: Random) -> int:
        """Returns the bytes of some element."""


class HeldField(NamedTuple):
    """This is GF(p^degree) in a layout. With `is_base`, it is the coefficients of an extension."""

    p: int
    degree: int
    layout: ElementLayout
    stride: int  # from one element of an array to the next
    is_base: bool = False

    @property
    def encoded_size(self) -> int:
        if self.p == 2:
            return ceil_div(self.degree, 8)
        return self.degree * ceil_div(self.p.bit_length(), 8)


@dataclass(eq=False)
class HeldElement:
    value: Polynomial
    is_encoded: bool = False  # whether its bytes are those of its encoding
    is_prepared: bool = False  # or those of a prepared factor


class Run(NamedTuple):
    """Byte i of a value, from `start` to before `stop`, is byte i + `shift` of an element."""

    element: HeldElement
    shift: int
    start: int
    stop: int


@dataclass(frozen=True)
class Bytes:
    """A value that is the XOR of some runs, and zero outside them."""

    runs: frozenset[Run]


def _xor(runs: Iterable[Run]) -> Bytes | int:
    """Adds up runs, so that neighbours merge and equal bytes cancel."""
    edges: dict[tuple[HeldElement, int], set[int]] = {}
    for element, shift, start, stop in runs:
        edges.setdefault((element, shift), set()).symmetric_difference_update({start} ^ {stop})
    merged = frozenset(
        Run(*source, start, stop)
        for source, ends in ((source, sorted(ends)) for source, ends in edges.items())
        for start, stop in zip(ends[::2], ends[1::2], strict=True)
    )
    return Bytes(merged) if merged else 0


def _slice(value: object, at: int, count: int, to: int) -> list[Run]:
    """Returns `count` bytes of a value from `at` on, moved to the place `to`."""
    if isinstance(value, Bytes):
        ends = ((run, max(run.start, at), min(run.stop, at + count)) for run in value.runs)
        return [
            Run(run.element, run.shift + at - to, start - at + to, stop - at + to)
            for run, start, stop in ends
            if start < stop
        ]
    if isinstance(value, int) and not (value >> (8 * at)) & ((1 << (8 * count)) - 1):
        return []
    raise UnprovedError("it mixes the bytes of an element with others")


def _masked(value: object, mask: int, size: int) -> list[Run]:
    runs, at = [], 0
    for byte, same in groupby(mask.to_bytes(size, "little")):
        count = len(list(same))
        if byte not in (0, 255):
            raise UnprovedError("it masks single bits of an element")
        runs += _slice(value, at, count, at) if byte else []
        at += count
    return runs


def _prepared(value: object, size: int) -> Polynomial:
    """Returns the element that these bytes are the prepared factor of."""
    if isinstance(value, Bytes) and len(value.runs) == 1:
        (run,) = value.runs
        if run[1:] == (0, 0, size) and run.element.is_prepared:
            return run.element.value
    raise UnprovedError("it multiplies bytes that are not found to be a prepared factor")


@cache
def _ring(unknowns: int) -> tuple[Any, ...]:
    from sympy import ZZ, ring  # here, or commands that prove nothing would wait for it too

    return tuple(ring([f"x{i}" for i in range(unknowns)], ZZ))


class ElementDomain(BitDomain):
    """Values that are no bytes of elements, such as masks, are left to the domain of bits."""

    def __init__(self, field: HeldField, unknowns: int = 3) -> None:
        super().__init__()
        self.field, self.size, self.stride = field, field.layout.size, field.stride
        self.order: int = field.p**field.degree
        self.ring, *self.unknowns = _ring(unknowns)

    # Polynomials, as functions on the field.

    def reduced(self, terms: Iterable[tuple[Sequence[int], int]]) -> Polynomial:
        found: dict[tuple[int, ...], int] = {}
        for exponents, c in terms:
            monomial = tuple(exponents)
            if max(monomial) >= self.order:
                monomial = tuple(e and (e - 1) % (self.order - 1) + 1 for e in monomial)
            found[monomial] = (found.get(monomial, 0) + c) % self.field.p
        return self.ring.from_dict(found)

    def power(self, a: Polynomial, exponent: int) -> Polynomial:
        if len(a) > 1 or any(c != 1 for c in a.values()):
            raise UnprovedError("it raises a sum to a power")
        return self.reduced(([e * exponent for e in monomial], 1) for monomial in a)

    def inverse(self, a: Polynomial) -> Polynomial:
        return self.power(a, max(1, self.order - 2))

    def frobenius(self, a: Polynomial, times: int) -> Polynomial:
        exponent = self.field.p ** (times % self.field.degree)
        return self.reduced(([e * exponent for e in monomial], c) for monomial, c in a.items())

    # Elements in memory.

    def _used(self, encoded: bool) -> int:
        return self.field.encoded_size if encoded else self.field.layout.used

    def bytes_of(self, value: Polynomial, encoded: bool = False) -> Bytes:
        return Bytes(frozenset({Run(HeldElement(value, encoded), 0, 0, self._used(encoded))}))

    def holding(self, name: str, values: Sequence[Polynomial]) -> Region:
        memory = Region(name, len(values) * self.stride)
        for i, value in enumerate(values):
            memory.write(i * self.stride, self.size, self.bytes_of(value), self.size)
        return memory

    def element(self, value: object, encoded: bool = False) -> Polynomial | None:
        """Returns the element whose bytes these are, or whose encoding, if they are one's."""
        if isinstance(value, int) and not encoded:
            constant = self.field.layout.constant(value)
            return None if constant is None else self.ring(constant)
        if isinstance(value, Bytes) and len(value.runs) == 1:
            (run,) = value.runs
            if run[1:] == (0, 0, self._used(encoded)) and run.element.is_encoded == encoded:
                return None if run.element.is_prepared else run.element.value
        return None

    def content(self, memory: Region, at: int = 0, encoded: bool = False) -> Polynomial:
        size = self.field.encoded_size if encoded else self.size
        memory.require_written(at, size)
        found = self.element(memory.read(self, at, size, size), encoded)
        if found is None:
            raise UnprovedError(f"{memory.name} is not found to hold an element")
        return found

    def expect(self, memory: Region, values: Sequence[Polynomial], encoded: bool = False) -> None:
        step = self.field.encoded_size if encoded else self.stride
        for i, value in enumerate(values):
            if self.reduced((self.content(memory, i * step, encoded) - value).items()):
                raise WrongError(f"{memory.name} is another polynomial in the inputs")

    # Operations.

    def gather(self, pieces: Sequence[Piece], size: int) -> Any:
        if not any(isinstance(value, Bytes) for value, _, _ in pieces):
            return super().gather(pieces, size)
        if len(pieces) == 1 and len(pieces[0][0].runs) == 1:  # a word of one element, mostly
            runs = _slice(*pieces[0], 0)
            return Bytes(frozenset(runs)) if runs else 0
        runs, to = [], 0
        for value, at, count in pieces:
            runs += _slice(value, at, count, to)
            to += count
        return _xor(runs)

    def apply(self, node: Node, args: list[Any]) -> Any:
        if not any(isinstance(arg, Bytes) for arg in args):
            return super().apply(node, args)
        op, size, ones = node.op, node.type.size, node.type.ones
        a, b = sorted(args[:2], key=lambda arg: isinstance(arg, int)) if args[1:] else (args[0], 0)
        if op in ("and", "or", "xor") and b in (0, ones) and (op == "and" or not b):
            return 0 if op == "and" and not b else a
        if op == "and" and isinstance(b, int):
            return _xor(_masked(a, b, size))
        if op == "andnot" and isinstance(args[0], int):
            return _xor(_masked(args[1], ones ^ args[0], size))
        if op == "select" and isinstance(mask := args[2], int):
            if mask in (0, ones):
                return args[mask & 1]
            return _xor(_masked(args[0], ones ^ mask, size) + _masked(args[1], mask, size))
        if op in ("xor", "or"):
            xs, ys = _slice(a, 0, size, 0), _slice(b, 0, size, 0)
            if op == "xor" or all(x.stop <= y.start or y.stop <= x.start for x in xs for y in ys):
                return _xor(xs + ys)
        elif picks := picks_of(node, args):
            stride, runs = stride_of(node), moved_runs(picks, stride_of(node))
            if all(bits % 8 == 0 for run in runs for bits in run):
                return _xor(
                    run
                    for at, to, count in runs
                    for run in _slice(args[at // stride], at % stride // 8, count // 8, to // 8)
                )
        raise UnprovedError("it computes with the bits of an element")

    def call(self, executor: Executor, name: str, args: Sequence[Any]) -> bool:
        """Does what a proved contract says, if the kernel has one about whole elements."""
        contract = executor.program.lemma(name)
        if isinstance(contract, contracts.ProductSum) and not self.field.is_base:
            self._sum_products(executor, name, contract, args)
            return True
        if isinstance(contract, contracts.InSubfield):
            return self._invert_part(executor, name, contract, args)
        if isinstance(contract, contracts.PreparedFactor) and not self.field.is_base:
            size, (value,) = contract.size, self._operands(executor, name, args[1:])
            require_allowed_overlaps(executor.program.kernel(name), args, max(size, self.size))
            whole = Run(HeldElement(value, is_prepared=True), 0, 0, size)
            executor.store(args[0], size, Bytes(frozenset({whole})), size)
            return True
        operation = self._operation(contract)
        if operation is None:
            return False
        views, count = list(args), 1
        if operation.endswith("_many"):
            operation, count = operation.removesuffix("_many"), views.pop()
            if not isinstance(count, int):
                return False
        encoded = operation == "to_bytes"
        size = self.field.encoded_size if encoded else self.size
        extent = max(size, self.size) + (count - 1) * self.stride
        require_allowed_overlaps(executor.program.kernel(name), views, extent)
        for at in range(0, count * self.stride, self.stride):
            r, *sources = (View(memory, start + at) for memory, start in views)
            places = [r, *sources] if operation == "divide" else sources
            inputs = self._operands(executor, name, places)
            result = self._result(operation, getattr(contract, "times", 0), inputs[0], inputs[-1])
            executor.store(r, size, self.bytes_of(result, encoded), size)
        return True

    def _operands(self, executor: Executor, name: str, places: Sequence[View]) -> list[Polynomial]:
        inputs = [self.element(executor.load(view, self.size, self.size)) for view in places]
        if any(value is None for value in inputs):
            raise UnprovedError(f"it calls {name} on bytes that are not found to be an element")
        return inputs

    def _invert_part(
        self, executor: Executor, name: str, contract: contracts.InSubfield, args: Sequence[Any]
    ) -> bool:
        """An element of the subfield is its lowest part, so inverting that in place inverts it."""
        if getattr(contract.inner, "operation", None) != "inv" or args[0] != args[1]:
            return False
        require_allowed_overlaps(executor.program.kernel(name), args, self.size)
        (a,) = self._operands(executor, name, args[1:])
        if self.frobenius(a, contract.inner.field.degree) != a:
            raise UnprovedError("a norm is not found to lie in the subfield")
        executor.store(args[0], self.size, self.bytes_of(self.inverse(a)), self.size)
        return True

    def _sum_products(
        self, executor: Executor, name: str, contract: contracts.ProductSum, args: Sequence[Any]
    ) -> None:
        r, *inputs = args
        extent = max(contract.prepared_size, self.size + (contract.terms - 1) * contract.stride)
        require_allowed_overlaps(executor.program.kernel(name), args, extent)
        places = [View(inputs[i].memory, inputs[i].start + at) for i, at in contract.factors]
        size = contract.prepared_size
        factors = [
            _prepared(executor.load(view, size, size), size)
            if i in contract.prepared
            else self._operands(executor, name, [view])[0]
            for i, view in enumerate(places)
        ]
        products = (a * b for a, b in zip(factors[::2], factors[1::2], strict=True))
        total = self.reduced(sum(products, self.ring.zero).items())
        executor.store(r, self.size, self.bytes_of(total), self.size)

    def _operation(self, contract: Contract | None) -> str | None:
        if self.field.is_base:
            is_base = isinstance(contract, contracts.CoefficientOperation)
            return getattr(contract, "operation", None) if is_base else None
        if isinstance(contract, contracts.FieldOperation):
            return contract.operation if contract.operation in _KNOWN else None
        kinds = {contracts.FrobeniusPower: "frobenius", contracts.DivisionByCoefficient: "divide"}
        return next((kinds[kind] for kind in kinds if isinstance(contract, kind)), None)

    def _result(self, operation: str, times: int, a: Polynomial, b: Polynomial) -> Polynomial:
        match operation:
            case "add":
                result = a + b
            case "sub":
                result = a - b
            case "neg":
                result = -a
            case "mul" | "sqr":
                result = a * b
            case "inv":
                result = self.inverse(a)
            case "to_bytes":
                result = a
            case "frobenius":
                result = self.frobenius(a, times)
            case _:
                if self.frobenius(a, 1) != a:
                    raise WrongError("it divides by a norm that does not lie in GF(p)")
                result = b * self.inverse(a)
        return self.reduced(result.items())


def require_allowed_overlaps(kernel: Kernel, args: Sequence[Any], size: int) -> None:
    """Checks that a callee's result is apart from each input, or a place that its proof covers."""
    result, *inputs = (param for param in kernel.params if isinstance(param, Buffer))
    target: View = args[0]
    for param, (memory, start) in zip(inputs, args[1:], strict=True):
        if target.memory not in (memory, memory.shadow):
            continue
        distance = target.start + start * -1
        if isinstance(distance, int) and not memory.anywhere:
            is_apart = size <= distance % 2**64 <= 2**64 - size
            if is_apart or (distance % 2**64 == 0 and param.group == result.group):
                continue
        raise UnprovedError(f"the result of {kernel.name} overlaps an input")
