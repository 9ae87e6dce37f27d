"""How each part of a model votes. All but the baselines are a history times neighbours."""

from dataclasses import dataclass
from functools import cached_property

from cfsql.engine.plan import Relation, Text, among, batch, count, staged, step, union
from cfsql.models.audience import Audience
from cfsql.models.graph import Graph, links, packed
from cfsql.models.neighbours import Finder
from cfsql.models.rules import Limits, Rules, top
from cfsql.models.settings import BASELINES, Model, Part

_HOP_LEADERS = 50
_BASELINE_CANDIDATES = 200  # that a baseline brings to a blend
_WHOLE_LINE = 2**30


@dataclass(frozen=True)
class Voting:
    """One part's votes for a batch of users, and what they add up to."""

    kind: str
    part: Part
    votes: Relation
    scores: Relation
    costs: Relation  # for the whole audience


def votes(
    history: Relation, neighbours: Relation, power: float, has_weights: bool = True
) -> Relation:
    columns = {"owner": Text("user_no"), "via": Text("item_no")}
    bounded = step("runtime/bounded", entries=history, peaks=neighbours, power=power, **columns)
    return step(
        "algorithm/votes",
        history=bounded,
        packed=neighbours,
        power=power,
        has_weights=has_weights,
    )


def flat_costs(entries: Relation, cost: int, owner: str = "number") -> Relation:
    return step("runtime/flat_costs", entries=entries, owner=Text(owner), cost=cost)


def _costs(history: Relation, neighbours: Relation) -> Relation:
    columns = {"owner": Text("user_no"), "via": Text("item_no")}
    return step("runtime/costs", entries=history, peaks=neighbours, **columns)


@dataclass(frozen=True)
class Voters:
    """The parts of one model, for one audience."""

    graph: Graph
    finder: Finder
    model: Model
    audience: Audience
    rules: Rules
    limits: Limits

    @cached_property
    def include_seen(self) -> bool:
        return self.rules.include_seen or "again" in self.model.parts

    def of(self, part: Part) -> Voting:
        audience = self.audience
        if part.name in BASELINES:
            return self.baseline(part, among(audience.served, "number", audience.seen, "user_no"))
        history = audience.history(part)
        if part.name == "again":
            own = step(
                "extras/own_votes", entries=batch(history), vote=Text("weight"), **vars(part)
            )
            return self._voting("again", part, own, flat_costs(history, 1, "user_no"))
        if part.name == "user":
            return self._by_peers(part)
        neighbours = self._item_neighbours(part)
        cast = votes(batch(history), staged(neighbours, batch(history)), part.power)
        return self._voting(part.name, part, cast, _costs(history, neighbours))

    def _by_peers(self, part: Part) -> Voting:
        def peers(nearest: Relation) -> Relation:
            rows = step("runtime/unpacked", packed=nearest)
            return step("algorithm/peers", neighbours=rows, power=part.power)

        nearest = self.finder.of_users(self.graph, part, self.audience)
        has_weights = part.is_weighted or bool(part.vote_recency)
        theirs = packed(links(self.graph.ties(part, part.vote_recency), "item"), has_weights)
        cast = votes(peers(batch(nearest, "via")), theirs, 1.0, has_weights)
        return self._voting("user", part, cast, _costs(peers(nearest), theirs))

    def _item_neighbours(self, part: Part) -> Relation:
        # The leaders of a second hop differ from batch to batch, so batches need all neighbours.
        hops_again = part.name == "item" and (part.hop or self.model.damping)
        is_batched = self.audience.size != "few"
        audience = Audience.everyone(self.graph) if hops_again and is_batched else self.audience
        return self.finder.of_items(self.graph, part, audience)

    def second_hop(self, part: Part, leaders: Relation, k: int) -> Relation:
        """The votes of a user's best candidates for their own k nearest."""
        if self.audience.size == "few":
            neighbours = self.finder.of_chosen(self.graph, part, leaders)
        else:
            neighbours = self._item_neighbours(part)
        if k < part.k:
            neighbours = step("runtime/nearest", packed=neighbours, k=k)
        return votes(leaders, neighbours, part.power)

    def hop(self, part: Part, scores: Relation) -> Voting:
        leaders = step("extras/leaders", lists=top(scores, _HOP_LEADERS)).once()
        costs = flat_costs(self.audience.served, _HOP_LEADERS * part.k)
        return self._voting("hop", part, self.second_hop(part, leaders, part.k), costs)

    def baseline(self, part: Part, served: Relation) -> Voting:
        graph, model, audience = self.graph, self.model, self.audience
        # Alone, a baseline need only fill a list. In a blend, rules must not change its scores.
        is_alone = len(model.parts) == 1 or part.name not in model.parts
        limits = self.limits if is_alone else Limits()
        n = self.rules.n if is_alone else _BASELINE_CANDIDATES
        if limits.caps or (model.trend and is_alone and part.name in model.parts):
            n = _WHOLE_LINE
        is_trending = part.name == "trending"
        appeal = graph.heat(part, model.half_life) if is_trending else graph.popularity(part)
        order = {"shuffled": part.name == "random", "seed": self.rules.seed}
        allowed = limits.allowed(appeal)
        lineup = step("extras/lineup", appeal=appeal, allowed=allowed, items=graph.items, **order)
        lineup = lineup.kept() if allowed is appeal else audience.keep(lineup)
        hidden = union([audience.seen, *([limits.banned] if limits.banned else [])])
        walked = step(
            "extras/baseline_scores",
            lineup=lineup,
            served=batch(served, "number"),
            hidden=batch(hidden),
            n=n,
            **order,
        )
        if not is_alone:
            walked = top(self._unseen(walked), n)
        own = step("extras/own_votes", entries=walked, vote=Text("score"), power=1)
        costs = union([flat_costs(served, n), flat_costs(audience.seen, 1, "user_no")])
        return self._voting(part.name, part, own, costs)

    def scores(self, part: Part, votes: Relation) -> Relation:
        scores = step("algorithm/scores", votes=votes, highest=count(self.graph.items))
        if part.loyalty:
            counted = {"items": self.graph.items, "log": self.graph.valued(part)}
            factors = step("extras/loyalties", loyalty=part.loyalty, **counted).kept()
            scores = step("extras/boosted", scores=scores, factors=factors)
        if not part.novelty:
            return scores
        counted = {"items": self.graph.items, "popularity": self.graph.fans(part)}
        factors = step("extras/novelties", novelty=part.novelty, **counted).kept()
        return step("extras/boosted", scores=scores, factors=factors)

    def _unseen(self, scores: Relation) -> Relation:
        if self.include_seen:
            return scores
        return step("algorithm/unseen", scores=scores, pairs=batch(self.audience.seen))

    def _voting(self, kind: str, part: Part, votes: Relation, costs: Relation) -> Voting:
        return Voting(kind, part, votes, self._unseen(self.scores(part, votes)), costs)
