"""`predict`, and `explain --predict`: the ratings that users would give."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cfsql.engine.plan import Relation, step
from cfsql.engine.reporter import counted
from cfsql.errors import UnknownIdError, UsageError
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import PAIRS
from cfsql.parts.graph import Graph
from cfsql.ranking.model import Model
from cfsql.ranking.ratings import Predictor
from cfsql.tasks import checks
from cfsql.tasks.ids import as_id, is_table, several
from cfsql.tasks.recommend.lookup import Lookup
from cfsql.workspace.base import Data


@dataclass(frozen=True)
class Question:
    """Each of some users with each of some items, or else `pairs`: a file, a frame or tuples."""

    model: Model
    user: object
    item: object
    pairs: Any = None

    def __post_init__(self) -> None:
        given = [one is not None for one in (self.user, self.item, self.pairs)]
        if given not in ([True, True, False], [False, False, True]):
            raise UsageError("Say what to predict, with --user ID and --item ID, or --pairs FILE.")

    def answer(self, data: Data, reading: Reading) -> Relation:
        asked = self._asked(data, reading)
        predictions = _predictor(data, asked).predictions(self.model)
        return step("ranking/predict/answers", asked=asked, predictions=predictions)

    def terms(self, data: Data) -> Relation:
        if not self.model.parts:
            raise UsageError("biases has no neighbours. Any other model's terms begin with it.")
        predictor = _predictor(data, self._asked(data, Reading()))
        return step(
            "ranking/predict/explanations",
            predictions=predictor.predictions(self.model).kept(),
            terms=predictor.terms(self.model),
            labels=data.labels(predictor.numbers["item"]),
            users=predictor.numbers["user"],
            mean=predictor.scale["mean"],
        )

    def _asked(self, data: Data, reading: Reading) -> Relation:
        if is_table(self.pairs):
            return data.read(self.pairs, PAIRS, reading)
        pairs = self.pairs
        if pairs is None:
            named = [_by_title(data, one) for one in several(self.item)]
            pairs = [(user, item) for user in several(self.user) for item in named]
        pairs = [(as_id(user), as_id(item)) for user, item in pairs]
        if not pairs:
            raise UsageError("There is nothing to predict. Give at least one user and item.")
        users, items = map(list, zip(*pairs, strict=True))
        return step("parts/data/typed_pairs", users=users, items=items).requested()


def _by_title(data: Data, given: object) -> object:
    with suppress(UnknownIdError):
        return Lookup(data, Graph.of(data.log())).resolve("item", given)
    return given


def _predictor(data: Data, asked: Relation) -> Predictor:
    checks.check_needs(data.backend, data.log(), [("ratings", "predict")])
    predictor = Predictor(data.log(), asked)
    [found] = data.backend.rows(step("ranking/predict/strangers", baselines=predictor.baselines))
    if found["pairs"]:
        side = "item" if found["user"] is None else "user"
        data.backend.reporter.note(
            f"A user or item has no ratings in {counted(found['pairs'], 'pair')}, such as the "
            f"{side} {found[side]!r}. The mean and the other's bias stand in."
        )
    return predictor
