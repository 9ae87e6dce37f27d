"""In a log with sales, each item that the user has only looked at votes for itself."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from cfsql.engine import packing
from cfsql.engine.plan import Text, step
from cfsql.parts.base import Ballot, Feature, Personal, Reason, Tables, Voting
from cfsql.parts.features import Conversion
from cfsql.parts.graph import Graph
from cfsql.parts.tuning import Facts

_REASON = Reason("looked", "you {verb} this {times}", "history")


@dataclass(frozen=True)
class Looked(Personal):
    name = "looked"
    summary = "what the user has looked at, in a log with sales"
    start_weight = 1.0

    @classmethod
    def presets(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"weight": "count", "recency": 0.5, "novelty": -0.4}

    @classmethod
    def panel(cls, facts: Facts) -> list[dict[str, Any]]:
        # A random split hides whole pairs, so no hidden sale has a look left.
        return [{"recency": 0.5}] if facts.has_looks and facts.is_ordered else []

    @classmethod
    def features(cls, facts: Facts) -> list[Feature]:
        return [Conversion()] if facts.has_looks else []

    def needs(self) -> Iterator[tuple[str, str]]:
        yield "kinds", self.name
        yield from super().needs()

    def tables(self, ballot: Ballot) -> Tables:
        return super().tables(ballot) | {"log": ballot.graph.everyone.valued(self)}

    def factors(self, graph: Graph) -> Tables:
        """Here an item is as popular as its buyers make it."""
        if not self.novelty:
            return {}
        buyers = step("parts/buyers", log=graph.valued(self)).columns("item_no", users="buyers + 1")
        novelties = self.step("parts/novelties", items=graph.items, popularity=buyers)
        return {"novelties": novelties.kept()}

    def votings(self, ballot: Ballot) -> list[Voting]:
        looks = ballot.recipients.log(self).where("not is_hit and item_no is not null")
        history = ballot.recipients.keep(self.step("parts/kernel/history", log=looks))
        votes = self.step("parts/own_votes", entries=history.per(), vote=Text("weight"))
        votes = votes.costing(packing.rows_each(history, "user_no", 1))
        return [self.voting(ballot, _REASON, votes)]
