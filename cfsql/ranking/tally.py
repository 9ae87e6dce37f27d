"""The votes of a model's parts for some users, and their blend."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

from cfsql.engine.plan import Relation, step
from cfsql.parts.base import Ballot, Voting, shares


@dataclass(frozen=True)
class Tally:
    ballot: Ballot
    votings: Sequence[Voting]
    weights: Sequence[float]  # of each voting in the blend

    @cached_property
    def shares(self) -> list[Relation]:
        """Each voting's scores as they enter the blend. A lone voting's scores are not scaled."""
        if len(self.votings) == 1:
            return [self.votings[0].scores]
        pairs = zip(self.votings, self.weights, strict=True)
        return [shares(voting.scores, weight) for voting, weight in pairs]

    @cached_property
    def blended(self) -> Relation:
        # The later parts have the fewest candidates, so they are added first.
        return reduce(
            lambda so_far, one: step("ranking/blend", so_far=so_far, shares=one),
            reversed(self.shares),
        )
