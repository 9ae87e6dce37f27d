"""--query and --table: the rows that SQL picks from files or from a database, as one source."""

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import starmap
from pathlib import Path
from typing import cast

import duckdb

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.errors import DataError, UsageError
from cfsql.ingest.cells.types import Column, cells_of, names_of, typed_columns
from cfsql.ingest.columns.assignment import Roles
from cfsql.ingest.options import Reading, Selection
from cfsql.ingest.quoting import literal, plain_name, quoted
from cfsql.ingest.reader import Reader
from cfsql.ingest.roles import ANY_TABLE, IDS, Subject, candidates
from cfsql.ingest.sources import (
    WHICH_ROWS,
    NothingToRead,
    Place,
    Source,
    Table,
    is_database,
    label_of,
    stem_of,
)

_SCHEMA = "cf.files"
_ID_ENDING = re.compile(r"(?i:(^|[\W_])(id|key|code|no|nr|sku))$|[a-z](Id|ID|Key|Code|No)$")
_ALIAS = re.compile(r'(?i)(\w+|"[^"]+")\s+as\s+(\w+|"[^"]+")')
# The first can drop a limit above a left join. With the second, a try_cast may throw.
_OPTIMIZERS_OFF = "statistics_propagation,type_pushdown"


@contextmanager
def selected(
    reader: Reader,
    sources: Sequence[Source],
    selection: Selection,
    subject: Subject,
    reading: Reading,
    names: Sequence[str],
) -> Iterator[Sequence[Source]]:
    """Yields what to read in the place of these sources, which may be they themselves."""
    if databases := [source for source in sources if is_database(source)]:
        if len(sources) > 1 or selection == Selection():
            raise UsageError(f"{label_of(databases[0])} is a database. {WHICH_ROWS}")
        from cfsql.ingest.sources.databases import spooled

        with tempfile.TemporaryDirectory(dir=reader.scratch) as folder:
            yield [spooled(reader.engine, cast(Place, sources[0]), selection, Path(folder, "rows"))]
    elif selection.table is not None:
        raise UsageError(
            f"--table is for PostgreSQL and SQLite, and {label_of(sources[0])} is neither. "
            "Check the path; for a workbook, use --sheet."
        )
    elif selection.query is not None:
        tables = names or list(map(stem_of, sources))
        if len(set(map(str.lower, tables))) < len(tables):
            raise UsageError("Two sources have the same name. Rename one, or load their folder.")
        query = _FileQuery(reader, selection.query, reading, types_all=subject.keeps_record)
        try:
            yield [query.result(dict(zip(tables, sources, strict=True)))]
        finally:
            reader.engine.connection.execute(f"drop schema if exists {_SCHEMA} cascade")
    else:
        yield sources


