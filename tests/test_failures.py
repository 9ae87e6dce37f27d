"""A failure is named for what it is, and a read changes nothing."""

import errno
import os
import resource
import signal
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pytest
from support import BIN, EXAMPLE, frame, stored

import cfsql
from cfsql import DatabaseError
from cfsql.engine import connection, failures


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_read_only_sql_writes_no_file(example):
    Path("src.csv").write_text("a\n1\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    copy = "copy (select 2) to 'src.csv'"
    for query in (
        copy,
        f"explain analyze {copy}",
        f"EXPLAIN /* é */ (ANALYZE, FORMAT JSON) -- why\n {copy}",
        f"prepare p as {copy}; execute p",
        f"with written as ({copy}) select 1",
        f"create temp table t as with written as ({copy}) select 1",
        "export database 'dump'",
        "attach 'new.duckdb'",
        "explain analyze delete from ratings",
        "commit; delete from ratings",
        "pragma enable_profiling = 'json'; pragma profiling_output = 'src.csv'; select 1",
        "set global \"Profile_Output\" = 'src.csv'",
        "set log_query_path = 'src.csv'; select 1",
        "call enable_logging(storage = 'file', storage_path = 'logs')",
        "from system.main.enable_profiling(format = 'json', save_location = 'p.json')",
        "from query('from enable_logging(storage = ''file'', storage_path = ''logs'')')",
        "set secret_directory = '.'; create persistent secret (type http)",
    ):
        with pytest.raises(DatabaseError, match="--write"):
            example.sql(query)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_harmless_sql_is_not_taken_for_a_write(example):
    for query in (
        "select 1; from range(100000); select 2",
        "select copy from (select 2 as copy) where 'a' similar to 'a'",
        "select 2 as enable_logging where 'copy x to y' <> 'enable_logging()'",
        "begin; create temp table t (x int); insert into t values (2); commit; from t",
        "set timezone = 'UTC'; load json; select 2",
    ):
        assert example.sql(query).iloc[0, 0] == 2
    assert example.sql("select 1; select 2", write=True).iloc[0, 0] == 2
    with pytest.raises(DatabaseError, match="late"):
        example.sql("select if(range = 900000, error('late'), 1) from range(900001); select 2")


@pytest.mark.parametrize(
    "words", ["quota", "No space left on device", "could not allocate", "read-only mode"]
)
def test_users_words_do_not_pass_for_a_failure(example, words):
    for query in (
        f'select "{words}" from ratings',
        f"select error('{words}')",
        f"from '{words}.csv'",
    ):
        with pytest.raises(DatabaseError, match=words) as caught:
            example.sql(query)
        assert "--" not in str(caught.value)
    for name in ("clock.duckdb", f"Could not set lock {words}"):
        Path(name).write_text("text")
        with cfsql.connect(name) as db, pytest.raises(DatabaseError, match="not a cfsql database"):
            db.info()


def test_a_full_disk_is_reported_as_what_happened(example, recorder):
    more = frame([("6", "10")])
    with files_limited_to(100), pytest.raises(DatabaseError, match="disk is full") as caught:
        example.load(more, append=True)
    assert "saved" not in str(caught.value)
    assert stored(example) == EXAMPLE
    with files_limited_to(100_000):  # room for the log, and none in the file
        example.load(more, append=True)
    assert any("The change is saved" in note for note in recorder.notes)
    assert len(stored(example)) == 15
    example.sql("select 1", write=True)
    assert [path.name for path in Path().iterdir()] == ["cfsql.duckdb"]


@pytest.mark.parametrize("ending", ["csv", "json", "parquet", "xlsx"])
def test_a_full_disk_leaves_the_old_output(example, ending):
    path = Path(f"out.{ending}")
    path.write_text("old")
    query = "delete from items; select md5(range::varchar) from range(20000)"
    with files_limited_to(100_000), pytest.raises(DatabaseError, match=r"disk is full.*was saved"):
        example.into(path).sql(query, write=True)
    assert path.read_text() == "old"
    assert {path.name for path in Path().iterdir()} <= {
        path.name,
        "cfsql.duckdb",
        "cfsql.duckdb.wal",
    }


def test_output_to_an_open_file_adds_to_it(example):
    Path("log").write_text("before\n")
    with Path("log").open("a") as log:
        command = [
            BIN / "cfsql",
            "sql",
            "select 1 as a",
            "--format",
            "csv",
            "--output",
            "/dev/stdout",
        ]
        subprocess.run(command, stdout=log, check=True)
        Path("link.csv").symlink_to(f"/dev/fd/{log.fileno()}")
        example.into("link.csv").sql("select 2 as b")
    assert Path("log").read_text() == "before\na\n1\nb\n2\n"


def test_ctrl_c_inside_duckdb_is_a_keyboard_interrupt(example):
    def slow(answer):
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        answer.connection.execute("select sum(hash(range)) from range(400000000)").fetchall()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            example.into(slow).load(frame(EXAMPLE))
    finally:
        signal.signal(signal.SIGINT, before)
    assert stored(example) == EXAMPLE


def test_defaults_keep_within_a_jobs_limits(monkeypatch):
    def settings(**options):
        with cfsql.connect(**options) as db:
            db.load(frame(EXAMPLE))
            threads = "current_setting('threads') - current_setting('external_threads') + 1"
            return tuple(db.sql(f"select {threads}, current_setting('memory_limit')").iloc[0])

    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "1")
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1000")
    with duckdb.connect() as plain:
        [(memory,)] = plain.execute("select current_setting('memory_limit')").fetchall()
    threads, ours = settings()
    assert threads == 1
    assert float(memory.removesuffix(" MiB")) - float(ours.removesuffix(" MiB")) == pytest.approx(
        0.1, abs=0.11
    )
    assert settings(threads=4, memory_limit="2GiB") == (4, "2.0 GiB")


def test_an_optimizer_that_duckdb_lacks_is_passed_over(monkeypatch):
    monkeypatch.setattr(connection, "_OPTIMIZERS_OFF", ("join_order", "renamed_since"))
    with cfsql.connect() as db:
        db.load(frame(EXAMPLE))
        assert len(db.recommend("itemcf", user=1)) == 3


def test_windows_errors_are_recognised(monkeypatch):
    full = OSError(errno.EINVAL, "The disk is full")
    full.winerror = 39
    assert failures.is_disk_full(full)
    words = 'IO Error: Could not write file "a": There is not enough space on the disk.'
    assert failures.is_disk_full(duckdb.IOException(words))
    invalid = [
        OSError(errno.EINVAL, "Invalid argument"),
        OSError(errno.EINVAL, "Invalid", "a?.csv"),
    ]
    with monkeypatch.context() as patch:
        patch.setattr(os, "name", "nt")
        on_windows = list(map(failures.is_closed_pipe, invalid))
    assert on_windows == [True, False]
    assert not failures.is_closed_pipe(invalid[0])
