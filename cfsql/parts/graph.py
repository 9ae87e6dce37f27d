"""The data that a model learns from: numbered, and as weighted ties of users to items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cfsql.engine.plan import Relation, Text, step, union
from cfsql.parts.catalogue import Catalogue
from cfsql.parts.log import Log, clock
from cfsql.parts.settings import Valuation


def numbers(named: Relation, id: str) -> Relation:
    return step("parts/data/numbers", named=named, id=Text(id), after=0).kept()


def links(history: Relation, source: str) -> Relation:
    """From items to users or, with "user" as the source, from users to items."""
    via = "user" if source == "item" else "item"
    return step(
        "parts/kernel/links", history=history, source=Text(f"{source}_no"), via=Text(f"{via}_no")
    )


@dataclass(frozen=True)
class People:
    """The events of some people: everyone in the data, visitors, or baskets."""

    log: Log
    users: Relation
    items: Relation

    @cached_property
    def pairs(self) -> Relation:
        """(user_no, item_no), of the pairs that vote."""
        return self._numbered(self.log.voting)

    @cached_property
    def barred(self) -> Relation:
        return self._numbered(self.log.barred)

    @cached_property
    def refused(self) -> Relation | None:
        return self.log.refused and self._numbered(self.log.refused)

    def _numbered(self, pairs: Relation) -> Relation:
        return step("parts/data/pairs", named=pairs, users=self.users, items=self.items).kept()

    def tables(self) -> dict[str, Relation]:
        """All that a list reads of its user's events under the default options."""
        refused = {"refused": self.refused} if self.refused else {}
        return {"pairs": self.pairs, "barred": self.barred, **refused}

    def valued(self, valuation: Valuation) -> Relation:
        """The events that are worth something."""
        return valuation.step(
            "parts/kernel/event_values",
            occasions=self.log.occasions,
            users=self.users,
            items=self.items,
            kinds=[kind for kind, _ in valuation.event_weights],
            kind_weights=[weight for _, weight in valuation.event_weights],
            # An event is worth the same whether its pair's events are then counted or not.
            weight="one" if valuation.weight == "count" else valuation.weight,
        ).kept()

    def verbs(self, liked: float | None, contents: Relation) -> Relation:
        """What each user did with each of their items. `contents` gives the scale of ratings."""
        scale = {name: contents[name] for name in ("lowest_rating", "highest_rating")}
        inputs = {"occasions": self.log.occasions, "users": self.users, "items": self.items}
        return step("parts/data/verbs", liked=liked, **inputs, **scale)

    def ties(self, valuation: Valuation, recency: float = 0.0) -> Relation:
        """Everyone's history."""
        if not (valuation.is_weighted or recency):
            return step("parts/kernel/plain_history", pairs=self.pairs)
        log = self.valued(valuation)
        return valuation.step("parts/kernel/history", log=log, recency=recency).ordered()

    def ties_by_item(self, valuation: Valuation) -> Relation:
        """The same, in order of item."""
        if valuation.is_weighted:
            return self.ties(valuation).ordered("item_no")
        return step("parts/kernel/plain_history", pairs=self.pairs.ordered("item_no"))


@dataclass(frozen=True)
class Graph(People):
    """Everyone in the data, and the items that a model can name."""

    catalogue: Catalogue | None = None
    whole_log: Log | None = None  # where the model learns from only a part of it

    @classmethod
    def of(
        cls, log: Log, catalogue: Catalogue | None = None, further: Sequence[Relation] = ()
    ) -> "Graph":
        """The items are those of the log, of the catalogue, and of the `further` pairs."""
        named = [log.pairs, *further]
        if catalogue:
            named.append(step("parts/data/catalogued", catalogue=catalogue.listed))
        return cls(log, numbers(log.pairs, "user_id"), numbers(union(named), "item_id"), catalogue)

    def learning_from(self, log: Log) -> "Graph":
        return replace(self, log=log, whole_log=self.log)

    @cached_property
    def everyone(self) -> People:
        """With all their events, which make their histories whatever the model learns from."""
        return People(self.whole_log, self.users, self.items) if self.whole_log else self

    def numbers(self, side: str) -> Relation:
        return self.users if side == "user" else self.items

    def baskets(self) -> People:
        log = self.log.by_basket()
        return People(log, numbers(log.pairs, "user_id"), self.items)

    def counts(self, side: str) -> Relation:
        """How many users each item has, or items each user, whatever they thought of them."""
        return step("parts/data/counts", links=links(self.everyone.ties(Valuation()), side)).kept()

    def popularity(self, valuation: Valuation) -> Relation:
        return step("parts/data/popularity", history=self.ties(valuation)).kept()

    def fans(self, valuation: Valuation) -> Relation:
        """Popularity where only its number of users is read, so that parts can share it."""
        is_counted = valuation.weight == "count"
        return self.popularity(replace(valuation, weight="one") if is_counted else valuation)

    def heat(self, valuation: Valuation, half_life: float) -> Relation:
        log = self.valued(valuation)
        return step(
            "parts/data/heat",
            log=log,
            clock=clock(log.columns("rated_at", person="user_no")),
            half_life=half_life,
            adds_up=valuation.weight in ("count", "quantity"),
        ).kept()
