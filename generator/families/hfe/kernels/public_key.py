"""These kernels find the public key's coefficients as field elements, before the output map.

Row i of S gives the variable x_i an element X and vinegar bits y. Write V_k = X^(2^k), and
G_k = the sum of a_kl V_l for l < k, plus the linear part of b_k(y). All are linear in x, and

    F = Q + the sum of b_k(0) V_k + c(y),    where Q = the sum of V_k G_k.

The coefficient of x_i x_j is F(e_i + e_j) + F(e_i) + F(e_j) + F(0). The share of c is a masked sum
of rows. That of Q takes I + 1 products and one reduction, in either of two ways:

- *interpolation* evaluates Q at the point e_i + e_j, and adds its values at e_i and at e_j. That
  costs two sums before each product.
- *direct* takes the sum of V_k(j) U_k(i), for U_k = G_k + the sum of a_lk V_l for l > k, and moves
  the terms y_p(j) b_kp V_k(i) to the masked rows. That costs more products for each variable.
"""

from functools import cached_property

from ....algebra.integers import ceil_div
from ....fields import Form, Operations, Reduced
from ....fields.pricing import price
from ....ir import Builder, Carried, Index, Kernel, Pointer
from .central import Central
from .matrices import add_rows

METHODS = ("interpolation", "direct")


