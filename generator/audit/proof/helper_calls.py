"""Runs a kernel on whole elements, where a claim has its own rule for some of the calls."""

from collections.abc import Callable
from typing import Any

from ...contracts import FieldOperation, HelperOperation
from ...ir import Buffer, Call, Contract
from .elements import ElementDomain, Polynomial, require_allowed_overlaps
from .executor import Executor, Program, UnprovedError, View


class Calls(Executor):
    """A rule stands for a proved kernel, by its operation or else by the type of its contract.

    It takes the call's arguments, checks them, and gives the result.
    """

    domain: ElementDomain

    def __init__(self, program: Program, domain: ElementDomain) -> None:
        super().__init__(program, domain)
        self.rules: dict[object, Callable[..., Any]] = {}
        self.contract: Contract | None = None  # of the call that is under way
        self.may_store = True

    def element(self, view: View) -> Polynomial | None:
        return self.domain.element(self.load(view, self.domain.size, self.domain.size))

    def call(self, call: Call, values: dict[int, Any]) -> None:
        self.contract = contract = self.program.lemma(call.callee.name)
        is_public = isinstance(contract, FieldOperation | HelperOperation)
        rule = self.rules.get(getattr(contract, "operation", None) if is_public else type(contract))
        if rule is None:
            super().call(call, values)
            return
        args = [values[a] if isinstance(a, int) else self.view(a, values) for a in call.args]
        kernel = self.program.kernel(call.callee.name)
        buffers = [param for param in kernel.params if isinstance(param, Buffer)]
        if buffers[0].role != "in":
            size = max(buffer.size or 0 for buffer in buffers)
            require_allowed_overlaps(kernel, args[: len(buffers)], size)
        result = rule(*args)
        if call.result is not None:
            values[call.result] = result

    def store(self, view: View, size: int, value: Any, width: int) -> None:
        if not self.may_store:
            raise UnprovedError("it writes memory itself")
        super().store(view, size, value, width)
