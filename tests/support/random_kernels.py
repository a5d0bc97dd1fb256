"""Seeded random kernels that use every operation, loops, branches, calls and overlapping memory."""

import random

from fieldsmith.ir import INDEX, V128, V256, V512, W64, Builder, Carried, Index, Table, carries

SIZE = 512
TYPES = (W64, V128, V256)


def arguments(seed, count=3):
    rng = random.Random(seed)
    return [bytearray(rng.randbytes(SIZE)), rng.randbytes(SIZE), count, rng.getrandbits(64)]


def random_kernel(seed, length=60, name=None, chains=(), control=False, public=False, types=TYPES):
    """`chains` names the kinds of carry chain to mix in: "single" and "double".

    `control` mixes in branches, loops that end early and results of calls. With `public`, the
    result is an index.
    """
    maker = _Maker(seed, name or f"random{seed}")
    maker.chains, maker.control, maker.types = chains, control, types
    return maker.kernel(length, public)


class _Maker:
    def __init__(self, seed, name):
        self.rng, self.name = random.Random(seed), name
        self.k = Builder(name, "noise")
        self.state, self.source = self.k.inout("state", SIZE), self.k.input("source", SIZE)
        self.count, word = self.k.count("count"), self.k.word("word")
        self.pool, self.counters, self.callees = [word], [], 0
        self.depth = 0  # of branches
        self.reach = self.rng.choice([4, 20, 60])  # how far back operands lie: the pressure

    def kernel(self, length, public):
        k = self.k
        self.length = length
        self.scratch = k.scratch("scratch", SIZE)
        self.table = k.table(Table(self.name, self.rng.randbytes(SIZE), "Noise."))
        for at in k.loop(SIZE, stride=32):
            (self.scratch + at).store((self.source + at).load(V256))
        self.block(length)
        for at in k.loop(SIZE, stride=32):
            (self.state + at).store((self.state + at).load(V256) ^ (self.scratch + at).load(V256))
        return k.finish((self.index() & 255) - 100 if public else self.value(W64))

    def index(self):
        """A public number, which is small and may be negative."""
        rng = self.rng
        known = [Index.of(value) for value in self.pool if value.type == INDEX][-6:]
        choice = rng.random()
        if choice < 0.2:
            return self.k.declassify(self.value(W64) & 3, "a test")
        if choice < 0.25:
            return Index.of(self.k.const(INDEX, rng.randrange(3)))
        if choice < 0.3:
            return self.k.index(rng.randrange(3))
        return rng.choice([self.count, *self.counters, *known]) - rng.randrange(2)

    def condition(self):
        rng = self.rng
        compare = rng.choice(["__lt__", "__le__", "__gt__", "__ge__", "equals", "differs"])
        condition = getattr(self.index(), compare)(rng.choice([self.index(), 0, 0, 1, 2]))
        if rng.random() < 0.15:
            other = self.condition()
            return condition & other if rng.random() < 0.5 else condition | ~other
        return condition

    def variable(self, kind):
        return self.index().value() if kind == INDEX else self.value(kind)

    def variables(self):
        kinds = [
            self.rng.choice([*self.types, INDEX]) for _ in range(self.rng.choice([0, 2, 5, 30]))
        ]
        return Carried([self.variable(kind) for kind in kinds])

    def assigning(self, carried, length):
        """A body that keeps, swaps or renews each variable."""
        outer, variables = list(self.pool), carried.values
        self.pool += variables
        self.depth += 1
        self.block(length)
        self.depth -= 1
        carried.values = [
            self.rng.choice(
                [self.variable(v.type), *(o for o in variables[:4] if o.type == v.type)]
            )
            for v in variables
        ]
        self.pool = outer

    def branch(self, length):
        carried = self.variables()
        self.pool += carried.values
        with self.k.when(self.condition(), carried, self.rng.choice([None, 0.25])):
            self.assigning(carried, length)
        if self.rng.random() < 0.5:
            with self.k.otherwise():
                self.assigning(carried, length)
        self.pool += carried.values

    def early_exit(self, length):
        rng, carried = self.rng, self.variables()
        compare, most = rng.choice(["__lt__", "__ge__", "equals", "differs"]), [self.count, 3]

        def condition():
            public = [Index.of(value) for value in carried.values if value.type == INDEX]
            return getattr(public[0] if public else self.index(), compare)(1)

        outer = list(self.pool)
        for counter in self.k.loop_while(condition, rng.choice(most), carried, 1.5):
            self.counters.append(counter)
            self.assigning(carried, length)
            self.counters.pop()
        self.pool = outer + carried.values

    def control_flow(self, length):
        choice = self.rng.random()
        if choice < 0.25 and self.length > 10:
            self.call()
        elif choice < 0.45 and len(self.counters) < 2:
            self.early_exit(length)
        else:
            self.branch(length)

    def place(self, writable):
        rng = self.rng
        pointer = rng.choice(
            [self.state, self.scratch] + [self.source, self.table] * (not writable)
        )
        for counter in self.counters:
            if rng.random() < 0.5:
                pointer += counter * rng.choice([1, 8, 24])
        return pointer + rng.choice([32 * rng.randrange(5), rng.randrange(200)])

    def value(self, kind):
        candidates = [value for value in self.pool if value.type == kind][-self.reach :]
        if not candidates or self.rng.random() < 0.15:
            return self.fresh(kind)
        return self.rng.choice(candidates)

    def fresh(self, kind):
        rng, choice = self.rng, self.rng.random()
        if choice < 0.2:
            return self.k.const(
                kind, rng.choice([0, -1, 5, -7, rng.getrandbits(max(256, kind.bits))])
            )
        if choice < 0.35:
            return self.place(False).load_splat(kind, min(kind.size, rng.choice([1, 2, 4, 8, 16])))
        self.pool.append(self.place(False).load(kind, rng.randint(0, kind.size) * (choice < 0.5)))
        return self.pool[-1]

    def block(self, length):
        rng, start = self.rng, len(self.pool)
        for _ in range(length):
            choice = rng.random()
            if self.control and self.depth < 3 and rng.random() < 0.12:
                self.control_flow(length // 3)
            elif self.chains and choice > 0.8:
                self.chain(rng.choice(self.chains))
            elif choice < 0.05 and len(self.counters) < 2:
                self.loop(length // 2)
            elif choice < 0.06 and self.length > 10:
                self.call()
            elif choice < 0.2:
                value = self.value(rng.choice(self.types))
                self.place(True).store(value, rng.randint(0, value.type.size) * (choice < 0.1))
            else:
                self.pool.append(self.operation(rng.choice(self.types)))
        for value in self.pool[start:]:  # most results reach memory, so little is dead
            if rng.random() < 0.7:
                place = self.place(True)
                value = value.resize(W64) if value.type == INDEX else value
                place.store(place.load(value.type) + value)

    def loop(self, length):
        rng = self.rng
        kinds = [rng.choice(self.types) for _ in range(rng.choice([0, 2, 5, 30]))]
        carried = Carried([self.value(kind) for kind in kinds])
        outer = list(self.pool)
        for counter in self.k.loop(rng.choice([self.count, 2, 3]), carried):
            self.counters.append(counter)
            self.pool += [*carried.values, counter.data()]
            self.block(length)
            variables = carried.values
            carried.values = [
                rng.choice([self.value(kind), *(v for v in variables[:4] if v.type == kind)])
                for kind in kinds
            ]
            self.counters.pop()
        self.pool = outer + carried.values

    def chain(self, kind):
        """Sums or differences, with products, stores and choices between the links."""
        rng = self.rng
        words = [self.value(W64) for _ in range(rng.choice([2, 6, 20]))]
        words += [self.k.const(W64, rng.choice([0, -1, 1 << 40]))]
        place = self.scratch + rng.randrange(200)
        flags = {carries.NEXT: None}
        if kind == "double":
            flags = dict.fromkeys((carries.LEFT, carries.RIGHT), carries.no_carry(words[0]))
        for _ in range(rng.choice([1, 4, 16])):
            a, b, chain = rng.choice(words), rng.choice(words), rng.choice(list(flags))
            if rng.random() < 0.4:
                words += carries.full_product(a, b)[rng.randrange(2) :]
            if kind == "single" and rng.random() < 0.4:
                word, flags[chain] = carries.sub_borrow(a, b, flags[chain])
            else:
                word, flags[chain] = carries.add_carry(a, b, flags[chain], chain)
            words += [word] * (rng.random() < 0.8)
            if chain != carries.RIGHT and rng.random() < 0.3:
                words.append(carries.if_carry(flags[chain], a, rng.choice(words)))
            if rng.random() < 0.2:
                place.store(rng.choice(words))
        self.pool += words

    def call(self):
        self.callees += 1
        name, public = f"{self.name}_{self.callees}", self.control and self.rng.random() < 0.5
        callee = random_kernel(self.rng.getrandbits(32), 8, name, (), self.control, public)
        count = self.rng.choice([self.count, 2, *self.counters])
        args = self.scratch, self.rng.choice([self.state, self.table]), count, self.value(W64)
        if self.control:
            self.pool.append(self.k.call_value(callee, *args))
        else:
            self.k.call(callee, *args)

    def picks(self, kind, lane, sources):
        rng, count = self.rng, kind.bits // lane
        span = rng.choice([count, max(1, min(count, 128 // lane))])
        zeros = rng.random() < 0.3

        def pick(i):
            near = i // span * span + rng.choice([i % span, rng.randrange(span)])
            return -1 if zeros and rng.random() < 0.3 else near + count * rng.randrange(sources)

        return [pick(i) for i in range(count)]

    def operation(self, kind):
        rng = self.rng
        a, b, lane = self.value(kind), self.value(kind), rng.choice([8, 16, 32, 64])
        other = self.value(rng.choice(self.types))
        wide = min(kind.bits, rng.choice([lane, 128]))
        options = [
            lambda: a ^ b,
            lambda: a & b,
            lambda: a | b,
            lambda: a.without(b),
            lambda: a.gt(b, lane).select(a, self.value(kind)),
            lambda: getattr(a, rng.choice(["add", "sub", "eq", "gt", "min", "max"]))(b, lane),
            lambda: a.mul(b, lane),
            lambda: a.umin(b, lane),
            lambda: a.mulhi(b, min(lane, 32), rng.random() < 0.5),
            lambda: a.mulround(b),
            lambda: a.mulwide(b, rng.random() < 0.5),
            lambda: rng.choice([a.madd(b, 32), (a & kind.repeat(127, 8)).madd(b, 16)]),
            lambda: a.shr(8, 16).pack(b & kind.repeat(255, 16), 16),
            lambda: a.sar(16, 32).pack(b.sar(17, 32), 32),
            lambda: getattr(a, rng.choice(["shl", "shr", "sar", "rotl"]))(
                rng.randrange(lane), lane
            ),
            lambda: getattr(a, rng.choice(["shl", "shr"]))(b & kind.repeat(lane - 1, lane), lane),
            lambda: a.shuffle(self.picks(kind, wide, 1), wide),
            lambda: a.shuffle(self.picks(kind, wide, 2), wide, b),
            lambda: other.resize(kind),
            lambda: other.splat(kind, min(wide, other.type.bits)),
        ]
        if kind == W64:
            options += [other.signs, a.popcount]
        else:
            options += [lambda: a.lookup(b), lambda: a.clmul(b, rng.randrange(2), rng.randrange(2))]
            options += [self.value(V256).high, lambda: self.value(V128).join(self.value(V128))]
        if V512 in self.types and kind.is_vector:
            c = self.value(kind)
            options += [lambda: (a & b) ^ c, lambda: ~(a ^ b) | (a & c), lambda: a.affine(b)]
            options += [lambda: a.madd52(b, c, rng.random() < 0.5), lambda: a.dot_bytes(b, c)]
            options.append(lambda: a.dot_halves(b, c))
            options += [lambda: a.mul_gf256(b), lambda: a.funnel(b, rng.randrange(lane), lane)]
            options += [a.high, lambda: self.value(kind.half).join(self.value(kind.half))]
            options += [lambda: other.splat(kind, rng.choice([kind.bits, kind.half.bits]))]
        return rng.choice(options)()
