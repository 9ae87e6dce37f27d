"""Spark gives what DuckDB gives for a learned ranker and for regression weights."""

import json
from pathlib import Path

import pandas as pd
from spark_support import needs_spark
from test_ranker import ITEMS, saved_model, small_log

import cfsql

pytestmark = needs_spark


def test_an_exported_ranker_with_a_regression_and_log_counts_equals_duckdb(spark):
    model = saved_model()
    model["parts"] = [{"part": "item", "share": 1, "k": 5, "ridge": 2}, *model["parts"][1:]]
    model["parts"].append({"part": "next", "share": 0.7})
    model["weights"] += [0.2, 0.3]
    Path("model.json").write_text(json.dumps(model))
    pd.DataFrame(small_log(), columns=["user", "item", "time"]).to_csv("log.csv", index=False)
    pd.DataFrame({"item": range(ITEMS), "price": range(1, ITEMS + 1)}).to_csv(
        "prices.csv", index=False
    )
    with cfsql.connect() as duck:
        for database in (duck, spark):
            database.load(Path("log.csv").absolute(), catalogue=Path("prices.csv").absolute())
        expected, found = (one.recommend("model.json", all=True, n=5) for one in (duck, spark))
    assert len(expected) == 200
    pd.testing.assert_frame_equal(found, expected, rtol=1e-9, atol=1e-12)
