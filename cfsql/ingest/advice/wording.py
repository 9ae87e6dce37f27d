"""Writes a query about a file so that it can be pasted into a shell."""

import re
import shlex
from dataclasses import dataclass
from functools import cache

import duckdb

from cfsql.ingest.cells.types import names_of
from cfsql.ingest.columns.assignment import Roles
from cfsql.ingest.quoting import plain_name, quoted
from cfsql.ingest.sources import Source, stem_of


@cache
def _keywords() -> set[str]:
    query = "select keyword_name from duckdb_keywords() where keyword_category not in (?, ?)"
    with duckdb.connect() as connection:
        rows = connection.execute(query, ["unreserved", "column_name"]).fetchall()
    return {word for (word,) in rows}


def name(text: str) -> str:
    """A table's or a column's name, in quotes only if it needs them."""
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", text) and text.lower() not in _keywords()
    return text if is_plain else quoted(text)


def table(source: Source) -> str:
    return name(plain_name(stem_of(source)))


def option(columns: str | dict[str, str], origin: str) -> str:
    """--query for a select list, or for the expression of each role."""
    if isinstance(columns, dict):
        columns = ", ".join(f"{value} as {role}" for role, value in columns.items())
    query = f"select {columns} from {origin}"
    if not re.search(r"[$`\\!]", query) and ("'" in query or '"' not in query):
        return '--query "{}"'.format(query.replace('"', '\\"'))
    return f"--query {shlex.quote(query)}"


@dataclass(frozen=True)
class Origin:
    """Where some rows came from."""

    source: "Source | None"  # None if it was a query, or one of several
    roles: Roles

    def column(self, at: int) -> str:
        """A column as a query names it."""
        return name(names_of(self.roles.table, {})[at])

    def reading_as(self, role: str, expression: str) -> str:
        """How to read the same events, except that this expression fills the role."""
        columns = {one: self.column(at) for one, at in self.roles.positions.items()}
        verb = "replace --columns with" if self.roles.reading.columns else "pass"
        return self._advice(verb, columns | {role: expression}, f"{expression} as {role}")

    def selecting(self, columns: str) -> str:
        """How to read a catalogue, or people, with this select list."""
        return self._advice("load this file on its own with", columns, columns)

    def _advice(self, verb: str, columns: str | dict[str, str], change: str) -> str:
        if self.source is None:
            return f"select {change} in --query"
        header = "" if any(self.roles.table.names) else "--no-header "
        return f"{verb} {header}{option(columns, table(self.source))}"
