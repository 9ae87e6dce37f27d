"""After `forget`, nothing of a person is left, and all else is as it was."""

import gzip
import subprocess
import time
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from support import BIN, ROOT, cli, shop_log

import cfsql
from cfsql import DatabaseError

ANN = "qzx.vkj@wyf.example"
EVENTS = pd.DataFrame(shop_log(2)).replace({"user": {"3": ANN}})
OTHERS = EVENTS[EVENTS.user != ANN]
PEOPLE = pd.DataFrame({"user": [ANN, "4"], "street": ["Xqjv Lane", "High Street"]})


def traces():
    files = [path for path in Path().iterdir() if path.is_file()]
    return [path.name for path in files if any(x in path.read_bytes() for x in (b"qzx", b"Xqjv"))]


@pytest.fixture
def shop(recorder):
    with cfsql.connect("cfsql.duckdb", verbose=recorder, threads=1) as db:
        db.load(EVENTS, people=PEOPLE)
        db.fit("itemcf")
        yield db


def test_no_table_fit_list_or_byte_keeps_the_person(shop, recorder):
    shop.fit("usercf")
    shop.fit("itemcf", as_="mail", recency=1)
    shop.recommend("usercf", all=True, save=True)
    shop.publish("itemcf", "shop.sqlite")
    own = "create table notes (n int primary key); insert into notes values (7); "
    shop.sql(own + "create view few as from notes; create macro twice(x) as 2 * x", write=True)
    saved = shop.sql("from recommendations where user_id <> ? order by all", [ANN])
    Path("cfsql.duckdb").chmod(0o640)
    assert sorted(traces()) == ["cfsql.duckdb", "shop.sqlite"]

    erased = shop.forget(ANN).iloc[0].to_dict()

    assert erased == {"users": 1, "events": len(EVENTS) - len(OTHERS), "targets": 1}
    assert traces() == []
    assert "your own tables (notes)" in recorder.notes[-1]
    assert Path("cfsql.duckdb").stat().st_mode & 0o777 == 0o640
    assert shop.sql("from recommendations order by all").equals(saved)
    assert shop.sql("select twice(n) from few").iloc[0, 0] == 14
    assert dict(shop.info().values)["fitted models"] == "itemcf, usercf, mail"
    with cfsql.connect() as fresh:
        fresh.load(OTHERS, people=PEOPLE[1:])
        for query in ("from events order by all", "from people"):
            assert shop.sql(query).equals(fresh.sql(query))
        assert shop.recommend("mail", all=True).equals(
            fresh.recommend("itemcf", all=True, recency=1)
        )
        assert shop.sql("from recommend('4')").equals(fresh.recommend("itemcf", 4))
    comments = "select count(comment) from duckdb_columns() where table_name = 'ratings'"
    assert shop.sql(comments).iloc[0, 0] == 4
    assert int.from_bytes(Path("cfsql.duckdb").read_bytes()[12:20], "little") == 64


def test_it_cleans_up_after_a_delete_by_hand_and_takes_a_file(shop):
    shop.sql("delete from ratings where user_id = ?", [ANN], write=True)
    Path("asked").mkdir()
    Path("asked/ids.csv").write_text(f"user\n{ANN}\nnobody\n")
    assert "had nothing of 1 user" in cli("forget", "--users", "asked/ids.csv").stderr
    assert traces() == []


def test_it_works_in_memory_and_on_the_last_user(db):
    db.load(EVENTS[EVENTS.user == ANN])
    db.fit("usercf")
    assert db.forget([ANN]).users[0] == 1
    assert db.sql("from duckdb_tables() where schema_name = 'cfsql_fit'").empty


def test_a_fit_of_format_2_is_dropped(recorder):
    packed = (ROOT / "tests/fixtures/format_2_fitted.duckdb.gz").read_bytes()
    Path("old.duckdb").write_bytes(gzip.decompress(packed))
    with cfsql.connect("old.duckdb", verbose=recorder) as db:
        db.forget(db.sql("select min(user_id) from ratings").iloc[0, 0])
        assert dict(db.info().values)["fitted models"] == "none"
    assert any("Dropped the tables of the fitted model itemcf" in note for note in recorder.notes)


def test_a_write_meanwhile_is_not_lost(shop, monkeypatch):
    replace_file = cfsql.store.erasure.replace_file

    def after_a_write(*arguments):
        with duckdb.connect("cfsql.duckdb") as shell:
            shell.execute("create table late as select 1")
        replace_file(*arguments)

    monkeypatch.setattr("cfsql.store.erasure.replace_file", after_a_write)
    with pytest.raises(DatabaseError, match="no one was erased"):
        shop.forget(ANN)
    assert len(shop.sql("from late")) == 1


@pytest.mark.slow
def test_a_kill_leaves_the_person_whole_or_gone(shop):
    before, left = Path("cfsql.duckdb").read_bytes(), set()
    Path("temp").mkdir()
    signs = (
        lambda: any(Path("temp").rglob("*.duckdb")),
        lambda: any(Path().glob(".*.partial")),
        lambda: Path("cfsql.duckdb").stat().st_ino != inode,
    )
    for has_begun in signs:
        inode = Path("cfsql.duckdb").stat().st_ino
        command = [BIN / "cfsql", "forget", "--user", ANN, "--temp-dir", "temp"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and not has_begun():
                time.sleep(0.001)
            process.kill()
        is_gone = traces() == []
        assert is_gone or Path("cfsql.duckdb").read_bytes() == before
        assert len(shop.sql("from events")) == len(OTHERS if is_gone else EVENTS)
        assert len(shop.sql("from recommend('4')")) > 0
        left.add(is_gone)
    assert left == {False, True}


def test_it_says_what_stands_in_its_way_and_keeps_a_fits_settings(shop, recorder):
    shop.fit("popular", as_="others", learn_from=f"user_id <> '{ANN}'")
    shop.fit("popular", as_="hers", learn_from="street like 'X%'")
    linked = "create table tree (n int primary key, above int references tree (n)); "
    shop.sql(linked + "insert into tree values (1, null)", write=True)
    shop.sql("insert into tree values (2, 1)", write=True)
    with pytest.raises(DatabaseError, match="No one was erased"):
        shop.forget(ANN)
    shop.sql("create table plain as from tree; drop table tree", write=True)
    shop.forget(ANN)
    assert any("--learn-from still has" in note for note in recorder.notes)
    assert dict(shop.info().values)["fitted models"].count("hers (outdated)") == 1
