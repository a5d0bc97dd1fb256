"""Proves the kernel that finds the matrix of a round of division steps.

Each step is cut out of the straight code, and shown to be a division step on three whole words, in
each case of a sign and a parity. A run of n steps is then replaced by what is known of any n steps:
they depend on the low n bits alone, they are linear with a matrix whose rows sum to at most 2^n in
magnitude, and they keep f and g within any signed range that holds both.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import pairwise, product
from operator import xor
from typing import Any, NamedTuple

from ...contracts import DivisionPlan
from ...ir import Kernel, Node
from .exact import Number, Whole, form_of
from .executor import UnprovedError, operate
from .lanes import LaneDomain, lane
from .quadratics import linear_sum

MOST_STEPS = 2**31  # which bounds the counter

_Terms = frozenset[object]  # a XOR of values, and of ANDs of two such XORs
_ONES: _Terms = frozenset({"all ones"})


class PackedNumbers(LaneDomain):
    """Adds what fields in one word need. Equal forms split alike, so a claim may repeat a step."""

    def __init__(self) -> None:
        self._unknowns: dict[int, Number] = {}
        self._splits: dict[object, tuple[Whole, Whole]] = {}
        self._names: dict[object, Number] = {}
        super().__init__()

    def unknown(self, low: int, high: int, samples: tuple[int, int] | None = None) -> Number:
        n = self._unknowns[self.ranges.latest] = super().unknown(low, high, samples)
        return n

    def in_bits(self, bits: int) -> Number:
        """Returns any signed number of so many bits."""
        return self.unknown(-(1 << (bits - 1)), (1 << (bits - 1)) - 1)

    def word(self, n: Whole) -> Any:
        return self.gather([(lane(0, 64, n), 0, 8)], 8)

    def multiply(self, a: Whole, b: Whole) -> Whole:
        """A factor that is a product itself becomes one unknown."""
        if isinstance(a, int) or isinstance(b, int):
            return super().multiply(a, b)
        return super().multiply(self._named(a), self._named(b))

    def _named(self, n: Number) -> Number:
        if n.form.degree < 2:
            return n
        key = n.form.shift, *n.form.terms()
        if key not in self._names:
            self._names[key] = self.unknown(n.low, n.high, n.samples)
        return self._names[key]

    def _split(self, n: Number, bits: int) -> tuple[Whole, Whole]:
        key = bits, n.form.shift, *n.form.terms()
        if key not in self._splits:
            self._splits[key] = self._split_fields(n, bits) or super()._split(n, bits)
        return self._splits[key]

    def _split_fields(self, n: Number, bits: int) -> tuple[Whole, Whole] | None:
        """Splits a sum of unknowns, of which some lie wholly above these bits."""
        if n.form.shift or n.form.degree > 1:
            return None
        terms = [(c, self._unknowns[i] if i else 1) for (_, i), c in n.form.terms()]
        above = [(c >> bits, x) for c, x in terms if c % (1 << bits) == 0]
        if not any(isinstance(x, Number) for _, x in above):
            return None
        rest, carried = self.split(self.combine(t for t in terms if t[0] % (1 << bits)), bits)
        return rest, self.combine([(1, carried), *above])

    def agree(self, a: Whole, b: Whole, bits: int) -> bool:
        """Tells whether two numbers are the same modulo 2^bits."""
        if linear_sum([(1, form_of(a)), (-1, form_of(b))]).is_multiple_of(1 << bits):
            return True
        return self.unsigned(self.combine([(1, a), (-1, b)]), bits) == 0

    def top_bits(self, n: Whole, shift: int, count: int) -> Whole:
        """Returns the top `count` bits of the word n 2^shift, as a signed number."""
        return self.split(self.signed(self.combine([(1 << shift, n)]), 64), 64 - count)[1]

    def expect_word(self, value: Any, expected: Whole, name: str) -> None:
        if value is None or not self.agree(self.wrapped(value, 0, 64), expected, 64):
            raise UnprovedError(f"{name} is not found right")


class _Words(NamedTuple):
    """The values that hold the complements of delta - 1/2, of (f - 1) / 2 and of g."""

    counter: int
    f: int
    g: int


class _Code:
    """The kernel as values, with the value that it stores to each word of the work space."""

    def __init__(self, kernel: Kernel, written: Sequence[str]) -> None:
        self.nodes: dict[int, Node] = {}
        self.stored: dict[int, int] = {}
        self._terms: dict[int, _Terms] = {}
        for node in kernel.body:
            if not isinstance(node, Node):
                raise UnprovedError("it is not straight code")
            if at := node.address:
                is_word = at.buffer == kernel.params[0] and (at.index_id, at.size) == (None, 8)
                if not is_word or at.offset % 8 or at.offset in self.stored:
                    raise UnprovedError("it does more than read words and then write them")
                if node.op == "store":
                    self.stored[at.offset] = node.args[0]
                    continue
            self.nodes[node.id] = node
        if sorted(self.stored) != sorted(map(offset_of, written)):
            raise UnprovedError("it writes other words than it should")

    def evaluate(self, domain: PackedNumbers, known: dict[int, Any], wanted: int) -> Any:
        """Returns a value from the known ones, which it adds to."""
        if wanted not in known:
            node = self.nodes[wanted]
            if node.address:
                raise UnprovedError("a value depends on more than it should")
            args = [self.evaluate(domain, known, arg) for arg in node.args]
            known[wanted] = operate(domain, node, args)
        return known[wanted]

    def step_inputs(self) -> list[_Words]:
        """Guesses the words before each step: it takes the sign of one, and halves another."""
        signs, halves = (
            [node for node in self.nodes.values() if (node.op, node.imm) == ("sar", (64, count))]
            for count in (63, 1)
        )
        xors = (node.args for node in self.nodes.values() if node.op == "xor")
        partners = {a: b for pair in xors for a, b in (pair, pair[::-1])}
        pairs = zip(signs, halves, strict=False)
        return [_Words(s.args[0], partners.get(s.id, s.id), half.args[0]) for s, half in pairs]

    def xor_terms(self, value: int) -> _Terms:
        if value not in self._terms:
            node, terms = self.nodes[value], frozenset[object]({value})
            if node.op in ("xor", "and", "andnot"):
                a, b = map(self.xor_terms, node.args)
                a = a ^ _ONES if node.op == "andnot" else a
                terms = a ^ b if node.op == "xor" else _both(a, b)
            elif node.op == "const" and node.imm[0] == node.type.ones:
                terms = _ONES
            self._terms[value] = terms
        return self._terms[value]


def _both(a: _Terms, b: _Terms) -> _Terms:
    return frozenset({frozenset({a, b})})


def offset_of(word: str) -> int:
    return 8 * DivisionPlan.WORDS.index(word)


class _StepCase:
    """One sign of delta and one parity of g, with the words that a division step gives then."""

    def __init__(self, before: _Words, is_positive: bool, is_odd: bool) -> None:
        self.domain = domain = PackedNumbers()
        counter = domain.unknown(-MOST_STEPS, -1) if is_positive else domain.unknown(0, MOST_STEPS)
        e, h = domain.in_bits(63), domain.in_bits(63)  # f = 2 e + 1, and g = 2 h + is_odd
        given = counter, domain.combine([(-1, e)], -1), domain.combine([(-2, h)], -1 - is_odd)
        if is_positive and is_odd:
            stepped = domain.combine([(-1, counter)], -2), h, domain.combine([(1, h), (-1, e)])
        else:
            g = domain.combine([(1, h), (int(is_odd), e)], int(is_odd))
            stepped = domain.combine([(1, counter)], -1), e, g
        self.expected = stepped[0], *(domain.combine([(-1, n)], -1) for n in stepped[1:])
        self.known = dict(zip(before, map(domain.word, given), strict=True))

    def gives(self, value: int, word: int) -> bool:
        found = self.known[value]
        return found is not None and self.domain.agree(
            self.domain.wrapped(found, 0, 64), self.expected[word], 64
        )


def _step_results(code: _Code, before: _Words) -> _Words:
    """Returns the first values that are, in every case, what a step makes of these three."""
    cases = [_StepCase(before, *case) for case in product((False, True), repeat=2)]
    found: dict[int, int] = {}
    reached = set(before)
    for node in code.nodes.values():
        is_known = (arg in reached or code.nodes[arg].op == "const" for arg in node.args)
        if reached.isdisjoint(node.args) or not all(is_known) or node.id in before:
            continue
        for case in cases:
            code.evaluate(case.domain, case.known, node.id)
        words = [i for i in range(3) if all(case.gives(node.id, i) for case in cases)]
        found |= dict.fromkeys(words, node.id)
        if len(found) == 3:
            return _Words(found[0], found[1], found[2])
        if not words:  # what follows from a result belongs to the next step
            reached.add(node.id)
    raise UnprovedError("a division step is not found right")


class _Round:
    """Follows the code around the runs. `low` have the low bits of (f - 1) / 2 and of g."""

    def __init__(self, code: _Code, plan: DivisionPlan) -> None:
        self.code, self.plan, self.domain = code, plan, PackedNumbers()
        domain = self.domain
        self.low: Sequence[Whole] = domain.in_bits(plan.window - 1), domain.in_bits(plan.window)
        self.counter = domain.unknown(-MOST_STEPS, MOST_STEPS)
        self.matrix: list[list[Whole]] = [[1, 0], [0, 1]]
        memory: dict[int, Whole] = {offset_of("counter"): self.counter}
        memory |= dict(zip(map(offset_of, ("half_f", "g")), self.low, strict=True))
        self.long: list[Whole] = []  # the two lowest limbs of f, and of g
        for at in (plan.limbs_offset, plan.limbs_offset + 8):
            memory[at] = domain.unknown(0, (1 << plan.LIMB_BITS) - 1)
            memory[at + plan.limb_size] = domain.in_bits(plan.LIMB_BITS + 2)
            pair = (1, memory[at]), (1 << plan.LIMB_BITS, memory[at + plan.limb_size])
            self.long.append(domain.combine(pair))
        loads = ((n.id, n.address.offset) for n in code.nodes.values() if n.address)
        self.known = {value: domain.word(memory[at]) for value, at in loads if at in memory}

    def _value(self, value: int) -> Any:
        return self.code.evaluate(self.domain, self.known, value)

    def run(self, first: _Words, last: _Words, needed_bits: int) -> None:
        """Checks the words that enter a run. Those that leave it are any that n steps may give."""
        domain, steps, window = self.domain, self.plan.run_steps, self.plan.window
        places = window, window + steps + 2  # of the matrix's columns, after the run
        domain.expect_word(self._value(first.counter), self.counter, "the counter")
        for row, value in enumerate(first[1:]):
            halved, word = 1 - row, self._value(value)
            if word is None:
                raise UnprovedError("a run starts from words that are not known")
            unit = 1 << (places[row] + steps - halved)
            low = domain.combine([(-1, domain.wrapped(word, 0, 64))], -1 - unit)
            low = domain.signed(low, 64)
            fits = domain.signed(low, window - halved) is low
            if not (fits and domain.agree(low, self.low[row], needed_bits - halved)):
                raise UnprovedError("a run does not start from the low bits of f and g")
        self.counter = domain.unknown(-MOST_STEPS, MOST_STEPS)
        self.low = domain.in_bits(window - 1), domain.in_bits(window)
        self.known[last.counter] = domain.word(self.counter)
        rows = [[domain.unknown(-(1 << steps), 1 << steps) for _ in "fg"] for _ in "fg"]
        for row, value in enumerate(last[1:]):
            fields = ((-1 << (at + row - 1), x) for at, x in zip(places, rows[row], strict=True))
            self.known[value] = domain.word(domain.combine([(-1, self.low[row]), *fields], -1))
        columns = list(zip(*self.matrix, strict=True))
        self.matrix = [[self._dot(row, column) for column in columns] for row in rows]

    def _dot(self, xs: Sequence[Whole], ys: Sequence[Whole]) -> Whole:
        return self.domain.combine(
            (1, self.domain.multiply(x, y)) for x, y in zip(xs, ys, strict=True)
        )

    def results(self) -> Mapping[str, Whole]:
        domain, plan = self.domain, self.plan
        scale, shift = 1 << (plan.LIMB_BITS - plan.round_steps), 64 - plan.window - plan.round_steps
        entries = (domain.combine([(scale, x)]) for row in self.matrix for x in row)
        f, g = (self._dot(row, self.long) for row in self.matrix)
        return {
            "counter": self.counter,
            "half_f": domain.top_bits(f, shift, plan.window - 1),
            "g": domain.top_bits(g, shift, plan.window),
            **dict(zip("uvqr", entries, strict=True)),
        }

    def finish(self) -> None:
        for name, expected in self.results().items():
            self.domain.expect_word(self._value(self.code.stored[offset_of(name)]), expected, name)


def _prove_notes(code: _Code, steps: Sequence[tuple[_Words, _Words]]) -> None:
    fs = [(code.xor_terms(before.f), code.xor_terms(after.f)) for before, after in steps]
    expected = {
        "rises": reduce(xor, (_both(x, y ^ _ONES) for x, y in fs)),
        "halvings": reduce(xor, (y for _, y in fs)),
        "last_f": fs[-1][1],
    }
    for name, terms in expected.items():
        if code.xor_terms(code.stored[offset_of(name)]) != terms:
            raise UnprovedError(f"{name} is not found right")


def prove_steps(kernel: Kernel, plan: DivisionPlan) -> None:
    notes = () if plan.factor else ("rises", "halvings", "last_f")
    code = _Code(kernel, ("counter", "half_f", "g", *"uvqr", *notes))
    steps = [(before, _step_results(code, before)) for before in code.step_inputs()]
    count = plan.run_steps
    if len(steps) != plan.round_steps:
        raise UnprovedError(f"it does not have {plan.round_steps} steps")
    state = _Round(code, plan)
    for start in range(0, len(steps), count):
        run = steps[start : start + count]
        if any(after != before for (_, after), (before, _) in pairwise(run)):
            raise UnprovedError("a step does not go on from the one before")
        state.run(run[0][0], run[-1][1], len(steps) - start + (2 if notes else 0))
    state.finish()
    if notes:
        _prove_notes(code, steps)
