"""Memory for the intermediate results of a formula.

While a kernel is built, each temporary is a scratch buffer of its own, and every load or store of
an element is a copy. Afterwards the needless copies go (copy propagation), and temporaries whose
lifetimes do not overlap come to share their bytes (linear scan).
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..ir import Address, Block, Buffer, Builder, Call, Kernel, Loop, Node, Pointer, Statement, walk
from ..ir.check import check
from ..ir.program import unique, written_by


def _accesses(statement: Statement) -> Iterator[tuple[Address, Buffer | None]]:
    """Yields each address with its size, and for a call the parameter that receives it."""
    if isinstance(statement, Call):
        for arg, param in zip(statement.args, statement.callee.params, strict=True):
            if isinstance(arg, Address) and isinstance(param, Buffer):
                yield arg._replace(size=param.size or 0), param
    elif isinstance(statement, Node) and statement.address:
        yield statement.address, None


def _mentions(statement: Statement, buffer: Buffer) -> bool:
    return any(at.buffer == buffer for each in walk((statement,)) for at, _ in _accesses(each))


def _moved(statement: Statement, starts: Mapping[Buffer, Address]) -> Statement:
    """Returns the statement with each of these buffers replaced by the memory from its start."""

    def move(at: Address) -> Address:
        if at.buffer not in starts:
            return at
        start = starts[at.buffer]
        assert start.index_id is None or at.index_id is None
        via = at.index_id if start.index_id is None else start.index_id
        return Address(start.buffer, start.offset + at.offset, via, at.size)

    if isinstance(statement, Loop):
        return statement._replace(body=tuple(_moved(each, starts) for each in statement.body))
    if isinstance(statement, Call):
        args = tuple(move(arg) if isinstance(arg, Address) else arg for arg in statement.args)
        return statement._replace(args=args)
    return statement._replace(address=move(statement.address)) if statement.address else statement


def _may_write(statement: Statement, place: Address) -> bool:
    if isinstance(statement, Call):
        written = [at for at, param in _accesses(statement) if param and param.role != "in"]
    else:
        written = written_by((statement,))
    return any(at.may_overlap(place) for at in written)


def _is_safe_in_place(statement: Statement, place: Address) -> bool:
    """Tells whether it is a call whose arguments that may be `place` are allowed to coincide."""
    params = [param for at, param in _accesses(statement) if param and at.may_overlap(place)]
    alike = len({param.group for param in params}) == 1
    return alike and all(param.size and param.size <= place.size for param in params)


class Temporaries:
    """Hands out temporaries for one kernel. They will lie in scratch, or from `space` on."""

    def __init__(self, k: Builder, space: Pointer | None) -> None:
        if space and space.offset.terms:
            raise ValueError("the space for temporaries must lie at a constant offset")
        self._k, self._space = k, space
        self._results: set[Buffer] = set()
        self._sizes: dict[Buffer, int] = {}

    def variable(self, size: int) -> Pointer:
        """Returns memory for any use. It keeps its value from one trip of a loop to the next."""
        place = self._k.scratch(f"temporary_{len(self._k.locals)}", size)
        self._sizes[place.buffer] = size
        return place

    def result(self, size: int) -> Pointer:
        """Returns memory that the next call fills, and that is only read afterwards."""
        place = self.variable(size)
        self._results.add(place.buffer)
        return place

    def place(self, kernel: Kernel, copy: Kernel | None) -> tuple[Kernel, int]:
        """Returns the kernel with its temporaries in place, and the bytes that they take."""
        body = self._without_copies(kernel.body, copy) if copy else kernel.body
        offsets = self._offsets(body)
        used = max((at + self._sizes[buffer] for buffer, at in offsets.items()), default=0)
        buffers = [buffer for buffer in kernel.locals if buffer not in self._sizes]
        if offsets:
            if self._space:
                pool, first = self._space.buffer, self._space.offset.constant
            else:
                name, first = "temporaries", 0
                pool = next(iter(offsets))._replace(name=name, group=name, size=used)
                buffers.append(pool)
            if pool.size is not None and first + used > pool.size:
                raise ValueError(f"{kernel.name}: {pool.name} lacks {used} bytes for temporaries")
            starts = {buffer: Address(pool, first + at, None, 0) for buffer, at in offsets.items()}
            body = tuple(_moved(statement, starts) for statement in body)
        return check(unique(replace(kernel, locals=tuple(buffers), body=body))), used

    def _without_copies(self, block: Block, copy: Kernel) -> Block:
        body: list[Statement] = [
            each._replace(body=self._without_copies(each.body, copy))
            if isinstance(each, Loop)
            else each
            for each in block
        ]
        for drop in (self._write_directly, self._read_directly):
            for i in reversed(range(len(body))):
                if isinstance(call := body[i], Call) and call.callee is copy:
                    (to, _), (source, _) = _accesses(call)
                    drop(body, i, to, source)
        return tuple(body)

    def _write_directly(self, body: list[Statement], i: int, to: Address, source: Address) -> None:
        """Drops the copy body[i] if the call just before it can write to its destination."""
        uses = [j for j, statement in enumerate(body) if _mentions(statement, source.buffer)]
        if source.buffer not in self._results or uses != [uses[0], i]:
            return
        call, between = body[uses[0]], body[uses[0] + 1 : i]
        if not isinstance(call, Call) or source.buffer not in [at.buffer for at in call.written]:
            return
        direct = _moved(call, {source.buffer: to})
        is_next = all(isinstance(each, Node) and not each.address for each in between)
        if is_next and _is_safe_in_place(direct, to):
            body[uses[0] : i + 1] = [*between, direct]

    def _read_directly(self, body: list[Statement], i: int, to: Address, source: Address) -> None:
        """Drops the copy body[i] if its source stays as it is while the copy is in use."""
        if to.buffer not in self._results:
            return
        last = max(j for j in range(i, len(body)) if _mentions(body[j], to.buffer))
        users = [_moved(statement, {to.buffer: source}) for statement in body[i + 1 : last + 1]]
        writers = [j for j, statement in enumerate(users) if _may_write(statement, source)]
        if not writers or (writers == [len(users) - 1] and _is_safe_in_place(users[-1], source)):
            body[i : last + 1] = users

    def _lifetimes(self, body: Block) -> dict[Buffer, tuple[int, int]]:
        """Returns the numbers of the first and last statement at which each temporary is live."""
        # For each use: the spans of the loops around it, outermost first, and then its own.
        uses: dict[Buffer, list[list[tuple[int, int]]]] = defaultdict(list)

        def visit(block: Block, number: int, loops: list[tuple[int, int]]) -> None:
            for statement in block:
                span = number, number + sum(1 for _ in walk((statement,))) - 1
                if isinstance(statement, Loop):
                    visit(statement.body, number + 1, [*loops, span])
                for at, _ in _accesses(statement):
                    if at.buffer in self._sizes:
                        uses[at.buffer].append([*loops, span])
                number = span[1] + 1

        visit(body, 0, [])
        lifetimes = {}
        for buffer, (first, *later) in uses.items():
            depth = len(first) - 1 if buffer in self._results else 0
            lifetimes[buffer] = first[depth][0], (later[-1] if later else first)[depth][1]
        return lifetimes

    def _offsets(self, body: Block) -> dict[Buffer, int]:
        """Returns for each temporary the lowest place that is free throughout its lifetime."""
        lifetimes = self._lifetimes(body)
        offsets: dict[Buffer, int] = {}
        for buffer, (start, _) in lifetimes.items():
            live = [other for other in offsets if lifetimes[other][1] >= start]
            at = 0
            for other in sorted(live, key=offsets.__getitem__):
                if offsets[other] < at + self._sizes[buffer]:
                    at = max(at, offsets[other] + self._sizes[other])
            offsets[buffer] = at
        return offsets
