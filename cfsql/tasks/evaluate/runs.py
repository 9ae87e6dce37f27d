"""Makes lists from the training side of each cut, and scores them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

from cfsql.engine.plan import Relation, step, union
from cfsql.ingest.options import Reading
from cfsql.parts.graph import Graph
from cfsql.parts.settings import Valuation
from cfsql.ranking.lists import Ranking
from cfsql.ranking.model import Model
from cfsql.ranking.rules import Rules
from cfsql.tasks.evaluate.examiner import Examiner, hits_to_find
from cfsql.tasks.evaluate.outside import OutsideLists
from cfsql.tasks.splits import Cut
from cfsql.workspace.base import Data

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


@dataclass
class Evaluation:
    data: Data
    entrants: Sequence[Entrant]
    lengths: Sequence[int]
    segments: Sequence[Segment]
    rules: Rules  # with the longest length
    reading: Reading  # for the files of the rules
    judge: Valuation  # whose weights say which held-out pairs are hits
    notes: list[str] = field(default_factory=list)
    examiners: list[Examiner] = field(default_factory=list)  # one for each cut
    _per_user: list[Relation] = field(default_factory=list)
    _per_run: list[Relation] = field(default_factory=list)

    @cached_property
    def runs(self) -> list[Run]:
        every = product(self.segments, self.lengths, range(len(self.entrants)))
        return [Run(entrant, n, segment) for segment, n, entrant in every]

    def take(self, cut: Cut, fold: int, folds: int) -> None:
        """Scores every entrant on one cut."""
        backend, first = self.data.backend, "In the first fold: " * (folds > 1)
        note = (lambda text: self.note(first + text)) if fold == 0 else lambda _: None
        test = hits_to_find(self.data, cut, self.judge, self.rules.include_seen, note)
        examiner = Examiner(self.data, cut, test, self.rules, self.reading)
        self.examiners.append(examiner)
        stock = self._stock(cut)
        tests = dict(self._tests(cut, test, stock))
        shared = [*tests.values(), stock, cut.train.events, Graph.of(cut.train).pairs]
        # The largest K goes first, so that a sweep counts co-occurrences once.
        order = sorted(enumerate(self.entrants), key=lambda pair: _turn(pair[1]))
        for done, (at, entrant) in enumerate(order, 1):
            if isinstance(entrant, Model):
                ranking = examiner.ranking(entrant)
                lists = ranking.lists()
            else:
                ranking, lists = entrant.served(examiner, stock, note)
            lists = ranking.filled(lists)
            self._score(examiner, at, ranking, lists, tests, stock, fold)
            later = [examiner.ranking(m).lists() for _, m in order[done:] if isinstance(m, Model)]
            backend.release([*self._per_user, *self._per_run, *later, *shared])

    def note(self, text: str) -> None:
        self.notes.append(text)
        self.data.backend.reporter.note(text)

    def answer(self, against: int | None = None) -> Relation:
        """One row a run. `against` is the entrant to compare with, if not the first."""
        per_run = union(self._per_run)
        if against is not None:
            size = len(self.entrants)
            per_run = step(
                "tasks/evaluate/rematched", run_metrics=per_run, entrants=size, against=against
            )
        metrics = {"user_metrics": union(self._per_user), "run_metrics": per_run}
        estimates = step("tasks/evaluate/estimates", **metrics)
        return step("tasks/evaluate/evaluations", estimates=estimates, **metrics).kept()

    def _stock(self, cut: Cut) -> Relation:
        graph, others = Graph.of(cut.train), [cut.held.pairs]
        if cut.histories:
            others.append(cut.histories.pairs)
        if catalogue := self.data.catalogue():
            others.append(step("parts/data/catalogued", catalogue=catalogue.rows("item_id")))
        inputs = {"items": graph.items, "counts": graph.counts("item"), "others": union(others)}
        return step("tasks/evaluate/stock", **inputs).kept()

    def _tests(
        self, cut: Cut, test: Relation, stock: Relation
    ) -> Iterator[tuple[Segment, Relation]]:
        """The segments that have test pairs."""
        earlier = (cut.histories or cut.train).pairs
        placed = step("tasks/evaluate/placed_test", test=test, earlier=earlier, stock=stock).kept()
        for segment in self.segments:
            bounds = {"by": segment.by, "least": segment.least, "most": segment.most}
            part = step("tasks/evaluate/segment", test=placed, **bounds) if segment.by else test
            if self.data.backend.value(part.count()):
                yield segment, part

    def _score(
        self,
        examiner: Examiner,
        at: int,
        ranking: Ranking,
        lists: Relation,
        tests: dict[Segment, Relation],
        stock: Relation,
        fold: int,
    ) -> None:
        entrant, per_user, per_run = self.entrants[at], [], []
        for number, run in enumerate(self.runs):
            if run.entrant == at and (test := tests.get(run.segment)):
                rival = versus(self.entrants, at)
                per_user.append(
                    examiner.user_metrics(ranking, lists, number, fold, test=test, n=run.n)
                )
                pooled = step(
                    "tasks/evaluate/run_metrics",
                    user_metrics=per_user[-1],
                    lists=lists,
                    items=ranking.graph.items,
                    stock=stock,
                    seen=ranking.recipients.seen,
                    run=number,
                    fold=fold,
                    model=entrant.name,
                    k=entrant.k,
                    n=run.n,
                    versus=None if rival is None else number - at + rival,
                    segment_by=run.segment.by,
                    segment=run.segment.name,
                )
                per_run.append(pooled.kept())
        for found, parts in ((self._per_user, per_user), (self._per_run, per_run)):
            found.append(union(parts).kept())
            self.data.backend.table(found[-1])


def _turn(entrant: Entrant) -> tuple[bool, bool, int]:
    """Outside lists come first, so that a fault in them wastes no work."""
    return (
        isinstance(entrant, Model),
        isinstance(entrant, Model) and entrant.is_stored,
        -(entrant.k or 0),
    )


def versus(entrants: Sequence[Entrant], at: int) -> int | None:
    """The entrant to compare with: the first model, at the same K where a sweep has it."""
    first, mine = entrants[0], entrants[at]
    if mine.name == first.name:
        return 0 if at else None
    return next(
        (i for i, one in enumerate(entrants) if (one.name, one.k) == (first.name, mine.k)), 0
    )
