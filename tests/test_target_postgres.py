"""A PostgreSQL target as a guest in a shop's own database."""

import time
from dataclasses import replace
from datetime import timedelta

import psycopg
import pytest
from postgres_support import PASSWORD
from reference_live import ANN, REVERSED, TEA, day
from target_support import count, ids, publish

import cfsql
from cfsql.serving import erasure, events, nights, publications, target_at

SHOPS_VIEWS = """
    create table orders (customer text, sku text, at timestamptz);
    create table stock (sku text, units integer);
    insert into orders values ('ann@example.org', 'sencha', now());
    insert into stock values ('mug', 0), ('pot', 3);
    drop table cfsql.events, cfsql.availability;
    create view cfsql.events as
    select customer as user_id, sku as item_id, at as time, null::text as event,
           1.0 as quantity, null::float as rating, null::text as basket_id
    from orders;
    create view cfsql.availability as select sku as item_id, units > 0 as available from stock;
    create view home_page as select * from cfsql.recommend() natural join cfsql.items;
    grant usage on schema cfsql to shop;
    grant select on cfsql.items to shop;
"""


def as_shop(url):
    return url.replace("postgres@", f"shop:{PASSWORD}@")


def use_everything(url):
    with target_at(url) as target, nights.night(target):
        TEA.publish(url)
        replace(TEA, name="other").publish(url, keep_others=True)
    with cfsql.live(url, control=0.001, rest_after=9) as live:
        for number in range(8):  # psycopg would prepare a statement after five
            live.record(f"visitor {number}", "sencha", time=day(2))
            assert ids(live.recommend(f"visitor {number}", n=1)) == ["pot"]
        assert live.merge("visitor 0", ANN) == 1
        live.close()
        erasure.erase(live.target, ["visitor 1"], thorough=True)
        for available in (False, True):
            live.set_available("mug", available)
        assert publications.roll_back(live.target)["published_at"] == day(0)
        [page] = events.since(live.target, None).pages()
        assert [row[3] for row in page] == [day(2)] * 7
        assert count(live, "shown") == 7


def test_a_pooler_gets_its_connections_back_as_they_were(pooled):
    use_everything(pooled)
    state = """
        select current_setting('search_path'), current_setting('lock_timeout'),
            (select count(*) from pg_prepared_statements), (select count(*) from pg_cursors
            where name <> ''), (select count(*) from pg_locks where locktype = 'advisory'),
            (select count(*) from pg_tables where schemaname = 'public')
    """
    with psycopg.connect(pooled, autocommit=True, prepare_threshold=None) as shop:
        found = {shop.execute(state).fetchone() for _ in range(12)}
    assert found == {('"$user", public', "0", 0, 0, 0, 0)}


def test_the_databases_own_settings_change_nothing(postgres, postgres_cluster):
    for setting in (
        "datestyle = 'SQL, DMY'",
        "timezone = 'Asia/Kolkata'",
        "default_transaction_isolation = 'serializable'",
        "extra_float_digits = -10",
        "search_path = ''",
    ):
        postgres_cluster.psql(f"alter database {postgres.rpartition('/')[2]} set {setting}")
    use_everything(postgres)


def test_a_logical_replica_follows(postgres, postgres_cluster):
    replica = postgres_cluster.new_database()
    target_at(replica).prepare()
    with (
        psycopg.connect(postgres, autocommit=True) as origin,
        psycopg.connect(replica, autocommit=True) as copy,
    ):
        origin.execute("create publication everything for all tables")
        target_at(postgres).prepare()
        origin.execute("select pg_create_logical_replication_slot('copying', 'pgoutput')")
        copy.execute(
            f"create subscription copying connection '{postgres}' publication everything "
            "with (create_slot = false, copy_data = false)"
        )
        try:
            use_everything(postgres)
            REVERSED.publish(postgres)
            deadline = time.monotonic() + 60
            while not copy.execute(
                "select from cfsql.placements where model = 'reversed'"
            ).rowcount:
                assert time.monotonic() < deadline
                time.sleep(0.1)
            with cfsql.live(postgres) as one, cfsql.live(replica) as other:
                assert other.recommend(ANN) == one.recommend(ANN)
                assert count(other, "events") == 7
        finally:
            copy.execute("drop subscription copying")


