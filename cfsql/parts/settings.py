"""Settings that several parts share. A field's name is also that of its $parameter in sql/."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from cfsql.engine import sqlfiles
from cfsql.engine.plan import Relation, step
from cfsql.errors import UsageError
from cfsql.options import MAX_LENGTH, Option, Options, flag, numbers_by_name, option

LOG = "Time, repeats and ratings"
SIMILAR = "Who counts as a neighbour"


@dataclass(frozen=True)
class Settings(Options):
    heading = "Scores"
    fixed: ClassVar[tuple[str, ...]] = ()  # inherited settings that keep their defaults here

    @classmethod
    def declared(cls) -> dict[str, Option]:
        return {name: one for name, one in super().declared().items() if name not in cls.fixed}

    @classmethod
    def presets(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """Starting values that replace the options' own defaults."""
        return {}

    @classmethod
    def applies(cls, setting: str, given: Mapping[str, Any]) -> bool:
        declared = cls.declared().get(setting)
        return declared is not None and (
            not declared.only_with or bool(given.get(declared.only_with))
        )

    @classmethod
    def taking(cls, given: Mapping[str, Any]) -> Self:
        """From options that are checked already. Those that do not apply here are dropped."""
        settings = cls.presets(given) | dict(given)
        return cls(**{name: one for name, one in settings.items() if cls.applies(name, settings)})

    def differences(self, shared: Mapping[str, Any]) -> dict[str, Any]:
        """The options that give these settings, beyond those in `shared`."""
        found: dict[str, Any] = {}
        for name in self.declared():
            if getattr(self.taking({**shared, **found}), name) != getattr(self, name):
                found[name] = getattr(self, name)
        return found

    def check(self) -> None:
        """Refuses settings that contradict each other."""

    def needs(self) -> Iterator[tuple[str, str]]:
        """What the data must have, and the option or model that asks for it."""
        usual = self.taking({})
        for name, declared in self.declared().items():
            is_set = getattr(self, name) not in (getattr(usual, name), declared.default)
            if declared.needs and is_set:
                yield declared.needs, flag(name)

    def step(self, file: str, macros: tuple[str, ...] = (), /, **arguments: object) -> Relation:
        """A step in which each $parameter that is not given here is the setting of that name."""
        named = sqlfiles.query(file, macros).parameters
        settings = {name: value for name, value in vars(self).items() if name in named}
        return step(file, macros, **settings | arguments)


@dataclass(frozen=True)
class Valuation(Settings):
    """What each event is worth."""

    weight: str = option(
        "one",
        "NAME",
        "What makes an item count more for a user.",
        choices=("one", "count", "rating", "quantity"),
        heading=LOG,
    )
    event_weights: tuple[tuple[str, float], ...] = option(
        (),
        "KIND=X,...",
        "The weight of each kind or meaning of event, such as view=1,purchase=5 or look=0.2.",
        parse=numbers_by_name(0, 10**6),
        needs="kinds",
        heading=LOG,
    )
    liked: float | None = option(
        None,
        "X",
        "Items rated below X stay seen, but lead to no recommendations.",
        between=(-1e9, 1e9),
        needs="ratings",
        heading=LOG,
    )

    @property
    def is_weighted(self) -> bool:
        """Whether ties differ in strength, or some cast no vote."""
        return self.weight != "one" or self.liked is not None or bool(self.event_weights)

    def needs(self) -> Iterator[tuple[str, str]]:
        yield from super().needs()
        if wanted := {"rating": "ratings", "quantity": "quantities"}.get(self.weight):
            yield wanted, f"--weight {self.weight}"


def _likeness(default: Any, metavar: str | None, help: str, **more: Any) -> Any:
    return option(default, metavar, help, heading=SIMILAR, **more)


@dataclass(frozen=True)
class Similarity(Settings):
    """How neighbours are chosen."""

    shape_votes: ClassVar[tuple[str, ...]] = ()  # settings that leave the neighbours as they are

    k: int = option(
        80, "K", "How many neighbours to keep.", between=(1, MAX_LENGTH), heading="Everyday"
    )
    similarity: str = _likeness(
        "cosine",
        "NAME",
        "How similarity is measured.",
        choices=(*sqlfiles.names_in("measures"), "rp3"),
    )
    alpha: float = _likeness(
        0.5, "X", "A higher value makes a user's popular items count less.", between=(0, 4)
    )
    beta: float = _likeness(0.5, "X", "A higher value prefers rare neighbours.", between=(0, 4))
    gamma: float = _likeness(
        0.0,
        "X",
        "A higher value trusts very active users less (for usercf, very popular items).",
        between=(0, 4),
    )
    shrink: float = _likeness(
        0.0, "X", "A higher value trusts small co-occurrence counts less.", between=(0, 1e9)
    )
    min_support: int = _likeness(
        1, "S", "Neighbours must occur together at least S times.", between=(1, 10**9)
    )
    normalize: bool = _likeness(
        False, None, "Scale the similarities so that the nearest neighbour has 1."
    )
    max_degree: int | None = _likeness(
        None,
        "D",
        "Leave users with more than D items out of the counts (for usercf, items with more "
        "than D users).",
        between=(1, 10**9),
    )

    @classmethod
    def presets(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"alpha": 1.0, "gamma": 1.0} if given.get("similarity") == "rp3" else {}

    @property
    def measure(self) -> tuple[str, ...]:
        """The files of its formulas. A measure defines those of cosine that it does not share."""
        own = "cosine" if self.similarity == "rp3" else self.similarity
        return "measures/cosine", f"measures/{own}"

    def for_neighbours(self) -> Self:
        """Without the settings that only shape votes."""
        return replace(self, **{name: self.declared()[name].default for name in self.shape_votes})

    def check(self) -> None:
        steps = [sqlfiles.query(f"parts/kernel/{file}", self.measure) for file in ("vias", "norms")]
        for name in ("alpha", "beta", "gamma"):
            is_read = any(name in one.parameters for one in steps)
            if not is_read and getattr(self, name) != getattr(Similarity, name):
                raise UsageError(
                    f"--{name} has no part in {self.similarity}. Leave one of them out."
                )
