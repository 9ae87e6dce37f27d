"""Several lengths, the core, a split's files, segments, and how evenly items are shown."""

import json
import random
import shutil
from collections import Counter
from itertools import combinations
from pathlib import Path
from statistics import mean

import pandas as pd
import pytest
import pytrec_eval
import reference
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import ROOT, cli, clustered, frame, pair_sets, records

import cfsql
from cfsql import DataError, UsageError

PAIRS = clustered(users=90)
TEST = [pair for pair in PAIRS if reference.draw(0, *pair) < 0.3]
TRAIN = sorted(set(PAIRS) - set(TEST))


def grouped(pairs):
    found = {}
    for user, item in pairs:
        found.setdefault(user, []).append(item)
    return found


def lists_of(db, model, **options):
    served = db.recommend(model, all=True, **options)
    return grouped(zip(served.user_id, served.item_id, strict=True))


def trec_metrics(lists, test, n):
    """trec_eval's figures, converted where its divisors differ from ours."""
    wanted = {user: dict.fromkeys(items, 1) for user, items in grouped(test).items()}
    run = {user: {item: -at for at, item in enumerate(lists.get(user, [])[:n])} for user in wanted}
    names = {f"{name}.{n}" for name in ("recall", "ndcg_cut", "map_cut", "success")}
    counts = {"recip_rank", "num_rel", "num_ret", "num_rel_ret"}
    found = pytrec_eval.RelevanceEvaluator(wanted, names | counts).evaluate(
        {user: scores for user, scores in run.items() if scores}
    )
    each = pd.DataFrame(found).T
    per_user = {
        "user_recall": each[f"recall_{n}"],
        "ndcg": each[f"ndcg_cut_{n}"],
        "map": each[f"map_cut_{n}"] * each.num_rel / each.num_rel.clip(upper=n),
        "mrr": each.recip_rank,
        "hit_rate": each[f"success_{n}"],
    }
    return {name: 100 * values.sum() / len(wanted) for name, values in per_user.items()} | {
        "recall": 100 * each.num_rel_ret.sum() / len(test),
        "precision": 100 * each.num_rel_ret.sum() / each.num_ret.sum(),
        "users": len(wanted),
    }


