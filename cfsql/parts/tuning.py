"""What a part needs in order to say what `tune` may try: facts about the data."""

from collections.abc import Mapping
from dataclasses import dataclass

from cfsql.parts.catalogue import Catalogue

Ladders = Mapping[str, tuple[float, ...]]  # for each setting, the values to try, in order of size
KindWeights = tuple[tuple[str, float], ...]
_DENSE = 40  # users an item


@dataclass(frozen=True)
class Facts:
    """What the training data has, and what `tune` was asked."""

    pairs: int
    items: int
    users: int
    steps: int  # distinct times of one user
    events: int  # that vote
    days: float = 0.0  # that the events span; 0 without times
    is_ordered: bool = False  # whether validation asks what comes next, and not for gaps
    include_seen: bool = False
    strengths: tuple[str, ...] = ("one",)  # the values of --weight that the data supports
    has_looks: bool = False  # whether some events vote and are no hits
    catalogue: Catalogue | None = None
    has_titles: bool = False

    @property
    def is_dense(self) -> bool:
        return self.pairs >= _DENSE * self.items

    def share_of_days(self, share: float) -> float:
        """As a round half-life."""
        return max(float(f"{self.days * share:.2g}"), 1e-6)
