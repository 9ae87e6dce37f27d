"""Splits and metrics."""

import json
import random
import statistics
from pathlib import Path

import pandas as pd
import pytest
import reference
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import EXAMPLE, EXAMPLE_TEST, clustered, frame, pair_sets, records

from cfsql import DataError, UsageError


def shown(row):
    names = ("recall", "precision", "coverage", "popularity", "user_recall", "ndcg")
    return " ".join(f"{row[name]:.{3 if name == 'popularity' else 2}f}" for name in names)


def assert_metrics(row, pairs, test, model, **settings):
    expected = reference.metrics(sorted(set(pairs) - set(test)), test, model, **settings)
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_worked_example(example):
    rows = records(example.evaluate(k=2, n=2, test=frame(EXAMPLE_TEST)))
    assert [shown(row) for row in rows] == [
        "40.00 33.33 100.00 1.059 37.50 31.10",
        "40.00 50.00 75.00 1.242 37.50 40.33",
    ]


@pytest.mark.slow
def test_sample_matches_a_sparse_matrix_computation(sample):
    assert [shown(row) for row in records(sample.evaluate(k=80, n=10))] == [
        "7.15 21.31 5.37 4.650 12.27 23.95",
        "8.35 24.87 2.13 5.097 14.32 29.10",
    ]


@pytest.mark.slow
@settings(max_examples=12)
@given(
    pair_sets(),
    st.sampled_from(["itemcf", "usercf", "blend", "popular"]),
    st.integers(1, 5),
    st.integers(1, 5),
    st.integers(-2, 50),
)
def test_metrics_equal_the_reference(db, pairs, model, k, n, seed):
    test = [pair for pair in pairs if reference.draw(seed, *pair) < 0.3]
    assume(0 < len(test) < len(pairs))
    db.load(frame(pairs))
    [row] = records(db.evaluate(model, k=k, n=n, fraction=0.3, seed=seed))
    assert_metrics(row, pairs, test, model, k=k, n=n)


@pytest.fixture
def times(db):
    chance = random.Random(1)
    times = {pair: 1_700_000_000 + chance.randrange(12) for pair in clustered()}
    db.load(pd.DataFrame([(*p, t) for p, t in times.items()], columns=["user", "item", "time"]))
    return times


def test_last_split_breaks_equal_times_by_md5(db, times):
    latest = {}
    for pair in sorted(times, key=lambda pair: (times[pair], reference.digest(0, *pair))):
        latest[pair[0]] = pair
    [row] = records(db.evaluate("itemcf", split="last"))
    assert_metrics(row, times, list(latest.values()), "itemcf")


def test_time_split_has_one_cutoff(db, times):
    cutoff = min(
        t for t in times.values() if sum(o > t for o in times.values()) <= 0.3 * len(times)
    )
    [row] = records(db.evaluate("usercf", split="time", fraction=0.3))
    assert_metrics(row, times, [pair for pair in times if times[pair] > cutoff], "usercf")


def test_folds_give_the_mean_over_folds(shop):
    pairs, folds = clustered(), []
    for fold in range(3):
        test = [pair for pair in pairs if int(reference.draw(0, *pair) * 3) == fold]
        folds.append(reference.metrics(sorted(set(pairs) - set(test)), test, "itemcf"))
    [row] = records(shop.evaluate("itemcf", folds=3))
    for name in ("recall", "coverage", "ndcg", "mrr"):
        assert row[name] == pytest.approx(statistics.fmean(fold[name] for fold in folds))


def test_differences_are_paired_by_user(shop):
    test = [pair for pair in clustered() if reference.draw(0, *pair) < 0.2]
    graph = reference.Graph(set(clustered()) - set(test))
    first, second = (reference.per_user(graph.lists(m), test, 10) for m in ("itemcf", "popular"))
    row = records(shop.evaluate(["itemcf", "popular"]))[1]
    assert row["versus"] == "itemcf"
    for name in first:
        gains = [b - a for a, b in zip(first[name], second[name], strict=True)]
        assert row[f"{name}_diff"] == pytest.approx(100 * statistics.fmean(gains))
        assert row[f"{name}_diff_ci"] == pytest.approx(reference.margin(gains))


def test_a_sweep_counts_once_and_equals_separate_runs(shop, recorder):
    sweep = shop.evaluate("itemcf", k=[2, 9, 4], normalize=True).loc[:, :"hit_rate"]
    assert recorder.files.count("parts/kernel/similarities") == 1
    for at, k in enumerate([2, 9, 4]):
        alone = shop.evaluate("itemcf", k=k, normalize=True).loc[:, :"hit_rate"]
        assert records(sweep)[at] == records(alone)[0]


def test_stored_neighbours_never_reach_an_evaluation(shop):
    before = shop.evaluate()
    shop.fit("blend")
    assert shop.evaluate().equals(before)


def test_known_test_pairs_are_dropped_and_counted(example, recorder):
    clean = example.evaluate(test=frame(EXAMPLE_TEST))
    assert example.evaluate(test=frame(EXAMPLE_TEST * 2 + EXAMPLE[:3])).equals(clean)
    assert "Dropped 3 test pairs found in the ratings too." in recorder.notes


def test_a_zero_divisor_gives_null(example):
    [row] = records(example.evaluate("itemcf", test=frame([("9", "10")])))
    assert (row["recall"], row["precision"], row["coverage"], row["ndcg_ci"]) == (
        0,
        None,
        None,
        None,
    )


@pytest.mark.sweep
@pytest.mark.parametrize(("name", "mark"), [("k.png", b"PNG"), ("k.svg", b"coverage at N = 10")])
def test_plot(shop, name, mark):
    shop.evaluate(["itemcf", "popular"], k=[2, 8], plot=name)
    assert mark in Path(name).read_bytes()


def test_save_keeps_every_run_with_its_settings(shop):
    first = shop.evaluate("itemcf", k=[2, 4], save=True)
    shop.evaluate("usercf", similarity="iuf", save=True)
    saved = shop.sql("from evaluations")
    assert list(saved.ndcg[:2]) == list(first.ndcg)
    settings = [json.loads(text) for text in saved.settings]
    assert [(s["k"], s["similarity"]) for s in settings] == [
        (2, "cosine"),
        (4, "cosine"),
        (80, "iuf"),
    ]


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"split": "last"}, DataError, "needs times"),
        ({"fraction": 1e-9}, DataError, "no test pairs"),
        ({"test": frame(EXAMPLE)}, DataError, "no test pairs"),
        ({"folds": 3, "split": "time"}, UsageError, "--folds"),
        ({"test": "test.csv", "fraction": 0.5}, UsageError, "--test"),
        ({"plot": "k.gif"}, UsageError, ".png"),
    ],
)
def test_impossible_evaluations_are_explained(example, options, error, words):
    with pytest.raises(error, match=words):
        example.evaluate(**options)
