"""A SQLite target among other programs, processes and files, and on a full disk."""

import multiprocessing
import re
import shutil
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import count as numbers
from pathlib import Path
from types import SimpleNamespace

import pytest
from reference_live import ANN, REVERSED, TEA
from support import ROOT
from target_support import count, ids, in_a_process, publish

import cfsql
from cfsql.serving import target_at
from cfsql.serving.sqlite import publishing, session

SHOP = "shop.sqlite"


@pytest.fixture
def live():
    TEA.publish(SHOP)
    with cfsql.live(SHOP) as opened:
        yield opened


@contextmanager
def recording(live):
    """Events are recorded all the while."""
    done = threading.Event()

    def record():
        for number in numbers():
            live.record("busy", number)
            if done.is_set():
                return

    thread = threading.Thread(target=record)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def is_whole(file):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute("pragma integrity_check").fetchall() == [("ok",)]


def large():
    tables = REVERSED.tables()
    tables["reasons"] += [(1, number, "x" * 20, None) for number in range(3, 150_000)]
    return tables


def _click(live, user):
    live.record(user, "sencha")
    assert ids(live.recommend(user, n=1)) == ["pot"]


def test_a_child_works_though_a_thread_was_writing(address, monkeypatch):
    monkeypatch.setattr(session, "WAIT", 5)
    TEA.publish(address)
    with cfsql.live(address) as live, recording(live):
        start = multiprocessing.get_context("fork").Process
        children = [start(target=_click, args=(live, f"child {n}")) for n in range(10)]
        for child in children:
            child.start()
    deadline = time.monotonic() + 60
    for child in children:
        child.join(max(deadline - time.monotonic(), 0))
        child.kill()  # one that has inherited a held lock would wait for ever
    assert [child.exitcode for child in children] == [0] * 10


@pytest.mark.slow
def test_a_spawned_process_gets_it_by_pickle(live):
    child = multiprocessing.get_context("spawn").Process(target=_click, args=(live, "new"))
    child.start()
    child.join()
    assert (child.exitcode, ids(live.recommend("new", n=1))) == (0, ["pot"])


def test_it_imports_neither_duckdb_nor_pandas(live):
    script = "import sys, cfsql; assert cfsql.live('shop.sqlite').recommend(); print(*sys.modules)"
    loaded = in_a_process(script, capture_output=True, check=True).stdout.split()
    assert not {"duckdb", "pandas", "numpy", "psycopg"} & set(loaded)


def test_loading_the_target_ends_none_of_the_processs_locks(live, db):
    live.record(ANN, "mug")
    db.load(SHOP, append=True)
    # Without those locks, this process takes itself for the last, and deletes the log.
    in_a_process(
        "import reference_live; reference_live.REVERSED.publish('shop.sqlite')", check=True
    )
    for number in range(50):
        live.record(ANN, number)
    script = "import cfsql; print(cfsql.live('shop.sqlite').target.rows('select 1 from events'))"
    assert in_a_process(script, capture_output=True).stdout.count("1") == 51


def test_a_file_that_is_moved_over_it_is_refused_and_not_spoiled(live):
    REVERSED.publish("other.sqlite")
    for number in range(20):
        live.record(ANN, number)
    Path("other.sqlite").replace(SHOP)
    for call in (live.recommend, live.check, lambda: live.record(ANN, "mug")):
        with pytest.raises(cfsql.DatabaseError, match="Another file was put in the place"):
            call()
    assert is_whole(SHOP)
    with cfsql.live(SHOP) as restarted:
        assert (restarted.publication()["model"], count(restarted, "events")) == ("reversed", 0)


def test_a_file_that_is_made_anew_is_picked_up(live):
    for file in Path().glob(f"{SHOP}*"):
        file.unlink()
    REVERSED.publish(SHOP)
    assert ids(live.recommend(ANN, n=1)) == ["spoon"]