@dataclass(frozen=True)
class _FileQuery:
    reader: Reader
    query: str
    reading: Reading
    types_all: bool  # if not, only the columns that the query mentions get a type

    def result(self, sources: Mapping[str, Source]) -> Table:
        engine = self.reader.engine
        self._check()
        engine.connection.execute(f"create schema {_SCHEMA}")
        blank = [name for name, source in sources.items() if not self._create(name, source)]
        if blank:
            kind = NothingToRead if len(blank) == len(sources) else DataError
            raise kind(f"{label_of(sources[blank[0]])} is empty, without even a header.")
        for name in (name for name in sources if plain_name(name) not in sources):
            alias, table = (f"{_SCHEMA}.{quoted(one)}" for one in (plain_name(name), name))
            engine.connection.execute(f"create view if not exists {alias} as from {table}")
        # A cursor has none of the reader's temporary views, which would hide tables of their names.
        with (
            closing(engine.connection.cursor()) as cursor,
            engine.configured(disabled_optimizers=_OPTIMIZERS_OFF),
        ):
            cursor.execute(f"use {_SCHEMA}; set timezone = 'UTC'")
            try:
                cursor.execute(f"create table cfsql_result as {self.query}")
            except (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError) as error:
                raise self._failure(error, sources) from error
        for name in sources:  # their memory is needed for the result's rows
            engine.connection.execute(f"drop table {_SCHEMA}.{quoted(name)}")
        return Table("The query's result", engine.connection.table(f"{_SCHEMA}.cfsql_result"))

    def _check(self) -> None:
        try:
            statements = self.reader.engine.connection.extract_statements(self.query)
        except duckdb.ParserException as error:
            raise UsageError(f"--query is not valid SQL. {_reason(error)}") from error
        if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
            raise UsageError("--query takes one select statement.")

    def _failure(self, error: duckdb.Error, sources: Mapping[str, Source]) -> DataError:
        connection = self.reader.engine.connection
        tables = {plain_name(one): connection.table(f"{_SCHEMA}.{quoted(one)}") for one in sources}
        described = [f"{name} ({', '.join(table.columns[:30])})" for name, table in tables.items()]
        # Empty columns have no types, which some functions need.
        if '"NULL"' in str(error) and not any(map(len, tables.values())):
            return NothingToRead(f"{'; '.join(described)}: there are no rows. Check the export.")
        hint = " Ids are text, as is a column with any value that is no number: use try_cast."
        return DataError(
            f"--query failed, so nothing was loaded. {_reason(error)} Its tables are "
            f"{'; '.join(described)}.{hint if 'VARCHAR' in str(error) else ''}"
        )

    def _create(self, name: str, source: Source) -> bool:
        """Makes the table, unless the source has no columns. A folder's files may differ."""
        reading = replace(self.reading, columns={}, layout="table")  # which describe the result
        tally, table = self.reader.read([source], ANY_TABLE, reading), f"{_SCHEMA}.{quoted(name)}"
        if rows := " union all by name ".join(starmap(self._typed, tally.batches.items())):
            self.reader.engine.connection.execute(f"create table {table} as {rows}")
        self.reader.finish(tally)
        return bool(rows)

    def _typed(self, parsed: str, roles: Roles) -> str:
        """A query of the table's good rows, under its own column names."""
        engine, table, cells = self.reader.engine, roles.table, parsed.replace("cf.", "cells_")
        names = names_of(table, {})
        good = f"select {cells_of(table, names)} from {parsed} where fault is null"
        engine.connection.execute(f"create temp view {cells} as {good}")
        ids = {at for at, name in names.items() if self._is_id(name)}
        used = {at for at, name in names.items() if self.types_all or self._is_mentioned(name)}
        plain = (ids | (names.keys() - used)) - set(table.first.typed)
        values = [
            f"{self._value(cells, one, one.place in ids)} as {quoted(one.name)}"
            for one in typed_columns(engine, cells, roles, names, plain)
        ]
        return f"select {', '.join(values)} from {cells}"

    def _is_mentioned(self, name: str) -> bool:
        return quoted(name)[1:-1].lower() in self.query.lower()

    def _is_id(self, name: str) -> bool:
        """Tells a column of ids by its name, by its name after `as`, or by --columns."""
        renamed = ([one.strip('"') for one in pair] for pair in _ALIAS.findall(self.query))
        aliases = [new for old, new in renamed if old.lower() == name.lower()]
        given = {self.reading.columns.get(role, "").lower() for role in IDS}
        return any(
            one.lower() in given
            or _ID_ENDING.search(one)
            or any(candidates(role, [one]) for role in IDS)
            for one in (name, *aliases)
        )

    def _value(self, cells: str, column: Column, is_id: bool) -> str:
        engine, source = self.reader.engine, column.source
        is_used = column.is_text and self._is_mentioned(column.name)
        if is_used and (structure := _structure(engine, cells, source)):
            return f"from_json({source}, {literal(structure)})"
        if column.type is None:
            return "null"  # which has no type, and so compares with any
        if not is_id or (not column.is_text and re.search(r"\[|STRUCT|MAP", str(column.type))):
            return column.value()
        as_id = source if column.is_text else f"as_text({source})"
        # A spreadsheet's 17850.0 must join another file's 17850.
        is_float = engine.value(f"select bool_and({as_id} like '_%.0') from {cells}")
        return f"{as_id}[:-3]" if is_float else as_id


def _structure(engine: DuckDBEngine, cells: str, column: str) -> str | None:
    """For from_json, the shape of a column whose cells are all JSON objects or arrays."""
    first = engine.value(f"select {column} from {cells} where {column} is not null limit 1")
    if not (first or "").startswith(("{", "[")):
        return None
    structure = engine.value(
        f"select case when bool_and(json_valid({column})) "
        f"then json_group_structure(try_cast({column} as json)) end from {cells}"
    )
    # Mixed values, such as the ids 7 and "7a", are text.
    return structure and re.sub(r'"(JSON|NULL)"(?!:)', '"VARCHAR"', structure)


def _reason(error: duckdb.Error) -> str:
    return " ".join(str(error).split("\n\n")[0].split()).rstrip(".!") + "."
