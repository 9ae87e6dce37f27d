"""Lists and reasons as they are shown: with ids, titles and words."""

from dataclasses import dataclass

from cfsql.engine.plan import Relation, step
from cfsql.ranking.lists import Ranking
from cfsql.tasks.recommend.lookup import Lookup
from cfsql.tasks.recommend.words import Words


@dataclass(frozen=True)
class Answers:
    ids: Lookup

    def recommendations(self, ranking: Ranking, lists: Relation) -> Relation:
        """The answer of `recommend`, from filled lists."""
        shown = step("tasks/show/recommendations", lists=lists, **self._names(ranking))
        return shown.without("user_no", "item_no")

    def with_reasons(
        self, ranking: Ranking, reasoned: Relation, in_words: bool = False
    ) -> Relation:
        """The answer of `recommend --reasons`. It has the column `reason` with `in_words`, and
        wherever the id behind a reason does not say it all."""
        kinds = ranking.reasoning.kinds
        in_words = in_words or not all(reason.anonymous.is_evident for reason in kinds)
        worded = Words(self.ids, ranking, in_full=in_words).worded(reasoned)
        hidden = ["kind", "reason_no", "because_no", *([] if in_words else ["reason"])]
        return self.recommendations(ranking, worded.without(*hidden))

    def explanations(self, ranking: Ranking, reasons: Relation, in_words: bool = False) -> Relation:
        """The answer of `explain`, which may name other users."""
        in_words = in_words or not all(reason.is_evident for reason in ranking.reasoning.kinds)
        worded = Words(self.ids, ranking, is_for_customers=False, in_full=in_words).worded(reasons)
        answer = step("tasks/show/explanations", reasons=worded, **self._names(ranking))
        return answer if in_words else answer.without("reason")

    def worded(self, ranking: Ranking, reasoned: Relation) -> Relation:
        """The rows of `Ranking.reasoned`, with because_id, because_title and reason."""
        return Words(self.ids, ranking).worded(reasoned)

    def phrases(self, ranking: Ranking, reasoned: Relation) -> tuple[Relation, Relation]:
        """The rows with a phrase_no, and (phrase_no, because_no, reason) for each phrase."""
        return Words(self.ids, ranking).phrases(reasoned)

    def labels(self, ranking: Ranking) -> Relation:
        return self.ids.labels(pins=ranking.rulebook.pins)

    def _names(self, ranking: Ranking) -> dict[str, Relation]:
        return {"served": ranking.recipients.served, "labels": self.labels(ranking)}
