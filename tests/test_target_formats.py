"""Targets that a release wrote open whole. Each fixture has a made-up publication, with events,
stock, a trial and the erasure of the user `gone`."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import psycopg
import pytest
from reference_live import ANN, TEA
from target_support import count, ids, in_a_process, stored_bytes
from test_target_postgres import SHOPS_VIEWS, as_shop

import cfsql
from cfsql.serving import events, formats, publications, target_at

FIXTURES = Path(__file__).parent / "fixtures"
RECORDED = {
    "events": "user_id, item_id, time, event, quantity, rating, basket_id",
    "availability": "*",
    "erasures": "erased_at",
    "trials": "trial_no, control_share, control_model, started_at",
    "assignments": "*",
    "shown": "*",
}
SCHEMAS = {
    "sqlite": """
        select tables.name, columns.name, cid, columns.type, "notnull", pk
        from sqlite_master as tables, pragma_table_info(tables.name) as columns
        where tables.type = 'table'
        union all select name, tbl_name, 0, 0, 0, 0 from sqlite_master
        where type = 'index' and sql is not null
    """,
    "postgres": """
        select concat_ws(' ', table_name, column_name, data_type, is_nullable, ordinal_position)
        from information_schema.columns where table_schema = 'cfsql'
        union all select regexp_replace(indexdef, 'INDEX \\S+', '') from pg_indexes
        where schemaname = 'cfsql'
        union all select oid::regprocedure::text from pg_proc
        where pronamespace = 'cfsql'::regnamespace
        union all select tgname::text from pg_trigger
        union all select relname || relreplident::text from pg_class
        where relnamespace = 'cfsql'::regnamespace and relkind = 'r'
    """,
}


def restore(address, version):
    if "://" not in address:
        shutil.copy(FIXTURES / f"published_{version}.sqlite", address)
        return
    with psycopg.connect(address) as admin:
        admin.execute((FIXTURES / f"published_{version}.postgres.sql").read_text(encoding="utf-8"))


def raw(address, query):
    """Reads without cfsql, which would migrate. {} stands for the schema."""
    is_url = "://" in address
    with closing(psycopg.connect(address) if is_url else sqlite3.connect(address)) as connection:
        rows = connection.execute(query.format("cfsql." if is_url else "")).fetchall()
    return sorted(rows, key=repr)


def recorded(address):
    return {one: raw(address, f"select {RECORDED[one]} from {{}}{one}") for one in RECORDED}


@pytest.mark.parametrize("version", [1, 2])
def test_it_opens_whole(address, version):
    restore(address, version)
    before = recorded(address)
    assert all(before.values())
    lines = (FIXTURES / f"published_{version}.jsonl").read_text(encoding="utf-8").splitlines()
    # In format 1, a return or a refusal took back no vote.
    undoing = "select user_id from {}events where quantity < 0 or rating < 3 or event = 'hide'"
    changed = {user for (user,) in raw(address, undoing)} if version == 1 else set()
    cases = [one for one in map(json.loads, lines) if one[0]["user"] not in changed]
    assert len(cases) > 2
    with cfsql.live(address) as live:
        for request, expected in cases:
            listed = [
                [one["item_id"], one["score"], one["reason"]] for one in live.recommend(**request)
            ]
            assert listed == [[item, pytest.approx(score), why] for item, score, why in expected]
        assert sha256(b"gone").hexdigest().encode() not in stored_bytes(address)
        assert recorded(address) == before
        assert replace(TEA, lists={**TEA.lists, "gone": []}).publish(address) == 1
        assert recorded(address) | {"shown": before["shown"]} == before  # which last 30 days

        [taken] = events.since(live.target, None).pages()
        names = ("user_id", "item_id", "rating", "time", "basket_id", "event", "quantity")
        assert live.record_all([dict(zip(names, taken[0], strict=False))]) == 0
        live.record(ANN, "sencha")
        assert ids(live.recommend(ANN)) == ["pot", "mug", "spoon"]
        assert publications.roll_back(live.target)["model"] == "made up"


def test_a_migrated_target_is_like_a_new_one(address, request):
    is_url = "://" in address
    fresh = request.getfixturevalue("postgres_cluster").new_database() if is_url else "new.sqlite"
    restore(address, 1)
    for one in (address, fresh):
        TEA.publish(one)
    query = SCHEMAS["postgres" if is_url else "sqlite"]
    assert raw(address, query) == raw(fresh, query)


@pytest.mark.parametrize("step", ["_create_missing", "drop_old"])
def test_a_kill_during_the_migration_loses_nothing(address, step):
    restore(address, 1)
    before = recorded(address), raw(address, "select * from {}candidates")
    script = f"""
