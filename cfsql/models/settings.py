"""The options of a model. docs/models.md gives their formulas."""

import json
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from cfsql.engine import sqlfiles
from cfsql.errors import UsageError, check_choice, check_range
from cfsql.options import (
    MAX_LENGTH,
    Options,
    assignments,
    check_names,
    flag,
    names,
    numbers_by_name,
    option,
)

# Every model is one of these parts, or a blend of them.
PARTS = ("item", "user", "again", "content", "popular", "trending", "random")
MODELS = ("itemcf", "usercf", "blend", "tuned", *PARTS[2:])
BASELINES = ("popular", "trending", "random")

_CF = ("item", "user")
_NEAR = (*_CF, "content")
_PERSONAL = (*_NEAR, "again")
_SIMILAR, _LOG = "Who counts as a neighbour", "Time, repeats and ratings"
# Starting values that an option's own default gives way to.
_PRESETS: dict[str, dict[str, Any]] = {
    "rp3": {"alpha": 1.0, "gamma": 1.0},
    "again": {"weight": "count", "recency": 0.5},
}
# Saved settings always list these. Others appear where they differ from their default.
_ALWAYS_SAVED = (
    *("k", "similarity", "alpha", "beta", "gamma", "shrink", "min_support", "normalize"),
    *("max_degree", "power", "novelty"),
)


def _likeness(default: Any, metavar: str | None, help: str, **more: Any) -> Any:
    return option(default, metavar, help, **{"parts": _CF, "heading": _SIMILAR} | more)


def _of_log(default: Any, metavar: str | None, help: str, **more: Any) -> Any:
    return option(default, metavar, help, heading=_LOG, **more)


@dataclass(frozen=True)
class Part(Options):
    """One part of a model. A field's name is also that of its $parameter in sql/."""

    heading = "Scores"

    name: str = "item"
    k: int = option(
        80, "K", "Neighbours to keep.", between=(1, MAX_LENGTH), parts=_NEAR, heading="Everyday"
    )
    similarity: str = _likeness(
        "cosine", "NAME", "How likeness is measured.", choices=(*sqlfiles.measures(), "rp3")
    )
    alpha: float = _likeness(0.5, "X", "Higher: your popular items count less.", between=(0, 4))
    beta: float = _likeness(0.5, "X", "Higher: rare neighbours are preferred.", between=(0, 4))
    gamma: float = _likeness(0.0, "X", "Higher: busy users or items tell less.", between=(0, 4))
    shrink: float = _likeness(0.0, "X", "Higher: little in common tells less.", between=(0, 1e9))
    min_support: int = _likeness(1, "S", "Neighbours need S in common.", between=(1, 10**9))
    normalize: bool = _likeness(False, None, "Scale so that the nearest neighbour has 1.")
    max_degree: int | None = _likeness(
        None, "D", "Ignore users with over D items (UserCF: the reverse).", between=(1, 10**9)
    )
    power: float = option(
        1.0, "X", "Higher: the closest neighbours decide.", between=(0, 8), parts=_PERSONAL
    )
    novelty: float = option(
        0.0, "P", "Above 0 favours rare items, below 0 popular.", between=(-4, 4), parts=_PERSONAL
    )
    via: str = _likeness(
        "user",
        "NAME",
        "Where items meet; basket gives bought together.",
        choices=("user", "basket"),
        parts=("item",),
    )
    attributes: tuple[str, ...] = _likeness(
        (),
        "A,B",
        "Catalogue columns to compare; all text by default.",
        parse=names,
        parts=("content",),
    )
    weight: str = _of_log(
        "one",
        "NAME",
        "What makes an item count more for a user.",
        choices=("one", "count", "rating", "quantity"),
        parts=PARTS[:-1],
    )
    event_weights: tuple[tuple[str, float], ...] = _of_log(
        (),
        "KIND=X,...",
        "Such as view=1,purchase=5.",
        parse=numbers_by_name(0, 10**6),
        parts=PARTS[:-1],
        needs="kinds",
    )
    liked: float | None = _of_log(
        None, "X", "Lower ratings cast no vote.", between=(-1e9, 1e9), needs="ratings"
    )
    recency: float = _of_log(
        0.0, "R", "Higher: later items count more.", between=(0, 16), parts=_PERSONAL, needs="times"
    )
    vote_recency: float = _of_log(
        0.0,
        "R",
        "The same for a neighbour's items.",
        between=(0, 16),
        parts=("user",),
        needs="times",
    )
    loyalty: float = _of_log(
        0.0, "R", "Favour items that people have again.", between=(0, 8), parts=("again",)
    )
    window: int | None = _of_log(
        None,
        "W",
        "Items meet within W orders or clicks.",
        between=(1, 1000),
        parts=("item",),
        needs="times",
    )
    distance: float = _of_log(
        0.0, "D", "Higher: nearer ones count more.", between=(0, 8), only_with="window"
    )
    backward: float = _of_log(
        1.0, "B", "Weight of an item that came before.", between=(0, 100), only_with="window"
    )
    hop: float = option(
        0.0, "X", "Weight of the best candidates' neighbours.", between=(0, 100), parts=("item",)
    )

    @classmethod
    def named(cls, name: str, given: Mapping[str, Any]) -> "Part":
        """From options that are checked already. Those that do not apply to it are dropped."""
        similarity = given.get("similarity", cls.similarity)
        _check_exponents(similarity, given)
        settings = _PRESETS.get(name, {}) | _PRESETS.get(similarity, {}) | dict(given)
        return cls(name, **{k: v for k, v in settings.items() if cls.applies(k, name, settings)})

    @classmethod
    def applies(cls, setting: str, part: str, given: Mapping[str, Any]) -> bool:
        declared = cls.declared()[setting]
        if other := declared.only_with:
            return bool(given.get(other)) and cls.applies(other, part, given)
        return part in (declared.parts or PARTS)

    @property
    def measure(self) -> str:
        """Its file in sql/measures."""
        return "cosine" if self.similarity == "rp3" else self.similarity

    @property
    def is_weighted(self) -> bool:
        """Whether ties differ in strength, or some cast no vote."""
        return self.weight != "one" or self.liked is not None or bool(self.event_weights)

    def needs(self) -> Iterator[tuple[str, str]]:
        """What the data must have, and the option or model that asks for it."""
        usual = Part.named(self.name, {})
        for name, declared in self.declared().items():
            if declared.needs and getattr(self, name) not in (
                getattr(usual, name),
                declared.default,
            ):
                yield declared.needs, flag(name)
        if wanted := {"rating": "ratings", "quantity": "quantities"}.get(self.weight):
            yield wanted, f"--weight {self.weight}"
        if self.via == "basket":
            yield "baskets", "--via basket"
        if self.name == "trending":
            yield "times", "trending"

    def differences(self, shared: Mapping[str, Any]) -> dict[str, Any]:
        """The options that give this part, beyond `shared`."""
        own = {"similarity": self.similarity, "window": self.window}
        inherited, usual = Part.named(self.name, shared), Part.named(self.name, {**shared, **own})
        return {
            name: value
            for name in self.declared()
            if (value := getattr(self, name)) != getattr(inherited if name in own else usual, name)
        }


