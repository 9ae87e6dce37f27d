"""Predicted ratings: biases, and the kernel over what they leave. See docs/ratings.md."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from cfsql.engine import packing
from cfsql.engine.plan import Job, Relation, Text, step, union
from cfsql.errors import UsageError, check_choice
from cfsql.options import flag
from cfsql.parts import PAIR
from cfsql.parts.base import Neighbourly
from cfsql.parts.graph import numbers
from cfsql.parts.kernel import Kernel
from cfsql.parts.log import Log
from cfsql.ranking.model import MODEL_OPTIONS, Blend, Model, built_in

RATERS = (*(part.as_model() for part in PAIR), "blend", "biases")
DEFAULTS = {"k": 40, "shrink": 100.0}
OPTIONS = {
    name: replace(one, default=DEFAULTS.get(name, one.default), heading="Everyday")
    for name, one in MODEL_OPTIONS.items()
    if name in (*DEFAULTS, "min_support", "max_degree", "mix")
}

_PRIOR, _ROUNDS, _DOUBT = 5, 2, 0.05


def rater(name: str, given: Mapping[str, Any]) -> Model:
    """A model that predicts. `biases` is one without parts."""
    check_choice("A model that predicts ratings", name, RATERS)
    stated = {key: given[key] for key in MODEL_OPTIONS if given.get(key) is not None}
    if foreign := sorted(stated.keys() - OPTIONS.keys()):
        known = ", ".join(map(flag, OPTIONS))
        raise UsageError(f"{flag(foreign[0])} has no part in predictions, which take {known}.")
    model = Blend(name, {}) if name == "biases" else built_in(name, DEFAULTS | stated)
    if not all(isinstance(part, PAIR) for part in model.parts.values()):
        raise UsageError("Only item and user predict ratings. Leave the others out of --mix.")
    return model


def latest_ratings(log: Log) -> Relation:
    return step("ranking/predict/ratings", events=log.events).kept()


def _columns(side: str) -> dict[str, Text]:
    return {"source": Text(f"{side}_no"), "via": Text("user_no" if side == "item" else "item_no")}


class Predictor:
    """What the ratings of a log say about some pairs. Its models share their work."""

    def __init__(self, log: Log, asked: Relation) -> None:
        self.ratings, self._asked = latest_ratings(log), asked
        self.numbers = {side: numbers(log.pairs, f"{side}_id") for side in ("item", "user")}
        self._named = {"users": self.numbers["user"], "items": self.numbers["item"]}
        scale = step("ranking/predict/scale", ratings=self.ratings)
        self.scale = {name: scale[name] for name in ("mean", "lowest", "highest")}
        centred = step(
            "ranking/predict/centred", ratings=self.ratings, **self._named, mean=scale["mean"]
        ).kept()
        # Each side's biases are fitted to what the other's leave, in turns.
        self._biases, rest = {}, centred
        for side in ("item", "user") * _ROUNDS:
            owner = Text(f"{side}_no")
            found = step(
                "ranking/predict/biases", history=rest, owner=owner, prior_size=_PRIOR
            ).kept()
            self._biases[f"{side}_biases"], before = found, rest
            rest = step("ranking/predict/unbiased", history=centred, owner=owner, biases=found)
        self._residuals = step(
            "ranking/predict/unbiased", history=before, owner=owner, biases=found
        ).kept()

    @cached_property
    def baselines(self) -> Relation:
        return step(
            "ranking/predict/baselines", asked=self._asked, **self._named, **self._biases
        ).kept()

    def _kernel(self, part: Neighbourly) -> Kernel:
        columns = _columns(part.side)
        links = step("ranking/predict/residual_links", history=self._residuals, **columns)
        nouns = (part.side, "user" if part.side == "item" else "item")
        met, numbers = packing.packed(links, has_weights=True), self.numbers[part.side]
        kernel = Kernel.of(part, nouns, numbers, met, links.ordered("source"))
        return kernel.for_sources(self.baselines, f"{part.side}_no")

    def _terms(self, part: Neighbourly, share: float) -> Relation:
        kernel, columns = self._kernel(part), _columns(part.side)
        asked = self.baselines.columns("pair_no", **{new: old.sql for new, old in columns.items()})
        shared = {"shared": kernel.overlaps, "norms": kernel.norms}
        candidates = step(
            "ranking/predict/candidates",
            asked=asked.per("source"),
            packed=kernel.met,
            similarities=kernel.step("ranking/predict/correlations", **shared),
        ).costing(packing.meetings(asked, "source", kernel.met))
        candidates = packing.contenders(candidates, "pair_no", "similarity", part.k)
        return part.step(
            "ranking/predict/terms", candidates=candidates, kind=part.name, share=share
        )

    def _evidence(self, part: Neighbourly, share: float) -> Relation:
        reach = step("ranking/predict/reach", history=self._residuals)["reach"]
        evidence = part.step(
            "ranking/predict/evidence", terms=self._terms(part, share), reach=reach
        )
        return evidence.kept(Job(f"Asking {part.side} neighbours", self.ratings.count()))

    def terms(self, model: Model) -> Relation:
        return union(self._terms(*share) for share in _shares(model))

    def predictions(self, model: Model) -> Relation:
        sides = [self._evidence(*share) for share in _shares(model)]
        evidence = union(sides or [step("ranking/predict/no_evidence", baselines=self.baselines)])
        inputs = {"baselines": self.baselines, "evidence": evidence}
        return step("ranking/predict/predictions", **inputs, **self.scale, doubt=_DOUBT)


def _shares(model: Model) -> list[tuple[Neighbourly, float]]:
    """Each part with its weight, where the larger has 1."""
    weights = {name: model.weights[name] if len(model.parts) > 1 else 1.0 for name in model.parts}
    parts = (part for part in model.neighbourly if weights[part.name])
    return [(part, weights[part.name] / max(weights.values())) for part in parts]
