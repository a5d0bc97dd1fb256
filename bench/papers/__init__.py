"""Writes the tables of docs/papers.md. Each paper has a module; its figures are in the suites."""

from collections.abc import Callable, Mapping

from ..report import cpu_model
from ..results import Measurement
from . import amns, gemss, mcbits, odd_characteristic, root_finding

# Each table takes the measurements of these suites.
TABLES: dict[tuple[str, ...], Callable[..., str]] = {
    ("reductions",): root_finding.reductions,
    ("gamma", "gamma_tables"): root_finding.gamma,
    ("compositions",): root_finding.compositions,
    ("gui",): root_finding.signatures,
    ("mcbits",): mcbits.decoding,
    ("cfs",): mcbits.cfs,
    ("gemss",): gemss.sets,
    ("gemss_signers",): gemss.signers,
    ("gemss_evaluation",): gemss.evaluations,
    ("gemss_towers",): gemss.towers,
    ("amns", "amns_limbs"): amns.grid,
    ("odd_operations",): odd_characteristic.operations,
    ("multivariate",): odd_characteristic.schemes,
    ("multi_hfe",): odd_characteristic.multi_hfe,
}
SUITES = [suite for suites in TABLES for suite in suites]


def tables(measured: Mapping[str, list[Measurement]]) -> str:
    """Gives, in Markdown, each table whose suites were timed. It is empty if there is none."""
    parts = [
        f"## {', '.join(suites)}\n\n{table(*(measured[suite] for suite in suites))}\n"
        for suites, table in TABLES.items()
        if all(suite in measured for suite in suites)
    ]
    return "\n".join([f"CPU: {cpu_model()}\n", *parts]) if parts else ""
