"""AES-128 in counter mode, which expands a seed into a long stream.

Block c of the stream is the encryption of iv XOR c, with c as a big-endian number of 16 bytes. A
target with no instructions for the rounds runs eight blocks at once, bitsliced. Both ways take the
same schedule, and neither has a table for the S-box.

The lowest byte of c meets the next four only in the S-boxes of the third round. So for c below 2^40
the state S after two rounds is S(c % 256) + S(c - c % 256) + S(0). A *schedule* has those terms for
a whole stream, and then the round keys, and a block takes only eight rounds more.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from ..algebra import bitmatrix
from ..algebra.binary_field import BinaryField
from ..algebra.integers import ceil_div, round_up
from ..fields.bitsliced import Bitsliced
from ..fields.bitsliced.lanes import exchange_all
from ..ir import V128, Builder, Carried, Index, Kernel, Pointer, Table, Type, Value
from ..ir.operations import AES_CONSTANT, AES_SHIFT_ROWS, GF256_MODULUS, aes_linear
from ..targets import Target
from .minimise_xor import apply_matrix

BLOCK_BYTES, ROUNDS = 16, 10
_SHARED_ROUNDS = 2
_RUN_BITS = 8  # a *run* is the blocks whose counters differ only in so many low bits
_RUN_BYTES = BLOCK_BYTES << _RUN_BITS
_WAYS = 8  # words of blocks in flight: two pipes with a latency of four, or one word for each bit
_GF256, _GF16 = BinaryField(GF256_MODULUS), BinaryField(0b10011)


def _has_rounds(target: Target) -> bool:
    return target.has("aes_round", V128)


@cache
def _tower() -> tuple[list[int], int]:
    """Returns a basis of GF(256) as GF(16)[y] / (y^2 + y + n), and n as an element of GF(16)."""
    x = next(a for a in range(256) if _GF256.pow(a, 4) ^ a == 1)
    y = next(a for a in range(256) if _GF256.pow(a, 16) ^ a == 1)
    low = [_GF256.pow(x, i) for i in range(4)]
    basis = low + [_GF256.mul(a, y) for a in low]
    to_tower = bitmatrix.inverse(bitmatrix.transpose(basis, 8))
    return basis, bitmatrix.apply(to_tower, _GF256.sqr(y) ^ y)


def _substitute(planes: Sequence[Value]) -> list[Value]:
    """Applies the S-box, but for its constant. The inverse is the conjugate over the norm."""
    basis, n = _tower()
    small = Bitsliced(_GF16, planes[0].type)
    both = apply_matrix(bitmatrix.inverse(bitmatrix.transpose(basis, 8)), planes)
    low, high = both[:4], both[4:]
    total = small.add(low, high)
    scaled_squares = [_GF16.mul(n, _GF16.sqr(1 << i)) for i in range(4)]
    norm = small.add(
        small.mul(low, total), apply_matrix(bitmatrix.transpose(scaled_squares, 4), high)
    )
    scale = small.inverse(norm)
    inverse = small.mul(total, scale) + small.mul(high, scale)
    return apply_matrix(bitmatrix.transpose([aes_linear(a) for a in basis], 8), inverse)


def _transposed(words: Sequence[Value]) -> list[Value]:
    """In each byte, moves bit i of word j to bit j of word i."""
    words = list(words)
    for digit in range(3):
        exchange_all(words, digit, digit)
    return words


def _mix_columns(planes: Sequence[Value]) -> list[Value]:
    """Byte i of a column becomes 2 a[i] + 3 a[i + 1] + a[i + 2] + a[i + 3]."""
    following = [plane.rotl(24, 32) for plane in planes]
    sums = [a ^ b for a, b in zip(planes, following, strict=True)]
    doubled = apply_matrix(bitmatrix.transpose([_GF256.mul(2, 1 << i) for i in range(8)], 8), sums)
    return [d ^ f ^ s.rotl(16, 32) for d, f, s in zip(doubled, following, sums, strict=True)]


def _bitsliced_rounds(
    k: Builder, blocks: Sequence[Value], keys: Pointer, rounds: range
) -> list[Value]:
    """The constant of the S-box passes the mixing unchanged, so it joins the round key."""
    constant, has_last = V128.repeat(AES_CONSTANT, 8), ROUNDS in rounds

    def substituted(planes: Sequence[Value]) -> list[Value]:
        with k.step("SubBytes and ShiftRows"):
            return [plane.shuffle(AES_SHIFT_ROWS, 8) for plane in _substitute(planes)]

    state = Carried(_transposed(blocks))
    for i in k.loop(min(rounds.stop, ROUNDS) - rounds.start, state):
        key = (keys + BLOCK_BYTES * (i + rounds.start)).load(V128) ^ constant
        planes = substituted(state.values)
        with k.step("MixColumns and AddRoundKey"):
            masks = ((key << (7 - bit)).sar(7, 8) for bit in range(8))
            state.values = [a ^ b for a, b in zip(_mix_columns(planes), masks, strict=True)]
    if not has_last:
        return _transposed(state.values)
    last = (keys + BLOCK_BYTES * ROUNDS).load(V128) ^ constant
    return [block ^ last for block in _transposed(substituted(state.values))]


def _native_rounds(k: Builder, words: Sequence[Value], keys: Pointer, rounds: range) -> list[Value]:
    for i in rounds:
        with k.step(f"round {i}"):
            key = (keys + BLOCK_BYTES * i).load_splat(words[0].type, BLOCK_BYTES)
            words = [word.aes_round(key, last=i == ROUNDS) for word in words]
    return list(words)


def _expand_key(k: Builder, target: Target, keys: Pointer, key: Value) -> None:
    """Stores the keys of the rounds from 1 on."""
    powers = b"".join(bytes([_GF256.pow(2, i), 0, 0, 0]) * 4 for i in range(ROUNDS))
    doc = "The round constants of AES-128, each in all four columns."
    constants = k.table(Table("aes_constants", powers, doc))
    latest = Carried([key])
    for i in k.loop(ROUNDS, latest):
        (key,), constant = latest.values, (constants + BLOCK_BYTES * i).load(V128)
        turned = key.shuffle([13, 14, 15, 12] * 4, 8)  # equal columns, which ShiftRows leaves alone
        if _has_rounds(target):
            term = turned.aes_round(constant, last=True)
        else:
            planes = _substitute([(turned >> bit) & V128.repeat(1, 8) for bit in range(8)])
            term = k.xor_all(plane << bit for bit, plane in enumerate(planes))
            term ^= constant ^ V128.repeat(AES_CONSTANT, 8)
        key ^= key.shuffle([-1, 0, 1, 2], 32)
        key ^= key.shuffle([-1, 0], 64) ^ term
        (keys + BLOCK_BYTES * (i + 1)).store(key)
        latest.values = [key]


@dataclass(frozen=True)
class CounterMode:
    """These are the kernels for streams of up to `length` bytes."""

    target: Target
    length: int

    @property
    def word(self) -> Type:
        kinds = [kind for kind in self.target.types if self.target.has("aes_round", kind)]
        return kinds[-1] if kinds else V128

    @property
    def batch_bytes(self) -> int:
        """The stream is made so many bytes at a time."""
        return _WAYS * self.word.size

    @property
    def _states_bytes(self) -> int:
        """A schedule starts with the states of the first run, and then the first of each run."""
        firsts = ceil_div(self.length, _RUN_BYTES) * BLOCK_BYTES
        return _RUN_BYTES + round_up(firsts, self.batch_bytes)

    @property
    def schedule_bytes(self) -> int:
        return self._states_bytes + BLOCK_BYTES * (ROUNDS + 1)

    def _rounds(self, words: Sequence[Value], schedule: Pointer, rounds: range) -> list[Value]:
        apply = _native_rounds if _has_rounds(self.target) else _bitsliced_rounds
        return apply(words[0].builder, words, schedule + self._states_bytes, rounds)

    def _store_counters(self, to: Pointer, size: int, step: int, key: Value) -> None:
        """Stores `size` bytes of the multiples of `step`, each plus the key."""
        k, word = key.builder, self.word
        blocks = word.size // BLOCK_BYTES
        big_endian = [i ^ (BLOCK_BYTES - 1) for i in range(word.size)]
        counters = Carried([k.const(word, sum((i * step) << (128 * i) for i in range(blocks)))])
        for at in k.loop(size, counters, stride=word.size):
            (counter,) = counters.values
            (to + at).store(counter.shuffle(big_endian, 8) ^ key)
            counters.values = [counter + k.const(word, word.repeat(blocks * step, 128))]

    def schedule_kernel(self) -> Kernel:
        k = Builder(
            "aes_schedule",
            f"the schedule for {self.length} bytes of AES-128 in counter mode.",
            layout=f"It has the states after {_SHARED_ROUNDS} rounds for the counters below 256, "
            f"then those for the multiples of 256, and from byte {self._states_bytes} the round "
            "keys.",
        )
        schedule, word = k.output("schedule", self.schedule_bytes), self.word
        key, iv = k.input("key", BLOCK_BYTES), k.input("iv", BLOCK_BYTES)
        keys = schedule + self._states_bytes
        keys.store(key.load(V128) ^ iv.load(V128))
        _expand_key(k, self.target, keys, key.load(V128))
        with k.step("the counters and the first round key"):
            first_key, rest = keys.load_splat(word, BLOCK_BYTES), self._states_bytes - _RUN_BYTES
            self._store_counters(schedule, _RUN_BYTES, 1, first_key)
            self._store_counters(schedule + _RUN_BYTES, rest, 1 << _RUN_BITS, first_key)
        for at in k.loop(self._states_bytes, stride=self.batch_bytes):
            words = (schedule + at).load_words(word, _WAYS)
            (schedule + at).store_words(self._rounds(words, schedule, range(1, _SHARED_ROUNDS + 1)))
        return k.finish()

    def _states(self, schedule: Pointer, at: Index, count: int) -> list[Value]:
        """Returns words of the stream from byte `at` on, as they are after the shared rounds."""
        with at.builder.step(f"the states after round {_SHARED_ROUNDS}"):
            first = schedule + _RUN_BYTES + ((at >> _RUN_BITS) & -BLOCK_BYTES)
            of_run, of_zero = (one.load_splat(self.word, BLOCK_BYTES) for one in (first, schedule))
            states = (schedule + (at & (_RUN_BYTES - 1))).load_words(self.word, count)
            return [state ^ (of_run ^ of_zero) for state in states]

    def word_source(self, schedule: Pointer) -> Callable[[Index], Value]:
        """Returns a function that makes the word at an aligned place of the stream, or at its end.

        The target must have instructions for the rounds. Their keys are loaded once, here.
        """
        keys, rounds = schedule + self._states_bytes, range(_SHARED_ROUNDS + 1, ROUNDS + 1)
        loaded = {i: (keys + BLOCK_BYTES * i).load_splat(self.word, BLOCK_BYTES) for i in rounds}

        def word_at(at: Index) -> Value:
            (state,) = self._states(schedule, at, 1)
            for i, key in loaded.items():
                state = state.aes_round(key, last=i == ROUNDS)
            return state

        return word_at

    def stream_kernel(self) -> Kernel:
        batch = self.batch_bytes
        k = Builder(
            "aes_stream",
            "out = `size` bytes of the stream of AES-128 in counter mode, from byte `start` on.",
            layout=f"`start` is a multiple of {batch} bytes, and the size is rounded up to one.",
        )
        out, schedule = k.output("out", None), k.input("schedule", self.schedule_bytes)
        start, size = k.count("start"), k.count("size")
        for at in k.loop(size, stride=batch):
            words = self._states(schedule, start + at, _WAYS)
            rounds = range(_SHARED_ROUNDS + 1, ROUNDS + 1)
            (out + at).store_words(self._rounds(words, schedule, rounds))
        return k.finish()
