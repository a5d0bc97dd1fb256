"""Says in words how many operations of the field a plan has."""

from collections import Counter

from ...algebra.formula import Plan, Step

_COUNTED = {
    "product": "products",
    "square": "squares",
    "product by a constant": "products by constants",
    "product by a small integer": "products by small integers",
    "addition": "additions",
    "inversion": "inversions",
    "reduction": "reductions",
    "further reduction": "further reductions",
}


def counts_of(plan: Plan) -> str:
    """A sum of products has one reduction. A further one only lowers the bound on a number."""
    counts = Counter[str]()
    for step in plan.steps:
        counts["inversion"] += step.op == "inverse"
        if step.op == "sum":
            counts["addition"] += len(step.terms) - 1 + all(c < 0 for c in step.numbers)
            counts["product by a small integer"] += sum(abs(c) > 1 for c in step.numbers)
        for a, b in step.pairs if step.op == "products" else ():
            is_constant = "constant" in (plan.steps[a].op, plan.steps[b].op)
            counts[
                "square" if a == b else "product by a constant" if is_constant else "product"
            ] += 1
        counts["reduction"] += step.op == "products"
        counts["further reduction"] += step == Step("sum", step.operands, (1,))
    found = ((counts[kind], kind, plural) for kind, plural in _COUNTED.items() if counts[kind])
    return ", ".join(f"{n} {kind if n == 1 else plural}" for n, kind, plural in found) or "copies"
