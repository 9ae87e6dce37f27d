"""A model in which a learned ranker reorders the best candidates of some parts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from cfsql.engine import packing
from cfsql.engine.plan import Job, Relation, step
from cfsql.parts.base import Ballot, Part, Tables
from cfsql.parts.catalogue import Catalogue
from cfsql.ranking import ranker
from cfsql.ranking.model.base import Model
from cfsql.ranking.ranker import Ranker
from cfsql.ranking.tally import Tally

RANKED = "ranker"  # its kind


@dataclass(frozen=True, kw_only=True)
class Ranked(Model):
    """It may have several parts of a kind. The second ItemCF is named item_2, and so on."""

    part_weights: Mapping[str, float]
    ranker: Ranker

    @classmethod
    def over(cls, members: Sequence[tuple[Part, float]], learned: Ranker, **settings: Any) -> Self:
        """From some parts, each with its weight."""
        parts: dict[str, Part] = {}
        weights = {}
        for part, weight in members:
            earlier = sum(type(other) is type(part) for other in parts.values())
            name = f"{part.name}_{earlier + 1}" if earlier else part.name
            parts[name], weights[name] = part, weight
        return cls(RANKED, parts, part_weights=weights, ranker=learned, **settings)

    @property
    def kind(self) -> str:
        return RANKED

    @property
    def weights(self) -> dict[str, float]:
        return dict(self.part_weights)

    @property
    def hops_again(self) -> bool:
        return any(feature.hops_again for feature in self.ranker.features)

    @property
    def is_blended(self) -> bool:
        return True

    def _described(
        self, catalogue: Callable[[], Catalogue | None], titles: Relation
    ) -> list[Catalogue | None]:
        for_features = [catalogue() for one in self.ranker.features if one.reads_catalogue]
        return super()._described(catalogue, titles) + for_features

    def needs(self) -> Iterator[tuple[str, str]]:
        yield from super().needs()
        if any(feature.needs_times for feature in self.ranker.features):
            yield "times", "The learned ranker"

    def tables(self, ballot: Ballot) -> Tables:
        tables = super().tables(ballot) | {"trends": self.trends(ballot.graph)}
        for at, feature in enumerate(self.ranker.features, 1):
            learned = feature.tables(ballot, [*self.parts.values()])
            tables |= {f"feature_{at}_{name}": one for name, one in learned.items()}
        return tables

    def scores(self, tally: Tally, blended: Relation, depth: int | None) -> Relation:
        if _fits_in_candidates(depth):
            return self.ranker.scores(self.candidates(tally.ballot, self._stored_shortlists(tally)))
        # The rest of the list needs every part's scores, so the shortlists come from those too.
        trends = self.trends(tally.ballot.graph)
        shortlists = [
            (ranker.shortlist(voting.scores.once(), trends).once(), weight)
            for voting, weight in zip(tally.votings, tally.weights, strict=True)
        ]
        ranked = self.ranker.scores(self.candidates(tally.ballot, shortlists))
        rest = self._trended(blended, tally.ballot.graph)
        return step("ranking/ranker/with_rest", ranked=ranked.once(), blended=rest)

    def stored_shares(self, tally: Tally, depth: int | None) -> Sequence[Relation] | None:
        if not _fits_in_candidates(depth):
            return None
        return [
            step("ranking/ranker/weighed", shortlist=rows.per(), weight=weight)
            for rows, weight in self._stored_shortlists(tally)
        ]

    def candidates(self, ballot: Ballot, shortlists: Sequence[tuple[Relation, float]]) -> Relation:
        """The items that the ranker scores, from a shortlist and a weight for each voting."""
        theirs = [(rows.per(), weight) for rows, weight in shortlists]
        cost = packing.rows_each(ballot.recipients.served, "number", ranker.SHORTLIST * len(theirs))
        parts, trends = [*self.parts.values()], self.trends(ballot.graph)
        return ranker.described(ballot, parts, theirs, trends, self.ranker.features).costing(cost)

    def _stored_shortlists(self, tally: Tally) -> list[tuple[Relation, float]]:
        # Part by part, since one query for all would scan every part's neighbours in each batch.
        graph, keep = tally.ballot.graph, tally.ballot.recipients.keep
        trends, job = self.trends(graph), Job("Finding candidates", graph.items.count())
        return [
            (keep(ranker.shortlist(voting.scores, trends), job), weight)
            for voting, weight in zip(tally.votings, tally.weights, strict=True)
        ]


def _fits_in_candidates(depth: int | None) -> bool:
    return depth is not None and depth <= ranker.CANDIDATES
