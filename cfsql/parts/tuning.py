"""What a part needs in order to say what `tune` may try: facts about the data, and features."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from cfsql.engine.plan import Relation
from cfsql.parts.catalogue import Catalogue

if TYPE_CHECKING:
    from cfsql.parts.base import Ballot, Part, Tables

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
    goal: str | None = None  # the kind or meaning of event that others lead to
    has_looks: bool = False  # whether some events vote and are no hits
    catalogue: Catalogue | None = None
    has_titles: bool = False

    @property
    def is_dense(self) -> bool:
        return self.pairs >= _DENSE * self.items

    def share_of_days(self, share: float) -> float:
        """As a round half-life."""
        return max(float(f"{self.days * share:.2g}"), 1e-6)


@dataclass(frozen=True)
class Feature(ABC):
    """A number that the learned ranker sees for each candidate. Its fields are saved with it."""

    name: ClassVar[str]
    meaning: ClassVar[str]  # completes "It leans on ...", and may name fields in {braces}
    keys: ClassVar[tuple[str, ...]] = ("item_no",)  # what a value belongs to
    needs_times: ClassVar[bool] = False
    reads_catalogue: ClassVar[bool] = False
    hops_again: ClassVar[bool] = False  # whether the candidates vote through item neighbours
    is_context: ClassVar[bool] = False  # whether only the trees use it, so that it is never dropped
    by_name: ClassVar[dict[str, type["Feature"]]] = {}

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            Feature.by_name[cls.name] = cls

    @abstractmethod
    def tables(self, ballot: "Ballot", parts: Sequence["Part"]) -> "Tables":
        """What it learns from everyone's data: all that `values` reads, whoever is served."""

    def values(self, ballot: "Ballot", parts: Sequence["Part"], candidates: Relation) -> Relation:
        """(the keys, value), by default its one table. A candidate without a row gets 0."""
        [table] = self.tables(ballot, parts).values()
        return table

    def check(self, parts: Sequence["Part"]) -> None:  # noqa: B027
        """Raises ValueError if it cannot work beside these parts."""

    def in_words(self) -> str:
        return self.meaning.format(**asdict(self))

    def saved(self) -> dict[str, Any]:
        return {"feature": self.name, **asdict(self)}

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> "Feature":
        settings = dict(saved)
        return cls.by_name[settings.pop("feature")](**settings)
