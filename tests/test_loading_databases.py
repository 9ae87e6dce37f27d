"""PostgreSQL and SQLite are read, never written, and no password gets out."""

import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import psycopg
import pytest
from postgres_support import PASSWORD, free_port
from reference_live import TEA
from support import EXAMPLE, cli, records, stored

import cfsql
from cfsql import CfsqlError, DataError, UsageError

pytestmark = pytest.mark.slow
LINES = """
create table "Order Lines" (customer text, sku text, qty integer, invoice bigint, ordered_at {});
insert into "Order Lines" values
    ('007', 'a,"b"', 2, 1, '2024-07-01 10:00:00+02:00'),
    (null, '1.10', 1, 2, '2024-07-02 10:00:00+00:00');
"""
EVENTS = [
    ("007", 'a,"b"', None, datetime(2024, 7, 1, 8), "1", None, 2),
    (None, "1.10", None, datetime(2024, 7, 2, 10), "2", None, 1),
]


def rows(db, query):
    return [tuple(row.values()) for row in records(db.sql(f"{query} order by all"))]


def run(source, script):
    if source.startswith("postgresql"):
        with psycopg.connect(source) as connection:
            connection.execute(script)
    else:
        with closing(sqlite3.connect(source)) as connection:
            connection.executescript(script)


@pytest.fixture(params=["sqlite", "postgres"])
def source(request):
    is_sqlite = request.param == "sqlite"
    place = "shop #1.sqlite" if is_sqlite else request.getfixturevalue("postgres")
    run(place, LINES.format("text" if is_sqlite else "timestamptz"))
    return place


def test_a_first_load_and_an_overlapping_one(db, source):
    db.load(source, query="""select * from "Order Lines" where sku like 'a%'; -- the first day""")
    assert rows(db, "from events") == EVENTS[:1]
    db.load(source, table="Order Lines", append=True)
    db.load(source, query='select * from "Order Lines" where qty > 9', append=True)
    assert rows(db, "from events") == EVENTS


@pytest.mark.parametrize(
    "query",
    [
        'delete from "Order Lines" returning *',
        'with gone as (delete from "Order Lines" returning *) select * from gone',
        'select 1) as a; commit; delete from "Order Lines"; commit; select * from (select 1',
        "select * from nowhere",
    ],
)
def test_the_source_is_only_read(example, source, query):
    with pytest.raises(DataError, match="nothing was loaded"):
        example.load(source, query=query)
    assert stored(example) == EXAMPLE
    assert example.load(source, table="Order Lines").rows[0] == 2


def test_a_database_needs_a_table_or_a_query(db, source):
    with pytest.raises(UsageError, match="--table NAME or --query"):
        db.load(source)
    with pytest.raises(UsageError, match="command of its own"):
        db.load(source, table="Order Lines", catalogue=source)


def test_the_events_of_a_published_model_come_home_once(example, source):
    TEA.publish(target := source if source.startswith("postgresql") else "target.sqlite")
    assert example.load(target, append=True).rows[0] == 0
    moment = datetime(2024, 11, 15, 9, 30, 0, 123456)
    with cfsql.live(target) as live:
        live.record("guest", "9.78019E+12", event="view", time=moment)
    with pytest.raises(UsageError, match="--append"):
        example.load(target)
    for _ in range(2):
        example.load(target, append=True)
    new = rows(example, "from events where rated_at is not null")
    assert new == [("guest", "9.78019E+12", None, moment, None, "view", None)]
    assert len(stored(example)) == len(EXAMPLE) + 1


def test_a_function_cannot_write_either(db, postgres):
    run(postgres, "create sequence counter")
    with pytest.raises(DataError, match="read-only transaction"):
        db.load(postgres, query="select nextval('counter') as user, 1 as item")


def test_a_catalogue_keeps_the_meaning_of_postgresqls_types(db, postgres):
    run(postgres, f"alter database {postgres.rpartition('/')[2]} set datestyle = 'SQL, DMY'")
    query = """
        select 7.00 as sku, E'Mug\\n"é"' as title, '12345' as zip, 2.5::money as price,
            true as organic, array['a', 'b c'] as tags, date '2024-02-01' as since
    """
    db.load(catalogue=postgres, query=query)
    [row] = rows(db, "select * replace (array_to_string(tags, '/') as tags) from catalogue")
    assert row == ("7", 'Mug\n"é"', "12345", 2.5, True, "a/b c", datetime(2024, 2, 1))


def test_a_connection_that_is_refused_or_dropped_changes_nothing(example, postgres):
    with pytest.raises(DataError, match="nothing was loaded"):
        example.load(f"postgresql://127.0.0.1:{free_port()}/shop", table="lines")
    ends_itself = """
        select n as user, case when n = 50000 then pg_terminate_backend(pg_backend_pid())::int
            else n end as item
        from generate_series(1, 100000) as n
    """
    with pytest.raises(DataError, match="nothing was loaded"):
        example.load(postgres, query=ends_itself)
    assert stored(example) == EXAMPLE


QUERY = "select 'ann' as user, 'mug' as item"


def test_a_password_comes_from_the_usual_places(db, postgres_cluster, monkeypatch):
    url = postgres_cluster.url(user="shop")
    monkeypatch.setenv("PGPASSFILE", str(Path("pgpass").absolute()))
    with pytest.raises(DataError, match="PGPASSWORD"):
        db.load(url, query=QUERY)
    Path("pgpass").write_text(f"*:*:*:shop:{PASSWORD}\n")
    Path("pgpass").chmod(0o600)
    assert db.load(url, query=QUERY).ratings[0] == 1
    Path("pgpass").unlink()
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    assert db.load(url, query=QUERY).ratings[0] == 1


def test_a_password_in_the_url_is_neither_shown_nor_stored(postgres_cluster):
    url = postgres_cluster.url(user=f"shop:{PASSWORD}")
    done = cli("load", url, "--query", QUERY, "--show-sql")
    assert "holds 1 rating" in done.stdout
    assert PASSWORD not in done.stdout + done.stderr
    assert PASSWORD not in cli("sql", "from cfsql_meta", "--format", "csv").stdout


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://shop:s3cret@{}/postgres",
        "postgres://shop@{}/postgres?password=s3cret",
        "postgresql://shop:a@s3cret@{}/postgres",
        "postgresql://shop:s3cret/a@{}/postgres",
        "postgresql://shop:s3cret?a@{}/postgres",
        "postgresql://shop:s3cret%zz@{}/postgres",
        "mysql://shop:s3cret@{}/shop",
    ],
)
def test_no_error_has_the_password(db, postgres_cluster, url):
    with pytest.raises(CfsqlError) as refusal:
        db.load(url.format(f"127.0.0.1:{postgres_cluster.port}"), query=QUERY)
    assert "s3cret" not in str(refusal.value)
    assert refusal.value.__cause__ is None


def test_a_report_does_not_show_the_password(postgres_cluster):
    url = postgres_cluster.url(user=f"shop:{PASSWORD}")
    query = "select n / 8 as user, n % 11 as item from generate_series(1, 80) as n"
    cli("eval", "popular", "--data", url, "--query", query, "--report", "report.html")
    page = Path("report.html").read_text()
    assert "postgresql://shop@" in page
    assert PASSWORD not in page
