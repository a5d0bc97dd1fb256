"""The table [ntt] asks for the number-theoretic transform and its inverse."""

from collections.abc import Collection, Sequence

from ...algorithms.ntt import ntt_kernel
from ...choice import Chooser
from ...family import Variant
from ...fields import Operations
from ...interface import CType, Function, Param, writes
from .feature import SeparableFeature

_ARGUMENTS = (
    writes("a", CType.ELEMENT, length="1 << log_size")._replace(in_place=True),
    Param("log_size", CType.UNSIGNED),
)
_FUNCTIONS = (
    Function(
        "ntt",
        CType.INT,
        _ARGUMENTS,
        "Transforms 2^log_size elements in place. The coefficients of a polynomial f go in, lowest "
        "first, and a[i] = f(w^j) comes out, where w = P_NTT_GENERATOR^((p - 1) / 2^log_size) and "
        "j is i with its log_size bits reversed. A log_size past P_NTT_LOG_SIZE gives "
        "P_ERROR_RANGE. It does not allocate.",
    ),
    Function("inverse_ntt", CType.INT, _ARGUMENTS, "Undoes ntt, with the same limit."),
)


class NttFeature(SeparableFeature):
    name = "ntt"
    templates = "field/ntt"
    has_limits = True

    def is_wanted(self) -> bool:
        return self.params.ntt is not None

    def functions(self) -> Sequence[Function]:
        return _FUNCTIONS

    def variant_of(
        self, needed: Collection[str], operations: Operations, chooser: Chooser
    ) -> Variant:
        assert self.params.ntt is not None
        kernels = [
            ntt_kernel(operations.field, *self.params.ntt, undo, self.out_of_range)
            for undo, function in zip((False, True), _FUNCTIONS, strict=True)
            if function.name in needed
        ]
        return Variant(kernels)

    def _root(self, log_size: int) -> int:
        assert self.params.ntt is not None
        p = self.params.field.characteristic
        return pow(self.params.ntt.generator, (p - 1) >> log_size, p)

    def root_encoding(self, log_size: int) -> bytes:
        """Returns the w of that size, for the self-test."""
        return self._root(log_size).to_bytes(self.params.encoded_bytes, "little")

    def derivation(self) -> Sequence[str]:
        assert self.params.ntt is not None
        log_size, generator = self.params.ntt
        root = self._root(log_size)
        return (f"The longest NTT has the root {generator}^((p - 1) / 2^{log_size}) = {root}.",)
