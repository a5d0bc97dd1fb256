"""These notes say how a set resists generic attacks, and how often signing must try again."""

from math import factorial, log2

from .params import GemssParams

MOST_ATTEMPTS = 4096  # in one iteration

# GeMSS round 3, Table 8: at each level, a number of equations, and the cost of evaluating that
# many over the cost of one hash. Tables 8 and 9 count a hash as 2^18 gates, and AES as these.
EVALUATION_COSTS = {128: (162, 10.87), 192: (243, 24.47), 256: (324, 55.20)}
_HASH_GATES_LOG2 = 18
_AES_GATES_LOG2 = {128: 15, 192: 15, 256: 16}

_NEGLIGIBLE_LOG2 = -64


def success_rate(p: GemssParams) -> float:
    """Returns the chance that an attempt succeeds. The number of roots of a random polynomial is
    distributed like that of the fixed points of a random permutation.
    """

    def exactly(roots: int) -> float:
        rest = sum((-1) ** i / factorial(i) for i in range(min(p.degree - roots, 20) + 1))
        return rest / factorial(roots)

    return sum(exactly(roots) for roots in range(1, min(p.max_roots or 20, p.degree) + 1))


def attempts(p: GemssParams) -> list[str]:
    rate = success_rate(p)
    accepted = {0: "a root", 1: "exactly one root"}.get(p.max_roots, f"1 to {p.max_roots} roots")
    lines = [
        f"An attempt succeeds if it has {accepted}, so a signature takes about "
        f"{p.iterations / rate:.1f} root findings."
    ]
    free = p.minus + p.vinegar
    failure = log2(p.iterations) + min(2**free, MOST_ATTEMPTS) * log2(1 - rate)
    if failure > _NEGLIGIBLE_LOG2:
        lines.append(
            f"Warning: with only {free} minus and vinegar bits to vary, about one message in "
            f"2^{-failure:.0f} has no signature. Raise minus or vinegar."
        )
    return lines


def generic_attack_bits(p: GemssParams, equations: int) -> float:
    """Returns log2 of the attack's cost in runs of AES. By formula (5) of the GeMSS paper, it takes
    l evaluations and (2^m / l)^t hashes, at the best l.
    """
    t, (known, ratio) = p.iterations, EVALUATION_COSTS[p.level]
    evaluation = log2(max(1, ratio * (equations / known) ** 2))
    gates = log2(t + 1) + t / (t + 1) * (equations + evaluation - log2(t)) + _HASH_GATES_LOG2
    return gates - _AES_GATES_LOG2[p.level]


def feistel_patarin(p: GemssParams) -> list[str]:
    t, m, wanted = p.iterations, p.equations, p.security_bits
    bits = generic_attack_bits(p, m)
    line = (
        f"The generic attack on the iterations takes 2^{m * t / (t + 1):.1f} steps, which is "
        f"{bits:.1f} bits of security at the costs in section 2.7 of the GeMSS round-3 paper."
    )
    if bits >= wanted:
        return [f"{line} That meets security_bits = {wanted}, but does not stop the key recovery."]
    least = m
    while generic_attack_bits(p, least) < wanted:
        least += 1
    return [
        line,
        f"Warning: these parameters miss the Feistel-Patarin bound for security_bits = {wanted}. "
        f"Raise iterations, or raise n - minus to {least}.",
    ]
