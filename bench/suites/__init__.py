"""The suites, by the names that `make bench ONLY=...` takes. Each is one module of cases."""

from . import fields, mceliece

SUITES = {"fields": fields.CASES, "mceliece": mceliece.CASES}
