"""What every model has: parts, and a way to make scores of their votes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import mode
from typing import Any

from cfsql.engine.plan import Relation, Text, step
from cfsql.options import Options, option
from cfsql.parts import FALLBACKS, PARTS
from cfsql.parts.base import Ballot, Neighbourly, Part, Personal, Tables, shares
from cfsql.parts.baselines import Baseline
from cfsql.parts.catalogue import Catalogue
from cfsql.parts.graph import Graph
from cfsql.parts.item import ItemCF
from cfsql.parts.kernel import top
from cfsql.parts.log import Log
from cfsql.parts.settings import LOG, Valuation
from cfsql.ranking.tally import Tally

ALONE = {part.as_model(): name for name, part in PARTS.items()}  # each part, as a model by itself
BUILT_IN = (*ALONE, "blend")
_LEADERS = 200  # damping reorders this many candidates, through at most this many neighbours


@dataclass(frozen=True)
class Model(Options, ABC):
    """The interface of `Single`, `Blend` and `Ranked`. docs/models.md gives the formulas."""

    heading = "Scores"

    name: str
    parts: Mapping[str, Part]  # in the order of PARTS
    damping: float = option(
        0.0,
        "X",
        "Lower the scores of items that mostly resemble the user's other candidates.",
        between=(0, 100),
    )
    trend: float = option(
        0.0,
        "P",
        "Favour items that sell more than usual at present; 0.5 is a mild effect.",
        between=(0, 8),
        needs="times",
        heading=LOG,
    )
    half_life: float = option(
        7.0,
        "DAYS",
        "For --trend and trending, an event this many days old counts half.",
        between=(1e-6, 1e5),
        only_with="trend",
        heading=LOG,
    )
    slow_half_life: float | None = option(
        None,
        "DAYS",
        "For --trend, measure an item's usual sales with this half-life, not over all time.",
        between=(1e-6, 1e5),
        only_with="trend",
        heading=LOG,
    )
    learn_from: str | None = option(
        None,
        "CONDITION",
        "Learn only from events that meet this SQL on the event, its person and its item, such "
        "as \"country = 'France' and days_ago < 90\".",
        heading=LOG,
    )
    # If `tune` chose it: the split whose test events it did not read.
    chosen_on: Mapping[str, Any] | None = field(default=None, compare=False)

    @property
    @abstractmethod
    def kind(self) -> str:
        """What the model is underneath, whatever name it is stored under."""

    @property
    @abstractmethod
    def weights(self) -> dict[str, float]:
        """Each part's weight, by its name."""

    @property
    def is_stored(self) -> bool:
        """Whether it came with its own settings, from `tune`, `fit --as` or a file."""
        return self.name not in BUILT_IN

    @property
    def valuation(self) -> Valuation:
        """What an event is worth outside the parts: in the trend, the fallback and the reasons.

        These are the options that the parts share, so one part's own setting does not change them.
        """
        parts = self.parts.values()
        shared = {name: mode(getattr(one, name) for one in parts) for name in Valuation.declared()}
        return Valuation(**shared)

    @property
    def neighbourly(self) -> list[Neighbourly]:
        return [part for part in self.parts.values() if isinstance(part, Neighbourly)]

    @property
    def echoing(self) -> ItemCF | None:
        """The part through which damping finds echoes."""
        return next((part for part in self.parts.values() if isinstance(part, ItemCF)), None)

    @property
    def k(self) -> int | None:
        return next((part.k for part in self.neighbourly), None)

    @property
    def includes_seen(self) -> bool:
        return any(part.includes_seen for part in self.parts.values())

    @property
    def is_personal(self) -> bool:
        return any(isinstance(part, Personal) for part in self.parts.values())

    @property
    def hops_again(self) -> bool:
        """Whether a user's best candidates vote too."""
        return bool(self.damping)

    @property
    def is_blended(self) -> bool:
        """Whether a part's scores are weighed against something, and so cannot be cut short."""
        return len(self.parts) > 1

    def graph(self, log: Log, catalogue: Callable[[], Catalogue | None], titles: Relation) -> Graph:
        """The log, with all items that the parts can recommend."""
        read = self._described(catalogue, titles)
        described = max(filter(None, read), key=lambda one: bool(one.titles), default=None)
        further = [pairs for part in self.parts.values() for pairs in part.further_items(log)]
        return Graph.of(log, described, further)

    def _described(
        self, catalogue: Callable[[], Catalogue | None], titles: Relation
    ) -> list[Catalogue | None]:
        return [part.described(catalogue, titles) for part in self.parts.values()]

    def fallback(self, name: str) -> Baseline:
        valuation = self.valuation
        return FALLBACKS[name](liked=valuation.liked, event_weights=valuation.event_weights)

    def needs(self) -> Iterator[tuple[str, str]]:
        """What the data must have, and the option or model that asks for it."""
        for part in self.parts.values():
            yield from part.needs()
        if self.trend:
            yield "times", "--trend"

    def tables(self, ballot: Ballot) -> Tables:
        """All that the model learns from everyone's data, by name."""
        tables = {"trends": self.trends(ballot.graph)} if self.trend else {}
        for name, part in self.parts.items():
            tables |= {f"{name}_{n}": one for n, one in part.tables(ballot).items()}
        return tables

    def trends(self, graph: Graph) -> Relation:
        """(item_no, factor), which is 1 without a trend."""
        if not self.trend:
            return graph.items.columns(item_no="number", factor="1").kept()
        valuation, slow = self.valuation, self.slow_half_life
        return step(
            "ranking/trends",
            items=graph.items,
            usual=graph.heat(valuation, slow) if slow else graph.fans(valuation),
            size=Text("people" if slow else "users"),
            heat=graph.heat(valuation, self.half_life),
            trend=self.trend,
        ).kept()

    def tally(self, ballot: Ballot) -> Tally:
        weighed = [
            (voting, voting.share * (self.weights[name] if len(self.parts) > 1 else 1.0))
            for name, part in self.parts.items()
            for voting in part.votings(ballot)
        ]
        return Tally(ballot, [one for one, _ in weighed], [weight for _, weight in weighed])

    def scores(self, tally: Tally, blended: Relation, depth: int | None) -> Relation:
        """(user_no, item_no, score). If `depth` is given, only so many best ones are needed."""
        scores = self._trended(blended, tally.ballot.graph)
        if not (self.damping and self.echoing):
            return scores
        best = top(scores.once(), _LEADERS).once()
        echoes = self.echoing.echoes(tally.ballot, best, _LEADERS)
        shared = {"leaders": shares(best), "echoes": shares(echoes)}
        return step("ranking/damped", scores=scores.once(), damping=self.damping, **shared)

    def stored_shares(self, tally: Tally, depth: int | None) -> Sequence[Relation] | None:
        """What each voting adds to the `scores`, if working those out leaves it in tables."""
        return None

    def _trended(self, scores: Relation, graph: Graph) -> Relation:
        if not self.trend:
            return scores
        return step("parts/boosted", scores=scores, factors=self.trends(graph))
