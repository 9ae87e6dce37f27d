"""Lists and reasons as they are shown: with ids, titles and words."""

from dataclasses import dataclass

from cfsql.engine.plan import Relation, step, without
from cfsql.models.ranking import Ranking
from cfsql.tasks.recommend.ids import Lookup


@dataclass(frozen=True)
class Answers:
    ids: Lookup

    def recommendations(self, ranking: Ranking, lists: Relation, reasons: bool) -> Relation:
        """The answer of `recommend`. With `reasons`, `lists` holds each item's best reason."""
        shown, hidden = lists, ["user_no", "item_no"]
        if reasons:
            shown = without(lists, "kind", "because_no", "contribution", "detail")
        shown = ranking.filled(shown)
        if reasons:
            fallback = ranking.rules.fallback
            shown = step("tasks/show/reasoned_lists", lists=shown, reasons=lists, fallback=fallback)
            shown = self._worded(shown)
            hidden += ["kind", "because_no", "detail"]
            hidden += ["reason"] * (self._has_only("item") and not fallback)
        served = ranking.audience.served
        answer = step(
            "tasks/show/recommendations", lists=shown, served=served, labels=self.ids.labels()
        )
        return without(answer, *hidden)

    def explanations(self, ranking: Ranking, reasons: Relation, worded: bool = False) -> Relation:
        inputs = {"served": ranking.audience.served, "labels": self.ids.labels()}
        answer = step("tasks/show/explanations", reasons=self._worded(reasons, True), **inputs)
        return without(answer, *["reason"] * (self._has_only("item", "user") and not worded))

    def _has_only(self, *kinds: str) -> bool:
        """Whether all reasons are of these kinds, and so need no words beside their ids."""
        parts = self.ids.model.parts
        hops = any(part.hop for part in parts.values())
        return parts.keys() <= set(kinds) and not hops and not self.ids.model.trend

    def _worded(self, reasons: Relation, with_ids: bool = False) -> Relation:
        return step(
            "tasks/show/worded_reasons",
            reasons=reasons,
            labels=self.ids.labels(),
            users=self.ids.graph.users,
            half_life=self.ids.model.half_life,
            with_ids=with_ids,
        )
