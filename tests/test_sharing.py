"""Several processes and threads on one database."""

import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pytest
from support import EXAMPLE, ROOT, Recorder, cli, frame, stored

import cfsql
from cfsql import DatabaseError, UsageError
from cfsql.output.files import replacing
from cfsql.store import locks

NAME = "cfsql.duckdb"
SHELL = """
import duckdb, sys
connection = duckdb.connect("cfsql.duckdb", read_only=sys.argv[1] == "read")
print("open", flush=True)
sys.stdin.read()
"""
TRY_LOCK = "import fcntl; fcntl.lockf(open('cfsql.duckdb', 'r+b'), fcntl.LOCK_EX | fcntl.LOCK_NB)"


@contextmanager
def shell(mode):
    """Another process, which has the file open until its input is closed."""
    command = [sys.executable, "-c", SHELL, mode]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        yield process


def is_locked():
    return subprocess.run([sys.executable, "-c", TRY_LOCK], capture_output=True).returncode != 0


def files():
    return sorted(path.name for path in Path().iterdir())


class OnWait(Recorder):
    """Acts when a command says that it is waiting."""

    def __init__(self, action):
        super().__init__()
        self.action = action

    def note(self, text):
        super().note(text)
        if text.startswith("Waiting"):
            self.action()


def test_a_lock_is_explained(example):
    with duckdb.connect(NAME):
        message = cli("info", "--wait", "0.1", status=1).stderr
    assert f"(PID {os.getpid()})" in message
    assert "Close that duckdb shell" in message
    assert "0.1 s with --wait" in message
    with pytest.raises(UsageError, match="--wait"):
        cfsql.connect(wait=-1)


@pytest.mark.sweep
@pytest.mark.parametrize("mode", ["read", "write"])
def test_a_command_waits_and_says_for_whom(example, mode):
    with shell(mode) as holder:
        reporter = OnWait(holder.stdin.close)
        with cfsql.connect(NAME, verbose=reporter, wait=60) as db:
            db.load(frame([("6", "10")]), append=True)
    assert f"(PID {holder.pid})" in reporter.notes[0]
    assert len(stored(example)) == 15
    assert files() == [NAME]


@pytest.mark.slow
def test_new_readers_let_a_waiting_writer_go_first(example):
    def count():
        with cfsql.connect(NAME, verbose=OnWait(holder.stdin.close), wait=60) as db:
            return len(stored(db))

    with shell("read") as holder, ThreadPoolExecutor() as pool:
        counts = []
        with cfsql.connect(
            NAME, verbose=OnWait(lambda: counts.append(pool.submit(count))), wait=60
        ) as db:
            db.sql("delete from ratings where user_id = '1'", write=True)
        assert counts[0].result() == 11


@pytest.mark.slow
def test_a_writer_that_cannot_get_in_fails_no_reader(example):
    def read():
        with cfsql.connect(NAME, wait=0.05) as db:
            seen.append((files(), stored(db)))

    seen = []
    with (
        shell("read"),
        cfsql.connect(NAME, verbose=OnWait(read), wait=1.5) as db,
        pytest.raises(DatabaseError, match="is locked"),
    ):
        db.sql("delete from ratings", write=True)
    assert seen == [([NAME, f"{NAME}.wait"], EXAMPLE)]
    assert files() == [NAME]


def test_the_sign_of_a_killed_writer_holds_no_one_up(example, recorder):
    Path(f"{NAME}.wait").touch()
    os.utime(f"{NAME}.wait", (time.time() - 60,) * 2)
    example.info()
    assert not any("Waiting" in note for note in recorder.notes)
    example.sql("select 1", write=True)
    assert files() == [NAME]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere readers take turns")
def test_a_reader_keeps_its_lock_when_another_connection_leaves(example):
    def meanwhile(answer):
        with cfsql.connect(NAME, wait=0) as other:
            assert stored(other) == EXAMPLE
            with pytest.raises(DatabaseError, match="another connection of this program"):
                other.sql("delete from ratings", write=True)
        assert is_locked()

    example.into(meanwhile).sql("from ratings")
    assert not is_locked()


@pytest.mark.parametrize("write", [True, False])
def test_a_refused_connection_does_not_break_the_lock_of_another(example, monkeypatch, write):
    def meanwhile(answer):
        with cfsql.connect(NAME, wait=0) as other, pytest.raises(DatabaseError, match="is locked"):
            other.info()
        assert is_locked()

    monkeypatch.setattr(locks, "_lock_for_reading", lambda *_: False)  # as on macOS
    example.into(meanwhile).sql("from ratings", write=write)


