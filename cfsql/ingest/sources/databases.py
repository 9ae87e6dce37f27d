"""Runs a query in PostgreSQL or SQLite, and saves its rows as CSV, a few at a time.

Both sources are opened for reading only. No message has a password.
"""

import csv
import glob
import re
import sqlite3
from contextlib import closing
from os import fspath
from pathlib import Path

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.errors import DataError
from cfsql.ingest.options import MAX_LINE_BYTES, Selection
from cfsql.ingest.quoting import quoted
from cfsql.ingest.sources import POSTGRES, Place, Table, label_of
from cfsql.serving import target_at

_POSTGRES_TYPES = "select oid, typname, typcategory::text from pg_type where oid = any(%s)"
# What PostgreSQL's own text would spell in a way of its own: t, 7.00, $7.00 and {a,b}.
_AS_TEXT = {"bool": "{}::text", "numeric": "trim_scale({})", "money": "{}::numeric"}
_ARRAY, _TEXTS = "A", ("S", "E")  # categories of pg_type

_Columns = tuple[list[str], set[int]]  # the names, and the positions that are declared as text


def spooled(engine: DuckDBEngine, place: Place, selection: Selection, path: Path) -> Table:
    """The rows that the selection asks for, which wait in the file `path`."""
    source = fspath(place)
    is_postgres, table = POSTGRES.match(source), selection.table or ""
    origin = ".".join(map(quoted, table.split(".") if is_postgres else [table]))
    if selection.query:  # as a subquery, nothing but a single query is valid
        origin = "(\n{}\n)".format(re.sub(r";[;\s]*(--[^\n']*\s*)?\Z", "", selection.query))
    names, texts = (_from_postgres if is_postgres else _from_sqlite)(source, origin, path)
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


def _from_sqlite(source: str, origin: str, path: Path) -> _Columns:
    label, address = label_of(source), f"{Path(source).absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True)) as connection:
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


def _from_postgres(source: str, origin: str, path: Path) -> _Columns:
    url = POSTGRES.sub("postgresql://", source)
    target_at(url).close()  # asks for the extra, and refuses a URL that libpq's errors would quote
    import psycopg

    try:
        with closing(psycopg.connect(url, client_encoding="utf8")) as connection:
            connection.read_only = True
            connection.execute("set local datestyle = 'ISO'")
            # A prepared statement cannot be several, of which one might end the transaction.
            empty = connection.execute(f"select * from {origin} as q limit 0", prepare=True)
            columns = empty.description or []
            known = connection.execute(_POSTGRES_TYPES, [[one.type_code for one in columns]])
            types = {oid: (name, category) for oid, name, category in known}
            kinds = {at: types[column.type_code] for at, column in enumerate(columns, 1)}
            cells = ", ".join(
                ("to_json({})" if kind == _ARRAY else _AS_TEXT.get(name, "{}")).format(f"c{at}")
                for at, (name, kind) in kinds.items()
            )
            rows = f"select {cells} from {origin} as q ({', '.join(f'c{at}' for at in kinds)})"
            copying = connection.cursor().copy(f"copy ({rows}) to stdout (format csv)")
            with path.open("wb") as file, copying as copy:
                file.writelines(copy)
    except psycopg.Error as error:
        reason = " ".join((error.diag.message_primary or str(error)).split())
        hint = " Put the password in PGPASSWORD or ~/.pgpass." if "password" in reason else ""
        raise DataError(
            f"Cannot read {label_of(url)}, so nothing was loaded: {reason.rstrip('.')}.{hint}"
        ) from None
    texts = {at for at, (_, category) in kinds.items() if category in _TEXTS}
    return [column.name for column in columns], texts
