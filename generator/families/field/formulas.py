"""Each table [formula.NAME] adds two functions: for one instance of the formula, and for many."""

import random
import re
from collections.abc import Collection, Iterator, Sequence

from ...algebra.formula import Formula
from ...algorithms.formulas.counting import counts_of
from ...algorithms.formulas.kernels import CrowdedError, FormulaKernels
from ...choice import Chooser
from ...contracts import FormulaFunction
from ...family import Variant
from ...fields import Operations
from ...interface import COUNT, CType, Function, reads, writes
from ...ir import Kernel
from ...spec.expression import in_ascii
from ...spec.formulas import FormulaError
from ...targets import TARGETS
from .feature import SeparableFeature

# The header's types, the files that a target's folder has, and the forms of internal symbols.
_TAKEN = re.compile(rf"target|elem|wide|rng|tables|kernels|runtime_.*|.*_({'|'.join(TARGETS)})")
_MOST_LISTED = 16  # names in a function's comment
_TESTED_BYTES = 1 << 20  # the most that the self-test takes for the inputs of many instances


def _listed(names: Sequence[str]) -> str:
    if len(names) > _MOST_LISTED:
        names = [*names[:3], "...", names[-1]]
    return in_ascii(", ".join(names))


def _names(formula: Formula) -> tuple[str, str]:
    return formula.name, f"{formula.name}_many"


def _clash(formula: Formula, name: str, owner: str) -> FormulaError:
    fix = f"Give the formula another name, such as [formula.my_{formula.name}]."
    return FormulaError(formula.name, f"the name {name} clashes with {owner}. {fix}")


def _reached(kernels: Sequence[Kernel]) -> Iterator[Kernel]:
    waiting, seen = list(kernels), set(kernels)
    while waiting:
        yield (kernel := waiting.pop())
        waiting += [callee for callee in kernel.callees if callee not in seen]
        seen.update(kernel.callees)


class FormulasFeature(SeparableFeature):
    name = "formulas"
    templates = "field/formulas"

    def is_wanted(self) -> bool:
        return bool(self.params.formulas)

    def functions(self) -> Sequence[Function]:
        return [function for formula in self.params.formulas for function in _functions(formula)]

    def check_functions(self, others: Collection[str]) -> None:
        """Refuses a name that is taken. Letter case cannot tell files apart on every system."""
        owners = {name: f"the function {name} of this field" for name in others}
        for formula in self.params.formulas:
            for name in (*_names(formula), f"{formula.name}_in_lanes"):
                if _TAKEN.fullmatch(name.lower()):
                    raise _clash(formula, name, "a name that the library keeps for itself")
                if name.lower() in owners:
                    raise _clash(formula, name, owners[name.lower()])
                owners[name.lower()] = f"a function of [formula.{formula.name}]"

    def check_kernels(self, variant: Variant) -> None:
        """Refuses the name of a kernel or a driver that the set has for its own use."""
        own = (k for k in _reached(variant.kernels) if not isinstance(k.contract, FormulaFunction))
        taken = {kernel.name for kernel in own}
        taken.update(driver.rpartition("/")[2].partition(".")[0] for driver in variant.drivers)
        taken.update(driver.function for driver in variant.plain_drivers)
        for formula in self.params.formulas:
            for name in _names(formula):
                if name.lower() in taken:
                    raise _clash(formula, name, "a kernel that this field uses itself")

    def variant_of(
        self, needed: Collection[str], operations: Operations, chooser: Chooser
    ) -> Variant:
        maker, kernels = FormulaKernels(operations.field), []
        for formula in self.params.formulas:
            for name, build in zip(_names(formula), (maker.single, maker.many), strict=True):
                if name in needed:
                    self.progress(f"building {name} for {operations.field.target.name}")
                    try:
                        kernels.append(build(formula))
                    except CrowdedError as error:
                        raise _crowded(formula, error) from None
        return Variant(kernels, notes=list(_notes(kernels)))

    def tested_count(self, formula: Formula) -> int:
        """Returns how many instances the self-test takes: a block of any width, and some more."""
        rows = max(len(formula.inputs), len(formula.outputs))
        most = _TESTED_BYTES // (rows * self.params.encoded_bytes)
        return max(2, min(77, most, 200_000 // len(formula.plan.steps)))

    def known_answer(self, formula: Formula) -> tuple[bytes, bytes]:
        """Returns the encodings of some inputs, and of what the steps as written make of them."""
        field, draw = self.params.field, random.Random(0)
        inputs = [
            draw.getrandbits(field.order.bit_length() + 8) % field.order for _ in formula.inputs
        ]
        outputs, encode = formula.plan.evaluate(field, inputs), self.params.encode
        return b"".join(map(encode, inputs)), b"".join(map(encode, outputs))


def _functions(formula: Formula) -> tuple[Function, Function]:
    (one, many), ins, outs = _names(formula), len(formula.inputs), len(formula.outputs)
    return (
        Function(
            one,
            CType.VOID,
            (
                writes("out", CType.ELEMENT, length=str(outs)),
                reads("in", CType.ELEMENT, length=str(ins)),
            ),
            f"The formula {one} of spec.toml. `in` holds `{_listed(formula.inputs)}`, and `out` "
            f"gets `{_listed(formula.outputs)}`. out may be in, but must not overlap it otherwise.",
        ),
        Function(
            many,
            CType.VOID,
            (
                writes("out", CType.ELEMENT, length=f"count * {outs}" if outs > 1 else "count"),
                reads("in", CType.ELEMENT, length=f"count * {ins}" if ins > 1 else "count"),
                COUNT,
            ),
            "The same for `count` instances. In both arrays, value j of instance i is at "
            "`[j * count + i]`. out may be in, but must not overlap it otherwise.",
        ),
    )


def _crowded(formula: Formula, error: CrowdedError) -> FormulaError:
    return FormulaError(
        formula.name,
        f"it needs {error.needed} elements at once, counting its inputs or outputs, and the stack "
        f"has room for {error.most} in this field. Split it, or move steps nearer to their use.",
        error.label,
    )


def _notes(kernels: Sequence[Kernel]) -> Iterator[str]:
    for kernel in sorted(_reached(kernels), key=lambda kernel: kernel.name):
        contract = kernel.contract
        if isinstance(contract, FormulaFunction) and contract.plan:
            how = "in straight code" if contract.is_straight else "by calls"
            yield f"{kernel.name}: {counts_of(contract.plan)}; {how}."
