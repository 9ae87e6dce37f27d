"""Parts that rank the items alike for everyone: best-sellers, recent ones, and a shuffle."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from cfsql.engine import packing
from cfsql.engine.plan import Relation, Text, step, union
from cfsql.parts.base import Ballot, Feature, Part, Reason, Tables, Voting, item_details
from cfsql.parts.features import HistoryLength, Latest, Popularity, Rise
from cfsql.parts.kernel import top
from cfsql.parts.limits import Limits
from cfsql.parts.tuning import Facts

_IN_A_BLEND = 200  # candidates
_WHOLE_LINE = 2**30


@dataclass(frozen=True)
class Baseline(Part):
    """All items stand in one line, and each user's candidates are the first that they may get."""

    has_own_flag = False
    is_shuffled: ClassVar[bool] = False
    wording: ClassVar[str]

    def reason(self, ballot: Ballot) -> Reason:
        if wordings := self.wordings(ballot):
            details = item_details(wordings.columns("item_no", detail="wording"))
            return Reason(self.name, "{detail}", details=details)
        return Reason(self.name, self.wording)

    def wordings(self, ballot: Ballot) -> Relation | None:
        """(item_no, wording), if the true reason differs from item to item."""
        return None

    def appeal(self, ballot: Ballot) -> Relation:
        """(item_no, score)."""
        return ballot.graph.popularity(self)

    def tables(self, ballot: Ballot) -> Tables:
        return {"appeal": self.appeal(ballot), "lineup": self._lineup(ballot)}

    def votings(self, ballot: Ballot) -> list[Voting]:
        return [self.voting_for(ballot, ballot.recipients.with_history)]

    def voting_for(self, ballot: Ballot, served: Relation) -> Voting:
        if ballot.is_blended:  # rules must not change its share of a blend
            walked = self._walked(replace(ballot, limits=Limits()), served, _IN_A_BLEND)
            walked = top(ballot.unseen(walked), _IN_A_BLEND)
        else:
            walked = self._walked(ballot, served, ballot.list_length or _WHOLE_LINE)
        votes = step("parts/own_votes", entries=walked, vote=Text("score"), power=1)
        return self.voting(ballot, self.reason(ballot), votes)

    def _order(self, ballot: Ballot) -> dict[str, object]:
        return {"shuffled": self.is_shuffled, "seed": ballot.seed if self.is_shuffled else 0}

    def _lineup(self, ballot: Ballot) -> Relation:
        appeal = self.appeal(ballot)
        allowed, items = ballot.limits.boosted(ballot.limits.allowed(appeal)), ballot.graph.items
        inputs = {"appeal": appeal, "allowed": allowed, "items": items}
        lineup = step("parts/lineup", **inputs, **self._order(ballot))
        return lineup.kept() if allowed is appeal else ballot.recipients.keep(lineup)

    def _walked(self, ballot: Ballot, served: Relation, n: int) -> Relation:
        """Scores of enough items that n are left, once the rules have taken theirs."""
        recipients, limits, lineup = ballot.recipients, ballot.limits, self._lineup(ballot)
        hidden = recipients.seen
        if limits.banned:
            hidden = union([hidden, limits.banned.columns(user_no="owner", item_no="number")])
        people = {"served": served.per("number"), "hidden": hidden.per()}
        if self.is_shuffled and limits.boosts:
            n = _WHOLE_LINE
        if limits.caps and not self.is_shuffled and n < _WHOLE_LINE:
            lanes = recipients.keep(step("parts/lanes", lineup=lineup, caps=limits.caps, n=n))
            walked, rows = step("parts/lane_scores", lanes=lanes, n=n, **people), 8 * n
        else:
            rows = _WHOLE_LINE if limits.caps else n
            order = self._order(ballot)
            walked = step("parts/baseline_scores", lineup=lineup, n=rows, **people, **order)
        costs = [packing.rows_each(served, "number", rows), packing.rows_each(hidden, "user_no", 1)]
        return walked.costing(union(costs))


@dataclass(frozen=True)
class Popular(Baseline):
    name = "popular"
    summary = "the best-sellers of all time"
    wording = "popular with everyone"
    is_explained = False

    @classmethod
    def is_rival(cls, facts: Facts) -> bool:
        return not facts.days

    @classmethod
    def features(cls, facts: Facts) -> list[Feature]:
        return [Popularity(), HistoryLength()]


@dataclass(frozen=True)
class Trending(Baseline):
    name = "trending"
    summary = "recent best-sellers"
    wording = "chosen by others"
    reads_half_life = True
    start_weight = 0.03

    @classmethod
    def panel(cls, facts: Facts) -> list[dict[str, Any]]:
        return [{}] if facts.is_ordered else []

    @classmethod
    def is_rival(cls, facts: Facts) -> bool:
        return facts.days > 0

    @classmethod
    def features(cls, facts: Facts) -> list[Feature]:
        rises = [Rise(facts.share_of_days(share)) for share in (0.01, 0.05, 0.3)]
        # For a repeat, Latest would count the user's own event, which a new visitor's does not.
        latest = [] if facts.include_seen else [Latest()]
        return [*dict.fromkeys(rises), *latest] if facts.days else []

    def wordings(self, ballot: Ballot) -> Relation:
        return step("parts/data/trending_words", heat=self.appeal(ballot))

    def needs(self) -> Iterator[tuple[str, str]]:
        yield from super().needs()
        yield "times", self.name

    def appeal(self, ballot: Ballot) -> Relation:
        return ballot.graph.heat(self, ballot.half_life)


@dataclass(frozen=True)
class Random(Baseline):
    name = "random"
    summary = "a shuffle, to compare with"
    wording = "picked at random"
    is_explained = False
    is_shuffled = True
    fixed = ("weight", "event_weights")


def rising(half_life: float) -> Reason:
    """The reason for the lift that --trend gives."""
    return Reason(Trending.name, "rising this week" if half_life <= 7 else "rising")
