"""Says how a set was derived: the choices with their prices, and what each kernel became."""

import difflib
import textwrap
from collections.abc import Iterator

from ..choice import Choice
from ..columns import aligned
from ..emit.head import facts, table
from ..emit.link import Unit
from ..errors import InputError
from ..generate import Generated
from ..passes.cost import estimate, operation_counts


def _wrapped(text: str, indent: str = "") -> list[str]:
    lines = textwrap.wrap(text, 100, initial_indent=indent, subsequent_indent=indent + "    ")
    return lines or [""]


def _reason(choice: Choice) -> str:
    if choice.setting is None:
        return "the cheapest"
    if not choice.obeys_setting:
        return f"the cheapest, as {choice.setting.value} is not possible here"
    return "kept from [recorded]" if choice.setting.recorded else "set in [tuning]"


def _choice(choice: Choice) -> str:
    """Describes a choice with relative costs, since each choice prices its own piece of work."""
    unit = min((cost for cost in choice.costs.values() if cost > 0), default=1)
    prices = ", ".join(f"{name} {cost / unit:.2f}" for name, cost in choice.costs.items())
    return f"{choice.key} = {choice.chosen} ({_reason(choice)}). Relative costs: {prices}."


def _summary(unit: Unit) -> list[str]:
    counts = operation_counts(unit.kernel)
    operations = sum(n for op, n in counts.items() if op not in ("load", "load_splat", "store"))
    allocation = unit.compiled.allocation
    spills = allocation.spills if allocation else "-"
    cycles = estimate(unit.source, unit.target).throughput
    return [str(operations), str(spills), f"{cycles:.0f}"]


def explain_set(generated: Generated) -> Iterator[str]:
    library = generated.library
    family = library.family
    yield from _wrapped(f"{library.spec.name}: {family.title()}")
    yield from _wrapped(f"Security: {library.security()}")
    if library.spec.source:
        yield from _wrapped(f"Source: {library.spec.source}")
    if sizes := family.sizes():
        yield "Bytes: " + ", ".join(f"{what} {size}" for what, size in sizes.items())
    yield ""
    for line in family.derivation():
        yield from _wrapped(line)
    for target, part in library.parts.items():
        yield from ("", f"Target {target}")
        for line in (
            *map(_choice, generated.choosers[target].choices.values()),
            *part.variant.notes,
        ):
            yield from _wrapped(line, "  ")
        rows = [["kernel", "operations", "spills", "cycles"]]
        rows += [[name, *_summary(unit)] for name, unit in part.units.items()]
        yield from (f"  {line}" for line in aligned(rows, right=slice(1, None)))
    yield ""
    yield from _wrapped(
        "Operations leave out loads, stores and callees. Estimated cycles are for independent "
        "calls, with callees and without spills. `fieldsmith bench` measures."
    )


def _units(generated: Generated, name: str) -> dict[str, Unit]:
    """Finds the kernel of that name on each target that has one."""
    parts = generated.library.parts
    known = sorted({kernel for part in parts.values() for kernel in part.units})
    if name not in known:
        near = "".join(f" Did you mean {n}?" for n in difflib.get_close_matches(name, known, 1))
        raise InputError(
            f"{generated.library.spec.origin}: this set has no kernel named {name!r}.{near}\n"
            f"Its kernels are: {', '.join(known)}."
        )
    return {target: part.units[name] for target, part in parts.items() if name in part.units}


def widest_unit(generated: Generated, name: str) -> Unit:
    return max(reversed(_units(generated, name).values()), key=lambda u: u.target.widest.bits)


def explain_kernel(generated: Generated, name: str) -> Iterator[str]:
    for target, unit in _units(generated, name).items():
        yield from _wrapped(f"{name} on {target}: {unit.kernel.computes}")
        if unit.target.name != target:
            yield from (f"The same as on {unit.target.name}.", "")
            continue
        cost = estimate(unit.source, unit.target)
        rows = facts(unit, assembly=True)
        if steps := [*dict.fromkeys(s.step for s in unit.source.statements if s.step)]:
            rows.append(("Steps", "; ".join(steps) + "."))
        rows.append(
            ("Estimate", f"{cost.throughput:.0f} cycles, or {cost.latency:.0f} in a chain.")
        )
        if unit.callees:
            rows.append(("Calls", ", ".join(unit.callees) + "."))
        yield from (*table(rows), "")
