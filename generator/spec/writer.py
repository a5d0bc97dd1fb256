"""Writes a resolved spec back out. Equal specs give equal text, with no paths of this machine."""

from __future__ import annotations

from typing import Any

import tomli_w

from .model import Spec, Tuning

_RECORD_NOTE = """
# The methods that were chosen. They are chosen anew when a parameter or [tuning] changes.
# To force one, put it in [tuning].
"""


def to_toml(spec: Spec) -> str:
    """Returns the text of spec.toml. Loading it, beside its attachments, gives an equal spec."""
    document: dict[str, Any] = {"name": spec.name, "family": spec.family}
    if spec.source:
        document["source"] = spec.source
    document.update(spec.params.keys())
    document["output"] = {
        "target": list(spec.output.targets),
        "prefix": spec.output.prefix,
        "no_asm": not spec.output.asm,
        "single_file": spec.output.single_file,
        "nist_names": spec.output.nist_names,
    }
    if spec.output.omit:
        document["output"]["omit"] = list(spec.output.omit)
    if spec.output.only:
        document["output"]["only"] = list(spec.output.only)
    if spec.output.rust:
        document["output"]["rust"] = True
    if spec.output.rust or spec.output.assembler != "nasm":
        document["output"]["assembler"] = spec.output.assembler
    if tuning := _tables(spec.tuning):
        document["tuning"] = tuning
    text = tomli_w.dumps(document, multiline_strings=True)
    if recorded := _tables(spec.record.choices):
        text += _RECORD_NOTE + tomli_w.dumps(
            {"recorded": {"digest": spec.record.digest} | recorded}
        )
    return text


def _tables(tuning: Tuning) -> dict[str, Any]:
    return dict(tuning.common) | {target: dict(choices) for target, choices in tuning.per_target}


def parameters(spec: Spec) -> dict[str, Any]:
    """Returns the manifest's `parameters`: the family's keys, resolved."""
    return spec.params.manifest_keys()


def attachments(spec: Spec) -> dict[str, bytes]:
    """Returns the files that belong beside spec.toml, by name."""
    return spec.params.attachments()
