"""This family makes the HFEv- signatures GeMSS, Gui and Quartz, for any parameters."""

from collections.abc import Collection, Sequence
from typing import ClassVar

from ...algebra.integers import ceil_div
from ...algorithms.keccak import choose_keccak
from ...choice import Chooser
from ...family import Family, Variant
from ...interface import Function
from ...spec.table import SpecTable
from ...targets import PORTABLE, Capability, Target
from . import keypair, margins, signing, verification
from .arithmetic import choose_field, may_have_tower
from .kernels.central import Central
from .kernels.leftover import PUBLIC
from .kernels.shape import HfeShape
from .params import KEYS, GemssParams, read_params

_OPERATIONS = (keypair, signing, verification)


class Gemss(Family[GemssParams]):
    spec_keys: ClassVar[Sequence[str]] = KEYS
    interface = "signature"
    templates = "hfe"
    harmless_leaks = (PUBLIC, *signing.HARMLESS_LEAKS)

    @staticmethod
    def read(table: SpecTable) -> GemssParams:
        return read_params(table, gui=False)

    def title(self) -> str:
        p = self.params
        return (
            f"{'a Gui or Quartz' if p.gui else 'the GeMSS'} signature (HFEv-) with n = {p.n}, "
            f"degree {p.degree}, minus {p.minus}, vinegar {p.vinegar} and {p.iterations} "
            f"iteration{'s' if p.iterations > 1 else ''}"
        )

    def security(self) -> str:
        return "broken (Tao, Petzoldt and Ding, 2021): for research only (as of 2026-12)"

    def _shape(self, target: Target = PORTABLE) -> HfeShape:
        p = self.params
        return HfeShape(p.n, p.degree, p.minus, p.vinegar, target)

    def sizes(self) -> dict[str, int]:
        shape = self._shape()
        return {
            "public_key": shape.public_key_bytes,
            "secret_key": self.params.level // 8,
            "signature": ceil_div(self.params.signature_bits, 8),
            "expanded_key": shape.key_bytes,
        }

    def seed_bytes(self) -> int:
        return self.sizes()["secret_key"]

    def gains_from(self) -> Collection[Capability]:
        if may_have_tower(self.params.field):
            return Capability.CARRYLESS_PRODUCTS, Capability.BYTE_SHUFFLES
        return (Capability.CARRYLESS_PRODUCTS,)

    def functions(self) -> Sequence[Function]:
        return [function for operation in _OPERATIONS for function in operation.FUNCTIONS]

    def derivation(self) -> Sequence[str]:
        p = self.params
        return [
            f"The field is {p.field}. The public key is {p.equations} equations in {p.variables} "
            f"variables, and a signature has {p.signature_bits} bits.",
            *margins.attempts(p),
            *margins.feistel_patarin(p),
        ]

    def usual_comparisons(self) -> Sequence[str]:
        return "keygen=direct", "keygen=interpolation", "output_map=rows"

    def variant(self, target: Target, chooser: Chooser) -> Variant:
        p, shape = self.params, self._shape(target)
        field = choose_field(p, target, chooser)
        central, operations = Central(shape, field), field.operations
        common = Variant(
            [choose_keccak(target)],
            context={"shape": shape, "element": field.size},
            runtime=["random", "sponge", "work"],
        )
        parts = [each.variant(p, central, operations, chooser) for each in _OPERATIONS]
        return Variant.joined([common, *parts])


class Gui(Gemss):
    spec_keys = (*KEYS, "unique_root")

    @staticmethod
    def read(table: SpecTable) -> GemssParams:
        return read_params(table, gui=True)
