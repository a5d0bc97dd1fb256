"""Berlekamp-Massey finds the shortest linear recurrence of a sequence.

Over a bitsliced GF(2^m), `single` spreads the terms of one sequence over the lanes, and `batch`
gives each lane a sequence of its own. `minimal_polynomial` applies the first to the powers of an
element of an extension. `elements` is for any field, and any length at run time.
"""

from .batch import BatchBerlekampMassey
from .minimal_polynomial import MinimalPolynomial
from .single import BerlekampMassey

__all__ = ["BatchBerlekampMassey", "BerlekampMassey", "MinimalPolynomial"]
