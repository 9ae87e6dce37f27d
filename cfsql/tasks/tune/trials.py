"""Scores models on validation data: exactly, or quickly from each part's best candidates."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from cfsql.engine.packing import contenders
from cfsql.engine.plan import Relation, step, union
from cfsql.parts.baselines import Popular
from cfsql.ranking.lists import Ranking
from cfsql.ranking.model import Model
from cfsql.tasks.evaluate import Examiner
from cfsql.tasks.tune.space import novelty_of

METRICS = ("ndcg", "user_recall", "recall", "precision", "map", "mrr", "hit_rate")
# As a share of the metric. Smaller gains are noise, and tend to lead to a costly model.
WORTH_A_MOVE = 0.001
_POOLED = ("item", "user", "again", "content", "trending")  # as numbered in sql/tasks/tune/pool.sql
_CANDIDATE_ROWS = 350_000  # of one part, over all users
_MOST_CANDIDATES = 300
_TRENDING_CANDIDATES = 200  # as in a blend


@dataclass(frozen=True)
class Candidates:
    rows: Relation
    novelty: float  # under which they were found


Pool = Mapping[str, Candidates]


@dataclass(frozen=True)
class Trial:
    """With a pool, the gains are estimates, and a part may have the weight 0."""

    model: Model
    gains: Relation
    pool: Pool


@dataclass(frozen=True)
class Standing:
    value: float
    lead: float  # as a share of the rival's figure
    error: float


class Trials:
    """Makes plans. Nothing runs until a standing is asked for."""

    def __init__(self, examiner: Examiner, widest: Model, metric: str) -> None:
        """`widest` has every part that may be tried, so that all number their items alike."""
        self.backend, self._examiner, self._metric = examiner.data.backend, examiner, metric
        self._ranking = examiner.ranking(widest, size="many")
        self.users: int = self.backend.value(self._ranking.recipients.served.count())
        spread = min(_CANDIDATE_ROWS // self.users, _MOST_CANDIDATES)
        self._depth = max(spread, 3 * examiner.rules.n)

    def exact(self, model: Model) -> Trial:
        return Trial(model, self._gains(self._of(model).lists()), {})

    def candidates(self, model: Model, name: str) -> Candidates:
        """The best of one part under the model's trend, which may lift an item from far behind."""
        part = model.parts[name]
        alone = self._of(replace(model, parts={name: part}, trend=0.0))
        alone = replace(alone, rules=replace(alone.rules, n=_TRENDING_CANDIDATES))
        scores, factors = alone.blended.once(), self._trends(model)
        boosted = step("parts/boosted", scores=scores, factors=factors)
        rows = step(
            "tasks/tune/candidates",
            best=contenders(boosted, "user_no", "score", self._depth),
            factors=factors,
            totals=step("ranking/totals", scores=scores),
            popularity=alone.graph.fans(part),
            part=_POOLED.index(name) + 1,
        )
        return Candidates(rows.kept(alone.job(f"Trying {name}")), novelty_of(part))

    def estimate(self, model: Model, pool: Pool) -> Trial:
        """Weights, novelty and the trend may differ from those that the pool was found under."""
        ranking, settings = self._ranking, {}
        for name in _POOLED:
            is_pooled = name in pool
            settings[f"{name}_weight"] = float(model.weights[name]) if is_pooled else 0.0
            shift = novelty_of(model.parts[name]) - pool[name].novelty if is_pooled else 0.0
            settings[f"{name}_shift"] = round(shift, 6)
        wide = step(
            "tasks/tune/pool",
            candidates=union(one.rows for one in pool.values()),
            test=self._examiner.test,
            served=ranking.recipients.served,
            items=ranking.graph.items,
        ).kept()
        hits = step(
            "tasks/tune/likely_hits",
            pool=wide,
            factors=self._trends(model),
            n=ranking.rules.n,
            **settings,
        )
        return Trial(model, self._gains(hits), pool)

    def standing(self, trial: Trial, rival: Trial) -> Standing:
        found = step("tasks/tune/standing", mine=trial.gains, theirs=rival.gains)
        return Standing(*(self.backend.value(found[name]) for name in ("value", "lead", "error")))

    def keep_only(self, trials: Iterable[Trial]) -> None:
        """Frees all tables but those behind these trials, which the next ones will share."""
        behind, waiting = set[Relation](), [trial.gains for trial in trials]
        while waiting:
            if (relation := waiting.pop()) not in behind:
                behind.add(relation)
                waiting += relation.inputs()
        self.backend.release(behind)

    def _of(self, model: Model) -> Ranking:
        return replace(self._ranking, model=model)

    def _trends(self, model: Model) -> Relation:
        counted = Popular(liked=self._ranking.model.first_part.liked)
        return self._of(replace(model, parts={"popular": counted})).trends

    def _gains(self, lists: Relation) -> Relation:
        metrics = self._examiner.user_metrics(self._ranking, lists.once(), run=0, fold=0)
        per_user = replace(metrics, kind="view")
        return step("tasks/tune/gains", user_metrics=per_user, metric=self._metric).kept()


class Leader:
    """Holds the best trial so far."""

    trials: Trials
    best: Trial
    lead = 0.0  # of the latest offer

    def offer(self, offered: Iterable[Trial], least: float | None = None) -> bool:
        """Moves to the best of these if its lead is above `least`, or else clear of the noise."""
        standings = [(self.trials.standing(trial, self.best), trial) for trial in offered]
        if not standings:
            return False
        standing, trial = max(standings, key=lambda pair: pair[0].lead)
        self.lead, clear = standing.lead, max(WORTH_A_MOVE, standing.error / 2)
        if is_better := standing.lead > (clear if least is None else least):
            self.best = trial
        return is_better
