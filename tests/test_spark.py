"""Spark gives what DuckDB gives. Each call costs seconds there, so each mixes many options."""

import random
from pathlib import Path

import pandas as pd
import pytest
from spark_support import needs_spark
from support import clustered, write_pairs

import cfsql

pytestmark = needs_spark
RELEASED = {"alpha": 0.7, "beta": 0.3, "gamma": 0.4, "shrink": 1, "power": 1.5, "novelty": 0.1}
WEIGHTS = {"weight": "quantity", "event_weights": "view=0.5,purchase=3", "liked": 2}
ORDER = {"recency": 0.7, "window": 2, "distance": 1, "backward": 0.3}
CALLS = {
    "defaults": lambda db, at: db.recommend("blend", all=True, k=3),
    "released options": lambda db, at: db.recommend(
        "blend", [1, 2, 777], k=5, exclude=[3], fallback="popular", damping=1, **RELEASED
    ),
    "a cart": lambda db, at: db.recommend(
        "blend", items=[4, 9, 99], via="basket", similarity="bm25", normalize=True, max_degree=9
    ),
    "a log": lambda db, at: db.recommend(
        "blend",
        all=True,
        mix="item=1,again=0.5,content=0.3,trending=0.2",
        hop=0.4,
        trend=0.5,
        half_life=5,
        slow_half_life=20,
        loyalty=0.5,
        reasons=True,
        **WEIGHTS | ORDER,
    ),
    "rules for visitors": lambda db, at: db.recommend(
        "usercf",
        histories=at / "visitors.csv",
        similarity="jaccard",
        weight="rating",
        vote_recency=0.5,
        k=2,
        n=6,
        where="price < 20 and regexp_matches(\"Stock level\", 'in|low')",
        max_per="genres=3,brand=2",
        exclude_pairs=at / "banned.csv",
        fallback="trending",
    ),
    "a shop's rules": lambda db, at: db.recommend(
        "blend",
        all=True,
        mix="item=1,content=1",
        words="title",
        learn_from="days_ago < 15 and price < 19",
        k=2,
        n=8,
        variety=0.5,
        boost="if(brand = 'X', 2, 1)",
        pin={2: 17},
        fallback="popular",
        reasons=True,
    ),
    "new clicks": lambda db, at: db.recommend("itemcf", 1, items=[4, 9], recency=1, variety=1),
    "pages": lambda db, at: db.similar(all=True, where="price > this.price", n=3),
    "an audience": lambda db, at: db.audience("itemcf", [1, 2], n=3),
    "folds": lambda db, at: db.evaluate("itemcf", folds=2, similarity="iuf", min_support=2, n=3),
    "last": lambda db, at: db.evaluate(["popular", "random"], split="last", seed=7, n=3),
    "visits": lambda db, at: db.evaluate("itemcf", split="visits", k=[2, 5], include_seen=True),
    "a test file": lambda db, at: db.evaluate("again", test=at / "later.csv", liked=3),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A small shop, with repeats, returns, guests, equal times and items that no one bought."""
    folder, chance = tmp_path_factory.mktemp("shop"), random.Random(0)
    rows = []
    for user, item in clustered(users=16, items=16) * 2:
        day = int(user) + chance.randrange(4)
        rows.append(
            {
                "user": "" if chance.random() < 0.1 else user,
                "item": item,
                "rating": chance.choice([None, 1, 3, 4.5, 5]),
                "date": f"2024-01-{1 + day:02}",
                "order_id": f"{user}-{day}",
                "event": chance.choice(["view", "purchase"]),
                "quantity": chance.choice([-1, 1, 1, 2, 5]),
            }
        )
    events = pd.DataFrame(rows)
    events[:-20].to_csv(folder / "events.csv", index=False)
    events[-40:].to_csv(folder / "later.csv", index=False)
    events[:30].drop(columns="date").to_csv(folder / "visitors.csv", index=False)
    write_pairs(folder / "banned.csv", [(user, item) for user in "012" for item in ("5", "8")])
    items = [
        {
            "item": item,
            "title": f"Item '{item}' ${{x}}",
            "genres": "|".join(chance.sample("ABCD", 2)),
            "brand": chance.choice(["X", "Y", "Z", None]),
            "Stock level": chance.choice(["in", "in", "low", "out"]),
            "price": item * 1.25,
        }
        for item in range(18)
    ]
    pd.DataFrame(items).to_csv(folder / "catalogue.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def engines(spark, files):
    with cfsql.connect() as duck:
        duck.load(files / "events.csv", catalogue=files / "catalogue.csv")
        # A URL, so that the catalogue comes to the driver through Spark.
        spark.load(files / "events.csv", catalogue=(files / "catalogue.csv").as_uri())
        yield spark, duck


@pytest.mark.parametrize("call", CALLS)
def test_spark_equals_duckdb(engines, files, call):
    expected, found = (CALLS[call](database, files) for database in reversed(engines))
    assert len(expected) > 0
    pd.testing.assert_frame_equal(found, expected, rtol=1e-9, atol=1e-12)


def test_wrong_calls_name_their_cause(engines):
    spark, _ = engines
    with pytest.raises(cfsql.UnknownIdError, match=r"'1x'.*Did you mean"):
        spark.recommend("itemcf", "1x")
    with pytest.raises(cfsql.DataError, match="Its columns are item_id, title, genres"):
        spark.recommend("itemcf", 1, where="colour = 'red'")
    for needs_a_database in (
        lambda: spark.recommend("itemcf", 1, save=True),
        lambda: spark.recommend("tuned", 1),
        lambda: spark.sql("from ratings"),
        lambda: spark.fit("itemcf"),
        lambda: spark.snapshot("itemcf"),
        lambda: spark.forget(1),
        spark.tune,
        spark.info,
    ):
        with pytest.raises(cfsql.UsageError, match="Spark has none"):
            needs_a_database()


def test_spark_writes_the_output_and_text_stays_text(spark):
    spark.load(write_pairs("odd.csv", [("a", "=1+1"), ("a", 'x,"y'), ("b", 'x,"y'), ("c", "=1+1")]))
    spark.into("lists.csv").recommend("popular", all=True)
    written = pd.concat(map(pd.read_csv, sorted(Path("lists.csv").glob("part-*"))))
    assert list(written.item_id) == ["'=1+1", 'x,"y']