def _check_exponents(similarity: str, given: Mapping[str, Any]) -> None:
    measure = Part(similarity=similarity).measure
    steps = (sqlfiles.query(f"algorithm/{file}", measure) for file in ("vias", "norms"))
    for name in sorted({"alpha", "beta", "gamma"}.difference(*(one.parameters for one in steps))):
        if given.get(name, getattr(Part, name)) != getattr(Part, name):
            raise UsageError(f"--{name} has no part in {similarity}. Leave one of them out.")


def _mix(flag: str, given: Any) -> float | tuple[tuple[str, float], ...]:
    if not isinstance(given, Mapping | tuple) and "=" not in str(given):
        with suppress(TypeError, ValueError):
            given = float(given)
        check_range(flag, given, 0, 1)
        return float(given)
    weights = {n.removesuffix("cf"): x for n, x in numbers_by_name(0, 1000)(flag, given) if x}
    for name in weights:
        check_choice(f"A model in {flag}", name, PARTS)
    if not weights:
        raise UsageError(f"{flag} needs a weight above 0, as in item=1,user=0.3.")
    return tuple((name, weights[name]) for name in PARTS if name in weights)


def _side(flag: str, given: Any) -> dict[str, Any]:
    options = {name.replace("-", "_"): value for name, value in assignments(flag, given).items()}
    check_names(options, Part.declared())
    return Part.checked(options)


def _own_settings(part: str) -> Any:
    help = f"Settings for that part alone, such as {'weight=one' if part == 'again' else 'k=200'}."
    return option(None, "NAME=X,...", help, parse=_side, parts=(part,), heading="Blends")


@dataclass(frozen=True)
class Sides(Options):
    """Where one part of a blend differs from the options that all share."""

    heading = "Blends"

    user_side: Any = _own_settings("user")
    again_side: Any = _own_settings("again")
    content_side: Any = _own_settings("content")


