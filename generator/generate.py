"""From a spec to a library: the family builds kernels for each target, and the passes fit them."""

from dataclasses import replace
from typing import NamedTuple

from .emit.library import Library, Part
from .emit.link import Linker
from .emit.omission import TrimmedLibrary, check_omissions
from .errors import InputError
from .families import family_of
from .ir.collecting import collecting_rarely
from .plan import Chooser, Family
from .progress import Progress
from .spec import Spec
from .targets import NEON, TARGETS


class Generated(NamedTuple):
    library: Library
    choosers: dict[str, Chooser]


def _default_targets(family: Family) -> list[str]:
    """Where vectors pay on x86-64, NEON's are taken to pay too."""
    paying = list(family.paying_targets())
    return [*paying, NEON.name] if len(paying) > 1 else paying


@collecting_rarely()
def generate(spec: Spec, progress: Progress | None = None) -> Generated:
    progress = progress or Progress()
    family = family_of(spec, progress)
    if spec.output.nist_names and (
        family.interface not in ("kem", "signature") or spec.name == "api"
    ):
        raise InputError(
            f"{spec.origin}: nist_names: api.h is for a KEM or a signature scheme that is not "
            "itself named api.\nRemove the option."
        )
    check_omissions(spec, family)
    linker = Linker(spec.output.prefix, progress)
    choosers, parts = {}, {}
    for name in spec.output.targets or _default_targets(family):
        progress(f"deriving kernels for {name}")
        choosers[name] = Chooser(spec, TARGETS[name])
        variant = family.variant(TARGETS[name], choosers[name])
        parts[name] = Part(variant, linker.add(variant.kernels, TARGETS[name]))
    chosen = {
        name: {key: choice.chosen for key, choice in chooser.choices.items()}
        for name, chooser in choosers.items()
    }
    resolved = replace(
        spec,
        output=replace(spec.output, targets=tuple(parts)),
        tuning=spec.tuning.resolved(chosen),
    )
    kind = TrimmedLibrary if spec.output.omit else Library
    return Generated(kind(resolved, family, linker, parts), choosers)
