"""The command: formats, exit statuses, and users' text staying text."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from support import BIN, EXAMPLE, EXAMPLE_TEST, cli, frame, write_pairs

import cfsql

ODD = ["=1+1", "@SUM(A1)", "-2+3", "-5", "[bold]x[/]", "\x1b[31mred", "o'b; drop table ratings"]


@pytest.mark.slow
def test_formats_hold_the_same_rows(example):
    call = ("recommend", "itemcf", "--user", 3, "--k", 2)
    as_json = json.loads(cli(*call, "--format", "json").stdout)
    as_csv = list(csv.DictReader(io.StringIO(cli(*call, "--format", "csv").stdout)))
    assert as_json[0] == {
        "user_id": "3",
        "rank": 1,
        "item_id": "10",
        "score": pytest.approx(2 / 3 + 6**-0.5, rel=1e-14),
        "title": None,
    }
    assert as_csv == [{key: str(value or "") for key, value in row.items()} for row in as_json]
    assert "1.0749" in cli(*call).stdout
    assert cli(*call, "--output", "lists.parquet").stdout == ""
    assert duckdb.sql("from 'lists.parquet'").fetchall() == [tuple(r.values()) for r in as_json]


def test_an_empty_result_is_still_well_formed(example):
    call = ("recommend", "itemcf", "--user", 1, "--min-support", 9, "--format")
    assert json.loads(cli(*call, "json").stdout) == []
    assert cli(*call, "csv").stdout == "user_id,rank,item_id,score,title\n"


def test_eval_shows_models_side_by_side_and_data_leaves_nothing():
    train, test = write_pairs("train.csv", EXAMPLE), write_pairs("test.csv", EXAMPLE_TEST)
    done = cli("eval", "--data", train, "--test", test, "--k", 2, "--n", 2, "--show-sql")
    assert ["precision", "33.33", "50.00"] in [line.split() for line in done.stdout.splitlines()]
    assert "-- sql/parts/kernel/neighbours.sql" in done.stderr
    assert "$k = 2" in done.stderr
    assert sorted(path.name for path in Path().iterdir()) == [test, train]


@pytest.mark.parametrize(
    ("call", "status", "words"),
    [
        ("recommend itemcf --user 404", 1, "'404'"),
        ("recommend itemcf --user 1 --db none.duckdb", 1, "cfsql load"),
        ("recommend itemcf --all --output nowhere/a.csv", 1, "folder"),
        ("sql selct", 1, "selct"),
        ("recommend itemcf", 2, "--all"),
        ("recommend itemfc --all", 2, "Did you mean itemcf"),
        ("recommend itemcf --all --k 0", 2, "--k"),
        ("recommend itemcf --all --n 100001", 2, "100,000"),
        ("recommend itemcf --all --alpha nan", 2, "--alpha"),
        ("recommend itemcf --all --similarity jaccard --gamma 1", 2, "--gamma"),
        ("recommend itemcf --all --format xml", 2, "--format"),
        ("recommend itemcf --all --memory-limit lots", 2, "600MB"),
        ("recommend itemcf --all --engine spark", 2, "--data"),
        ("recommend itemcf --all --colour", 2, "--colour"),
        ("eval --k 10,x", 2, "--k"),
        ("fit popular", 2, "no neighbours"),
    ],
)
def test_errors_name_the_cause_and_change_nothing(example, call, status, words):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = cli(*call.split(), status=status)
    assert words in done.stderr
    assert done.stdout == ""
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_output_never_replaces_the_database_or_an_input():
    cli("load", write_pairs("ratings.csv", EXAMPLE), "--db", "db.parquet")
    Path("gone.csv").write_text("10\n")
    Path("link.csv").symlink_to("ratings.csv")
    for target in ("db.parquet", "ratings.csv", "gone.csv", "link.csv"):
        call = ("recommend", "itemcf", "--all", "--exclude", "gone.csv", "--output", target)
        done = cli(*call, status=2, env=os.environ | {"CFSQL_DB": "db.parquet"})
        assert "database or an input" in done.stderr


def test_a_failed_output_leaves_the_old_file(example):
    Path("out.csv").write_text("old")
    query = "select if(n = 500000, error('late'), n) from range(600000) as t (n)"
    assert "late" in cli("sql", query, "--output", "out.csv", status=1).stderr
    assert Path("out.csv").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["cfsql.duckdb", "out.csv"]


def test_users_text_is_inert(example):
    example.load(frame([("a", item) for item in ODD] + [("b", "x")]))
    call = ("recommend", "popular", "--user", "b")
    table = cli(*call).stdout
    assert "[bold]x[/]" in table
    assert "\\x1b[31mred" in table
    assert "\x1b" not in table + cli("similar", "--item", "\x1b[31m", status=1).stderr
    exact = json.loads(cli(*call, "--format", "json").stdout)
    assert {row["item_id"] for row in exact} == set(ODD)
    sheet = csv.DictReader(io.StringIO(cli(*call, "--format", "csv").stdout))
    assert {row["item_id"] for row in sheet} == {"'=1+1", "'@SUM(A1)", "'-2+3", *ODD[3:]}
    assert cli("sql", 'select 1 as "=x"', "--format", "csv").stdout == "'=x\n1\n"


@pytest.mark.sweep
@pytest.mark.parametrize("format", ["table", "csv"])
def test_a_closed_pipe_is_no_error(example, format):
    command = [BIN / "cfsql", "sql", "from range(300000)", "--format", format]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0


def test_long_and_chinese_titles_fit_80_columns(example):
    from rich.cells import cell_len

    titles = frame([("40", "千与千寻" * 20), ("60", "Long " * 40)]).set_axis(["id", "name"], axis=1)
    example.load(titles=titles)
    for command in ("recommend", "explain"):
        shown = cli(command, "itemcf", "--user", 1, env=os.environ | {"COLUMNS": "80"}).stdout
        assert max(map(cell_len, shown.splitlines())) <= 80
        assert shown.count("寻") == 20


def test_version_help_and_completion():
    assert cli("--version").stdout == f"cfsql {cfsql.__version__}\n"
    assert "cfsql recommend itemcf --user 42" in cli("recommend", "--help").stdout
    asking = {"_CFSQL_COMPLETE": "complete_bash", "COMP_WORDS": "cfsql fit it", "COMP_CWORD": "2"}
    assert cli(env=os.environ | asking).stdout.split() == ["itemcf"]


@pytest.mark.slow
def test_the_api_is_silent_and_the_command_does_without_pandas(example, capfd):
    with cfsql.connect("cfsql.duckdb") as db:
        db.load(frame(EXAMPLE))
        db.evaluate(fraction=0.5)
    assert capfd.readouterr() == ("", "")
    command = [sys.executable, "-X", "importtime", "-m", "cfsql", "recommend", "itemcf", "--all"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "duckdb" in imports
    assert "pandas" not in imports
