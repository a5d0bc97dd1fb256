"""Bernstein, Chou and Schwabe, McBits: the slides of its talk."""

from generator import catalogue
from generator.algebra import additive_fft
from generator.choice import Chooser
from generator.contracts import BlockFFT
from generator.emit.link import Linker, Unit
from generator.families import family_of
from generator.ir import INDEX, Block, Loop, Node
from generator.progress import Progress
from generator.targets import AVX2

from ..kernels.trace import Trace, Tracer
from ..report import format_ticks, markdown
from ..results import Measurement
from ..suites.mcbits import COUNTED_SET, DECODING_CYCLES, OPERATIONS_PER_POINT, STAGE_CYCLES
from .cells import code, on_two_targets

_LOGIC = "and", "andnot", "or", "xor"
_MOST_TRIPS = 10**6


def _bit_operations(unit: Unit, trace: Trace) -> int:
    def count(block: Block, trips: int) -> int:
        logic = (s for s in block if isinstance(s, Node) and s.op in _LOGIC and s.type != INDEX)
        loops = (s for s in block if isinstance(s, Loop))
        own = trips * sum(node.type.bits for node in logic)
        return own + sum(count(loop.body, trace.trips[loop.counter]) for loop in loops)

    called = (
        times * _bit_operations(unit.callees[name], inner)
        for (name, _, inner), times in trace.calls.items()
    )
    return count(unit.kernel.body, 1) + sum(called)


def bit_operations(unit: Unit, count: int = 0) -> int:
    """Counts the logic in one call of a kernel, once for each bit of a word.

    Each public count among its arguments is `count`.
    """
    tracer = Tracer()
    tracer.budget = _MOST_TRIPS
    return _bit_operations(unit, tracer.trace(unit, (count,) * len(unit.kernel.params)))


def _transforms(name: str) -> dict[str, Unit]:
    """Compiles a set's FFT and its transpose for `avx2`, whose logic has two inputs as McBits'."""
    spec = catalogue.load(name)
    kernels = family_of(spec).variant(AVX2, Chooser(spec, AVX2)).kernels
    wanted = [kernel for kernel in kernels if kernel.name in ("roots", "syndrome")]
    return Linker(name, Progress()).add(wanted, AVX2)


def counts() -> str:
    units = _transforms(COUNTED_SET)
    fft = units["fft"].source.contract
    assert isinstance(fft, BlockFFT)
    digits = len(fft.basis)
    product = bit_operations(units["twist"], count=1) / fft.lanes  # of one block of elements
    cells = [["For each point", "Additions", "Products", "Bit operations"]]
    for method, (additions, products) in OPERATIONS_PER_POINT.items():
        bits = additions * fft.field.degree + products * product
        cells.append([method, f"{additions:g}", f"{products:g}", f"{bits:.0f}"])
    for kernel, length in {"fft": fft.length, "syndrome": 2 * (fft.length - 1)}.items():
        levels, _ = additive_fft.derive(fft.field, fft.basis, length)
        in_field = additive_fft.operations_per_point(digits, length, levels)
        bits = bit_operations(units[kernel]) / 2**digits
        label = f"Our `{kernel}`, {length} coefficients"
        cells.append([label, *(f"{number:.2f}" for number in in_field), f"{bits:.0f}"])
    return markdown(cells, 1)


def stages(measurements: list[Measurement]) -> str:
    cells = [["Set", "Stage", "McBits", "`avx2`", code(measurements[0].target)]]
    for m in measurements:
        theirs = {**STAGE_CYCLES.get(m.name, {}), "dec_many": DECODING_CYCLES[m.name]}
        shown = [row.operation for row in m.rows] if m.name in STAGE_CYCLES else ["dec", "dec_many"]
        for stage in shown:
            published = format_ticks(theirs[stage]) if stage in theirs else ""
            ours = m.cycles(stage, "avx2"), m.cycles(stage)
            cells.append([code(m.name), code(stage), published, *map(format_ticks, ours)])
    return markdown(cells, 2)


def decoding(measurements: list[Measurement]) -> str:
    return f"{stages(measurements)}\n\n{counts()}"


def cfs(measurements: list[Measurement]) -> str:
    return on_two_targets(measurements, "avx2")
