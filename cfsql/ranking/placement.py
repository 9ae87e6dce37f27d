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
