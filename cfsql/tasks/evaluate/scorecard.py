"""Scores some entrants' lists, cut after cut, and sums the scores up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from cfsql.engine.plan import Relation, step, union
from cfsql.ranking.likeness import Likeness
from cfsql.ranking.lists import Ranking
from cfsql.ranking.model import Model
from cfsql.ranking.rules import Rules
from cfsql.tasks.evaluate.examiner import Examiner, listable
from cfsql.tasks.evaluate.outside import OutsideLists
from cfsql.tasks.evaluate.periods import with_periods

Entrant = Model | OutsideLists


class Segment(NamedTuple):
    """The test pairs whose user's history, or whose item's standing, is within these bounds."""

    by: str | None
    name: str
    least: float = 0
    most: float = 2**31


EVERYONE = Segment(None, "all")
SEGMENTS = (
    Segment("history", "none", 0, 0),
    *(Segment("history", f"{a} to {b}", a, b) for a, b in ((1, 2), (3, 9), (10, 29), (30, 99))),
    Segment("history", "100 or more", 100),
    *(
        Segment("popularity", name, tier, tier)
        for tier, name in enumerate(("top 5%", "next 15%", "long tail", "new"), 1)
    ),
)


class Run(NamedTuple):
    """One row of the answer."""

    entrant: int
    n: int
    segment: Segment


@dataclass(frozen=True)
class Key:
    """What the lists of one cut are marked against."""

    fold: int  # or period
    tests: Mapping[Segment, Relation]  # of the segments that have test pairs
    stock: Relation
    worths: Relation | None
    likeness: Likeness | None  # if it is measured


class Marks(NamedTuple):
    """Of one entrant's runs on one cut."""

    fold: int
    per_user: Relation
    per_run: Relation
    worth: Relation | None


@dataclass
class Scorecard:
    entrants: Sequence[Entrant]
    lengths: Sequence[int]
    segments: Sequence[Segment]
    rules: Rules  # with the longest length
    _marks: list[Marks] = field(default_factory=list)

    @cached_property
    def runs(self) -> list[Run]:
        every = product(self.segments, self.lengths, range(len(self.entrants)))
        return [Run(entrant, n, segment) for segment, n, entrant in every]

    @property
    def tables(self) -> list[Relation]:
        """All that `answer` reads."""
        return [one for marks in self._marks for one in marks if isinstance(one, Relation)]

    def score(
        self, examiner: Examiner, at: int, ranking: Ranking, lists: Relation, key: Key
    ) -> None:
        """Marks the lists of the entrant at this place, at every length and in every segment."""
        entrant, rival = self.entrants[at], versus(self.entrants, at)
        per_user, per_run, worth = [], [], []
        for number, run in enumerate(self.runs):
            if run.entrant != at or not (test := key.tests.get(run.segment)):
                continue
            per_user.append(
                examiner.user_metrics(ranking, lists, number, key.fold, test=test, n=run.n)
            )
            shared = {"lists": lists, "items": listable(ranking)}
            labels = {"run": number, "fold": key.fold, "n": run.n}
            pooled = step(
                "tasks/evaluate/run_metrics",
                user_metrics=per_user[-1],
                likenesses=_likenesses(key.likeness, ranking, lists, run.n),
                stock=key.stock,
                seen=ranking.recipients.had,
                model=entrant.name,
                k=entrant.k,
                versus=None if rival is None else number - at + rival,
                segment_by=run.segment.by,
                segment=run.segment.name,
                **shared,
                **labels,
            )
            per_run.append(pooled.kept())
            if key.worths:
                valued = {"test": test, "served": ranking.recipients.served, "worths": key.worths}
                worth.append(step("tasks/evaluate/run_worth", **valued, **shared, **labels).kept())

        def computed(parts: list[Relation]) -> Relation:
            examiner.data.backend.table(whole := union(parts).kept())
            return whole

        found = computed(per_user), computed(per_run), computed(worth) if worth else None
        self._marks.append(Marks(key.fold, *found))

    def answer(self, periods: Sequence[str] = (), against: int | None = None) -> Relation:
        """One row a run and, with the names of a backtest's periods, one more for each of them.

        `against` is the entrant to compare with, if not the first.
        """
        if not periods:
            return self._figures(self._marks, "estimates", against).without("run")
        each = [
            (name, self._figures([m for m in self._marks if m.fold == at], "estimates", against))
            for at, name in enumerate(periods)
        ]
        whole = self._figures(self._marks, "period_estimates", against)
        return with_periods(whole, each).without("run")

    def _figures(self, marks: Sequence[Marks], estimator: str, against: int | None) -> Relation:
        per_run = union(one.per_run for one in marks)
        if against is not None:
            size = len(self.entrants)
            per_run = step(
                "tasks/evaluate/rematched", run_metrics=per_run, entrants=size, against=against
            )
        metrics = {"user_metrics": union(one.per_user for one in marks), "run_metrics": per_run}
        observed = step("tasks/evaluate/observed", **metrics).once()
        estimates = step(f"tasks/evaluate/{estimator}", observed=observed)
        figures = step("tasks/evaluate/evaluations", estimates=estimates, **metrics)
        if worths := [one.worth for one in marks if one.worth]:
            figures = step(
                "tasks/evaluate/with_worth", evaluations=figures, run_worths=union(worths)
            )
        return figures.kept()


def _likenesses(likeness: Likeness | None, ranking: Ranking, lists: Relation, n: int) -> Relation:
    """(user_no, likeness), without rows where it is not measured."""
    if likeness is None:
        return lists.where("false").columns("user_no", likeness="score")
    shown = step("tasks/evaluate/list_heads", lists=lists, n=n)
    return replace(likeness, graph=ranking.graph).of_lists(shown).kept()


def versus(entrants: Sequence[Entrant], at: int) -> int | None:
    """The entrant to compare with: the first model, at the same K where a sweep has it."""
    first, mine = entrants[0], entrants[at]
    if mine.name == first.name:
        return 0 if at else None
    return next(
        (i for i, one in enumerate(entrants) if (one.name, one.k) == (first.name, mine.k)), 0
    )
