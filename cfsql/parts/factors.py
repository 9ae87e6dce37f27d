"""Item factors, as a feature of the learned ranker. They come from subspace iteration, in SQL."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cfsql.engine import packing
from cfsql.engine.plan import Job, Relation, step
from cfsql.parts.base import Ballot, Feature, Part, Tables
from cfsql.parts.features import counted_alike
from cfsql.parts.graph import Graph, links
from cfsql.parts.tuning import Facts

_SHRINK = 15
_BLOCK = 8  # columns, as in sql/parts/factors/means.sql
_CHUNK = 512  # items
_FEWEST_ITEMS = 1000  # with few more items than columns, the factors tell nothing of them


@dataclass(frozen=True)
class Taste(Feature):
    name = "taste"
    meaning = "how close the item is to the user's own, in {columns} factors"
    keys = ("user_no", "item_no")

    columns: int = 128
    passes: int = 4

    @classmethod
    def suiting(cls, facts: Facts) -> list[Feature]:
        """On dense data, a fourth pass would leave only the strongest few factors."""
        return [cls(passes=3 if facts.is_dense else 4)] if facts.items >= _FEWEST_ITEMS else []

    def check(self, parts: Sequence[Part]) -> None:
        if self.columns not in range(_BLOCK, 513, _BLOCK) or self.passes not in range(1, 9):
            raise ValueError("taste needs 8, 16, ... or 512 columns, and 1 to 8 passes")

    def tables(self, ballot: Ballot, parts: Sequence[Part]) -> Tables:
        graph, events = ballot.graph, counted_alike(parts)
        log = {"log": graph.everyone.valued(events)} if events.is_weighted else {}
        vectors = self._vectors(graph, graph.ties(events))
        directions = step(
            "parts/factors/directions",
            vectors=vectors.per("number"),
            whitening=self._whitening(vectors),
        ).costing(packing.rows_each(vectors, "number", _BLOCK))
        job = Job("Scaling the factors", vectors.count())
        return {"factors": replace(directions, is_packed=True).kept(job), **log}

    def values(self, ballot: Ballot, parts: Sequence[Part], candidates: Relation) -> Relation:
        pairs = ballot.recipients.history(counted_alike(parts), 0.0)
        factors = self.tables(ballot, parts)["factors"]
        return step(
            "parts/features/taste", candidates=candidates, pairs=pairs.per(), factors=factors
        )

    def _vectors(self, graph: Graph, ties: Relation) -> Relation:
        signs = step("parts/factors/signs", items=graph.items, blocks=self.columns // _BLOCK).kept()
        vectors = signs.per("block")
        for side in ("user", "item") * self.passes:
            inputs = {"links": links(ties, side), "vectors": vectors.once()}
            vectors = step("parts/factors/means", **inputs, shrink=_SHRINK)
        # Each block is a batch by itself, unless the data is small.
        cost = packing.rows_each(signs, "block", 1000)
        return vectors.costing(cost).kept(Job("Finding factors", graph.pairs.count()))

    def _whitening(self, vectors: Relation) -> Relation:
        chunked = vectors.columns("*", chunk=f"cast(floor(number / {_CHUNK}) as integer)")
        products = step("parts/factors/products", vectors=chunked.per("chunk"))
        products = products.costing(packing.rows_each(chunked, "chunk", 4 * _BLOCK))
        products = products.kept(Job("Comparing the factors", vectors.count()))
        return step(
            "parts/factors/whitening",
            ("parts/factors/macros",),
            products=products,
            columns=self.columns,
        ).kept()
