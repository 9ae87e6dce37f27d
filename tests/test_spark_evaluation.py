"""On Spark, a backtest, its report and predicted ratings equal those of DuckDB."""

from pathlib import Path

import pandas as pd
import pytest
from spark_support import needs_spark
from support import shop_log

import cfsql

pytestmark = needs_spark
CALLS = {
    "a backtest": lambda db: db.evaluate("popular", periods=2, days=4, n=3, worth="price"),
    "visits with an end": lambda db: db.evaluate(
        "popular", split="visits", at="2023-11-16", until="2023-11-25", max_steps=3
    ),
    "predicted ratings": lambda db: db.predict("blend", user=[1, 2, 99], item=[3, 4]),
    "their errors by period": lambda db: db.evaluate("biases", predict=True, periods=2, days=4),
}


@pytest.fixture(scope="module")
def engines(spark, tmp_path_factory):
    events = tmp_path_factory.mktemp("shop") / "events.csv"
    pd.DataFrame(shop_log(3, users=14, items=20, baskets=90)).to_csv(events, index=False)
    items = range(1, 19)
    catalogue = pd.DataFrame(
        {"item": items, "price": [1.25 * at for at in items], "brand": ["X", "Y", "Z"] * 6}
    )
    with cfsql.connect() as duck:
        for database in (duck, spark):
            database.load(events, catalogue=catalogue)
        yield duck, spark


@pytest.mark.parametrize("call", CALLS)
def test_spark_equals_duckdb(engines, call):
    expected, found = map(CALLS[call], engines)
    assert len(expected) > 0
    pd.testing.assert_frame_equal(found, expected, rtol=1e-9, atol=1e-12)


def test_saving_is_refused_before_the_work(engines):
    with pytest.raises(cfsql.UsageError, match="needs a database"):
        engines[1].evaluate("popular", periods=2, days=4, save=True)


def test_the_report_is_the_same_page(engines):
    pages = []
    for database in engines:
        database.evaluate("popular", days=4, n=3, report="r.html")
        pages.append(Path("r.html").read_text("utf-8"))
    assert "trending" in pages[0]
    assert pages[0] == pages[1]
