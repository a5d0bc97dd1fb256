"""An import-linter contract that is a table: each part of the package, and what it may import.

The built-in contracts list what is forbidden, so they would let a new module through. Here
anything that a row does not name is refused. A part without a row, such as the command line,
may import everything.
"""

from collections.abc import Iterator
from typing import cast

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output


def part_of(module: str) -> str:
    """`generator.ir.text` belongs to `ir`. The root package belongs to no part."""
    return [*module.split("."), ""][1]


class MayImport(Contract):
    """Configured by `rows`, each of the form "part: allowed allowed ..."."""

    rows = fields.ListField(subfield=fields.StringField())

    def check(self, graph: ImportGraph, verbose: bool, **kwargs: object) -> ContractCheck:
        faults = list(self._faults(graph))
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check: ContractCheck) -> None:
        for fault in check.metadata["faults"]:
            output.print_error(fault, bold=False)

    def _faults(self, graph: ImportGraph) -> Iterator[str]:
        rows = (row.partition(":") for row in cast(list[str], self.rows))
        allowed = {part: {"", part, *others.split()} for part, _, others in rows}
        for module in sorted(graph.modules):
            part = part_of(module)
            if part not in allowed:
                continue
            for imported in sorted(graph.find_modules_directly_imported_by(module)):
                if part_of(imported) not in allowed[part]:
                    yield f"{module} imports {imported}: {part} may not use {part_of(imported)}"
