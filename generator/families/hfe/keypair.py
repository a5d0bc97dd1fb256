"""Which kernels key generation needs."""

from ...ir import Kernel
from ...kernels.field import Operations
from ...kernels.hfe import output_map
from ...kernels.hfe.central import Central
from ...kernels.hfe.matrices import invert_kernel
from ...kernels.hfe.public_key import METHODS, Coefficients
from ...kernels.hfe.shape import whole
from ...passes.cost import estimate
from ...plan import Chooser, Function, Variant
from ...spec import GemssParams

FUNCTIONS = (
    Function(
        "keypair",
        "int",
        ("uint8_t *pk", "uint8_t *sk", "P_rng rng", "void *ctx"),
        "A new key pair. The secret key is the bytes of one call of rng. It allocates. On an "
        "error, both keys are zero.",
    ),
)

_DRIVER_STACK = 2048


def _cycles(kernel: Kernel, central: Central) -> float:
    return estimate(kernel, central.field.target).throughput


def _price(c: Coefficients) -> float:
    """Of what differs between the methods. `row` and `dot` are priced for one trip."""
    s, width = c.shape, c.lanes.width
    products = s.powers * (s.powers + 3) / 2
    if c.direct:
        products += s.powers * (s.powers + 1) / 2 + s.powers * s.vinegar
    setup = products * _cycles(c.operations.mul_wide, c.central)
    column = _cycles(c.one_column, c.central)
    return s.variables * setup + s.monomials / width * column + _cycles(c.arrange, c.central)


def variant(p: GemssParams, central: Central, operations: Operations, chooser: Chooser) -> Variant:
    s, target = central.shape, central.field.target
    methods = {name: Coefficients(central, operations, name) for name in METHODS}
    c = methods[chooser.choose("keygen", {name: _price(each) for name, each in methods.items()})]
    maps = {"rows": output_map.by_rows(s)}
    if target.has("lookup", s.word):
        maps["nibbles"] = output_map.by_nibbles(s)
    costs = {name: s.monomials / m.batch * _cycles(m.apply, central) for name, m in maps.items()}
    chosen = maps[chooser.choose("output_map", costs)]
    kernels = [
        invert_kernel(s, "invert_input", s.variables),
        invert_kernel(s, "invert_output", s.n),
        *(c.terms, c.record, c.arrange, c.row, c.encode),
        *([c.add_vinegar] if s.vinegar else []),
        chosen.apply,
        *([chosen.tabulate] if chosen.tabulate else []),
        *([output_map.split_loose_kernel(s)] if s.loose else []),
    ]
    context = {"c": c, "map": chosen, "row": whole(s.variables, chosen.batch), "whole": whole}
    return Variant(kernels, ["hfe/keypair.c.j2"], {"keygen": context}, _DRIVER_STACK)
