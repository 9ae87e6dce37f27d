"""Makes lists from the training side of each cut, and has them scored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from cfsql.engine.plan import Relation, step, union
from cfsql.engine.reporter import counted
from cfsql.errors import DataError
from cfsql.ingest.options import Reading
from cfsql.parts.baselines import Popular
from cfsql.parts.graph import Graph
from cfsql.parts.settings import Valuation
from cfsql.ranking.model import Model, Single
from cfsql.tasks.evaluate.examiner import Examiner, hits_to_find
from cfsql.tasks.evaluate.scorecard import Entrant, Key, Scorecard, Segment
from cfsql.tasks.splits import Cut, Split
from cfsql.workspace.base import Data

Note = Callable[[str], None]


@dataclass
class Evaluation:
    data: Data
    split: Split
    # What was asked for, and perhaps a report's. That one has the same entrants first, and may
    # have more of them and more segments. Both are served by the same lists.
    cards: Sequence[Scorecard]
    reading: Reading  # for the files of the rules
    judge: Valuation  # whose weights say which held-out pairs are hits
    worths: Relation | None = None
    wants_likeness: bool = False  # even where it takes the neighbours of every item
    notes: list[str] = field(default_factory=list)
    examiners: list[Examiner] = field(default_factory=list)  # one for each cut

    @property
    def periods(self) -> list[str]:
        """Their names, if this is a backtest."""
        return [one.cut.period for one in self.examiners if self.split.periods]

    def note(self, text: str) -> None:
        self.notes.append(text)
        self.data.backend.reporter.note(text)

    def take(self, cut: Cut) -> None:
        """Scores every entrant on the next cut."""
        fold, note, rules = len(self.examiners), self._noter(cut), self.cards[0].rules
        test = self._test(cut, note)
        examiner = Examiner(self.data, cut, test, rules, self.reading)
        self.examiners.append(examiner)
        stock = self._stock(cut)
        likeness = examiner.recommender(Single.of_part(Popular())).likeness
        measured = likeness if likeness.described or self.wants_likeness else None
        key = Key(fold, dict(self._tests(cut, test, stock)), stock, self.worths, measured)
        shared = [*key.tests.values(), stock, cut.train.events, cut.train.ledger]
        shared += Graph.of(cut.train).tables().values()
        shared += likeness.tables().values()
        # The largest K goes first, so that a sweep counts co-occurrences once.
        order = sorted(enumerate(self.cards[-1].entrants), key=lambda pair: _turn(pair[1]))
        for done, (at, entrant) in enumerate(order, 1):
            self._score(examiner, at, entrant, key, note)
            later = [examiner.ranking(m).lists() for _, m in order[done:] if isinstance(m, Model)]
            scores = [table for card in self.cards for table in card.tables]
            self.data.backend.release([*scores, *later, *shared])

    def _score(self, examiner: Examiner, at: int, entrant: Entrant, key: Key, note: Note) -> None:
        if isinstance(entrant, Model):
            ranking = examiner.ranking(entrant)
            lists = ranking.lists()
        else:
            ranking, lists = entrant.served(examiner, key.stock, note)
        lists = ranking.filled(lists)
        for card in self.cards:
            if at < len(card.entrants):
                card.score(examiner, at, ranking, lists, key)

    def _noter(self, cut: Cut) -> Note:
        """Folds and periods are much alike, so only the first one's notes are told."""
        if self.examiners:
            return lambda _: None
        part = "period" if self.split.periods else "fold"
        opening = f"In the first {part}: " if self.split.parts > 1 else ""
        return lambda text: self.note(opening + text)

    def _test(self, cut: Cut, note: Note) -> Relation:
        try:
            test = hits_to_find(self.data, cut, self.judge, self.cards[0].rules.include_seen, note)
        except DataError as error:
            if self.split.periods:
                raise DataError(f"In the period from {cut.period}: {error}") from error
            raise
        if self.worths:
            unvalued = test.outside("item_id", self.worths, "item_id")
            if size := self.data.backend.value(unvalued.count()):
                where = f" from {cut.period}" if self.split.periods else ""
                self.note(
                    f"--worth counts {counted(size, 'test pair')}{where} as 0, because the "
                    "catalogue has no value for the item."
                )
        return test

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
        for segment in self.cards[-1].segments:
            bounds = {"by": segment.by, "least": segment.least, "most": segment.most}
            part = step("tasks/evaluate/segment", test=placed, **bounds) if segment.by else test
            if self.data.backend.value(part.count()):
                yield segment, part


def _turn(entrant: Entrant) -> tuple[bool, bool, int]:
    """Outside lists come first, so that a fault in them wastes no work."""
    return (
        isinstance(entrant, Model),
        isinstance(entrant, Model) and entrant.is_stored,
        -(entrant.k or 0),
    )
