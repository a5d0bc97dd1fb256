"""The kernels and public functions that do not depend on the central map."""

from abc import abstractmethod
from collections.abc import Collection, Sequence

from ...algorithms.keccak import keccak_kernel
from ...algorithms.matrices.solving import Solver
from ...family import Family, P, Variant
from ...fields.digits import Digits, packing
from ...interface import Function, scheme_function
from ...ir import W64
from ...targets import Capability
from .kernels.composition import Composition
from .kernels.quadratic import PUBLIC_POINT, QuadraticMap
from .shape import Shape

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
    harmless_leaks = packing.SKIPPED_UNIT, PUBLIC_POINT

    @property
    @abstractmethod
    def shape(self) -> Shape: ...

    def sizes(self) -> dict[str, int]:
        return {
            "public_key": self.shape.public_key_bytes,
            "secret_key": self.shape.secret_key_bytes,
        }

    def gains_from(self) -> Collection[Capability]:
        return Capability.SHORT_PRODUCTS, Capability.BYTE_SHUFFLES

    def shared(self, d: Digits, public_input: bool = False) -> Variant:
        """What format.j2 and keypair.c.j2 need, and the kernel `evaluate` for the public map."""
        s = self.shape
        public = QuadraticMap(d, s.variables, s.equations)
        composition = Composition(d, s.n, s.m, s.variables, s.equations)
        inputs, outputs = Solver(d, s.n, s.n), Solver(d, s.m, s.m)
        return Variant(
            [
                keccak_kernel(W64),
                *([] if d.form.binary else [packing.marks_kernel("mark_units", d)]),
                packing.sample_kernel("sift_digits", d),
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
                "block_digits": packing.block_digits(d.form),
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
        """The comment of P_sign, with what its time reveals."""

    def sizes(self) -> dict[str, int]:
        return {**super().sizes(), "signature": self.shape.signature_bytes}

    def functions(self) -> Sequence[Function]:
        return KEYPAIR, scheme_function("sign", self.signing_doc()), VERIFY

    def shared(self, d: Digits, public_input: bool = True) -> Variant:
        """Also verification, and the kernel `pack_signature`."""
        s = self.shape
        verification = Variant(
            [
                packing.pack_kernel("pack_signature", d, s.variables),
                packing.unpack_kernel("unpack_signature", d, s.variables),
            ],
            drivers=["multivariate/verify.c.j2"],
            driver_stack=_STREAM_STACK + QuadraticMap(d, s.variables, s.equations).work_bytes,
        )
        return Variant.joined([super().shared(d, public_input), verification])
