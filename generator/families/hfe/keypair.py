"""This module chooses the kernels of key generation."""

from ...algebra.integers import round_up
from ...choice import Chooser
from ...family import Variant
from ...fields import Operations
from ...interface import scheme_function
from ...ir import Kernel
from ...passes.cost import estimate
from .kernels import output_map
from .kernels.central import Central
from .kernels.matrices import invert_kernel
from .kernels.public_key import METHODS, PublicCoefficients
from .params import GemssParams

FUNCTIONS = (
    scheme_function(
        "keypair",
        "A new key pair. The secret key is the bytes of one call of rng. It allocates. On an "
        "error, both keys are zero.",
    ),
)

_DRIVER_STACK = 2048


def _cycles(kernel: Kernel, central: Central) -> float:
    return estimate(kernel, central.field.target).throughput


def _price(c: PublicCoefficients) -> float:
    """Prices what differs between the methods. `row` and `dot` are priced for one trip."""
    s, width = c.shape, c.lanes.width
    products = s.powers * (s.powers + 3) / 2
    if c.direct:
        products += s.powers * (s.powers + 1) / 2 + s.powers * s.vinegar
    setup = products * _cycles(c.operations.mul_wide, c.central)
    rows = s.monomials / width * c.column_cycles
    return s.variables * setup + rows + _cycles(c.arrange, c.central)


def variant(p: GemssParams, central: Central, operations: Operations, chooser: Chooser) -> Variant:
    s, target = central.shape, central.field.target
    methods = {name: PublicCoefficients(central, operations, name) for name in METHODS}
    c = methods[chooser.choose("keygen", {name: _price(each) for name, each in methods.items()})]
    maps = {"rows": output_map.by_rows(s)}
    if target.has("lookup", s.word):
        maps["nibbles"] = output_map.by_nibbles(s)
    if target.has("affine", s.word, 64):
        maps["matrices"] = output_map.by_matrices(s)
    costs = {name: s.monomials / m.batch * _cycles(m.apply, central) for name, m in maps.items()}
    chosen = maps[chooser.choose("output_map", costs)]
    kernels = [
        invert_kernel(s, "invert_input", s.variables),
        invert_kernel(s, "invert_output", s.n),
        *(c.terms, c.record, c.arrange, c.row, c.encode),
        *([c.add_vinegar] if s.vinegar else []),
        chosen.apply,
        *([chosen.tabulate] if chosen.tabulate else []),
        *([output_map.split_leftover_kernel(s)] if s.leftover else []),
    ]
    context = {"c": c, "map": chosen, "row": round_up(s.variables, chosen.batch)}
    return Variant(kernels, ["hfe/keypair.c.j2"], {"keygen": context}, _DRIVER_STACK)
