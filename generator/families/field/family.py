"""The `field` family joins its features into one library."""

from collections.abc import Sequence
from functools import cached_property

from ...kernels.binary import PackedField, element_size
from ...kernels.binary.packed import wide_size
from ...kernels.field import Operations
from ...plan import Chooser, Family, Function, Variant
from ...spec import FieldParams
from ...targets import Target
from .arithmetic import Arithmetic
from .feature import Feature

FEATURES: list[type[Feature]] = [
    Arithmetic,
]


class FieldFamily(Family):
    interface = "field"
    templates = "field"

    @property
    def params(self) -> FieldParams:
        assert isinstance(self.spec.params, FieldParams)
        return self.spec.params

    @cached_property
    def features(self) -> list[Feature]:
        every = (feature(self.params, self.progress) for feature in FEATURES)
        return [feature for feature in every if feature.is_wanted()]

    def title(self) -> str:
        field = self.params.field
        terms = field.modulus.bit_count()
        return (
            str(field) if terms <= 9 else f"GF(2^{field.degree}), with a modulus of {terms} terms"
        )

    def uses_tables(self) -> bool:
        """Whether [tuning] asks, on any target, for tables that are indexed by data."""
        keys = self.params.tuning_keys()
        targets = self.spec.output.targets or self.paying_targets()
        return any(self.spec.tuning.get(t, key) == "tables" for t in targets for key in keys)

    def security(self) -> str:
        if self.uses_tables():
            return "NOT constant-time: [tuning] asks for tables that are indexed by data"
        return "arithmetic only; no security claim"

    def sizes(self) -> dict[str, int]:
        return {
            "element": element_size(self.params.field.degree),
            "encoded": self.params.encoded_bytes,
        }

    def wide_size(self) -> int:
        return wide_size(self.params.field.degree)

    def paying_targets(self) -> Sequence[str]:
        return "portable", "avx2", "vpclmul"

    def functions(self) -> Sequence[Function]:
        return [function for feature in self.features for function in feature.functions()]

    def variant(self, target: Target, chooser: Chooser) -> Variant:
        self.progress(f"choosing the arithmetic for {target.name}")
        operations = Operations(PackedField(self.params.field, target, chooser))
        parts = [feature.variant(operations, chooser) for feature in self.features]
        return Variant(
            [kernel for part in parts for kernel in part.kernels],
            drivers=[driver for part in parts for driver in part.drivers],
            context={key: value for part in parts for key, value in part.context.items()},
            driver_stack=max(part.driver_stack for part in parts),
            runtime=[name for part in parts for name in part.runtime],
            wrapped=[name for part in parts for name in part.wrapped],
            notes=[note for part in parts for note in part.notes],
        )

    def derivation(self) -> Sequence[str]:
        return [line for feature in self.features for line in feature.derivation()]

    def rivals(self) -> Sequence[str]:
        return [setting for feature in self.features for setting in feature.rivals()]

    def reference_timings(self) -> Sequence[str]:
        return [line for feature in self.features for line in feature.reference_timings()]
