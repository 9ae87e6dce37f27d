"""Buy it again: each of the user's items votes for itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cfsql.engine import packing
from cfsql.engine.plan import Text
from cfsql.options import option
from cfsql.parts.base import Ballot, Personal, Reason, Tables, Voting
from cfsql.parts.graph import Graph
from cfsql.parts.settings import LOG

_REASON = Reason("again", "you {verb} this {times}", "history")


@dataclass(frozen=True)
class Again(Personal):
    name = "again"
    summary = "the user's own items, once more"
    includes_seen = True

    loyalty: float = option(
        0.0,
        "R",
        "In again, a higher value favours items that people tend to buy repeatedly.",
        between=(0, 8),
        heading=LOG,
    )

    @classmethod
    def presets(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"weight": "count", "recency": 0.5}

    def factors(self, graph: Graph) -> Tables:
        if not self.loyalty:
            return super().factors(graph)
        loyalties = self.step("parts/loyalties", items=graph.items, log=graph.valued(self))
        return {"loyalties": loyalties.kept()} | super().factors(graph)

    def votings(self, ballot: Ballot) -> list[Voting]:
        history = self.history(ballot.recipients)
        votes = self.step("parts/own_votes", entries=history.per(), vote=Text("weight"))
        votes = votes.costing(packing.rows_each(history, "user_no", 1))
        return [self.voting(ballot, _REASON, votes)]