@pytest.mark.slow
def test_events_never_wait_for_a_reader(monkeypatch):
    monkeypatch.setattr(session, "WAIT", 3)
    TEA.publish(SHOP)
    with cfsql.live(SHOP) as live, closing(sqlite3.connect(SHOP)) as reader:
        reader.executescript("begin; select count(*) from users;")
        live.record(ANN, "mug")
        with recording(live):  # an error in its thread fails the test
            script = "import reference_live; reference_live.REVERSED.publish('shop.sqlite')"
            in_a_process(script, check=True, timeout=50)
        assert live.publication()["model"] == "reversed"


@pytest.mark.slow
def test_the_manuals_backup_ends_on_a_busy_file(live):
    if not shutil.which("sqlite3"):
        pytest.skip("SQLite's shell is not installed")
    [recipe] = re.findall(r"^.*vacuum into.*$", (ROOT / "docs/targets.md").read_text(), re.M)
    publish(SHOP, large(), force=True)
    live.record(ANN, "sencha")
    with recording(live):
        subprocess.run(recipe, shell=True, check=True, timeout=60)
    assert is_whole("backup.sqlite")
    with cfsql.live("backup.sqlite") as restored:
        assert restored.recommend(ANN) == live.recommend(ANN)
        assert restored.target.rows("pragma journal_mode") == [("wal",)]


def test_a_publication_stops_short_of_a_full_disk_and_frees_its_space(live, monkeypatch):
    def size():
        return sum(file.stat().st_size for file in Path().glob(f"{SHOP}*"))

    before = size()
    disk = before + publishing._RESERVE + 2_000_000
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=disk - size()))
    with pytest.raises(cfsql.DatabaseError, match="is full"):
        publish(SHOP, large(), force=True)
    assert size() < before + 100_000
    assert live.publication()["model"] == TEA.model


@pytest.mark.slow
def test_a_file_that_cannot_grow_takes_events_after_a_failed_publication(live):
    before = Path(SHOP).stat().st_size
    script = """
import resource, signal, cfsql, target_support, test_target_sqlite
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, 3_000_000))
try:
    target_support.publish("shop.sqlite", test_target_sqlite.large(), force=True)
except cfsql.DatabaseError:
    cfsql.live("shop.sqlite").record("ann", "mug")
"""
    in_a_process(script, check=True)
    assert (live.publication()["model"], count(live, "events")) == (TEA.model, 1)
    assert Path(SHOP).stat().st_size < before + 100_000
    assert not live.target.rows("select name from sqlite_master where name like 'spare%'")


def test_it_is_unhealthy_for_as_long_as_it_takes_no_events(live):
    for table in ("events", "impressions"):
        live.target.rows(
            f"create trigger no_{table} before insert on {table} "
            "begin select raise(fail, 'disk is full'); end"
        )
    for call in (lambda: live.record(ANN, "mug"), live.check):
        with pytest.raises(cfsql.DatabaseError, match="disk is full"):
            call()
    live.target.rows("drop trigger no_impressions")
    live.check()
    assert count(live, "impressions") == 0


def test_steady_nights_do_not_grow_the_file(live):
    sizes = []
    for _ in range(6):
        replace(TEA, model="x" * 200_000).publish(SHOP)
        sizes.append(Path(SHOP).stat().st_size)
    assert sizes[-1] <= sizes[3] > sizes[0]


def test_other_peoples_files_are_left_alone():
    Path("notes.txt").write_text("Not a database, though long enough to have a header. " * 5)
    with closing(sqlite3.connect("own.sqlite")) as own:
        own.execute("create table events (id)")
    for name in ("notes.txt", "own.sqlite"):
        before = Path(name).read_bytes()
        with pytest.raises(cfsql.DataError, match="left as it is"):
            TEA.publish(name)
        assert not target_at(name).is_ours()
        assert Path(name).read_bytes() == before
    with pytest.raises(cfsql.DatabaseError, match="Nothing is published"):
        cfsql.live(SHOP)
    assert len(list(Path().iterdir())) == 2
