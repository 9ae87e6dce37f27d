"""Runs a query in PostgreSQL or SQLite, and saves its rows as CSV, a few at a time.

Both sources are opened for reading only. No message has a password.
"""

import csv
import glob
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from os import fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.errors import CfsqlError, DataError, UsageError
from cfsql.ingest.options import MAX_LINE_BYTES, Selection
from cfsql.ingest.quoting import quoted
from cfsql.ingest.sources import POSTGRES, Place, Table, label_of

if TYPE_CHECKING:
    import psycopg

_MOST_NAMED = 30
_POSTGRES_TABLES = """
select concat(nullif(table_schema, current_schema()) || '.', table_name)
from information_schema.tables
where table_schema not in ('pg_catalog', 'information_schema') order by 1
"""
_POSTGRES_TYPES = "select oid, typname, typcategory::text from pg_type where oid = any(%s)"
# What PostgreSQL's own text would spell in a way of its own: t, 7.00, $7.00 and {a,b}.
_AS_TEXT = {"bool": "{}::text", "numeric": "trim_scale({})", "money": "{}::numeric"}
_ARRAY, _TEXTS = "A", ("S", "E")  # categories of pg_type

_Columns = tuple[list[str], set[int]]  # the names, and the positions that are declared as text


def spooled(engine: DuckDBEngine, source: Place, selection: Selection, path: Path) -> Table:
    """The rows that the selection asks for, which wait in the file `path`."""
    fetch = _from_postgres if POSTGRES.match(fspath(source)) else _from_sqlite
    names, texts = fetch(fspath(source), selection.query, selection.table, path)
    places = range(1, len(names) + 1)
    engine.run(
        "ingest/sources/spooled",
        path=glob.escape(str(path)),
        columns={f"c{at}": "varchar" for at in places},
        max_line=MAX_LINE_BYTES,
    )
    columns = ", ".join(f"c{at} as {quoted(name)}" for at, name in enumerate(names, 1))
    relation = engine.connection.sql(f"select {columns} from spooled_rows")
    return Table(label_of(source), relation, untyped=frozenset(places) - texts)


def _enclosed(query: str) -> str:
    """As a subquery, nothing but a single query is valid."""
    return "(\n{}\n)".format(re.sub(r";[;\s]*(--[^\n']*\s*)?\Z", "", query))


def _which_rows(label: str, tables: list[str]) -> UsageError:
    listed = f"Its tables are {', '.join(tables[:_MOST_NAMED])}." if tables else "It has no tables."
    return UsageError(
        f"{label} is a database. Say which rows to read, with --table NAME or --query SQL. {listed}"
    )


def _from_sqlite(source: str, query: str | None, table: str | None, path: Path) -> _Columns:
    label, address = label_of(source), f"{Path(source).absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True)) as connection:
            if not (query or table):
                listing = "select name from sqlite_master where type in ('table', 'view')"
                raise _which_rows(label, [name for (name,) in connection.execute(listing)])
            origin = _enclosed(query) if query else quoted(str(table))
            rows = connection.execute(f"select * from {origin}")
            with path.open("w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
                writer.writerows(map(_readable, row) for row in rows)
            return [column[0] for column in rows.description], set()
    except sqlite3.Error as error:
        raise DataError(f"Cannot read {label}, so nothing was loaded: {error}.") from error


def _readable(cell: object) -> object:
    """A blob is text if it can be printed, and else hexadecimal, as the 16 bytes of a UUID are."""
    if not isinstance(cell, bytes):
        return cell
    text = cell.decode(errors="surrogateescape")
    return text if text.isprintable() else cell.hex()


def _from_postgres(url: str, query: str | None, table: str | None, path: Path) -> _Columns:
    with _connected(url) as connection, path.open("wb") as file:
        if not (query or table):
            tables = [name for (name,) in connection.execute(_POSTGRES_TABLES)]
            raise _which_rows(label_of(url), tables)
        origin = _enclosed(query) if query else ".".join(map(quoted, str(table).split(".")))
        connection.execute("set local datestyle = 'ISO'")
        # A prepared statement cannot be several, of which one might end the transaction.
        empty = connection.execute(f"select * from {origin} as q limit 0", prepare=True)
        columns = empty.description or []
        known = connection.execute(_POSTGRES_TYPES, [[one.type_code for one in columns]])
        types = {oid: (name, category) for oid, name, category in known}
        kinds = {at: types[column.type_code] for at, column in enumerate(columns, 1)}
        cells = [
            ("to_json({})" if category == _ARRAY else _AS_TEXT.get(name, "{}")).format(f"c{at}")
            for at, (name, category) in kinds.items()
        ]
        places = ", ".join(f"c{at}" for at in kinds)
        rows = f"select {', '.join(cells)} from {origin} as q ({places})"
        with connection.cursor().copy(f"copy ({rows}) to stdout (format csv)") as copy:
            file.writelines(copy)
    texts = {at for at, (_, category) in kinds.items() if category in _TEXTS}
    return [column.name for column in columns], texts


@contextmanager
def _connected(url: str) -> "Iterator[psycopg.Connection[Any]]":
    """Within one read-only transaction. The driver's errors are put into our words."""
    if not find_spec("psycopg"):
        raise CfsqlError(
            'PostgreSQL needs the extra cfsql[postgres]. In the checkout: pip install ".[postgres]"'
        )
    import psycopg

    url = POSTGRES.sub("postgresql://", url)
    try:
        psycopg.conninfo.conninfo_to_dict(url)
        # Otherwise a part of the password is taken for the host, and appears in an error.
        is_valid = "@" not in re.sub(r"^\w+://([^@/]*@)?", "", url)
    except psycopg.Error:
        is_valid = False
    if not is_valid:
        raise UsageError(
            "The URL is not of the form postgresql://USER@HOST:PORT/DATABASE. Write any other @ "
            "as %40, and put the password in PGPASSWORD or ~/.pgpass."
        )
    try:
        with closing(psycopg.connect(url, client_encoding="utf8")) as connection:
            connection.read_only = True
            yield connection
    except psycopg.Error as error:
        reason = " ".join((error.diag.message_primary or str(error)).split())
        hint = " Put the password in PGPASSWORD or ~/.pgpass." if "password" in reason else ""
        raise DataError(
            f"Cannot read {label_of(url)}, so nothing was loaded: {reason.rstrip('.')}.{hint}"
        ) from None
