"""Nothing is lost: not by a failure, a kill, a lock or a later release."""

import resource
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import duckdb
import pytest
from support import BIN, EXAMPLE, ROOT, cli, frame, stored, write_pairs

import cfsql
from cfsql import DatabaseError, DataError

LARGE = 600_000
TABLES = {
    "ratings": 14,
    "items": 2,
    "item_neighbours": 12,
    "user_neighbours": 10,
    "recommendations": 10,
    "evaluations": 2,
    "my_notes": 1,
}


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "large.csv"
    rows = f"select n // 12 as user, 10 + n * 7919 % 30011 as item from range({LARGE}) as t (n)"
    duckdb.connect().sql(rows).to_csv(str(path))
    return path


def start(*arguments):
    Path("temp").mkdir(exist_ok=True)
    command = [BIN / "cfsql", *arguments, "--temp-dir", "temp"]
    return subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # even under nohup
    )


def test_a_database_of_format_1_opens_whole(recorder):
    shutil.copy(ROOT / "tests/fixtures/format_1.duckdb", "old.duckdb")
    with cfsql.connect("old.duckdb", verbose=recorder) as db:
        assert {table: len(db.sql(f"from {table}")) for table in TABLES} == TABLES
        assert stored(db) == EXAMPLE
        assert list(db.recommend("itemcf", user=1, k=2).title) == ["Sixty", "Forty"]
        assert dict(db.info().values)["tuned"].startswith("usercf --k")
        assert len(db.recommend("tuned", user=1, save=True)) > 0
        db.evaluate(fraction=0.5, save=True)
        assert db.load(frame([("6", "10")]), append=True).ratings[0] == 15


def test_the_file_has_the_storage_format_of_duckdb_1_0(example):
    example.fit("itemcf")
    example.load(frame(EXAMPLE))
    header = Path("cfsql.duckdb").read_bytes()
    assert (header[8:12], int.from_bytes(header[12:20], "little")) == (b"DUCK", 64)


def test_documented_tables_and_columns_have_comments(example):
    example.fit("blend")
    example.recommend("itemcf", user=1, save=True)
    example.evaluate(fraction=0.5, save=True)
    columns = example.sql(
        "select table_name, comment from duckdb_columns() "
        "where database_name = 'store' and schema_name = 'main' and not internal "
        "and table_name not like 'cfsql%'"
    )
    assert set(columns.table_name) == set(TABLES) - {"my_notes"} | {"events"}
    assert columns.comment.notna().all()


def test_users_tables_survive_even_under_our_working_names(example):
    names = ("scores", "pairs", "titles", "answer", "recommendations")
    for name in names:
        example.sql(f"create table {name} as select 'mine' as whose", write=True)
    example.load(frame(EXAMPLE))
    example.fit("blend")
    example.evaluate(fraction=0.5, save=True)
    with pytest.raises(DatabaseError, match="did not make"):
        example.recommend("itemcf", all=True, save=True)
    assert len(example.recommend("itemcf", user=1)) == 3
    assert [example.sql(f"from {name}").whose[0] for name in names] == ["mine"] * 5


@pytest.mark.parametrize("kind", ["text", "foreign", "newer"])
def test_other_files_are_refused_untouched(example, kind):
    path = Path("cfsql.duckdb" if kind == "newer" else "other.csv")
    if kind == "text":
        write_pairs(path, EXAMPLE)
    elif kind == "foreign":
        with duckdb.connect() as shell:
            shell.execute("attach 'other.csv' as o (type duckdb); create table o.ratings (x int)")
    else:
        example.sql("update cfsql_meta set value = '99' where name = 'format_version'", write=True)
    before = path.read_bytes()
    words = "Upgrade cfsql" if kind == "newer" else "not a cfsql database"
    with cfsql.connect(path) as db:
        for command in (lambda: db.load(frame(EXAMPLE)), db.info):
            with pytest.raises(DatabaseError, match=words):
                command()
    assert path.read_bytes() == before


def test_reading_and_failing_leave_the_file_as_it_was(example):
    before = Path("cfsql.duckdb").read_bytes()
    example.recommend("itemcf", all=True)
    example.evaluate(fraction=0.5)
    for statement in ("delete from ratings", "copy ratings to 'cfsql.duckdb'"):
        with pytest.raises(DatabaseError, match="--write"):
            example.sql(statement)
    with pytest.raises(DatabaseError, match="nowhere"):
        example.sql("delete from ratings; from nowhere", write=True)
    with pytest.raises(DataError, match="leaves no ratings"):
        example.load(frame(EXAMPLE).assign(rating=1), min_rating=2)
    assert Path("cfsql.duckdb").read_bytes() == before


def test_a_failed_first_load_leaves_no_file():
    assert "missing.csv" in cli("load", "missing.csv", status=1).stderr
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_a_killed_load_leaves_the_old_or_the_new_ratings(example, large):
    def sizes():
        found = {}
        for path in Path().glob("cfsql.duckdb*"):
            with suppress(FileNotFoundError):
                found[path.name] = path.stat().st_size
        return found

    interrupted = 0
    for delay in (0, 0.01, 0.04, 0.15):
        for name in sizes():
            Path(name).unlink()
        example.load(frame(EXAMPLE))
        before = sizes()
        with start("load", large) as process:
            while process.poll() is None and sizes() == before:
                time.sleep(0.001)
            time.sleep(delay)
            process.kill()
        left = sizes()
        count = example.sql("select count(*) as n from ratings").n[0]
        assert count in (len(EXAMPLE), LARGE)
        assert len(example.recommend("itemcf", user=1)) > 0
        # New bytes under the old ratings, or a log that was not folded in, show a write cut short.
        interrupted += left != before and (count == len(EXAMPLE) or "cfsql.duckdb.wal" in left)
    assert interrupted


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
@pytest.mark.slow
def test_a_signal_ends_the_command_and_cleans_up(example, large, number):
    example.load(large)
    with start("fit", "usercf", "--batch-size", "20000", "--show-sql") as process:
        next(line for line in process.stderr if "parts/kernel/neighbours" in line)
        process.send_signal(number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 128 + number
    assert not list(Path("temp").iterdir())
    assert dict(example.info().values)["user neighbours"] == "not fitted"


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("limit", ["110MB", "120MB", "130MB"])
@pytest.mark.slow
def test_a_hash_table_that_outgrows_the_limit_spills(threads, limit):
    pairs = "select distinct (n // 150)::int, (n * 7919 % 60000)::int from range(3200000) t (n)"
    with cfsql.connect(threads=threads, memory_limit=limit) as database:
        database.load(frame(EXAMPLE))
        assert database.sql(f"select count(*) from ({pairs})").iloc[0, 0] == 3_200_000


@pytest.mark.slow
def test_running_out_of_memory_or_disk_names_the_option(example, large):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))

    assert "--memory-limit" in cli("load", large, "--memory-limit", "2MB", status=1).stderr
    assert "--temp-dir" in cli("load", large, status=1, preexec_fn=limit_files).stderr
    assert stored(example) == EXAMPLE


@pytest.mark.slow
def test_a_million_reasons_are_worded_within_the_memory_limit():
    with cfsql.connect(threads=1, memory_limit="200MB") as database:
        pairs = [(user, item) for user in range(10_000) for item in (user % 199, user % 211)]
        database.load(frame(pairs))
        sizes = database.publish("itemcf", "shop.sqlite", k=200)
    assert sizes.candidates[0] > 990_000
