"""The result of a command, before it is printed or written."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import duckdb

_PAGE = 1_000


@dataclass(frozen=True)
class Answer:
    """A result that has not been fetched yet."""

    connection: duckdb.DuckDBPyConnection
    relation: duckdb.DuckDBPyRelation

    def pages(self) -> Iterator[list[tuple[Any, ...]]]:
        """The rows, a thousand at a time. There is always a first page."""
        self.connection.register("cfsql_output", self.relation)
        self.connection.execute("from cfsql_output")
        yield self.connection.fetchmany(_PAGE)
        while page := self.connection.fetchmany(_PAGE):
            yield page
