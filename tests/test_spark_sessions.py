"""Finding, sharing and leaving a Spark, and Spark Connect."""

import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
from spark_support import needs_spark
from support import BIN, EXAMPLE, cli, write_pairs

import cfsql


@pytest.fixture
def connect_url():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    settings = {
        "connect.grpc.binding.address": address[0],
        "connect.grpc.binding.port": address[1],
        "sql.shuffle.partitions": 1,
        "ui.enabled": "false",
    }
    server = subprocess.Popen(
        [
            BIN / "spark-submit",
            *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer"),
            *("--master", "local[1]"),
            *(f"--conf=spark.{name}={value}" for name, value in settings.items()),
        ],
        env=os.environ
        | {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": address[0]}
        | {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1"},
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


@needs_spark
def test_the_callers_spark_is_left_as_it_was():
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    first, second = (cfsql.connect(engine="spark", master="local[1]") for _ in range(2))
    first.close()
    assert second.load(write_pairs("train.csv", EXAMPLE)).ratings[0] == len(EXAMPLE)
    second.close()
    assert SparkContext._active_spark_context is None

    builder = SparkSession.builder.master("local[1]").config("spark.driver.host", "127.0.0.1")
    builder = builder.config("spark.ui.enabled", False).config("spark.sql.ansi.enabled", False)
    with builder.getOrCreate() as theirs:
        before = theirs.sql("set").collect()
        assert not [row for row in before if "cfsql" in row.key or "local.dir" in row.key]

        def use():
            with cfsql.connect(engine="spark", master="local[2]") as database:
                database.load("train.csv")

        use()
        with ThreadPoolExecutor() as pool:
            pool.submit(use).result()
        assert theirs.sql("set").collect() == before
        assert not theirs.catalog.listTables()
        assert SparkSession.getActiveSession().conf.get("spark.sql.ansi.enabled") == "false"


@needs_spark
def test_importing_changes_no_setting_and_an_old_spark_is_refused_before_it_starts():
    script = """if True:
        import logging, warnings, cfsql.api, pyarrow, pyspark.sql, sqlglot
        def state():
            loggers = logging.root.manager.loggerDict.values()
            return list(warnings.filters), [one for one in loggers if getattr(one, "disabled", 0)]
        before = state()
        import cfsql.workspace.spark
        assert state() == before
        pyspark.__version__ = "3.4.4"
        try:
            cfsql.connect(engine="spark")
        except cfsql.CfsqlError as error:
            print(error, pyspark.SparkContext._gateway)
    """
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "needs Spark 3.5 or later, and pyspark is 3.4.4" in printed
    assert printed.endswith("None\n")


@needs_spark
def test_spark_connect_with_several_files_and_titles(connect_url, db):
    files = [write_pairs("first.csv", EXAMPLE[:6]), "second.parquet"]
    pd.DataFrame(EXAMPLE[6:], columns=["user", "item"]).to_parquet("second.parquet")
    Path("titles.csv").write_text("item,title\n40,Forty\n50,Fifty\n")
    environment = dict(os.environ)

    def lists(database):
        database.load(files, titles="titles.csv")
        return database.recommend("itemcf", all=True, exclude=[60])

    with cfsql.connect(engine="spark", master=connect_url) as spark:
        found = lists(spark)
    assert "Forty" in set(found.title)
    pd.testing.assert_frame_equal(found, lists(db), rtol=1e-9)
    assert not [name for name in os.environ.keys() - environment if "SPARK" in name]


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
