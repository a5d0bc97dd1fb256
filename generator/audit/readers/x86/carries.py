"""Reads the instructions of carry chains, which work on whole words of data and on two flags."""

from collections.abc import Callable, Iterable

from ....ir import CARRY, W64, Value
from ....ir.carries import add_carry, full_product, if_carry, no_carry, sub_borrow
from ..lifting import Lifter
from .decoding import REGISTERS, Decoded
from .operands import Operands

_FLAGS = ("CF", "OF")
# Mnemonic: the operation, the flag that it reads, and the flag that it sets.
_SUMS: dict[str, tuple[Callable[[Value, Value, Value | None], tuple[Value, Value]], str, str]] = {
    "add": (add_carry, "", "CF"),
    "adc": (add_carry, "CF", "CF"),
    "adcx": (add_carry, "CF", "CF"),
    "adox": (add_carry, "OF", "OF"),
    "sub": (sub_borrow, "", "CF"),
    "sbb": (sub_borrow, "CF", "CF"),
}


def lose_flags(lifter: Lifter, flags: Iterable[str] = _FLAGS) -> None:
    for flag in flags:
        lifter.put(flag, None)


def read_carry_chain(operands: Operands, one: Decoded) -> bool:
    """Reads one instruction if it is a link of a chain, and tells whether it was."""
    lifter, state = operands.lifter, operands.lifter.state
    if one.is_("test", REGISTERS["esp"], REGISTERS["esp"]):
        state.update(dict.fromkeys(_FLAGS, no_carry(lifter.const(W64, 0))))
        return True
    if one.mnemonic not in (*_SUMS, "mulx", "cmovb"):
        return False
    *results, source = one.operands
    names = [place.name for place in results if (place.kind, place.bits) == ("register", 64)]
    if len(names) < len(results) or {"rsp", "rbp"} & set(names):
        return False
    if one.mnemonic == "mulx":
        low, high = full_product(lifter.read("rdx", W64), operands.fetch(source, W64))
        state[names[1]], state[names[0]] = low, high
        return True
    if any(operands.pointer_in(place) is not None for place in one.operands):
        return False
    a, b = lifter.read(names[0], W64), operands.fetch(source, W64)
    if one.mnemonic == "cmovb":
        state[names[0]] = if_carry(lifter.read("CF", CARRY), b, a)
        return True
    link, taken, given = _SUMS[one.mnemonic]
    result, carry = link(a, b, lifter.read(taken, CARRY) if taken else None)
    lose_flags(lifter, one.changed_flags)
    state[names[0]], state[given] = result, carry
    return True
