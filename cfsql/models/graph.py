"""The data that a model learns from: numbered, and as weighted ties of users to items."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from cfsql.engine.plan import Batches, Relation, Text, batch, column, count, given, step, union
from cfsql.errors import DataError
from cfsql.models.settings import Model, Part


@dataclass(frozen=True)
class Log:
    """Events by id. `pairs` is who has what: all that the default options read."""

    pairs: Relation
    events: Relation

    @classmethod
    def of(cls, events: Relation) -> "Log":
        return cls(step("runtime/id_pairs", entries=events), events)

    @property
    def contents(self) -> Relation:
        return step("runtime/contents", events=self.events)

    def by_basket(self) -> "Log":
        return Log.of(step("extras/basket_events", events=self.events))


@dataclass(frozen=True)
class Catalogue:
    table: str
    is_text: Mapping[str, bool]  # for each column but item_id; titles do not count as text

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
                "extras/cell_values",
                catalogue=self.rows(name),
                cell=column(name),
                name=name,
                cap=cap,
            )
            for name, cap in found.items()
        )
        return step("extras/attributes", cell_values=cells, items=items)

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
    return step("runtime/numbers", named=named, id=Text(id)).kept()


def ordered(entries: Relation, key: str = "user_no") -> Relation:
    return step("runtime/ordered", entries=entries, key=Text(key)).kept()


def links(history: Relation, source: str) -> Relation:
    """From items to users or, with "user" as the source, from users to items."""
    via = "user" if source == "item" else "item"
    return step(
        "algorithm/links", history=history, source=Text(f"{source}_no"), via=Text(f"{via}_no")
    )


def packed(links: Relation, has_weights: bool) -> Relation:
    """A row for each via. Lists cannot spill to disk, so they are made in batches."""
    # A link in a list is a sixth of the work of a pair to count.
    costs = step("runtime/flat_costs", entries=links, owner=Text("via"), cost=1 / 6)
    rows = step("runtime/packed_links", links=batch(links, "via"), has_weights=has_weights)
    return rows.kept(Batches("Indexing", costs, count(links)))


@dataclass(frozen=True)
class People:
    """The events of some people: everyone in the data, visitors, or baskets."""

    log: Log
    users: Relation
    items: Relation

    @cached_property
    def pairs(self) -> Relation:
        return step(
            "runtime/pairs", named=self.log.pairs, users=self.users, items=self.items
        ).kept()

    def valued(self, part: Part) -> Relation:
        """The events that are worth something to this part."""
        events = step(
            "runtime/numbered_events", events=self.log.events, users=self.users, items=self.items
        )
        kinds = step(
            "extras/kind_weights",
            kinds=[kind for kind, _ in part.event_weights],
            weights=[weight for _, weight in part.event_weights],
        )
        # An event is worth the same whether its pair's events are then counted or not.
        weight = "one" if part.weight == "count" else part.weight
        return step(
            "algorithm/event_values",
            events=events,
            kind_weights=kinds,
            weight=weight,
            liked=part.liked,
        ).kept()

    def ties(self, part: Part, recency: float = 0.0) -> Relation:
        """Everyone's history."""
        if not (part.is_weighted or recency):
            return step("algorithm/plain_history", pairs=self.pairs)
        log = self.valued(part)
        return ordered(step("algorithm/history", log=log, weight=part.weight, recency=recency))

    def ties_by_item(self, part: Part) -> Relation:
        """The same, in order of item."""
        if part.is_weighted:
            return ordered(self.ties(part), "item_no")
        return step("algorithm/plain_history", pairs=ordered(self.pairs, "item_no"))


@dataclass(frozen=True)
class Graph(People):
    """Everyone in the data, and the items that a model can name."""

    catalogue: Catalogue | None = None

    @classmethod
    def of(cls, log: Log, catalogue: Catalogue | None, model: Model | None = None) -> "Graph":
        parts = model.parts if model else {}
        named = [log.pairs]
        if any(part.via == "basket" for part in parts.values()):
            named.append(log.by_basket().pairs)
        if "content" in parts:
            listed = required(catalogue, "content").rows("item_id")
            named.append(step("extras/catalogued", catalogue=listed))
        return cls(log, numbers(log.pairs, "user_id"), numbers(union(named), "item_id"), catalogue)

    def numbers(self, side: str) -> Relation:
        return self.users if side == "user" else self.items

    def baskets(self) -> People:
        log = self.log.by_basket()
        return People(log, numbers(log.pairs, "user_id"), self.items)

    def counts(self, side: str) -> Relation:
        """How many users each item has, or items each user, whatever they thought of them."""
        return step("extras/counts", links=links(self.ties(Part()), side)).kept()

    def popularity(self, part: Part) -> Relation:
        return step("extras/popularity", history=self.ties(part)).kept()

    def fans(self, part: Part) -> Relation:
        """Popularity where only its number of users is read, so that parts can share it."""
        return self.popularity(replace(part, weight="one") if part.weight == "count" else part)

    def heat(self, part: Part, half_life: float) -> Relation:
        return step("extras/heat", log=self.valued(part), half_life=half_life).kept()

    def attributes(self, part: Part) -> Relation:
        catalogue = required(self.catalogue, "content")
        usual = catalogue.attribute_columns
        if not (part.attributes or usual):
            raise DataError(
                "content needs columns to compare items by, and the catalogue has no text beside "
                f"the titles. Name some with --attributes. {catalogue.choices}"
            )
        wanted = dict.fromkeys(part.attributes or usual)
        return catalogue.attributes(self.items, wanted, "--attributes").kept()

    def attribute_links(self, part: Part) -> Relation:
        catalogued = count(required(self.catalogue, "content").rows("item_id"))
        attributes = self.attributes(part)
        return step("extras/attribute_links", attributes=attributes, catalogued=catalogued).kept()
