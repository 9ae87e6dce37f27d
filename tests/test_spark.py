"""Spark gives what DuckDB gives. `make spark` installs what these tests need."""

import os
import socket
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
from support import BIN, EXAMPLE, EXAMPLE_TEST, SAMPLE, cli, write_pairs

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


@pytest.fixture
def connect_url():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    settings = {
        "connect.grpc.binding.address": address[0],
        "connect.grpc.binding.port": address[1],
        "sql.shuffle.partitions": 2,
        "ui.enabled": "false",
    }
    server = subprocess.Popen(
        [
            BIN / "spark-submit",
            *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer"),
            *("--master", "local[2]"),
            *(f"--conf=spark.{name}={value}" for name, value in settings.items()),
        ],
        env=os.environ | {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": address[0]},
    )
    try:
        while server.poll() is None and not is_listening(address):
            time.sleep(0.5)
        assert server.poll() is None
        yield "sc://{}:{}".format(*address)
    finally:
        server.terminate()
        server.wait()


def is_listening(address):
    with socket.socket() as client:
        return client.connect_ex(address) == 0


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


@needs_spark
def test_spark_connect_with_several_files_and_titles(connect_url):
    write_pairs("first.csv", EXAMPLE[:6])
    write_pairs("second.csv", EXAMPLE[6:])
    Path("titles.csv").write_text("item,title\n40,Forty\n50,Fifty\n")
    # In a process of its own, since pyspark cannot hold both kinds of session.
    script = """if True:
        import sys, cfsql
        with cfsql.connect(engine=sys.argv[1], master=sys.argv[2] or None) as db:
            db.load(["first.csv", "second.csv"], titles="titles.csv")
            lists = db.recommend("blend", all=True, exclude=[60], fallback="popular")
            print(lists.round(9).to_csv())
    """
    on_spark, on_duckdb = (
        subprocess.check_output([sys.executable, "-c", script, *engine], text=True)
        for engine in (("spark", connect_url), ("duckdb", ""))
    )
    assert "Forty" in on_duckdb
    assert on_spark == on_duckdb


@needs_spark
def test_a_connect_url_that_nothing_answers_is_an_error():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = "sc://{}:{}".format(*silent.getsockname())
        call = ("eval", "--engine", "spark", "--data", write_pairs("train.csv", EXAMPLE))
        message = cli(*call, "--master", url, "--temp-dir", ".", status=1).stderr
    assert "Check the URL" in " ".join(message.split())
    assert not list(Path().glob("cfsql-*"))


def test_without_java_or_the_extra_the_error_says_what_to_install():
    call = ("eval", "--engine", "spark", "--data", write_pairs("train.csv", EXAMPLE))
    message = cli(*call, status=1, env=os.environ | {"JAVA_HOME": str(Path.cwd())}).stderr
    assert ("Java 17" if find_spec("pyspark") else "cfsql[spark]") in message
