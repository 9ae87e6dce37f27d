"""--ridge: each item is regressed on its nearest items, which then vote with those weights."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

from cfsql.engine import packing
from cfsql.engine.base import Backend
from cfsql.engine.plan import Job, Relation, Value, step
from cfsql.parts.kernel import Kernel, nearest

COMMON_ITEMS = 4096  # the side of the dense matrix of co-occurrences
STEPS = 10  # of the conjugate gradient method
_ALL = 2**30


@dataclass(frozen=True)
class RidgeKernel(Kernel):
    """Gives regression weights in place of the similarities of a plain kernel."""

    ridge: float = 1.0

    @classmethod
    def on(cls, kernel: Kernel, ridge: float) -> "RidgeKernel":
        return cls(**{one.name: getattr(kernel, one.name) for one in fields(kernel)}, ridge=ridge)

    @cached_property
    def similarities(self) -> Relation:
        weights = self._weights.per("source")
        if self.asking is not self.sized_by:
            weights = weights.among("source", self.asking, "source")
        return weights.costing(packing.rows_each(self._weights, "source", 1))

    def nearest(self) -> Relation:
        """An item keeps all that it helps to predict, which may be more than K."""
        ranked = step("parts/kernel/neighbours", similarities=self.similarities, k=_ALL)
        return packing.packed_neighbours(ranked)

    def job(self, backend: Backend) -> Job:
        return Job("Sorting the regression's weights", self.numbers.count())

    @property
    def most_entries(self) -> Value:
        sizes = {"costs": self.costs, "k": self.settings.k, "items": self.numbers.count()}
        return step("parts/ridge/entries", **sizes)["entries"]

    @cached_property
    def _plain(self) -> Kernel:
        """For all items, whichever are asked for: any of them may be another's predictor."""
        return Kernel.of(self.settings, self.nouns, self.numbers, self.met, self.sized_by)

    @cached_property
    def _places(self) -> Relation:
        inputs = {"links": self.sized_by, "vias": self.vias}
        return step("parts/ridge/places", **inputs, most=COMMON_ITEMS).kept()

    def _cooccurrences(self) -> Relation:
        common = self._places.where("is_common").kept()
        counting = replace(self._plain, settings=replace(self.settings, min_support=1))
        rows = step(
            "parts/ridge/cooccurrences",
            sources=common.per("item_no"),
            places=self._places,
            shared=counting.for_sources(common, "item_no").overlaps,
        )
        rows = replace(rows, is_packed=True)
        rows = rows.costing(packing.rows_each(common, "item_no", COMMON_ITEMS))
        return rows.kept(Job("Counting co-occurrences", self.numbers.count()))

    def _predictors(self) -> Relation:
        plain = self._plain
        shared = plain.overlaps.once()
        norms = {"norms": plain.norms, "source_norms": plain.norms.per("source")}
        similarities = plain.step("parts/kernel/similarities", shared=shared, **norms)
        neighbours = nearest(similarities, self.settings.k)
        rows = step(
            "parts/ridge/predictors", neighbours=neighbours, shared=shared, places=self._places
        )
        return rows.kept(Job("Finding item neighbours", self.numbers.count()))

    @cached_property
    def _weights(self) -> Relation:
        predictors = self._predictors()
        equations = step(
            "parts/ridge/equations",
            predictors=predictors.per("item_no"),
            cooccurrences=self._cooccurrences(),
            ridge=self.ridge,
        )
        for _ in range(STEPS):
            equations = step("parts/ridge/improved", equations=equations)
        costs = step("parts/ridge/costs", predictors=predictors).kept()
        weights = step("parts/ridge/weights", equations=equations).costing(costs)
        return weights.kept(Job("Solving the regressions", costs.total("cost")))
