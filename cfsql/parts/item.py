"""ItemCF: items that the same people have, or that are in the same baskets or close in time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from cfsql.engine import packing
from cfsql.engine.plan import Relation
from cfsql.options import option
from cfsql.parts.base import Ballot, Neighbourly, Reason, Voting
from cfsql.parts.graph import Graph, Log, links
from cfsql.parts.kernel import Kernel, top
from cfsql.parts.settings import LOG, SIMILAR

_HOP_LEADERS = 50
_DIRECT = Reason("item", "because you {verb} {cause}", "history", is_evident=True)
_HOP = Reason("hop", "goes with {cause}, which suits you", "item")


@dataclass(frozen=True)
class ItemCF(Neighbourly):
    name = "item"
    suffix = "cf"
    summary = "items that go with the user's own"
    has_own_flag = False
    is_exported = True
    shape_votes = (*Neighbourly.shape_votes, "hop")

    via: str = option(
        "user",
        "NAME",
        "Count items as occurring together for one user, or only in one basket.",
        choices=("user", "basket"),
        heading=SIMILAR,
    )
    window: int | None = option(
        None,
        "W",
        "Count two items as occurring together only within W orders or clicks of each other.",
        between=(1, 1000),
        needs="times",
        heading=LOG,
    )
    distance: float = option(
        0.0,
        "D",
        "Within the window, a higher value makes nearer items count more.",
        between=(0, 8),
        only_with="window",
        heading=LOG,
    )
    backward: float = option(
        1.0,
        "B",
        "Within the window, the weight of a neighbour that came earlier; 0 only looks ahead.",
        between=(0, 100),
        only_with="window",
        heading=LOG,
    )
    hop: float = option(
        0.0,
        "X",
        "Also recommend the neighbours of the user's best candidates, with this weight.",
        between=(0, 100),
    )

    def needs(self) -> Iterator[tuple[str, str]]:
        yield from super().needs()
        if self.via == "basket":
            yield "baskets", "--via basket"

    def further_items(self, log: Log) -> list[Relation]:
        return [log.by_basket().pairs] if self.via == "basket" else []

    def kernel(self, graph: Graph) -> Kernel:
        people = graph.baskets() if self.via == "basket" else graph
        by_item = links(people.ties_by_item(self), "item")
        if not self.window:
            met = packing.packed(links(people.ties(self), "item"), self.is_weighted)
            return Kernel.of(self, ("item", self.via), graph.items, met, by_item)
        steps = self.step("parts/step_links", log=people.valued(self)).kept()
        met = packing.packed(steps, self.is_weighted)
        kernel = Kernel.of(self, ("item", "step"), graph.items, met, by_item)
        reaching = self.step("parts/window_links", links=steps.ordered("source"))
        return replace(kernel, asking=reaching, asks_with_weights=True)

    def plain_kernel(self, graph: Graph) -> Kernel:
        return replace(self, window=None).kernel(graph)

    def votings(self, ballot: Ballot) -> list[Voting]:
        direct = self.voting(ballot, _DIRECT, self.history_votes(ballot, self._neighbours(ballot)))
        if not self.hop:
            return [direct]
        leaders = top(direct.scores.once(), _HOP_LEADERS).once()
        votes = self._second_hop(ballot, leaders, self.k, _HOP_LEADERS * self.k)
        return [
            replace(direct, share=1 / (1 + self.hop)),
            replace(self.voting(ballot, _HOP, votes), share=self.hop / (1 + self.hop)),
        ]

    def echoes(self, ballot: Ballot, leaders: Relation, size: int) -> Relation:
        """The scores that each user's `size` best candidates give one another."""
        k = min(self.k, size)
        # Only the few votes that land on a leader are kept.
        votes = self._second_hop(ballot, leaders, k, size * k // 4)
        among_leaders = votes.matching(leaders, user_no="user_no", item_no="item_no")
        return self.scores(ballot.graph, among_leaders)

    def _neighbours(self, ballot: Ballot) -> Relation:
        kernel, recipients = self.kernel(ballot.graph), ballot.recipients
        # The best candidates of many users may be any items.
        if (self.hop or ballot.hops_again) and recipients.size != "few":
            return ballot.finder.of_all(kernel)
        return ballot.finder.of_items(kernel, recipients)

    def _second_hop(self, ballot: Ballot, leaders: Relation, k: int, rows: int) -> Relation:
        """The votes of the leaders for their own k nearest, which make so many rows a user."""
        if ballot.recipients.size == "few":
            neighbours = ballot.finder.of_chosen(self.kernel(ballot.graph), leaders)
        else:
            neighbours = self._neighbours(ballot)
        if k < self.k:
            neighbours = packing.nearest(neighbours, k)
        voters = leaders.columns("user_no", weight="score", via="item_no")
        cost = packing.rows_each(ballot.recipients.served, "number", rows)
        return self.votes(voters.costing(cost), neighbours)
