"""UserCF: the items of the users who are most like this one."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from cfsql.engine import packing
from cfsql.engine.plan import Relation
from cfsql.options import option
from cfsql.parts.base import Ballot, Neighbourly, Reason, Tables, Voting
from cfsql.parts.graph import Graph, links
from cfsql.parts.kernel import Kernel
from cfsql.parts.recipients import Recipients
from cfsql.parts.settings import LOG
from cfsql.parts.tuning import Facts, Ladders

_REASON = Reason("user", "because user {cause}, who is like you, chose it", "user", is_evident=True)


@dataclass(frozen=True)
class UserCF(Neighbourly):
    name = "user"
    suffix = "cf"
    summary = "what similar users have"
    side = "user"
    is_exported = True
    shape_votes = ("power", "novelty", "vote_recency")
    start_weight = 1.0
    ladders: ClassVar[Ladders] = {"vote_recency": (0.0, 0.5, 2.0, 4.0, 8.0), **Neighbourly.ladders}

    vote_recency: float = option(
        0.0,
        "R",
        "In usercf, a higher value makes a neighbour's recent items count more.",
        between=(0, 16),
        needs="times",
        heading=LOG,
    )

    @classmethod
    def panel(cls, facts: Facts) -> list[dict[str, Any]]:
        usual = {"k": 200, "gamma": 0.2, "power": 1.5}
        if facts.is_ordered:
            return [usual | {"recency": 0.5, "vote_recency": fading} for fading in (0.25, 3.0)]
        return [usual | {"novelty": 0.1}, usual | {"k": 30}]

    def kernel(self, graph: Graph) -> Kernel:
        return self._for(self.plain_kernel(graph), Recipients.everyone(graph))

    def plain_kernel(self, graph: Graph) -> Kernel:
        met = packing.packed(links(graph.ties_by_item(self), "user"), self.is_weighted)
        return Kernel.of(self, ("user", "item"), graph.users, met, links(graph.ties(self), "user"))

    def tables(self, ballot: Ballot) -> Tables:
        return super().tables(ballot) | {"offers": self._offers(ballot.graph)}

    def votings(self, ballot: Ballot) -> list[Voting]:
        graph, recipients = ballot.graph, ballot.recipients
        theirs = self._for(self.plain_kernel(graph), recipients)
        nearest = ballot.finder.of_users(self.kernel(graph), theirs, recipients)
        peers = self.step("parts/kernel/peers", neighbours=packing.unpacked(nearest.per("via")))
        offers = self._offers(graph)
        votes = self.step(
            "parts/kernel/votes",
            packing.weighing(offers.arguments["has_weights"]),
            voters=packing.bounded(peers, "user_no", offers),
            packed=offers,
            power=1.0,  # peers.sql has applied it to the similarities
        )
        return [self.voting(ballot, _REASON, votes)]

    def _for(self, kernel: Kernel, recipients: Recipients) -> Kernel:
        """The asking side of a similarity has the user's history, which recency fades."""
        kernel = kernel.for_links(links(self.history(recipients), "user"))
        return replace(kernel, asks_with_weights=bool(self.recency))

    def _offers(self, graph: Graph) -> Relation:
        """Each user's items, packed."""
        has_weights = self.is_weighted or bool(self.vote_recency)
        return packing.packed(links(graph.ties(self, self.vote_recency), "item"), has_weights)
