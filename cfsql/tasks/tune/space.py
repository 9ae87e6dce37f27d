"""What `tune` may try on the data at hand. Each part says what suits it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cfsql.engine.base import Backend
from cfsql.engine.plan import step
from cfsql.errors import UsageError
from cfsql.parts import PARTS
from cfsql.parts.base import Feature, Part
from cfsql.parts.graph import Graph
from cfsql.parts.log import Log
from cfsql.parts.tuning import Facts, KindWeights
from cfsql.ranking.model import Blend, Model, Ranked, as_options, restored, saved
from cfsql.ranking.ranker import Ranker
from cfsql.workspace.base import Data

WEIGHTS = (0.03, 0.08, 0.2, 0.45, 0.7, 1.0, 1.5, 2.2, 3.3, 5.0, 8.0)
TRENDS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0)
_MOST_KINDS = 20
_LOOK_WEIGHTS = (0.3, 0.1, 0.03)  # beside 1 for a sale


@dataclass(frozen=True)
class Space:
    facts: Facts
    kind_weights: tuple[KindWeights, ...]
    fixed: Mapping[str, Any]  # options that the user gave
    required: Collection[str] = ()  # parts that stay in the model, if they suit the data

    @classmethod
    def of(
        cls, data: Data, log: Log, is_ordered: bool, include_seen: bool, fixed: Mapping[str, Any]
    ) -> "Space":
        backend = data.backend
        [has], pairs = backend.rows(log.contents), backend.value(log.voting.distinct().count())
        days = 0.0
        if has["times"]:
            [period] = backend.rows(log.period)
            days = (period["usual_until"] - period["usual_from"]).total_seconds() / 86400
        strengths = {
            "one": True,
            "count": has["events"] > 1.02 * pairs,
            "rating": has["ratings"],
            "quantity": has["quantities"],
        }
        has_looks = log.meanings.has_sales and any(
            row["meaning"] == "look" for row in backend.rows(log.kinds)
        )
        if has_looks:
            kind_weights: list[KindWeights] = [(("look", weight),) for weight in _LOOK_WEIGHTS]
        else:
            kind_weights = _by_rarity(backend, log) if has["kinds"] else []
        [sizes] = backend.rows(step("tasks/tune/sizes", occasions=log.occasions))
        items = backend.value(Graph.of(log).items.count())
        facts = Facts(
            pairs,
            items,
            sizes["users"],
            sizes["steps"],
            sizes["events"],
            days,
            is_ordered and days > 0,
            include_seen,
            tuple(name for name, is_there in strengths.items() if is_there),
            has_looks,
            data.catalogue(),
            has_titles=2 * backend.value(data.titles().count()) > items,
        )
        return cls(facts, tuple(kind_weights), fixed)

    @cached_property
    def panel(self) -> dict[str, list[Part]]:
        """For each part that suits the data, the settings to try."""
        repeats_tell = self.facts.include_seen or self.facts.has_looks
        counts = repeats_tell and "count" in self.facts.strengths
        usual = {"weight": "count"} if counts else {}
        panel = {
            name: [kind.taking({**usual, **one, **self.fixed}) for one in kind.panel(self.facts)]
            for name, kind in PARTS.items()
        }
        return {name: parts for name, parts in panel.items() if parts}

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        return tuple(feature for kind in PARTS.values() for feature in kind.features(self.facts))

    @property
    def half_lives(self) -> list[float]:
        return [self.facts.share_of_days(0.5**halvings) for halvings in range(10, 0, -1)]

    def start(self) -> Blend:
        parts = {name: first for name, [first, *_] in self.panel.items()}
        mix = tuple((name, part.start_weight) for name, part in parts.items())
        model = Blend("blend", parts, mix=mix, trend=0.5 if self.facts.is_ordered else 0.0)
        return replace(model, half_life=self.half_lives[5]) if self.facts.days else model

    def widest(self) -> Ranked:
        """With all that may be tried, so that every trial numbers its items alike."""
        members = [(part, 1.0) for parts in self.panel.values() for part in parts]
        return Ranked.over(members, Ranker(self.features))

    def settings(self, part: Part) -> Iterator[str]:
        """Those of its ladders that this data and its other settings leave room for."""
        for name in part.ladders:
            is_set = part.applies(name, vars(part)) and getattr(part, name) is not None
            if is_set and (self.facts.days or part.declared()[name].needs != "times"):
                yield name


def _by_rarity(backend: Backend, log: Log) -> list[KindWeights]:
    """Weights that favour rare kinds of event mildly and then strongly."""
    tries: list[KindWeights] = []
    for power in (0.5, 1.0):
        rows = backend.rows(step("tasks/tune/kind_weights", occasions=log.occasions, power=power))
        # A name with a comma could not be typed after --event-weights.
        named = tuple((row["kind"], row["weight"]) for row in rows if "," not in row["kind"])
        tries += [named] if 1 < len(named) <= _MOST_KINDS else []
    return tries


def rungs(ladder: Sequence[float], value: float, direction: int) -> list[float]:
    """Those beyond a value, nearest first."""
    return [rung for rung in ladder[::direction] if (rung - value) * direction > 0]


def is_valid(part: Part) -> bool:
    try:
        part.check()
    except UsageError:
        return False
    return True


def with_part(model: Blend, part: Part) -> Blend:
    return replace(model, parts={**model.parts, part.name: part})


def weighed(model: Blend, name: str, weight: float) -> Blend:
    return replace(model, mix=tuple((model.weights | {name: weight}).items()))


def trimmed(model: Blend, names: Sequence[str]) -> Model:
    """With these parts alone, just as its printed options give it."""
    parts = {name: model.parts[name] for name in names}
    if followers := [name for name, part in parts.items() if not part.has_own_flag][1:]:
        # These take the options that the others share.
        others = trimmed(model, [name for name in names if name not in followers])
        shared = {**as_options(others), **parts[names[0]].differences({})}
        parts |= {name: parts[name].taking(shared) for name in followers}
    reads_half_life = model.trend or any(part.reads_half_life for part in parts.values())
    kept = replace(
        model,
        parts=parts,
        mix=tuple((name, model.weights[name]) for name in names),
        half_life=model.half_life if reads_half_life else Model.half_life,
        slow_half_life=model.slow_half_life if model.trend else None,
    )
    return restored(kept.kind, saved(kept))
