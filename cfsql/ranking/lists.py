"""From the parts' votes to lists and their reasons: blend, trend, damping, rules and fallback."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

from cfsql.engine import packing
from cfsql.engine.plan import Job, Relation, Text, step, union
from cfsql.parts.base import Ballot, Reason, Tables, Voting, shares
from cfsql.parts.baselines import rising
from cfsql.parts.graph import Graph
from cfsql.parts.kernel import Finder, top
from cfsql.parts.recipients import Recipients
from cfsql.ranking import ranker
from cfsql.ranking.model import Model
from cfsql.ranking.rulebook import Rulebook
from cfsql.ranking.rules import Rules

_LEADERS = 200  # damping reorders this many candidates, through at most this many neighbours
_BOOSTED = Reason("boost", "boosted by a factor of {detail}")
_PINNED = Reason("pinned", "pinned")
_REASON_COLUMNS = ("kind", "cause", "wording", "because_no", "contribution", "detail")


@dataclass(frozen=True)
class Ranking:
    """One model's answer to some users."""

    graph: Graph
    finder: Finder
    model: Model
    recipients: Recipients
    rules: Rules
    rulebook: Rulebook

    @cached_property
    def ballot(self) -> Ballot:
        model, rules = self.model, self.rules
        return Ballot(
            self.graph,
            self.finder,
            self.recipients,
            include_seen=rules.include_seen or model.includes_seen,
            half_life=model.half_life,
            seed=rules.seed,
            hops_again=bool(model.damping) or any(one.hops_again for one in model.features),
            list_length=None if model.trend else self.rulebook.depth(rules.n),
            limits=self.rulebook.limits,
            is_blended=len(model.parts) > 1 or model.ranker is not None,
        )

    def tables(self, fallbacks: tuple[str, ...]) -> Tables:
        """All that the model learns, by name. With these, no request need read the ratings."""
        graph, model = self.graph, self.model
        tables = {"users": graph.users, "items": graph.items, **graph.everyone.tables()}
        for name, part in model.parts.items():
            tables |= {f"{name}_{n}": one for n, one in part.tables(self.ballot).items()}
        for at, feature in enumerate(model.features, 1):
            learned = feature.tables(self.ballot, [*model.parts.values()])
            tables |= {f"feature_{at}_{n}": one for n, one in learned.items()}
        for name in fallbacks:
            learned = model.fallback(name).tables(self.ballot)
            tables |= {f"fallback_{name}_{n}": one for n, one in learned.items()}
        tables |= {f"{side}_counts": graph.counts(side) for side in ("item", "user")}
        tables["popularity"] = graph.fans(model.first_part)
        return tables | ({"trends": self.trends} if model.trend or model.ranker else {})

    @cached_property
    def weighted(self) -> list[tuple[Voting, float]]:
        """Each voting, and its weight in the blend."""
        model = self.model
        return [
            (voting, voting.share * (model.weights[name] if len(model.parts) > 1 else 1.0))
            for name, part in model.parts.items()
            for voting in part.votings(self.ballot)
        ]

    @cached_property
    def shared_out(self) -> list[tuple[Voting, Relation]]:
        """Each voting, and its scores as they enter the blend."""
        if len(weighted := self.weighted) == 1:
            return [(voting, voting.scores) for voting, _ in weighted]
        return [(voting, shares(voting.scores, weight)) for voting, weight in weighted]

    @cached_property
    def blended(self) -> Relation:
        # The later parts have the fewest candidates, so they are added first.
        parts = [scaled for _, scaled in reversed(self.shared_out)]
        return reduce(lambda so_far, one: step("ranking/blend", so_far=so_far, shares=one), parts)

    @cached_property
    def trends(self) -> Relation:
        graph, part, slow = self.graph, self.model.first_part, self.model.slow_half_life
        if not self.model.trend:
            return graph.items.columns(item_no="number", factor="1").kept()
        return step(
            "ranking/trends",
            items=graph.items,
            usual=graph.heat(part, slow) if slow else graph.fans(part),
            size=Text("people" if slow else "users"),
            heat=graph.heat(part, self.model.half_life),
            trend=self.model.trend,
        ).kept()

    def adjusted(self, scores: Relation) -> Relation:
        """After the trend, and then damping or the learned ranker."""
        model = self.model
        if model.trend:
            scores = step("parts/boosted", scores=scores, factors=self.trends)
        if model.ranker:
            return self._reranked(model.ranker, scores)
        if not (model.damping and model.echoing):
            return scores
        best = top(scores.once(), _LEADERS).once()
        echoes = model.echoing.echoes(self.ballot, best, _LEADERS)
        shared = {"leaders": shares(best), "echoes": shares(echoes)}
        return step("ranking/damped", scores=scores.once(), damping=model.damping, **shared)

    def described(self, shortlists: Sequence[tuple[Relation, float]]) -> Relation:
        """The learned ranker's candidates, from a shortlist and a weight for each voting."""
        parts, features = [*self.model.parts.values()], self.model.features
        theirs = [(rows.per(), weight) for rows, weight in shortlists]
        cost = packing.rows_each(self.recipients.served, "number", ranker.SHORTLIST * len(theirs))
        return ranker.described(self.ballot, parts, theirs, self.trends, features).costing(cost)

    def _reranked(self, learned: ranker.Ranker, blended: Relation) -> Relation:
        # Part by part, since one query for all would scan every part's neighbours in each batch.
        keep, job = self.recipients.keep, self.job("Finding candidates")
        shortlists = [
            (keep(ranker.shortlist(voting.scores, self.trends), job), weight)
            for voting, weight in self.weighted
        ]
        ranked = learned.scores(self.described(shortlists))
        if self.rulebook.is_empty and self.rules.n <= ranker.CANDIDATES:
            return ranked
        return step("ranking/ranker/with_rest", ranked=ranked.once(), blended=blended)

    def job(self, label: str) -> Job:
        return Job(label, self.graph.items.count())

    def lists(self) -> Relation:
        """(user_no, rank, item_no, score), before any fallback."""
        lists = self.rulebook.lists(self.adjusted(self.blended), self.rules.n)
        return self.recipients.keep(lists, self.job(f"Ranking by {self.model.name}"))

    def short(self, lists: Relation) -> Relation:
        served = self.recipients.served
        return step("ranking/short_lists", served=served, lists=lists, n=self.rules.n)

    def filled(self, lists: Relation) -> Relation:
        """After the fallback, with the columns fallback and pinned where those rules are given."""
        rulebook, n = self.rulebook, self.rules.n
        if self.rules.fallback:
            recipients = self.recipients.narrowed(self.short(lists))
            length = rulebook.depth(rulebook.spares(n))
            ballot = replace(
                self.ballot, recipients=recipients, list_length=length, is_blended=False
            )
            spare = self.model.fallback(self.rules.fallback).voting_for(ballot, recipients.served)
            listed = lists.per().among("user_no", recipients.served.per("number"))
            refilled = rulebook.narrowed_to(recipients).refilled(listed, spare.scores, n)
            refilled = recipients.keep(refilled, self.job("Filling short lists"))
            lists = step("ranking/filled", lists=lists, refilled=refilled)
        if rulebook.pins:
            lists = step("ranking/pinned_rows", lists=lists, pins=rulebook.pins.places)
        return lists

    @property
    def _lifts(self) -> list[tuple[Reason, Relation]]:
        """The factors that are reasons of their own."""
        lifts = [(rising(self.model.half_life), self.trends)] if self.model.trend else []
        if boosts := self.rulebook.limits.boosts:
            lifts.append((_BOOSTED, boosts.columns("item_no", rise="factor")))
        return lifts

    @property
    def kinds_of_reason(self) -> list[Reason]:
        """Those that the lists can have, before any fallback."""
        kinds = [voting.reason for voting, _ in self.shared_out] + [one for one, _ in self._lifts]
        return [*kinds, _PINNED] if self.rulebook.pins else kinds

    def reasons(self, best_only: bool = False) -> Relation:
        """The lists, with a row for each reason, or for the one that tells most."""
        blended = self.blended.once()
        lists = self.rulebook.lists(self.adjusted(blended), self.rules.n).once()
        is_blend = len(self.shared_out) > 1
        reasons = union(
            _reasons(voting, scaled if is_blend else blended, blended, lists)
            for voting, scaled in self.shared_out
        )
        if self.model.ranker:
            reasons = step("ranking/ranker/merged_reasons", reasons=reasons)
        for reason, factors in self._lifts:
            words = {"kind": reason.kind, "wording": reason.wording}
            reasons = step(
                "ranking/lift_reasons", reasons=reasons, lists=lists, factors=factors, **words
            )
        if pins := self.rulebook.pins:
            words = {"kind": _PINNED.kind, "wording": _PINNED.wording}
            reasons = step(
                "ranking/pin_reasons", reasons=reasons, lists=lists, pins=pins.places, **words
            )
        if best_only:
            popularity, users = self.graph.fans(self.model.first_part), self.graph.users.count()
            reasons = step(
                "ranking/best_reasons", reasons=reasons, popularity=popularity, users=users
            )
        return self.recipients.keep(reasons, self.job("Finding reasons"))

    def filled_reasons(self, reasons: Relation) -> Relation:
        """The lists after the fallback, from the best reason for each item."""
        name = self.rules.fallback
        reason = self.model.fallback(name).reason(self.model.half_life) if name else None
        return step(
            "ranking/reasoned_lists",
            lists=self.filled(reasons.without(*_REASON_COLUMNS)).per(),
            reasons=reasons.per(),
            kind=reason and reason.kind,
            wording=reason and reason.wording,
        )


def _reasons(voting: Voting, scaled: Relation, blended: Relation, lists: Relation) -> Relation:
    reasons = step(
        "ranking/reasons",
        votes=voting.votes,
        shares=scaled,
        blended=blended,
        lists=lists,
        kind=voting.reason.kind,
        cause=voting.reason.cause,
        wording=voting.reason.wording,
    )
    return voting.detailed(reasons)
