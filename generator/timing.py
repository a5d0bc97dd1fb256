"""`fieldsmith bench` times a set, beside other [tuning] settings if asked."""

import re
from collections.abc import Sequence
from dataclasses import replace

from . import toolchain
from .columns import aligned
from .errors import InputError
from .families import family_of
from .generate import generate
from .progress import Progress
from .spec import Spec, Tuning


def _retuned(spec: Spec, setting: str) -> Spec:
    """Sets one key=value for all targets, and leaves every other choice to the model."""
    key, _, value = (part.strip().lower() for part in setting.partition("="))
    allowed = spec.params.tuning_keys()
    values = {str(choice): choice for choice in allowed.get(key, ())}
    if value not in values:
        fix = (
            f"Use one of: {', '.join(values)}."
            if values
            else f"Keys: {', '.join(allowed) or 'none'}."
        )
        raise InputError(f"--compare {setting}: {spec.name} has no such [tuning] setting.\n{fix}")
    return replace(spec, tuning=Tuning.resolved({}, {key: values[value]}))


def report_timings(spec: Spec, settings: Sequence[str], progress: Progress) -> list[str]:
    """Returns a table of timings. An empty setting stands for the family's usual alternatives."""
    spec = replace(spec, output=replace(spec.output, single_file=False))  # timing reaches inside
    compared = [
        s
        for setting in settings
        for s in ([setting] if setting else family_of(spec).usual_comparisons())
    ]
    specs = {"": spec} | {setting: _retuned(spec, setting) for setting in compared}
    outputs = [generate(one, progress).library.files() for one in specs.values()]
    results = dict(zip(specs, toolchain.measure(outputs, progress), strict=True))
    target, own = results.pop("")
    family = family_of(spec)
    left_out = {f.name for f in family.public_functions()} - set(family.kept_functions())
    rows = [["operation", "ns", "ticks", *(f"with {setting}" for setting in results)]]
    for operation, (nanoseconds, ticks) in own.items():
        if re.split("[ ,]", operation)[0] in left_out:  # it ran for the sake of the others
            continue
        rows.append([operation, nanoseconds, ticks if float(ticks) else "-"])
        for _, theirs in results.values():
            time = theirs[operation][0] if operation in theirs else None
            rows[-1].append(f"{time} ns, {float(time) / float(nanoseconds):.2f}x" if time else "-")
    return [
        f"{spec.name} on {target}: medians of CPU time, with a hot cache",
        *aligned(rows, right=slice(1, None)),
        *family.reference_timings(),
    ]
