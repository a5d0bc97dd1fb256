"""This family makes Rainbow and TTS signatures, for any small field and any layers."""

import math
from collections.abc import Sequence
from functools import cached_property

from ...algebra.digit_format import DigitFormat
from ...algorithms.matrices.solving import DigitSolver
from ...choice import Chooser
from ...family import Variant
from ...fields.digits import digit_field
from ...targets import Target
from ..multivariate import MultivariateShape, MultivariateSignature
from .kernels.dense import DenseLayer
from .kernels.layer import X_SLACK, Layer
from .kernels.sparse import SparseLayer, nonzero_marks_kernel
from .params import KEYS, RainbowParams, read_params

_SALT_BYTES = 16
_ATTEMPTS_PER_MEAN = 256  # signing gives up after this many times the mean
_DRIVER_STACK = 256


class Rainbow(MultivariateSignature[RainbowParams]):
    spec_keys, read = KEYS, staticmethod(read_params)

    @property
    def _label(self) -> str:
        p = self.params
        return " ".join(["tts" if p.sparse else "rainbow", *map(str, (p.q, *p.layers))])

    @cached_property
    def layers(self) -> list[Layer]:
        p, layers = self.params, list[Layer]()
        for number, (known, oil) in enumerate(zip(p.known, p.oils, strict=True), 1):
            sizes = DigitFormat(p.q), number, known, oil, sum(p.layers), sum(p.oils)
            layers.append(SparseLayer(*sizes, self._label) if p.sparse else DenseLayer(*sizes))
        return layers

    @property
    def shape(self) -> MultivariateShape:
        p, central = self.params, sum(layer.key_bytes for layer in self.layers)
        n, m = sum(p.layers), sum(p.oils)
        return MultivariateShape(self._label, p.q, n, m, central, salt_bytes=_SALT_BYTES)

    @property
    def attempts(self) -> int:
        return _ATTEMPTS_PER_MEAN * math.ceil(self.params.mean_attempts)

    def title(self) -> str:
        p = self.params
        return f"{'TTS' if p.sparse else 'Rainbow'} signatures over GF({p.q}), layers {p.layers}"

    def security(self) -> str:
        if len(self.params.oils) == 1:
            status = "research only: one layer is oil and vinegar, with no claim for its sizes"
        else:
            status = "broken, for research only: Beullens's attacks of 2022 recover Rainbow keys"
        return f"{status} (as of 2026-12)"

    def signing_doc(self) -> str:
        return (
            f"Signs a message, with a salt of {_SALT_BYTES} bytes from rng. It allocates. Its time "
            "reveals how many random values it drew and discarded, such as vinegars that made a "
            f"layer singular. After {self.attempts} of those it gives P_ERROR_ATTEMPTS: sk is "
            "damaged, or the set is a toy and another salt may do. On an error, sig is all zeros."
        )

    def derivation(self) -> Sequence[str]:
        s, fmt = self.shape, self.shape.format
        return [
            f"The public key is {s.equations} quadratic polynomials in {s.variables} variables, "
            f"with {fmt.group} of their coefficients in every {8 * fmt.unit} bits.",
            *(
                f"Layer {layer.number} gives {layer.oil} oils from {layer.known} known variables, "
                f"and has {layer.coefficients} coefficients."
                for layer in self.layers
            ),
            f"A signature takes about {self.params.mean_attempts:.2f} attempts on average.",
        ]

    def variant(self, target: Target, chooser: Chooser) -> Variant:
        field = digit_field(self.params.q, target)
        solvers = [DigitSolver(field, oil) for oil in sorted(set(self.params.oils))]
        own = Variant(
            [
                *(layer.system_kernel(field) for layer in self.layers),
                *(layer.form_kernel(field) for layer in self.layers),
                *(solver.kernel(f"solve_{solver.n}") for solver in solvers),
                *([nonzero_marks_kernel(field)] if self.params.sparse else []),
            ],
            drivers=["rainbow/keypair.c.j2", "rainbow/sign.c.j2"],
            context={
                "layers": self.layers,
                "sign": {
                    "attempts": self.attempts,
                    "slack": X_SLACK,
                    "system": max(layer.system_bytes for layer in self.layers),
                    "elimination": max(solver.work_bytes for solver in solvers),
                },
            },
            driver_stack=_DRIVER_STACK,
        )
        return Variant.joined([self.shared(field), own])
