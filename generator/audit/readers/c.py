"""Reads a C kernel back into IR. Only the statements that our printer writes are understood."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from string import digits

from ...ir import INDEX, V128, W64, Buffer, Kernel, Node, Pointer, Predicate, Type, Value
from ...ir.carries import add_carry, full_product, if_carry, no_carry, sub_borrow
from ...ir.operations import CHAINED
from ...targets import Instruction, Target
from .c_text import VARIABLE, Line, c_types, sort_lines, variable_types, vector_types
from .lifting import Control, Held, Lifter, Reading, Symbols, UnreadableError, is_immediate
from .retired import readable_instructions

_VALUE = rf"\b{VARIABLE}\b|\bc\d+\b|\bold\d+\b|UINT64_C\(\w+\)|\(uint64_t\)\w+_\b"
_ADDRESS = (
    rf"\b(\w+_p|\w+_table_\w+)\b(?: \+ (\d+)| \+ \(size_t\)\(({_VALUE})(?: ([+-]) (\d+))?\))?"
)
_OPERAND = re.compile(f"(?P<address>{_ADDRESS})|{_VALUE}")
_ROLE = re.compile(r"(?<!\{)\{([0-9a])\}")
_LOOP = re.compile(rf"for \((i\d+) = 0; \1 < ({_VALUE})(?: && (.+))?; \1 \+= ([1-9]\d*)\) \{{")
_ASSIGNMENT = re.compile(rf"(?:({VARIABLE}) = )?(.*);")
_COPY = re.compile(rf"(\w+) (old\d+) = ({_VALUE});")
_BRANCH = re.compile(r"if \((.+)\) \{")
_CONDITIONS = {
    Predicate.ZERO: re.compile(rf"({_VALUE}) == 0"),
    Predicate.NONZERO: re.compile(rf"({_VALUE}) != 0"),
    Predicate.NEGATIVE: re.compile(rf"\(int64_t\)({_VALUE}) < 0"),
    Predicate.NONNEGATIVE: re.compile(rf"\(int64_t\)({_VALUE}) >= 0"),
}
_IF_CARRY = re.compile(rf"(w\d+) = ({_VALUE}) \^ \(\(\2 \^ ({_VALUE})\) & OPAQUE\(0 - (f\d+)\)\);")
_LINK = re.compile(
    rf"(?:(w\d+) = )?(FULL_PRODUCT|ADD_CARRY|SUB_BORROW)\(({_VALUE}), ({_VALUE})(?:, (0|f\d+))?, "
    r"(?:&([wf]\d+)|NULL)\);"
)


@cache
def _expressions(
    target: Target, retired: bool
) -> dict[str, list[tuple[Node, Type | None, Instruction]]]:
    """Lists a target's forms by their text, with @ for each operand and # for a shift's count."""
    found = defaultdict(list)
    for node, first, form in readable_instructions(target, retired):
        is_copy = INDEX in (node.type, first) and node.op in ("resize", "declassify")
        if not is_copy and node.op not in CHAINED:
            found[form.c.format("@", "@", "@", a="@", n="#")].append((node, first, form))
    return found


def read_c(
    text: str, model: Kernel, target: Target, symbols: Symbols, skeleton: str | None = None
) -> Reading:
    """Reads a C kernel, which must share its includes, prototypes and wiping with `skeleton`."""
    frame, constants, variables, statements = sort_lines(text, target)
    if skeleton is not None and frame != sort_lines(skeleton, target).frame:
        raise UnreadableError("the includes, prototypes or wiping are not those of this kernel")
    used = re.findall(rf"\b{VARIABLE}\b", "\n".join(line for _, line in statements))
    if undeclared := set(used) - variables:
        raise UnreadableError(f"{min(undeclared)} is not declared")
    lifter = Lifter(model, symbols)
    for line in constants:
        _, _, c_type, name, *_ = line.split()
        words = [int(word, 16) for word in re.findall(r"0x([0-9a-f]+)", line)]
        value = sum(word << (64 * i) for i, word in enumerate(words))
        lifter.state[name] = lifter.const(vector_types(target)[c_type], value)
    kernel = _StatementReader(lifter, target).run(statements)
    return Reading(kernel, list(lifter.leaking_lines))


class _StatementReader:
    def __init__(self, lifter: Lifter, target: Target) -> None:
        self.lifter, self.target = lifter, target
        self.expressions = _expressions(target, lifter.symbols.retired)
        self.types = variable_types(target)
        self.bases: dict[str, Pointer] = {}
        for declared in (*lifter.model.params, *lifter.model.locals):
            if isinstance(declared, Buffer):
                self.bases[f"{declared.name}_p"] = lifter.pointer(declared)
            else:
                lifter.state[f"(uint64_t){declared.name}_"] = lifter.argument(declared)
        for symbol, table in lifter.symbols.tables.items():
            if table in lifter.named:
                self.bases[symbol] = lifter.named[table]

    def run(self, lines: list[Line]) -> Kernel:
        if not lines or lines.pop()[1] != "}":
            raise UnreadableError("the function does not end")
        returned = lines.pop()[1] if lines and self.lifter.model.result is not None else ""
        self.block(lines)
        if self.lifter.model.result is None:
            return self.lifter.finish()
        match = re.fullmatch(rf"return \(int\)\(int64_t\)({_VALUE});", returned)
        if match is None:
            raise self.lifter.unreadable("no result")
        return self.lifter.finish(self.value(match[1]))

    def block(self, lines: list[Line]) -> None:
        at = 0
        copies: set[str] = set()
        while at < len(lines):
            self.lifter.line, text = lines[at]
            at += 1
            if control := self.control(text):
                start, depth = at, 1
                while depth and at < len(lines):
                    depth += lines[at][1].endswith("{") - (lines[at][1] == "}")
                    at += 1
                if depth:
                    raise self.lifter.unreadable("a block that does not end")
                self.nested_block(control, lines[start : at - 1])
            elif copy := _COPY.fullmatch(text):
                if copy[2] in copies:
                    raise self.lifter.unreadable(f"{copy[2]} is declared twice")
                copies.add(copy[2])
                self.declare_copy(*copy.groups())
            elif not self.chained(text):
                self.statement(text)

    def declare_copy(self, c_type: str, name: str, source: str) -> None:
        value = self.lifter.state[name] = self.value(source)
        if c_type != c_types(self.target).get(value.type, "uint64_t"):
            raise self.lifter.unreadable(f"{name} has another type than {source}")

    def chained(self, text: str) -> bool:
        """Reads a statement if it is a link of a carry chain, and tells whether it was."""
        if match := re.fullmatch(r"(f\d+) = 0;", text):
            self.lifter.state[match[1]] = no_carry(self.lifter.const(W64, 0))
        elif match := _IF_CARRY.fullmatch(text):
            self.lifter.state[match[1]] = if_carry(*(self.value(match[i]) for i in (4, 3, 2)))
        elif match := _LINK.fullmatch(text):
            result, name, first, second, taken, extra = match.groups()
            a, b = self.value(first), self.value(second)
            if (name == "FULL_PRODUCT") != (taken is None) or (
                extra and (extra[0] == "f") != bool(taken)
            ):
                return False
            link = add_carry if name == "ADD_CARRY" else sub_borrow
            carry = None if taken in (None, "0") else self.value(taken)
            values = link(a, b, carry) if taken else full_product(a, b)
            self.lifter.state.update(
                (n, v) for n, v in zip((extra, result), values[::-1], strict=True) if n
            )
        return match is not None

    def control(self, text: str) -> Control | None:
        """Reads the line that opens a loop or a branch, if this is one."""
        if branch := _BRANCH.fullmatch(text):
            predicate, tested = self.condition(branch[1])
            return Control(None, tested, predicate=predicate)
        if loop := _LOOP.fullmatch(text):
            counter, stop, condition, stride = loop.groups()
            leaving = self.condition(condition) if condition else (None, None)
            return Control(counter, partial(self.value, stop), int(stride), *leaving)
        return None

    def condition(self, text: str) -> tuple[Predicate, Callable[[], Value]]:
        for predicate, pattern in _CONDITIONS.items():
            if (match := pattern.fullmatch(text)) and self.value(match[1]).type is W64:
                return predicate, partial(self.value, match[1])
        raise self.lifter.unreadable(f"the condition {text}")

    def nested_block(self, control: Control, body: list[Line]) -> None:
        """Reads a body. It may declare copies old0, old1, ... anew, so the outer ones are lost."""
        self.lifter.state = {
            name: held for name, held in self.lifter.state.items() if str(name)[:3] != "old"
        }
        self.lifter.controlled(control, partial(self.block, body))

    def value(self, text: str) -> Value:
        if match := re.fullmatch(r"UINT64_C\((0|[1-9]\d*|0x[0-9a-f]+)\)", text):
            return self.lifter.const(W64, int(match[1], 0))
        held = self.lifter.state.get(text)
        if not isinstance(held, Value):
            raise self.lifter.unsafe(f"{text} has no value here")
        return held

    def operand(self, match: re.Match[str]) -> Value | Pointer:
        if not match["address"]:
            return self.value(match[0])
        _, name, offset, via, sign, more = match.groups()
        if name not in self.bases or re.match(r"0\d", offset or more or ""):
            raise self.lifter.unsafe(f"{match[0]} is in no buffer")
        pointer = self.bases[name] + int(offset or 0) + int(sign + more if sign else 0)
        return pointer + self.lifter.public(self.value(via)) if via else pointer

    def statement(self, text: str) -> None:
        match = _ASSIGNMENT.fullmatch(text)
        if match is None:
            raise self.lifter.unreadable(text)
        name, expression = match[1] or "", match[2]
        called = expression.removeprefix("(uint64_t)") if name else expression
        symbol = called.partition("(")[0]
        if symbol in self.lifter.symbols.callees and name[:1] in ("", "i", "w"):
            listed = called.removeprefix(symbol)
            args: list[Held] = [self.operand(found) for found in _OPERAND.finditer(listed)]
            shape = _OPERAND.sub("@", listed).replace("(size_t)@", "@")
            if shape != f"({', '.join('@' * len(args))})":
                raise self.lifter.unreadable(text)
            self.lifter.invoke(symbol, args, name or None)
            return
        operands = [self.operand(found) for found in _OPERAND.finditer(expression)]
        if name and name.rstrip(digits) not in self.types:
            raise self.lifter.unreadable(text)
        shape, kind = _OPERAND.sub("@", expression), self.types.get(name.rstrip(digits))
        if (
            shape in ("@", "REVEALED(@)")
            and isinstance(operands[0], Value)
            and kind == operands[0].type
        ):
            self.lifter.state[name] = operands[0]
            return
        count = re.search(r"(?:<<|>>|,) ([1-9]\d*)\)*(?:$| \|)", shape)
        options = [(option, 0) for option in self.expressions.get(shape, [])]
        if count:
            general = re.sub(rf"(<<|>>|,|-) {count[1]}\b", r"\1 #", shape)
            options += [(option, int(count[1])) for option in self.expressions.get(general, [])]
        if picks := re.findall(r"vcreate_u8\((0x[0-9a-f]{1,16})ull\)", shape):
            options += self.table_shuffle(picks, shape)
        for (node, first, form), n in options:
            if self.apply(name, kind, node, first, form, operands, n):
                return
        raise self.lifter.unreadable(text)

    def table_shuffle(
        self, halves: list[str], shape: str
    ) -> list[tuple[tuple[Node, Type, Instruction], int]]:
        """Finds a shuffle whose picks are spelt out in its text."""
        data = b"".join(int(half, 16).to_bytes(8, "little") for half in halves)
        node = Node(0, "shuffle", V128, imm=tuple(pick if pick < 16 else -1 for pick in data))
        form = self.target.instruction(node, V128)
        return [((node, V128, form), 0)] if form and form.c.format("@", "@") == shape else []

    def apply(
        self,
        name: str,
        kind: Type | None,
        node: Node,
        first: Type | None,
        form: Instruction,
        operands: list[Value | Pointer],
        count: int,
    ) -> bool:
        """Emits the node, if the variables have its types and a repeated operand is the same."""
        bound: dict[str, Value | Pointer] = {}
        for role, operand in zip(_ROLE.findall(form.c), operands, strict=True):
            earlier = bound.setdefault(role, operand)
            if isinstance(operand, Pointer) != (role == "a"):
                return False
            if not self.lifter.equal(earlier, operand):
                return False
        args = [value for role in "012" if isinstance(value := bound.get(role), Value)]
        result = W64 if node.type == INDEX else node.type
        wanted = W64 if first == INDEX else first or result
        if any(arg.type != wanted for arg in args) or kind != (
            None if node.op == "store" else result
        ):
            return False
        secret = any(arg.id in self.lifter.secret for arg in args)
        if node.type == INDEX and secret and not self.lifter.model.declassifies:
            return False  # the forms for index values have no barrier against the compiler
        if count and not is_immediate(node, count):
            return False
        at = bound.get("a")
        if not isinstance(at, Pointer):
            self.lifter.state[name] = self.lifter.operation(node, result, args, count or None)
        elif node.op == "store":
            self.lifter.write(at, args[0], node.imm[0])
        else:
            self.lifter.state[name] = self.lifter.load_like(node._replace(type=result), at)
        return True
