"""The suites, by the names that `make bench ONLY=...` takes. Each is one module of cases."""

from . import (
    curves,
    erasure_codes,
    fields,
    formulas,
    gnark,
    hfe,
    large_primes,
    mceliece,
    multivariate,
    ntt,
    odd_fields,
    plonky3,
    roots,
    wide,
)

SUITES = {
    "fields": fields.CASES,
    "plonky3": plonky3.CASES,
    "gnark": gnark.CASES,
    "erasure_codes": erasure_codes.CASES,
    "ntt": ntt.CASES,
    "mceliece": mceliece.CASES,
    "odd_fields": odd_fields.CASES,
    "large_primes": large_primes.PRIMES,
    "curves": curves.CASES,
    "formulas": formulas.CASES,
    "amns": large_primes.EXTENSIONS,
    "roots": roots.CASES,
    "gemss": hfe.GEMSS_CASES,
    "gui": hfe.GUI_CASES,
    "multivariate": multivariate.SCHEMES,
    "matrices": multivariate.MATRICES,
    "wide": wide.CASES,
}
