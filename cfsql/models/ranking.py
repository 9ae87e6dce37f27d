"""From the parts' votes to lists and their reasons: blend, trend, damping, rules and fallback."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce

from cfsql.engine.plan import Batches, Relation, Text, among, batch, count, step, union
from cfsql.models.parts import Voters, Voting, flat_costs
from cfsql.models.rules import top
from cfsql.models.settings import Part

_LEADERS = 200  # damping reorders this many candidates, through at most this many neighbours


def shares(scores: Relation, mix: float = 1.0) -> Relation:
    scores = scores.once()
    return step(
        "extras/shares", scores=scores, totals=step("runtime/totals", scores=scores), mix=mix
    )


@dataclass(frozen=True)
class Ranking(Voters):
    """One model's answer to one audience. Up to `lists`, each relation is of a single batch."""

    @cached_property
    def shared_out(self) -> list[tuple[Voting, Relation]]:
        """Each part, and its scores as they enter the blend."""
        model, weighted = self.model, []
        for name, part in model.parts.items():
            weight = model.weights[name] if len(model.parts) > 1 else 1.0
            voting = self.of(part)
            weighted.append((voting, weight / (1 + part.hop)))
            if part.hop:
                hop = self.hop(part, voting.scores.once())
                weighted.append((hop, weight * part.hop / (1 + part.hop)))
        if len(weighted) == 1:
            return [(voting, voting.scores) for voting, _ in weighted]
        return [(voting, shares(voting.scores, weight)) for voting, weight in weighted]

    @cached_property
    def blended(self) -> Relation:
        # The later parts have the fewest candidates, so they are added first.
        parts = [scaled for _, scaled in reversed(self.shared_out)]
        return reduce(lambda so_far, one: step("extras/blend", so_far=so_far, shares=one), parts)

    @cached_property
    def first_part(self) -> Part:
        return next(iter(self.model.parts.values()))

    @cached_property
    def trends(self) -> Relation:
        graph, part, slow = self.graph, self.first_part, self.model.slow_half_life
        return step(
            "extras/trends",
            items=graph.items,
            usual=graph.heat(part, slow) if slow else graph.fans(part),
            size=Text("events" if slow else "users"),
            heat=graph.heat(part, self.model.half_life),
            trend=self.model.trend,
        ).kept()

    def adjusted(self, scores: Relation) -> Relation:
        if self.model.trend:
            scores = step("extras/boosted", scores=scores, factors=self.trends)
        return self._damped(scores.once()) if self.model.damping else scores

    def _damped(self, scores: Relation) -> Relation:
        part, best = self.model.parts["item"], top(scores, _LEADERS).once()
        leaders = step("extras/leaders", lists=best)
        votes = self.second_hop(part, leaders, min(part.k, _LEADERS))
        echoes = self.scores(part, step("extras/echoes", votes=votes, leaders=leaders))
        shared = {"leaders": shares(best), "echoes": shares(echoes)}
        return step("extras/damped", scores=scores, damping=self.model.damping, **shared)

    def batches(self, label: str) -> Batches:
        costs = [voting.costs for voting, _ in self.shared_out]
        if self.model.damping:
            # Only the few votes that land on a leader are kept.
            k = min(self.model.parts["item"].k, _LEADERS)
            costs.append(flat_costs(self.audience.served, _LEADERS * k // 4))
        return Batches(label, union(costs), count(self.graph.items))

    def lists(self) -> Relation:
        """(user_no, rank, item_no, score), before any fallback."""
        lists = self.limits.lists(self.adjusted(self.blended), self.rules.n)
        return self.audience.keep(lists, self.batches(f"Ranking by {self.model.name}"))

    def short(self, lists: Relation) -> Relation:
        return step("extras/short_lists", served=self.audience.served, lists=lists, n=self.rules.n)

    def filled(self, lists: Relation) -> Relation:
        """The lists after the fallback, if there is one, and then with the column fallback."""
        if not self.rules.fallback:
            return lists
        audience = self.audience.narrowed(self.short(lists))
        first = self.first_part
        part = Part(self.rules.fallback, liked=first.liked, event_weights=first.event_weights)
        alone = replace(self.model, parts={part.name: part}, trend=0.0)
        rules = replace(self.rules, include_seen=self.include_seen)
        voters = Voters(self.graph, self.finder, alone, audience, rules, self.limits)
        baseline = voters.baseline(part, audience.served)
        listed = among(batch(lists), "user_no", batch(audience.served, "number"))
        fillers = step("extras/fillers", lists=listed, scores=baseline.scores)
        batches = Batches("Filling short lists", baseline.costs, count(self.graph.items))
        refilled = audience.keep(self.limits.lists(fillers, rules.n), batches)
        return step("extras/filled", lists=lists, refilled=refilled)

    def reasons(self, best_only: bool = False) -> Relation:
        """The lists, with a row for each reason, or for the one that tells most."""
        blended = self.blended.once()
        lists = self.limits.lists(self.adjusted(blended), self.rules.n).once()
        is_blend = len(self.shared_out) > 1
        reasons = union(
            self._reasons(voting, scaled if is_blend else blended, blended, lists)
            for voting, scaled in self.shared_out
        )
        if self.model.trend:
            reasons = step(
                "extras/trend_reasons", reasons=reasons, lists=lists, factors=self.trends
            )
        if best_only:
            facts = {
                "popularity": self.graph.fans(self.first_part),
                "users": count(self.graph.users),
            }
            reasons = step("extras/best_reasons", reasons=reasons, **facts)
        return self.audience.keep(reasons, self.batches("Finding reasons"))

    def _reasons(
        self, voting: Voting, scaled: Relation, blended: Relation, lists: Relation
    ) -> Relation:
        inputs = {"votes": voting.votes, "shares": scaled, "blended": blended, "lists": lists}
        reasons = step("extras/reasons", kind=voting.kind, **inputs)
        if voting.kind == "again":
            log = batch(self.audience.log(voting.part))
            return step("extras/counted_reasons", reasons=reasons, log=log)
        if voting.kind == "content":
            attributes = self.graph.attributes(voting.part)
            return step("extras/shared_reasons", reasons=reasons, attributes=attributes)
        return reasons
