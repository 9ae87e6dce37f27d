"""Spark takes events to mean what DuckDB does."""

import pandas as pd
from spark_support import needs_spark
from test_meanings import random_events

pytestmark = needs_spark


def test_votes_bars_and_counts_equal_duckdbs(spark, db):
    events = pd.DataFrame(random_events(3, 300, users=10, items=9))
    events.drop(columns="rating").to_csv("events.csv", index=False)
    found = []
    for engine in (spark, db):
        engine.load("events.csv", kinds="cart=choice")
        options = {"mix": "again=1,trending=1", "weight": "quantity", "n": 9}
        found.append(engine.recommend("blend", all=True, **options))
    assert len(found[1]) > 50
    pd.testing.assert_frame_equal(*found, check_dtype=False)
