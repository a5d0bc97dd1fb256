"""Finds a place for each argument of a call, and saves what is needed after it."""

from ...ir import Address, Call
from .code import Constant, Invoke, MemoryOperand, Operand, Register, Slot
from .places import RegisterPlacement

_Held = dict[int, Register]


def _parts(arg: Address | int) -> list[int]:
    """Lists the values that an argument is made of. A call finds a table by its name."""
    if isinstance(arg, int):
        return [arg]
    base = None if arg.buffer.role in ("scratch", "table") else arg.buffer.id
    return [part for part in (base, arg.index_id) if part is not None]


def _still_in_registers(places: RegisterPlacement, call: Call) -> list[_Held]:
    """Gives each argument's parts whose registers the earlier arguments have not overwritten."""
    intact, direct = dict(places.at.register), []
    for arg, name in zip(call.args, places.assembly.abi.arguments, strict=False):
        parts, occupant = _parts(arg), places.holder.get(Register(name))
        held = {value: intact[value] for value in parts if value in intact}
        if occupant is not None:
            if isinstance(arg, Address) and arg.index_id == occupant:
                held.pop(occupant, None)  # the base overwrites this register before it is added
            if parts != [occupant] or (
                isinstance(arg, Address) and (arg.offset or arg.index_id is not None)
            ):
                intact.pop(occupant, None)
        direct.append(held)
    return direct


def allocate_call(places: RegisterPlacement, call: Call) -> None:
    places.before_writing(call.written)
    for arg in call.args:
        if isinstance(arg, int) and arg in places.at.reload:
            places.drop_reload(arg)
    arguments = list(zip(call.args, _still_in_registers(places, call), strict=True))
    fetched = {value for arg, held in arguments for value in _parts(arg) if value not in held}
    for value in list(places.at.register):
        if value in fetched or not places.time.is_last_use(value):
            places.evict(value)
        places.unbind(value)

    def index(value: int | None, held: _Held) -> Register | Slot | Constant | None:
        if value is None:
            return None
        if isinstance(constant := places.constants.get(value), Constant):
            return constant
        return held.get(value) or places.at.slot[value]

    operands: list[Operand] = []
    for arg, held in arguments:
        if isinstance(arg, Address):
            base = held.get(arg.buffer.id) or places.at.slot.get(arg.buffer.id)
            operands.append(MemoryOperand(arg, base, index(arg.index_id, held)))
        else:
            operands.append(held.get(arg) or places.source(arg))
    places.code.append(Invoke(call, tuple(operands)))
    places.retire(list(places.at.slot))
    if call.result is not None:
        places.bind(call.result, Register(places.assembly.abi.result))
