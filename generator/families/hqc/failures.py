"""How often decryption fails, if the bits of the noise x r2 + y r1 + e are taken as independent."""

from math import exp, lgamma, log, log1p

_OTHER_WORDS = 255  # of the Reed-Muller code; nearly all differ from a given one in half their bits


def _log_tail(trials: int, least: int, log_p: float) -> float:
    """Returns the logarithm of the probability of at least that many successes."""
    if log_p >= 0:
        return 0
    terms = [
        lgamma(trials + 1)
        - lgamma(i + 1)
        - lgamma(trials - i + 1)
        + i * log_p
        + (trials - i) * log1p(-exp(log_p))
        for i in range(least, trials + 1)
    ]
    largest = max(terms)
    return largest + log(sum(exp(term - largest) for term in terms))


def failure_bits(n: int, n1: int, n2: int, k: int, w: int, wr: int) -> float:
    """Returns a b for which about one ciphertext in 2^b fails, or fewer."""
    bias = (1 - 2 * w / n) ** (2 * wr) * (1 - 2 * wr / n)
    wrong_symbol = log(_OTHER_WORDS) + _log_tail(n2 // 2, n2 // 4, log((1 - bias) / 2))
    return -_log_tail(n1, (n1 - k) // 2 + 1, wrong_symbol) / log(2)
