"""Tries the candidates of one choice at a time, each against the best tuning so far."""

import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import geometric_mean

from ..columns import aligned
from ..errors import InputError
from ..families import family_of
from ..generate import Generated, generate
from ..progress import Progress
from ..spec import Record, Spec, Tuning
from ..spec.model import Choice
from ..targets import TARGETS
from .contest import NOISE, Arena, Times, challenger_wins, function_timed

_HOPELESS = 4  # times the cost of the model's choice


@dataclass
class Result:
    """`times` compares the spec as it was given with the tuned one, where their code differs."""

    target: str
    winners: dict[str, Choice] = field(default_factory=dict)
    defaults: dict[str, str] = field(default_factory=dict)
    forced: list[str] = field(default_factory=list)
    times: dict[str, Times] = field(default_factory=dict)
    timed: int = 0
    untried: int = 0

    def lines(self) -> Iterator[str]:
        yield f"Timed {self.timed} candidates on {self.target}."
        if self.untried:
            yield f"Time ran out before {self.untried} more. --seconds allows longer."
        if self.forced:
            yield f"Left as [tuning] has them: {', '.join(self.forced)}."
        if not self.winners:
            yield f"None beat the default by more than the noise, which is {NOISE:.0%} or more."
            return
        for key, word in self.winners.items():
            yield f"  {key} = {word}, in place of {self.defaults[key]}"
        rows = [["operation", "default ns", "tuned ns", "default / tuned"]]
        for operation, times in self.times.items():
            old, new = min(times.holder), min(times.challenger)
            rows.append([operation, f"{old:.1f}", f"{new:.1f}", f"{old / new:.2f}"])
        yield from aligned(rows, right=slice(1, None))
        slowness = {operation: 1 / times.ratio - 1 for operation, times in self.times.items()}
        mean = geometric_mean(1 / times.ratio for times in self.times.values()) - 1
        worst = max(slowness, key=lambda operation: slowness[operation])
        yield (
            f"On these, the default is {mean:.1%} slower in the geometric mean, "
            f"and at most {slowness[worst]:.1%} ({worst})."
        )


class _Within(Progress):
    """Shows the steps of generating and building under the candidate that they are for."""

    def __init__(self, outer: Progress) -> None:
        super().__init__()
        self._outer, self.notices, self.heading = outer, outer.notices, "the default"

    def __call__(self, activity: str) -> None:
        self._outer(f"{self.heading}: {activity}")


def tune(spec: Spec, seconds: float, progress: Progress) -> Result:
    """Finds the winners for the best of the spec's targets that this CPU runs."""
    deadline, within = time.monotonic() + seconds, _Within(progress)
    spec = family_of(spec).spec
    # Timing reaches inside the library. A record would not survive a change to [tuning].
    spec = replace(spec, output=replace(spec.output, single_file=False), record=Record())
    with tempfile.TemporaryDirectory(prefix="fieldsmith-") as folder:
        return _Search(spec, Arena(Path(folder), within), within).run(deadline)


class _Search:
    def __init__(self, spec: Spec, arena: Arena, progress: _Within) -> None:
        self._arena, self._progress = arena, progress
        self._default = self._best = arena.enter(generate(spec, progress))
        arena.self_test(self._default)
        self._target, figures = arena.time(self._default)
        self._operations = list(figures)
        # Candidates need only this target, and those whose kernels it may take for its own.
        related = "portable", self._target, *(t.name for t in TARGETS[self._target].borrows_from)
        targets = tuple(name for name in spec.output.targets if name in related)
        self._spec = replace(spec, output=replace(spec.output, targets=targets))
        self._tried: set[tuple[str, str]] = set()
        self._result = Result(self._target)

    def run(self, deadline: float) -> Result:
        result = self._result
        while waiting := self._candidates():
            if time.monotonic() > deadline:
                result.untried = len(waiting)
                break
            key, word = waiting[0]
            self._tried.add((key, word))
            total = len(self._tried) + len(waiting) - 1
            self._progress.heading = f"{len(self._tried)}/{total} {key} = {word}"
            self._try(key, word)
        choices = self._default.generated.choosers[self._target].choices
        result.forced = [key for key, choice in choices.items() if choice.obeys_setting]
        if result.winners:
            # Figures that picked the winners flatter them, so the verdict is from new ones.
            self._progress.heading = "the winners against the default"
            changed = self._changed_operations(self._default.generated, self._best.generated)
            result.times = self._arena.match(self._default, self._best, changed) if changed else {}
            if not challenger_wins(result.times.values()):
                result.winners = {}
        return result

    def _candidates(self) -> list[tuple[str, str]]:
        """Lists the keys and words still to try. Those that the model likes best come first."""
        costs: dict[tuple[str, str], float] = {}
        allowed = self._spec.params.tuning_keys()
        for key, choice in self._best.generated.choosers[self._target].choices.items():
            if choice.obeys_setting and key not in self._result.winners:
                continue
            own = choice.costs[choice.chosen]
            words = {str(word) for word in allowed.get(key, ())}
            words -= {choice.chosen, self._result.defaults.get(key, "")}
            for word, cost in choice.costs.items():
                if word in words:
                    costs[key, word] = cost / own if own > 0 else 1
        hopeful = (one for one in costs if one not in self._tried and costs[one] <= _HOPELESS)
        return sorted(hopeful, key=lambda one: costs[one])

    def _try(self, key: str, word: str) -> None:
        result, best = self._result, self._best.generated
        value = next(one for one in self._spec.params.tuning_keys()[key] if str(one) == word)
        try:
            generated = generate(self._with(result.winners | {key: value}), self._progress)
            # A method that is faster because it leaks is no winner.
            if generated.library.leaks().keys() - best.library.leaks().keys():
                return
            if not (changed := self._changed_operations(best, generated)):
                return
            challenger = self._arena.enter(generated)
        except InputError:  # it excludes an earlier winner, or passes the limit on the stack
            return
        result.timed += 1
        if challenger_wins(self._arena.match(self._best, challenger, changed).values()):
            self._arena.self_test(challenger)
            result.defaults.setdefault(key, best.choosers[self._target].choices[key].chosen)
            result.winners[key], self._best = value, challenger

    def _with(self, words: Mapping[str, Choice]) -> Spec:
        tuning = self._spec.tuning
        tables = {target: dict(own) for target, own in tuning.per_target}
        tables.setdefault(self._target, {}).update(words)
        return replace(self._spec, tuning=Tuning.resolved(tables, dict(tuning.common)))

    def _changed_operations(self, old: Generated, new: Generated) -> list[str]:
        """Lists the timings of the functions whose code differs, so that no other adds noise."""
        functions = old.library.family.kept_functions()
        changed = {
            name
            for name, function in functions.items()
            if old.library.code_of(function, self._target)
            != new.library.code_of(function, self._target)
        }
        return [name for name in self._operations if function_timed(name, functions) in changed]
