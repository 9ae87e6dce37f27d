"""A target from Spark gives the same lists as one from DuckDB."""

import pandas as pd
import pytest
from reference_live import TEA
from spark_support import needs_spark
from support import ROOT

import cfsql
from cfsql.serving.schema import published

pytestmark = needs_spark
SHOP = ROOT / "data/shop"
OPTIONS = {
    "k": 5,
    "recency": 0.5,
    "event_weights": "look=0.2",
    "where": "stock > 0",
    "max_per": {"category": 3},
    "pin": {2: "407"},
    "exclude_pairs": [("C02", "501"), ("never seen", "506")],
}


def test_spark_publishes_what_duckdb_does_and_obeys_erasures(spark, db):
    orders = pd.read_csv(SHOP / "orders.csv", dtype=str).drop(columns="Description")
    orders["event"] = ["sample" if at % 5 == 0 else "purchase" for at in orders.index]
    orders.to_csv("orders.csv", index=False)
    products = pd.read_csv(SHOP / "products.csv", dtype=str).assign(boxed="TRUE")
    products.to_csv("products.csv", index=False)
    for engine, target in ((db, "duckdb.sqlite"), (spark, "spark.sqlite")):
        TEA.publish(target)
        with cfsql.live(target) as live:
            live.erase("C01")
        engine.load("orders.csv", catalogue="products.csv", kinds={"sample": "look"})
        engine.publish("itemcf", target, **OPTIONS)

    with cfsql.live("duckdb.sqlite") as expected, cfsql.live("spark.sqlite") as found:
        for table in published().keys() - {"publication", "placements"}:
            theirs, ours = (one.target.rows(f"select * from {table}") for one in (expected, found))
            assert len(ours) == len(theirs) > 0, table
            assert ours == [pytest.approx(row) for row in theirs], table
        assert found.recommend("C01") == found.recommend("stranger")
        assert found.recommend("C02")[0]["reason"].startswith("because you")
