"""Decisions between methods: what the spec asks for, or else what the cost model finds cheapest."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from .errors import InputError
from .spec import Setting, Spec
from .targets import Target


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

    def forced(self, key: str) -> str | None:
        """Gives the method that the spec asks for, or None if it leaves the choice open."""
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
