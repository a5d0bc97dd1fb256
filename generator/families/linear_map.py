"""Any binary matrix, applied to blocks of bytes."""

from collections.abc import Sequence
from functools import cached_property

from ..algebra.xor import Effort, Network, minimise
from ..kernels.linear_map import apply_kernel
from ..plan import Chooser, Family, Function, Variant
from ..spec import LinearMapParams
from ..targets import Target


class LinearMap(Family):
    interface = "linear-map"
    templates = "linear_map"

    @property
    def params(self) -> LinearMapParams:
        assert isinstance(self.spec.params, LinearMapParams)
        return self.spec.params

    def title(self) -> str:
        return f"a {len(self.params.rows)} by {self.params.columns} matrix over GF(2)"

    def security(self) -> str:
        return "arithmetic only; no security claim"

    def sizes(self) -> dict[str, int]:
        return {}

    def paying_targets(self) -> Sequence[str]:
        return "portable", "avx2"

    def functions(self) -> Sequence[Function]:
        doc = (
            "`in` is P_COLUMNS blocks of `len` bytes, back to back, and `out` is P_ROWS blocks. "
            "Each block of `out` becomes the XOR of the blocks that its row selects. "
            "The two must not overlap."
        )
        return [Function("apply", "void", ("uint8_t *out", "const uint8_t *in", "size_t len"), doc)]

    def packed_rows(self) -> bytes:
        size = -(-self.params.columns // 8)
        return b"".join(row.to_bytes(size, "little") for row in self.params.rows)

    @cached_property
    def _networks(self) -> dict[Effort, Network]:
        return {}

    def _network(self, effort: Effort) -> Network:
        def report(done: float) -> None:
            self.progress(f"searching for a short network, {done:.0%}")

        if effort not in self._networks:
            self._networks[effort] = minimise(self.params.rows, self.params.columns, effort, report)
        return self._networks[effort]

    def variant(self, target: Target, chooser: Chooser) -> Variant:
        # The thorough search is never longer, and too slow to run only for its price.
        efforts: list[Effort] = (
            ["paar"] if chooser.forced("search") == "paar" else ["thorough", "paar"]
        )
        networks: dict[str, Network] = {effort: self._network(effort) for effort in efforts}
        costs = {name: len(n.gates) / target.rates["alu"] for name, n in networks.items()}
        network = networks[chooser.choose("search", costs)]
        kernel, word = apply_kernel(network, target.widest)
        return Variant(
            [kernel],
            drivers=["linear_map/short_blocks.c.j2"],
            wrapped=["apply"],
            context={"word": word.size},
            driver_stack=(len(self.params.rows) + self.params.columns) * word.size + 128,
            notes=[f"{name}: {len(n.gates)} XORs ({n.method})" for name, n in networks.items()],
        )

    def derivation(self) -> Sequence[str]:
        naive = sum(row.bit_count() - 1 for row in self.params.rows if row)
        return [f"Row by row, with nothing shared, the matrix takes {naive} XORs."]
