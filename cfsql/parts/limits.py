"""Which items a list may hold, as numbers. Baselines read this too, to score no more than that."""

from collections.abc import Sequence
from dataclasses import dataclass

from cfsql.engine.plan import Relation, step


@dataclass(frozen=True)
class Limits:
    only: Sequence[Relation] = ()  # (number)
    excluded: Sequence[Relation] = ()  # (number)
    banned: Relation | None = None  # (owner, number): what is ruled out for one list alone
    caps: Relation | None = None  # from ranking/caps.sql
    boosts: Relation | None = None  # (item_no, factor)

    def allowed(self, entries: Relation, key: str = "item_no") -> Relation:
        """Applies the rules that are the same for every list."""
        for chosen in self.only:
            entries = entries.among(key, chosen)
        for chosen in self.excluded:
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
        return entries
