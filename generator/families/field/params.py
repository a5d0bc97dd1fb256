"""The `field` family: a finite field, and optionally an additive FFT over it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from ...algebra import gf2x
from ...algebra.binary_field import BinaryField
from ...algebra.chosen_prime import MAX_SEED, MIN_BITS, SeededPrime, chosen_prime, seeded_prime
from ...algebra.formula import Formula
from ...algebra.integers import ceil_div, trailing_zeros
from ...algebra.levels import FieldTower, TowerBasis
from ...algebra.odd_field import OddField, to_text
from ...algorithms.roots import TUNING as ROOTS_TUNING
from ...fields.tuning import MAX_SMALL_PRIME, field_tuning_keys
from ...spec.field_size import MAX_PRIME_BITS, read_size
from ...spec.formulas import formula_tables, read_formulas
from ...spec.model import Params, TuningKeys
from ...spec.modulus import read_field
from ...spec.odd_modulus import read_odd_field
from ...spec.table import SpecTable
from ...spec.tower import read_tower
from ...spec.written_modulus import MAX_DEGREE, modulus_degree, variable_of

KEYS = (
    "characteristic",
    "characteristic_bits",
    "characteristic_seed",
    "order",
    "degree",
    "modulus",
    "tower",
    "roots",
    "fft",
    "matrix",
    "formula",
    "ntt",
)

MAX_ENCODED_BYTES = 16 * 1024
MAX_ROOTS_DEGREE = 1024
MAX_MATRIX = 1024
MAX_FFT_DEGREE = 20
MAX_FFT_COEFFICIENTS = 8192  # the twists are tables of this length
MAX_TOP_DEGREE = 3  # past it, straight code for the top level is too long
MAX_NTT_LOG_SIZE = 40  # no memory holds more


class NttParams(NamedTuple):
    log_size: int
    generator: int


@dataclass(frozen=True)
class FieldParams(Params):
    field: BinaryField | OddField
    fft_coefficients: int | None = None
    roots_degree: int | None = None
    matrix: tuple[int, int] | None = None  # rows and columns
    formulas: tuple[Formula, ...] = ()
    roots_in_constant_time: bool = True  # of roots_of_degree
    variable: str = "x"  # of the modulus, if there are formulas to use it
    ntt: NttParams | None = None
    tower: FieldTower | None = None  # if the spec has one, `field` is the flat field that it equals
    seeded: SeededPrime | None = None

    @property
    def encoding(self) -> TowerBasis | None:
        """The tower whose coordinates an encoding has, unless they are the flat field's."""
        return self.tower.levels if self.tower and not self.tower.levels.is_flat else None

    @property
    def encoded_bytes(self) -> int:
        if isinstance(self.field, OddField):
            return self.field.degree * self.field.coefficient_bytes
        return ceil_div(self.field.degree, 8)

    def encode(self, element: int) -> bytes:
        """Returns the encoding of an element of `field`."""
        number = self.encoding.number(element) if self.encoding else element
        if isinstance(self.field, OddField):
            return self.field.encode(number)
        return number.to_bytes(self.encoded_bytes, "little")

    def keys(self) -> dict[str, Any]:
        field, p = self.field, self.field.characteristic
        text = (
            to_text(field.modulus) if isinstance(field, OddField) else gf2x.to_text(field.modulus)
        )
        keys: dict[str, Any] = {
            "characteristic": p if p < 2**63 else str(p),  # TOML's integers have 64 bits
            "degree": self.field.degree,
            **(
                {"tower": self.tower.texts()}
                if self.tower
                else {"modulus": text.replace("x", self.variable)}
            ),
        }
        if self.seeded:  # the prime alone would not give its short polynomial back
            keys |= {"characteristic_bits": p.bit_length(), "characteristic_seed": self.seeded.seed}
        if self.roots_degree is not None:
            timing = {} if self.roots_in_constant_time else {"constant_time": False}
            keys["roots"] = {"degree": self.roots_degree, **timing}
        if self.fft_coefficients is not None:
            keys["fft"] = {"coefficients": self.fft_coefficients}
        if self.matrix is not None:
            keys["matrix"] = {"rows": self.matrix[0], "columns": self.matrix[1]}
        if self.formulas:
            keys["formula"] = formula_tables(self.formulas)
        if self.ntt is not None:
            keys["ntt"] = self.ntt._asdict()
        return keys

    def manifest_keys(self) -> dict[str, Any]:
        keys = replace(self, variable="x").keys()
        return keys | {"characteristic": str(keys["characteristic"])}

    @property
    def has_erasure_codes(self) -> bool:
        return isinstance(self.field, BinaryField) and self.field.degree in (8, 16)

    @property
    def has_top_level(self) -> bool:
        """Tells whether a small prime's tower may be multiplied over the level below its top.

        The transforms and the erasure codes read a P_elem as the flat field's coefficients.
        """
        if self.fft_coefficients or self.ntt or self.has_erasure_codes:
            return False
        degrees = self.tower.levels.degrees if self.tower else ()
        is_small = self.field.characteristic < MAX_SMALL_PRIME
        return is_small and len(degrees) > 1 and degrees[-1] <= MAX_TOP_DEGREE

    def tuning_keys(self) -> TuningKeys:
        keys = field_tuning_keys(self.field)
        if self.has_top_level:
            keys["product"] += ("levels",)
        return {**keys, **(ROOTS_TUNING if self.roots_degree else {})}


