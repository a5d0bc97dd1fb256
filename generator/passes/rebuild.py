"""Replays a kernel into a builder. A pass is a builder that emits something better."""

from collections.abc import Sequence

from ..ir import (
    INDEX,
    Address,
    Block,
    Buffer,
    Builder,
    Call,
    Carried,
    Index,
    Kernel,
    Loop,
    Node,
    Pointer,
    Scalar,
    Value,
)

REMEMBERED = 1024  # results that a pass keeps: enough for one set to serve the next


class Rebuilder(Builder):
    """Copies `source`. Override `emit` to change operations, or `translate` to split values."""

    def __init__(self, source: Kernel) -> None:
        super().__init__(source.name, source.contract or source.computes)
        self.source = source
        self.notes, self.leaks = list(source.notes), list(source.leaks)
        self.params, self.locals = list(source.params), list(source.locals)
        declared: list[Buffer | Scalar] = [*source.params, *source.locals]
        self.next_id = 1 + max((item.id for item in declared), default=0)
        self.parts: dict[int, list[Value]] = {
            p.id: [Value(self, p.id, p.type)] for p in source.params if isinstance(p, Scalar)
        }

    def run(self) -> Kernel:
        self._replay(self.source.body)
        self.current_step = ""
        if self.source.result is None:
            return self.finish()
        result = self.parts[self.source.result][0]
        return self.finish(Index.of(result) if result.type is INDEX else result)

    def translate(self, node: Node, args: Sequence[list[Value]]) -> list[Value]:
        """Returns the values that stand for a node, lowest part first."""
        address = node.address
        if address is not None and address.index_id is not None:
            index_id = self.parts[address.index_id][0].id
            address = Address(address.buffer, address.offset, index_id, address.size)
        return [self.emit(node.op, node.type, [arg[0] for arg in args], node.imm, address)]

    def pointer_to(self, address: Address) -> Pointer:
        """Returns an address of the source as a pointer here."""
        pointer = self.pointer(address.buffer) + address.offset
        if address.index_id is not None:
            pointer += Index.of(self.parts[address.index_id][0])
        return pointer

    def _replay(self, block: Block) -> None:
        parts = self.parts
        for statement in block:
            self.current_step = statement.step
            if isinstance(statement, Node):
                parts[statement.id] = self.translate(statement, [parts[a] for a in statement.args])
            elif isinstance(statement, Loop):
                self._replay_loop(statement)
            else:
                self._replay_call(statement)

    def _replay_call(self, call: Call) -> None:
        args = (self.parts[a][0] if isinstance(a, int) else self.pointer_to(a) for a in call.args)
        if call.result is None:
            self.call(call.callee, *args)
        else:
            self.parts[call.result] = [self.call_value(call.callee, *args)]

    def _replay_loop(self, loop: Loop) -> None:
        carried = Carried(
            [part for variable in loop.variables for part in self.parts[variable.first]]
        )

        def bind() -> None:
            values = iter(carried.values)
            for variable in loop.variables:
                self.parts[variable.id] = [next(values) for _ in self.parts[variable.first]]

        for counter in self.nested(loop._replace(stop=self.parts[loop.stop][0].id), carried):
            self.parts[loop.counter] = [counter.value()]
            bind()
            self._replay(loop.body)
            carried.values = [
                part for variable in loop.variables for part in self.parts[variable.next]
            ]
        bind()
