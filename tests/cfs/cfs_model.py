"""Parallel-CFS in plain Python, from docs/cfs.md. It imports nothing from fieldsmith.

Its signer knows only the public key: it finds the rest of each guess by looking it up.
"""

import hashlib
import itertools
import math
from functools import cached_property

import flint


def _binary(number):
    return flint.nmod_poly([number >> i & 1 for i in range(number.bit_length())], 2)


def _default_modulus(m):
    trinomials = ((k,) for k in range(1, m))
    pentanomials = sorted(c[::-1] for c in itertools.combinations(range(1, m), 3))
    for middle in itertools.chain(trinomials, pentanomials):
        modulus = 1 << m | sum(1 << e for e in middle) | 1
        if _binary(modulus).factor()[1] == [(_binary(modulus), 1)]:
            return modulus
    raise ArithmeticError(m)


class Stream:
    def __init__(self, data):
        self._shake, self._at = hashlib.shake_256(data), 0

    def read(self, size):
        self._at += size
        return self._shake.digest(self._at)[-size:]

    def numbers(self, count, size):
        data = self.read(count * size)
        return [int.from_bytes(data[i : i + size], "little") for i in range(0, len(data), size)]


class Scheme:
    def __init__(self, m, t, delta, parallel):
        self.m, self.t, self.delta, self.parallel = m, t, delta, parallel
        self.n, self.r, self.weight = 1 << m, m * t, t + delta
        self.column_bytes = (self.r + 7) // 8
        self.signature_bytes = (parallel * self.weight * m + 7) // 8
        self.modulus = _default_modulus(m)

    @property
    def spec(self):
        keys = "m", "t", "delta", "parallel"
        return 'family = "cfs"\n' + "".join(f"{key} = {getattr(self, key)}\n" for key in keys)

    def stream(self, domain, data):
        return Stream(bytes([domain, self.m, self.t, self.delta, self.parallel]) + data)

    # Signatures.

    def hashes(self, message):
        """For each index, the syndrome and the stream that goes on with the guesses."""
        digest = self.stream(1, message).read(64)
        streams = [self.stream(2, bytes([i]) + digest) for i in range(self.parallel)]
        return [(s.numbers(1, self.column_bytes)[0] % (1 << self.r), s) for s in streams]

    def column(self, pk, position):
        if position < self.r:
            return 1 << position
        at = (position - self.r) * self.column_bytes
        return int.from_bytes(pk[at : at + self.column_bytes], "little")

    def syndrome(self, pk, positions):
        total = 0
        for position in positions:
            total ^= self.column(pk, position)
        return total

    def encode(self, solutions):
        positions = itertools.chain.from_iterable(solutions)
        number = sum(position << self.m * i for i, position in enumerate(positions))
        return number.to_bytes(self.signature_bytes, "little")

    def decode(self, signature):
        number = int.from_bytes(signature, "little")
        flat = [(number >> self.m * i) % self.n for i in range(self.parallel * self.weight)]
        return [flat[at : at + self.weight] for at in range(0, len(flat), self.weight)]

    def verify(self, signature, message, pk):
        solutions = self.decode(signature)
        return self.encode(solutions) == signature and all(
            positions == sorted(set(positions))
            and not any(self.column(pk, position) >> self.r for position in positions)
            and self.syndrome(pk, positions) == syndrome
            for positions, (syndrome, _) in zip(solutions, self.hashes(message), strict=True)
        )

    def guesses(self, stream):
        for _ in range(256 + math.factorial(self.t) // (256 if self.delta > 1 else 1)):
            drawn = [number % self.n for number in stream.numbers(self.delta, 4)]
            groups = [range(u - u % 256, u - u % 256 + 256) for u in drawn[:2]]
            for pair in itertools.product(*reversed(groups)):
                yield (*pair, *drawn[2:])

    def decoder(self, pk):
        """The positions of weight t with a syndrome, or None. It is for small n^(t/2) only."""
        columns = [self.column(pk, position) for position in range(self.n)]

        def sums(size):
            found = {0: ()}
            for _ in range(size):
                found = {
                    total ^ columns[j]: (*chosen, j)
                    for total, chosen in found.items()
                    for j in range(max(chosen, default=-1) + 1, self.n)
                }
            return found

        larger, smaller = sums((self.t + 1) // 2), sums(self.t // 2)

        def decode(syndrome):
            matches = (half for half in smaller if syndrome ^ half in larger)
            return next((smaller[half] + larger[syndrome ^ half] for half in matches), None)

        return decode

    def solutions(self, pk, decode, syndrome, stream):
        """In the order in which the signer meets them."""
        for guess in self.guesses(stream):
            positions = sorted({*guess, *(decode(syndrome ^ self.syndrome(pk, guess)) or ())})
            if len(positions) == self.weight:
                yield positions

    def sign(self, message, pk, decode):
        return self.encode(next(self.solutions(pk, decode, *each)) for each in self.hashes(message))

    # Keys.

    @cached_property
    def field(self):
        bits = [self.modulus >> i & 1 for i in range(self.m + 1)]
        return flint.fq_default_ctx(modulus=flint.fmpz_mod_poly_ctx(2)(bits), fq_type="FQ_NMOD")

    def element(self, number):
        return self.field([number >> i & 1 for i in range(self.m)])

    def polynomial(self, numbers):
        return flint.fq_default_poly_ctx(self.field)([self.element(x) for x in numbers])

    @cached_property
    def extension(self):
        stream = Stream(bytes([3, self.m, self.t]))
        while not (f := self.polynomial([*stream.numbers(self.t, 4), 1])).is_irreducible():
            pass
        return f

    def goppa_polynomial(self, sk):
        low = [int.from_bytes(sk[32 + 4 * i : 36 + 4 * i], "little") for i in range(self.t)]
        assert max(low) < self.n
        return self.polynomial([*low, 1])

    def support_element(self, sk, position):
        at = 32 + 4 * self.t + position // 256 * 32 * self.m + position % 256 // 8
        return sum((sk[at + 32 * i] >> position % 8 & 1) << i for i in range(self.m))

    def secret_column(self, g, number):
        x = self.element(number)
        entries = (x**i / g(x) for i in range(self.t))
        bits = (int(bit) for entry in entries for bit in entry.to_list())
        return sum(bit << i for i, bit in enumerate(bits))

    def _minimal_polynomial(self, beta):
        """The product of X + each conjugate, or None if they are fewer than t."""
        conjugates = [beta]
        for _ in range(self.t - 1):
            conjugates.append(conjugates[-1].pow_mod(self.n, self.extension))
        if beta in conjugates[1:]:
            return None
        product = [self.polynomial([1])]
        for root in conjugates:
            pairs = zip([0 * root, *product], [*product, 0 * root], strict=True)
            product = [(lower + root * same) % self.extension for lower, same in pairs]
        return flint.fq_default_poly_ctx(self.field)([c[0] for c in product])

    def check_keys(self, seed, pk, sk, positions):
        """Derives the secret key from the seed, and the public one at some positions."""
        assert sk[:32] == seed
        stream = self.stream(0, seed)
        numbers = stream.numbers(self.n, 8)
        support = sorted(range(self.n), key=lambda x: (numbers[x] % 2**63 >> self.m, x))
        while True:
            g = self._minimal_polynomial(self.polynomial(stream.numbers(self.t, 4)))
            if g is not None:
                square = [self.secret_column(g, x) for x in support[: self.r]]
                rows = [[column >> i & 1 for i in range(self.r)] for column in square]
                if flint.nmod_mat(rows, 2).rank() == self.r:
                    break
        assert g.is_irreducible() and self.goppa_polynomial(sk) == g
        for position in positions:
            assert self.support_element(sk, position) == support[position]
            public, total = self.column(pk, position), 0
            for i, column in enumerate(square):
                total ^= column * (public >> i & 1)
            assert public >> self.r == 0 and total == self.secret_column(g, support[position])
