"""What a snapshot holds: one model's tables, in a DuckDB of their own."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

import duckdb

from cfsql.engine import scratch
from cfsql.engine.base import Backend, Row
from cfsql.engine.compose import Composer, Statement
from cfsql.engine.connection import close_connection, open_connection
from cfsql.engine.duckdb import DuckDBEngine
from cfsql.engine.plan import REQUEST, Relation, Value, given
from cfsql.engine.reporter import Reporter
from cfsql.errors import UsageError
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import Subject
from cfsql.ingest.sources import Source
from cfsql.parts.catalogue import Catalogue
from cfsql.parts.log import Log
from cfsql.workspace.base import Workspace

if TYPE_CHECKING:
    import pandas as pd

# Small row groups let a scan skip straight to the few sources that a request names.
_ROW_GROUP = 4096


class InMemory(Backend):
    """Both data and back end. It never grows: what a request would keep stays within its query."""

    def __init__(self, workspace: Workspace, tables: Iterable[Relation], labels: Relation) -> None:
        super().__init__(Reporter())
        self._idle: SimpleQueue[DuckDBEngine] = SimpleQueue()
        # Its memory is what the model needs, and each call runs on its caller's thread.
        connection = open_connection(workspace.local.resources, workspace.scratch)[0]
        self._engine = DuckDBEngine(connection, workspace.local.resources, self.reporter)
        connection.execute(
            "set temp_directory = ''; reset memory_limit; set external_threads = 1;"
            "set threads = 1; set global dynamic_or_filter_threshold = 500;"
            f"attach ':memory:' as held (row_group_size {_ROW_GROUP})"
        )
        # Requests differ in their parameters, and seldom in their text.
        self._parsed = lru_cache(64)(
            lambda text: duckdb.extract_statements(text, connection=connection.cursor())[0]
        )
        self._log, self._catalogue = workspace.log(), workspace.catalogue()
        self._labels = labels.kept()
        for relation in {one.recipe: one for one in (self._labels, *tables)}.values():
            table = self._copied(workspace, workspace.backend.table(relation), relation)
            self._tables[relation.recipe] = table
        self._people, titles = workspace.people(), workspace.titles()
        self._titles = given(self._copied(workspace, titles.query.text, titles), "titles")
        if self._catalogue and self._catalogue.table:
            table = self._copied(workspace, self._catalogue.table, self._catalogue.rows())
            self._catalogue = replace(self._catalogue, table=table)

    def _copied(self, workspace: Workspace, table: str, relation: Relation) -> str:
        name, file = f"{relation.name}_{relation.recipe}", workspace.scratch / "table.parquet"
        workspace.local.value(f"copy {table} to ? (compression uncompressed)", str(file))
        self._engine.value(f"create table held.{name} as from read_parquet(?)", str(file))
        scratch.remove(file)
        if relation.is_packed:  # a scan would copy thousands of lists for each one
            self._engine.value(f"create index {name}_at on held.{name} (via)")
        return f"held.{name}"

    def frame(self, relation: Relation) -> "pd.DataFrame":
        statement = self.computing(relation)
        with self._cursor() as cursor:
            cursor.bind(statement.parameters)
            frame: pd.DataFrame = cursor.connection.execute(self._parsed(statement.text)).df()
        return frame

    @contextmanager
    def _cursor(self) -> Iterator[DuckDBEngine]:
        try:
            cursor = self._idle.get_nowait()
        except Empty:
            cursor = self._engine.cursor()
        try:
            yield cursor
        finally:
            self._idle.put(cursor)

    def close(self) -> None:
        """Frees the memory. No call may be under way."""
        close_connection(self._engine.connection)

    # As a back end.

    def computing(self, relation: Relation, in_batches: bool = False) -> Statement:
        return Composer(lambda one: self._tables.get(one.recipe), self.value).statement(relation)

    def reading(self, relation: Relation) -> Statement:
        table = self._tables.get(relation.recipe)
        return Statement(f"from {table}") if table else self.computing(relation)

    def value(self, value: Value) -> Any:
        if REQUEST in value.relation.origins:  # remembering it would make the snapshot grow
            return self.rows(value.relation)[0][value.column]
        return super().value(value)

    def _fetch(self, statement: Statement) -> list[Row]:
        with self._cursor() as cursor:
            cursor.execute(statement.text, statement.parameters)
            return cursor.fetched()

    def _create(self, name: str, relation: Relation) -> str:
        raise NotImplementedError("A snapshot never grows.")

    def _drop(self, table: str) -> None:
        raise NotImplementedError("A snapshot never shrinks.")

    # As data.

    @property
    def backend(self) -> Backend:
        return self

    def log(self, may_be_empty: bool = False) -> Log:
        """Only its recipes are used: every table that is made from it is held."""
        return self._log

    def catalogue(self) -> Catalogue | None:
        return self._catalogue

    def people(self) -> Relation | None:
        """As with the log, only its recipe is used."""
        return self._people

    def titles(self) -> Relation:
        return self._titles

    def labels(self, items: Relation) -> Relation:
        return self._labels

    def read(
        self, source: Source, content: Subject, reading: Reading, needs: Collection[str] = ()
    ) -> Relation:
        raise UsageError("A snapshot reads no files or frames. Give it a list of ids, or of pairs.")
