"""Writes a query about a file so that it can be pasted into a shell."""

import re
import shlex
from dataclasses import dataclass, replace
from functools import cache

import duckdb

from cfsql.ingest.columns import names_of, quoted
from cfsql.ingest.options import Reading
from cfsql.ingest.records import Batch
from cfsql.ingest.sources import Source, plain_name, stem_of


@cache
def _keywords() -> set[str]:
    query = "select keyword_name from duckdb_keywords() where keyword_category not in (?, ?)"
    with duckdb.connect() as connection:
        return {
            word for (word,) in connection.execute(query, ["unreserved", "column_name"]).fetchall()
        }


def name(text: str) -> str:
    """A table's or a column's name, in quotes only if it needs them."""
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", text) and text.lower() not in _keywords()
    return text if is_plain else quoted(text)


def table(source: Source) -> str:
    return name(plain_name(stem_of(source)))


def option(query: str) -> str:
    is_safe = not re.search(r"[$`\\!]", query)
    escaped = query.replace('"', '\\"')
    if is_safe and ("'" in query or '"' not in query):
        return f'--query "{escaped}"'
    return f"--query {shlex.quote(query)}"


@dataclass(frozen=True)
class Origin:
    """Where a batch of rows came from."""

    source: "Source | None"  # None if it was a query, or one of several
    batch: Batch
    reading: Reading

    def column(self, at: int) -> str:
        """As a query names it."""
        return name(names_of(replace(self.batch, positions={}))[at])

    def values(self, at: int) -> list[str]:
        """Those of the first rows, without the empty ones."""
        return [cell for row in self.batch.sample if (cell := row[at - 1].strip())]

    def reading_as(self, role: str, expression: str) -> str:
        """How to read the same events, except that this expression fills the role."""
        if self.source is None:
            return f"select {expression} as {role} in --query"
        columns = {one: self.column(at) for one, at in self.batch.positions.items()}
        listed = ", ".join(
            one if column == one else f"{column} as {one}"
            for one, column in (columns | {role: expression}).items()
        )
        verb = "replace --columns with" if self.reading.columns else "pass"
        return f"{verb} {self._options(listed)}"

    def selecting(self, columns: str) -> str:
        """How to read a catalogue, or people, with this select list."""
        if self.source is None:
            return f"select {columns} in --query"
        return f"load this file on its own with {self._options(columns)}"

    def _options(self, columns: str) -> str:
        assert self.source is not None
        header = "" if any(self.batch.names) else "--no-header "
        return header + option(f"select {columns} from {table(self.source)}")
