"""The multivariate families share the key `q` and these limits."""

import flint

from ...algebra.digit_format import BINARY_ORDERS, PRIME_LIMIT
from ...spec.table import SpecTable

MAX_VARIABLES = 256
MIN_SIGNATURES = 28  # for a hash, on average; it then has none with a chance of about 2^-40


def read_q(table: SpecTable) -> int:
    q = table.integer("q", 3, PRIME_LIMIT - 1, "16, 256 or an odd prime")
    if q not in BINARY_ORDERS and not flint.fmpz(q).is_prime():
        raise table.error(
            "q", f"{q} is not supported. Give 16, 256 or an odd prime below {PRIME_LIMIT}."
        )
    return q
