"""Whom a model serves: users that it knows, or visitors who bring their own events."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from cfsql.engine import packing
from cfsql.engine.plan import Job, Relation, Text, step, union
from cfsql.parts.graph import Graph, People
from cfsql.parts.log import Log
from cfsql.parts.settings import Valuation

# few: so few that one query does it all. many: they need the neighbours of their own items.
# most: they need nearly all items' neighbours. all: everyone in the data.
Size = Literal["few", "many", "most", "all"]


@dataclass(frozen=True)
class Recipients:
    people: People  # whose events they have
    served: Relation  # (number, id)
    size: Size
    are_visitors: bool = False  # whether they bring events that the model has not learned from
    clicks: People | None = None  # what a known user has just looked at, after all else
    viewed: Relation | None = None  # (user_no, item_no): what is on the page or in the cart
    is_anonymous: bool = False  # whether the list is for no one in particular

    @classmethod
    def everyone(cls, graph: Graph) -> "Recipients":
        return cls(graph.everyone, graph.users, "all")

    @classmethod
    def of_users(cls, graph: Graph, asked: Relation, id: str, size: Size) -> "Recipients":
        """Those whose ids are in a column of `asked`. Strangers among them have no history."""
        known = {"known": graph.users, "last_known": graph.users.count()}
        served = step("parts/data/served", asked=asked, id=Text(id), **known)
        return cls(graph.everyone, _kept(served, size), size)

    @classmethod
    def of_known(cls, graph: Graph, asked: Relation, id: str, size: Size) -> "Recipients":
        """The same without strangers, in a shorter query."""
        return cls(graph.everyone, _kept(graph.users.among("id", asked, id), size), size)

    @classmethod
    def of_visitors(cls, graph: Graph, asked: Relation, log: Log, size: Size) -> "Recipients":
        """Those in the column user_id of `asked`, with the events that `log` has of them."""
        # They come after all known users, so that no one is taken for another.
        last = graph.users.count()
        served = _kept(
            step("parts/data/numbers", named=asked, id=Text("user_id"), after=last), size
        )
        return cls(People(log, served, graph.items), served, size, are_visitors=True)

    def after(self, clicks: Log) -> "Recipients":
        """The same users, once they have looked at these items."""
        people = People(clicks, self.served, self.people.items)
        return replace(self, are_visitors=True, clicks=people, viewed=people.pairs)

    def narrowed(self, served: Relation) -> "Recipients":
        """Some of them."""
        size: Size = "few" if self.size == "few" else "many"
        return replace(self, served=_kept(served, size), size=size)

    def keep(self, relation: Relation, job: Job | None = None) -> Relation:
        if job:  # even someone without a single vote may get a pinned item
            relation = relation.costing(packing.rows_each(self.served, "number", 1))
        return _kept(relation, self.size, job)

    def _theirs(self, everyones: Relation) -> Relation:
        if self.are_visitors and self.served is self.people.users:
            return self.keep(replace(everyones, kind="view"))
        return (
            everyones if self.size == "all" else self.keep(everyones.among("user_no", self.served))
        )

    @cached_property
    def had(self) -> Relation:
        """(user_no, item_no), of the items that vote for them."""
        return self._with_clicks(self.people.pairs)

    @cached_property
    def seen(self) -> Relation:
        """The items that are barred for them. In a log with sales, a look bars nothing."""
        return self._with_clicks(self.people.barred)

    def _with_clicks(self, everyones: Relation) -> Relation:
        theirs = self._theirs(everyones)
        if not self.clicks:
            return theirs
        new = self.clicks.pairs.lacking(theirs, user_no="user_no", item_no="item_no")
        return self.keep(union([theirs, new]))

    def hidden(self, include_seen: bool) -> Relation | None:
        """The items that their lists must not hold. Refused ones are never wanted."""
        if not include_seen:
            return self.seen
        return self.people.refused and self._theirs(self.people.refused)

    @property
    def with_history(self) -> Relation:
        """Those that a model serves. The others are left to the fallback."""
        if self.is_anonymous:
            return self.served
        known = {one.recipe: one for one in (self.had, self.seen)}
        return self.served.among("number", union(known.values()), "user_no")

    def log(self, valuation: Valuation) -> Relation:
        log = self._theirs(self.people.valued(valuation))
        if not self.clicks:
            return log
        newer, steps = self.clicks.valued(valuation), self.clicks.log.events.count()
        return self.keep(step("parts/data/continued_log", earlier=log, newer=newer, steps=steps))

    def history(self, valuation: Valuation, recency: float) -> Relation:
        if not (valuation.is_weighted or recency):
            return step("parts/kernel/plain_history", pairs=self.had)
        return self._ties(self.log(valuation), valuation, recency)

    def history_of_hits(self, valuation: Valuation, recency: float) -> Relation:
        """Their history without the looks of a log that has sales."""
        if self.people.log.meanings.all_bar:
            return self.history(valuation, recency)
        return self._ties(self.log(valuation).where("is_hit"), valuation, recency)

    def _ties(self, log: Relation, valuation: Valuation, recency: float) -> Relation:
        return self.keep(valuation.step("parts/kernel/history", log=log, recency=recency))


def _kept(relation: Relation, size: Size, job: Job | None = None) -> Relation:
    return relation.once() if size == "few" else relation.kept(job)
