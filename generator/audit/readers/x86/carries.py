"""Reads the instructions of carry chains, which work on whole words of data and on two flags."""

from collections.abc import Callable

from ....ir import CARRY, W64, Pointer, Value
from ....ir.carries import add_carry, full_product, if_carry, no_carry, sub_borrow
from ..lifting import Lifter
from .frame import StackFrame
from .listing import operand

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
_FEATURES = {"mulx": "bmi2", "adcx": "adx", "adox": "adx"}


def lose_flags(lifter: Lifter) -> None:
    for flag in _FLAGS:
        lifter.put(flag, None)


def read_carry_chain(lifter: Lifter, frame: StackFrame, mnemonic: str, texts: list[str]) -> bool:
    """Reads one instruction if it is a link of a chain, and tells whether it was."""
    state = lifter.state
    if (mnemonic, texts) == ("test", ["esp", "esp"]):
        state.update(dict.fromkeys(_FLAGS, no_carry(lifter.const(W64, 0))))
        return True
    if mnemonic not in (*_SUMS, "mulx", "cmovc") or len(texts) != (3 if mnemonic == "mulx" else 2):
        return False
    *results, source = (operand(text) for text in texts)
    names = [place.name for place in results if place and place.bits == 64]
    if len(names) < len(results) or source is None or source.bits not in (0, 64):
        return False
    if mnemonic in _FEATURES and _FEATURES[mnemonic] not in frame.target.features:
        return False
    if mnemonic == "mulx":
        low, high = full_product(lifter.read("rdx", W64), frame.fetch(source, W64))
        state[names[1]], state[names[0]] = low, high
        return True
    if isinstance(state.get(names[0]), Pointer) or frame.pointer_in(source) is not None:
        return False
    a, b = lifter.read(names[0], W64), frame.fetch(source, W64)
    if mnemonic == "cmovc":
        state[names[0]] = if_carry(lifter.read("CF", CARRY), b, a)
        return True
    link, taken, given = _SUMS[mnemonic]
    result, carry = link(a, b, lifter.read(taken, CARRY) if taken else None)
    if mnemonic not in ("adcx", "adox"):  # the others write both flags
        lose_flags(lifter)
    state[names[0]], state[given] = result, carry
    return True
