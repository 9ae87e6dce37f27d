"""The stages of `tune`. It has no chance in it, and reads the clock only under --minutes."""

from dataclasses import replace

from cfsql.engine.reporter import counted
from cfsql.parts.base import Part
from cfsql.ranking.model import Blend, Model
from cfsql.tasks.tune.budget import Budget
from cfsql.tasks.tune.climb import WORTH_A_MOVE, Climb, is_ahead
from cfsql.tasks.tune.contender import FEWEST_USERS, Contender, Source
from cfsql.tasks.tune.space import Space, trimmed
from cfsql.tasks.tune.trials import Trial, Trials

_FAR_AHEAD = 3  # standard errors
_CHEAP_PAIRS = 30_000  # on more, the ladders get fewer trials in proportion, since each costs more
_TIME_FOR_A_RANKER = 0.7  # under --minutes, the share that may be gone when it is begun


class Search:
    def __init__(
        self, trials: Trials, space: Space, budget: Budget, metric: str, seed: int
    ) -> None:
        self.trials, self.space, self.budget = trials, space, budget
        self._metric, self._seed = metric, seed
        self.finalists: list[Trial[Model]] = []
        self.worths: dict[str, float] = {}  # the share of the blend's metric that goes without each
        self.leanings: dict[Source, float] = {}  # the ranker's fit that goes without each

    def run(self) -> Trial[Model]:
        climb = Climb(self.trials, self.space, self.budget)
        self._tell(f"Started with a blend of {', '.join(climb.best.model.parts)}", climb.best)
        climb.weigh_kinds()
        climb.blend()
        self._tell("Tuned its weights" + " and trend" * bool(self.space.facts.days), climb.best)
        panel = climb.try_panel()
        self._tell(f"Tried a panel of {counted(len(panel), 'part')}", climb.best)
        contender = self._contender(climb, panel)
        judged = contender and contender.judged()
        if contender and judged:
            self._tell("Judged the ranker on users that it had not learned from", judged)
            plain = self._plain(climb, judged)
            if is_ahead(self.trials.standing(judged, plain)):
                winner = replace(judged, model=contender.learned())
                self._tell("Learned the ranker from all validation users", winner)
                self.finalists = [winner, plain]
                return winner
        self.budget.narrow(_CHEAP_PAIRS / self.space.facts.pairs)
        climb.climb_ladders()
        self._tell("Searched the blend's settings", climb.best)
        self.finalists = [best := self._plain(climb), *([judged] if judged else [])]
        return self._simplest(best)

    def _contender(self, climb: Climb, panel: list[Part]) -> Contender | None:
        if self.trials.users < FEWEST_USERS or self.budget.is_late(_TIME_FOR_A_RANKER):
            return None
        blend = climb.best.model
        # The blend's own choice of each kind comes first, and serves `similar` and `publish`.
        kinds, chosen = list(blend.parts), list(blend.parts.values())
        parts = sorted(dict.fromkeys([*chosen, *panel]), key=lambda part: kinds.index(part.name))
        merits = {part: climb.alone(part) for part in parts}
        whole = Contender(self.trials, blend, merits, self.space.features, self._seed)
        if whole.users() < FEWEST_USERS:
            return None
        contender, self.leanings = whole.pruned({parts[0], *climb.pruned()[0].parts.values()})
        self.trials.backend.reporter.note(
            f"Kept {len(contender.parts)} of {counted(len(parts), 'part')} and "
            f"{len(contender.features)} of {counted(len(whole.features), 'feature')} for a ranker."
        )
        return contender

    def _plain(self, climb: Climb, rival: Trial[Model] | None = None) -> Trial[Model]:
        """The blend's exact figure is costly, so its estimate serves if a rival is far ahead."""
        blend, self.worths = climb.pruned()
        model, estimate = trimmed(blend, list(blend.parts)), self.trials.estimate(blend)
        standing = self.trials.standing(rival or estimate, estimate)
        if standing.lead > _FAR_AHEAD * standing.error:
            return Trial(model, estimate.gains)
        return self.trials.exact(model)

    def _simplest(self, best: Trial[Model]) -> Trial[Model]:
        """One of the blend's parts by itself wins a tie."""
        blend = best.model
        if not isinstance(blend, Blend) or blend.parts.keys() & self.space.required:
            return best
        for part in blend.neighbourly:
            if part.is_exported and not self.budget.is_late():
                alone = self.trials.of_one_part(trimmed(blend, [part.name]))
                self.finalists.append(alone)
                if self.trials.standing(alone, best).lead > -WORTH_A_MOVE:
                    best = alone
        return best

    def _tell(self, done: str, trial: Trial[Model]) -> None:
        value = self.trials.value(trial)
        self.trials.backend.reporter.note(f"{done}: {self._metric} {value:.2f}.")
