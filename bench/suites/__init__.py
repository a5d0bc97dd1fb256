"""The suites, by the names that `make bench ONLY=...` takes. Each is one module of cases."""

from . import fields, hfe, mceliece, odd_fields, roots

SUITES = {
    "fields": fields.CASES,
    "mceliece": mceliece.CASES,
    "odd_fields": odd_fields.CASES,
    "roots": roots.CASES,
    "gemss": hfe.GEMSS_CASES,
    "gui": hfe.GUI_CASES,
}
