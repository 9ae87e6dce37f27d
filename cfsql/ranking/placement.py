"""A place on a site where lists are shown."""

from dataclasses import dataclass

from cfsql.ranking.model import Model
from cfsql.ranking.rules import Rules


@dataclass(frozen=True)
class Placement:
    """The model that makes a place's lists, and the rules that they follow."""

    name: str
    model: Model
    rules: Rules

    @property
    def is_repeats_only(self) -> bool:
        """Whether its lists hold nothing but what the user has bought before."""
        parts = self.model.parts.values()
        return self.rules.only_bought or all(part.includes_seen for part in parts)
