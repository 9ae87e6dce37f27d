"""Every view and macro in the file obeys limit, offset, order by and filters, in any client."""

import shutil

import duckdb
import pytest
from support import EXAMPLE, ROOT, frame

import cfsql

CALLS = {
    "recommend": "recommend('1')",
    "recommend_for": "recommend_for(['10'])",
    "similar_items": "similar_items('10')",
}
# Each leaves DuckDB other statistics of cfsql_details, from which it may conclude too much.
LOGS = {
    "no details": frame(EXAMPLE),
    "only repeats": frame([*EXAMPLE, EXAMPLE[0]]),
    "one basket": frame(EXAMPLE).assign(basket=["b1"] + [None] * (len(EXAMPLE) - 1)),
    "one guest": frame([*EXAMPLE, (None, "10")]).assign(basket=[None] * len(EXAMPLE) + ["b1"]),
}


def stored_queries(shell):
    views = shell.sql("select view_name from duckdb_views() where not internal").fetchall()
    macros = shell.sql("select function_name from duckdb_functions() where not internal")
    return [name for (name,) in views] + [CALLS[name] for (name,) in macros.fetchall()]


def check_obeys(shell, query):
    def rows(rest):
        return shell.execute(f"from {query} {rest}").fetchall()

    everything, names = rows("order by all"), [one[0] for one in shell.description]
    assert len(everything) > 2
    assert rows("order by all limit 2 offset 1") == everything[1:3]
    assert len(rows("offset 1")) == len(everything) - 1
    filters = {"true": everything}
    for at in (at for at, name in enumerate(names) if name.endswith("_id")):
        filters[f"{names[at]} is null"] = [row for row in everything if row[at] is None]
        filters[f"{names[at]} > '2'"] = [row for row in everything if (row[at] or "") > "2"]
    for condition, kept in filters.items():
        assert rows(f"where {condition} order by all") == kept
        assert len(rows(f"where {condition} limit 1")) == min(len(kept), 1), (query, condition)


@pytest.mark.sweep
@pytest.mark.parametrize("log", LOGS)
def test_views_and_macros_in_a_plain_client(log):
    with cfsql.connect("shop.duckdb") as db:
        db.load(LOGS[log])
        if log == "no details":
            db.fit("itemcf")
    with duckdb.connect("shop.duckdb", read_only=True) as shell:
        queries = stored_queries(shell)
        assert len(queries) >= 2 + 3 * (log == "no details")
        for query in queries:
            check_obeys(shell, query)


def test_the_view_of_format_2_answers_right_and_is_mended_by_the_next_write():
    shutil.copy(ROOT / "tests/fixtures/format_2.duckdb", "old.duckdb")
    with duckdb.connect("old.duckdb") as shell:
        shell.execute("create or replace table cfsql_details as from cfsql_details limit 0")
    with cfsql.connect("old.duckdb") as db:
        assert len(db.sql("from events limit 2")) == 2
        db.sql("delete from my_notes", write=True)
    with duckdb.connect("old.duckdb") as shell:
        check_obeys(shell, "events")
