"""Conway polynomials, from the table that FLINT holds."""

import ctypes
import inspect

import flint

_PRIME_LIMIT = 2**31  # The table ends far below, and every platform's word holds this.


def conway_polynomial(p: int, degree: int) -> tuple[int, ...] | None:
    """Returns the coefficients, lowest first, or None if FLINT offers no such polynomial.

    python-flint reaches the table only through `fq_default_ctx`, which silently takes another
    polynomial where the table has none. So this function calls FLINT's own look-up, which says so.
    """
    # The symbol is found through an extension module that links FLINT, except on Windows.
    look_up = getattr(ctypes.CDLL(inspect.getfile(flint.nmod_poly)), "_nmod_poly_conway", None)
    if look_up is None or p >= _PRIME_LIMIT:
        return None
    coefficients = (ctypes.c_size_t * (degree + 1))()
    found = look_up(coefficients, ctypes.c_size_t(p), ctypes.c_ssize_t(degree))
    return tuple(coefficients) if found else None
