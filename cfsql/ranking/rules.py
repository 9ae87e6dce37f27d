"""What a list may hold, and the steps that cut scores down to it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cfsql.engine.plan import Relation, step
from cfsql.options import MAX_LENGTH, Options, numbers_by_name, option
from cfsql.parts import FALLBACKS
from cfsql.parts.kernel import top
from cfsql.parts.limits import Limits


@dataclass(frozen=True)
class Rules(Options):
    """As they were given. `only`, `exclude` and `exclude_pairs` are files, frames or ids."""

    heading = "What a list may hold"

    n: int = option(
        10, "N", "How many items a list holds.", between=(1, MAX_LENGTH), heading="Everyday"
    )
    only: Any = option(None, "FILE", "Recommend only the items in this file.", kind=Path)
    exclude: Any = option(None, "FILE", "Never recommend the items in this file.", kind=Path)
    exclude_pairs: Any = option(
        None, "FILE", "Rule out items for single users, from rows of user and item.", kind=Path
    )
    where: str | None = option(
        None,
        "CONDITION",
        'Recommend only items whose catalogue row meets this SQL, such as "stock > 0".',
    )
    max_per: tuple[tuple[str, int], ...] = option(
        (),
        "COLUMN=M",
        "Allow at most M items with one value of a catalogue column, such as category=2.",
        parse=numbers_by_name(1, MAX_LENGTH, whole=True),
        repeatable=True,
    )
    include_seen: bool = option(False, None, "Also recommend items that the user has had.")
    fallback: str | None = option(
        None,
        "MODEL",
        "Fill short lists and serve unknown users with best-sellers.",
        choices=tuple(FALLBACKS),
    )
    seed: int = option(
        0, "S", "The seed of the random model and of random splits.", between=(-(2**63), 2**63 - 1)
    )

    @property
    def files(self) -> tuple[object, ...]:
        return self.only, self.exclude, self.exclude_pairs


@dataclass(frozen=True)
class Rulebook:
    """The rules over numbered items. `lists` is the one place where they apply."""

    limits: Limits = Limits()

    def narrowed(self, chosen: Relation) -> "Rulebook":
        """For these items alone."""
        return replace(self, limits=replace(self.limits, only=[*self.limits.only, chosen]))

    def lists(self, scores: Relation, n: int) -> Relation:
        scores = self.limits.permitted(scores)
        if not (caps := self.limits.caps):
            return top(scores, n)
        several = caps.where("array_length(limits) > 1").count()
        scores = step("ranking/capped", scores=scores, caps=caps, n=n, several=several)
        return step("parts/kernel/lists", scores=scores, n=n)
