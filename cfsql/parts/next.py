"""What comes next: the items that people had soon after the user's latest ones."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar

from cfsql.engine import packing
from cfsql.engine.plan import Relation, step
from cfsql.parts.base import Ballot, Neighbourly, Reason, Voting, shares
from cfsql.parts.graph import Graph
from cfsql.parts.item import ItemCF
from cfsql.parts.kernel import Kernel, top
from cfsql.parts.tuning import Facts, Ladders

WINDOW = 10  # steps
VOTERS = 30  # of a history, the items that weigh most
_FEWEST_STEPS = 5  # of an average user, for `tune` to try it
_LARGEST_STEP = 1.5  # in events. Large baskets make it slow, and have no order within
_REASON = Reason("next", "often comes after {cause}", "history")


@dataclass(frozen=True)
class LogCounts(Kernel):
    """Gives the logarithm of each overlap in place of a similarity."""

    @cached_property
    def similarities(self) -> Relation:
        return self.settings.step("parts/next/log_counts", shared=self.overlaps)


@dataclass(frozen=True)
class Next(Neighbourly):
    name = "next"
    summary = "what people have soon after the user's latest items"
    fixed = ("similarity", "alpha", "beta", "gamma", "normalize", "max_degree", "power")
    start_weight = 1.0
    ladders: ClassVar[Ladders] = {
        "novelty": (0.0, 0.1, 0.25, 0.4, 0.6),
        "shrink": (0.0, 0.25, 1.0, 4.0),
        "recency": (0.5, 1.0, 1.5, 2.0, 3.0),
    }

    @classmethod
    def presets(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"k": 1000, "recency": 1.5, "novelty": 0.4}

    @classmethod
    def panel(cls, facts: Facts) -> list[dict[str, Any]]:
        is_sequence = _FEWEST_STEPS * facts.users <= facts.steps
        if not (facts.is_ordered and is_sequence and facts.events < _LARGEST_STEP * facts.steps):
            return []
        return [{} if facts.is_dense else {"k": 300, "shrink": 1.0, "novelty": 0.0}]

    def needs(self) -> Iterator[tuple[str, str]]:
        yield "times", self.name
        yield from super().needs()

    def kernel(self, graph: Graph) -> Kernel:
        counts = replace(self._itemcf, window=WINDOW, distance=1.0, backward=0.0).kernel(graph)
        inputs = {one.name: getattr(counts, one.name) for one in fields(counts)}
        return replace(LogCounts(**inputs), settings=self)

    def plain_kernel(self, graph: Graph) -> Kernel:
        return self._itemcf.kernel(graph)

    @property
    def _itemcf(self) -> ItemCF:
        return ItemCF(weight=self.weight, event_weights=self.event_weights, liked=self.liked)

    def scores(self, graph: Graph, votes: Relation) -> Relation:
        means = self.step("parts/kernel/scores", votes=votes, highest=graph.items.count())
        scores = step("parts/next/odds", scores=means)
        for factors in self.factors(graph).values():
            scores = step("parts/boosted", scores=scores, factors=factors)
        return scores

    def votings(self, ballot: Ballot) -> list[Voting]:
        recipients = ballot.recipients
        history = self.history(recipients).columns("user_no", "item_no", score="weight")
        heaviest = recipients.keep(shares(top(history, VOTERS)))
        neighbours = ballot.finder.of_items(self.kernel(ballot.graph), recipients)
        voters = heaviest.per().columns("user_no", weight="score", via="item_no")
        return [
            self.voting(ballot, _REASON, self.votes(voters, packing.staged(neighbours, voters)))
        ]
