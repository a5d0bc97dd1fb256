"""These kernels find the minimal polynomial of beta in GF(q)[y] / F(y), as for a Goppa code.

Let top(a) be the coefficient of y^(t-1). The minimal polynomial is irreducible, so the shortest
recurrence of top(beta^i) is either that polynomial or empty, and it is not empty if beta generates
the field. Berlekamp-Massey therefore finds length t exactly if the minimal polynomial has degree t.

The 2t terms take about 2 sqrt(2t) products, by baby steps b = beta^i and giant steps a:

    top(a b) = the sum over j of top(a y^j) b_j,

and the top(a y^j) turn up anyway while a is multiplied by something. Throughout, lane or entry i
holds what belongs to y^(t-1-i), so that a product by y is a shift towards lane 0.
"""

from dataclasses import replace
from functools import reduce
from math import isqrt
from operator import or_

from ...algebra.integers import ceil_div
from ...fields.bitsliced import Block
from ...fields.bitsliced.lanes import gather
from ...fields.bitsliced.slicing import slice_kernel, unslice_kernel
from ...ir import V128, W64, Builder, Carried, Kernel, Pointer, word_type
from ...ir.layout import Array, Layout, Workspace
from ..counting import parity
from .single import BerlekampMassey


class MinimalPolynomial:
    """A driver calls `sequence_kernel`, the solver's kernel and `polynomial_kernel` in turn.

    `modulus` has the t + 1 coefficients of F, lowest first. Outside blocks, an element of GF(q) is
    an *entry* of `entry_bytes` bytes, whose bits from the degree up are ignored.
    """

    def __init__(self, solver: BerlekampMassey, modulus: tuple[int, ...], entry_bytes: int) -> None:
        self.solver, self.modulus, self.entry_bytes = solver, modulus, entry_bytes
        sliced, t = solver.sliced, solver.t
        self._blocks = ceil_div(t, sliced.width)  # of one element of the extension
        self._babies = babies = isqrt(2 * t - 1) + 1
        self._giants = ceil_div(2 * t, babies)
        element = Array(self._blocks * sliced.size)
        entries = Array(entry_bytes, self._blocks * sliced.width)
        self.work = Layout(
            powers=Array(element.size, babies + 1),
            **dict.fromkeys(("giant", "dual", "product"), element),
            **dict.fromkeys(("factor", "tops"), entries),
            terms=Array(entry_bytes, max(babies * self._giants, solver.term_blocks * sliced.width)),
        )

    def _reverse(self, k: Builder, out: Pointer, last: Pointer) -> None:
        """Copies t entries, from `last` downwards."""
        entry = self.entry_bytes
        for at in k.loop(entry * self.solver.t, stride=entry):
            (out + at).store((last + (0 - at)).load(W64, entry), entry)

    def _product_kernel(self) -> Kernel:
        outer, t, count = self.solver.sliced, self.solver.t, self._blocks
        # It works in the narrowest vector that holds an element, in which a shift is cheapest.
        word = word_type(min(outer.width, max(V128.bits, 1 << (t - 1).bit_length())))
        sliced, entry = replace(outer, kind=word), self.entry_bytes
        size = count * sliced.size
        k = Builder(
            "extension_mul",
            "r = a * b modulo F(y), and in `tops` the top coefficient of a * y^j for each j.",
            layout=f"{outer.layout} r and a are blocks; b and `tops` have {entry} bytes for "
            f"each entry. Lane or entry {t - 1} - j belongs to y^j.",
            method="The sum of b_j * (a * y^j). Bit planes that are zero throughout F cost "
            "nothing.",
        )
        r, tops = k.output("r", count * outer.size), k.output("tops", entry * t)
        a, b = k.input("a", count * outer.size, alias=r), k.input("b", entry * t)
        shifted = k.scratch("shifted", size + sliced.size)
        total = r if word == outer.kind else k.scratch("total", size)
        low = self.modulus[:-1]
        folded = k.table(sliced.table("goppa_modulus", low[::-1], "F(y) - y^t, from the top."))
        planes = [i for i in range(sliced.degree) if (reduce(or_, low) >> i) & 1]

        def times_modulus(top: Block, at: Pointer) -> Block:
            if 2 * len(planes) > sliced.degree:
                return sliced.mul(top, sliced.load(at))
            product = [k.const(word, 0)] * (sliced.degree + planes[-1])
            for i in planes:
                plane = (at + i * word.size).load(word)
                for d, mask in enumerate(top, i):
                    product[d] ^= plane & mask
            return sliced.reduce(product)

        for i in k.loop(count * sliced.degree):
            (shifted + i * word.size).store((a + i * outer.kind.size).load(word))
            (total + i * word.size).store(k.const(word, 0))
        k.clear(shifted + size, sliced.size, word)
        for j in k.loop(t):
            place = entry * (t - 1 - j)
            with k.step("r += b_j * a"):
                for at in k.loop(size, stride=sliced.size):
                    block = sliced.load(shifted + at)
                    term = sliced.mul(block, sliced.load_splat(b + place, entry))
                    (total + at).store_words(sliced.add(sliced.load(total + at), term))
            with k.step("a *= y"):
                top = sliced.load_lowest(shifted)
                bits = (mask & (1 << i) for i, mask in enumerate(top))
                (tops + place).store(k.xor_all(bits), entry)
                for at in k.loop(size, stride=sliced.size):
                    here, above = (sliced.load(shifted + at + i) for i in (0, sliced.size))
                    pairs = zip(here, above, strict=True)
                    moved = [gather(pair[:count], 1, lambda lane: lane + 1)[0] for pair in pairs]
                    (shifted + at).store_words(sliced.add(moved, times_modulus(top, folded + at)))
        if total is not r:
            r.store_words([plane.resize(outer.kind) for plane in sliced.load(total)])
        return k.finish()

    def sequence_kernel(self) -> Kernel:
        sliced, t, count = self.solver.sliced, self.solver.t, self._blocks
        babies, giants = self._babies, self._giants
        word, size, entry = sliced.kind, count * sliced.size, self.entry_bytes
        k = Builder(
            "power_sequence",
            f"the top coefficients of beta^0, ..., beta^{2 * t - 1} modulo F(y).",
            layout=f"{sliced.layout} `state` has term i in lane i. beta has {t} coefficients "
            f"of {entry} bytes, lowest first. `work` is left holding secrets.",
            method=f"{babies} baby steps and {giants} giant steps; each term is an inner product.",
        )
        state, beta = k.output("state", self.solver.state_bytes), k.input("beta", entry * t)
        work = Workspace(k.output("work", self.work.size), self.work)
        powers, giant, dual, product, factor, tops, terms = (work[n] for n in self.work.members)
        multiply, to_blocks = self._product_kernel(), slice_kernel(sliced, entry)

        with k.step("start both walks at 1"):
            k.clear(work.start, self.work.size, word)
            block, lane = divmod(t - 1, sliced.width)
            for one in (powers, giant):
                (one + block * sliced.size).store(k.const(word, 1 << lane))
        with k.step("baby steps"):
            self._reverse(k, factor, beta + entry * (t - 1))
            for at in k.loop(babies * size, stride=size):
                k.call(multiply, powers + at + size, tops, powers + at, factor)
            k.call(unslice_kernel(sliced, entry), factor, powers + babies * size, count)
        for step in k.loop(giants):
            with k.step("giant step"):
                k.call(multiply, giant, tops, giant, factor)
                k.call(to_blocks, dual, tops, count)
            with k.step("inner products"):
                for i in k.loop(babies):
                    k.call(sliced.mul_kernel, product, dual, powers + i * size, count)
                    total = Carried([k.const(W64, 0)])
                    for at in k.loop(size, total, sliced.size):
                        bits = (parity(w) << b for b, w in enumerate(sliced.load(product + at)))
                        total.values = [total.values[0] ^ k.xor_all(bits)]
                    (terms + entry * (step * babies + i)).store(total.values[0], entry)
        k.clear(terms + entry * 2 * t, entry * (babies * giants - 2 * t), word)
        k.call(to_blocks, state, terms, self.solver.term_blocks)
        return k.finish()

    def polynomial_kernel(self) -> Kernel:
        sliced, t = self.solver.sliced, self.solver.t
        count, entry = t // sliced.width + 1, self.entry_bytes
        k = Builder(
            "goppa_polynomial",
            f"the {t} low coefficients of g = x^{t} C(1/x) / C(0), in {entry} bytes each.",
            layout=f"{sliced.layout} c is what Berlekamp-Massey leaves, and is overwritten.",
        )
        g, c = k.output("g", entry * t), k.inout("c", self.solver.state_bytes)
        scale = k.scratch("scale", sliced.size)
        entries = k.scratch("entries", entry * count * sliced.width)
        scale.store_words(sliced.load_lowest(c))
        k.call(sliced.inv_kernel, scale, scale)
        for at in k.loop(count * sliced.size, stride=sliced.size):
            k.call(sliced.mul_kernel, c + at, c + at, scale, 1)
        k.call(unslice_kernel(sliced, entry), entries, c, count)
        self._reverse(k, g, entries + entry * t)
        return k.finish()
