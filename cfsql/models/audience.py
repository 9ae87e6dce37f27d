"""Whom a model serves: users that it knows, or visitors who bring their own events."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from cfsql.engine.plan import Batches, Relation, Text, among, count, step
from cfsql.models.graph import Graph, Log, People
from cfsql.models.settings import Part

# few: one query does it all. many: in batches, with the neighbours that they need.
# most: in batches, with all items' neighbours. all: everyone in the data.
Size = Literal["few", "many", "most", "all"]


@dataclass(frozen=True)
class Audience:
    people: People  # whose events they have
    served: Relation  # (number, id)
    size: Size
    are_visitors: bool = False

    @classmethod
    def everyone(cls, graph: Graph) -> "Audience":
        return cls(graph, graph.users, "all")

    @classmethod
    def of_users(cls, graph: Graph, asked: Relation, id: str, size: Size) -> "Audience":
        """Those whose ids are in a column of `asked`. Strangers among them have no history."""
        known = {"known": graph.users, "last_known": count(graph.users)}
        served = step("runtime/served", asked=asked, id=Text(id), **known)
        return cls(graph, _kept(served, size), size)

    @classmethod
    def of_known(cls, graph: Graph, asked: Relation, id: str, size: Size) -> "Audience":
        """The same without strangers, in a shorter query."""
        return cls(graph, _kept(among(graph.users, "id", asked, id), size), size)

    @classmethod
    def of_visitors(cls, graph: Graph, asked: Relation, log: Log, size: Size) -> "Audience":
        """Those in the column user_id of `asked`, with the events that `log` has of them."""
        numbers = step("runtime/numbers", named=asked, id=Text("user_id"))
        served = _kept(
            step("runtime/visitors", numbers=numbers, last_known=count(graph.users)), size
        )
        return cls(People(log, served, graph.items), served, size, are_visitors=True)

    def narrowed(self, served: Relation) -> "Audience":
        """Some of them."""
        size: Size = "few" if self.size == "few" else "many"
        return replace(self, served=_kept(served, size), size=size)

    def keep(self, relation: Relation, batches: Batches | None = None) -> Relation:
        return _kept(relation, self.size, batches)

    def _theirs(self, everyones: Relation) -> Relation:
        if self.are_visitors and self.served is self.people.users:
            return self.keep(replace(everyones, kind="view"))
        return (
            everyones if self.size == "all" else self.keep(among(everyones, "user_no", self.served))
        )

    @cached_property
    def seen(self) -> Relation:
        return self._theirs(self.people.pairs)

    def log(self, part: Part) -> Relation:
        return self._theirs(self.people.valued(part))

    def history(self, part: Part) -> Relation:
        if not (part.is_weighted or part.recency):
            return step("algorithm/plain_history", pairs=self.seen)
        return self.keep(step("algorithm/history", **vars(part), log=self.log(part)))


def _kept(relation: Relation, size: Size, batches: Batches | None = None) -> Relation:
    return relation.once() if size == "few" else relation.kept(batches)
