"""Lists and reasons as they are shown: with ids, titles and words."""

from dataclasses import dataclass, replace

from cfsql.engine import packing
from cfsql.engine.plan import Relation, step
from cfsql.ranking.lists import Ranking
from cfsql.tasks.recommend.lookup import Lookup

_WORDING_COST = 4  # a row of text takes about as much memory as so many votes


@dataclass(frozen=True)
class Answers:
    ids: Lookup

    def recommendations(self, ranking: Ranking, lists: Relation, reasons: bool) -> Relation:
        """The answer of `recommend`. With `reasons`, `lists` holds each item's best reason."""
        hidden = ["user_no", "item_no"]
        if reasons:
            # There is no column that says whether because_id is an item or a user.
            is_plain = not ranking.rules.fallback and all(
                one.is_evident and one.cause == "history" for one in ranking.kinds_of_reason
            )
            shown = self.worded_lists(ranking, ranking.filled_reasons(lists), in_words=not is_plain)
            hidden += ["kind", "because_no", "detail", *(["reason"] if is_plain else [])]
        else:
            shown = ranking.filled(lists)
        inputs = {"served": ranking.recipients.served, "labels": self.labels(ranking)}
        return step("tasks/show/recommendations", lists=shown, **inputs).without(*hidden)

    def explanations(self, ranking: Ranking, reasons: Relation, worded: bool = False) -> Relation:
        in_words = worded or not all(one.is_evident for one in ranking.kinds_of_reason)
        shown = self._worded(ranking, reasons, with_ids=True, in_words=in_words)
        inputs = {"served": ranking.recipients.served, "labels": self.labels(ranking)}
        answer = step("tasks/show/explanations", reasons=shown, **inputs)
        return answer if in_words else answer.without("reason")

    def labels(self, ranking: Ranking) -> Relation:
        return self.ids.labels(pins=ranking.rulebook.pins)

    def worded_lists(self, ranking: Ranking, lists: Relation, in_words: bool = True) -> Relation:
        """In batches, since the joins hold their rows in memory."""
        recipients, rows = ranking.recipients, _WORDING_COST * ranking.rules.n
        lists = lists.costing(packing.rows_each(recipients.served, "number", rows))
        worded = self._worded(ranking, lists, in_words=in_words)
        return recipients.keep(worded, ranking.job("Wording reasons"))

    def _worded(
        self, ranking: Ranking, reasons: Relation, with_ids: bool = False, in_words: bool = True
    ) -> Relation:
        """With because_id, because_title and reason, which is fit to show only `in_words`."""
        if in_words and self.tables(ranking):
            verbs = self._verbs(ranking).per()
            reasons = step("tasks/show/fitting_words", reasons=reasons, verbs=verbs)
        inputs = {"labels": self.ids.labels(), "users": ranking.graph.users}
        return step("tasks/show/worded_reasons", reasons=reasons, with_ids=with_ids, **inputs)

    def tables(self, ranking: Ranking) -> dict[str, Relation]:
        """What the words of anyone's reasons are made from."""
        if not any("{verb}" in one.wording for one in ranking.kinds_of_reason):
            return {}
        graph, liked = ranking.graph, ranking.model.first_part.liked
        return {"verbs": graph.everyone.verbs(liked, graph.log.contents).kept()}

    def _verbs(self, ranking: Ranking) -> Relation:
        everyones, recipients = self.tables(ranking)["verbs"], ranking.recipients
        if recipients.people is ranking.graph.everyone and self.ids.data.backend.has(everyones):
            return everyones
        theirs = replace(recipients.people, users=recipients.served)
        liked = ranking.model.first_part.liked
        return recipients.keep(theirs.verbs(liked, ranking.graph.log.contents))