@pytest.mark.parametrize("encoding", ["LATIN1", "WIN1251", "SQL_ASCII"])
def test_any_encoding_holds_any_id(postgres_cluster, encoding):
    url = postgres_cluster.new_database(f"encoding '{encoding}' template template0")
    lists = {"用户": [("茶", 2.0, 0.5), ("é &#233;", 1.0, 0.5)]}
    shop = replace(TEA, items=[*TEA.items, "茶", "é &#233;"], lists=lists)
    shop.publish(url)
    with cfsql.live(url) as live:
        expected = ["茶", "é é" if encoding == "WIN1251" else "é &#233;"]
        assert ids(live.recommend("用户", n=2)) == expected
        assert "茶" not in ids(live.recommend("用户", exclude="茶"))
        assert live.recommend("🙂") == live.recommend()
        live.record("用户", "茶", time=day(1))
        assert next(events.since(live.target, None).pages())[0][:2] == ("用户", "茶")
        live.erase("用户")
        live.record("用户", "茶", time=day(1))
        assert (count(live, "events"), shop.publish(url)) == (0, 1)


def test_a_failed_publication_frees_its_space(postgres):
    TEA.publish(postgres)
    tables = TEA.tables()
    tables["reasons"] += [(1, number, "x" * 100, None) for number in range(3, 20_000)]
    with pytest.raises(ZeroDivisionError):
        publish(postgres, tables, lambda table: table == "votes" and 1 / 0)
    with target_at(postgres) as target:
        assert target.rows("select pg_relation_size('reasons')")[0][0] < 100_000


def test_the_shops_views_and_grants_survive(postgres):
    TEA.publish(postgres)
    with psycopg.connect(postgres, autocommit=True) as admin, cfsql.live(postgres) as live:
        admin.execute(SHOPS_VIEWS)
        REVERSED.publish(postgres)
        with psycopg.connect(as_shop(postgres), autocommit=True) as site:
            listed = site.execute("select rank, item_id, title from cfsql.recommend(%s)", [ANN])
            assert listed.fetchall() == [(1, "pot", "Title pot"), (2, "spoon", "Title spoon")]
            similar = site.execute("select item_id, score from cfsql.similar_items('sencha', 1)")
            assert similar.fetchall() == [("pot", 0.9)]
            assert site.execute("select count(*) from cfsql.items").fetchone() == (5,)
            assert site.execute("select count(*) from cfsql.recommend(42)").fetchone() == (4,)
            for call in ("merge_users('a', 'b')", "erased_at('a')"):  # usage alone only reads lists
                with pytest.raises(psycopg.errors.InsufficientPrivilege):
                    site.execute(f"select cfsql.{call}")
        for write in (lambda: live.record(ANN, "mug"), lambda: live.set_available("mug", True)):
            with pytest.raises(cfsql.DataError, match="view of your own tables"):
                write()
        live.merge("visitor", ANN)
        admin.execute("select cfsql.merge_users(%s, 'another')", [ANN])
        erasure.erase(live.target, [ANN], thorough=True)
        assert admin.execute("select customer from orders").fetchall() == [(ANN,)]
        every = events.with_all_columns(live.target)
        assert live.target.rows(f"select item_id, placement from {every} as e") == [
            ("sencha", None)
        ]


def test_a_shops_view_is_read_by_time(postgres):
    TEA.publish(postgres)
    with psycopg.connect(postgres, autocommit=True) as admin, target_at(postgres) as target:
        admin.execute(SHOPS_VIEWS)
        order = "insert into orders values (%s, 'mug', now() - %s)"
        admin.execute(order, ["old", timedelta(30)])
        admin.execute(order, ["odd", timedelta(-90)])
        first = events.since(target, None)
        assert (first.is_view, first.is_whole, sum(map(len, first.pages()))) == (True, True, 3)
        admin.execute(order, ["late", timedelta(3)])
        [page] = events.since(target, first.cursor).pages()
        assert {row[0] for row in page} == {ANN, "odd", "late"}


def test_a_schema_of_someone_elses_is_left_alone(postgres):
    with psycopg.connect(postgres, autocommit=True) as admin:
        admin.execute("create schema cfsql; create table cfsql.items as select 1 as id")
        with pytest.raises(cfsql.DataError, match="items was not made"):
            TEA.publish(postgres)
        assert admin.execute("select * from cfsql.items").fetchall() == [(1,)]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://shop:s3cret@127.0.0.1:{port}/postgres",
        "postgresql://shop@127.0.0.1:{port}/postgres?password=s3cret&sslmode=disable",
        "postgresql://shop:s3cret%zz@127.0.0.1:{port}/postgres",
        "postgresql://shop:x@s3cret@127.0.0.1:{port}/postgres",
        "postgresql://shop:s3cret/x@127.0.0.1:{port}/postgres",
        "postgresql+psycopg://shop:s3cret@127.0.0.1:{port}/postgres",
    ],
)
def test_no_message_shows_a_password(postgres_cluster, url):
    with pytest.raises(cfsql.CfsqlError) as raised:
        TEA.publish(url.format(port=postgres_cluster.port))
    assert "s3cret" not in f"{raised.value} {raised.value.__cause__} {raised.value.__context__}"
