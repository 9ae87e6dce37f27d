"""Test periods with an end, and several of them in a row."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reference_ledger import ledger
from support import cli, records, shop_log

import cfsql
from cfsql import DataError, UsageError

EVENTS = pd.DataFrame(shop_log(3, users=25, items=30, baskets=220))
TIMES = pd.to_datetime(EVENTS.time, unit="s")  # from 2023-11-14 22:13 to 2023-12-04 10:13
EDGES = ["2023-11-23", "2023-11-27", "2023-12-01", "2023-12-05"]
BACKTEST = {"split": "time", "periods": 3, "days": 4}
PRICES = pd.DataFrame({"item": range(1, 29), "Price": [at * 1.25 for at in range(1, 29)]})
MODELS = ["trending", "itemcf"]
OPTIONS = {"n": 3, "worth": "price", "fallback": "popular"}


def sides(start, end):
    return EVENTS[start > TIMES], EVENTS[TIMES.between(start, end, inclusive="left")]


def of_period(table, name):
    return records(table[table.period == name].drop(columns="period"))


@pytest.fixture(scope="module")
def backtest():
    with cfsql.connect() as db:
        db.load(EVENTS, catalogue=PRICES)
        return db.evaluate(MODELS, **BACKTEST, **OPTIONS)


@pytest.fixture(scope="module")
def outcomes():
    """A row for each model, period and test pair, from the lists that `recommend` serves."""
    rows = []
    with cfsql.connect() as db:
        for start, end in pairwise(EDGES):
            train, test = (side.dropna(subset="user") for side in sides(start, end))
            earlier, later = (ledger(list(side.itertuples())) for side in (train, test))
            had = {pair for pair, account in earlier.items() if account.is_barred}
            chose = {pair for pair, account in later.items() if account.hits}
            db.load(sides(start, end)[0])
            for model in MODELS:
                lists = db.recommend(model, users=sorted(set(test.user)), n=3, fallback="popular")
                listed = set(zip(lists.user_id, lists.item_id, strict=True))
                rows += [(model, start, *pair, pair in listed) for pair in chose - had]
    return pd.DataFrame(rows, columns=["model", "period", "user", "item", "is_hit"])


@pytest.mark.slow
def test_each_period_equals_the_same_split_given_as_two_files(db, backtest):
    assert list(backtest.period) == [name for name in ("all", *EDGES[:-1]) for _ in MODELS]
    for start, end in pairwise(EDGES):
        train, test = sides(start, end)
        db.load(train, catalogue=PRICES)
        assert of_period(backtest, start) == records(db.evaluate(MODELS, test=test, **OPTIONS))


@pytest.mark.slow
def test_a_test_with_an_end_is_one_such_period(db, backtest):
    db.load(EVENTS, catalogue=PRICES)
    alone = db.evaluate(MODELS, at=EDGES[1], until=EDGES[2], **OPTIONS)
    assert records(alone) == of_period(backtest, EDGES[1])


@pytest.mark.slow
def test_later_events_change_no_earlier_period(db):
    others = pd.DataFrame(shop_log(4, users=40, items=50, baskets=400))
    others = others[pd.to_datetime(others.time, unit="s") >= EDGES[1]]
    found = []
    for events in (EVENTS, pd.concat([EVENTS[EDGES[1] > TIMES], others])):
        db.load(events)
        found.append(db.evaluate("itemcf", at=EDGES[0], periods=2, days=4, core=4, trend=1))
    assert of_period(found[0], EDGES[0]) == of_period(found[1], EDGES[0]) != []
    assert of_period(found[0], EDGES[1]) != of_period(found[1], EDGES[1])


def test_the_whole_is_the_mean_of_the_periods_with_errors_clustered_by_user(backtest, outcomes):
    recalls = 100 * outcomes.groupby(["model", "period", "user"]).is_hit.mean()
    _, row = of_period(backtest, "all")
    assert row["users"] == outcomes.user.nunique() < len(recalls["itemcf"])
    gains = recalls["itemcf"] - recalls["trending"]
    for name, values in (("user_recall", recalls["itemcf"]), ("user_recall_diff", gains)):
        # Least squares on a dummy for each period, with the sandwich estimator.
        dummies = pd.get_dummies(values.index.get_level_values("period")).to_numpy(float)
        bread = np.linalg.inv(dummies.T @ dummies)
        means = bread @ dummies.T @ values.to_numpy()
        scores = pd.DataFrame(dummies * (values.to_numpy() - dummies @ means)[:, None])
        by_user = scores.groupby(values.index.get_level_values("user")).sum().to_numpy()
        covariance = bread @ by_user.T @ by_user @ bread * len(by_user) / (len(by_user) - 1)
        assert row[name] == pytest.approx(means.mean())
        assert row[f"{name}_ci"] == pytest.approx(1.96 * covariance.mean() ** 0.5)


def test_the_same_results_again_do_not_narrow_the_interval(db):
    day = [(user, item) for user in range(12) for item in (user % 3, 3 + user % 5)]
    rows = [(*pair, f"2024-01-0{at}") for at in range(1, 5) for pair in day]
    db.load(pd.DataFrame(rows, columns=["user", "item", "time"]))
    table = db.evaluate("popular", periods=3, days=1, n=2, include_seen=True)
    assert table.ndcg_ci[0] > 0
    assert list(table.ndcg_ci) == pytest.approx([table.ndcg_ci[0]] * 4)


def test_worth_adds_up_the_price_of_each_hit(backtest, outcomes):
    prices = outcomes.item.astype(int).map(PRICES.set_index("item").Price).fillna(0)
    for row in records(backtest):
        mine = (outcomes.model == row["model"]) & (
            (outcomes.period == row["period"]) | (row["period"] == "all")
        )
        assert row["worth"] == pytest.approx(prices[mine & outcomes.is_hit].sum())
        assert row["worth_recall"] == pytest.approx(100 * row["worth"] / prices[mine].sum())
    assert backtest.worth.min() > 0


@pytest.mark.slow
def test_worth_says_what_it_is_and_what_it_lacks(db, recorder):
    db.load(EVENTS)
    with pytest.raises(DataError, match="--worth needs a catalogue"):
        db.evaluate("popular", worth="price")
    db.load(catalogue=PRICES.assign(label="cheap"))
    with pytest.raises(DataError, match="Its columns are item_id, Price"):
        db.evaluate("popular", worth="cost")
    with pytest.raises(DataError, match="the label of item '1' is 'cheap'"):
        db.evaluate("popular", worth="label")
    db.evaluate("popular", worth="price")
    assert any("not added revenue" in note for note in recorder.notes)
    assert any("as 0, because the catalogue has no value" in note for note in recorder.notes)


@pytest.mark.slow
def test_predicted_ratings_have_periods_too(db):
    db.load(EVENTS)
    table = db.evaluate("biases", predict=True, **BACKTEST)
    assert table.ratings[0] == table.ratings[1:].sum()
    train, test = sides(*EDGES[1:3])
    db.load(train)
    assert of_period(table, EDGES[1]) == records(db.evaluate("biases", predict=True, test=test))


@pytest.mark.slow
def test_the_command_shows_and_saves_each_period(backtest):
    with cfsql.connect("cfsql.duckdb") as db:
        db.load(EVENTS)
    flags = ["--periods", 3, "--days", 4, "--n", 3, "--fallback", "popular", "--save"]
    lines = [" ".join(line.split()) for line in cli("eval", *MODELS, *flags).stdout.splitlines()]
    rule, model = of_period(backtest, EDGES[1])
    assert any(
        line.startswith(f"{EDGES[1]} {rule['users']} {rule['ndcg']:.2f} ±") for line in lines
    )
    assert f"{EDGES[1]} {model['ndcg_diff']:+.2f} ± {model['ndcg_diff_ci']:.2f}" in lines
    with cfsql.connect("cfsql.duckdb") as db:
        saved = db.sql("from evaluations")
    assert list(saved.period) == list(backtest.period)
    assert json.loads(saved.split[0])["periods"] == 3


@pytest.mark.sweep
@pytest.mark.parametrize("anchor", [{}, {"at": EDGES[0]}, {"until": EDGES[-1]}], ids=str)
def test_periods_are_whole_days_in_a_row(db, anchor):
    db.load(EVENTS)
    sizes = db.split("parts", **BACKTEST, **anchor).set_index("file").events
    for at, start in enumerate(EDGES[:-1], 1):
        tested = TIMES.between(start, EDGES[at], inclusive="left") & EVENTS.user.notna()
        assert sizes[str(Path(f"parts/period-{at}/train.csv"))] == (start > TIMES).sum()
        assert sizes[str(Path(f"parts/period-{at}/test.csv"))] == tested.sum()


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"periods": 2, "split": "last"}, UsageError, "need --split time"),
        ({"periods": 2, "folds": 2}, UsageError, "Leave out --periods"),
        ({"periods": 2, "fraction": 0.1}, UsageError, "Leave out --fraction"),
        ({"periods": 2, "at": EDGES[0], "until": EDGES[1]}, UsageError, "Leave one out"),
        ({"at": EDGES[1], "until": EDGES[0]}, UsageError, "must be later"),
        ({"periods": 4}, DataError, "no events before 2023-09-06. The data runs from 2023-11-14"),
        ({"days": 30}, DataError, "event before the test from 2023-11-05 until 2023-12-05"),
        ({"days": 2, "at": "2024-01-01"}, DataError, "event in the test from 2024-01-01"),
        ({"days": 2, "at": "9999-12-31"}, DataError, "off the calendar"),
    ],
)
def test_impossible_periods_are_explained(db, options, error, words):
    db.load(EVENTS)
    with pytest.raises(error, match=words):
        db.evaluate("popular", **options)
