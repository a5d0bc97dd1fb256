"""Shows that the kernel which sorts roots swaps two elements just if their encodings ask for it."""

from collections.abc import Sequence
from typing import Any

from ... import contracts
from .claims import Case, Claim, Sample, Subject, run_case
from .diagrams import DiagramDomain
from .elements import HeldField
from .executor import Executor, Program, Region, UnprovedError, View
from .field_claims import held_field


class _Encodings(DiagramDomain):
    """It follows a kernel that encodes two elements, and ends by swapping them or not."""

    def __init__(self, field: HeldField) -> None:
        super().__init__()
        self.size = field.encoded_size
        self.places = [View(Region(name, field.stride)) for name in "ab"]
        bits = [self.unknown() for _ in range(16 * self.size)]
        self.encodings, self.swap = [bits[::2], bits[1::2]], list[int]()

    def call(self, executor: Executor, name: str, args: Sequence[Any]) -> bool:
        contract = executor.program.lemma(name)
        is_next = isinstance(contract, contracts.FieldOperation) and not self.swap
        operation = getattr(contract, "operation", None) if is_next else None
        if operation == "to_bytes" and args[1] in self.places:
            executor.store(
                args[0], self.size, self.encodings[self.places.index(args[1])], self.size
            )
        elif operation == "cswap" and args[:2] == self.places and args[2] is not None:
            self.swap = [self.any(self.bits(args[2], 32))]
        else:
            raise UnprovedError(f"its call of {name} is not followed")
        return True


def order_claim(subject: Subject, contract: contracts.EncodingOrder) -> Claim:
    field = held_field(subject, contract.field)

    def make() -> Case:
        domain = _Encodings(field)
        wanted, (first, second) = domain.unknown(), domain.encodings

        def check(_: object) -> None:
            swap = domain.choose(wanted, domain.is_below(second, first), 0)
            if domain.swap != [swap] or any(place.memory.written for place in domain.places):
                raise UnprovedError("its swap is not found to follow the encodings")

        return Case(domain, [*(place.memory for place in domain.places), [wanted] * 64], check)

    def prove(program: Program, sample: Sample) -> None:
        if sample is None:
            run_case(program, subject.model.name, make)

    return Claim("a swap if a has the greater encoding", prove, given=field)
