"""`audience`: the people who are most likely to want an item."""

from dataclasses import dataclass, replace

from cfsql.engine import packing
from cfsql.engine.plan import Relation, step
from cfsql.errors import UsageError
from cfsql.options import Options, option
from cfsql.parts.base import shares
from cfsql.parts.kernel import nearest
from cfsql.parts.recipients import Recipients
from cfsql.ranking.rules import Rules
from cfsql.tasks.ids import several, typed
from cfsql.tasks.recommend import Recommender

RULES = {
    name: replace(Rules.declared()[name], help=help)
    for name, help in {
        "n": "How many people to list for each item.",
        "only": "List only the users in this file.",
        "exclude": "Never list the users in this file.",
        "exclude_pairs": "Rule out users for single items, from rows of user and item.",
        "include_seen": "Also list people who have the item.",
    }.items()
}


@dataclass(frozen=True)
class Audience(Options):
    heading = "Everyday"

    by: str = option(
        "expected",
        "NAME",
        "Rank people by the item's score for them, by its share of all their scores, or by "
        "that share times their number of items.",
        choices=("expected", "score", "share"),
    )

    def of_items(self, recommender: Recommender, asked: object, rules: Rules) -> Relation:
        """`asked` is one id or title, several, or None for all items."""
        model, graph = recommender.model, recommender.graph
        if not model.is_personal:
            raise UsageError(f"{model.name} is the same for everyone. Use a model such as itemcf.")
        items = graph.items
        if asked is not None:
            ids = [recommender.ids.resolve("item", one) for one in several(asked)]
            items = items.among("id", typed(ids), "id").kept()
        everyone = Recipients.everyone(graph)
        ranking = recommender.ranking(
            everyone, Rules(include_seen=rules.include_seen, exclude_pairs=rules.exclude_pairs)
        )
        of_users = Rules(only=rules.only, exclude=rules.exclude)
        people = recommender.rule_reader(of_users, everyone, side="user").limits()

        scores = self._scores(ranking.scores(), recommender)
        scores = ranking.rulebook.limits.permitted(scores.among("item_no", items))
        scores = people.allowed(scores, "user_no")
        # A blend may score the user's own items too, but owners stay unless it scores no others.
        scores_only_own = all(part.includes_seen for part in model.parts.values())
        if hidden := everyone.hidden(rules.include_seen or scores_only_own):
            scores = step("parts/kernel/unseen", scores=scores, pairs=hidden.per())
        hopeful = packing.contenders(scores, "item_no", "score", rules.n)
        hopeful = hopeful.columns(source="item_no", neighbour="user_no", similarity="score")
        best = nearest(everyone.keep(hopeful, ranking.job("Scoring everyone")), rules.n)
        return step("tasks/show/audiences", best=best, items=items, users=graph.users)

    def _scores(self, scores: Relation, recommender: Recommender) -> Relation:
        if self.by == "score":
            return scores
        if self.by == "share":
            return shares(scores)
        sizes = recommender.graph.counts("user")
        return step("ranking/expected_items", shares=shares(scores), sizes=sizes)
