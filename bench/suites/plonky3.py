"""Chains and arrays of small elements against Plonky3."""

from ..case import Case
from ..peers import plonky3


def field(name: str, **goals: float) -> Case:
    """Gives the case for a set that peers/plonky3.rs exports under the same name."""
    return Case(name, goals, "plonky3.c", {"FIELD": name}, lambda: [plonky3.peer()])


CASES = [field("gf2_128", mul=1, mul_many=1, dot=1)]
