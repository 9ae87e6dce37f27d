"""A model: its parts, and what is done to their scores. docs/models.md gives the formulas."""

import json
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from cfsql.engine.plan import Relation
from cfsql.errors import UsageError, check_choice, check_range
from cfsql.options import (
    Option,
    Options,
    assignments,
    check_names,
    checked,
    flag,
    numbers_by_name,
    option,
)
from cfsql.parts import FALLBACKS, PAIR, PARTS
from cfsql.parts.base import Neighbourly, Part, Personal
from cfsql.parts.baselines import Baseline
from cfsql.parts.catalogue import Catalogue
from cfsql.parts.graph import Graph
from cfsql.parts.item import ItemCF
from cfsql.parts.log import Log
from cfsql.parts.settings import LOG, Similarity, Valuation
from cfsql.parts.tuning import Feature
from cfsql.ranking.ranker import Ranker

_ALONE = {part.as_model(): name for name, part in PARTS.items()}
BUILT_IN = (*_ALONE, "blend")
MODELS = (*BUILT_IN, "tuned")
_RANKED = "ranker"  # the kind of a model that has one
PART_OPTIONS = {name: one for part in PARTS.values() for name, one in part.declared().items()}
_OF_A_RANKER = ("trend", "half_life", "slow_half_life", "learn_from")
# The saved settings of ItemCF and UserCF always list these, and others where they are not usual.
_ALWAYS_SAVED = (*Similarity.declared(), "power", "novelty")


def _mix(flag: str, given: Any) -> float | tuple[tuple[str, float], ...]:
    if not isinstance(given, Mapping | tuple) and "=" not in str(given):
        with suppress(TypeError, ValueError):
            given = float(given)
        check_range(flag, given, 0, 1)
        return float(given)
    weights = {_ALONE.get(n, n): x for n, x in numbers_by_name(0, 1000)(flag, given) if x}
    for name in weights:
        check_choice(f"A model in {flag}", name, tuple(PARTS))
    if not weights:
        raise UsageError(f"{flag} needs a weight above 0, as in item=1,user=0.3.")
    return tuple((name, weights[name]) for name in PARTS if name in weights)


def _side(flag: str, given: Any) -> dict[str, Any]:
    options = {name.replace("-", "_"): value for name, value in assignments(flag, given).items()}
    check_names(options, PART_OPTIONS)
    return checked(PART_OPTIONS, options)


# Where one part of a blend differs from the options that all share.
SIDES = {
    f"{name}_side": Option(
        None,
        "NAME=X,...",
        f"Settings for the {name} part of a blend alone, such as weight=count.",
        parse=_side,
        heading="Blends",
        kind=str,
    )
    for name, part in PARTS.items()
    if part.has_own_flag
}


