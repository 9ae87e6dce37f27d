"""Puts reasons into words. Many rows read alike, so each different sentence is worded once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cfsql.engine import packing
from cfsql.engine.plan import Relation, step, union
from cfsql.parts.base import Reason, Tables
from cfsql.ranking.lists import Ranking
from cfsql.tasks.recommend.lookup import Lookup

_ROW_COST = 4  # a reason with its verb takes about as much memory as so many votes
_NO_VERBS = {"verb": "''", "times": "1"}


@dataclass(frozen=True)
class Words:
    """The words for one ranking's reasons, which are rows with a reason_no and a because_no."""

    ids: Lookup
    ranking: Ranking
    is_for_customers: bool = True  # then no user is named, and a title has no id beside it
    in_full: bool = True  # without it, only the id and title behind each reason are fit to show

    @property
    def kinds(self) -> Sequence[Reason]:
        kinds = self.ranking.reasoning.kinds
        return [reason.anonymous for reason in kinds] if self.is_for_customers else kinds

    def worded(self, reasons: Relation) -> Relation:
        """The rows with kind, because_id, because_title and reason."""
        numbered, phrases = self.phrases(reasons)
        return step("tasks/show/words/worded", reasons=numbered, phrases=phrases)

    def phrases(self, reasons: Relation) -> tuple[Relation, Relation]:
        """The rows with a phrase_no, and (phrase_no, because_no, reason, ...) for each phrase."""
        keep, keyed = self.ranking.recipients.keep, self._keyed(reasons)
        sentences = keep(step("tasks/show/words/distinct_keys", keyed=keyed))
        phrases = step(
            "tasks/show/words/phrases",
            sentences=self._detailed(sentences),
            labels=self.ids.labels(),
            users=self.ranking.graph.users,
            kinds=[reason.kind for reason in self.kinds],
            wordings=[reason.wording for reason in self.kinds],
            by_users=[-1, *(at for at, reason in enumerate(self.kinds) if reason.cause == "user")],
            with_ids=not self.is_for_customers,
        )
        numbered = step("tasks/show/words/numbered", keyed=keyed, sentences=sentences)
        return numbered, keep(phrases.columns("*", because_no="nullif(cause_no, 0)"))

    def tables(self) -> Tables:
        """What the words of anyone's reasons are made from."""
        if not self._saying("{verb}"):
            return {}
        graph, liked = self.ranking.graph, self.ranking.model.valuation.liked
        return {"verbs": graph.everyone.verbs(liked, graph.log.contents).kept()}

    def _saying(self, word: str) -> list[int]:
        """The numbers of the reasons whose wording has this placeholder."""
        return [at for at, one in enumerate(self.kinds) if self.in_full and word in one.wording]

    def _keyed(self, reasons: Relation) -> Relation:
        recipients = self.ranking.recipients
        # An empty list has no type, so each list has a number that no reason has.
        saying = {f"with_{x}": [-1, *self._saying(f"{{{x}}}")] for x in ("verb", "times", "detail")}
        if not self._saying("{verb}"):
            no_verbs = reasons.where("false").columns("user_no", "item_no", **_NO_VERBS)
            return step("tasks/show/words/keyed", reasons=reasons, verbs=no_verbs, **saying)
        # In batches, since the join holds its rows in memory.
        cost = packing.rows_each(recipients.served, "number", _ROW_COST * self.ranking.rules.n)
        inputs = {"reasons": reasons.per().costing(cost), "verbs": self._verbs().per()}
        keyed = step("tasks/show/words/keyed", **inputs, **saying)
        return recipients.keep(keyed, self.ranking.job("Wording reasons"))

    def _verbs(self) -> Relation:
        ranking, everyones = self.ranking, self.tables()["verbs"]
        recipients, graph = ranking.recipients, ranking.graph
        if recipients.people is graph.everyone and self.ids.data.backend.has(everyones):
            return everyones
        theirs = replace(recipients.people, users=recipients.served)
        return recipients.keep(theirs.verbs(ranking.model.valuation.liked, graph.log.contents))

    def _detailed(self, sentences: Relation) -> Relation:
        detailed = sentences.columns("*", detail="''")
        for number in self._saying("{detail}"):
            theirs = sentences.where(f"reason_no = {number:d}")
            pairs = theirs.columns(item_no="about_no", because_no="cause_no")
            details = union(find(pairs) for find in self.kinds[number].details)
            inputs = {"sentences": detailed, "details": details}
            detailed = step("tasks/show/words/detailed", reason_no=number, **inputs)
        return detailed
