"""The `field` family joins its features into one library."""

from collections.abc import Collection, Sequence
from functools import cached_property

from ...algebra.binary_field import BinaryField
from ...choice import Chooser
from ...family import Family, Variant
from ...fields import Field
from ...fields.tuning import MAX_SMALL_PRIME
from ...interface import Function
from ...spec.formulas import with_lines
from ...targets import Capability, Target
from .arithmetic import ArithmeticFeature
from .arrays import Arrays
from .erasure_codes import ErasureCodes
from .feature import Feature
from .fft import Fft
from .formulas import FormulasFeature
from .helpers import HelperFeature
from .large_prime import LargePrime
from .levels import LevelChoice
from .matrix import MatrixFeature
from .ntt import NttFeature
from .params import KEYS, FieldParams, read_params
from .representation import Binary, Representation, tower_description
from .roots import Roots
from .small_prime import RootAndInverse, SmallPrime
from .word_prime import WordPrime, suits_words

FEATURES: list[type[Feature]] = [
    ArithmeticFeature,
    HelperFeature,
    Arrays,
    RootAndInverse,
    Fft,
    Roots,
    MatrixFeature,
    FormulasFeature,
    ErasureCodes,
    NttFeature,
]


class FieldFamily(Family[FieldParams]):
    spec_keys, read = KEYS, staticmethod(read_params)
    interface = "field"
    templates = "field"
    builds_on_demand = True
    harmless_leaks = tuple(leak for feature in FEATURES for leak in feature.harmless_leaks)

    @cached_property
    def features(self) -> list[Feature]:
        every = (feature(self.params, self.progress) for feature in FEATURES)
        return [feature for feature in every if feature.is_wanted()]

    @cached_property
    def tested_features(self) -> list[Feature]:
        """Lists the features that keep a function. The tests of all rely on the arithmetic's."""
        kept = self.kept_functions()
        arithmetic, *others = self.features
        return [
            arithmetic,
            *(one for one in others if any(f.name in kept for f in one.functions())),
        ]

    @cached_property
    def representation(self) -> Representation:
        field, tower = self.params.field, self.params.encoding
        if isinstance(field, BinaryField):
            return Binary(field, tower)
        if field.characteristic < MAX_SMALL_PRIME:
            return SmallPrime(field, tower)
        kind = WordPrime if suits_words(field, self.spec) else LargePrime
        return kind(field, self.spec, self.progress, tower, self.params.seeded)

    @cached_property
    def _levels(self) -> LevelChoice | None:
        tower = self.params.tower
        return LevelChoice(tower, self.spec) if tower and self.params.has_top_level else None

    def field_on(self, target: Target, chooser: Chooser) -> Field:
        return (self._levels or self.representation).on_target(target, chooser)

    def title(self) -> str:
        if tower := self.params.tower:
            return f"{tower.levels.name}, as a tower of degrees {tower.degrees_text}"
        return self.representation.title()

    def description(self) -> str:
        if tower := self.params.tower:
            return tower_description(tower)
        return self.representation.description()

    def security(self) -> str:
        return "arithmetic only; no security claim"

    def sizes(self) -> dict[str, int]:
        return {
            "element": (self._levels or self.representation).element_size(),
            "encoded": self.params.encoded_bytes,
        }

    def object_sizes(self) -> dict[str, int]:
        return self.sizes() | {
            "wide": max(self.representation.wide_size(), self.sizes()["element"])
        }

    def gains_from(self) -> Collection[Capability]:
        if self.params.matrix is not None:
            return Capability.SHORT_PRODUCTS, Capability.BYTE_SHUFFLES
        return self.representation.gains_from()

    @cached_property
    def _formulas(self) -> FormulasFeature:
        return FormulasFeature(self.params, self.progress)

    def functions(self) -> Sequence[Function]:
        others = (one for one in self.features if not isinstance(one, FormulasFeature))
        with with_lines(self.spec.origin):
            self._formulas.check_functions([f.name for one in others for f in one.functions()])
        return [function for feature in self.features for function in feature.functions()]

    def variant(self, target: Target, chooser: Chooser) -> Variant:
        self.progress(f"choosing the arithmetic for {target.name}")
        operations = self.field_on(target, chooser).operations
        with with_lines(self.spec.origin):
            variant = Variant.joined(
                [feature.variant_of(self.needed, operations, chooser) for feature in self.features]
            )
            self._formulas.check_kernels(variant)
        return variant

    def derivation(self) -> Sequence[str]:
        lines = [line for feature in self.features for line in feature.derivation()]
        flat = [self.params.tower.flat_text()] if self.params.tower else []
        return [*flat, *self.representation.derivation(), *lines]

    def usual_comparisons(self) -> Sequence[str]:
        settings = [setting for feature in self.features for setting in feature.usual_comparisons()]
        return [*self.representation.usual_comparisons(), *settings]

    def reference_timings(self) -> Sequence[str]:
        return [line for feature in self.features for line in feature.reference_timings()]
