"""Buy it again: each item that the user has bought or chosen votes for itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from cfsql.engine import packing
from cfsql.engine.plan import Text
from cfsql.options import option
from cfsql.parts.base import Ballot, Feature, Personal, Reason, Tables, Voting
from cfsql.parts.features import Due, Loyalty
from cfsql.parts.graph import Graph
from cfsql.parts.settings import LOG
from cfsql.parts.tuning import Facts, Ladders

_REASON = Reason("again", "you {verb} this {times}", "history")


@dataclass(frozen=True)
class Again(Personal):
    name = "again"
    summary = "the user's own items, once more"
    includes_seen = True
    ladders: ClassVar[Ladders] = {**Personal.ladders, "loyalty": (0.0, 0.5, 1.0)}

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

    @classmethod
    def panel(cls, facts: Facts) -> list[dict[str, Any]]:
        fadings = (0.5, 0.0, 3.0) if facts.days else (0.0,)
        return [{"recency": fading} for fading in fadings if facts.include_seen]

    @classmethod
    def is_rival(cls, facts: Facts) -> bool:
        return facts.include_seen

    @classmethod
    def features(cls, facts: Facts) -> list[Feature]:
        return [Loyalty(), Due()] if facts.include_seen and facts.days else []

    def tables(self, ballot: Ballot) -> Tables:
        everyone = ballot.graph.everyone
        has_looks = not everyone.log.meanings.all_bar
        return super().tables(ballot) | ({"log": everyone.valued(self)} if has_looks else {})

    def factors(self, graph: Graph) -> Tables:
        if not self.loyalty:
            return super().factors(graph)
        loyalties = self.step("parts/loyalties", items=graph.items, log=graph.valued(self))
        return {"loyalties": loyalties.kept()} | super().factors(graph)

    def votings(self, ballot: Ballot) -> list[Voting]:
        history = ballot.recipients.history_of_hits(self, self.recency)
        votes = self.step("parts/own_votes", entries=history.per(), vote=Text("weight"))
        votes = votes.costing(packing.rows_each(history, "user_no", 1))
        return [self.voting(ballot, _REASON, votes)]
