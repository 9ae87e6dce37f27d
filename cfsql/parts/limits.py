"""Which items a list may hold, as numbers. Baselines read this too, to score no more than that."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cfsql.engine.plan import Relation, step


@dataclass(frozen=True)
class Limits:
    # The items (number) that a rule lets through, or leaves out, by the rule's name.
    only: Mapping[str, Relation] = field(default_factory=dict)
    excluded: Mapping[str, Relation] = field(default_factory=dict)
    banned: Relation | None = None  # (owner, number): what is ruled out for one list alone
    wanted: Relation | None = None  # (owner, number): all that one list may hold
    caps: Relation | None = None  # from ranking/caps.sql
    boosts: Relation | None = None  # (item_no, factor)
    # What `banned` and `caps` are made from, for a live list that applies those rules again.
    banned_ids: Relation | None = None  # (user_id, item_id), also of users who are not served
    capped: Relation | None = None  # (item_no, attribute, cap)

    def allowed(self, entries: Relation, key: str = "item_no") -> Relation:
        """Applies the rules that are the same for every list."""
        for chosen in self.only.values():
            entries = entries.among(key, chosen)
        for chosen in self.excluded.values():
            entries = entries.outside(key, chosen)
        return entries

    def boosted(self, scores: Relation) -> Relation:
        return step("parts/boosted", scores=scores, factors=self.boosts) if self.boosts else scores

    def permitted(
        self, entries: Relation, owner: str = "user_no", key: str = "item_no"
    ) -> Relation:
        entries = self.allowed(entries, key)
        if self.banned:
            entries = entries.lacking(self.banned.per("owner"), **{owner: "owner", key: "number"})
        if self.wanted:
            entries = entries.matching(self.wanted.per("owner"), **{owner: "owner", key: "number"})
        return entries
