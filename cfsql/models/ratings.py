"""Predicted ratings: biases, and the kernel over what they leave. See docs/ratings.md."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from cfsql.engine.plan import Batches, Relation, Text, batch, contenders, count, step, union
from cfsql.errors import UsageError, check_choice
from cfsql.models.graph import Log, numbers, ordered, packed
from cfsql.models.neighbours import Kernel
from cfsql.models.settings import MODEL_OPTIONS, Model, Part
from cfsql.options import flag

RATERS = ("itemcf", "usercf", "blend", "biases")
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
    model = Model(name) if name == "biases" else Model.named(name, DEFAULTS | stated)
    if model.parts.keys() - {"item", "user"}:
        raise UsageError("Only item and user predict ratings. Leave the others out of --mix.")
    return model


def latest_ratings(log: Log) -> Relation:
    return step("predict/ratings", events=log.events).kept()


def _columns(side: str) -> dict[str, Text]:
    return {"source": Text(f"{side}_no"), "via": Text("user_no" if side == "item" else "item_no")}


class Predictor:
    """What the ratings of a log say about some pairs. Its models share their work."""

    def __init__(self, log: Log, asked: Relation) -> None:
        self.ratings, self._asked = latest_ratings(log), asked
        self.numbers = {side: numbers(log.pairs, f"{side}_id") for side in ("item", "user")}
        self._named = {"users": self.numbers["user"], "items": self.numbers["item"]}
        scale = step("predict/scale", ratings=self.ratings)
        self.scale = {name: scale[name] for name in ("mean", "lowest", "highest")}
        centred = step("predict/centred", ratings=self.ratings, **self._named, **self.scale).kept()
        # Each side's biases are fitted to what the other's leave, in turns.
        self._biases, rest = {}, centred
        for side in ("item", "user") * _ROUNDS:
            owner = Text(f"{side}_no")
            found = step("predict/biases", history=rest, owner=owner, prior_size=_PRIOR).kept()
            self._biases[f"{side}_biases"], before = found, rest
            rest = step("predict/unbiased", history=centred, owner=owner, biases=found)
        self._residuals = step("predict/unbiased", history=before, owner=owner, biases=found).kept()

    @cached_property
    def baselines(self) -> Relation:
        return step("predict/baselines", asked=self._asked, **self._named, **self._biases).kept()

    def _kernel(self, part: Part) -> Kernel:
        links = step("predict/residual_links", history=self._residuals, **_columns(part.name))
        by_source = ordered(links, "source")
        kernel = Kernel(part, self.numbers[part.name], packed(links, True), *[by_source] * 3)
        return kernel.for_sources(self.baselines, f"{part.name}_no")

    def _terms(self, part: Part, share: float) -> Relation:
        kernel = self._kernel(part)
        norms = kernel.step("algorithm/norms", links=kernel.sized_by).kept()
        candidates = step(
            "predict/candidates",
            baselines=batch(self.baselines, f"{part.name}_no"),
            packed=kernel.met,
            similarities=kernel.step("predict/correlations", shared=kernel.overlaps, norms=norms),
            **_columns(part.name),
        )
        candidates = contenders(candidates, "pair_no", "similarity", part.k)
        return step("predict/terms", candidates=candidates, k=part.k, kind=part.name, share=share)

    def _evidence(self, part: Part, share: float) -> Relation:
        reach = step("predict/reach", history=self._residuals)["reach"]
        evidence = step("predict/evidence", terms=self._terms(part, share), k=part.k, reach=reach)
        kernel, columns = self._kernel(part), _columns(part.name)
        candidates = step(
            "runtime/costs",
            entries=self.baselines,
            peaks=kernel.met,
            owner=columns["source"],
            via=columns["via"],
        )
        costs = union([kernel.costs, candidates])
        return evidence.kept(Batches(f"Asking {part.name} neighbours", costs, count(self.ratings)))

    def terms(self, model: Model) -> Relation:
        return union(self._terms(*share) for share in _shares(model))

    def predictions(self, model: Model) -> Relation:
        sides = [self._evidence(*share) for share in _shares(model)]
        evidence = union(sides or [step("predict/no_evidence", baselines=self.baselines)])
        inputs = {"baselines": self.baselines, "evidence": evidence}
        return step("predict/predictions", **inputs, **self.scale, doubt=_DOUBT)


def _shares(model: Model) -> list[tuple[Part, float]]:
    """Each part with its weight, where the larger has 1."""
    weights = {name: model.weights[name] if len(model.parts) > 1 else 1.0 for name in model.parts}
    return [(model.parts[n], x / max(weights.values())) for n, x in weights.items() if x]
