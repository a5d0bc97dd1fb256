"""Runs a kernel at any stage, and refuses what compiled code would get away with.

An access outside a buffer's declared size is an error. Scratch starts as noise, not zeros.
"""

from .operations import evaluate
from .program import INDEX, Address, Block, Buffer, Call, Kernel, Loop, Node, as_c_int

Argument = bytes | bytearray | memoryview | int
_NOISE = b"\xa5"


def run(kernel: Kernel, *args: Argument) -> int | None:
    """Pass a bytearray for each buffer that is written. Gives the result as C would see it."""
    frame = _Frame()
    for param, arg in zip(kernel.params, args, strict=True):
        if isinstance(arg, int):
            frame.values[param.id] = arg
        else:
            assert isinstance(param, Buffer)
            if param.size is not None and len(arg) < param.size:
                raise IndexError(f"{kernel.name}: {param.name} needs {param.size} bytes")
            frame.memory[param.id] = memoryview(arg)[: param.size]
    for local in kernel.locals:
        data = local.table.data if local.table else bytearray(_NOISE * (local.size or 0))
        frame.memory[local.id] = memoryview(data)
    frame.run(kernel.body)
    if kernel.result is None:
        return None
    value = frame.values[kernel.result]
    if kernel.result_type is INDEX and as_c_int(value) % 2**64 != value:
        raise OverflowError(f"{kernel.name}: the index {value} does not fit an int")
    return as_c_int(value)


class _Frame:
    def __init__(self) -> None:
        self.values: dict[int, int] = {}
        self.memory: dict[int, memoryview] = {}

    def view(self, address: Address) -> memoryview:
        memory = self.memory[address.buffer.id]
        index = 0 if address.index_id is None else self.values[address.index_id]
        start = (address.offset + index) % 2**64
        if start + address.size > len(memory):
            raise IndexError(f"{address.buffer.name}: access at {start}, past {len(memory)} bytes")
        return memory[start : start + address.size] if address.size else memory[start:]

    def run(self, block: Block) -> None:
        values = self.values
        for statement in block:
            if isinstance(statement, Loop):
                self.loop(statement)
            elif isinstance(statement, Call):
                args = (values[a] if isinstance(a, int) else self.view(a) for a in statement.args)
                result = run(statement.callee, *args)
                if statement.result is not None and result is not None:
                    values[statement.result] = result % 2**64
            elif statement.address is None:
                values[statement.id] = evaluate(statement, [values[a] for a in statement.args])
            else:
                self.access(statement, self.view(statement.address))

    def access(self, node: Node, view: memoryview) -> None:
        if node.op == "store":
            view[:] = self.values[node.args[0]].to_bytes(node.type.size, "little")[: len(view)]
            return
        value = int.from_bytes(view, "little")
        splat = node.op == "load_splat"
        self.values[node.id] = node.type.repeat(value, 8 * len(view)) if splat else value

    def loop(self, loop: Loop) -> None:
        values = self.values
        values.update({variable.id: values[variable.first] for variable in loop.variables})
        for counter in loop.counters(values):
            values[loop.counter] = counter
            self.run(loop.body)
            values.update({variable.id: values[variable.next] for variable in loop.variables})
