"""A connection to DuckDB, on which files of sql/ run with their parameters."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from cfsql.engine import sqlfiles
from cfsql.engine.answer import Answer
from cfsql.engine.base import Row as Row
from cfsql.engine.connection import drop_temporaries, open_connection
from cfsql.engine.reporter import Reporter
from cfsql.engine.resources import Resources
from cfsql.engine.users_settings import UsersSettings


class DuckDBEngine:
    """One connection. Parameters are its variables, just as they are in the duckdb shell."""

    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        resources: Resources,
        reporter: Reporter,
    ) -> None:
        self.connection = connection
        self.resources = resources
        self.reporter = reporter
        self._variables: dict[str, str] = {}
        self.users_settings = UsersSettings(connection, resources)

    @classmethod
    def start(cls, resources: Resources, reporter: Reporter, scratch: Path) -> "DuckDBEngine":
        return cls(*open_connection(resources, scratch), reporter)

    def run(self, name: str, /, **parameters: object) -> None:
        text = sqlfiles.read(name)
        needed = sqlfiles.needed(text, parameters)
        started = time.perf_counter()
        try:
            self.bind(needed)
            for statement in self.connection.extract_statements(text):
                self.connection.execute(statement)
        except (duckdb.ProgrammingError, duckdb.InternalError) as error:
            error.add_note(f"The step was sql/{name}.sql.")
            raise
        self.reporter.sql(name, text, needed, time.perf_counter() - started)

    def bind(self, parameters: Mapping[str, object]) -> None:
        for variable, value in parameters.items():
            if self._variables.get(variable) != repr(value):
                self.connection.execute(f'set variable "{variable}" = ?', [value])
                self._variables[variable] = repr(value)

    def execute(self, text: str, parameters: Mapping[str, object]) -> duckdb.DuckDBPyConnection:
        self.bind(parameters)
        return self.connection.execute(text)

    def cursor(self) -> "DuckDBEngine":
        """For another thread."""
        return DuckDBEngine(self.connection.cursor(), self.resources, self.reporter)

    def rows(self, name: str, /, **parameters: object) -> list[Row]:
        self.run(name, **parameters)
        return self.fetched()

    def fetch(self, query: str) -> list[Row]:
        self.connection.execute(query)
        return self.fetched()

    def fetched(self) -> list[Row]:
        columns = [column[0] for column in self.connection.description]
        return [dict(zip(columns, row, strict=True)) for row in self.connection.fetchall()]

    def value(self, query: str, *parameters: object) -> Any:
        """The first cell of a housekeeping query, or None."""
        rows = self.connection.execute(query, parameters).fetchall()
        return rows[0][0] if rows else None

    def answer_of(self, rows: list[Row]) -> Answer:
        """A few rows that Python has put together."""
        query = "create or replace table cf.answer as select unnest(?, recursive := true)"
        self.connection.execute(query, [rows])
        return Answer(self.connection, self.connection.table("cf.answer"))

    def tidy_up(self) -> None:
        """Drops the working tables, and the temporary names that would hide a user's tables."""
        self.connection.execute("detach database if exists cf")
        self._variables.clear()
        drop_temporaries(self.connection)

    @contextmanager
    def configured(self, **settings: object) -> Iterator[None]:
        """Changes DuckDB's settings for a while."""
        before = {name: self.value("select current_setting(?)", name) for name in settings}
        self._configure(settings)
        try:
            yield
        finally:
            self._configure(dict(reversed(before.items())))

    def _configure(self, settings: dict[str, object]) -> None:
        for name, value in settings.items():
            self.connection.execute(f"set global {name} = ?", [value])

    @contextmanager
    def transaction(self, begin: bool = True) -> Iterator[None]:
        if begin:
            self.connection.begin()
        try:
            yield
            self.connection.commit()
        except BaseException:
            with suppress(duckdb.TransactionException):
                self.connection.rollback()
            raise
