"""What every part of a model has: settings, tables that it learns, and a way to vote."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal

from cfsql.engine import packing
from cfsql.engine.plan import Relation, Value, step
from cfsql.options import option
from cfsql.parts.catalogue import Catalogue
from cfsql.parts.graph import Graph
from cfsql.parts.kernel import Finder, Kernel
from cfsql.parts.limits import Limits
from cfsql.parts.log import Log
from cfsql.parts.recipients import Recipients
from cfsql.parts.settings import LOG, Similarity, Valuation
from cfsql.parts.tuning import Facts, Ladders

Tables = dict[str, Relation]
# From pairs (item_no, because_no) to rows (item_no, because_no, detail).
FindDetails = Callable[[Relation], Relation]


@dataclass(frozen=True)
class Reason:
    """How votes are explained."""

    kind: str  # the column `because` of `explain`
    # {cause} stands for the voter, and {detail} for what `details` finds. Where the voter is the
    # user's own item, {verb} is what they did with it, and {times} how often.
    wording: str
    # Who votes: an item of the user's own history, another item, a user, or no one.
    cause: Literal["history", "item", "user"] | None = None
    is_evident: bool = False  # whether the voter's id says it all, without the words
    details: tuple[FindDetails, ...] = field(default=(), compare=False)

    @property
    def anonymous(self) -> "Reason":
        """The reason as a customer may read it, who must not learn of other users."""
        return Reason(self.kind, "people like you chose this") if self.cause == "user" else self


def item_details(details: Relation) -> tuple[FindDetails]:
    """For a reason whose detail depends on the listed item alone, from rows (item_no, detail)."""
    return (lambda pairs: step("ranking/reasons/item_details", pairs=pairs, details=details),)


@dataclass(frozen=True)
class Voting:
    """Votes for some users, and what they add up to."""

    reason: Reason
    votes: Relation  # (user_no, item_no, because_no, vote)
    scores: Relation  # (user_no, item_no, score), without the seen items
    share: float = 1.0  # of its part's weight in a blend


@dataclass(frozen=True)
class Ballot:
    """What a part is asked: to score the items of a graph for some users."""

    graph: Graph
    finder: Finder
    recipients: Recipients
    include_seen: bool
    half_life: float
    seed: int = 0
    hops_again: bool = False  # whether the best candidates will vote too
    # If the part's own order makes the list: its length and rules. Then it need score no more.
    list_length: int | None = None
    limits: Limits = field(default_factory=Limits)
    is_blended: bool = False

    def unseen(self, scores: Relation) -> Relation:
        hidden = self.recipients.hidden(self.include_seen)
        return step("parts/kernel/unseen", scores=scores, pairs=hidden.per()) if hidden else scores


@dataclass(frozen=True)
class Part(Valuation, ABC):
    """Its fields are its settings. docs/code.md shows how to add a part or a setting."""

    name: ClassVar[str]  # in --mix
    suffix: ClassVar[str] = ""  # after the name, where the part is a model by itself
    summary: ClassVar[str]  # what it recommends, for --help and for `tune`
    has_own_flag: ClassVar[bool] = True  # --NAME-side, for its own settings in a blend
    is_explained: ClassVar[bool] = True  # whether it alone has anything to fit or to explain
    includes_seen: ClassVar[bool] = False
    reads_half_life: ClassVar[bool] = False

    # For `tune`, with `panel` and `features`.
    start_weight: ClassVar[float] = 0.45  # in a blend
    ladders: ClassVar[Ladders] = {}  # with what tends to gain most first

    @classmethod
    def as_model(cls) -> str:
        return cls.name + cls.suffix

    @classmethod
    def panel(cls, facts: Facts) -> list[dict[str, Any]]:
        """The settings that `tune` tries on such data, each a trial, beginning with the first."""
        return []

    @classmethod
    def features(cls, facts: Facts) -> list["Feature"]:
        """What it offers the learned ranker on such data, beside its scores."""
        return []

    @classmethod
    def is_rival(cls, facts: Facts) -> bool:
        """Whether `tune` compares its result with this part, as what a shop would do by hand."""
        return False

    @property
    def count_votings(self) -> int:
        return 1

    @abstractmethod
    def tables(self, ballot: Ballot) -> Tables:
        """What it learns from everyone's data: all that `votings` reads, whoever is served."""

    @abstractmethod
    def votings(self, ballot: Ballot) -> list[Voting]: ...

    def further_items(self, log: Log) -> list[Relation]:
        """Pairs that name items which it can recommend, though no user has them."""
        return []

    def described(
        self, catalogue: Callable[[], Catalogue | None], titles: Relation
    ) -> Catalogue | None:
        """What it reads of the items themselves. It can then recommend all that are described."""
        return None

    def factors(self, graph: Graph) -> Tables:
        """Tables (item_no, factor) that multiply its scores."""
        return {}

    def scores(self, graph: Graph, votes: Relation) -> Relation:
        scores = self.step("parts/kernel/scores", votes=votes, highest=graph.items.count())
        for factors in self.factors(graph).values():
            scores = step("parts/boosted", scores=scores, factors=factors)
        return scores

    def voting(self, ballot: Ballot, reason: Reason, votes: Relation) -> Voting:
        return Voting(reason, votes, ballot.unseen(self.scores(ballot.graph, votes)))


