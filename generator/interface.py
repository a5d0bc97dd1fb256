"""The public C functions as data, from which headers, dispatch and checks are all derived."""

from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Literal, NamedTuple

from .ir import INDEX, Buffer, Kernel


class CType(Enum):
    """In a value, P_ stands for the prefix."""

    VOID = "void"
    INT = "int"
    UNSIGNED = "unsigned"
    SIZE = "size_t"
    BYTE = "uint8_t"
    HALF_WORD = "uint32_t"
    WORD = "uint64_t"
    ELEMENT = "P_elem"
    WIDE = "P_wide"
    RNG = "P_rng"

    def spelled(self, prefix: str) -> str:
        return self.value.replace("P_", f"{prefix}_")


class Param(NamedTuple):
    """A value, or a pointer to what a function reads or may write.

    A pointer is to one object, whose `size` is a key of `Family.object_sizes`, or to an array of
    `length` items. A length is made of numbers, value parameters and the header's macros, with +, *
    and <<: "count * P_ENCODED_BYTES". With `each`, the items point to blocks of that length.
    """

    name: str
    type: CType
    access: Literal["value", "read", "write"] = "value"
    size: str | None = None
    length: str | None = None
    each: str | None = None
    in_place: bool = False  # the function reads the object before it writes it

    def declaration(self, prefix: str) -> str:
        qualifier = "const " if self.access == "read" else ""
        pointer = "" if self.access == "value" else "*const *" if self.each else "*"
        return f"{qualifier}{self.type.spelled(prefix)} {pointer}{self.name}"


def reads(
    name: str,
    kind: CType = CType.BYTE,
    size: str | None = None,
    *,
    length: str | None = None,
    each: str | None = None,
) -> Param:
    return Param(name, kind, "read", size, length, each)


def writes(
    name: str,
    kind: CType = CType.BYTE,
    size: str | None = None,
    *,
    length: str | None = None,
    each: str | None = None,
) -> Param:
    return Param(name, kind, "write", size, length, each)


def updates(name: str, kind: CType, size: str) -> Param:
    """Gives a pointer to one object that is both an input and a result."""
    return Param(name, kind, "write", size, in_place=True)


class Function(NamedTuple):
    """A public function. In `doc`, P_ stands for the prefix."""

    name: str
    returns: CType
    params: tuple[Param, ...]
    doc: str
    counts: bool = False  # on success it returns a number, and not just 0

    def prototype(self, prefix: str, symbol: str) -> str:
        declarations = ", ".join(param.declaration(prefix) for param in self.params)
        return f"{self.returns.spelled(prefix)} {symbol}({declarations})"

    @property
    def arguments(self) -> str:
        """Returns the names of the parameters, as a call passes them on."""
        return ", ".join(param.name for param in self.params)

    def mismatches(self, kernel: Kernel, sizes: Mapping[str, int]) -> Iterator[str]:
        """Yields each way in which a kernel would break this signature, if it were the function."""
        if (kernel.result is None) != (self.returns is CType.VOID):
            yield "only one of them has a result"
        if len(kernel.params) != len(self.params):
            yield "they have different numbers of parameters"
        for own, declared in zip(kernel.params, self.params, strict=False):
            if isinstance(own, Buffer) == (declared.access == "value"):
                yield f"{declared.name} is a pointer in only one of them"
            elif not isinstance(own, Buffer):
                if declared.type in (CType.WORD, CType.HALF_WORD) and own.type == INDEX:
                    yield f"the kernel takes the secret {declared.name} as public"
            elif own.is_public:
                yield f"the kernel takes the secret {declared.name} as public"
            elif declared.access == "read" and own.role != "in":
                yield f"the kernel writes the constant {declared.name}"
            elif declared.size and own.size and own.size > sizes[declared.size]:
                yield f"the kernel uses {own.size} bytes of {declared.name}, which has fewer"


class PlainDriver(NamedTuple):
    """This driver only checks sizes and provides work space, so its kernel's proof is its own.

    The kernel takes the function's arguments by name, and `work`, which is all zeros. In place of
    arrays of blocks it takes `memory` and `offsets`. That has the length of each array and then the
    offset of each block in `memory`, in 8 bytes each. Sizes are in bytes, as formulas in the counts
    that mean the same in C and in Python.
    """

    function: str
    kernel: Kernel
    work: str
    limits: tuple[tuple[str, int], ...]  # a count past its limit gives P_ERROR_RANGE
    multiples: tuple[tuple[str, int], ...] = ()  # and so does one that its unit does not divide
    idle: tuple[str, ...] = ()  # if one of these counts is 0, there is nothing to do
    errors: tuple[str, ...] = ()  # the names after P_ERROR_ for the kernel's results -1, -2, ...
    answer: tuple[str, str] | None = None  # an output and its size: on success, the start of `work`
    stack: int = 0  # the most work space that lies on the stack
    allocates: bool = True  # whether more can be needed
    declassifies: bool = True  # the result, which it must if it has `errors` or an `answer`


LENGTH, COUNT = Param("len", CType.SIZE), Param("count", CType.SIZE)
_RANDOMNESS = Param("rng", CType.RNG), writes("ctx", CType.VOID)
_MESSAGE = reads("msg", length="len"), LENGTH
_PUBLIC_KEY, _SECRET_KEY = reads("pk", size="public_key"), reads("sk", size="secret_key")
_NEW_KEYS = writes("pk", size="public_key"), writes("sk", size="secret_key")
_SHARED_SECRET, _SIGNATURE = writes("ss", size="shared_secret"), writes("sig", size="signature")

_SCHEME_PARAMS = {
    "keypair": (*_NEW_KEYS, *_RANDOMNESS),
    "keypair_from_seed": (*_NEW_KEYS, reads("seed", size="seed")),
    "enc": (writes("ct", size="ciphertext"), _SHARED_SECRET, _PUBLIC_KEY, *_RANDOMNESS),
    "dec": (_SHARED_SECRET, reads("ct", size="ciphertext"), _SECRET_KEY),
    "dec_expanded": (
        _SHARED_SECRET,
        reads("ct", size="ciphertext"),
        reads("expanded", size="expanded_key"),
    ),
    "dec_many": (
        writes("ss", length="count * P_SHARED_SECRET_BYTES"),
        reads("ct", length="count * P_CIPHERTEXT_BYTES"),
        COUNT,
        _SECRET_KEY,
    ),
    "sign": (_SIGNATURE, *_MESSAGE, _SECRET_KEY, *_RANDOMNESS),
    "verify": (reads("sig", size="signature"), *_MESSAGE, _PUBLIC_KEY),
    "expand_key": (writes("expanded", size="expanded_key"), _SECRET_KEY),
    "sign_expanded": (_SIGNATURE, *_MESSAGE, reads("expanded", size="expanded_key"), *_RANDOMNESS),
}


def scheme_function(name: str, doc: str) -> Function:
    """Gives a function of a KEM or a signature scheme. Its parameters are the same in all."""
    return Function(name, CType.INT, _SCHEME_PARAMS[name], doc)


KEYPAIR_FROM_SEED = scheme_function(
    "keypair_from_seed",
    "Makes the pair that keypair makes when its rng returns these P_SEED_BYTES bytes. The seed is "
    "as secret as the key, and must be uniformly random. It may be the start of sk.",
)