@dataclass(frozen=True)
class Model(Options):
    """A name, its parts in the order of PARTS, and what is done to their scores."""

    heading = "Scores"

    name: str = "itemcf"
    parts: Mapping[str, Part] = field(default_factory=dict)
    damping: float = option(
        0.0, "X", "Mark down items that echo other candidates.", between=(0, 100), parts=("item",)
    )
    trend: float = _of_log(0.0, "P", "Favour items that are rising.", between=(0, 8), needs="times")
    half_life: float = _of_log(
        7.0, "DAYS", "How fast a trend forgets.", between=(1e-6, 1e5), only_with="trend"
    )
    slow_half_life: float | None = _of_log(
        None, "DAYS", "How fast what is usual forgets.", between=(1e-6, 1e5), only_with="trend"
    )
    mix: Any = option(
        0.5, "X", "ItemCF's weight, or weights as in item=1,again=2.", parse=_mix, heading="Blends"
    )

    @classmethod
    def named(cls, name: str, given: Mapping[str, Any]) -> "Model":
        check_choice("The model", name, MODELS)
        model, shared, sides = cls.of(given), Part.checked(given), Sides.checked(given)
        parts = {
            part: Part.named(part, shared | sides.get(f"{part}_side", {}))
            for part in (model.weights if name == "blend" else [name.removesuffix("cf")])
        }
        if model.damping and "item" not in parts:
            if parts.keys() & {"user", "again", "content"}:
                raise UsageError("--damping needs item neighbours. Use it with itemcf or blend.")
            model = replace(model, damping=0.0)
        return replace(model, name=name, parts=parts)

    @property
    def weights(self) -> dict[str, float]:
        """Of the parts, in a blend."""
        is_share = isinstance(self.mix, float | int)
        return {"item": self.mix, "user": 1 - self.mix} if is_share else dict(self.mix)

    @property
    def kind(self) -> str:
        """What the model is underneath, since `tuned` is one of the others."""
        [first, *others] = self.parts
        return "blend" if others else f"{first}cf" if first in _CF else first

    @property
    def k(self) -> int | None:
        return next((part.k for name, part in self.parts.items() if name in _NEAR), None)

    def needs(self) -> Iterator[tuple[str, str]]:
        for part in self.parts.values():
            yield from part.needs()
        if self.trend:
            yield "times", "--trend"

    def uses(self, name: str, given: Mapping[str, Any]) -> bool:
        """Whether an option that was given has any effect on this model."""
        if name in Part.declared():
            return any(Part.applies(name, part, given) for part in self.parts)
        if name == "half_life":
            return bool(self.trend) or "trending" in (*self.parts, given.get("fallback"))
        if name == "slow_half_life":
            return bool(self.trend)
        if name == "mix":
            return self.name == "blend"
        return bool(self.parts.keys() & (MODEL_OPTIONS[name].parts or PARTS))

    def options(self, **shared: Any) -> dict[str, Any]:
        """The fewest keywords that give this model again, with those that are passed."""
        sides: dict[str, Any] = {}
        # Parts that have no side of their own get the first say in what is shared.
        order = sorted(self.parts, key=lambda name: f"{name}_side" in Sides.declared())
        for at, name in enumerate(order):
            for setting, value in self.parts[name].differences(shared).items():
                if any(Part.applies(setting, other, shared) for other in order[:at]):
                    sides.setdefault(f"{name}_side", {})[setting] = value
                else:
                    shared[setting] = value
        own = {
            n: getattr(self, n) for n, o in self.declared().items() if getattr(self, n) != o.default
        }
        own.pop("mix", None)
        return shared | own | ({"mix": self.mix} if len(self.parts) > 1 else {}) | sides

    def as_json(self) -> str:
        first = next(iter(self.parts.values()))
        usual = {name: getattr(first, name) for name in _ALWAYS_SAVED if first.name in _CF}
        options = self.options(**usual)
        if tuple(self.parts) == _CF:
            options.setdefault("user_side", {})
        settings = {name: _plain(value) for name, value in options.items()}
        return json.dumps({"model": self.kind, **settings})

    @classmethod
    def from_json(cls, name: str, text: str) -> "Model":
        options = json.loads(text)
        return replace(cls.named(options.pop("model"), options), name=name)

    def as_flags(self) -> str:
        """The model and its options as they are typed after a command."""
        first = next(iter(self.parts.values()))
        words = [self.kind]
        for name, value in (
            ({"k": first.k} if first.name in _NEAR else {}) | self.options()
        ).items():
            words += [flag(name)] if value is True else [flag(name), _typed(_plain(value))]
        return shlex.join(words)


MODEL_OPTIONS = Part.declared() | Model.declared() | Sides.declared()


def _plain(value: Any) -> Any:
    """Pairs as a mapping, and other tuples as lists."""
    if isinstance(value, tuple):
        return dict(value) if value and isinstance(value[0], tuple) else list(value)
    return value


def _typed(value: Any) -> str:
    if isinstance(value, dict):
        return ",".join(f"{name}={_typed(setting)}" for name, setting in value.items())
    if isinstance(value, list):
        return ",".join(value)
    return str(value)
