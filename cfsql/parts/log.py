"""Events by id, and what they amount to under sql/meanings.sql: votes, bars and hits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from cfsql.engine.base import Backend
from cfsql.engine.plan import Relation, step, union
from cfsql.meanings import UNNAMED

EVENT_COLUMNS = (
    "user_id",
    "item_id",
    "rating",
    "rated_at",
    "basket_id",
    "event",
    "quantity",
    "position",
)
# What the ledger adds to an event, with its value where the event is a choice without a kind.
EFFECTS = {
    "kind": f"'{UNNAMED}'",
    "meaning": "'choice'",
    "act": "'other'",
    "bars": "true",
    "is_hit": "true",
    "standing": "cast(1 as double)",
}
_DISPUTES = "meaning in ('undo', 'refusal')"


@dataclass(frozen=True)
class Meanings:
    """Which meanings occur in a log, so that a plan has only the steps that the log needs."""

    corrections: tuple[tuple[str, str], ...] = ()  # from --kinds
    has_sales: bool = False
    has_disputes: bool = False  # undos or refusals
    has_refusals: bool = False
    all_vote: bool = True
    all_bar: bool = True
    is_plain: bool = True  # whether no event has a kind, a quantity or a basket

    @classmethod
    def found(
        cls,
        backend: Backend,
        events: Relation,
        corrections: Mapping[str, str],
        has_sales: bool = False,
    ) -> "Meanings":
        """`has_sales` is for events that belong beside a log with sales, such as its test."""
        given = cls(tuple(sorted(corrections.items())), has_sales=True)
        sorts = backend.rows(given.of(step("parts/data/sorts", events=events)))
        if all((one["kind"], one["meaning"]) == (UNNAMED, "choice") for one in sorts):
            return replace(given, has_sales=has_sales)
        present = {one["meaning"] for one in sorts}
        has_sales = has_sales or "sale" in present
        return cls(
            given.corrections,
            has_sales,
            has_disputes=bool(present & {"undo", "refusal"}),
            has_refusals="refusal" in present,
            all_vote=all(one["units"] > 0 for one in sorts),
            all_bar=all(one["bars"] for one in sorts) if has_sales else "impression" not in present,
            is_plain=False,
        )

    def of(self, events: Relation) -> Relation:
        """The rows of sql/meanings.sql."""
        corrections = step(
            "parts/data/corrections",
            kinds=[kind for kind, _ in self.corrections],
            meanings=[meaning for _, meaning in self.corrections],
        )
        corrections = replace(corrections, origins=frozenset(["kinds"]))
        return step("meanings", events=events, corrections=corrections, has_sales=self.has_sales)

    def ledger(self, events: Relation) -> Relation:
        """The events with their EFFECTS."""
        if self.is_plain:
            return events.columns(*EVENT_COLUMNS, **EFFECTS)
        meant, columns = self.of(events.columns(*EVENT_COLUMNS)), [*EVENT_COLUMNS, *EFFECTS]
        if not self.has_disputes:
            return meant.columns(*columns[:-1], standing="units").kept()
        # Netting sorts a pair's events several times, so it is spared the pairs that need none.
        meant = meant.columns("*", owner="coalesce(user_id, basket_id, '')").once()
        disputes, pair = meant.where(_DISPUTES), {"owner": "owner", "item_id": "item_id"}
        netted = step("ledger", meanings=meant.matching(disputes, **pair)).columns(*columns)
        others = meant.lacking(disputes, **pair).columns(*columns[:-1], standing="units")
        return union([netted, others]).kept()


def id_pairs(entries: Relation) -> Relation:
    return step("parts/data/id_pairs", entries=entries)


@dataclass(frozen=True)
class Log:
    """`pairs` is who has had to do with what. Of a plain log, default options read no more.

    A pair may repeat, there and in the other relations of pairs.
    """

    pairs: Relation
    events: Relation
    meanings: Meanings = Meanings()
    settled: Relation | None = None  # the ledger, where it was cut from that of a larger log

    @classmethod
    def of(cls, events: Relation) -> "Log":
        """For events that are all choices, such as the items of a cart."""
        return cls(id_pairs(events), events)

    def with_events(self, events: Relation) -> "Log":
        """Some of this log's events, as if the others had never happened."""
        return Log(id_pairs(events), events, self.meanings)

    def beside(self, backend: Backend, events: Relation) -> "Log":
        """Events from a file that goes with this log. Without kinds, the file lists choices."""
        corrections, has_sales = dict(self.meanings.corrections), self.meanings.has_sales
        if UNNAMED in corrections and Meanings.found(backend, events, {}).is_plain:
            return Log.of(events)
        meanings = Meanings.found(backend, events, corrections, has_sales)
        return Log(id_pairs(events), events, meanings)

    def narrowed(self, choose: Callable[[Relation], Relation]) -> "Log":
        """The rows of the ledger that `choose` keeps. What the others undid stays undone."""
        rows = choose(self.ledger)
        return Log(id_pairs(rows), rows.columns(*EVENT_COLUMNS), self.meanings, rows)

    @cached_property
    def ledger(self) -> Relation:
        return self.settled or self.meanings.ledger(self.events)

    @cached_property
    def occasions(self) -> Relation:
        """The events that vote, with the lines of an order as one."""
        if self.meanings.has_sales and not self.meanings.is_plain:
            return step("parts/data/occasions", ledger=self.ledger)
        return self.ledger if self.meanings.all_vote else self.ledger.where("standing > 0")

    @property
    def voting(self) -> Relation:
        """The pairs that vote."""
        return self.pairs if self.meanings.all_vote else self._pairs("standing > 0")

    @property
    def barred(self) -> Relation:
        """The pairs that count as seen."""
        return self.pairs if self.meanings.all_bar else self._pairs("bars")

    @property
    def refused(self) -> Relation | None:
        """The pairs that are barred even where seen items are wanted."""
        return self._pairs("meaning = 'refusal'") if self.meanings.has_refusals else None

    @property
    def hits(self) -> Relation:
        """The pairs that a list is right to foresee."""
        is_simple = self.meanings.all_vote and self.meanings.all_bar
        return self.pairs if is_simple else self._pairs("standing > 0 and is_hit")

    def _pairs(self, condition: str) -> Relation:
        return id_pairs(self.ledger.where(condition))

    @property
    def contents(self) -> Relation:
        return step("parts/data/contents", events=self.events)

    @property
    def kinds(self) -> Relation:
        """(event, meaning), for each kind that votes."""
        return step("parts/data/kinds", ledger=self.ledger).kept()

    @property
    def period(self) -> Relation:
        return step("parts/data/time_range", events=self.events).kept()

    @property
    def clock(self) -> Relation:
        return clock(self.occasions.columns("rated_at", person="coalesce(user_id, basket_id)"))

    def by_basket(self) -> "Log":
        return self.narrowed(lambda ledger: step("parts/data/basket_events", ledger=ledger))

    def of_kind(self, kind: str) -> "Log":
        """`kind` may also be a meaning."""
        return self.narrowed(lambda rows: step("parts/data/events_of_kind", ledger=rows, kind=kind))


def clock(moments: Relation) -> Relation:
    """One row (present), from rows of (person, rated_at)."""
    period = step("parts/data/time_range", events=moments).kept()
    return step("parts/data/clock", moments=moments, period=period).kept()
