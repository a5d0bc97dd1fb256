"""The kernels that the finder calls. `RootStep` in contracts/ defines their words."""

from functools import cached_property

from ....contracts import RootStep, RootStepName
from ....fields import Field
from ....ir import W64, Kernel
from .calls import ElementCalls


class Steps:
    """`tests` is the width of a row."""

    def __init__(self, field: Field, tests: int) -> None:
        self.field, self.tests = field, tests

    def _start(self, name: RootStepName) -> ElementCalls:
        return ElementCalls(self.field, RootStep(name, self.field.algebra, self.tests))

    @cached_property
    def is_zero(self) -> Kernel:
        call = self._start("is_zero")
        k, a = call.k, call.reads("a")
        flag = k.variables(k.const(W64, 1))
        for i in k.loop(k.count("count"), flag):
            flag[0] = flag.values[0] & call.equal(a[i], call.zero)
        return k.finish(flag.values[0])

    @cached_property
    def monic(self) -> Kernel:
        call = self._start("monic")
        k, tail, f = call.k, call.updates("tail"), call.updates("f")
        degree, factor = k.count("degree"), call.element("factor")
        with k.step("multiply by X while the top coefficient is 0"):
            for _ in k.loop(degree):
                is_short = call.equal(f[degree], call.zero)
                for i in call.downwards(degree):
                    call("select", f[i + 1], f[i + 1], f[i], is_short)
                call("select", f[0], f[0], call.zero, is_short)
        call("inv", factor, f[degree])
        call("neg", factor, factor)
        for i in k.loop(degree):
            call("mul", tail[i], f[i], factor)
        return k.finish(call.equal(f[degree], call.zero))

    @cached_property
    def common_factor(self) -> Kernel:
        call = self._start("common_factor")
        k, f, h, g = call.k, call.updates("f"), call.reads("h"), call.updates("spare")
        degree, negated = k.count("degree"), call.element("negated")
        cancelled, delta = g.after(degree + 1), k.variables(k.const(W64, 1))
        call.fill(g, 0, 1)
        call.copy(g.after(1), h, degree)
        for _ in k.loop(2 * degree - 1, delta):
            with k.step("cancel the top coefficient of g"):
                call("neg", negated, g[degree])
                call("sub_many", cancelled.start, g.start, g.start, degree)
                call("scale_add", cancelled.start, f[degree], g.start, degree)
                call("scale_add", cancelled.start, negated, f.start, degree)
            with k.step("f = g if that has the lower degree"):
                (old,) = delta.values
                swap = (-old).sar(63) & (call.equal(g[degree], call.zero) - 1)
                delta[0] = (old ^ swap) - swap + 1
                for i in k.loop(degree + 1):
                    call("select", f[i], f[i], g[i], swap)
            call.copy(g.after(1), cancelled, degree)
        return k.finish()

    @cached_property
    def conjugate(self) -> Kernel:
        call = self._start("conjugate")
        k, rows, basis = call.k, call.updates("rows", self.tests), call.updates("basis")
        power, tail, degree = call.updates("power"), call.reads("tail"), k.count("degree")
        for i in call.downwards(degree):
            call("scale_add", rows[i], power[i], basis.start, self.tests)
            call("sqr", power[2 * i], power[i])
            call("from_uint", power[2 * i + 1], 0)
        for i in call.downwards(degree - 1):
            call("scale_add", power[i], power[degree + i], tail.start, degree)
        call("mul_many", basis.start, basis.start, basis.start, self.tests)
        return k.finish()

    @cached_property
    def square(self) -> Kernel:
        call = self._start("square")
        k = call.k
        start, tail, spare = k.inout("rows", None), call.reads("tail"), k.inout("spare", None)
        degree, width = k.count("degree"), k.count("width")
        rows, total, term = call.vector(start, width), spare, spare + width * call.size
        with k.step("from the top down, so that each row is read before it is replaced"):
            for top in call.downwards(2 * degree - 1):
                first = (top < degree).select(0, top + 1 - degree)
                call("sub_many", total, start, start, width)
                for i in k.loop(((top + 1) >> 1) - first):
                    call("mul_many", term, rows[first + i], rows[top - first - i], width)
                    call("add_many", total, total, term, width)
                with k.when((top & 1).equals(0)):
                    call("mul_many", term, rows[top >> 1], rows[top >> 1], width)
                    call("add_many", term, term, total, width)
                    call("add_many", rows[top], term, total, width)
                with k.otherwise():
                    call("add_many", rows[top], total, total, width)
        for i in call.downwards(degree - 1):
            call.reduce_row(rows, degree + i, tail, degree, width)
        return k.finish()

    @cached_property
    def times_linear(self) -> Kernel:
        call, width = self._start("times_linear"), self.tests
        k, rows, shifts = call.k, call.updates("rows", width), call.reads("shifts")
        tail, degree = call.reads("tail"), k.count("degree")
        call("sub_many", rows[degree], rows.start, rows.start, width)
        for i in call.downwards(degree):
            call("add_many", rows[i + 1], rows[i + 1], rows[i], width)
            call("mul_many", rows[i], rows[i], shifts.start, width)
        call.reduce_row(rows, degree, tail, degree, width)
        return k.finish()

    @cached_property
    def narrow(self) -> Kernel:
        call = self._start("narrow")
        k, terms, test, tail = call.k, call.updates("terms"), call.reads("test"), call.reads("tail")
        product, degree = call.updates("spare"), k.count("degree")
        call.extend(terms, tail, degree, degree - 1)
        for i in k.loop(degree):
            call("dot", product[i], test.start, terms[i], degree)
        leaves_none = k.call_value(self.is_zero, product.start, degree)
        for i in k.loop(degree):
            call("select", terms[i], product[i], terms[i], leaves_none)
        return k.finish()

    @cached_property
    def isolate(self) -> Kernel:
        call = self._start("isolate")
        k, root = call.k, call.k.output("root", self.field.size)
        terms, rows, tail = call.reads("terms"), call.reads("rows"), call.reads("tail")
        kept, degree = call.updates("spare"), k.count("degree")
        product, test = kept.after(2 * degree), kept.after(3 * degree)
        call.copy(kept, terms, degree)
        for j in k.loop((degree > 1).select(self.tests, 0)):
            call.copy(test, call.vector(rows[j], self.tests), degree)
            k.call(self.narrow, kept.start, test.start, tail.start, product.start, degree)
        with k.step("the ratio of the terms"):
            call.extend(kept, tail, degree, 1)
            call("inv", root, kept[0])
            call("mul", root, root, kept[1])
            for i in k.loop(degree):
                call("mul", product[i], root, kept[i])
                call("sub", product[i], product[i], kept[i + 1])
        return k.finish(k.call_value(self.is_zero, product.start, degree))

    @cached_property
    def deflate(self) -> Kernel:
        call = self._start("deflate")
        k, terms, rows = call.k, call.updates("terms"), call.updates("rows", self.tests)
        tail, root = call.updates("tail"), k.input("root", self.field.size)
        lower, term = k.count("degree") - 1, call.element("term")
        with k.step("take the root out of the sequence"):
            for i in k.loop(lower):
                call("mul", term, root, terms[i])
                call("sub", terms[i], terms[i + 1], term)
        with k.step("divide by X - root"):
            call("sub", tail[lower], tail[lower], root)
            for i in call.downwards(lower - 1):
                call("mul", term, root, tail[i + 2])
                call("add", tail[i + 1], tail[i + 1], term)
            call.copy(tail, tail.after(1), lower)
        call.reduce_row(rows, lower, tail, lower, self.tests)
        return k.finish()
