"""How much of a model's accuracy a live list keeps, when the latest event comes after the fit."""

import math
import statistics
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

import cfsql
from bench.logs import QUESTIONS
from bench.measure import show

# The parts and main options of the blends that `tune` chose, as docs/benchmarks.md has them.
BLENDS: dict[str, dict[str, Any]] = {
    "beauty": {
        "mix": "item=0.7,content=0.7,user=0.45",
        **{"window": 12, "distance": 1, "backward": 0.3, "recency": 1},
    },
    "retail-again": {
        "mix": "user=0.7,again=0.45",
        **{"weight": "count", "trend": 0.75, "half_life": 5.4, "slow_half_life": 86},
    },
    "diginetica": {
        "mix": "item=2.2,user=1,again=0.7",
        **{"weight": "count", "hop": 3, "recency": 1.5, "trend": 0.25},
    },
}
_WEIGHTS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
_VALIDATION_USERS, _TEST_USERS, _VISITS = 4_000, 10_000, 4_000

Lists = Mapping[str, list[str]]


def live_accuracy(
    data: Path,
    scratch: Path,
    late_share: float = 1.0,
    tuned: str | None = None,
    weight: float | None = None,
) -> None:
    """`data` is a folder that `cut` wrote. Of its users, `late_share` have a late event.

    The model is the file `tuned` from `tune --export`, or else the set's blend.
    The weight is chosen on validation data, unless an earlier run's choice is given.
    """
    log, test = _read(data / "train.csv"), _read(data / "test.csv")
    if (data / "histories.csv").exists():
        visits = _whole_visits(_read(data / "histories.csv"))
        log, test = pd.concat([log, visits]), test[test.user.isin(visits.user)]
    late = test.user.drop_duplicates().sample(frac=late_share, random_state=0)
    weight = weight or _best_weight(data, tuned, scratch, log, late)

    users = late[:_TEST_USERS]
    with _Night(data, tuned, scratch / "test.sqlite", log, late, users).live() as night:
        lists = {
            "last night's list": night.stale,
            f"live, at the chosen weight {weight}": night.lists(weight),
            "live, at the default weight": night.lists(night.default_weight),
            "last night's model on the whole history": night.rerun(),
            "the model fitted again": night.refitted(),
        }
    scores = {name: _ndcg(one, test, night.n) for name, one in lists.items()}
    *_, rerun, refitted = scores.values()
    show(
        f"{data.name}, {len(users):,} test users",
        ("list", "ndcg", "% of the whole history's", "% of the new fit's"),
        [[name, one, 100 * one / rerun, 100 * one / refitted] for name, one in scores.items()],
    )


def _best_weight(
    data: Path, tuned: str | None, scratch: Path, log: pd.DataFrame, late: "pd.Series[str]"
) -> float:
    """Validation goes one step back: the users' last training step is what must be foreseen."""
    earlier, last = _without_last_step(log, late)
    users = late[late.isin(earlier.user)][:_VALIDATION_USERS]
    with _Night(data, tuned, scratch / "validation.sqlite", earlier, late, users).live() as night:
        validated = {w: _ndcg(night.lists(w), last, night.n) for w in _WEIGHTS}
    show(f"{data.name}, validation", ("--visit-weight", "ndcg"), list(validated.items()))
    return max(validated, key=lambda w: validated[w])


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"user": str, "item": str})


def _whole_visits(histories: pd.DataFrame) -> pd.DataFrame:
    """The file has every beginning of a visit, and a longer one would give a shorter one's answer
    away. This is a sample of those that no other history begins with."""
    items = histories.groupby("user").item.agg(tuple)
    beginnings = {one[:end] for one in items for end in range(1, len(one))}
    whole = items[[one not in beginnings for one in items]].sample(_VISITS, random_state=0)
    return histories[histories.user.isin(whole.index)]


def _without_last_step(log: pd.DataFrame, users: "pd.Series[str]") -> list[pd.DataFrame]:
    is_last = log.user.isin(users) & (log.time == log.groupby("user").time.transform("max"))
    return [log[~is_last], log[is_last]]


class _Night:
    """A model that is published without the last step of the `late` users, which comes live."""

    def __init__(
        self,
        data: Path,
        tuned: str | None,
        target: Path,
        log: pd.DataFrame,
        late: "pd.Series[str]",
        users: "pd.Series[str]",
    ) -> None:
        question, catalogue = QUESTIONS[data.name], data / "catalogue.csv"
        self.n, self._users, self._log, self._target = question.n, users, log, target
        self._model, own = (tuned, {}) if tuned else ("blend", BLENDS[data.name])
        self._options: dict[str, Any] = own | {"include_seen": question.include_seen}
        self._catalogue = catalogue if catalogue.exists() else None
        self._known, self._new = _without_last_step(log, late)

    @contextmanager
    def live(self) -> Iterator["_Night"]:
        with cfsql.connect() as db:
            db.load(self._known, catalogue=self._catalogue)
            known = list(self._users[self._users.isin(self._known.user)])
            db.publish(self._model, self._target, users=known, **self._options)
            self._db = db
            yield from self._with_new_events()

    def _with_new_events(self) -> Iterator["_Night"]:
        with cfsql.live(self._target) as self._live:
            [(self.default_weight,)] = self._live.target.rows("select visit_weight from placements")
            self.stale = self.lists(self.default_weight)
            new = self._new.rename(columns={"user": "user_id", "item": "item_id"})
            self._live.record_all(new.to_dict("records"))  # type: ignore[arg-type]
            yield self

    def lists(self, weight: float) -> Lists:
        with self._live.target.writing() as session:
            session.run("update placements set visit_weight = $weight", weight=weight)
        return {
            user: [one["item_id"] for one in self._live.recommend(user, n=self.n)]
            for user in self._users
        }

    def rerun(self) -> Lists:
        return self._recommended(self._db, histories=self._log[self._log.user.isin(self._users)])

    def refitted(self) -> Lists:
        with cfsql.connect() as db:
            db.load(self._log, catalogue=self._catalogue)
            return self._recommended(db, users=list(self._users))

    def _recommended(self, db: "cfsql.Database[pd.DataFrame]", **whom: Any) -> Lists:
        rows = db.recommend(self._model, n=self.n, fallback="trending", **whom, **self._options)
        return {str(user): list(own) for user, own in rows.groupby("user_id").item_id}


def _ndcg(lists: Lists, test: pd.DataFrame, n: int) -> float:
    wanted, gains = test.groupby("user").item.agg(set), [1 / math.log2(2 + at) for at in range(n)]
    return 100 * statistics.mean(
        sum(gain for gain, item in zip(gains, listed, strict=False) if item in wanted[user])
        / sum(gains[: len(wanted[user])])
        for user, listed in lists.items()
    )
