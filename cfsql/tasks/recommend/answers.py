"""Lists and reasons as they are shown: with ids, titles and words."""

from dataclasses import dataclass

from cfsql.engine.plan import Relation, step
from cfsql.ranking.lists import Ranking
from cfsql.tasks.recommend.lookup import Lookup


@dataclass(frozen=True)
class Answers:
    ids: Lookup

    def recommendations(self, ranking: Ranking, lists: Relation, reasons: bool) -> Relation:
        """The answer of `recommend`. With `reasons`, `lists` holds each item's best reason."""
        hidden = ["user_no", "item_no"]
        if reasons:
            shown = self.worded(ranking, ranking.filled_reasons(lists))
            hidden += ["kind", "because_no", "detail"]
            # There is no column that says whether because_id is an item or a user.
            kinds = ranking.kinds_of_reason
            is_plain = all(one.is_evident and one.cause == "history" for one in kinds)
            hidden += ["reason"] if is_plain and not ranking.rules.fallback else []
        else:
            shown = ranking.filled(lists)
        inputs = {"served": ranking.recipients.served, "labels": self.ids.labels()}
        return step("tasks/show/recommendations", lists=shown, **inputs).without(*hidden)

    def explanations(self, ranking: Ranking, reasons: Relation, worded: bool = False) -> Relation:
        inputs = {"served": ranking.recipients.served, "labels": self.ids.labels()}
        shown = self.worded(ranking, reasons, with_ids=True)
        answer = step("tasks/show/explanations", reasons=shown, **inputs)
        is_plain = all(one.is_evident for one in ranking.kinds_of_reason)
        return answer.without("reason") if is_plain and not worded else answer

    def worded(self, ranking: Ranking, reasons: Relation, with_ids: bool = False) -> Relation:
        inputs = {"labels": self.ids.labels(), "users": ranking.graph.users}
        return step("tasks/show/worded_reasons", reasons=reasons, with_ids=with_ids, **inputs)
