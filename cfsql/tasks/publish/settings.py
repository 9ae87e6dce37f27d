"""What is asked of `publish` for one placement."""

import json
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path

from cfsql.options import Options, option
from cfsql.ranking.model import saved
from cfsql.ranking.placement import Placement
from cfsql.ranking.rules import Trait
from cfsql.tasks.ids import Ids

DEFAULT = "default"  # the placement that was published without a name


@dataclass(frozen=True)
class Publishing(Options):
    heading = "Everyday"

    depth: int = option(100, "N", "How many candidates to keep for each user.", between=(0, 1000))
    neighbours: int = option(
        80, "N", "How many neighbours to keep for each item.", between=(0, 1000)
    )
    visit_weight: float = option(
        0.5,
        "W",
        "The share of a live score that comes from the user's new events.",
        between=(0.01, 0.99),
    )


@dataclass(frozen=True)
class Entry:
    """A placement, and how much of it to store."""

    placement: Placement
    settings: Publishing = field(default_factory=Publishing)
    users: "Ids | None" = None  # who gets a stored list, if not everyone

    @property
    def given_rules(self) -> dict[str, str]:
        """Each rule that is in force, with its value as it would be typed."""
        rules = self.placement.rules
        given = {name: _named(getattr(rules, name)) for name in rules.given(Trait.READS_FILE)}
        for name, declared in rules.declared().items():
            if name not in given and (value := getattr(rules, name)) != declared.default:
                is_pairs = isinstance(value, tuple)
                given[name] = ", ".join(f"{a}={b}" for a, b in value) if is_pairs else str(value)
        return given

    def as_json(self) -> str:
        """The text is the same on two nights if the same was asked, whatever `tune` has learned."""
        model = self.placement.model
        return json.dumps(
            {
                "model": model.name if model.is_stored else saved(model),
                "rules": self.given_rules,
                "users": None if self.users is None else _named(self.users),
                **asdict(self.settings),
            }
        )


def _named(source: object) -> str:
    """A file goes by its name. Ids that were given in Python may be people's, and are left out."""
    return Path(source).name if isinstance(source, str | PathLike) else "a given list"