@pytest.mark.parametrize("is_read_only", [True, False])
def test_the_callers_own_connection_keeps_its_lock(example, is_read_only):
    with duckdb.connect(NAME, read_only=is_read_only), cfsql.connect(NAME, wait=0) as db:
        with pytest.raises(DatabaseError, match="another connection of this program"):
            db.sql("delete from ratings", write=True)
        assert is_locked()
        if is_read_only and sys.platform == "linux":
            assert stored(db) == EXAMPLE
            with pytest.raises(DatabaseError, match="another connection of this program"):
                db.forget("1")
        else:
            with pytest.raises(DatabaseError, match="another connection of this program"):
                db.info()
        assert is_locked()
    assert not is_locked()


@pytest.mark.slow
def test_threads_that_write_take_turns(example):
    def append(user):
        with cfsql.connect(NAME, wait=60) as db:
            db.load(frame([(str(user), "10"), (str(user), "20")]), append=True)
            return len(stored(db))

    with ThreadPoolExecutor(4) as pool:
        assert all(count % 2 == 0 for count in pool.map(append, range(6, 10)))
    assert len(stored(example)) == 22


def test_threads_that_export_to_one_folder_keep_their_rows():
    both = threading.Barrier(2, timeout=60)

    def export(name):
        with replacing(Path(name)) as partial:
            partial.write_text(name)
            both.wait()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(export, "ab"))
    assert {name: Path(name).read_text() for name in files()} == {"a": "a", "b": "b"}


def test_a_forked_child_leaves_its_parents_files_alone(example):
    script = """
import cfsql, os, sys
with cfsql.connect("cfsql.duckdb", temp_dir=".", threads=2) as db:
    before = os.listdir()
    if not os.fork():
        sys.exit()
    assert os.wait()[1] == 0
    assert os.listdir() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
    assert files() == [NAME]


def test_work_comes_before_the_write_lock(example):
    workspace = example._workspace
    file, run = workspace.store.file, workspace.local.connection.execute
    for is_changed in (False, True):
        with workspace.command(), cfsql.connect(NAME, wait=0) as other:
            run("create table cf.work as select count(*) as n from ratings")
            before = file.stamp()
            with shell("read"):
                file.release()
            if is_changed:
                other.sql("update ratings set rating = 1", write=True)
            with workspace.writing():
                assert (file.stamp() != before) == is_changed
                run("create or replace table result as from cf.work")
            assert other.sql("from result").n[0] == 14


def seal(db):
    workspace = db._workspace
    with workspace.command(), workspace.writing():
        value = workspace.store.file.seal_value()
        workspace.local.value("create or replace table seal as select ? as value", value)


def is_sealed(db):
    workspace = db._workspace
    with workspace.command():
        return workspace.store.file.is_sealed(workspace.local.value("from seal"))


def in_shell(statement):
    with duckdb.connect(NAME) as connection:
        connection.execute(statement)


def set_time_coarsely(tick):
    os.utime(NAME, ns=(Path(NAME).stat().st_mtime_ns // tick * tick,) * 2)


EDIT = "update ratings set item_id = '7' where item_id = '60'"


@pytest.mark.parametrize(
    "change",
    [
        lambda db: in_shell(EDIT),
        lambda db: in_shell(f"pragma disable_checkpoint_on_shutdown; {EDIT}"),  # as after a kill
        lambda db: db.sql(EDIT, write=True),
        lambda db: db.sql("select 1", write=True),
        lambda db: Path(shutil.copy2(NAME, "copy")).replace(NAME),
        lambda db: set_time_coarsely(1000),
    ],
)
def test_any_other_write_breaks_the_seal_and_changes_the_stamp(example, change):
    seal(example)
    stamp = example._workspace.store.file.stamp
    before = stamp()
    example.recommend("itemcf", user=1)
    assert is_sealed(example)
    assert stamp() == before
    change(example)
    assert not is_sealed(example)
    assert stamp() != before


def test_the_seal_and_the_stamp_follow_a_database_in_memory(shop):
    seal(shop)
    before = shop._workspace.store.file.stamp()
    with pytest.raises(DatabaseError, match="--write"):
        shop.sql("delete from ratings")
    assert is_sealed(shop)
    with pytest.raises(DatabaseError, match="nowhere"):
        shop.sql("begin; delete from ratings; commit; from nowhere", write=True)
    assert not is_sealed(shop)
    assert shop._workspace.store.file.stamp() != before


@pytest.mark.slow
def test_refreshes_succeed_beside_three_busy_readers(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from bench.refresh import refreshed

    frame(EXAMPLE).to_csv("ratings.csv", index=False)
    outcome = refreshed(Path("ratings.csv").absolute(), rounds=2, wait=60)
    assert (outcome.rounds_done, outcome.failed_reads, outcome.torn_reads) == (2, 0, 0)
    assert outcome.states_seen > 1
