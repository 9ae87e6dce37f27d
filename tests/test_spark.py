"""Spark gives what DuckDB gives. `make spark` installs what these tests need."""

import os
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
from support import EXAMPLE, EXAMPLE_TEST, SAMPLE, cli, write_pairs

import cfsql

needs_spark = pytest.mark.skipif(
    not find_spec("pyspark") and not os.environ.get("CFSQL_REQUIRE_SPARK"),
    reason="run `make spark`",
)
WEIGHTED = {"alpha": 0.7, "beta": 0.3, "gamma": 0.4, "shrink": 1, "power": 1.5, "novelty": 0.1}


@pytest.fixture(scope="module")
def spark():
    with cfsql.connect(engine="spark", master="local[2]", memory_limit="3GB") as database:
        yield database


def assert_same(spark, path, *calls):
    with cfsql.connect() as duck:
        duck.load(path)
        spark.load(path)
        for call in calls:
            expected = call(duck)
            assert len(expected) > 0
            pd.testing.assert_frame_equal(call(spark), expected, check_dtype=False, rtol=1e-9)


@needs_spark
@pytest.mark.parametrize("options", [{}, WEIGHTED], ids=["plain", "weighted"])
@pytest.mark.parametrize("data", ["example", "sample"])
def test_lists_and_metrics(spark, data, options):
    path, test = SAMPLE, None
    if data == "example":
        path, test = write_pairs("train.csv", EXAMPLE), write_pairs("test.csv", EXAMPLE_TEST)
        options = options | {"k": 2, "n": 2}
    assert_same(
        spark,
        path,
        lambda db: db.recommend("itemcf", all=True, **options),
        lambda db: db.recommend("usercf", all=True, **options),
        lambda db: db.evaluate(test=test, **options),
    )


@needs_spark
def test_rules_blends_and_splits_from_parquet(spark):
    times = pd.date_range("2024-01-01", periods=len(EXAMPLE), unit="us")
    table = pd.DataFrame(EXAMPLE, columns=["Customer", "SKU"]).astype(float).assign(date=times)
    table.to_parquet("orders.parquet")
    rules = {"exclude": [60], "fallback": "popular", "similarity": "bm25", "damping": 1}
    assert_same(
        spark,
        "orders.parquet",
        lambda db: db.recommend("blend", user=[1, 2, 77], **rules),
        lambda db: db.recommend("usercf", items=[10, 20], normalize=True, max_degree=5),
        lambda db: db.evaluate("random", split="last"),
    )


@needs_spark
def test_spark_writes_the_output_and_refuses_broken_rows(spark):
    spark.load(write_pairs("odd.csv", [("a", "=1+1"), ("a", 'x,"y'), ("b", 'x,"y'), ("c", "=1+1")]))
    spark.into("lists.csv").recommend("itemcf", all=True)
    written = pd.concat(map(pd.read_csv, sorted(Path("lists.csv").glob("part-*"))))
    assert list(written.item_id) == ["'=1+1", 'x,"y']
    Path("broken.csv").write_text("user,item,rating\n1,2,3\n1,2,3,4\n")
    with pytest.raises(cfsql.DataError, match="1,2,3,4"):
        spark.load("broken.csv")


def test_without_java_or_the_extra_the_error_says_what_to_install():
    call = ("eval", "--engine", "spark", "--data", write_pairs("train.csv", EXAMPLE))
    message = cli(*call, status=1, env=os.environ | {"JAVA_HOME": str(Path.cwd())}).stderr
    assert ("Java 17" if find_spec("pyspark") else "cfsql[spark]") in message
