"""The learned ranker as a finalist: what it keeps of the panel, and how it does on new users."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from cfsql.engine import packing
from cfsql.engine.plan import Job, Relation, step, union
from cfsql.parts.base import Feature, Part
from cfsql.parts.kernel import top
from cfsql.ranking import ranker
from cfsql.ranking.model import Blend, Ranked
from cfsql.ranking.ranker import Ranker
from cfsql.tasks.tune.learning import grow_trees, learn_weights
from cfsql.tasks.tune.trials import MACROS, Period, Trial, Trials

FEWEST_USERS = 300  # with a hit among their candidates. Fewer cannot teach and judge a ranker
_USERS_A_TREE, _MOST_TREES = 50, 40
_JUDGED_TREES = 15  # these bring most of the gain, and judging needs no more
# The fit that a part or feature must add to stay, for each unit of the hits' weight.
_WORTH_A_PART, _WORTH_A_FEATURE = 0.002, 0.0005
_CHANCE = 2.0  # about the fit that a useless one adds by luck

Source = Part | Feature


class Contender:
    """A blend's trend and weights, over some parts and features, with a ranker still to learn."""

    def __init__(
        self,
        trials: Trials,
        blend: Blend,
        merits: Mapping[Part, float],
        features: Sequence[Feature],
        seed: int,
    ) -> None:
        """`merits` has the parts, each with its metric when it is alone."""
        self.trials, self.backend, self._blend, self._seed = trials, trials.backend, blend, seed
        self._merits, self.parts, self.features = merits, list(merits), tuple(features)
        self.model = Ranked.over(
            [(part, self._weight(part)) for part in self.parts],
            Ranker(self.features),
            trend=blend.trend,
            half_life=blend.half_life,
            slow_half_life=blend.slow_half_life,
        )
        self._votings = sum(part.count_votings for part in self.parts)
        self._terms = ranker.count_terms(self._votings, features)
        self._described = {period: self._describe(period) for period in trials.periods}
        self.examples = union(self._examples(period) for period in trials.periods).kept()

    def users(self, examples: Relation | None = None) -> int:
        users = step("tasks/tune/ranker/teachers", examples=examples or self.examples)
        return int(self.backend.value(users["users"]))

    def pruned(self, needed: Collection[Part]) -> tuple["Contender", dict[Source, float]]:
        """Without what adds next to nothing, and the fit that each of the rest adds."""
        linear = learn_weights(self.backend, self.examples, self._terms)
        weight = self.backend.value(
            step("tasks/tune/ranker/teachers", examples=self.examples)["weight"]
        )
        # The blend's term is left out: it would stand in for the very part that is being judged.
        kept = self._terms_by_source()

        def loss(source: Source) -> float:
            terms = {term for each in kept.values() for term in each}
            return linear.explained(terms) - linear.explained(terms - kept[source])

        # The panel has what tends to help most first, so the later of two alike goes.
        for feature in reversed(self.features):
            if not feature.is_context and loss(feature) < max(_CHANCE, _WORTH_A_FEATURE * weight):
                del kept[feature]
        for part in reversed(self.parts):
            if part not in needed and loss(part) < max(_CHANCE, _WORTH_A_PART * weight):
                del kept[part]
        worths = {source: loss(source) for source in kept}
        merits = {part: merit for part, merit in self._merits.items() if part in kept}
        features = [feature for feature in self.features if feature in kept]
        if len(kept) < len(self.parts) + len(self.features):
            for table in (self.examples, *self._described.values()):
                self.backend.free(table)
        return Contender(self.trials, self._blend, merits, features, self._seed), worths

    def judged(self) -> Trial[Ranked]:
        """Each half of the users is ranked by what was learned from the other half alone."""
        others = (self.examples.where(f"half <> {half}") for half in (0, 1))
        rankers = [self._learned(examples, _JUDGED_TREES) for examples in others]
        gains = []
        for period, described in self._described.items():
            halves = (self._halves(period).where(f"half = {half}") for half in (0, 1))
            theirs = (described.per().among("user_no", half, "user_no") for half in halves)
            scores = union(one.scores(rows) for one, rows in zip(rankers, theirs, strict=True))
            costs = packing.rows_each(period.served, "number", 10 * ranker.CANDIDATES)
            lists = top(scores, self.trials.n).costing(costs)
            gains.append(period.gains(lists.kept(Job("Judging the ranker", described.count()))))
        return Trial(self.model, union(gains))

    def learned(self) -> Ranked:
        """From all validation users."""
        return replace(self.model, ranker=self._learned(self.examples, _MOST_TREES))

    def _weight(self, part: Part) -> float:
        """Parts of one kind share its weight in the blend, by the squares of their merits."""
        alike = {one: x**2 + 1e-9 for one, x in self._merits.items() if one.name == part.name}
        share = alike[part] / sum(alike.values())
        return max(round(self._blend.weights[part.name] * share, 3), 0.001)

    def _learned(self, examples: Relation, most_trees: int) -> Ranker:
        weights = learn_weights(self.backend, examples, self._terms).weights
        linear = Ranker(self.features, tuple(weights))
        count = min(self.users(examples) // _USERS_A_TREE, most_trees)
        trees = (
            grow_trees(self.backend, examples, linear, self._votings + 1, count) if count else ()
        )
        return replace(linear, trees=trees)

    def _terms_by_source(self) -> dict[Source, set[int]]:
        """As sql/ranking/ranker/described.sql lays them out, counting from 1."""
        terms: dict[Source, set[int]] = {}
        owners = (part for part in self.parts for _ in range(part.count_votings))
        for term, part in enumerate(owners, 1):
            terms.setdefault(part, set()).update((term, term + self._votings))
        return terms | {one: {at} for at, one in enumerate(self.features, 2 * self._votings + 2)}

    def _describe(self, period: Period) -> Relation:
        ranking = period.ranking(self.model)
        candidates = self.model.candidates(ranking.ballot, period.shortlists(self.model))
        return candidates.kept(ranking.job("Finding features"))

    def _halves(self, period: Period) -> Relation:
        return step(
            "tasks/tune/ranker/halves", MACROS, served=period.served, seed=self._seed
        ).kept()

    def _examples(self, period: Period) -> Relation:
        return step(
            "tasks/tune/ranker/examples",
            described=self._described[period],
            hits=period.hits,
            halves=self._halves(period),
            period=period.number,
        )
