"""What `tune` may try on the data at hand: starting points, and a ladder for each setting."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from cfsql.engine.plan import step
from cfsql.options import checked
from cfsql.parts import PARTS
from cfsql.parts.base import Part, Personal
from cfsql.parts.graph import Log
from cfsql.ranking.model import PART_OPTIONS, Model
from cfsql.workspace.base import Data

WEIGHTS = (0.03, 0.05, 0.08, 0.12, 0.2, 0.3, 0.45, 0.7, 1.0, 1.5, 2.2, 3.3, 5.0, 8.0)
TRENDS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0)
_DAMPINGS = (0.3, 0.6, 1.2, 2.4)
_LADDERS: dict[str, tuple[float, ...]] = {
    "k": (10, 25, 50, 100, 200, 400, 800),
    "power": (0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0),
    "alpha": (0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5),
    "beta": (0.0, 0.12, 0.25, 0.5, 0.65, 0.8, 1.0),
    "gamma": (0.0, 0.2, 0.4, 0.7, 1.0),
    "recency": (0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0),
    "vote_recency": (0.0, 0.5, 2.0, 4.0, 8.0),
    "window": (1, 3, 6, 12, 24, 48),
    "distance": (0.0, 0.5, 1.0, 1.5, 2.0),
    "backward": (0.0, 0.1, 0.3, 0.6, 1.0),
    "loyalty": (0.0, 0.5, 1.0),
    "hop": (0.0, 1.0, 3.0),
}
# What tends to gain most comes first, so that a small budget is spent well.
_ORDER = (
    "again.recency again.power again.loyalty item.recency user.vote_recency item.hop "
    "item.backward item.alpha user.recency user.power item.power content.power user.beta "
    "item.beta user.k item.gamma user.gamma item.distance item.window item.k "
    "content.recency content.k"
)
_STARTS: dict[str, dict[str, Any]] = {
    "user": {"k": 200, "beta": 0.5, "gamma": 0.2, "power": 1.5, "novelty": 0.1},
    "item": {"k": 400, "alpha": 0.75, "beta": 0.25, "gamma": 0.2, "power": 1.75, "novelty": -0.25},
    "again": {},
    "content": {"k": 100, "power": 2.0, "recency": 1.0},
    "trending": {},
}
_START_WEIGHTS = {"user": 1.0, "item": 1.0, "again": 0.45, "content": 0.45, "trending": 0.0}
_PLAIN_ITEM = {"alpha": 0.5, "beta": 0.25, "gamma": 0.0, "power": 1.0, "novelty": 0.0}
_NARROW = _PLAIN_ITEM | {"k": 25, "beta": 0.5, "gamma": 0.2, "novelty": -0.1}
_WIDE = _PLAIN_ITEM | {"k": 800, "beta": 0.0, "gamma": 0.2}
_WINDOWED = _PLAIN_ITEM | {"k": 100, "window": 6, "distance": 1.0, "backward": 0.3}
_MOST_KINDS = 20


class Dial(NamedTuple):
    part: str
    setting: str
    ladder: Sequence[float]


@dataclass(frozen=True)
class Space:
    parts: tuple[str, ...]
    days: float  # from the earliest event to the latest; 0 without times
    is_ordered: bool  # whether validation asks what comes next
    strengths: tuple[str, ...]  # the values of --weight that the data supports
    kind_weights: tuple[tuple[tuple[str, float], ...], ...]
    fixed: Mapping[str, Any]  # options that the user gave

    @classmethod
    def of(
        cls, data: Data, log: Log, is_ordered: bool, include_seen: bool, fixed: Mapping[str, Any]
    ) -> "Space":
        backend, catalogue = data.backend, data.catalogue()
        [has] = backend.rows(log.contents)
        days = (has["latest"] - has["earliest"]).total_seconds() / 86400 if has["times"] else 0.0
        has_attributes = bool(catalogue and catalogue.attribute_columns)
        usable = {"again": include_seen, "content": has_attributes, "trending": days > 0}
        strengths = {
            "one": True,
            "count": has["events"] > 1.02 * backend.value(log.pairs.count()),
            "rating": has["ratings"],
            "quantity": has["quantities"],
        }
        kind_weights = []
        for power in (0.5, 1.0) if has["kinds"] else ():
            rows = backend.rows(step("tasks/tune/kind_weights", events=log.events, power=power))
            # A name with a comma could not be typed after --event-weights.
            named = tuple((row["kind"], row["weight"]) for row in rows if "," not in row["kind"])
            kind_weights += [named] if 1 < len(named) <= _MOST_KINDS else []
        return cls(
            tuple(name for name in _STARTS if usable.get(name, True)),
            days,
            is_ordered and days > 0,
            tuple(name for name, is_there in strengths.items() if is_there),
            tuple(kind_weights),
            fixed,
        )

    @property
    def half_lives(self) -> list[float]:
        return [max(float(f"{self.days / 2**halvings:.2g}"), 1e-6) for halvings in range(10, 0, -1)]

    def start(self) -> Model:
        parts = {}
        for name in sorted(self.parts, key=list(PARTS).index):
            settings = {"recency": 0.5, "vote_recency": 0.5} | _STARTS[name]
            if not self.is_ordered:
                settings |= {"recency": 0.0, "vote_recency": 0.0} if name != "again" else {}
            elif name == "item":
                settings |= {"k": 200, "power": 1.5}
            if "again" in self.parts and "count" in self.strengths:
                settings["weight"] = "count"
            parts[name] = PARTS[name].taking(settings | dict(self.fixed))
        model = Model("blend", parts, mix=tuple((name, _START_WEIGHTS[name]) for name in parts))
        trend = 0.5 if self.is_ordered else 0.0
        return replace(model, trend=trend, half_life=self.half_lives[5]) if self.days else model

    def other_items(self) -> Iterator[dict[str, Any]]:
        """Item parts that are too far from the start for a ladder to reach."""
        if self.days:
            yield _WINDOWED | ({"recency": 1.0} if self.is_ordered else {"backward": 1.0})
        if not self.is_ordered:
            yield from (_NARROW, _WIDE)

    def dials(self, model: Model) -> Iterator[Dial]:
        for part, setting in (dial.split(".") for dial in _ORDER.split()):
            if part not in model.parts or (PART_OPTIONS[setting].needs and not self.days):
                continue
            if setting == "hop" and not self.is_ordered:  # costly, and of no help in filling gaps
                continue
            if (
                setting not in ("window", "distance", "backward")
                or vars(model.parts[part])["window"]
            ):
                yield Dial(part, setting, _LADDERS[setting])


def rungs(ladder: Sequence[float], value: float, direction: int) -> list[float]:
    """Those beyond a value, nearest first."""
    return [rung for rung in ladder[::direction] if (rung - value) * direction > 0]


def around(ladder: Sequence[float], value: float, reach: int) -> list[float]:
    return [rung for direction in (1, -1) for rung in rungs(ladder, value, direction)[:reach]]


def novelty_of(part: Part) -> float:
    return part.novelty if isinstance(part, Personal) else 0.0


def with_novelty(part: Part, novelty: float) -> Part:
    return replace(part, novelty=novelty) if isinstance(part, Personal) else part


def changed(model: Model, name: str, **settings: Any) -> Model:
    return replace(model, parts={**model.parts, name: replace(model.parts[name], **settings)})


def turned(model: Model, dial: Dial, value: float) -> Model:
    settings = {dial.setting: value}
    if dial.part == "item" and dial.setting in ("beta", "power"):
        # Both also weigh against popular items. Novelty undoes that, or it would hide the rest.
        old = model.neighbourly[0]
        rarity = old.beta + old.novelty / old.power
        novelty = settings.get("power", old.power) * (rarity - settings.get("beta", old.beta))
        settings["novelty"] = _novelty(novelty)
    return changed(model, dial.part, **settings)


def weighed(model: Model, name: str, weight: float) -> Model:
    return replace(model, mix=tuple((model.weights | {name: weight}).items()))


def rarer(model: Model, names: Sequence[str], by: float) -> Model:
    for name in (name for name in names if name != "trending"):
        model = changed(model, name, novelty=_novelty(novelty_of(model.parts[name]) + by))
    return model


def _novelty(value: float) -> float:
    return min(max(round(value, 2), -4.0), 4.0) + 0.0


def live(model: Model) -> list[str]:
    return [name for name in model.parts if model.weights[name]]


def trimmed(model: Model, names: Sequence[str]) -> Model:
    """With these parts alone, just as its printed options give it."""
    parts = {name: model.parts[name] for name in names}
    if "trending" in parts and len(parts) > 1:
        # It has no options of its own, and takes those that the others share.
        others = trimmed(model, [name for name in names if name != "trending"])
        parts["trending"] = PARTS["trending"].taking(checked(PART_OPTIONS, others.options()))
    mix = tuple((name, model.weights[name]) for name in names)
    half_life = model.half_life if model.trend or "trending" in parts else Model.half_life
    slow = model.slow_half_life if model.trend else None
    kept = replace(model, parts=parts, mix=mix, half_life=half_life, slow_half_life=slow)
    return Model.from_saved(kept.kind, kept.saved())


def damped(blend: Model, start: Model) -> Model:
    """Damping holds popular items back, as novelty did, and finds its echoes through ItemCF."""
    parts = {n: with_novelty(p, novelty_of(start.parts[n])) for n, p in blend.parts.items()}
    others = sum(blend.weights[name] for name in parts if name != "item")
    weight = max(blend.weights["item"], round(others / 2, 2))
    model = weighed(replace(blend, parts=parts), "item", weight)
    return replace(trimmed(model, live(model)), damping=0.6)


def damping_lines() -> list[Callable[[Model, int], list[Model]]]:
    """Each gives the models that lie in one direction from a damped one, nearest first."""

    def damping(model: Model, direction: int) -> list[Model]:
        return [replace(model, damping=d) for d in rungs(_DAMPINGS, model.damping, direction)]

    def novelty(model: Model, direction: int) -> list[Model]:
        return [rarer(model, list(model.parts), -by * direction) for by in (0.1, 0.2, 0.3)]

    def mix(model: Model, direction: int) -> list[Model]:
        weights = (round(model.weights["item"] * by**direction, 2) for by in (2, 4))
        return [weighed(model, "item", weight) for weight in weights if len(model.parts) > 1]

    return [novelty, damping, mix, novelty]
