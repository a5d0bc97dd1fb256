"""These kernels and public functions do not depend on the central map."""

from abc import abstractmethod
from collections.abc import Collection, Sequence

from ...algorithms.keccak import choose_keccak
from ...algorithms.matrices.solving import DigitSolver
from ...family import Family, P, Variant
from ...fields.digits import DigitField, packing
from ...interface import Function, scheme_function
from ...targets import Capability
from .kernels.composition import Composition
from .kernels.quadratic import PUBLIC_POINT, QuadraticMap
from .shape import MultivariateShape

_STREAM_STACK = 4096  # a sponge, a block, its digits, and a few vectors

KEYPAIR = scheme_function(
    "keypair",
    "Makes a key pair from 32 bytes of rng. It allocates. On an error it writes nothing. Its time "
    "reveals how many random values it drew and discarded, and nothing of those that it kept.",
)
VERIFY = scheme_function(
    "verify",
    "Gives 0 for a valid signature, and P_ERROR_SIGNATURE for any other bytes, or if pk is not a "
    "canonical encoding. Its inputs are public, and its time depends on them.",
)


class Multivariate(Family[P]):
    harmless_leaks: Collection[str] = packing.SKIPPED_UNIT, PUBLIC_POINT

    @property
    @abstractmethod
    def shape(self) -> MultivariateShape: ...

    def sizes(self) -> dict[str, int]:
        return {
            "public_key": self.shape.public_key_bytes,
            "secret_key": self.shape.secret_key_bytes,
        }

    def gains_from(self) -> Collection[Capability]:
        fmt, common = self.shape.format, (Capability.SHORT_PRODUCTS, Capability.BYTE_SHUFFLES)
        if fmt.binary:
            return *common, Capability.BIT_MATRICES
        return (*common, Capability.BYTE_DOT_PRODUCTS) if fmt.size == 1 else common

    def shared(self, field: DigitField, public_input: bool = False) -> Variant:
        """Returns what format.j2 and keypair.c.j2 need, and `evaluate` for the public map."""
        s = self.shape
        public = QuadraticMap(field, s.variables, s.equations)
        composition = Composition(field, s.n, s.m, s.variables, s.equations)
        inputs, outputs = DigitSolver(field, s.n, s.n), DigitSolver(field, s.m, s.m)
        return Variant(
            [
                choose_keccak(field.target),
                *([] if field.format.binary else [packing.marks_kernel("mark_units", field)]),
                packing.sample_kernel("sift_digits", field),
                inputs.kernel("invert_input_map"),
                outputs.kernel("invert_output_map"),
                composition.substitute,
                composition.mix_equations,
                composition.central_output,
                composition.public_input,
                public.pack_kernel("pack_key"),
                public.evaluate_kernel("evaluate", public_input),
            ],
            context={
                "shape": s,
                "block_digits": packing.block_digits(field.format),
                "inversion_work": max(inputs.work_bytes, outputs.work_bytes),
                "evaluation_work": public.work_bytes,
            },
            runtime=["random", "sponge", "work"],
        )


class MultivariateSignature(Multivariate[P]):
    interface = "signature"
    templates = "multivariate"

    @abstractmethod
    def signing_doc(self) -> str:
        """Returns the comment of P_sign, which says what its time reveals."""

    def sizes(self) -> dict[str, int]:
        return {**super().sizes(), "signature": self.shape.signature_bytes}

    def functions(self) -> Sequence[Function]:
        return KEYPAIR, scheme_function("sign", self.signing_doc()), VERIFY

    def shared(self, field: DigitField, public_input: bool = True) -> Variant:
        """Adds verification and the kernel `pack_signature`."""
        s = self.shape
        verification = Variant(
            [
                packing.pack_kernel("pack_signature", field, s.variables),
                packing.unpack_kernel("unpack_signature", field, s.variables),
            ],
            drivers=["multivariate/verify.c.j2"],
            driver_stack=_STREAM_STACK + QuadraticMap(field, s.variables, s.equations).work_bytes,
        )
        return Variant.joined([super().shared(field, public_input), verification])
