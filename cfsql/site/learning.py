"""The tuned models of the purposes that learn. The database keeps them from night to night."""

import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from cfsql.errors import DataError
from cfsql.ranking.model import Model, restored, saved
from cfsql.ranking.rules import Rules
from cfsql.serving.target import now
from cfsql.site.purposes import Settings
from cfsql.site.shop import Shop
from cfsql.tasks.tune import tuned

HELD_FIXED = ("liked", "max_degree", "min_support")  # the options of a model that tuning obeys
_KEPT_FOR = timedelta(weeks=4)
_FEW_PAIRS, _FEW_TRIALS = 2_000, 8  # on so little data, a longer search only follows chance

Record = dict[str, Any]  # the saved model, and when it was tuned, by the clock and by the data


@dataclass
class Learner:
    """Placements that ask the same question share one model."""

    shop: Shop
    stored: dict[str, Record]  # by question, from earlier nights
    used: dict[str, Record] = field(default_factory=dict)  # tonight

    def record(self, name: str, start: Model, options: Settings, counts_repeats: bool) -> Record:
        """`start` serves until a tuned model is no worse."""
        question = {one: options[one] for one in HELD_FIXED if one in options} | {
            "validate": "time" if self.shop.traits.has_times else "random",
            "include_seen": counts_repeats,
        }
        if (key := json.dumps(question, sort_keys=True)) not in self.used:
            record = self.stored.get(key)
            if record is None or not self._fits(model_of(record)):
                record = self._tuned(name, question, start)
            elif self._is_due(record):
                record = self._tuned(name, question, model_of(record))
            self.used[key] = record
        return self.used[key]

    def _fits(self, model: Model) -> bool:
        """The data may have lost a column or a kind of event that the model reads."""
        try:
            self.shop.check(model, Rules())
        except DataError:
            return False
        return True

    def _is_due(self, record: Record) -> bool:
        if record["tuned_at"] is None:
            return True
        clocks = [(now(), record["tuned_at"]), (self.shop.traits.present, record["data_until"])]
        return any(
            at - datetime.fromisoformat(then) >= _KEPT_FOR for at, then in clocks if at and then
        )

    def _tuned(self, name: str, question: Settings, serving: Model) -> Record:
        reporter, present = self.shop.backend.reporter, self.shop.traits.present
        reporter.note(f"Tuning {name}.")
        budget = {"budget": _FEW_TRIALS} if self.shop.traits.pairs < _FEW_PAIRS else {}
        try:
            found = tuned(self.shop, question | budget, incumbent=serving, keep=("content",))
        except DataError:
            reporter.note(f"There is too little data to tune {name} yet.")
            return {"model": saved(serving), "tuned_at": None}
        finally:  # the tables of its trials would crowd out those of the publication
            self.shop.backend.release(keeping=[self.shop.log().ledger])
        to_beat = found.incumbent_score or 0.0
        scores = f"an ndcg of {found.score:.2f} against {to_beat:.2f}"
        if found.score < to_beat:
            reporter.note(f"{name} keeps its model: the tuned one has {scores}.")
        else:
            reporter.note(f"{name} takes the tuned model, with {scores}.")
            serving = found.model
        return {
            "model": saved(serving),
            "tuned_at": now().isoformat(),
            "data_until": present and present.isoformat(),
        }


def model_of(record: Record) -> Model:
    return restored("tuned", record["model"])
