"""For .ci/oldest: `make FILE` uses every feature that stores something, and notes what each table,
view and macro answers. `check FILE`, run with an old DuckDB, must get the same answers."""

import json
import sys
from pathlib import Path

import duckdb

SHOP = Path(__file__).parent.parent / "data/shop"
MACROS = ("recommend('C01')", "recommend_for(['101', '201'], n := 3)", "similar_items('101')")
NEW_TYPES = """
select SKU as id, '10:00'::time_ns as opens, price::variant as anything, [brand] as tags,
    '2024-07-01 10:00:00+02'::timestamptz_ns as since
from products
"""


def make(path):
    import cfsql

    with cfsql.connect(path) as db:
        db.load(SHOP / "orders.csv", query="from orders limit 700", catalogue=SHOP / "products.csv")
        db.load(SHOP / "orders.csv", append=True, replace="basket,item")
        db.load(catalogue=SHOP / "products.csv", query=NEW_TYPES, append=True)
        db.load(people=SHOP / "orders.csv")
        db.fit("blend")
        db.fit("itemcf", k=20, recency=0.5)
        db.recommend("itemcf", all=True, save=True)
        db.evaluate(fraction=0.2, save=True)
    Path(f"{path}.json").write_text(json.dumps(answers(path)))


def answers(path):
    with duckdb.connect(path, read_only=True) as shell:
        shell.execute("set timezone = 'UTC'")
        listing = "select concat(table_schema, '.', table_name) from information_schema.tables"
        names = [name for (name,) in shell.execute(listing).fetchall()]
        return {name: rows(shell, name) for name in (*names, *MACROS)}


def rows(shell, name):
    # DuckDB 1.0 cannot read a column of lists that has no element at all. A fit without weights
    # has one, which its macros never read.
    is_packed = name.startswith("cfsql_fit.") and "weights" in shell.sql(f"from {name}").columns
    columns = "* exclude (weights)" if is_packed else "*"
    return sorted(
        shell.execute(f"select t::varchar from (select {columns} from {name}) as t").fetchall()
    )


def check(path):
    def plain(rows):
        """Releases differ in when they quote a text."""
        return sorted(row[0].replace("'", "").replace("\\", "") for row in rows)

    expected, found = json.loads(Path(f"{path}.json").read_text()), answers(path)
    assert found.keys() == expected.keys() > {"main.events", "main.catalogue", "main.people"}
    for name, rows in expected.items():
        assert plain(found[name]) == plain(rows), name
    assert all(expected[macro] for macro in MACROS)
    print(f"DuckDB {duckdb.__version__} reads {len(found)} tables, views and macros alike.")


if __name__ == "__main__":
    {"make": make, "check": check}[sys.argv[1]](sys.argv[2])
