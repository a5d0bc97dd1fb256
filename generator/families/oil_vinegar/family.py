"""The base of the families `uov` and `mayo`: their functions, and the kernels that both have."""

import hashlib
from abc import abstractmethod
from collections.abc import Collection, Sequence
from functools import cached_property

from ...algebra.integers import round_up
from ...algorithms.aes import CounterMode
from ...algorithms.keccak import KECCAK_PAIR_WORDS, KECCAK_WORDS, choose_keccak, choose_keccak_pair
from ...algorithms.m_vectors.entries import transposition_kernel, triangle_kernel, unpacking_kernel
from ...algorithms.m_vectors.products import DIGIT_SLACK, FactorMatrix, Product
from ...algorithms.m_vectors.solving import ColumnSolver
from ...choice import Chooser
from ...family import Family, P, Variant
from ...fields.digits.packing import pack_kernel
from ...fields.digits.scaling import scaling_for
from ...interface import Function, scheme_function
from ...spec.model import TuningKeys
from ...targets import Capability, Target
from .shape import PUBLIC_SEED_BYTES, KeyShape

TUNING: TuningKeys = {"keccak": KECCAK_WORDS, "keccak_pair": KECCAK_PAIR_WORDS}
_LINE = 64  # bytes, to which the rows of products are aligned
# A panel has as many rows as fit in its bytes, and at least a few. For a product of one row it
# stays in the first cache. For more it is larger, as each panel loads and stores the product.
_SMALL_PANEL_BYTES, _SMALL_PANEL_ROWS = 24576, 4
_LARGE_PANEL_BYTES, _LARGE_PANEL_ROWS = 49152, 12
# The rows of a stored panel are read side by side, and a CPU prefetches only a few such streams.
_CACHED_ROWS, _PREFETCHED_ROWS = 32, 8
_DRIVER_STACK = 1024  # pointers and counters; everything else is allocated


