"""Why a product is not in a list, in plain sentences.

A bar keeps it out whatever its score, and all bars are named, since each must go. Without a bar,
the answer is how the product stands among the others.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from cfsql.serving import lists, values
from cfsql.serving.console.queries import query
from cfsql.serving.console.view import View
from cfsql.serving.pages import Listed
from cfsql.serving.target import Row

_BARS = {
    "refused": "This customer has refused it, so no list offers it to them.",
    "had": "This customer has {}, and this placement offers only what is new to them.",
    "never bought": "This customer has not bought it, and this list has only past purchases.",
    "sold out": "It is sold out: the site has marked it as not available.",
    "not in the catalogue": "It is not in the catalogue, and lists hold only what is.",
    "rule": "The rule “{}” leaves it out.",
    "excluded pair": "The rule “exclude-pairs” keeps it from this customer.",
    "filter": "It does not meet the filter on {}.",
}
# By the meanings of their events, of which the first that they have is told.
_HAD = {
    "sale": "already bought it",
    "choice": "already chosen it",
    "look": "already looked at it",
    "undo": "had it and given it back",
}


@dataclass(frozen=True)
class Cause:
    cause: str
    sentence: str
    rank: int | None = None  # the place that the sentence names


class _Facts(NamedTuple):
    """The row of case.sql."""

    placement_no: int
    include_seen: bool
    is_bought_only: bool
    user_no: int | None
    item_no: int | None
    stored_rank: int | None
    plain_rank: int | None
    has_variety: bool
    has_caps: bool
    has_list: bool


def why_not(view: View, item: object, n: int = 10) -> list[Cause]:
    """Why the first `n` of the view's list lack the item, or the one cause `shown`."""
    item_id, given = values.text("item", item), view.treatment
    if shown := _entry(view.listed(n), item_id):
        reason = f": {shown['reason']}" if shown["reason"] else ""
        return [
            Cause("shown", f"It is here, in {_nth(shown['rank'])} place{reason}.", shown["rank"])
        ]
    [row] = given.target.rows(
        query(given.target, "case"),
        placement=lists.placement_name(given.target, given.placement),
        user_id=view.user_id,
        item_id=item_id,
    )
    case = _Case(view, item_id, n, _Facts(*row))
    if case.facts.item_no is None:
        said = "No product with this id is published. It may be new, or among the not_products."
        return [Cause("unknown", said)]
    return list(case.bars()) or list(case.on_a_page() if view.product else case.in_a_list())


@dataclass(frozen=True)
class _Case:
    view: View
    item_id: str
    n: int
    facts: _Facts

    def _rows(self, name: str, **more: Any) -> list[Row]:
        target = self.view.treatment.target
        numbers = {"placement_no": self.facts.placement_no, "item_no": self.facts.item_no}
        return target.rows(query(target, name), **numbers, **more)

    def bars(self) -> Iterator[Cause]:
        view, facts = self.view, self.facts
        if self.item_id == view.product:
            yield Cause("own page", "This is its own page.")
        if not (view.product or facts.include_seen) and self.item_id in view.visit:
            yield Cause("in the visit", "It is in this visit already.")
        if self.item_id in view.treatment.resting:
            yield Cause("resting", "It is resting: this customer was shown it often, to no effect.")
        rows = self._rows(
            "bars",
            user_id=view.user_id,
            user_no=facts.user_no,
            item_id=self.item_id,
            include_seen=facts.include_seen,
            is_bought_only=facts.is_bought_only and not view.product,
            filter=[f"{name}={one}" for name, wanted in view.filter.items() for one in wanted],
        )
        if had := next((words for meaning, words in _HAD.items() if ("had", meaning) in rows), ""):
            yield Cause("had", _BARS["had"].format(had))
        for cause, detail in (row for row in rows if row[0] != "had"):
            if cause == "never bought" and view.user_id is None:
                yield Cause(cause, "This placement offers only past purchases. Choose a customer.")
            else:
                yield Cause(cause, _BARS[cause].format(detail.removeprefix("--")))

    def on_a_page(self) -> Iterator[Cause]:
        if entry := _entry(self.view.listed(values.MAX_N), self.item_id):
            yield self._ranked(entry["rank"])
        else:
            said = f"It is not among the products that are closest to this one{self._after_rules}."
            yield Cause("no link", said)

    def in_a_list(self) -> Iterator[Cause]:
        facts, whole = self.facts, self.view.listed(values.MAX_N)
        entry = _entry(whole, self.item_id)
        caps = [] if entry else list(self._full_caps(whole))
        yield from caps
        plain = facts.plain_rank if self.view.treatment.personal else None
        was_on_top = plain and plain <= self.n and plain < (facts.stored_rank or 0)
        if entry and was_on_top and facts.has_variety:
            said = f"It comes {_nth(entry['rank'])}: variety puts it behind products much like it."
            yield Cause("variety", said, entry["rank"])
        if plain and (caps or (was_on_top and facts.has_variety)):
            said = (
                f"Without {self._mixing_rules}, last night's list would have had it {_nth(plain)}."
            )
            yield Cause("without rules", said, plain)
        elif caps:
            uncapped = self.view.listed(values.MAX_N, capped=False)
            yield self._placed(uncapped, "Without the caps, it would come")
        else:
            yield self._placed(whole, "It comes")

    def _full_caps(self, whole: list[Listed]) -> Iterator[Cause]:
        rows = self._rows("full_caps", listed=[one["item_id"] for one in whole])
        for (attribute, cap), holders in groupby(rows, lambda row: row[:2]):
            titles = ", ".join(f"“{title}”" for _, _, title in holders)
            said = f"A cap allows {cap} with “{attribute}”, and that is used up by {titles}."
            yield Cause("cap", said)

    def _placed(self, whole: list[Listed], it_comes: str) -> Cause:
        """An item without a score is a filler: it has its place from the best-sellers."""
        entry = _entry(whole, self.item_id)
        if entry and (entry["score"] or entry["reason"] == "pinned"):
            return self._ranked(entry["rank"], it_comes)
        if not entry and self.facts.is_bought_only:
            return Cause("far down", "It is not among the purchases that are kept for this list.")
        rank = entry["rank"] if entry else None
        place = f"{it_comes} {_nth(rank) if rank else f'after the first {values.MAX_N:,}'}"
        if not any(one["score"] for one in whole):
            cause = "ranked" if entry else "far down"
            return Cause(cause, f"This list goes by what sells. {place}.", rank)
        if not entry and whole[-1]["score"]:
            return Cause("far down", f"{place}.")
        source = "this customer's history" if self.facts.has_list else "this visit"
        said = f"Nothing in {source} links to it strongly enough{self._after_rules}."
        return Cause("no link", f"{said} {place}, as a filler.", rank)

    def _ranked(self, rank: int, it_comes: str = "It comes") -> Cause:
        return Cause("ranked", f"{it_comes} {_nth(rank)}, and a page has {self.n}.", rank)

    @property
    def _mixing_rules(self) -> str:
        rules = {"the caps": self.facts.has_caps, "variety": self.facts.has_variety}
        return " and ".join(name for name, is_given in rules.items() if is_given)

    @property
    def _after_rules(self) -> str:
        """A product's neighbours and votes are stored after these rules, with no trace of them."""
        is_by_products = self.view.product or self.view.visit or not self.facts.has_list
        return f", after {self._mixing_rules}" if is_by_products and self._mixing_rules else ""


def _entry(listed: list[Listed], item_id: str) -> Listed | None:
    return next((one for one in listed if one["item_id"] == item_id), None)


def _nth(number: int) -> str:
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10)
    return f"{number:,}{ending or 'th'}"
