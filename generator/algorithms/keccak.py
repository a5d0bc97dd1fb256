"""Keccak-f[1600] runs on one state, or several side by side. Its constants follow FIPS 202."""

from ..ir import Builder, Kernel, Pointer, Table, Type, Value

ROUNDS = 24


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


def _round(k: Builder, word: Type, out: Pointer, state: Pointer, constant: Value) -> None:
    a, rotations = state.load_words(word, 25), _rotations()
    with k.step("theta"):
        parity = [k.xor_all(a[x::5]) for x in range(5)]
        effect = [parity[x - 1] ^ parity[(x + 1) % 5].rotl(1) for x in range(5)]
    for y in range(5):
        with k.step(f"rho, pi and chi for row {y}"):
            sources = [((x + 3 * y) % 5, x) for x in range(5)]
            b = [(a[i + 5 * j] ^ effect[i]).rotl(rotations[i, j]) for i, j in sources]
            for x in range(5):
                lane = b[(x + 2) % 5].without(b[(x + 1) % 5]) ^ b[x]
                (out + (x + 5 * y) * word.size).store(lane if x or y else lane ^ constant)


def keccak_kernel(word: Type) -> Kernel:
    """Returns `keccak` for a 64-bit word, and `keccak_xN` for a vector of N such lanes."""
    ways = word.bits // 64
    k = Builder(
        "keccak" if ways == 1 else f"keccak_x{ways}",
        "Keccak-f[1600]" + (f" on {ways} states." if ways > 1 else "."),
        layout="25 lanes of 8 bytes"
        + (", each followed by that of the next state." if ways > 1 else "."),
        method="Two rounds a trip, there and back between the state and a copy.",
    )
    state, copy = k.inout("state", 25 * word.size), k.scratch("copy", 25 * word.size)
    doc = "The round constants of Keccak-f[1600]."
    constants = k.table(Table.of_numbers("keccak_rounds", _round_constants(), 8, doc))
    for at in k.loop(8 * ROUNDS, stride=16):
        _round(k, word, copy, state, (constants + at).load_splat(word, 8))
        _round(k, word, state, copy, (constants + at + 8).load_splat(word, 8))
    return k.finish()
