"""The data that a model learns from: numbered, and as weighted ties of users to items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cfsql.engine.plan import Relation, Text, column, given, step, union
from cfsql.errors import DataError
from cfsql.parts.settings import Valuation


@dataclass(frozen=True)
class Log:
    """Events by id. `pairs` is who has what: all that the default options read."""

    pairs: Relation
    events: Relation

    @classmethod
    def of(cls, events: Relation) -> "Log":
        return cls(step("parts/data/id_pairs", entries=events), events)

    @property
    def contents(self) -> Relation:
        return step("parts/data/contents", events=self.events)

    @property
    def kinds(self) -> Relation:
        return step("parts/data/kinds", events=self.events).kept()

    def by_basket(self) -> "Log":
        return Log.of(step("parts/data/basket_events", events=self.events))


@dataclass(frozen=True)
class Catalogue:
    table: str
    is_text: Mapping[str, bool]  # for each column but item_id; titles do not count as text
    lists: frozenset[str] = frozenset()  # the columns whose cells are lists

    def rows(self, name: str | None = None) -> Relation:
        """With a column's name, what is made of it goes stale only when that column does."""
        return given(self.table, f"catalogue.{name}" if name else "catalogue")

    def attributes(self, items: Relation, caps: Mapping[str, int | None], option: str) -> Relation:
        by_name = {name.casefold(): name for name in self.is_text}
        found = {}
        for name, cap in caps.items():
            if name.casefold() not in by_name:
                raise DataError(f"{option}: the catalogue has no column {name!r}. {self.choices}")
            found[by_name[name.casefold()]] = cap
        cells = union(
            step(
                "parts/data/cell_values",
                catalogue=self.rows(name),
                cell=Text(self._as_text(name)),
                name=name,
                cap=cap,
            )
            for name, cap in found.items()
        )
        return step("parts/data/attributes", cell_values=cells, items=items)

    def _as_text(self, name: str) -> str:
        cell = column(name).sql
        return f"array_to_string({cell}, '|')" if name in self.lists else cell

    @property
    def attribute_columns(self) -> list[str]:
        """Those that `content` compares unless it is told of others."""
        return [name for name, text in self.is_text.items() if text]

    @property
    def choices(self) -> str:
        return f"Its columns are {', '.join(['item_id', *self.is_text])}."


def required(catalogue: Catalogue | None, by: str) -> Catalogue:
    if catalogue is None:
        raise DataError(f"{by} needs a catalogue. Run `cfsql load --catalogue FILE` first.")
    return catalogue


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
        return step(
            "parts/data/pairs", named=self.log.pairs, users=self.users, items=self.items
        ).kept()

    def valued(self, valuation: Valuation) -> Relation:
        """The events that are worth something."""
        return valuation.step(
            "parts/kernel/event_values",
            events=self.log.events,
            users=self.users,
            items=self.items,
            kinds=[kind for kind, _ in valuation.event_weights],
            kind_weights=[weight for _, weight in valuation.event_weights],
            # An event is worth the same whether its pair's events are then counted or not.
            weight="one" if valuation.weight == "count" else valuation.weight,
        ).kept()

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

    @classmethod
    def of(
        cls, log: Log, catalogue: Catalogue | None = None, further: Sequence[Relation] = ()
    ) -> "Graph":
        """The items are those of the log, of the catalogue, and of the `further` pairs."""
        named = [log.pairs, *further]
        if catalogue:
            named.append(step("parts/data/catalogued", catalogue=catalogue.rows("item_id")))
        return cls(log, numbers(log.pairs, "user_id"), numbers(union(named), "item_id"), catalogue)

    def numbers(self, side: str) -> Relation:
        return self.users if side == "user" else self.items

    def baskets(self) -> People:
        log = self.log.by_basket()
        return People(log, numbers(log.pairs, "user_id"), self.items)

    def counts(self, side: str) -> Relation:
        """How many users each item has, or items each user, whatever they thought of them."""
        return step("parts/data/counts", links=links(self.ties(Valuation()), side)).kept()

    def popularity(self, valuation: Valuation) -> Relation:
        return step("parts/data/popularity", history=self.ties(valuation)).kept()

    def fans(self, valuation: Valuation) -> Relation:
        """Popularity where only its number of users is read, so that parts can share it."""
        is_counted = valuation.weight == "count"
        return self.popularity(replace(valuation, weight="one") if is_counted else valuation)

    def heat(self, valuation: Valuation, half_life: float) -> Relation:
        return step("parts/data/heat", log=self.valued(valuation), half_life=half_life).kept()
