"""Writes a resolved spec back out. Equal specs give equal text, with no paths of this machine."""

from __future__ import annotations

from typing import Any

import tomli_w

from .model import Spec


def to_toml(spec: Spec) -> str:
    """The text of spec.toml. Loading it, beside its attachments, gives an equal spec."""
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
    tuning: dict[str, Any] = dict(spec.tuning.common)
    for target, choices in spec.tuning.per_target:
        tuning[target] = dict(choices)
    if tuning:
        document["tuning"] = tuning
    return tomli_w.dumps(document)


def parameters(spec: Spec) -> dict[str, Any]:
    """The manifest's `parameters`: the family's keys, resolved."""
    return spec.params.manifest_keys()


def attachments(spec: Spec) -> dict[str, bytes]:
    """The files that belong beside spec.toml, by name."""
    return spec.params.attachments()
