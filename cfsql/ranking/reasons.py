"""Why each item is listed: every contribution for `explain`, or the one reason that tells most.

A reason is two integers here, reason_no and because_no. tasks/recommend/words.py words it last.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cfsql.engine.plan import Job, Relation, Text, step, union
from cfsql.parts.base import Reason, Voting
from cfsql.ranking.tally import Tally

PINNED = Reason("pinned", "pinned")


@dataclass(frozen=True)
class Lift:
    """A factor on the scores that is a reason of its own."""

    reason: Reason
    factors: Relation  # (item_no, rise), for every item


@dataclass(frozen=True)
class Reasoning:
    """The reasons that one model's lists can have under some rules."""

    tally: Tally
    lifts: Sequence[Lift]
    of_rules: Sequence[Reason]  # of the pins and the fallback
    popularity: Relation  # (item_no, users)

    @cached_property
    def kinds(self) -> list[Reason]:
        """By reason_no, which follows the alphabet. Parts that say the same share a number."""
        kinds: dict[Reason, Reason] = {}
        of_votes = [voting.reason for voting in self.tally.votings]
        for reason in (*of_votes, *(lift.reason for lift in self.lifts), *self.of_rules):
            earlier = kinds[reason].details if reason in kinds else ()
            kinds[reason] = replace(reason, details=(*earlier, *reason.details))
        return sorted(kinds.values(), key=lambda reason: (reason.kind, reason.wording))

    def every(self, lists: Relation, blended: Relation, pins: Relation | None) -> Relation:
        """The lists with a row for each reason, and its `contribution` to the score."""
        votings = self.tally.votings
        shares = self.tally.shares if len(votings) > 1 else [blended]
        reasons = union(
            step(
                "ranking/reasons/contributions",
                votes=voting.votes,
                shares=share,
                blended=blended,
                lists=lists,
                reason_no=self.kinds.index(voting.reason),
                names_voter=voting.reason.cause is not None,
            )
            for voting, share in zip(votings, shares, strict=True)
        )
        if len({voting.reason for voting in votings}) < len(votings):
            reasons = step("ranking/reasons/merged", reasons=reasons)
        for lift in self.lifts:
            inputs = {"reasons": reasons, "lists": lists, "factors": lift.factors}
            number = self.kinds.index(lift.reason)
            reasons = step("ranking/reasons/with_lift", reason_no=number, **inputs)
        if pins:
            inputs = {"reasons": reasons, "lists": lists, "pins": pins}
            reasons = step(
                "ranking/reasons/with_pins", reason_no=self.kinds.index(PINNED), **inputs
            )
        return reasons

    def best(self, lists: Relation, shares: Sequence[Relation], job: Job | None = None) -> Relation:
        """The lists with the reason that tells most, which never names a user.

        `shares` has what each voting adds to the listed scores. With a `job`, the lists and shares
        are in tables, and each voting is read in a query of its own.
        """
        votings, recipients = self.tally.votings, self.tally.ballot.recipients
        if job and lists.kind == "kept":
            lists = lists.per()
        if [voting.reason.cause for voting in votings] == ["history"]:
            inputs = {"lists": lists, "voters": self._voters(votings[0], lists)}
            number = self.kinds.index(votings[0].reason)
            return step("ranking/reasons/lone_reason", reason_no=number, **inputs)
        claims = []
        for place, (voting, share) in enumerate(zip(votings, shares, strict=True)):
            rows, number = self._claims(voting, share, lists), self.kinds.index(voting.reason)
            rows = recipients.keep(rows, job).per() if job else rows
            is_own, place = voting.reason.cause == "history", number * len(votings) + place
            claims.append(
                rows.columns("*", is_own=f"{is_own}", reason_no=f"{number}", place=f"{place}")
            )
        best = step("ranking/reasons/best_claims", claims=union(claims))
        for lift in self.lifts:
            inputs = {"best": best, "factors": lift.factors}
            number = self.kinds.index(lift.reason)
            best = step("ranking/reasons/best_lift", reason_no=number, **inputs)
        return step("ranking/reasons/reasoned", lists=lists, best=best)

    def overruled(self, lists: Relation, marked: str, reason: Reason) -> Relation:
        """Gives this reason to the rows in which the column `marked` is true."""
        number = self.kinds.index(reason)
        return step("ranking/reasons/overruled", lists=lists, marked=Text(marked), reason_no=number)

    def _claims(self, voting: Voting, shares: Relation, lists: Relation) -> Relation:
        """The rows of sql/ranking/reasons/claims.sql. A because_no of 0 names nothing."""
        if voting.reason.anonymous.cause:
            voters = self._voters(voting, lists)
            return step("ranking/reasons/claims", shares=shares, voters=voters, lists=lists)
        # The voting's whole share is one reason, so its votes need not be read again.
        listed = shares.matching(lists, user_no="user_no", item_no="item_no")
        return listed.columns("user_no", "item_no", because_no="0", share="score", strength="score")

    def _voters(self, voting: Voting, lists: Relation) -> Relation:
        graph, recipients = self.tally.ballot.graph, self.tally.ballot.recipients
        rarities = step(
            "ranking/reasons/rarities",
            items=graph.items,
            popularity=self.popularity,
            users=graph.users.count(),
            are_own=voting.reason.cause == "history",
        )
        inputs = {"votes": voting.votes, "lists": lists, "rarities": recipients.keep(rarities)}
        return step(
            "ranking/reasons/best_voters",
            highest=graph.items.count(),
            served=1 if recipients.size == "few" else recipients.served.count(),
            users=graph.users.count(),
            **inputs,
        )
