"""Learns a ranker's weights and trees from examples. Only small results pass through Python."""

from collections.abc import Iterable
from dataclasses import dataclass

from cfsql.engine.base import Backend, Row
from cfsql.engine.plan import Relation, step
from cfsql.ranking.ranker import DEPTH, MACROS, Ranker, Tree

PENALTY = 5.0  # on the squared weights of the linear stage
LEAF_PENALTY = 20.0
RATE = 0.4  # of the trees
ROWS = 30  # about how many examples of a user the trees see
_MOST_STEPS = 12
_CLOSE_ENOUGH = 1e-4  # a step's gain, as a share of the fit
_NEVER = {"place": 1, "last_bin": 2**15}


@dataclass(frozen=True)
class Linear:
    """Weights, and the equations of the Newton step that would come next."""

    backend: Backend
    weights: list[float]
    slopes: Relation

    @classmethod
    def at(cls, backend: Backend, examples: Relation, weights: list[float]) -> "Linear":
        slopes = _step("slopes", examples=examples, weights=weights, penalty=PENALTY).kept()
        return cls(backend, weights, slopes)

    @property
    def fit(self) -> float:
        return float(self.backend.rows(self.slopes)[0]["fit"])

    def stepped(self, stride: float) -> list[float]:
        every = range(1, len(self.weights) + 1)
        return list(self.backend.value(self._solved(stride, every)["weights"]))

    def explained(self, terms: Iterable[int]) -> float:
        """Differences of this estimate how much fit is lost when only some terms are kept."""
        return float(self.backend.value(self._solved(1.0, terms)["explained"]))

    def _solved(self, stride: float, free: Iterable[int]) -> Relation:
        return _step(
            "solved", slopes=self.slopes, weights=self.weights, stride=stride, free=sorted(free)
        )


def learn_weights(backend: Backend, examples: Relation, terms: int) -> Linear:
    """Newton steps from 0. One that makes the fit worse is taken again at half its length."""
    best, stride = Linear.at(backend, examples, [0.0] * terms), 1.0
    for _ in range(_MOST_STEPS):
        tried = Linear.at(backend, examples, best.stepped(stride))
        gain = tried.fit - best.fit
        if gain < 0:
            stride /= 2
        else:
            best, tried = tried, best
        if tried.weights != best.weights:
            backend.free(tried.slopes)
        if abs(gain) <= _CLOSE_ENOUGH * abs(best.fit):
            break
    return best


def grow_trees(
    backend: Backend, examples: Relation, linear: Ranker, first_input: int, count: int
) -> tuple[Tree, ...]:
    """Gradient boosting: each tree mends what the linear stage and the earlier trees got wrong."""
    thinned = _step("thinned", linear=linear.linear(examples), rows=ROWS).kept()
    cuts = _step("cuts", thinned=thinned, first_input=first_input).kept()
    binned = _step("binned", thinned=thinned, cuts=cuts, first_input=first_input)
    residuals, trees = backend.advance(binned, thinned), []
    asked, leaves = _in_bins([]), [0.0] * 2**DEPTH
    for _ in range(count):
        moved = _step("residuals", binned=residuals, **asked, leaves=leaves)
        residuals, questions = backend.advance(moved, residuals), list[Row]()
        inputs = {"residuals": residuals, "penalty": LEAF_PENALTY}
        for _ in range(DEPTH):
            questions += backend.rows(_step("split", **inputs, **_in_bins(questions), cuts=cuts))
        asked = _in_bins(questions)
        leaves = backend.rows(_step("leaves", **inputs, **asked, rate=RATE))[0]["leaves"]
        columns = (tuple(one[name] for one in questions) for name in ("input", "threshold"))
        trees.append(Tree._make((*columns, tuple(leaves))))
    backend.free(residuals)
    return tuple(trees)


def _in_bins(questions: list[Row]) -> dict[str, list[int]]:
    """A tree's questions so far, filled up with one that no example passes."""
    filled = questions + [_NEVER] * (DEPTH - len(questions))
    return {f"{name}s": [one[name] for one in filled] for name in _NEVER}


def _step(name: str, **arguments: object) -> Relation:
    return step(f"tasks/tune/ranker/{name}", MACROS, **arguments)