import os, cfsql
from cfsql.serving import formats
step = formats.{step}
formats.{step} = lambda session: (step(session), os.kill(os.getpid(), 9))
cfsql.live({address!r})
"""
    assert in_a_process(script).returncode == -9
    assert raw(address, "select version from {}cfsql_format") == [(1,)]
    assert (recorded(address), raw(address, "select * from {}candidates")) == before
    with cfsql.live(address) as live:
        assert (recorded(address), count(live, "candidates")) == (before[0], len(before[1]))


def test_a_shops_views_and_grants_come_through_the_migration(postgres):
    restore(postgres, 1)
    with psycopg.connect(postgres, autocommit=True) as admin:
        admin.execute(SHOPS_VIEWS)
        admin.execute("revoke execute on function cfsql.similar_items from public")
        admin.execute("grant select on cfsql.cfsql_format to shop")
        with pytest.raises(cfsql.DatabaseError, match="only its owner can migrate it"):
            cfsql.live(as_shop(postgres))
        TEA.publish(postgres)
        assert admin.execute("select count(*) from home_page").fetchone() == (4,)
    with psycopg.connect(as_shop(postgres), autocommit=True) as site:
        assert site.execute("select item_id from cfsql.recommend(%s)", [ANN]).fetchone() == ("pot",)
        assert site.execute("select count(*) from cfsql.items").fetchone() == (5,)
        for denied in ("similar_items('sencha')", "users", "previous_users", "impressions"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                site.execute(f"select * from cfsql.{denied}")


def test_a_site_with_the_documented_rights_records_as_before(postgres):
    restore(postgres, 1)
    with psycopg.connect(postgres, autocommit=True) as admin:
        admin.execute("""
            grant usage on schema cfsql to shop;
            grant select on cfsql.trials to shop;
            grant insert on cfsql.events, cfsql.assignments, cfsql.shown to shop;
        """)
    TEA.publish(postgres)
    with psycopg.connect(as_shop(postgres), autocommit=True) as site:
        site.execute(
            "insert into cfsql.events (user_id, item_id, time) values ('42', 'mug', now())"
        )
        listed = site.execute("select item_id from cfsql.recommend_in_trial(42)").fetchall()
    assert listed == [("assam",), ("sencha",), ("pot",), ("spoon",)]


def test_a_servers_role_keeps_its_rights_and_the_statistics_lose_their_ids(postgres):
    restore(postgres, 1)
    sampled = "select tablename from pg_stats where schemaname = 'cfsql' and attname = 'user_id'"
    with psycopg.connect(postgres, autocommit=True) as admin:
        admin.execute("""
            grant usage on schema cfsql to shop;
            grant select, insert, update, delete on all tables in schema cfsql to shop;
            create view buyers as select user_id from cfsql.events;
            analyze;
        """)
        with target_at(postgres) as target:
            assert target.rows(sampled) == [("events",)]  # whose column the view reads
        with cfsql.live(as_shop(postgres), control=0.5) as live:
            live.record_all({"user_id": ANN, "item_id": 1, "event": one} for one in ("a", "shown"))
            admin.execute("analyze")
            live.merge("visitor", ANN)
            live.recommend("bob")
            live.erase(ANN)
        assert ANN not in str(admin.execute("select cast(s as text) from pg_stats as s").fetchall())


def test_a_newer_format_is_refused(address):
    TEA.publish(address)
    with target_at(address) as target:
        target.rows("update cfsql_format set version = $newer", newer=formats.FORMAT + 1)
    for attempt in (cfsql.live, TEA.publish):
        with pytest.raises(cfsql.DatabaseError, match="Upgrade cfsql"):
            attempt(address)
