"""After `forget`, nothing of a person is left, and all else is as it was."""

import gzip
import json
import shutil
import subprocess
import time
from hashlib import sha256
from pathlib import Path

import pandas as pd
import pytest
from support import BIN, ROOT, cli, shop_log

import cfsql
from cfsql import DatabaseError, UsageError

ANN = "qzx.vkj@wyf.example"
EVENTS = pd.DataFrame(shop_log(2)).replace({"user": {"3": ANN}})
OTHERS = EVENTS[EVENTS.user != ANN]
PEOPLE = pd.DataFrame({"user": [ANN, "4"], "street": ["Xqjv Lane", "High Street"]})


def traces():
    files = [path for path in Path().rglob("*") if path.is_file()]
    return [path.name for path in files if any(x in path.read_bytes() for x in (b"qzx", b"Xqjv"))]


@pytest.fixture
def plain(recorder):
    with cfsql.connect("cfsql.duckdb", verbose=recorder, threads=1) as db:
        db.load(EVENTS, people=PEOPLE)
        yield db


@pytest.fixture
def shop(plain):
    plain.fit("itemcf")
    return plain


@pytest.fixture
def published(plain):
    plain.publish("popular", "shop.sqlite")
    return plain


@pytest.mark.slow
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
    assert (traces(), dict(shop.info().values)["erasures"]) == ([], "1")
    assert any("your own tables (notes)" in note for note in recorder.notes)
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


@pytest.mark.slow
def test_it_cleans_up_after_a_delete_by_hand_and_takes_a_file(shop):
    shop.sql("delete from ratings where user_id = ?", [ANN], write=True)
    Path("ids.csv").write_text(f"user\n{ANN}\nnobody\n")
    assert "had nothing of 1 user" in cli("forget", "--users", "ids.csv").stderr
    assert traces() == ["ids.csv"]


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


def count(db, user=ANN):
    return db.sql("select count(*) from events where user_id = ?", [user]).iloc[0, 0]


@pytest.mark.parametrize("append", [False, True])
@pytest.mark.slow
def test_no_export_brings_the_person_back_until_that_is_lifted(plain, recorder, append):
    ahead = EVENTS[EVENTS.user == ANN][:1].assign(time=time.time() + 7200)  # as in local time
    export = pd.concat([EVENTS, ahead, ahead.assign(time=None)])
    plain.load(export)
    plain.forget(ANN)
    plain.load(export, people=PEOPLE, append=append)
    assert (count(plain), traces()) == (0, [])
    left_out = len(export) - len(OTHERS)
    assert f"Left out {left_out} events of people who were erased." in recorder.notes
    assert sha256(ANN.encode()).hexdigest() not in str(plain.sql("from cfsql_erasures").values)
    assert dict(plain.info().values)["erasures"] == "1"

    plain.load(ahead.assign(time=time.time() + 9000), append=True)
    assert count(plain) == 1
    assert plain.forget(ANN, lift=True).users[0] == 1
    plain.load(export, people=PEOPLE)
    assert (count(plain), len(plain.sql("from people"))) == (left_out, 2)
    plain.forget(ANN)
    assert (count(plain), traces()) == (0, [])


@pytest.mark.slow
@pytest.mark.parametrize("is_loaded", [True, False])
def test_an_erasure_in_the_target_reaches_the_database_with_the_visitors(shop, is_loaded):
    shop.publish("itemcf", "shop.sqlite")
    with cfsql.live("shop.sqlite") as site:
        site.record("qzx-browser", "1", "view")
        shop.load("shop.sqlite", append=True)
        site.merge("qzx-browser", ANN)
        site.erase(ANN)
    if is_loaded:
        shop.load("shop.sqlite", append=True)
        assert traces() == []
    shop.load(EVENTS, people=PEOPLE, append=True)
    shop.publish("itemcf", "shop.sqlite")
    assert traces() == []
    assert len(shop.sql("from events")) == len(OTHERS)


@pytest.mark.slow
def test_an_erasure_and_its_lifting_reach_a_target_that_came_later(plain):
    plain.forget(ANN)
    plain.publish("popular", "shop.sqlite")
    old = [{"user_id": ANN, "item_id": "1", "time": "2024-01-01"}]
    with cfsql.live("shop.sqlite") as site:
        assert site.record_all(old) == 0
        plain.forget(ANN, lift=True)
        assert site.record_all(old) == 1
    plain.load("shop.sqlite", append=True)
    assert count(plain) == 1


def test_a_target_that_is_away_is_a_failure_until_it_is_back_or_dropped(published):
    Path("shop.sqlite").rename("away")
    with pytest.raises(DatabaseError, match=r"not from \S+shop\.sqlite"):
        published.forget(ANN)
    assert traces() == ["away"]
    assert dict(published.info().values)["targets"] == str(Path("shop.sqlite").absolute())
    Path("away").rename("shop.sqlite")
    assert published.forget(ANN).targets[0] == 1
    assert traces() == []
    Path("shop.sqlite").unlink()
    with pytest.raises(UsageError, match=r"Its targets are \S+shop\.sqlite"):
        published.forget(drop_target="other.sqlite")
    published.forget(drop_target="shop.sqlite")
    assert published.forget("4").targets[0] == 0


@pytest.mark.parametrize("is_of_format_3", [False, True])
@pytest.mark.slow
def test_a_copy_of_the_folder_erases_from_its_own_target(published, monkeypatch, is_of_format_3):
    original = Path.cwd()
    if is_of_format_3:
        published.sql(
            "update cfsql_meta set name = 'published', value = ? where name = 'targets'",
            [json.dumps([str(original / "shop.sqlite")])],
            write=True,
        )
    monkeypatch.chdir(shutil.copytree(original, f"{original}-copy"))
    with cfsql.connect("cfsql.duckdb", threads=1) as copy:
        copy.forget(ANN)
    assert traces() == []
    monkeypatch.chdir(original)
    assert sorted(traces()) == ["cfsql.duckdb", "shop.sqlite"]


@pytest.mark.slow
def test_a_retired_postgresql_target_can_be_dropped(plain, postgres, postgres_cluster):
    plain.publish("popular", postgres)
    postgres_cluster.psql(f"drop database {postgres.rpartition('/')[2]} with (force)")
    assert "--drop-target" in cli("forget", "--user", ANN, status=1).stderr
    cli("forget", "--drop-target", postgres)
    cli("forget", "--user", ANN)


@pytest.mark.slow
def test_a_kill_leaves_the_person_whole_or_gone(shop):
    before, left = Path("cfsql.duckdb").read_bytes(), set()
    Path("temp").mkdir()
    signs = (
        lambda: Path(".cfsql-cfsql.duckdb.partial/draft.duckdb").exists(),
        lambda: Path(".cfsql-cfsql.duckdb.partial/fresh.duckdb").exists(),
        lambda: Path("cfsql.duckdb").stat().st_ino != inode,
    )
    for has_begun in signs:
        inode = Path("cfsql.duckdb").stat().st_ino
        command = [BIN / "cfsql", "forget", "--user", ANN, "--temp-dir", "temp"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and not has_begun():
                time.sleep(0.001)
            process.kill()
        shop.info()  # which removes the draft
        assert not list(Path().glob(".cfsql-*"))
        is_gone = traces() == []
        assert is_gone or Path("cfsql.duckdb").read_bytes() == before
        assert len(shop.sql("from events")) == len(OTHERS if is_gone else EVENTS)
        assert len(shop.sql("from recommend('4')")) > 0
        left.add(is_gone)
    assert left == {False, True}


@pytest.mark.slow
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