def read_params(table: SpecTable) -> FieldParams:
    params = _read_field_and_tables(table)
    if "formula" not in table:
        return params
    field, p = params.field, params.field.characteristic
    variable = variable_of(table, p) if field.degree > 1 else "x"
    constants = {variable: p} if field.degree > 1 else {}
    if params.tower:
        constants = dict(zip(params.tower.names, params.tower.levels.variables, strict=True))
    formulas = read_formulas(table, field, constants, params.encoding)
    return replace(params, formulas=formulas, variable=variable) if formulas else params


def _read_field_and_tables(table: SpecTable) -> FieldParams:
    if "characteristic_seed" in table and "characteristic_bits" not in table:
        raise table.error(
            "characteristic_seed",
            "needs characteristic_bits, the length of the prime that it chooses. "
            "Give that in place of characteristic or order, or remove the seed.",
        )
    tower = _read_tower(table) if "tower" in table else None
    seeded = None
    if tower:
        prime, degree_key, degree = tower.levels.characteristic, "tower", tower.levels.degree
    elif "characteristic_bits" in table:
        # The chosen prime depends on the degree, so a modulus over that prime cannot give it.
        degree_key, degree = "degree", _read_degree(table) or 1
        prime, seeded = _choose_prime(table, degree)
    else:
        prime, degree_key, degree = _read_prime_and_degree(table)
    roots, in_constant_time = _read_roots(table)
    matrix = _read_matrix(table, prime, degree)
    ntt = _read_ntt(table, prime)
    if prime == 2:
        coefficients = _read_fft(table, degree)
        field = tower.levels.field if tower else read_field(table, degree_key, degree)
        return FieldParams(
            field, coefficients, roots, roots_in_constant_time=in_constant_time, tower=tower
        )
    _check_encoded_size(table, prime, degree)
    if "fft" in table:
        raise table.error("fft", "the additive FFT needs characteristic = 2. Remove [fft].")
    field = tower.levels.field if tower else read_odd_field(table, prime, degree_key, degree)
    return FieldParams(
        field,
        roots_degree=roots,
        roots_in_constant_time=in_constant_time,
        matrix=matrix,
        ntt=ntt,
        tower=tower,
        seeded=seeded,
    )


def _read_tower(table: SpecTable) -> FieldTower:
    """`degree` and `order` may stand beside a tower, if they agree with it."""
    if "modulus" in table:
        raise table.error("tower", "excludes modulus. Make that its first level, or remove it.")
    if "characteristic_bits" in table:
        raise table.error("tower", "needs a known prime. Give characteristic, not its bits.")
    prime, implied = read_size(table)
    tower = read_tower(table, prime, partial(_check_encoded_size, table, prime, key="tower"))
    for key, degree in (
        ("degree", _read_degree(table)),
        ("order" if "order" in table else "characteristic", implied),
    ):
        if degree not in (None, tower.levels.degree):
            raise table.error(
                key,
                f"it gives degree {degree}, but the tower has degree {tower.levels.degree} over "
                "the prime. Give only the prime, as characteristic, and the tower.",
            )
    return tower


def _read_degree(table: SpecTable) -> int | None:
    return table.integer("degree", 1, MAX_DEGREE) if "degree" in table else None


def _read_prime_and_degree(table: SpecTable) -> tuple[int, str, int]:
    """Returns the prime, the key to blame if the modulus has another degree, and the degree."""
    degree = _read_degree(table)
    prime, implied = read_size(table)
    if implied is None:
        if degree is None:
            degree = modulus_degree(table, prime) if "modulus" in table else 1
        return prime, "degree", degree
    key = "order" if "order" in table else "characteristic"
    if implied > MAX_DEGREE:
        raise table.error(key, f"its degree is {implied}. Give one of at most {MAX_DEGREE}.")
    if degree not in (None, implied):
        raise table.error(
            "degree",
            f"it is {degree}, but {key} gives a whole field of degree {implied}. "
            "Remove degree, or give the prime alone as characteristic.",
        )
    return prime, key, implied


