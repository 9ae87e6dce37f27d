"""Deleting people's rows, and writing the file anew so that none of their bytes remain."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

import duckdb

from cfsql.engine import scratch
from cfsql.engine.base import Row
from cfsql.engine.duckdb import DuckDBEngine
from cfsql.errors import DatabaseError
from cfsql.store.tables import Store

_ALWAYS_OURS = ("ratings", "items", "cfsql_meta", "cfsql_details")
# Each table that names users, and the columns in which it does.
_NAMING = {
    "ratings": ("user_id",),
    "cfsql_details": ("user_id",),
    "people": ("user_id",),
    "recommendations": ("user_id",),
    "user_neighbours": ("user_id", "neighbour_id"),
}
_VERSION = r"""
select regexp_extract(tags['storage_version'], 'v[\d.]+') from duckdb_databases()
where database_name = 'store'
"""
_TABLES = """
select if(schema_name = 'main', table_name, concat(schema_name, '.', table_name)) as name
from duckdb_tables()
where database_name = 'store' and schema_name <> 'cfsql_fit'
order by name
"""


def _is_ours(store: Store, table: str) -> bool:
    return table in _ALWAYS_OURS or store.get(table) is not None


def own_tables(store: Store) -> list[str]:
    """Those that cfsql did not make."""
    return [row["name"] for row in store.engine.fetch(_TABLES) if not _is_ours(store, row["name"])]


def is_in_settings(store: Store, ids: Sequence[str]) -> bool:
    """Whether a stored --learn-from has one of these ids as a constant."""
    texts = [json.dumps(store.get("fitted"))]
    for table in ("recommendations", "evaluations"):
        if _is_ours(store, table) and "settings" in store.columns(table):
            texts += store.engine.value(f"select list(distinct settings) from store.{table}") or ()
    return any(f"'{json.dumps(id)[1:-1]}'" in (text or "") for id in ids for text in texts)


def delete_users(store: Store, ids: Sequence[str]) -> Row:
    """Inside a write. Returns how many of them were found, and how many events they had."""
    value, found = store.engine.value, set[str]()
    chosen = "(select unnest(cast(? as varchar[])))"
    events = value(f"select count(*) from {store.events()} where user_id in {chosen}", ids)
    for table, columns in _NAMING.items():
        for column in columns if _is_ours(store, table) else ():
            if column in store.columns(table):
                rows = f"from store.{table} where {column} in {chosen}"
                found.update(value(f"select list(distinct {column}) {rows}", ids) or ())
                value(f"delete {rows}", ids)
    return {"users": len(found), "events": events}


def copy_database(engine: DuckDBEngine, path: Path) -> None:
    """All that the attached store has, and nothing that it has deleted, into a new file."""
    execute = engine.connection.execute
    execute(
        "attach ? as fresh (type duckdb, storage_version ?)", [str(path), engine.value(_VERSION)]
    )
    try:
        execute("copy from database store to fresh; checkpoint fresh")
    except duckdb.ConstraintException as error:
        raise DatabaseError(
            "No one was erased: DuckDB cannot copy a table whose foreign key refers to its own "
            "rows. Make that table again without the key, as in `create table plain as from "
            f"linked; drop table linked`. {str(error).splitlines()[0]}"
        ) from error
    finally:
        execute("detach fresh")


def replace_file(store: Store, source: Store, stamp: object) -> None:
    """Puts a copy of `source` in the place of the store's file, if no one has written since."""
    assert store.path is not None
    target = store.path.resolve()
    partial = target.with_name(f".cfsql-{os.urandom(8).hex()}.partial")
    scratch.LEFTOVERS.add(partial)
    try:
        copy_database(source.engine, partial)
        partial.chmod(target.stat().st_mode)
        with store.file.writing():
            if store.file.stamp() != stamp:
                raise DatabaseError(
                    "The database changed while forget was running, so no one was erased. "
                    "Run it again."
                )
            # A log that outlived the old file would be replayed into the new one.
            store.engine.connection.execute("use memory.main; checkpoint store")
            partial.replace(target)
    finally:
        scratch.remove(partial)
