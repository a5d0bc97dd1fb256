"""From a spec to a library: the family builds kernels for each target, and the passes fit them."""

from dataclasses import replace
from typing import NamedTuple

from .choice import Chooser, check_settings
from .emit.library import Library, Part
from .emit.link import Linker
from .emit.omission import check_omissions, needed_functions
from .errors import InputError
from .families import family_of
from .ir.collecting import collecting_rarely
from .progress import Progress
from .spec import Record, Spec, Tuning
from .spec.names import NIST_PREFIXES
from .targets import TARGETS


class Generated(NamedTuple):
    library: Library
    choosers: dict[str, Chooser]


@collecting_rarely()
def generate(spec: Spec, progress: Progress | None = None) -> Generated:
    progress = progress or Progress()
    family = family_of(spec, progress)
    spec = family.spec
    if spec.output.nist_names and (not family.is_scheme or spec.name == "api"):
        raise InputError(
            f"{spec.origin}: nist_names: api.h is for a KEM or a signature scheme that is not "
            "itself named api.\nRemove the option."
        )
    if spec.output.nist_names and spec.output.prefix in NIST_PREFIXES[family.interface]:
        raise InputError(
            f'{spec.origin}: nist_names: the prefix "{spec.output.prefix}" gives names that api.h '
            "defines too.\nChoose another with --prefix."
        )
    check_omissions(family)
    family.needed = needed_functions(family)
    choosers, variants = {}, {}
    for name in spec.output.targets:
        progress(f"deriving kernels for {name}")
        choosers[name] = Chooser(spec, TARGETS[name])
        variants[name] = family.whole_variant(TARGETS[name], choosers[name])
    check_settings(spec, choosers.values())
    linker = Linker(spec.output.prefix, progress)
    parts = {
        name: Part(variant, linker.add(variant.kernels, TARGETS[name]))
        for name, variant in variants.items()
    }
    chosen = {
        name: {key: choice.chosen for key, choice in chooser.choices.items()}
        for name, chooser in choosers.items()
    }
    resolved = replace(spec, record=Record(spec.digest, Tuning.resolved(chosen)))
    return Generated(Library(resolved, family, linker, parts), choosers)
