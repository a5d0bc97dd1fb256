"""This family applies any binary matrix to blocks of bytes."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import count

import numpy as np

from ...algebra.integers import ceil_div
from ...algebra.xor import Effort, Network, minimise
from ...algebra.xor.tiles import tiled
from ...choice import Chooser
from ...family import Family, Variant
from ...interface import LENGTH, CType, Function, reads, writes
from ...ir import Kernel
from ...passes.cost import estimate
from ...targets import Capability, Target
from .kernels.matrices import matrices_kernel
from .kernels.strips import crowded_lengths, most_live_signals, strips_kernel
from .kernels.words import apply_kernel, fitted, is_unrolled
from .params import KEYS, LinearMapParams, read_params

_FRAME_MARGIN = 1024  # for a tabled kernel's variables
# A gate takes as long as this many stores: in straight-line code, which spills, and in a table.
_UNROLLED_GATE, _TABLED_GATE = 0.4, 2
_PADDED_BELOW = 32  # bytes; padding is slow, so a wider word gets a kernel of its own
_FEWEST_STRIPS = 4  # for a block whose last strip overlaps the one before


def _scratch_bytes(kernel: Kernel) -> int:
    return sum(buffer.size or 0 for buffer in kernel.locals if buffer.role == "scratch")


def _strip_context(strip: int, fewest: int, crowded: Sequence[bool] | None) -> dict[str, object]:
    """Tells the templates which lengths take strips: all long ones, or only the crowded."""
    lengths = (length for length in count(_FEWEST_STRIPS * strip) if length % strip)
    return {
        "strip": strip,
        "fewest_strips": fewest,
        "crowded": crowded and np.packbits(crowded, bitorder="little").tobytes(),
        "tested_length": next(n for n in lengths if not crowded or crowded[n % len(crowded)]),
    }


class LinearMapFamily(Family[LinearMapParams]):
    spec_keys, read = KEYS, staticmethod(read_params)
    interface = "linear-map"
    templates = "linear_map"

    def title(self) -> str:
        return f"a {len(self.params.rows)} by {self.params.columns} matrix over GF(2)"

    def security(self) -> str:
        return "arithmetic only; no security claim"

    def sizes(self) -> dict[str, int]:
        return {}

    def gains_from(self) -> Collection[Capability]:
        return Capability.CURRENT_VECTORS, Capability.BIT_MATRICES

    def functions(self) -> Sequence[Function]:
        doc = (
            "`in` is P_COLUMNS blocks of `len` bytes, back to back, and `out` is P_ROWS blocks. "
            "Each block of `out` becomes the XOR of the blocks that its row selects. "
            "The two must not overlap."
        )
        blocks = writes("out", length="len * P_ROWS"), reads("in", length="len * P_COLUMNS")
        return [Function("apply", CType.VOID, (*blocks, LENGTH), doc)]

    def packed_rows(self) -> bytes:
        size = ceil_div(self.params.columns, 8)
        return b"".join(row.to_bytes(size, "little") for row in self.params.rows)

    @cached_property
    def _networks(self) -> dict[Effort, Network | None]:
        return {}

    @cached_property
    def _in_tiles(self) -> dict[int, Network]:
        return {}

    @cached_property
    def _strip_frames(self) -> list[int]:
        """Holds the scratch of each target so far. The bound on the stack is for all of them."""
        return []

    def _tiled(self, target: Target) -> Network:
        """Returns a network in tiles, whose live signals leave room for the target's strips."""

        def report(width: int) -> None:
            self.progress(f"trying tiles of {width} columns")

        live = most_live_signals(target)
        if live not in self._in_tiles:
            self._in_tiles[live] = tiled(self.params.rows, self.params.columns, live, report)
        return self._in_tiles[live]

    def _network(self, effort: Effort, target: Target) -> Network:
        """Returns the network that this effort finds, or one in tiles if that one is too large."""

        def report(done: float) -> None:
            self.progress(f"searching for a short network, {done:.0%}")

        if effort not in self._networks:
            whole = minimise(self.params.rows, self.params.columns, effort, report)
            self._networks[effort] = fitted(whole)
        return self._networks[effort] or self._tiled(target)

    def _by_matrices(self, network: Network, target: Target, chooser: Chooser) -> Kernel | None:
        """Returns the kernel that multiplies bytes by bit matrices, if that is the choice."""
        rows, columns, rates = self.params.rows, self.params.columns, target.cpu.rates
        gate = _UNROLLED_GATE if is_unrolled(network) else _TABLED_GATE
        stores = gate * len(network.gates) + len(rows)
        costs = {"network": stores / rates["store"] + columns / rates["load"]}
        kernels = {}
        if target.has("affine", target.widest, 64):
            kernels["matrices"] = matrices_kernel(rows, columns, target)
            costs["matrices"] = estimate(kernels["matrices"], target).throughput
        return kernels.get(chooser.choose("long_blocks", costs))

    def variant(self, target: Target, chooser: Chooser) -> Variant:
        # The thorough search is never longer, and too slow to run only for its price.
        efforts: list[Effort] = (
            ["paar"] if chooser.forced("search") == "paar" else ["thorough", "paar"]
        )
        networks: dict[str, Network] = {each: self._network(each, target) for each in efforts}
        costs = {name: len(n.gates) / target.cpu.rates["alu"] for name, n in networks.items()}
        network = networks[chooser.choose("search", costs)]
        notes = [f"{name}: {len(n.gates)} XORs ({n.method})" for name, n in networks.items()]
        kernel, word = apply_kernel(network, target.at_most(8 * _PADDED_BELOW))
        kernels, context = [kernel], dict[str, object](word=word.size, strip=None, wide=None)
        padding = (len(self.params.rows) + self.params.columns) * word.size
        matrices = self._by_matrices(network, target, chooser)
        # Strips speed a table up at any length, but straight-line code only in a crowded cache.
        height, width = len(self.params.rows), self.params.columns
        always = matrices is not None or not is_unrolled(network)
        crowded = None if always else crowded_lengths(height, width, target.cpu)
        if not always and target.widest.size > _PADDED_BELOW:
            wide_kernel, wide = apply_kernel(network, target.widest, "apply_wide")
            kernels.append(wide_kernel)
            context |= {"wide": wide.size, "fewest_words": _FEWEST_STRIPS}
        if crowded is None or any(crowded):
            strips = (matrices, target.widest.size) if matrices else strips_kernel(network, target)
            if strips is None:
                in_tiles = self._tiled(target)
                strips = strips_kernel(in_tiles, target)
                notes.append(f"in strips: {len(in_tiles.gates)} XORs ({in_tiles.method})")
            assert strips is not None
            strip_kernel, strip = strips
            kernels.append(strip_kernel)
            context |= _strip_context(strip, 1 if matrices else _FEWEST_STRIPS, crowded)
            if not is_unrolled(network):
                # The bound adds the driver to the deepest kernel, but only `apply` is padded for.
                self._strip_frames.append(_scratch_bytes(strip_kernel))
                spare = max(self._strip_frames) - _scratch_bytes(kernel) - _FRAME_MARGIN
                padding -= min(padding, max(spare, 0))
        return Variant(
            kernels,
            drivers=["linear_map/lengths.c.j2"],
            wrapped=["apply"],
            context=context,
            driver_stack=padding + 128,
            notes=notes,
        )

    def derivation(self) -> Sequence[str]:
        naive = sum(row.bit_count() - 1 for row in self.params.rows if row)
        return [f"Row by row, with nothing shared, the matrix takes {naive} XORs."]