class PublicCoefficients:
    """A *record* of a variable is these elements: the V_k; the G_k or U_k; Q; its coefficient.

    The *terms* of the central map are these: c(0) and the b_k(0); the a_kl; the b_kp.
    A *column* has what `row` needs of as many records as the field has lanes.
    """

    def __init__(self, central: Central, operations: Operations, method: str) -> None:
        self.central, self.operations, self.direct = central, operations, method == "direct"
        self.shape, self.field = central.shape, central.field
        self.lanes, self.size, self.powers = self.field.lanes, self.field.size, self.shape.powers
        self.g_at, self.q_at = self.powers * self.size, 2 * self.powers * self.size
        self.own_at, self.record_bytes = self.q_at + self.size, self.q_at + 2 * self.size
        self.a_at = (self.powers + 1) * self.size
        self.b_at = self.a_at + self.powers**2 * self.size
        vinegar_terms = self.shape.vinegar * self.powers if self.direct else 0
        self.terms_bytes = self.b_at + vinegar_terms * self.size
        self.saved = self.lanes.saved_size(Form.PREPARED if self.direct else Form.ELEMENT)
        self.column_bytes = self.saved * (self.powers if self.direct else 2 * self.powers + 1)
        self.columns = ceil_div(self.shape.variables, self.lanes.width)

    @cached_property
    def terms(self) -> Kernel:
        s = self.shape
        k = Builder("central_terms", "The terms of the central map, which start as zero.")
        terms, key = k.inout("terms", self.terms_bytes), k.input("key", s.key_bytes)
        zero = k.scratch("zero", s.span(s.variables))
        k.clear(zero, s.span(s.variables), s.word)
        k.call(self.central.specialise, terms, key, zero, zero)
        k.call(self.central.quadratic, terms + self.a_at, key)
        if self.direct and s.vinegar:
            k.call(self.central.vinegar_linear, terms + self.b_at, key)
        return k.finish()

    @cached_property
    def record(self) -> Kernel:
        s, f, size, dot = self.shape, self.field.single, self.size, self.operations.dot
        k = Builder("variable_record", "The record of the variable whose row of S is x, with y.")
        record, terms = k.output("record", self.record_bytes), k.input("terms", self.terms_bytes)
        key, x = k.input("key", s.key_bytes), k.input("x", s.span(s.variables))
        y = k.input("y", s.span(s.vinegar))
        fixed, total = k.scratch("fixed", self.a_at), k.scratch("total", size)
        zero, g = k.scratch("zero", s.span(s.n)), record + self.g_at

        def add(to: Pointer, *places: Pointer) -> None:
            value = f.load(places[0])
            for place in places[1:]:
                value = f.add(value, f.load(place))
            f.store(to, value)

        with k.step("powers"):
            k.call(self.central.element, record, x)
            for at in k.loop((self.powers - 1) * size, stride=size):
                k.call(self.operations.sqr, record + at + size, record + at)
        with k.step("their factors"):
            k.clear(zero, s.span(s.n), s.word)
            k.call(self.central.specialise, fixed, key, y, zero)
            for i in k.loop(self.powers):
                k.call(dot, total, terms + self.a_at + i * self.powers * size, record, i)
                add(g + i * size, total, fixed + (i + 1) * size, terms + (i + 1) * size)
        with k.step("the linear coefficient, F(e_i) + F(0)"):
            k.call(dot, record + self.q_at, record, g, self.powers)
            k.call(dot, total, record, terms + size, self.powers)
            add(record + self.own_at, record + self.q_at, total, fixed, terms)
        if self.direct:
            with k.step("the other half of the symmetric form"):
                for i in k.loop(self.powers):
                    a = terms + self.a_at + i * (self.powers + 1) * size
                    k.call(dot, total, a, record + i * size, self.powers - i)
                    add(g + i * size, g + i * size, total)
        return k.finish()

    def _factor(self, a: Reduced) -> Reduced:
        return self.lanes.prepare(a) if self.direct else a

    @cached_property
    def arrange(self) -> Kernel:
        lanes = self.lanes
        k = Builder("variable_columns", f"The columns, each from {lanes.width} of the records.")
        columns = k.output("columns", self.columns * self.column_bytes)
        records = k.input("records", self.columns * lanes.width * self.record_bytes)
        for j in k.loop(self.columns):
            for i in k.loop(self.column_bytes // self.saved):
                first = records + j * lanes.width * self.record_bytes + i * self.size
                a = lanes.load_lanes([first + n * self.record_bytes for n in range(lanes.width)])
                lanes.save(columns + j * self.column_bytes + i * self.saved, self._factor(a))
        return k.finish()

    def _share(self, k: Builder, own: Pointer, other: Pointer) -> Reduced:
        lanes = self.lanes
        total = Carried(lanes.zero(k, Form.WIDE))

        def at_sum(at: Index | int) -> Reduced:
            return lanes.add(*(lanes.restore(side + at, Form.ELEMENT) for side in (own, other)))

        for at in k.loop(self.powers * self.saved, total, stride=self.saved):
            if self.direct:
                a, b = (lanes.restore(side + at, Form.PREPARED) for side in (own, other))
            else:
                a, b = (lanes.prepare(at_sum(at + i * self.saved)) for i in (0, self.powers))
            total.values = lanes.accumulate(total.values, lanes.multiply(a, b))
        value = lanes.reduce(total.values)
        return value if self.direct else lanes.add(value, at_sum(2 * self.powers * self.saved))

    @property
    def column_cycles(self) -> float:
        """Returns the price of one trip of `row`."""

        def trip(out: Pointer, own: Pointer, other: Pointer) -> None:
            self.lanes.store(out, self._share(out.offset.builder, own, other))

        return price(self.field.target, trip).throughput

    @cached_property
    def row(self) -> Kernel:
        lanes = self.lanes
        k = Builder(
            "coefficient_row",
            "out[j] = Q's share of the coefficient of x_i x_j, from the record of x_i.",
            layout=f"`count` columns, each for {lanes.width} of the j. {self.field.layout}",
            method=f"{'Direct' if self.direct else 'By interpolation'}. {self.field.method}",
        )
        out, record = k.output("out", None), k.input("record", self.record_bytes)
        columns, count = k.input("columns", None), k.count("count")
        own = k.scratch("own", self.column_bytes)
        with k.step("the record in every lane"):
            for i in k.loop(self.column_bytes // self.saved):
                a = lanes.load_splat(record + (self.g_at if self.direct else 0) + i * self.size)
                lanes.save(own + i * self.saved, self._factor(a))
        for j in k.loop(count):
            share = self._share(k, own, columns + j * self.column_bytes)
            lanes.store(out + j * lanes.width * self.size, share)
        return k.finish()

    @cached_property
    def encode(self) -> Kernel:
        span = self.central.span
        k = Builder(
            "encode_many", f"out[j] = the encoding of a[j] for j < count, {span} bytes apart."
        )
        out, a = k.output("out", None), k.input("a", None)
        for j in k.loop(k.count("count")):
            self.field.encode(out + j * span, self.field.single.load(a + j * self.size))
        return k.finish()

    @cached_property
    def add_vinegar(self) -> Kernel:
        s, span, words = self.shape, self.central.span, self.central.words
        k = Builder(
            "add_vinegar",
            "out[j] += the vinegar's share of the coefficient of x_i x_j, for 0 < j < count.",
            layout=f"y has the vinegar bits of x_i and the variables after it, {s.span(s.vinegar)} "
            "bytes apart.",
        )
        out, record = k.inout("out", None), k.input("record", self.record_bytes)
        terms, key = k.input("terms", self.terms_bytes), k.input("key", s.key_bytes)
        y, count = k.input("y", None), k.count("count")
        rows = k.scratch("rows", s.vinegar * span)
        k.call(self.central.vinegar_polar, rows, key, y)
        if self.direct:
            total, bits = k.scratch("total", self.size), k.scratch("bits", span)
            k.clear(bits, span, s.word)
            for p in k.loop(s.vinegar):
                b = terms + self.b_at + p * self.powers * self.size
                k.call(self.operations.dot, total, b, record, self.powers)
                k.call(self.encode, bits, total, 1)
                both = (at.load_words(s.word, words) for at in (rows + p * span, bits))
                (rows + p * span).store_words([a ^ b for a, b in zip(*both, strict=True)])
        for j in k.loop(count - 1):
            at, bits_at = out + (j + 1) * span, y + (j + 1) * s.span(s.vinegar)
            at.store_words(add_rows(at.load_words(s.word, words), bits_at, rows, s.vinegar, span))
        return k.finish()
