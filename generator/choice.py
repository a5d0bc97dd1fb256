"""Decisions between methods: what the spec asks for, or else what the cost model finds cheapest."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from math import inf
from typing import Generic, NamedTuple, TypeVar

from .errors import InputError
from .spec import Setting, Spec
from .targets import Target

_T = TypeVar("_T")


class Candidate(NamedTuple, Generic[_T]):
    """One way to do something: its word for each key of [tuning], its cost, and the way itself."""

    keys: Mapping[str, str]
    cost: float
    value: _T


class Choice(NamedTuple):
    """One decision. The costs are comparable with each other, and with nothing else."""

    key: str
    chosen: str
    costs: Mapping[str, float]
    setting: Setting | None  # the line of the spec that applies, whether or not it was possible

    @property
    def obeys_setting(self) -> bool:
        return self.setting is not None and str(self.setting.value) == self.chosen


class Chooser:
    """Takes one target's decisions, and keeps the record of them."""

    def __init__(self, spec: Spec, target: Target) -> None:
        self._spec, self._target = spec, target
        self.choices: dict[str, Choice] = {}

    def apart(self) -> "Chooser":
        """Returns one with a record of its own, for a candidate that may be dropped."""
        return Chooser(self._spec, self._target)

    def forced(self, key: str) -> str | None:
        """Returns the method that the spec asks for, or None if it leaves the choice open."""
        setting = self._spec.setting(self._target.name, key)
        return None if setting is None else str(setting.value)

    def choose(
        self,
        key: str,
        costs: Mapping[str, float],
        general_key: str | None = None,
        only_if_forced: Collection[str] = (),
    ) -> str:
        """Picks one of `costs`, which has every method that is possible. Ties go to the first.

        `general_key` stands for `key` and its like, as `gamma` does for `gamma_3`. A setting that
        is not possible here is passed over, and `check_settings` sees that it applied somewhere.
        """
        setting = self._spec.setting(self._target.name, key, general_key)
        if setting is not None and str(setting.value) in costs:
            chosen = str(setting.value)
        else:
            allowed = [name for name in costs if name not in only_if_forced]
            chosen = min(allowed, key=lambda name: costs[name])
        self.choices[key] = Choice(key, chosen, dict(costs), setting)
        return chosen

    def best(self, candidates: Sequence[Candidate[_T]]) -> _T:
        """Picks among candidates that all have the same keys, by one decision for each key.

        A word costs what its cheapest candidate does, among those that obey the settings of the
        later keys. Where settings exclude each other, the earlier key wins. Ties go to the first.
        """
        keys = list(candidates[0].keys)
        for i, key in enumerate(keys):
            obeying = candidates
            for later in keys[i + 1 :]:
                obeying = [c for c in obeying if c.keys[later] == self.forced(later)] or obeying
            costs: dict[str, float] = {}
            for candidate in candidates:
                word = candidate.keys[key]
                if word not in costs:
                    costs[word] = min((c.cost for c in obeying if c.keys[key] == word), default=inf)
            if self.forced(key) is None:
                costs = {word: cost for word, cost in costs.items() if cost < inf}
            chosen = self.choose(key, costs)
            candidates = [candidate for candidate in candidates if candidate.keys[key] == chosen]
        return min(candidates, key=lambda candidate: candidate.cost).value


def check_settings(spec: Spec, choosers: Iterable[Chooser]) -> None:
    """Refuses a line of [tuning] that was possible in none of the decisions to which it applies."""
    decisions: dict[Setting, list[Choice]] = {}
    for chooser in choosers:
        for choice in chooser.choices.values():
            if choice.setting is not None and not choice.setting.recorded:
                decisions.setdefault(choice.setting, []).append(choice)
    for setting, choices in decisions.items():
        if not any(choice.obeys_setting for choice in choices):
            possible = dict.fromkeys(name for choice in choices for name in choice.costs)
            where = setting.target or f"any of its targets ({', '.join(spec.output.targets)})"
            raise InputError(
                f"{spec.origin}: {setting} is not possible for this set on {where}.\n"
                f"Remove it, or use one of: {', '.join(possible)}."
            )
