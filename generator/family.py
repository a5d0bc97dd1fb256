"""What a family tells the rest of the generator about a set."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Generic, TypeVar, cast

from .choice import Chooser
from .interface import KEYPAIR_FROM_SEED, Function, PlainDriver
from .ir import Kernel
from .progress import Progress
from .spec import Params, Spec
from .spec.table import SpecTable
from .targets import Capability, Target

P = TypeVar("P", bound=Params)
_PLAIN_DRIVER_STACK = 256  # bytes, beside its work space


@dataclass
class Variant:
    """A set's code for one target.

    A public function is the kernel of its name, unless there is none or it is in `wrapped`; then
    a driver defines it.
    `kernels` need not list what they call. Each driver is a template, rendered with `context`
    into the target's folder. `driver_stack` is the most stack that the drivers' variables take.
    `runtime` names the optional files of runtime/ that they need, such as "sponge".
    """

    kernels: Sequence[Kernel]
    drivers: Sequence[str] = ()
    context: Mapping[str, object] = field(default_factory=dict)
    driver_stack: int = 0
    runtime: Sequence[str] = ()
    wrapped: Collection[str] = ()
    notes: Sequence[str] = ()  # for `explain`
    plain_drivers: Sequence[PlainDriver] = ()

    @staticmethod
    def of_plain_driver(driver: PlainDriver) -> "Variant":
        return Variant(
            [driver.kernel],
            driver_stack=_PLAIN_DRIVER_STACK + driver.stack,
            runtime=["work"] if driver.allocates else [],
            plain_drivers=[driver],
        )

    @staticmethod
    def joined(parts: "Sequence[Variant]") -> "Variant":
        """Joins independent operations, none of whose drivers calls another's, into one variant."""
        return Variant(
            [kernel for part in parts for kernel in part.kernels],
            [driver for part in parts for driver in part.drivers],
            {key: value for part in parts for key, value in part.context.items()},
            max(part.driver_stack for part in parts),
            [name for part in parts for name in part.runtime],
            [name for part in parts for name in part.wrapped],
            [note for part in parts for note in part.notes],
            [driver for part in parts for driver in part.plain_drivers],
        )


class Family(ABC, Generic[P]):
    """One set of a family, whose parameters have the type P.

    Making one is cheap; the work is in `variant`. `templates` names a family's folder that has
    header.h.j2, selftest.c.j2 and bench.c.j2 among its templates. Those extend the skeletons of
    the same names, and see this object as `family`.
    """

    spec_keys: ClassVar[Sequence[str]]
    """The family's top-level keys and tables in a spec."""
    interface: str
    templates: str
    harmless_leaks: Collection[str] = ()
    """The reasons for `declassify` that are part of the design. Any other earns a warning."""
    signature_is_last = False
    """Whether a signed message of api.h has the signature after the message, and not before it."""
    builds_on_demand = False
    """Whether `variant` builds just the functions in `needed`. The self-test and the timing program
    of such a family are first rendered before there are any `parts`, to see what they call."""

    def __init__(self, spec: Spec, progress: Progress) -> None:
        self.spec, self.progress = spec, progress
        self.params = cast(P, spec.params)  # `read` made them

    @staticmethod
    @abstractmethod
    def read(table: SpecTable) -> P:
        """Checks the family's keys in a spec, and fills in the defaults."""

    @abstractmethod
    def title(self) -> str:
        """Says in one line what the set is."""

    def description(self) -> str:
        """Says what `gen` and `build` made. For a scheme it has the security status."""
        return f"{self.title()}.\nSecurity: {self.security()}"

    @abstractmethod
    def security(self) -> str:
        """Gives the status in one line, for `list`, `explain`, the manifest and the header.

        A scheme's line ends with the month in which it was last checked: "(as of 2026-12)".
        """

    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """Gives sizes in bytes for the manifest. Each also becomes the macro P_<NAME>_BYTES."""

    def object_sizes(self) -> dict[str, int]:
        """Gives the bytes of each object that a parameter of a public function may name."""
        return self.sizes() | ({"seed": self.seed_bytes()} if self.is_scheme else {})

    @property
    def is_scheme(self) -> bool:
        return self.interface in ("kem", "signature")

    def seed_bytes(self) -> int:
        """Gives the bytes that a scheme's keypair draws from its rng, over all calls of it."""
        return 32

    @abstractmethod
    def gains_from(self) -> Collection[Capability]:
        """Names what makes this set faster. The default targets are those that add some of it."""

    @abstractmethod
    def functions(self) -> Sequence[Function]: ...

    def public_functions(self) -> list[Function]:
        """Lists the family's own functions, and keypair_from_seed, which every scheme gets."""
        functions = list(self.functions())
        if self.is_scheme:
            names = [function.name for function in functions]
            functions.insert(names.index("keypair") + 1, KEYPAIR_FROM_SEED)
        return functions

    @cached_property
    def needed(self) -> Collection[str]:
        """Names the functions that `variant` must build: all, unless `generate` sets fewer."""
        return {function.name for function in self.public_functions()}

    def kept_functions(self) -> dict[str, Function]:
        """Gives, by name, the public functions that `only` and `omit` leave in the library."""
        only, omit = self.spec.output.only, self.spec.output.omit
        if "keypair" in omit and not only:  # the user wants no key generation
            omit += (KEYPAIR_FROM_SEED.name,)
        wanted = (f for f in self.public_functions() if f.name.lower() in only or not only)
        return {f.name: f for f in wanted if f.name.lower() not in omit}

    @abstractmethod
    def variant(self, target: Target, chooser: Chooser) -> Variant: ...

    def whole_variant(self, target: Target, chooser: Chooser) -> Variant:
        """Gives the family's own variant, with the driver that every scheme shares."""
        shared = Variant([], ["keypair_from_seed.c.j2"] if self.is_scheme else [])
        return Variant.joined([self.variant(target, chooser), shared])

    def derivation(self) -> Sequence[str]:
        """Gives the lines for `explain` that hold on every target."""
        return ()

    def usual_comparisons(self) -> Sequence[str]:
        """Gives the settings, as key=value, that `bench --compare` sets against the default."""
        return ()

    def reference_timings(self) -> Sequence[str]:
        """Gives the published figures that `bench` prints under its own."""
        return ()