class OilAndVinegar(Family[P]):
    interface = "signature"
    templates = "oil_vinegar"

    has_short_public_key: bool
    has_short_secret_key: bool
    oil_lies_by_columns: bool

    @property
    @abstractmethod
    def shape(self) -> KeyShape: ...

    @abstractmethod
    def edition(self) -> str:
        """Names the scheme, its version and the date of that."""

    @abstractmethod
    def category(self) -> int | None:
        """Gives NIST's category that the team claims, if this is one of its sets."""

    @abstractmethod
    def older_versions(self) -> str:
        """Says for the header how libraries with the same names differ."""

    @abstractmethod
    def own_variant(self, target: Target, factors: FactorMatrix, solver: ColumnSolver) -> Variant:
        """Gives signing and verification, with the kernels that the other family lacks."""

    def caveat(self) -> str:
        return ""

    def security(self) -> str:
        if self.category() is None:
            return (
                f"research only: {self.edition()}, but with parameters that are not one of its "
                "main sets and whose security is not estimated here (as of 2026-12)"
            )
        return (
            f"no break known{self.caveat()}: {self.edition()}; a candidate at NIST and no "
            "standard, so its bytes may change (as of 2026-12)"
        )

    def derivation(self) -> Sequence[str]:
        s, category = self.shape, self.category()
        lines = [
            f"The public map is {s.m} quadratic forms in {s.v} vinegar and {s.o} oil variables. "
            f"Its parts P1, P2 and P3 have {s.p1}, {s.p2} and {s.p3} bytes.",
            f"An attempt to sign solves {s.m} linear equations in {s.k * s.o} unknowns.",
        ]
        if category:
            lines.append(f"The scheme's team claims NIST's category {category} for this set.")
        return lines

    def seed_bytes(self) -> int:
        return self.shape.seed

    def sizes(self) -> dict[str, int]:
        s = self.shape
        sizes = {
            "public_key": s.p3 + (PUBLIC_SEED_BYTES if self.has_short_public_key else s.p1 + s.p2),
            "secret_key": s.seed if self.has_short_secret_key else s.long_key,
            "signature": s.vectors + s.salt,
        }
        return sizes | ({"expanded_key": s.long_key} if self.has_short_secret_key else {})

    def zero_seed_answer(self) -> bytes:
        """Returns, for the self-test, the public seed and the first byte of O for a zero seed."""
        return hashlib.shake_256(bytes(self.shape.seed)).digest(PUBLIC_SEED_BYTES + 1)

    def gains_from(self) -> Collection[Capability]:
        return Capability.BYTE_SHUFFLES, Capability.BIT_MATRICES

    def functions(self) -> Sequence[Function]:
        s = self.shape
        docs = {
            "keypair": f"A new key pair, which follows from the {s.seed} bytes that it draws.",
            "sign": f"Signs a message, with {s.salt} bytes from rng. Its time shows how many "
            "attempts had a singular system, and nothing else. After 256 it gives "
            "P_ERROR_ATTEMPTS. On an error, sig is all zeros.",
            "verify": "Gives 0 for a valid signature, and P_ERROR_SIGNATURE for any other bytes. "
            "Any bytes are a public key.",
        }
        if self.has_short_secret_key:
            docs["expand_key"] = (
                "Does the part of sign that depends on the key alone, into P_EXPANDED_KEY_BYTES "
                "bytes. They are as secret as the key, and no format to store."
            )
            docs["sign_expanded"] = "Gives what sign does, faster. Threads may share the key."
        return [scheme_function(name, doc) for name, doc in docs.items()]

    @cached_property
    def pitch(self) -> int:
        """The rows of a product with the whole matrix are so many bytes apart."""
        return round_up(self.shape.n * self.shape.entry, _LINE)

    def aes(self, target: Target) -> CounterMode:
        """The longest stream is P1 and P2, or else MAYO's linear term."""
        s = self.shape
        return CounterMode(target, max(s.p1 + s.p2, s.n * s.entry))

    def panel_bytes(self, factors: FactorMatrix) -> int:
        """Returns how much of a matrix is expanded at once, to be multiplied by those factors."""
        s = self.shape
        row = max(s.v, s.o) * s.entry
        small = max(_SMALL_PANEL_BYTES, _SMALL_PANEL_ROWS * row)
        large = max(_LARGE_PANEL_BYTES, _LARGE_PANEL_ROWS * row)
        return min(small if factors.rows == 1 else large, max(s.p1, s.p2))

    def stored_rows(self, factors: FactorMatrix) -> int:
        """Returns the fewest rows in a panel of a long key. One row of factors waits for memory."""
        is_cached = self.shape.long_key <= factors.scaling.field.target.cpu.l2.size
        return _CACHED_ROWS if is_cached or factors.rows > 1 else _PREFETCHED_ROWS

    def variant(self, target: Target, chooser: Chooser) -> Variant:
        s = self.shape
        vectors = FactorMatrix(scaling_for(s.q, target, s.k), s.k, s.n)
        oil = FactorMatrix(scaling_for(s.q, target, s.o), s.o, s.v)
        field = vectors.scaling.field
        solver = ColumnSolver(field, s.m, s.k * s.o)
        aes = self.aes(target)
        long_row, short_row = s.v * s.entry, s.o * s.entry
        oil_pitch = round_up(long_row, _LINE)
        products = [
            Product("times_p1", vectors, long_row, self.pitch, s.entry),
            Product("times_p2", vectors, short_row, self.pitch),
            Product("times_p3", vectors, short_row, self.pitch, s.entry),
            Product("times_columns", vectors, s.k * s.entry, s.k * s.entry),
            Product("oil_times_p1", oil, long_row, oil_pitch, s.entry),
            Product("oil_times_p2", oil, short_row, short_row),
            Product("oil_times_column", oil, s.entry, s.entry),
        ]
        kernels = [
            choose_keccak(target, chooser),
            choose_keccak_pair(target, chooser),
            aes.schedule_kernel(),
            aes.stream_kernel(),
            vectors.kernel("factors"),
            oil.kernel("oil_factors"),
            *(product.kernel() for product in products),
            transposition_kernel("add_transposed", target, s.entry, s.o, oil_pitch, add=True),
            triangle_kernel("triangle", target, s.entry, s.o),
            solver.kernel("solve"),
        ]
        if s.q == 16:
            sizes = s.oil, s.vectors, s.packed(s.v), s.packed(s.k * s.o)
            kernels += [unpacking_kernel(target, size) for size in dict.fromkeys(sizes)]
            kernels.append(pack_kernel("pack", field, s.k * s.n))
        drivers = ["keypair", *(["expand_key"] if self.has_short_secret_key else [])]
        methods = dict.fromkeys(factors.scaling.method for factors in (vectors, oil))
        shared = Variant(
            kernels,
            drivers=[f"oil_vinegar/{name}.c.j2" for name in drivers],
            context={
                "shape": s,
                "vectors": vectors,
                "oil": oil,
                "solver": solver,
                "aes": aes,
                "oil_pitch": oil_pitch,
                "digit_slack": DIGIT_SLACK,
            },
            driver_stack=_DRIVER_STACK,
            runtime=["sponge", "sponge_pair", "random", "work"],
            notes=[f"Products of m-vectors: {method}" for method in methods],
        )
        return Variant.joined([shared, self.own_variant(target, vectors, solver)])