def _choose_prime(table: SpecTable, degree: int) -> tuple[int, SeededPrime | None]:
    """`characteristic` may stand beside a seed that chooses it, as in a resolved spec."""
    has_seed = "characteristic_seed" in table
    for key in ("order",) if has_seed else ("characteristic", "order"):
        if key in table:
            raise table.error("characteristic_bits", f"excludes {key}. Keep one.")
    bits = table.integer("characteristic_bits", MIN_BITS, MAX_PRIME_BITS)
    _check_encoded_size(table, 2**bits - 1, degree)
    if not has_seed:
        return chosen_prime(bits, degree), None
    seeded = seeded_prime(bits, degree, table.integer("characteristic_seed", 0, MAX_SEED))
    if "characteristic" in table and read_size(table) != (seeded.prime, None):
        raise table.error(
            "characteristic",
            "is not the prime that characteristic_seed chooses for this length and degree. "
            "Remove it, or remove characteristic_bits and characteristic_seed.",
        )
    return seeded.prime, seeded


def _check_encoded_size(table: SpecTable, prime: int, degree: int, key: str = "degree") -> None:
    coefficient_bytes = ceil_div((prime - 1).bit_length(), 8)
    if degree * coefficient_bytes > MAX_ENCODED_BYTES:
        raise table.error(
            key,
            f"an element would take {degree * coefficient_bytes} bytes, past the limit of "
            f"{MAX_ENCODED_BYTES}. Give at most {MAX_ENCODED_BYTES // coefficient_bytes}"
            f"{' as the degree over the prime' if key == 'tower' else ''}.",
        )


def _read_matrix(table: SpecTable, prime: int, degree: int) -> tuple[int, int] | None:
    if "matrix" not in table:
        return None
    matrix = table.table("matrix")
    matrix.allow_only(["rows", "columns"])
    if degree > 1 or not 2 < prime < MAX_SMALL_PRIME:
        raise table.error(
            "matrix",
            f"needs degree = 1 and an odd characteristic below {MAX_SMALL_PRIME}. "
            "Change the field or remove [matrix].",
        )
    rows = matrix.integer("rows", 1, MAX_MATRIX)
    return rows, matrix.integer("columns", 1, MAX_MATRIX) if "columns" in matrix else rows


def _read_fft(table: SpecTable, degree: int) -> int | None:
    if "fft" not in table:
        return None
    fft = table.table("fft")
    fft.allow_only(["coefficients"])
    if degree > MAX_FFT_DEGREE:
        raise table.error(
            "fft",
            f"needs a degree of at most {MAX_FFT_DEGREE}, not {degree}. "
            "Lower the degree or remove [fft].",
        )
    if 1 << degree > MAX_FFT_COEFFICIENTS:
        return fft.integer("coefficients", 1, MAX_FFT_COEFFICIENTS)
    return fft.integer("coefficients", 1, 1 << degree, "the size of the field")


def _read_ntt(table: SpecTable, prime: int) -> NttParams | None:
    if "ntt" not in table:
        return None
    ntt = table.table("ntt")
    ntt.allow_only(["log_size", "generator"], {"size": "Give its logarithm as log_size."})
    if prime == 2:
        raise table.error("ntt", "needs an odd characteristic. Remove [ntt], or use [fft].")
    most, why = trailing_zeros(prime - 1), "2^log_size must divide p - 1"
    if most > MAX_NTT_LOG_SIZE:
        most, why = MAX_NTT_LOG_SIZE, ""
    log_size = ntt.integer("log_size", 1, most, why)

    def is_non_square(number: int) -> bool:
        return pow(number, prime // 2, prime) == prime - 1

    least = next(filter(is_non_square, count(2)))
    if "generator" not in ntt:
        return NttParams(log_size, least)
    generator = ntt.integer("generator", 0, min(prime, 2**63) - 1, f"a non-square, such as {least}")
    if not is_non_square(generator):
        raise ntt.error(
            "generator",
            f"{generator} is a square modulo p, so its powers have too few roots of unity. "
            f"Give a non-square, such as {least}, or remove the key.",
        )
    return NttParams(log_size, generator)


def _read_roots(table: SpecTable) -> tuple[int | None, bool]:
    """Returns the highest degree, if the spec asks for root finding, and `constant_time`."""
    if "roots" not in table:
        return None, True
    roots = table.table("roots")
    roots.allow_only(["degree", "constant_time"])
    degree = roots.integer("degree", 1, MAX_ROOTS_DEGREE)
    return degree, "constant_time" not in roots or roots.flag("constant_time")
