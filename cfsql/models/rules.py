"""What a list may hold, and the steps that cut scores down to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cfsql.engine.plan import Relation, among, batch, contenders, outside, step
from cfsql.options import MAX_LENGTH, Options, numbers_by_name, option


@dataclass(frozen=True)
class Rules(Options):
    """As they were given. `only`, `exclude` and `exclude_pairs` are files, frames or ids."""

    heading = "What a list may hold"

    n: int = option(10, "N", "Length of a list.", between=(1, MAX_LENGTH), heading="Everyday")
    only: Any = option(None, "FILE", "Only the items in this file.", kind=Path)
    exclude: Any = option(None, "FILE", "Never the items in this file.", kind=Path)
    exclude_pairs: Any = option(None, "FILE", "Never these items for these users.", kind=Path)
    where: str | None = option(None, "CONDITION", 'On the catalogue, such as "stock > 0".')
    max_per: tuple[tuple[str, int], ...] = option(
        (),
        "COLUMN=M",
        "At most M items share a value, such as category=2.",
        parse=numbers_by_name(1, MAX_LENGTH, whole=True),
        repeatable=True,
    )
    include_seen: bool = option(False, None, "Allow items that the user has had.")
    fallback: str | None = option(
        None, "MODEL", "Fill short lists, and serve unknown users.", choices=("popular", "trending")
    )
    seed: int = option(0, "S", "Seed of whatever is random.", between=(-(2**63), 2**63 - 1))

    @property
    def files(self) -> tuple[object, ...]:
        return self.only, self.exclude, self.exclude_pairs


@dataclass(frozen=True)
class Limits:
    """The rules over numbered items. They apply before the top N is cut."""

    only: Sequence[Relation] = ()  # (number)
    excluded: Sequence[Relation] = ()
    banned: Relation | None = None  # (user_no, item_no)
    caps: Relation | None = None

    def allowed(self, entries: Relation) -> Relation:
        """Applies the rules that are the same for everyone."""
        for chosen in self.only:
            entries = among(entries, "item_no", chosen)
        for chosen in self.excluded:
            entries = outside(entries, "item_no", chosen)
        return entries

    def permitted(self, scores: Relation) -> Relation:
        scores = self.allowed(scores)
        if self.banned:
            scores = step("algorithm/unseen", scores=scores, pairs=batch(self.banned))
        return scores

    def lists(self, scores: Relation, n: int) -> Relation:
        scores = self.permitted(scores)
        if self.caps:
            has_several = step("extras/cap_facts", caps=self.caps)["has_several"]
            scores = step(
                "extras/capped", scores=scores, caps=self.caps, n=n, has_several=has_several
            )
            return step("algorithm/lists", scores=scores, n=n)
        return top(scores, n)


def top(scores: Relation, n: int) -> Relation:
    return step("algorithm/lists", scores=contenders(scores, "user_no", "score", n), n=n)
