"""The steps that turn scores into a list. Every rule has its one place in `Rulebook.lists`."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from cfsql.engine import packing
from cfsql.engine.plan import Relation, step
from cfsql.parts.kernel import top
from cfsql.parts.limits import Limits
from cfsql.parts.recipients import Recipients
from cfsql.ranking.likeness import Likeness

_POOL = 100  # of a list's best candidates, among which --variety chooses
_LIKE_PAIRS = 3_000  # that such a pool has, roughly


@dataclass(frozen=True)
class Variety:
    strength: float
    likeness: Likeness
    served: Relation
    viewed: Relation | None  # (user_no, item_no), which count as listed already

    def marked_down(self, lists: Relation, pins: int, n: int) -> Relation:
        lists, pool = lists.once(), _POOL + pins
        viewed = self.viewed.per() if self.viewed else lists.where("false")
        pooled = [lists.columns("item_no"), viewed.columns("item_no")]
        marks, traits = self.likeness.of(pooled)
        inputs = {"lists": lists, "viewed": viewed, "marks": marks, "traits": traits}
        scores = step("ranking/varied", variety=self.strength, pool=pool, n=min(n, pool), **inputs)
        return scores.costing(packing.rows_each(self.served, "number", _LIKE_PAIRS))


@dataclass(frozen=True)
class Pins:
    places: Relation  # (item_no, rank)
    offered: Relation  # (user_no, item_no, rank), without the items that a user has seen
    size: int
    new_items: Relation  # (number, id), of those that the model does not know


@dataclass(frozen=True)
class Rulebook:
    """The rules over numbered items."""

    limits: Limits = field(default_factory=Limits)
    variety: Variety | None = None
    pins: Pins | None = None
    beside_viewed: Callable[[Relation], Relation] | None = None  # the rules that say `this`

    @property
    def is_empty(self) -> bool:
        return not any((*vars(self.limits).values(), self.variety, self.pins, self.beside_viewed))

    def narrowed(self, chosen: Relation) -> "Rulebook":
        """For these items alone."""
        only = {**self.limits.only, "item": chosen}
        return replace(self, limits=replace(self.limits, only=only))

    def narrowed_to(self, recipients: Recipients) -> "Rulebook":
        """For these users alone."""
        served, pins = recipients.served, self.pins
        return replace(
            self,
            variety=self.variety and replace(self.variety, served=served),
            pins=pins and replace(pins, offered=pins.offered.among("user_no", served)),
        )

    def depth(self, n: int) -> int:
        """How many of the best permitted items a list of n is chosen from."""
        depth = max(n, _POOL) if self.variety else n
        return depth + self.pins.size if self.pins else depth

    def lists(self, scores: Relation, n: int) -> Relation:
        """(user_no, rank, item_no, score)."""
        scores = self.limits.boosted(scores)
        if self.beside_viewed:
            scores = self.beside_viewed(scores)
        pins = self.pins.size if self.pins else 0
        if self.pins:  # they go first for now, so that they count towards caps and variety
            offered = self.pins.offered.per()
            if self.beside_viewed:
                fitting = self.beside_viewed(offered.columns("user_no", "item_no", score="rank"))
                offered = offered.matching(fitting, user_no="user_no", item_no="item_no")
            scores = step("ranking/pins_first", scores=scores, pins=offered)
        lists = self._best(self.limits.permitted(scores), self.depth(n))
        if self.variety:
            lists = top(self.variety.marked_down(lists, pins, n + pins), n + pins)
        if self.pins:
            lists = step("ranking/pins_placed", lists=lists.once(), pins=self.pins.places, n=n)
        return lists

    def refilled(self, lists: Relation, spare: Relation, n: int) -> Relation:
        """Short lists, continued from the `spare` scores. Its own scores only give the order."""
        if self.variety:
            spare = replace(self, pins=None).lists(spare, self.spares(n))
        else:
            spare = self.limits.boosted(spare)
        in_order = replace(self, limits=replace(self.limits, boosts=None), variety=None)
        return in_order.lists(step("ranking/fillers", lists=lists, scores=spare), n)

    def spares(self, n: int) -> int:
        """How many spare items fill a list of n. A listed one may repeat one, or cap another."""
        return (3 * n if self.variety and self.limits.caps else n) + (
            self.pins.size if self.pins else 0
        )

    def _best(self, scores: Relation, n: int) -> Relation:
        if not (caps := self.limits.caps):
            return top(scores, n)
        several = caps.where("array_length(limits) > 1").count()
        scores = step("ranking/capped", scores=scores, caps=caps, n=n, several=several)
        return step("parts/kernel/lists", scores=scores, n=n)
