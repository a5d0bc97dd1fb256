"""Finds the entry of a target's table that decoded instructions are an instance of.

An entry's `asm` is a template of one instruction or of several, one to a line. It is the only
source of what an instruction means, so whatever a table gains can be read.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ....ir import INDEX, Node, Type
from ....ir.operations import CHAINED
from ....targets import Instruction, Target
from ..retired import readable_instructions
from .decoding import REGISTERS, Decoded, Operand, canonical, number

_ROLE = re.compile(r"(?:[a-z]+ |(\d+) - )?\{(\w)(?::(\d+))?\}")
_DECORATION = re.compile(r" ?\{\{(\w+)\}\}")


class _Role(NamedTuple):
    """A role is a place in a template for an operand."""

    name: str  # d, a, n, or an operand's number
    bits: int  # 0 for those of its value's type
    minuend: int  # if not 0, the operand is this less the role's number


class _Step(NamedTuple):
    mnemonic: str
    mask: str
    operands: tuple[_Role | Operand, ...]


class InstructionForm(NamedTuple):
    node: Node
    first: Type  # of the operands
    instruction: Instruction


class Match(NamedTuple):
    form: InstructionForm
    bound: dict[str, Operand]  # by role
    length: int  # in instructions
    temporaries: list[str]  # the registers that the template names itself


def _pattern(text: str) -> _Role | Operand:
    if role := _ROLE.fullmatch(text):
        return _Role(role[2], int(role[3] or 0), int(role[1] or 0))
    return REGISTERS.get(text) or number(int(text, 0))


@cache
def _steps(template: str) -> tuple[_Step, ...]:
    steps = []
    for line in template.split("\n"):
        mask = "".join(f"{{{name}}}" for name in _DECORATION.findall(line) if "to" not in name)
        mnemonic, _, rest = _DECORATION.sub("", line).strip().partition(" ")
        operands = tuple(map(_pattern, rest.split(", ")))
        steps.append(_Step(canonical(mnemonic, bool(mask)), mask, operands))
    return tuple(steps)


@cache
def _forms(
    target: Target, retired: bool
) -> dict[tuple[str, Operand | None], list[InstructionForm]]:
    """Lists a target's forms by their first mnemonic, and by its last operand if that is fixed."""
    found = defaultdict(list)
    for node, first, instruction in readable_instructions(target, retired):
        if instruction.asm and INDEX not in (node.type, first) and node.op not in CHAINED:
            mnemonic, _, (*_, last) = _steps(instruction.asm)[0]
            fixed = last if isinstance(last, Operand) else None
            found[mnemonic, fixed].append(InstructionForm(node, first or node.type, instruction))
    return found


def _fits(form: InstructionForm, role: _Role, given: Operand, masked: bool) -> bool:
    node, first, instruction = form
    if role.name == "a":  # where there is a mask, it decides how many bytes are accessed
        return given.in_memory and (masked or given.bits == 8 * node.imm[0])
    if role.name == "n":
        return given.kind == "number"
    if given.kind == "number":
        return instruction.immediate and role.name == "1"
    if given.in_memory:
        return role.name == str(instruction.fold) and given.bits <= first.bits
    bits = role.bits or (node.type if role.name == "d" else first).bits
    return given.bits == bits and given.name[0] == ("v" if bits > 64 else "r")


def _match(form: InstructionForm, code: Sequence[Decoded], at: int) -> Match | None:
    steps = _steps(form.instruction.asm)
    if at + len(steps) > len(code):
        return None
    bound: dict[str, Operand] = {}
    temporaries: list[str] = []
    written: set[str] = set()  # a later step finds no operand in these registers
    for step, one in zip(steps, code[at : at + len(steps)], strict=True):
        if (step.mnemonic, step.mask, len(step.operands)) != (
            one.mnemonic,
            one.mask,
            len(one.operands),
        ):
            return None
        for pattern, operand in zip(step.operands, one.operands, strict=True):
            if isinstance(pattern, Operand):
                if pattern != operand:
                    return None
                temporaries += [operand.name] if operand.name else []
                continue
            if not _fits(form, pattern, operand, bool(step.mask)):
                return None
            given = number(pattern.minuend - operand.number) if pattern.minuend else operand
            if bound.setdefault(pattern.name, given)._replace(bits=0) != given._replace(bits=0):
                return None
            if pattern.name != "d" and written & {operand.name, operand.via}:
                return None
        if one.operands[0].kind == "register":
            written.add(one.operands[0].name)
    if form.instruction.tied and bound.setdefault("0", bound["d"]).name != bound["d"].name:
        return None
    return Match(form, bound, len(steps), temporaries)


def find_form(target: Target, retired: bool, code: Sequence[Decoded], at: int) -> Match | None:
    """Returns a form that the code from this place on starts with, if there is one."""
    table, one = _forms(target, retired), code[at]
    for last in (*one.operands[-1:], None):
        for form in table.get((one.mnemonic, last), ()):
            if match := _match(form, code, at):
                return match
    return None
