"""ItemCF: items that the same people have, or that are in the same baskets or close in time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from cfsql.engine import packing
from cfsql.engine.plan import Relation, Value, step
from cfsql.errors import DataError, UsageError
from cfsql.options import flag, option
from cfsql.parts.base import Ballot, Feature, Neighbourly, Part, Reason, Tables, Voting, shares
from cfsql.parts.factors import Taste
from cfsql.parts.graph import Graph, People, links
from cfsql.parts.kernel import Kernel, top
from cfsql.parts.log import Log
from cfsql.parts.ridge import RidgeKernel
from cfsql.parts.settings import LOG, SIMILAR
from cfsql.parts.tuning import Facts, Ladders

_HOP_LEADERS = 50
_ECHO_NEIGHBOURS = 100
_REGRESSION_ENTRIES = 350_000_000  # the most that `tune` affords: items times K squared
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
    start_weight = 1.0
    ladders: ClassVar[Ladders] = {
        "backward": (0.0, 0.1, 0.3, 0.6, 1.0),
        **Neighbourly.ladders,
        "alpha": (0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5),
        "window": (1, 3, 6, 12, 24, 48),
        "distance": (0.0, 0.5, 1.0, 1.5, 2.0),
        "ridge": (10.0, 30.0, 100.0, 300.0, 900.0, 2700.0),
    }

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
    towards: str | None = option(
        None,
        "KIND",
        "Count an item as a neighbour only by events of this kind, so that what was viewed leads "
        "to what was then bought.",
        needs="kinds",
        heading=LOG,
    )
    ridge: float | None = option(
        None,
        "L",
        "Weigh each item's K neighbours by a ridge regression with this penalty, so that "
        "neighbours which say the same count only once.",
        between=(1e-6, 1e12),
        heading=SIMILAR,
    )

    @classmethod
    def panel(cls, facts: Facts) -> list[dict[str, Any]]:
        if facts.is_ordered:
            usual = {"k": 200, "alpha": 0.75, "beta": 0.25, "gamma": 0.2, "power": 1.5}
            near = {"k": 100, "beta": 0.25, "window": 8, "distance": 1.0, "backward": 0.5}
            return [
                usual | {"recency": 0.3},
                near | {"recency": 1.0, "hop": 1.0},
                usual | {"recency": 2.0},
                near | {"k": 50, "window": 1, "backward": 0.0, "recency": 3.0},
            ]
        sharp = {"k": 400, "alpha": 0.75, "beta": 0.25, "gamma": 0.4, "power": 2.0, "novelty": -0.3}
        broad = {"k": 400, "beta": 0.1, "gamma": 0.4}
        timed = [{"k": 100, "beta": 0.25, "window": 8, "distance": 1.0}] if facts.days else []
        return [sharp, cls._regression(facts) or broad, *timed]

    @staticmethod
    def _regression(facts: Facts) -> dict[str, Any] | None:
        users, k = facts.pairs / facts.items, int((_REGRESSION_ENTRIES / facts.items) ** 0.5)
        if not facts.is_dense or k < 100:
            return None
        return {"k": min(k // 50 * 50, 300), "ridge": round(50 * users**0.5, -1)}

    @classmethod
    def features(cls, facts: Facts) -> list[Feature]:
        return Taste.suiting(facts) + ([] if facts.is_ordered else [Echo()])

    @property
    def count_votings(self) -> int:
        return 2 if self.hop else 1

    def check(self) -> None:
        super().check()
        if self.towards and self.window:
            raise UsageError("--towards counts over whole histories. Leave it or --window out.")
        for name in ("window", "power", "normalize", "towards") if self.ridge else ():
            if getattr(self, name) != getattr(ItemCF, name):
                raise UsageError(
                    f"--ridge learns the weights, so {flag(name)} has no part in them. "
                    "Leave one of them out."
                )

    def needs(self) -> Iterator[tuple[str, str]]:
        yield from super().needs()
        if self.via == "basket":
            yield "baskets", "--via basket"

    def further_items(self, log: Log) -> list[Relation]:
        return [log.by_basket().pairs] if self.via == "basket" else []

    def kernel(self, graph: Graph) -> Kernel:
        people = graph.baskets() if self.via == "basket" else graph
        kernel = self._kernel(graph, people)
        if not self.towards:
            return kernel
        chosen = people.log.of_kind(self.towards)
        reached = self._kernel(graph, People(chosen, people.users, people.items))
        return replace(kernel, met=reached.met, sized_by=reached.sized_by)

    def _kernel(self, graph: Graph, people: People) -> Kernel:
        by_item = links(people.ties_by_item(self), "item")
        if not self.window:
            met = packing.packed(links(people.ties(self), "item"), self.is_weighted)
            kernel = Kernel.of(self, ("item", self.via), graph.items, met, by_item)
            return RidgeKernel.on(kernel, self.ridge) if self.ridge else kernel
        steps = self.step("parts/step_links", log=people.valued(self)).kept()
        met = packing.packed(steps, self.is_weighted)
        kernel = Kernel.of(self, ("item", "step"), graph.items, met, by_item)
        reaching = self.step("parts/window_links", links=steps.ordered("source"), steps=self.window)
        return replace(kernel, asking=reaching, asks_with_weights=True)

    def further_costs(self, kernel: Kernel) -> dict[str, Value]:
        if isinstance(kernel, RidgeKernel):
            return {"regression entries, at most": kernel.most_entries}
        return {}

    def tables(self, ballot: Ballot) -> Tables:
        self._check_kind(ballot)
        return super().tables(ballot) | ({"kinds": ballot.graph.log.kinds} if self.towards else {})

    def _check_kind(self, ballot: Ballot) -> None:
        if self.towards:
            rows = ballot.finder.backend.rows(ballot.graph.log.kinds)
            if not any(self.towards.lower() in row.values() for row in rows):
                shown = ", ".join(sorted(row["event"] for row in rows)[:20])
                raise DataError(f"--towards: the data has no {self.towards!r}. It has {shown}.")

    def plain_kernel(self, graph: Graph) -> Kernel:
        return replace(self, window=None, ridge=None, towards=None).kernel(graph)

    def scores(self, graph: Graph, votes: Relation) -> Relation:
        scores = super().scores(graph, votes)
        # An item whose votes against outweigh those for it is no candidate.
        return scores.where("score > 0") if self.ridge else scores

    def votings(self, ballot: Ballot) -> list[Voting]:
        self._check_kind(ballot)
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
        votes = self._second_hop(ballot, leaders, k, size * k // 10)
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
            if ballot.recipients.size != "few":  # or every batch would cut all the lists again
                neighbours = neighbours.kept()
        voters = leaders.columns("user_no", weight="score", via="item_no")
        cost = packing.rows_each(ballot.recipients.served, "number", rows)
        return self.votes(voters.costing(cost), neighbours)


@dataclass(frozen=True)
class Echo(Feature):
    """What --damping divides by, through the neighbours of the ItemCF with the highest power."""

    name = "echo"
    meaning = "how much the item only resembles the user's other candidates"
    keys = ("user_no", "item_no")
    hops_again = True

    def check(self, parts: Sequence[Part]) -> None:
        if not any(isinstance(part, ItemCF) for part in parts):
            raise ValueError("the feature echo needs an item part")

    def tables(self, ballot: Ballot, parts: Sequence[Part]) -> Tables:
        return {}

    def values(self, ballot: Ballot, parts: Sequence[Part], candidates: Relation) -> Relation:
        part = max((one for one in parts if isinstance(one, ItemCF)), key=lambda one: one.power)
        echoes = part.echoes(ballot, candidates, _ECHO_NEIGHBOURS)
        return step("parts/features/echo", leaders=shares(candidates), echoes=shares(echoes))
