"""The learned ranker, which reorders a blend's best candidates. `tune` learns it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from cfsql.engine.plan import Relation, Text, step, union
from cfsql.parts.base import Ballot, Feature, Part
from cfsql.parts.kernel import top

SHORTLIST = 200  # the candidates that each part brings
CANDIDATES = 100  # the best of those, which the ranker scores
DEPTH = 4  # of a tree, as in sql/ranking/ranker/macros.sql
MACROS = ("ranking/ranker/macros",)


class Tree(NamedTuple):
    """Each level asks whether an input is above a threshold. Inputs count from 1."""

    inputs: tuple[int, ...]
    thresholds: tuple[float, ...]
    leaves: tuple[float, ...]


@dataclass(frozen=True)
class Ranker:
    """Its terms are two for each voting's share, and then the blend's score and the features."""

    features: tuple[Feature, ...]
    weights: tuple[float, ...] = ()  # of the terms
    trees: tuple[Tree, ...] = ()

    def linear(self, described: Relation) -> Relation:
        return step("ranking/ranker/linear", MACROS, described=described, weights=[*self.weights])

    def scores(self, described: Relation) -> Relation:
        margins = self.linear(described)
        if self.trees:
            columns = zip(Tree._fields, zip(*self.trees, strict=True), strict=True)
            flat = {name: [one for each in lists for one in each] for name, lists in columns}
            trees = step("ranking/ranker/trees", **flat).once()
            margins = step("ranking/ranker/boosted", MACROS, linear=margins, trees=trees)
        return step("ranking/ranker/chances", MACROS, margins=margins)

    def saved(self) -> dict[str, Any]:
        return {
            "features": [feature.saved() for feature in self.features],
            "weights": list(self.weights),
            "trees": [{k: list(v) for k, v in tree._asdict().items()} for tree in self.trees],
        }

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any], parts: Sequence[Part]) -> "Ranker":
        """Raises KeyError, TypeError or ValueError unless it is whole, and fits these parts."""
        features = tuple(map(Feature.from_saved, saved["features"]))
        if not (parts and features):
            raise ValueError("a ranker needs a part and a feature")
        for feature in features:
            feature.check(parts)
        terms = count_terms(sum(part.count_votings for part in parts), features)
        trees = tuple(
            Tree(
                tuple(map(int, _numbers(tree["inputs"], DEPTH, "inputs"))),
                _numbers(tree["thresholds"], DEPTH, "thresholds"),
                _numbers(tree["leaves"], 2**DEPTH, "leaves"),
            )
            for tree in saved["trees"]
        )
        if any(not 1 <= one <= terms + 1 for tree in trees for one in tree.inputs):
            raise ValueError(f"a tree's inputs must be from 1 to {terms + 1}")
        return cls(features, _numbers(saved["weights"], terms, "weights"), trees)


def _numbers(given: Sequence[float], size: int, name: str) -> tuple[float, ...]:
    if len(given) != size or not all(map(math.isfinite, given)):
        raise ValueError(f"{name} must be {size} numbers")
    return tuple(map(float, given))


def count_terms(votings: int, features: Sequence[Feature]) -> int:
    return 2 * votings + 1 + len(features)


def shortlist(scores: Relation, factors: Relation) -> Relation:
    """(user_no, item_no, share). `factors` are those of the trend."""
    quick = step("ranking/ranker/quick_shortlist", scores=scores, factors=factors, n=SHORTLIST)
    scores = scores.once()
    plain = step(
        "ranking/ranker/shortlist",
        best=top(step("parts/boosted", scores=scores, factors=factors), SHORTLIST),
        factors=factors,
        totals=step("ranking/totals", scores=scores),
    )
    return replace(plain, shortcut=lambda _: quick)


def pooled(shortlists: Sequence[tuple[Relation, float]], factors: Relation) -> Relation:
    """The blend of some shortlists, each with its weight."""
    weighed = (
        step("ranking/ranker/weighed", shortlist=rows, weight=weight) for rows, weight in shortlists
    )
    return step("ranking/ranker/pooled", weighed=union(weighed), factors=factors)


def described(
    ballot: Ballot,
    parts: Sequence[Part],
    shortlists: Sequence[tuple[Relation, float]],
    factors: Relation,
    features: Sequence[Feature],
) -> Relation:
    """(user_no, item_no, terms), for each user's best candidates."""
    rows = candidates = top(pooled(shortlists, factors), CANDIDATES).once()
    shares = [f"share_{at}" for at in range(len(shortlists))]
    for name, (listed, _) in zip(shares, shortlists, strict=True):
        known = listed.columns("user_no", "item_no", value="share")
        rows = _with_value(rows, known, ("user_no", "item_no"), name)
    names = [f"feature_{at}" for at in range(len(features))]
    for name, feature in zip(names, features, strict=True):
        rows = _with_value(rows, feature.values(ballot, parts, candidates), feature.keys, name)
    return step(
        "ranking/ranker/described",
        candidates=rows,
        shares=Text(", ".join(shares)),
        features=Text(", ".join(names)),
    )


def _with_value(rows: Relation, known: Relation, keys: Sequence[str], name: str) -> Relation:
    columns = {"keys": Text(", ".join(keys)), "name": Text(name)}
    return step("ranking/ranker/with_value", candidates=rows, known=known, **columns)
