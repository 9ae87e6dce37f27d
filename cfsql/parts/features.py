"""What the learned ranker may know of a candidate, beside the parts' scores.

A part offers these in its `features`. Each is about 0 to 10 in size, and most are logarithms.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from cfsql.engine.plan import Relation, column, step
from cfsql.errors import DataError
from cfsql.parts.base import Ballot, Feature, Part, Tables
from cfsql.parts.catalogue import required
from cfsql.parts.settings import Valuation

_PAIR = ("user_no", "item_no")


def counted_alike(parts: Sequence[Part]) -> Valuation:
    """Features count every event alike, but for those of items that the user disliked."""
    return Valuation(liked=parts[0].liked)


@dataclass(frozen=True)
class Popularity(Feature):
    name = "popularity"
    meaning = "how many users have the item"

    def tables(self, ballot: Ballot, parts: Sequence[Part]) -> Tables:
        popularity = ballot.graph.popularity(counted_alike(parts))
        return {"values": step("parts/features/popularity", popularity=popularity).kept()}


@dataclass(frozen=True)
class HistoryLength(Feature):
    name = "history_length"
    meaning = "how many items the user has"
    keys = ("user_no",)
    is_context = True

    def tables(self, ballot: Ballot, parts: Sequence[Part]) -> Tables:
        return {}

    def values(self, ballot: Ballot, parts: Sequence[Part], candidates: Relation) -> Relation:
        return step("parts/features/history_length", pairs=ballot.recipients.had.per())


@dataclass(frozen=True)
class Rise(Feature):
    name = "rise"
    meaning = "how the item has sold lately, at a half-life of {half_life:g} days"
    needs_times = True

    half_life: float

    def check(self, parts: Sequence[Part]) -> None:
        if not self.half_life > 0:
            raise ValueError("a half_life must be above 0")

    def tables(self, ballot: Ballot, parts: Sequence[Part]) -> Tables:
        graph, events = ballot.graph, counted_alike(parts)
        inputs = {
            "popularity": graph.popularity(events),
            "heat": graph.heat(events, self.half_life),
        }
        return {"values": step("parts/features/rise", **inputs).kept()}


@dataclass(frozen=True)
class Latest(Feature):
    name = "latest"
    meaning = "how often the item is the latest that someone has had"
    needs_times = True

    def tables(self, ballot: Ballot, parts: Sequence[Part]) -> Tables:
        log = ballot.graph.valued(counted_alike(parts))
        return {"values": step("parts/features/latest", log=log).kept()}


@dataclass(frozen=True)
class Loyalty(Feature):
    name = "loyalty"
    meaning = "how often people have the item again"

    def tables(self, ballot: Ballot, parts: Sequence[Part]) -> Tables:
        graph = ballot.graph
        log = graph.valued(counted_alike(parts))
        factors = step("parts/loyalties", items=graph.items, log=log, loyalty=1.0)
        return {"values": step("parts/features/logarithm", factors=factors).kept()}


@dataclass(frozen=True)
class Conversion(Feature):
    name = "conversion"
    meaning = "how many of those who look at the item buy it"

    def tables(self, ballot: Ballot, parts: Sequence[Part]) -> Tables:
        counts = step("parts/buyers", log=ballot.graph.valued(counted_alike(parts)))
        return {"values": step("parts/features/conversion", counts=counts).kept()}


@dataclass(frozen=True)
class Due(Feature):
    name = "due"
    meaning = "the time since the user last had the item, beside their usual interval"
    keys = _PAIR
    needs_times = True

    def tables(self, ballot: Ballot, parts: Sequence[Part]) -> Tables:
        return {"log": ballot.graph.valued(counted_alike(parts))}

    def values(self, ballot: Ballot, parts: Sequence[Part], candidates: Relation) -> Relation:
        return step("parts/features/due", log=ballot.recipients.log(counted_alike(parts)).per())


@dataclass(frozen=True)
class PriceGap(Feature):
    name = "price_gap"
    meaning = "how far the item's {price} is from the user's usual one"
    keys = _PAIR
    reads_catalogue = True

    price: str  # the catalogue's column

    def tables(self, ballot: Ballot, parts: Sequence[Part]) -> Tables:
        catalogue = required(ballot.graph.catalogue, "The ranker")
        if self.price not in catalogue.is_text:
            raise DataError(
                f"The ranker reads the catalogue's column {self.price!r}, which is gone. Load a "
                f"catalogue that has it, or run `cfsql tune` again. {catalogue.choices}"
            )
        inputs = {"catalogue": catalogue.rows(self.price), "items": ballot.graph.items}
        return {"prices": step("parts/features/prices", **inputs, price=column(self.price)).kept()}

    def values(self, ballot: Ballot, parts: Sequence[Part], candidates: Relation) -> Relation:
        inputs = {"candidates": candidates, "pairs": ballot.recipients.had.per()}
        return step("parts/features/price_gap", **inputs, **self.tables(ballot, parts))