@dataclass(frozen=True)
class Model(Options):
    heading = "Scores"

    name: str = "itemcf"
    parts: Mapping[str, Part] = field(default_factory=dict)  # in the order of PARTS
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
    mix: Any = option(
        0.5,
        "X",
        "The parts of a blend and their weights, as in item=1,again=2. A single number is "
        "ItemCF's share beside UserCF.",
        parse=_mix,
        heading="Blends",
    )
    learn_from: str | None = option(
        None,
        "CONDITION",
        "Learn only from events that meet this SQL on the event, its person and its item, such "
        "as \"country = 'France' and days_ago < 90\".",
        heading=LOG,
    )
    ranker: Ranker | None = None  # with one, a model may have several parts of a kind
    # If `tune` chose it: the split whose test events it did not read.
    chosen_on: Mapping[str, Any] | None = field(default=None, compare=False)

    @classmethod
    def named(cls, name: str, given: Mapping[str, Any]) -> "Model":
        check_choice("The model", name, BUILT_IN)
        model, shared, sides = cls.of(given), checked(PART_OPTIONS, given), checked(SIDES, given)
        parts = {
            part: PARTS[part].taking(shared | sides.get(f"{part}_side", {}))
            for part in (model.weights if name == "blend" else [_ALONE[name]])
        }
        for part in parts.values():
            part.check()
        model = replace(model, name=name, parts=parts)
        if model.damping and not model.echoing:
            if any(isinstance(part, Personal) for part in parts.values()):
                raise UsageError("--damping needs item neighbours. Use it with itemcf or blend.")
            return replace(model, damping=0.0)
        return model

    @classmethod
    def of_part(cls, part: Part, **settings: Any) -> "Model":
        return cls(part.as_model(), {part.name: part}, **settings)

    @classmethod
    def ranked(cls, members: Sequence[tuple[Part, float]], ranker: Ranker, **own: Any) -> "Model":
        """Some parts with their weights. The second ItemCF is named item_2, and so on."""
        parts: dict[str, Part] = {}
        mix = []
        for part, weight in members:
            earlier = sum(type(other) is type(part) for other in parts.values())
            parts[name := f"{part.name}_{earlier + 1}" if earlier else part.name] = part
            mix.append((name, weight))
        return cls(_RANKED, parts, mix=tuple(mix), ranker=ranker, **own)

    @property
    def is_stored(self) -> bool:
        """Whether it came with its own settings, from `tune` or `fit --as`."""
        return self.name not in BUILT_IN

    @property
    def weights(self) -> dict[str, float]:
        """Of the parts, in a blend."""
        if isinstance(self.mix, float | int):
            return {PAIR[0].name: self.mix, PAIR[1].name: 1 - self.mix}
        return dict(self.mix)

    @property
    def kind(self) -> str:
        """What the model is underneath, whatever name it is stored under."""
        if self.ranker:
            return _RANKED
        return "blend" if len(self.parts) > 1 else self.first_part.as_model()

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.ranker.features if self.ranker else ()

    @property
    def first_part(self) -> Part:
        """Its valuation of events also holds for the trend and the fallback."""
        return next(iter(self.parts.values()))

    @property
    def valuation(self) -> Valuation:
        first = self.first_part
        return Valuation(first.weight, first.event_weights, first.liked)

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

    def graph(self, log: Log, catalogue: Callable[[], Catalogue | None], titles: Relation) -> Graph:
        """The log, with all items that the parts can recommend."""
        read = [part.described(catalogue, titles) for part in self.parts.values()]
        read += [catalogue() for feature in self.features if feature.reads_catalogue]
        described = max(filter(None, read), key=lambda one: bool(one.titles), default=None)
        further = [pairs for part in self.parts.values() for pairs in part.further_items(log)]
        return Graph.of(log, described, further)

    def fallback(self, name: str) -> Baseline:
        first = self.first_part
        return FALLBACKS[name](liked=first.liked, event_weights=first.event_weights)

    def needs(self) -> Iterator[tuple[str, str]]:
        for part in self.parts.values():
            yield from part.needs()
        if self.trend:
            yield "times", "--trend"
        if any(feature.needs_times for feature in self.features):
            yield "times", "The learned ranker"

    def uses(self, name: str, given: Mapping[str, Any]) -> bool:
        """Whether an option that was given has any effect on this model."""
        parts = self.parts.values()
        if name in PART_OPTIONS:
            return any(part.applies(name, given) for part in parts)
        if name in SIDES:
            return name.removesuffix("_side") in self.parts
        rankers = [*parts, FALLBACKS.get(given.get("fallback", ""))]
        return {
            "half_life": bool(self.trend) or any(one and one.reads_half_life for one in rankers),
            "slow_half_life": bool(self.trend),
            "damping": self.echoing is not None,
            "mix": self.name == "blend",
        }.get(name, True)

    def options(self, **shared: Any) -> dict[str, Any]:
        """The fewest keywords that give this model again, with those that are passed."""
        sides: dict[str, Any] = {}
        # Parts that have no flag of their own get the first say in what is shared.
        order = sorted(self.parts.values(), key=lambda part: part.has_own_flag)
        for at, part in enumerate(order):
            for setting, value in part.differences(shared).items():
                if any(other.applies(setting, shared) for other in order[:at]):
                    sides.setdefault(f"{part.name}_side", {})[setting] = value
                else:
                    shared[setting] = value
        own = {
            name: getattr(self, name)
            for name, declared in self.declared().items()
            if getattr(self, name) != declared.default and name != "mix"
        }
        return shared | own | ({"mix": self.mix} if len(self.parts) > 1 else {}) | sides

    def as_json(self) -> str:
        return json.dumps(self.saved())

    def saved(self) -> dict[str, Any]:
        """Its kind and options, as plain values."""
        if self.ranker:
            members = [
                {"part": part.name, "share": self.weights[name], **_plain(part.differences({}))}
                for name, part in self.parts.items()
            ]
            own = {name: getattr(self, name) for name in _OF_A_RANKER}
            return {"model": self.kind, "parts": members, **own, **self.ranker.saved()}
        first, kinds = self.first_part, tuple(map(type, self.parts.values()))
        usual = {name: getattr(first, name) for name in _ALWAYS_SAVED if kinds[0] in PAIR}
        options = self.options(**usual)
        if kinds == PAIR:
            options.setdefault(f"{PAIR[1].name}_side", {})
        return {"model": self.kind, **_plain(options)}

    @classmethod
    def from_saved(cls, name: str, saved: Mapping[str, Any]) -> "Model":
        if saved["model"] != _RANKED:
            return replace(cls.named(saved["model"], saved), name=name)
        members = [_member(one) for one in saved["parts"]]
        ranker = Ranker.from_saved(saved, [part for part, _ in members])
        own = cls.checked({option: saved.get(option) for option in _OF_A_RANKER})
        return replace(cls.ranked(members, ranker, **own), name=name)

    def as_flags(self) -> str:
        """The model and its options as they are typed after a command, or a ranker's summary."""
        if self.ranker:
            features = ", ".join(dict.fromkeys(one.name for one in self.features))
            return f"{self.kind} over {', '.join(self.parts)}, with {features}"
        words, first = [self.kind], self.first_part
        usual = {"k": first.k} if isinstance(first, Neighbourly) else {}
        for name, value in _plain(usual | self.options()).items():
            words += [flag(name)] if value is True else [flag(name), _typed(value)]
        return shlex.join(words)


MODEL_OPTIONS = PART_OPTIONS | Model.declared() | SIDES


def _member(saved: Mapping[str, Any]) -> tuple[Part, float]:
    """One part of a saved ranker, and its weight."""
    check_choice("A part", saved["part"], tuple(PARTS))
    check_range("A part's share", saved["share"], 0, 16)
    check_names(saved, PART_OPTIONS, dict.fromkeys(("part", "share")))
    part = PARTS[saved["part"]].taking(checked(PART_OPTIONS, saved))
    part.check()
    return part, float(saved["share"])


def _plain(value: Any) -> Any:
    """Pairs as a mapping, and other tuples as lists."""
    if isinstance(value, dict):
        return {name: _plain(one) for name, one in value.items()}
    if isinstance(value, tuple):
        return dict(value) if value and isinstance(value[0], tuple) else list(value)
    return value


def _typed(value: Any) -> str:
    if isinstance(value, dict):
        return ",".join(f"{name}={_typed(setting)}" for name, setting in value.items())
    if isinstance(value, list):
        return ",".join(value)
    return str(value)
