"""The stages of a search. It has no chance in it, and reads the clock only under --minutes."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from cfsql.ranking.model import Model
from cfsql.tasks.tune.budget import Budget, SpentError
from cfsql.tasks.tune.climb import Climb
from cfsql.tasks.tune.space import Space, damped, damping_lines, live, trimmed
from cfsql.tasks.tune.trials import WORTH_A_MOVE, Leader, Trial, Trials

# For filling gaps: the share of the budget that may be gone after each stage. Damping has the rest.
_ALONE = {"user": 0.3, "item": 0.68}
_TOGETHER = 0.82
_FEWEST_FOR_STAGES = 16
_TRIALS_A_ROUND = 50  # of both parts alone. A second round gains less than damping's trials do


class Search(Leader):
    def __init__(self, trials: Trials, space: Space, budget: Budget) -> None:
        self.trials, self.space, self.budget = trials, space, budget
        self.worths: dict[str, float] = {}  # the share of the metric that goes without each
        self.finalists: list[Trial] = []  # scored exactly

    def run(self) -> Trial:
        start, names = self.space.start(), list(self.space.parts)
        fills_gaps = not self.space.is_ordered
        if fills_gaps and self.budget.trials >= _FEWEST_FOR_STAGES:
            # An undamped blend leans on UserCF, and would starve the ItemCF that damping needs.
            for name, share in _ALONE.items():
                start = self._tuned_alone(start, name, share)
                names.remove(name)
        climb = Climb(self.trials, self.space, self.budget, start, _TOGETHER if fills_gaps else 1)
        climb.run(names, rounds=self.budget.trials)
        self.worths = climb.prune()
        blend = climb.best.model
        self.best = self._finalist(trimmed(blend, live(blend)))
        # Damping fills gaps well. For what comes next, it has only done harm.
        if fills_gaps and "item" in blend.parts:
            self._damp(damped(blend, start))
        for name in (name for name in live(blend) if name in ("item", "user")):
            if not self.budget.is_late():
                self.offer([self._finalist(trimmed(blend, [name]))], -WORTH_A_MOVE)
        return self.best

    def _tuned_alone(self, model: Model, name: str, share: float) -> Model:
        if self.budget.is_late():
            return model
        alone = replace(model, parts={name: model.parts[name]})
        climb = Climb(self.trials, replace(self.space, kind_weights=()), self.budget, alone, share)
        climb.run([name], rounds=max(self.budget.trials // _TRIALS_A_ROUND, 1))
        return replace(model, parts={**model.parts, **climb.best.model.parts})

    def _finalist(self, model: Model) -> Trial:
        if known := next((one for one in self.finalists if one.model == model), None):
            return known
        self.finalists.append(self.trials.exact(model))
        return self.finalists[-1]

    def _damp(self, start: Model) -> None:
        """Damping cannot be estimated from candidates, so each of these trials is a whole run."""
        undamped = self.best
        with suppress(SpentError):
            self.budget.spend(1)
            self.best = self._finalist(start)
            for line in damping_lines():
                origin = self.best
                for direction in (1, -1):
                    if self.best is origin:
                        self._follow(line(origin.model, direction))
        best_damped, self.best = self.best, undamped
        if self.offer([best_damped]):
            self.worths["damping"] = -self.trials.standing(undamped, best_damped).lead

    def _follow(self, models: Iterable[Model]) -> None:
        for model in models:
            self.budget.spend(all(one.model != model for one in self.finalists))
            if not self.offer([self._finalist(model)], WORTH_A_MOVE):
                return
