"""A part of the field interface: the arithmetic itself, or an optional table such as [fft]."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

from ...choice import Chooser
from ...family import Variant
from ...fields import Operations
from ...interface import Function
from ...progress import Progress
from .params import FieldParams


class Feature(ABC):
    """`templates` is a folder of fragments, which see this object as `feature`.

    | Fragment | Goes |
    |---|---|
    | macros.h.j2 | among the header's macros; optional |
    | selftest_part.c.j2 | at file scope; defines `static void <name>_checks(void)` |
    | bench_part.c.j2 | at file scope; defines `static void <name>_timings(void)` |

    Both C fragments may use `elem`, `ENCODED` and `random_element(elem *)`. Every function that
    they call is built, so a check of one that may be left out stands in `{% if "inv" in kept %}`.
    """

    name: str
    templates: str
    harmless_leaks: Collection[str] = ()  # as for a family
    out_of_range = -10  # P_ERROR_RANGE
    has_limits = False  # whether a function can give that

    def __init__(self, params: FieldParams, progress: Progress) -> None:
        self.params, self.progress = params, progress

    def is_wanted(self) -> bool:
        """Tells whether the spec asks for this feature."""
        return True

    @abstractmethod
    def functions(self) -> Sequence[Function]: ...

    @abstractmethod
    def variant(self, operations: Operations, chooser: Chooser) -> Variant:
        """Returns the code for `operations.field.target`. The features' contexts are merged."""

    def variant_of(
        self, needed: Collection[str], operations: Operations, chooser: Chooser
    ) -> Variant:
        """Returns code for at least those of this feature's functions that are in `needed`."""
        if any(function.name in needed for function in self.functions()):
            return self.variant(operations, chooser)
        return Variant([])

    def derivation(self) -> Sequence[str]:
        return ()

    def usual_comparisons(self) -> Sequence[str]:
        return ()

    def reference_timings(self) -> Sequence[str]:
        return ()


class SeparableFeature(Feature):
    """A feature that builds only those of its functions that are needed."""

    def variant(self, operations: Operations, chooser: Chooser) -> Variant:
        return self.variant_of([one.name for one in self.functions()], operations, chooser)

    @abstractmethod
    def variant_of(
        self, needed: Collection[str], operations: Operations, chooser: Chooser
    ) -> Variant: ...
