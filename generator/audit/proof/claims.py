"""Says what a claim is, and runs its cases: with and without aliasing, and for any count."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from ...algebra.integers import ceil_div
from ...contracts import DigitLayout, PartLayout
from ...interface import PlainDriver
from ...ir import Buffer, Kernel
from ...passes import Compiled
from ...spec import Params
from .executor import Domain, Executor, Program, Region, Shortcut, UnprovedError, View, WrongError
from .stages import OneTrip, TripStage, stages_of

# None runs a case on unknowns. A number runs it on one input, which can only show it wrong.
Sample = int | None


class ContractError(Exception):
    """A kernel's contract does not agree with the spec."""


class Claim(NamedTuple):
    """A claim is a statement, and `prove` raises WrongError or UnprovedError unless it holds.

    `reach` is "contract" if it says all that a caller may rely on, and "kernel" if it covers all
    inputs but takes their layout from the contract.
    `given` is what else it depends on, of all that can differ between targets.
    Unless it `serves_callers`, their proofs follow the kernel's code and do not wait for this one.
    """

    statement: str
    prove: Callable[[Program, Sample], None]
    reach: str = "contract"
    given: Hashable = None
    shortcut: Shortcut | None = None
    serves_callers: bool = True


class Subject(NamedTuple):
    """A subject is a kernel as the generator wrote it, with its target's IR and its spec."""

    model: Kernel
    reference: Program
    params: Params
    element_size: int = 0  # the bytes of a P_elem that its target uses
    layout: DigitLayout | None = None  # of its target, if the prime is large
    stride: int = 0  # the bytes of a P_elem in an array, which may end with some that are unused
    compiled: Compiled | None = None  # the model again, with the marks that its builder made
    driver: PlainDriver | None = None  # through which the kernel is a public function
    parts: PartLayout | None = None  # of its target, if it keeps a small prime's top level apart

    def parameter(self, name: str) -> Any:
        """Returns one of the spec's parameters, which a contract relies on."""
        if not hasattr(self.params, name):
            raise ContractError(f"its contract needs a spec that has {name}")
        return getattr(self.params, name)

    def require(self, name: str, stated: object) -> None:
        """Checks what a contract states against the spec, so that it cannot weaken a proof."""
        if stated != self.parameter(name):
            raise ContractError(
                f"its contract has {name} = {stated}, and not {self.parameter(name)}"
            )

    @property
    def sizes(self) -> list[int | None]:
        return [param.size for param in self.model.params if isinstance(param, Buffer)]


@dataclass
class Case:
    """A case is one run. `args` has a Region for each buffer. `check` gets the result."""

    domain: Domain
    args: Sequence[Any]
    check: Callable[[Any], None]
    arrays: Mapping[Region, int] = field(default_factory=dict)  # the bytes of an element of each
    executor: Executor | None = None  # if a plain one does not do


def _sharing(kernel: Kernel, case: Case) -> list[tuple[Region, Region]]:
    """Pairs each result with each input whose place it may take. Arrays must have equal items."""
    if [isinstance(p, Buffer) for p in kernel.params] != [isinstance(a, Region) for a in case.args]:
        raise WrongError("it does not take the arguments of its contract")
    pairs = zip(kernel.params, case.args, strict=True)
    buffers = [(param, arg) for param, arg in pairs if isinstance(param, Buffer)]
    return [
        (result, source)
        for written, result in buffers
        for read, source in buffers
        if written.role != "in" and read.role == "in" and written.group == read.group
        if len({case.arrays[one] for one in (result, source) if one in case.arrays}) < 2
    ]


def _run(executor: Executor, name: str, case: Case) -> None:
    args = [View(arg) if isinstance(arg, Region) else arg for arg in case.args]
    case.check(executor.run(name, args))


def _cast_shadows(kernel: Kernel, case: Case) -> None:
    for result, source in _sharing(kernel, case):
        result.initial, result.written = list(result.cells), False
        source.shadow, source.anywhere = result, (source in case.arrays) != (result in case.arrays)


def run_case(program: Program, name: str, make: Callable[[], Case], retry: bool = True) -> None:
    """Runs a case. With `retry`, a failure is tried again with a result in an input's place."""
    case, kernel = make(), program.kernel(name)
    _cast_shadows(kernel, case)
    try:
        _run(case.executor or Executor(program, case.domain), name, case)
    except UnprovedError:
        for i, (written, shadowed) in enumerate(_sharing(kernel, case)):
            if retry and shadowed.shadowed and not any(written.initial):
                case = make()
                result, source = _sharing(kernel, case)[i]
                source.cells += [None] * (result.size - source.size)
                result.cells = source.cells
                try:
                    _run(case.executor or Executor(program, case.domain), name, case)
                except WrongError as error:
                    raise WrongError(f"{error} if {result.name} is {source.name}") from None
        raise


def run_counts(
    program: Program,
    name: str,
    make: Callable[[int], Case],
    sample: Sample,
    scale: int = 1,
    unit: int = 1,
) -> None:
    """Runs the cases of a kernel whose last argument is a count of elements.

    `make` gives the case for a number of items, of which an element has `scale`. Only counts that
    `unit` divides are covered.
    """

    def run(items: int, count: Any, stage: TripStage | None = None) -> None:
        def counted() -> Case:
            case = make(items)
            case.args = [*case.args[:-1], count]
            case.executor = stage and OneTrip(program, case.domain, case.arrays, stage)
            return case

        run_case(program, name, counted, retry=stage is None)

    def run_fixed(count: int) -> None:
        try:
            run(count * scale, count)
        except WrongError as error:
            raise WrongError(f"{error}, for count = {count}") from None

    if sample is not None:
        run_fixed(2 * sample + 1)
        run_fixed(2 * sample + 2)
        return
    case = make(1)
    _sharing(program.kernel(name), case)
    for stage in chain(*stages_of(program, name, case.args[:-1], case.arrays, scale, unit)):
        try:
            run(stage.group, stage.length, stage)
        except WrongError:
            run_fixed(ceil_div(stage.group, scale))
            raise UnprovedError("the induction over the count does not close") from None
