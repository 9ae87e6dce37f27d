"""One test, put to one model after another."""

from collections.abc import Callable
from dataclasses import dataclass, field

from cfsql.engine.plan import Relation, step, union
from cfsql.engine.reporter import counted
from cfsql.errors import DataError
from cfsql.ingest.options import Reading
from cfsql.parts.graph import Graph
from cfsql.parts.kernel import Finder
from cfsql.parts.recipients import Recipients, Size
from cfsql.parts.settings import Valuation
from cfsql.ranking.lists import Ranking
from cfsql.ranking.model import Model
from cfsql.ranking.rules import Rules
from cfsql.tasks.recommend import Recommender
from cfsql.tasks.splits import Cut
from cfsql.workspace.base import Data


@dataclass
class Examiner:
    """The models share what they can."""

    data: Data
    cut: Cut
    test: Relation  # (user_id, item_id)
    rules: Rules
    reading: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        self.finder = Finder(self.data.backend)

    def recommender(self, model: Model) -> Recommender:
        return Recommender(self.data, model, self.reading, self.cut.train, self.finder)

    def ranking(self, model: Model, test: Relation | None = None, size: Size = "most") -> Ranking:
        """For the users of the test, or of a part of it."""
        return self.ranking_by(self.recommender(model), test or self.test, size)

    def ranking_by(self, recommender: Recommender, asked: Relation, size: Size = "most") -> Ranking:
        histories = self.cut.histories
        if histories:
            recipients = Recipients.of_visitors(recommender.graph, asked, histories, size)
        else:
            recipients = Recipients.of_users(recommender.graph, asked, "user_id", size)
        return recommender.ranking(recipients, self.rules)

    def user_metrics(
        self, ranking: Ranking, lists: Relation, run: int, fold: int, **narrower: object
    ) -> Relation:
        """`narrower` is a smaller `n`, or a part of the `test`."""
        return step(
            "tasks/evaluate/user_metrics",
            lists=lists,
            served=ranking.recipients.served,
            seen=ranking.recipients.had,
            items=listable(ranking),
            run=run,
            fold=fold,
            **{"test": self.test, "n": self.rules.n} | narrower,
        ).kept()


def listable(ranking: Ranking) -> Relation:
    """The numbered items that its lists can hold. A pinned one need never have sold."""
    pins = ranking.rulebook.pins
    known = ranking.graph.items
    return union(one.columns("number", "id") for one in (known, pins.new_items)) if pins else known


def hits_to_find(
    data: Data, cut: Cut, judge: Valuation, include_seen: bool, note: Callable[[str], None]
) -> Relation:
    """The test pairs of a cut. `judge` says which of the held-out pairs count."""
    backend = data.backend
    test = everything = cut.test(judge)
    if not include_seen:
        test = everything.where("not is_repeat")
    size = backend.value(test.count())
    if not size:
        raise DataError(
            "There are no test pairs: all of them are in the ratings, or are no hits. Load "
            "only the training part, or pass --include-seen, or change the split."
        )
    if cut.cutoff:
        end = f" The test ends before {cut.until}." if cut.until else ""
        note(f"The cut-off is {cut.cutoff}: models learn from what came before it.{end}")
    if dropped := backend.value(everything.count()) - size:
        note(
            f"Dropped {counted(dropped, 'test pair')} found in the ratings too."
            if cut.train.pairs.recipe == data.log().pairs.recipe
            else f"Left out {counted(dropped, 'test pair')} that the user had before. "
            "--include-seen counts such repeats."
        )
    trained = backend.value(Graph.of(cut.train).pairs.count())
    note(f"{counted(trained, 'training pair')}, {counted(size, 'test pair')}.")
    return test
