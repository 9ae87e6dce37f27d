"""Scores models on validation data: exactly, or quickly from each part's best candidates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, TypeVar

from cfsql.engine.plan import Relation, step, union
from cfsql.parts.base import Part
from cfsql.ranking import ranker
from cfsql.ranking.lists import Ranking
from cfsql.ranking.model import Blend, Model, Ranked
from cfsql.tasks.evaluate import Examiner

METRICS = ("ndcg", "user_recall", "recall", "precision", "map", "mrr", "hit_rate")
MACROS = ("tasks/tune/macros",)
_ESTIMATE_ROWS = 300_000  # of one part, over all users

AnyModel = TypeVar("AnyModel", bound=Model, covariant=True)


@dataclass(frozen=True)
class Trial(Generic[AnyModel]):
    model: AnyModel
    gains: Relation


@dataclass(frozen=True)
class Standing:
    value: float
    lead: float  # as a share of the rival's figure
    error: float


class Period:
    """One cut of the data into what is learned from and what must be found. Most have one."""

    def __init__(self, number: int, examiner: Examiner, widest: Ranked, metric: str) -> None:
        self.number, self._examiner, self._metric = number, examiner, metric
        self._widest = examiner.ranking(widest, size="many")
        self.served = self._widest.recipients.served
        self._under: Model = widest  # whose trend the shortlists are chosen under
        self._shortlists: dict[Part, list[tuple[Relation, float]]] = {}

    @cached_property
    def hits(self) -> Relation:
        test, items = self._examiner.test, self._widest.graph.items
        return step("tasks/tune/hits", test=test, served=self.served, items=items).kept()

    def ranking(self, model: Model) -> Ranking:
        return replace(self._widest, model=model)

    def follows(self, model: Model) -> bool:
        """Whether the shortlists were chosen under this model's trend."""
        return self.ranking(model).trends.recipe == self.ranking(self._under).trends.recipe

    def follow_trend(self, model: Model) -> None:
        if not self.follows(model) or model.half_life != self._under.half_life:
            self._under, self._shortlists = model, {}

    def shortlists(self, model: Model) -> list[tuple[Relation, float]]:
        """Each voting's best candidates, and its weight in the model."""
        return [
            (rows, share * model.weights[name])
            for name, part in model.parts.items()
            for rows, share in self.shortlists_of(part)
        ]

    def shortlists_of(self, part: Part) -> list[tuple[Relation, float]]:
        if part not in self._shortlists:
            ballot = replace(self._widest.ballot, half_life=self._under.half_life)
            trends, job = self.ranking(self._under).trends, self._widest.job(f"Trying {part.name}")
            self._shortlists[part] = [
                (ranker.shortlist(voting.scores, trends).kept(job), voting.share)
                for voting in part.votings(ballot)
            ]
        return self._shortlists[part]

    def heads(self, shortlist: Relation, depth: int) -> Relation:
        """Each user's first rows of a shortlist."""
        if depth >= ranker.SHORTLIST:
            return shortlist
        factors = self.ranking(self._under).trends
        return step(
            "tasks/tune/heads", MACROS, shortlist=shortlist, factors=factors, n=depth
        ).kept()

    def gains_of_other(self, model: Model) -> Relation:
        """For a model from outside the search, which may number the items in its own way."""
        ranking = self._examiner.ranking(model, size="many")
        return self.gains(ranking.lists(), ranking)

    def gains(self, lists: Relation, ranking: Ranking | None = None) -> Relation:
        ranking = ranking or self._widest
        metrics = self._examiner.user_metrics(ranking, lists.once(), run=0, fold=self.number)
        per_user = replace(metrics, kind="view")
        return step("tasks/tune/gains", user_metrics=per_user, metric=self._metric).kept()


class Trials:
    """Makes plans. Nothing runs until a standing is asked for."""

    def __init__(self, examiners: Sequence[Examiner], widest: Ranked, metric: str) -> None:
        self.backend, self.n = examiners[0].data.backend, examiners[0].rules.n
        self.periods = [Period(at, one, widest, metric) for at, one in enumerate(examiners)]
        self.users: int = sum(self.backend.value(one.served.count()) for one in self.periods)
        self._depth = max(_ESTIMATE_ROWS // self.users, 3 * self.n)

    def follow_trend(self, model: Model) -> None:
        """From now on, shortlists are chosen under this model's trend."""
        for period in self.periods:
            period.follow_trend(model)

    def run(self, part: Part) -> None:
        """The costly half of a trial."""
        for period in self.periods:
            for rows, _ in period.shortlists_of(part):
                self.backend.table(rows)

    def exact(self, model: Model) -> Trial[Model]:
        return Trial(model, union(one.gains(one.ranking(model).lists()) for one in self.periods))

    def of_other(self, model: Model) -> Trial[Model]:
        return Trial(model, union(period.gains_of_other(model) for period in self.periods))

    def estimate(self, model: Blend) -> Trial[Blend]:
        """From the parts' shortlists, so that other weights or another trend cost little."""
        return Trial(model, self._estimated(model))

    def _estimated(self, model: Model) -> Relation:
        gains = []
        for period in self.periods:
            best = [(period.heads(rows, self._depth), w) for rows, w in period.shortlists(model)]
            scores = ranker.pooled(best, period.ranking(model).trends)
            gains.append(
                period.gains(step("tasks/tune/likely_lists", MACROS, scores=scores, n=self.n))
            )
        return union(gains)

    def of_one_part(self, model: Model) -> Trial[Model]:
        """Exact. Where the part's shortlist already is the model's list, it is not ranked again."""
        [part] = model.parts.values()
        is_listed = part.count_votings == 1 and self.n <= ranker.SHORTLIST
        if is_listed and all(period.follows(model) for period in self.periods):
            return Trial(model, self._estimated(model))
        return self.exact(model)

    def standing(self, trial: Trial[Model], rival: Trial[Model]) -> Standing:
        found = step("tasks/tune/standing", MACROS, mine=trial.gains, theirs=rival.gains)
        return Standing(*(self.backend.value(found[name]) for name in ("value", "lead", "error")))

    def value(self, trial: Trial[Model]) -> float:
        return self.standing(trial, trial).value

    def keep_only(self, trials: Iterable[Trial[Model]]) -> None:
        """Frees all tables but those behind these trials, which the next ones will share."""
        behind, waiting = set[Relation](), [trial.gains for trial in trials]
        while waiting:
            if (relation := waiting.pop()) not in behind:
                behind.add(relation)
                waiting += relation.inputs()
        self.backend.release(behind)
