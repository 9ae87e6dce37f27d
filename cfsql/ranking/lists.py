"""From a model's scores to lists and their reasons, under the rules and with the fallback."""

from dataclasses import dataclass, replace
from functools import cached_property

from cfsql.engine import packing
from cfsql.engine.plan import Job, Relation, step
from cfsql.parts.base import Ballot, Reason, Tables, item_details
from cfsql.parts.baselines import rising
from cfsql.parts.graph import Graph
from cfsql.parts.kernel import Finder
from cfsql.parts.recipients import Recipients
from cfsql.ranking.model import Model
from cfsql.ranking.reasons import PINNED, Lift, Reasoning
from cfsql.ranking.rulebook import Rulebook
from cfsql.ranking.rules import Rules
from cfsql.ranking.tally import Tally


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
        is_reordered = model.trend or self.rulebook.limits.wanted
        return Ballot(
            self.graph,
            self.finder,
            self.recipients,
            include_seen=rules.include_seen or model.includes_seen,
            half_life=model.half_life,
            seed=rules.seed,
            hops_again=model.hops_again,
            list_length=None if is_reordered else self.rulebook.depth(rules.n),
            limits=self.rulebook.limits,
            is_blended=model.is_blended,
        )

    def tables(self, fallbacks: tuple[str, ...]) -> Tables:
        """All that the model learns, by name. With these, no request need read the ratings."""
        graph, model = self.graph, self.model
        tables = {"users": graph.users, "items": graph.items, **graph.everyone.tables()}
        tables |= model.tables(self.ballot)
        for name in fallbacks:
            learned = model.fallback(name).tables(self.ballot)
            tables |= {f"fallback_{name}_{n}": one for n, one in learned.items()}
        tables |= {f"{side}_counts": graph.counts(side) for side in ("item", "user")}
        return tables | {"popularity": graph.fans(model.valuation)}

    @cached_property
    def tally(self) -> Tally:
        return self.model.tally(self.ballot)

    @cached_property
    def trends(self) -> Relation:
        return self.model.trends(self.graph)

    @property
    def _depth(self) -> int | None:
        """How many best scores are sure to fill a list. A rule may pass over any number."""
        return self.rules.n if self.rulebook.is_empty else None

    def scores(self, blended: Relation | None = None) -> Relation:
        """(user_no, item_no, score), before the rules. `blended` stands in for the tally's."""
        return self.model.scores(self.tally, blended or self.tally.blended, self._depth)

    def job(self, label: str) -> Job:
        return Job(label, self.graph.items.count())

    def lists(self) -> Relation:
        """(user_no, rank, item_no, score), before any fallback."""
        lists = self.rulebook.lists(self.scores(), self.rules.n)
        return self.recipients.keep(lists, self.job(f"Ranking by {self.model.name}"))

    def short(self, lists: Relation) -> Relation:
        served = self.recipients.served
        return step("ranking/short_lists", served=served, lists=lists, n=self.rules.n)

    def filled(self, lists: Relation) -> Relation:
        """After the fallback, with the columns fallback and pinned where those rules are given."""
        rulebook, n = self.rulebook, self.rules.n
        if self.rules.fallback:
            recipients = self.recipients.narrowed(self.short(lists))
            listed = lists.per().among("user_no", recipients.served.per("number"))
            refilled = rulebook.narrowed_to(recipients).refilled(
                listed, self._spare(self.rules.fallback, recipients), n
            )
            refilled = recipients.keep(refilled, self.job("Filling short lists"))
            lists = step("ranking/filled", lists=lists, refilled=refilled)
        if rulebook.pins:
            lists = step("ranking/pinned_rows", lists=lists, pins=rulebook.pins.places)
        return lists

    def _spare(self, name: str, recipients: Recipients) -> Relation:
        """The fallback's scores for the users whose lists are short."""
        rulebook, fallback = self.rulebook, self.model.fallback(name)
        if wanted := rulebook.limits.wanted:  # the first best-sellers need not be among these
            theirs = wanted.per("owner").among("owner", recipients.served.per("number"))
            pairs = theirs.columns(user_no="owner", item_no="number", score="1")
            appeal = fallback.appeal(self.ballot).columns("item_no", factor="score")
            return self.ballot.unseen(step("parts/boosted", scores=pairs, factors=appeal))
        length = rulebook.depth(rulebook.spares(self.rules.n))
        ballot = replace(self.ballot, recipients=recipients, list_length=length, is_blended=False)
        return fallback.voting_for(ballot, recipients.served).scores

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
        return Reasoning(self.tally, lifts, of_rules, self.graph.fans(self.model.valuation))

    @cached_property
    def _fallback_reason(self) -> Reason | None:
        if not self.rules.fallback:
            return None
        fallback = self.model.fallback(self.rules.fallback)
        return fallback.voting_for(self.ballot, self.recipients.served).reason

    def contributions(self) -> Relation:
        """The lists before any fallback, with a row for each reason and what it adds."""
        blended, pins = self.tally.blended.once(), self.rulebook.pins
        lists = self.rulebook.lists(self.scores(blended), self.rules.n).once()
        reasons = self.reasoning.every(lists, blended, pins.places if pins else None)
        return self.recipients.keep(reasons, self.job("Finding reasons"))

    def reasoned(self) -> Relation:
        """The filled lists, with the reason that tells most as reason_no and because_no."""
        lists = self.filled(self._with_best_reasons())
        if self._fallback_reason:
            lists = self.reasoning.overruled(lists, "fallback", self._fallback_reason)
        if self.rulebook.pins:
            lists = self.reasoning.overruled(lists, "pinned", PINNED)
        return lists

    def _with_best_reasons(self) -> Relation:
        job, recipients = self.job("Finding reasons"), self.recipients
        shares = self.model.stored_shares(self.tally, self._depth)
        if len(self.tally.votings) == 1:
            shares = [self.lists().per().columns("user_no", "item_no", score="1")]
        if shares:
            reasoned = self.reasoning.best(self.lists(), shares, job)
        else:  # in the query that makes the lists, which works the shares out anyway
            lists = self.rulebook.lists(self.scores(), self.rules.n).once()
            reasoned = self.reasoning.best(lists, self.tally.shares)
        cost = packing.rows_each(
            recipients.served, "number", self.rules.n * len(self.tally.votings)
        )
        return recipients.keep(reasoned.costing(cost).columns("*"), job)