@dataclass(frozen=True)
class Personal(Part):
    """A part in which the user's own history votes."""

    ladders: ClassVar[Ladders] = {
        "recency": (0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0),
        "power": (0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0),
        "novelty": (-0.5, -0.25, -0.1, 0.0, 0.1, 0.25, 0.5),
    }

    power: float = option(
        1.0, "X", "A higher value lets the closest neighbours decide.", between=(0, 8)
    )
    novelty: float = option(
        0.0,
        "P",
        "A value above 0 favours rare items, and one below 0 popular ones.",
        between=(-4, 4),
    )
    recency: float = option(
        0.0,
        "R",
        "A higher value makes a user's recent items count more than older ones.",
        between=(0, 16),
        needs="times",
        heading=LOG,
    )

    def tables(self, ballot: Ballot) -> Tables:
        reads_events = self.is_weighted or self.recency
        log = {"log": ballot.graph.everyone.valued(self)} if reads_events else {}
        return log | self.factors(ballot.graph)

    def factors(self, graph: Graph) -> Tables:
        if not self.novelty:
            return {}
        inputs = {"items": graph.items, "popularity": graph.fans(self)}
        return {"novelties": self.step("parts/novelties", **inputs).kept()}

    def history(self, recipients: Recipients) -> Relation:
        """(user_no, item_no, weight)."""
        return recipients.history(self, self.recency)

    def votes(self, voters: Relation, packed: Relation) -> Relation:
        """Each voter (user_no, via, weight) votes for the items in its packed row."""
        bounded = packing.bounded(voters, "user_no", packed, self.power)
        return self.step("parts/kernel/votes", voters=bounded, packed=packed)


@dataclass(frozen=True)
class Neighbourly(Personal, Similarity):
    """A part that learns neighbours. Unless it says otherwise, a user's items vote for theirs."""

    side: ClassVar[Literal["item", "user"]] = "item"  # whose neighbours they are
    is_exported: ClassVar[bool] = False  # whether `fit` shows them in SIDE_neighbours
    shape_votes: ClassVar[tuple[str, ...]] = ("power", "novelty", "recency")
    ladders: ClassVar[Ladders] = {
        **Personal.ladders,
        "k": (10, 25, 50, 100, 200, 400, 800),
        "beta": (0.0, 0.12, 0.25, 0.5, 0.65, 0.8, 1.0),
        "gamma": (0.0, 0.2, 0.4, 0.7, 1.0),
    }

    @abstractmethod
    def kernel(self, graph: Graph) -> Kernel:
        """Its links, from which everyone's neighbours are counted."""

    def further_costs(self, kernel: Kernel) -> dict[str, Value]:
        """For `info`: what work it has beyond counting pairs."""
        return {}

    def plain_kernel(self, graph: Graph) -> Kernel:
        """The links in which `similar` counts what two have in common."""
        return self.kernel(graph)

    def tables(self, ballot: Ballot) -> Tables:
        kernel, plain = self.kernel(ballot.graph), self.plain_kernel(ballot.graph)
        counted = {"plain_links": plain.met, "sizes": plain.sizes, "plain_facts": plain.via_facts}
        neighbours = {"neighbours": ballot.finder.of_all(kernel)}
        return neighbours | super().tables(ballot) | kernel.tables() | counted

    def history_votes(self, ballot: Ballot, neighbours: Relation) -> Relation:
        voters = self.history(ballot.recipients).per().columns("user_no", "weight", via="item_no")
        return self.votes(voters, packing.staged(neighbours, voters))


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
    def tables(self, ballot: Ballot, parts: Sequence[Part]) -> Tables:
        """What it learns from everyone's data: all that `values` reads, whoever is served."""

    def values(self, ballot: Ballot, parts: Sequence[Part], candidates: Relation) -> Relation:
        """(the keys, value), by default its one table. A candidate without a row gets 0."""
        [table] = self.tables(ballot, parts).values()
        return table

    def check(self, parts: Sequence[Part]) -> None:  # noqa: B027
        """Raises ValueError if it cannot work beside these parts."""

    def in_words(self) -> str:
        return self.meaning.format(**asdict(self))

    def saved(self) -> dict[str, Any]:
        return {"feature": self.name, **asdict(self)}

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> "Feature":
        settings = dict(saved)
        return cls.by_name[settings.pop("feature")](**settings)


def shares(scores: Relation, mix: float = 1.0) -> Relation:
    """Each user's scores, scaled to add up to `mix`."""
    scores = scores.once()
    totals = step("ranking/totals", scores=scores)
    return step("ranking/shares", scores=scores, totals=totals, mix=mix)
