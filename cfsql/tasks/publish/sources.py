"""What one placement's model gives, by the model's own numbers: lists, votes and neighbours."""

from dataclasses import dataclass, replace
from functools import cached_property

from cfsql.engine.plan import Relation, step
from cfsql.ingest.options import Reading
from cfsql.parts.base import Part
from cfsql.parts.baselines import Baseline, Popular, Trending
from cfsql.parts.item import ItemCF
from cfsql.parts.log import Log
from cfsql.parts.next import Next
from cfsql.parts.recipients import Recipients
from cfsql.ranking.lists import Ranking
from cfsql.ranking.model import Model, Ranked, Single
from cfsql.ranking.rulebook import Rulebook
from cfsql.ranking.rules import Rules, Trait
from cfsql.tasks.ids import typed
from cfsql.tasks.publish.settings import Entry
from cfsql.tasks.recommend import Recommender, Whom
from cfsql.tasks.similar import Subjects
from cfsql.workspace.base import Data

_LENT = ("trend", "half_life", "slow_half_life", "learn_from")  # to a part that stands in
_LEADERS = 100  # best-sellers that variety puts in order


class _KeepingPushedOut(Rulebook):
    """Its lists go on with what caps and variety have pushed out, so that a target can tell."""

    def lists(self, scores: Relation, n: int) -> Relation:
        plain, scores = Rulebook(replace(self.limits, caps=None)), scores.once()
        both = {"ruled": super().lists(scores, n), "plain": plain.lists(scores, n)}
        return step("tasks/publish/with_pushed_out", **both)


@dataclass(frozen=True)
class Sources:
    data: Data
    entry: Entry
    reading: Reading

    @property
    def model(self) -> Model:
        return self.entry.placement.model

    @cached_property
    def recommender(self) -> Recommender:
        return Recommender(self.data, self.model, self.reading)

    @cached_property
    def rules(self) -> Rules:
        """Where there is a catalogue, a list holds only its items. Any --where sees to that."""
        rules, catalogue = self.entry.placement.rules, self.data.catalogue()
        if catalogue is None or rules.where is not None:
            return rules
        strays = self.recommender.graph.items.outside("id", catalogue.rows("item_id"), "item_id")
        return replace(rules, where="true") if self.data.backend.value(strays.count()) else rules

    @property
    def is_bought_only(self) -> bool:
        return self.entry.placement.is_repeats_only

    @property
    def named_items(self) -> list[Relation]:
        pinned = [typed([id for _, id in self.rules.pin])] if self.rules.pin else []
        return [self.recommender.graph.items.columns("id"), *pinned]

    @property
    def named_users(self) -> list[Relation]:
        pairs = self.stranger.rulebook.limits.banned_ids
        return [pairs.columns(id="user_id")] if pairs else []

    @cached_property
    def fallback(self) -> Baseline:
        has_times = self.data.backend.value(self.recommender.graph.log.contents["times"])
        return self.model.fallback(self.rules.fallback or (Trending if has_times else Popular).name)

    @cached_property
    def stranger(self) -> Ranking:
        """The best-sellers under the rules. No user has the empty id."""
        rules = replace(self.rules, n=_LEADERS, fallback=self.fallback.name, only_bought=False)
        no_one = Recipients.of_users(self.recommender.graph, typed([""]), "id", "few")
        return self.recommender.ranking(no_one, rules)

    @cached_property
    def lists(self) -> tuple[Relation, Relation]:
        """The lists of `recommend --all` with phrase_no and plain_rank, and their phrases."""
        rules = replace(self.rules, n=self.entry.settings.depth, fallback=None)
        if not rules.variety:  # the live query places pins, which only variety must know of
            rules = rules.without(Trait.ADDS_ITEMS)
        users, recommender = self.entry.users, self.recommender
        whom = Whom.of(self.model, users=users, everyone=users is None)
        ranking = recommender.ranking(recommender.recipients(whom, rules), rules)
        if not rules.given(Trait.PER_LIST):
            lists, phrases = recommender.answers.phrases(ranking, ranking.reasoned())
            return lists.columns("*", plain_rank="cast(null as integer)"), phrases
        ranking = replace(ranking, rulebook=_KeepingPushedOut(**vars(ranking.rulebook)))
        return recommender.answers.phrases(ranking, ranking.reasoned())

    @property
    def _for_an_item(self) -> Rules:
        rules = self.rules.without(Trait.PER_USER | Trait.ADDS_ITEMS)
        return replace(rules, n=self.entry.settings.neighbours)

    def _by_part(self, part: Part) -> Recommender:
        own = {name: getattr(self.model, name) for name in _LENT}
        return Recommender(self.data, Single.of_part(part, **own), self.reading)

    def _by_itemcf(self) -> Recommender:
        """For a model that has no neighbours of its own."""
        events = self.model.valuation
        return self._by_part(ItemCF(liked=events.liked, event_weights=events.event_weights))

    @cached_property
    def voting(self) -> Recommender:
        return self.recommender if self.model.neighbourly else self._by_itemcf()

    @cached_property
    def leading_next(self) -> Recommender | None:
        """The part `next`, where it has most of a ranker's weight.

        Such a ranker has learned from long histories, and misjudges a visitor with one item.
        The part votes without its novelty, which the stored list has already.
        """
        model, weights = self.model, self.model.weights
        for name, part in model.parts.items() if isinstance(model, Ranked) else ():
            if isinstance(part, Next) and 2 * weights[name] > sum(weights.values()):
                return self._by_part(replace(part, novelty=0.0))
        return None

    def lone_lists(self, recommender: Recommender, items: Relation) -> tuple[Relation, Relation]:
        """What a model gives a visitor who has one of these items alone, and these visitors."""
        visits = step("tasks/publish/lone_visits", items=items).requested()
        visitors = Recipients.of_visitors(recommender.graph, visits, Log.of(visits), "most")
        visitors = replace(visitors, viewed=visitors.seen)
        return recommender.ranking(visitors, self._for_an_item).lists(), visitors.served

    @property
    def blends_neighbours(self) -> bool:
        """Whether several parts have a say in what is similar, so that the votes must tell."""
        parts = [part for part in self.model.neighbourly if part.side == "item"]
        return len(parts) > 1 and not self.model.is_stored

    @cached_property
    def nearest(self) -> tuple[Relation, Relation]:
        """The answer of `similar --all`, and the items by whose numbers it goes."""
        has_own = any(part.side == "item" for part in self.model.neighbourly)
        recommender = self.recommender if has_own else self._by_itemcf()
        rules = replace(self._for_an_item, include_seen=False)
        return Subjects("item", None).nearest(recommender, rules), recommender.graph.items
