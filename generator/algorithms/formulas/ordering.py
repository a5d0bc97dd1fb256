"""Reorders a plan so that a product does not come right after one that it waits for.

The passes keep chains of carries as they were built, and a CPU sees about one long product ahead.
So a reduction overlaps with other work only if the very next product is independent of it.
"""

from itertools import islice

from ...algebra.formula import Plan

_WINDOW = 8  # steps that a product may move up by; its result must be kept meanwhile


def _sums_before(plan: Plan, number: int, waiting: list[int], blocked: set[int]) -> set[int] | None:
    """Returns a step with the waiting sums that it needs, unless it needs one that is blocked."""
    needed = {number}
    for earlier in reversed(waiting[: waiting.index(number) + 1]):
        if earlier in needed:
            if earlier != number and plan.steps[earlier].op == "products":
                return None
            needed.update(plan.steps[earlier].operands)
    return None if needed & blocked else needed.intersection(waiting)


def overlapped(plan: Plan) -> Plan:
    """Keeps the order of the steps, but for a product that moves up to fill such a wait."""
    order: list[int] = []
    latest: set[int] = set()  # the last product, and the sums that have followed from it
    waiting: list[int] = []
    unseen = iter(range(len(plan.steps)))
    while waiting := [*waiting, *islice(unseen, _WINDOW - len(waiting))]:
        taken = {waiting[0]}
        if plan.steps[waiting[0]].op == "products":
            products = (number for number in waiting if plan.steps[number].op == "products")
            options = (_sums_before(plan, number, waiting, latest) for number in products)
            taken = next(filter(None, options), taken)
        for number in sorted(taken):
            waiting.remove(number)
            order.append(number)
            if plan.steps[number].op == "products":
                latest = {number}
            elif latest.intersection(plan.steps[number].operands):
                latest.add(number)
    return plan.in_order(order)