def assert_has(row, expected):
    assert {name: row[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("model", ["itemcf", "popular"])
def test_metrics_equal_trec_evals_at_every_length(db, recorder, model):
    db.load(frame(TRAIN))
    test = [*TEST, ("stranger", "1"), ("1", "brand new")]
    rows = records(db.evaluate(model, test=frame(test), n=[2, 5, 20], k=5))
    assert recorder.files.count("parts/kernel/lists") == 1
    assert [row["n"] for row in rows] == [2, 5, 20]
    for row in rows:
        assert_has(row, trec_metrics(lists_of(db, model, n=20, k=5), test, row["n"]))


@pytest.mark.slow
def test_several_lengths_equal_separate_runs(db):
    groups = pd.DataFrame({"item": range(40), "group": [at % 3 for at in range(40)]})
    db.load(frame(PAIRS), catalogue=groups)
    options = {"models": ["usercf", "random"], "k": 1, "fallback": "popular", "max_per": "group=2"}
    alone = [row for n in (5, 2) for row in records(db.evaluate(n=n, **options))]
    assert records(db.evaluate(n=[5, 2], **options)) == alone


def test_what_is_measured_is_what_is_served(db):
    db.load(frame(TRAIN))
    test, rules = (
        [*TEST, ("new", "2"), ("new", "4")],
        {"fallback": "popular", "exclude": ["0", "1"]},
    )
    served = db.recommend("itemcf", users=list(grouped(test)), k=2, **rules)
    [row] = records(db.evaluate("itemcf", test=frame(test), k=2, **rules))
    lists = grouped(zip(served.user_id, served.item_id, strict=True))
    assert_has(row, trec_metrics(lists, test, 10) | {"no_history": 1, "empty_lists": 0})


def tiers(train):
    sizes = Counter(item for _, item in train)
    share = {i: sum(s >= sizes[i] for s in sizes.values()) / len(sizes) for i in sizes}
    return {
        i: "top 5%" if x <= 0.05 else "next 15%" if x <= 0.2 else "long tail"
        for i, x in share.items()
    }


def test_evenness_counts_every_known_item(db):
    db.load(frame(TRAIN), catalogue=pd.DataFrame({"item": ["0", "unsold"], "price": [1, 2]}))
    test = [*TEST, ("1", "brand new")]
    [row] = records(db.evaluate("usercf", test=frame(test), n=2))
    lists = lists_of(db, "usercf", n=2)
    shown = Counter(item for user in grouped(test) for item in lists.get(user, []))
    times = [shown[item] for item in {item for _, item in TRAIN + test} | {"unsold"}]
    gaps = sum(abs(a - b) for a in times for b in times)
    in_tail = sum(shown[item] for item, tier in tiers(TRAIN).items() if tier == "long tail")
    assert 0 < in_tail < sum(times)
    expected = {
        "catalogue_coverage": 100 * len(shown) / len(times),
        "gini": 100 * gaps / (2 * len(times) * sum(times)),
        "long_tail": 100 * in_tail / sum(times),
    }
    assert_has(row, expected)


@pytest.mark.slow
def test_likeness_is_the_mean_over_the_pairs_of_each_list(db):
    groups = pd.DataFrame({"item": range(40), "group": ["ab"[at // 20] for at in range(40)]})
    db.load(frame(TRAIN))
    assert db.evaluate("itemcf", test=frame(TEST)).likeness.isna().all()
    assert db.evaluate("itemcf", test=frame(TEST), variety=0).likeness[0] > 0
    db.load(catalogue=groups)
    table = db.evaluate("itemcf", test=frame(TEST), n=[2, 4])
    assert table.columns[-1] == "likeness"
    lists = [items for user, items in lists_of(db, "itemcf").items() if user in grouped(TEST)]
    for n, found in zip(table.n, table.likeness, strict=True):
        each = [
            mean(int(a) // 20 == int(b) // 20 for a, b in combinations(items[:n], 2))
            for items in lists
        ]
        assert found == pytest.approx(100 * mean(each))
    assert db.evaluate("itemcf", test=frame(TEST), n=4, variety=1).likeness[0] < table.likeness[1]


def test_a_pinned_item_that_never_sold_can_be_a_hit(db):
    db.load(frame(TRAIN), catalogue=pd.DataFrame({"item": ["0", "launch"], "price": [1, 7]}))
    test = frame([("1", "launch"), ("2", "launch")])
    [row] = records(db.evaluate("itemcf", test=test, pin={2: "launch"}, worth="price"))
    assert (row["recall"], row["mrr"], row["worth"]) == (100, 50, 14)


@pytest.mark.slow
def test_each_segment_is_an_evaluation_of_its_own_test_pairs(db):
    train = TRAIN + [(f"fan {at}", str(at % 2)) for at in range(30)]
    test = [*TEST, ("stranger", "1"), ("1", "brand new")]
    db.load(frame(train))
    rows = records(db.evaluate(["itemcf", "popular"], test=frame(test), segments=True))
    lengths, tier = Counter(user for user, _ in train), tiers(train)
    parts = {(None, "all"): test}
    for user, item in test:
        band = "none" if not lengths[user] else "1 to 2" if lengths[user] < 3 else "3 to 9"
        for key in (("history", band), ("popularity", tier.get(item, "new"))):
            parts.setdefault(key, []).append((user, item))
    assert {(row["segment_by"], row["segment"]) for row in rows} == parts.keys()
    assert len(parts) == 8
    for key, part in parts.items():
        alone = db.evaluate(["itemcf", "popular"], test=frame(part)).loc[:, :"empty_lists"]
        mine = [row for row in rows if (row["segment_by"], row["segment"]) == key]
        assert [{name: row[name] for name in alone} for row in mine] == records(alone)


def core_of(pairs, core):
    while True:
        users, items = (Counter(side) for side in zip(*pairs, strict=True))
        kept = [(u, i) for u, i in pairs if min(users[u], items[i]) >= core]
        if len(kept) in (0, len(pairs)):
            return kept
        pairs = kept


def written(folder):
    sides = (pd.read_csv(f"{folder}/{name}.csv", dtype=str) for name in ("train", "test"))
    return sorted({pair for side in sides for pair in zip(side.user_id, side.item_id, strict=True)})


@settings(max_examples=6)
@given(pair_sets(), st.integers(2, 3))
def test_the_core_is_filtered_until_nothing_changes(db, pairs, core):
    expected = core_of(pairs, core)
    assume(0 < sum(reference.draw(0, *pair) < 0.5 for pair in expected) < len(expected))
    db.load(frame(pairs + pairs[:3]))
    db.split("parts", core=core, fraction=0.5)
    assert written("parts") == expected


def test_a_long_chain_unravels_from_the_core(db):
    chain = [(f"u{at}", f"i{at + step}") for at in range(25) for step in (0, 1)]
    db.load(frame(PAIRS + chain))
    db.split("parts", core=2, folds=2)
    assert written("parts/fold-2") == core_of(PAIRS, 2)
    with pytest.raises(DataError, match="--core 50 leaves no"):
        db.evaluate(core=50)


def log():
    """With repeats, returns, guests and equal times."""
    chance, rows = random.Random(2), []
    for user, item in PAIRS * 2:
        day = int(user) // 10 + chance.randrange(4)
        who = None if chance.random() < 0.05 else user
        when = pd.Timestamp("2024-01-01") + pd.Timedelta(days=day)
        quantity = chance.choice([1, 1, 2, 5, -1])
        rows.append((who, item, chance.randint(1, 5), when, f"{user}-{day}", quantity))
    return pd.DataFrame(rows, columns=["user", "item", "rating", "time", "basket", "quantity"])


@pytest.mark.sweep
@pytest.mark.parametrize(
    "split",
    [{"core": 5, "seed": 3}, {"split": "last"}, {"at": "2024-01-09"}, {"split": "visits"}],
    ids=str,
)
def test_a_splits_files_give_the_same_figures(db, split):
    db.load(log())
    files = {Path(file).stem: file for file in db.split("parts", **split).file}
    options = {
        "liked": 2,
        "weight": "quantity",
        "via": "basket",
        "recency": 1,
        "include_seen": True,
    }
    with cfsql.connect() as other:
        other.load(files.pop("train"))
        assert records(other.evaluate(**files, **options)) == records(
            db.evaluate(**split, **options)
        )


def test_ids_like_formulas_stay_inert_in_csv_and_whole_in_parquet(db):
    db.load(frame([(f"@{user}", item) for user, item in PAIRS]))
    db.split("parts")
    assert "\n@" not in Path("parts/train.csv").read_text()
    expected = records(db.evaluate())
    db.load("parts/train.parquet")
    assert records(db.evaluate(test="parts/test.parquet")) == expected


def test_split_never_replaces_its_input():
    frame(PAIRS).to_csv("train.csv", index=False)
    assert "would replace" in cli("split", "--data", "train.csv", "--output", ".", status=2).stderr
    assert len(pd.read_csv("train.csv")) == len(PAIRS)


def test_the_core_comes_before_a_split_of_our_own(shop):
    with pytest.raises(UsageError, match="Leave out --core"):
        shop.evaluate(test=frame(TEST), core=2)


def test_saving_adds_to_the_table_of_a_release():
    shutil.copy(ROOT / "tests/fixtures/format_1.duckdb", "old.duckdb")
    with cfsql.connect("old.duckdb") as db:
        before = db.sql("from evaluations")
        new = db.evaluate(["itemcf", "popular"], n=[1, 2], fraction=0.5, save=True)
        after = db.sql("from evaluations")
    assert len(before) > 0
    assert records(after.iloc[: len(before), : before.shape[1]]) == records(before)
    assert list(after.gini[len(before) :]) == list(new.gini)
    assert [json.loads(text)["model"] for text in after.settings[len(before) :]] == list(new.model)
