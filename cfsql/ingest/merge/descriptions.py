"""The catalogue and the people: a row for each item or user, with a file's own columns."""

import re

import duckdb

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.errors import DataError
from cfsql.ingest.cells.types import Column
from cfsql.ingest.inputs import ReadRows
from cfsql.ingest.quoting import literal, quoted
from cfsql.store.tables import Store

_TABLES = {"item": "catalogue", "user": "people"}
_NUMBER = r"(BOOLEAN|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\))"
_KINDRED = (_NUMBER, _NUMBER + r"\[\]", r"DATE|TIMESTAMP[\w ]*")  # types with a common wider one


def write(store: Store, rows: ReadRows, append: bool) -> None:
    role, name, execute = rows.role, _TABLES[rows.role], store.engine.connection.execute
    store.check_ours(name)
    table = f"store.{name}"
    if append and (store.catalogue() if role == "item" else store.people()):
        _update(store.engine, rows)
    else:
        execute(f"create or replace table {table} as {_query(rows, {})}")
        execute(f"comment on table {table} is 'What is known of each {role}, a row each'")
        execute(f"comment on column {table}.{role}_id is 'The {role}, as in ratings'")
    origin = literal(f"From the file of --{name}")
    for column in rows.columns:
        execute(f"comment on column {table}.{quoted(column.name)} is {origin}")
    store.claim(name)


def _query(rows: ReadRows, types: dict[str, str]) -> str:
    """The rows to store, with each column as its type in `types`, or else as its own."""
    values = [f"{one.value(types.get(one.name))} as {quoted(one.name)}" for one in rows.columns]
    kept = "anti join temp.erased on id = erased.user_id" if rows.role == "user" else ""
    return f"select {', '.join([f'id as {rows.role}_id', *values])} from {rows.table} {kept}"


def _update(engine: DuckDBEngine, rows: ReadRows) -> None:
    """Changes the file's columns of the file's rows, and leaves all else."""
    table, key = f"store.{_TABLES[rows.role]}", f"{rows.role}_id"
    changes = ", ".join(f"{quoted(one.name)} = new.{quoted(one.name)}" for one in rows.columns)
    try:
        types = {one.name: _make_room(engine, table, one, str(rows.table)) for one in rows.columns}
        engine.connection.execute(
            f"merge into {table} as old using ({_query(rows, types)}) as new "
            f"on old.{key} = new.{key} "
            f"{changes and f'when matched then update set {changes}'} "
            "when not matched then insert by name"
        )
    except (duckdb.ConversionException, duckdb.InvalidInputException) as error:
        raise DataError(
            f"{rows.tally.label} does not fit the types of the stored columns. Mend the value, "
            f"or load the whole file without --append. {str(error).splitlines()[0]}"
        ) from error


def _make_room(engine: DuckDBEngine, table: str, column: Column, cells: str) -> str:
    """Adds or widens the stored column. Returns the type that it has afterwards."""
    name, stored = quoted(column.name), engine.connection.table(table)
    types = dict(zip(map(str.lower, stored.columns), map(str, stored.types), strict=True))
    old, new = types.get(column.name.lower()), column.type or "VARCHAR"
    if old is None:
        engine.connection.execute(f"alter table {table} add column {name} {new}")
        return new
    if column.type is None or old == new:
        return old
    is_empty = not engine.value(f"select count({name}) from {table}")
    kind = new if is_empty else _wider(engine, column, cells, old)
    if kind != old:
        engine.connection.execute(f"alter table {table} alter {name} type {kind}")
    return kind


def _wider(engine: DuckDBEngine, column: Column, cells: str, old: str) -> str:
    """The stored type if it keeps every new value as it is, and else one that holds both."""
    new = str(column.type)
    if not any(re.fullmatch(kin, old) and re.fullmatch(kin, new) for kin in _KINDRED):
        return old  # such as text for numbers, which `_update` casts or refuses
    common: str = engine.value(f"select typeof(coalesce(null::{old}, null::{new}))")
    # DuckDB's choice for a float and a long number is the float, which would round it.
    common = common.replace("FLOAT", "DOUBLE")
    value = column.value()
    changed = f"cast(try_cast({value} as {old}) as {common}) is distinct from {value}"
    return common if engine.value(f"select bool_or({changed}) from {cells}") else old
