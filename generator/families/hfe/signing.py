"""Which kernels signing needs, around the root finder."""

from ...algorithms.roots import SPLITTING_LEAK, Problem, RootFinder
from ...choice import Chooser
from ...family import Variant
from ...fields import Operations
from ...interface import scheme_function
from .kernels import selection
from .kernels.central import Central
from .kernels.matrices import mix_kernel
from .margins import MOST_ATTEMPTS
from .params import GemssParams

FUNCTIONS = (
    scheme_function(
        "sign",
        "Signs a message. It allocates, and the top of this file says what its time reveals. On "
        "an error, sig is zero.",
    ),
    scheme_function(
        "expand_key",
        "Does the part of signing that depends on the key alone, into P_EXPANDED_KEY_BYTES bytes. "
        "They are as secret as sk, and their layout may change between releases: store sk.",
    ),
    scheme_function(
        "sign_expanded",
        "Does what sign does, with the same calls of rng and the same result, but sooner. Threads "
        "may share one expanded key.",
    ),
)

HARMLESS_LEAKS = (SPLITTING_LEAK,)

_DRIVER_STACK = 4096  # the sponge, or two lists of roots


def _support(powers: int) -> tuple[int, ...]:
    """Returns the exponents below the degree that have at most two bits."""
    top = 1 << (powers - 1)
    return tuple(e for e in range(top + 1) if e.bit_count() <= 2)


def variant(p: GemssParams, central: Central, operations: Operations, chooser: Chooser) -> Variant:
    s = central.shape
    problem = Problem(p.degree, _support(s.powers), p.max_roots or None)
    finder = RootFinder(operations, chooser, problem)
    kernels = [
        mix_kernel("mix_input", s.variables),
        mix_kernel("mix_output", s.n),
        central.quadratic,
        central.specialise,
        operations.to_bytes,
        finder.count,
    ]
    if p.max_roots:
        kernels += [finder.few, selection.accept_kernel(p.max_roots)]
    else:
        kernels += [finder.split, selection.trace_kernel(central, operations, p.field)]
    if p.max_roots != 1:
        kernels.append(selection.choose_kernel(operations))
    context = {"most_attempts": MOST_ATTEMPTS, "finder_bytes": finder.layout.size}
    return Variant(kernels, ["hfe/sign.c.j2"], context, _DRIVER_STACK, notes=finder.notes)
