"""From the parts' votes to lists and their reasons: blend, trend, damping, rules and fallback."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cfsql.engine import packing
from cfsql.engine.plan import Job, Relation, Text, step
from cfsql.parts.base import Ballot, Reason, Tables, item_details, shares
from cfsql.parts.baselines import rising
from cfsql.parts.graph import Graph
from cfsql.parts.kernel import Finder, top
from cfsql.parts.recipients import Recipients
from cfsql.ranking import ranker
from cfsql.ranking.model import Model
from cfsql.ranking.reasons import PINNED, Lift, Reasoning
from cfsql.ranking.rulebook import Rulebook
from cfsql.ranking.rules import Rules
from cfsql.ranking.tally import Tally

_LEADERS = 200  # damping reorders this many candidates, through at most this many neighbours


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
        tables["popularity"] = graph.fans(model.valuation)
        return tables | ({"trends": self.trends} if model.trend or model.ranker else {})

    @cached_property
    def tally(self) -> Tally:
        model = self.model
        weighed = [
            (voting, voting.share * (model.weights[name] if len(model.parts) > 1 else 1.0))
            for name, part in model.parts.items()
            for voting in part.votings(self.ballot)
        ]
        return Tally(self.ballot, *zip(*weighed, strict=True))

    @property
    def blended(self) -> Relation:
        return self.tally.blended

    @cached_property
    def trends(self) -> Relation:
        graph, part, slow = self.graph, self.model.valuation, self.model.slow_half_life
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

    @property
    def _shortlists(self) -> list[tuple[Relation, float]]:
        # Part by part, since one query for all would scan every part's neighbours in each batch.
        keep, job = self.recipients.keep, self.job("Finding candidates")
        return [
            (keep(ranker.shortlist(voting.scores, self.trends), job), weight)
            for voting, weight in zip(self.tally.votings, self.tally.weights, strict=True)
        ]

    @property
    def _is_shortlisted(self) -> bool:
        return self.rulebook.is_empty and self.rules.n <= ranker.CANDIDATES

    def _reranked(self, learned: ranker.Ranker, blended: Relation) -> Relation:
        ranked = learned.scores(self.described(self._shortlists))
        if self._is_shortlisted:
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

    @cached_property
    def reasoning(self) -> Reasoning:
        lifts = [Lift(rising(self.model.half_life), self.trends)] if self.model.trend else []
        if boosts := self.rulebook.limits.boosts:
            factors = boosts.columns("item_no", detail="cast(round(factor, 2) as varchar)")
            boosted = Reason(
                "boost", "boosted by a factor of {detail}", details=item_details(factors)
            )
            lifts.append(Lift(boosted, boosts.columns("item_no", rise="factor")))
        of_rules = [PINNED] if self.rulebook.pins else []
        of_rules += [self._fallback_reason] if self._fallback_reason else []
        return Reasoning(self.tally, lifts, of_rules)

    @cached_property
    def _fallback_reason(self) -> Reason | None:
        if not self.rules.fallback:
            return None
        fallback = self.model.fallback(self.rules.fallback)
        return fallback.voting_for(self.ballot, self.recipients.served).reason

    def contributions(self) -> Relation:
        """The lists before any fallback, with a row for each reason and what it adds."""
        blended, pins = self.blended.once(), self.rulebook.pins
        lists = self.rulebook.lists(self.adjusted(blended), self.rules.n).once()
        reasons = self.reasoning.every(lists, blended, pins.places if pins else None)
        return self.recipients.keep(reasons, self.job("Finding reasons"))

    def reasoned(self) -> Relation:
        """The filled lists, with the reason that tells most as reason_no and because_no."""
        lists = self.filled(
            self.recipients.keep(self._with_best_reasons(), self.job("Finding reasons"))
        )
        if self._fallback_reason:
            lists = self.reasoning.overruled(lists, "fallback", self._fallback_reason)
        if self.rulebook.pins:
            lists = self.reasoning.overruled(lists, "pinned", PINNED)
        return lists

    def _with_best_reasons(self) -> Relation:
        graph, keep = self.graph, self.recipients.keep
        inputs = {"popularity": graph.fans(self.model.valuation), "users": graph.users.count()}
        rarities = keep(step("ranking/reasons/rarities", items=graph.items, **inputs))
        if self.model.ranker and self._is_shortlisted:
            shares = [
                step("ranking/ranker/weighed", shortlist=rows.per(), weight=weight)
                for rows, weight in self._shortlists
            ]
            job, cost = (
                self.job("Finding reasons"),
                packing.rows_each(self.recipients.served, "number", 2 * self.rules.n),
            )
            lists = self.lists().per().costing(cost)
            return self.reasoning.best(lists, shares, rarities, lambda one: keep(one, job).per())
        # In the query that makes the lists, which has worked out the shares already.
        lists = self.rulebook.lists(self.adjusted(self.blended), self.rules.n).once()
        shares = self.tally.shares
        if len(shares) == 1:
            shares = [lists.columns("user_no", "item_no", score="1")]
        return self.reasoning.best(lists, shares, rarities)

    def reasons(self, best_only: bool) -> Relation:
        return self.reasoned()

    def filled_reasons(self, reasons: Relation) -> Relation:
        return reasons.columns("*", cause="''", wording="''")
