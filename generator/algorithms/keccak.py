"""Keccak-f[1600] runs on one state, or several side by side. Its constants follow FIPS 202."""

from collections.abc import Iterator, Sequence

from ..choice import Chooser
from ..ir import V128, W64, Builder, Kernel, Pointer, Table, Type, Value
from ..passes.cost import estimate
from ..targets import Target

ROUNDS, LANES = 24, 25
KECCAK_WORDS = "memory", "registers"  # for the keys `keccak` and `keccak_many` of [tuning]
KECCAK_PAIR_WORDS = "apart", *KECCAK_WORDS
_ROUNDS_A_TRIP = 4  # the lanes change registers in each round, and are moved back after a trip


def _round_constants() -> list[int]:
    """Bit 2^j - 1 of each constant is the next output of an 8-bit shift register."""
    constants, register = [], 1
    for _ in range(ROUNDS):
        constant = 0
        for j in range(7):
            constant |= (register & 1) << (2**j - 1)
            register = (register << 1) ^ (0x171 if register >> 7 else 0)
        constants.append(constant)
    return constants


def _rotations() -> dict[tuple[int, int], int]:
    """The rotations are the triangular numbers, along the orbit of (1, 0) under the step pi."""
    rotations, x, y = {(0, 0): 0}, 1, 0
    for t in range(24):
        rotations[x, y] = (t + 1) * (t + 2) // 2 % 64
        x, y = y, (2 * x + 3 * y) % 5
    return rotations


def _round(k: Builder, a: Sequence[Value], constant: Value) -> Iterator[Value]:
    """Yields the lanes of the next state, each as soon as it is known."""
    rotations = _rotations()
    with k.step("theta"):
        parity = [k.xor_all(a[x::5]) for x in range(5)]
        effect = [parity[x - 1] ^ parity[(x + 1) % 5].rotl(1) for x in range(5)]
    for y in range(5):
        with k.step(f"rho, pi and chi for row {y}"):
            sources = [((x + 3 * y) % 5, x) for x in range(5)]
            b = [(a[i + 5 * j] ^ effect[i]).rotl(rotations[i, j]) for i, j in sources]
            for x in range(5):
                lane = b[(x + 2) % 5].without(b[(x + 1) % 5]) ^ b[x]
                yield lane if x or y else lane ^ constant


def _start(ways: int, method: str) -> tuple[Builder, Pointer]:
    k = Builder(
        "keccak" if ways == 1 else f"keccak_x{ways}",
        "Keccak-f[1600]" + (f" on {ways} states." if ways > 1 else "."),
        layout="25 lanes of 8 bytes"
        + (", each followed by that of the next state." if ways > 1 else "."),
        method=method,
    )
    return k, k.inout("state", LANES * 8 * ways)


def _constants(k: Builder) -> Pointer:
    doc = "The round constants of Keccak-f[1600]."
    return k.table(Table.of_numbers("keccak_rounds", _round_constants(), 8, doc))


def _permute_in_memory(k: Builder, state: Pointer, word: Type) -> None:
    copy, constants = k.scratch("copy", LANES * word.size), _constants(k)
    for at in k.loop(8 * ROUNDS, stride=16):
        for offset, source, to in ((0, state, copy), (8, copy, state)):
            constant = (constants + at + offset).load_splat(word, 8)
            for i, lane in enumerate(_round(k, source.load_words(word, LANES), constant)):
                (to + i * word.size).store(lane)


def _permuted_in_registers(k: Builder, state: Sequence[Value]) -> list[Value]:
    constants, lanes = _constants(k), k.variables(*state)
    for at in k.loop(8 * ROUNDS, lanes, 8 * _ROUNDS_A_TRIP):
        for i in range(_ROUNDS_A_TRIP):
            constant = (constants + at + 8 * i).load_splat(state[0].type, 8)
            lanes.values = list(_round(k, lanes.values, constant))
    return lanes.values


def _fits_registers(target: Target, vector: Type) -> bool:
    return target.has("rotl", vector, 64) and target.registers(vector) > LANES


def keccak_kernel(word: Type) -> Kernel:
    """Returns `keccak` for a 64-bit word, and `keccak_xN` for a vector of N such lanes."""
    method = "Two rounds a trip, there and back between the state and a copy."
    k, state = _start(word.bits // 64, method)
    _permute_in_memory(k, state, word)
    return k.finish()


def resident_keccak_kernel(word: Type) -> Kernel:
    """Returns the same function, with each lane in a vector register, even for a single state."""
    method = f"{_ROUNDS_A_TRIP} rounds a trip, with each lane in a vector register."
    k, state = _start(word.bits // 64, method)
    vector, places = word if word.is_vector else V128, [state + i * word.size for i in range(LANES)]
    lanes = _permuted_in_registers(k, [place.load(vector, word.size) for place in places])
    for place, lane in zip(places, lanes, strict=True):
        place.store(lane, word.size)
    return k.finish()


def choose_keccak(target: Target, chooser: Chooser | None = None, word: Type = W64) -> Kernel:
    """Returns the faster kernel for as many states as `word` has lanes of 64 bits.

    A family that has the keys for it in [tuning] passes its chooser.
    """
    kernels = {"memory": keccak_kernel(word)}
    if _fits_registers(target, word if word.is_vector else V128):
        kernels["registers"] = resident_keccak_kernel(word)
    costs = {name: estimate(kernel, target).latency for name, kernel in kernels.items()}
    if chooser is None:
        return kernels[min(costs, key=costs.__getitem__)]
    return kernels[chooser.choose("keccak_many" if word.is_vector else "keccak", costs)]


def _start_pair(method: str) -> tuple[Builder, Pointer, Pointer]:
    k = Builder("keccak_pair", "Keccak-f[1600] on a and on b.", method=method)
    return k, k.inout("a", 8 * LANES), k.inout("b", 8 * LANES)


def _pair_kernel(place: str) -> Kernel:
    k, a, b = _start_pair(f"Side by side in the halves of vectors, which stay in {place}.")
    offsets = range(0, 8 * LANES, 8)
    lanes = [(a + at).load(V128, 8).shuffle([0, 2], 64, (b + at).load(V128, 8)) for at in offsets]
    if place == "registers":
        lanes = _permuted_in_registers(k, lanes)
    else:
        both = k.scratch("both", LANES * V128.size)
        both.store_words(lanes)
        _permute_in_memory(k, both, V128)
        lanes = both.load_words(V128, LANES)
    for at, lane in zip(offsets, lanes, strict=True):
        (a + at).store(lane, 8)
        (b + at).store(lane.shuffle([1, 1], 64), 8)
    return k.finish()


def choose_keccak_pair(target: Target, chooser: Chooser) -> Kernel:
    """Returns the fastest kernel for two states that lie apart, each laid out as a single one."""
    k, *states = _start_pair("One after the other.")
    single = choose_keccak(target, chooser)
    for state in states:
        k.call(single, state)
    kernels = {"apart": k.finish()}
    if target.widest.is_vector:
        kernels["memory"] = _pair_kernel("memory")
    if _fits_registers(target, V128):
        kernels["registers"] = _pair_kernel("registers")
    costs = {name: estimate(kernel, target).latency for name, kernel in kernels.items()}
    return kernels[chooser.choose("keccak_pair", costs)]
