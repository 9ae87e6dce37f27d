"""Keeps what a user sets through `sql` away from our own queries."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import duckdb

from cfsql.engine.resources import Resources

Settings = dict[tuple[str, str], str | None]  # by scope and name

# The search path follows which file is open. max_memory is another name for memory_limit.
_CURRENT = """
select name, value from duckdb_settings() where name not in ('schema', 'search_path', 'max_memory')
"""
_MAY_SET = re.compile(r"\b(set|reset|pragma|call)\b", re.IGNORECASE)


class UsersSettings:
    def __init__(self, connection: duckdb.DuckDBPyConnection, resources: Resources) -> None:
        self._connection, self._memory = connection, resources.memory
        self._theirs: Settings = {}

    @contextmanager
    def in_force(self, query: str) -> Iterator[None]:
        """Around a user's statements. What they set holds for their later ones, and no others."""
        if not self._theirs and not _MAY_SET.search(query):  # reading the settings takes 30 ms
            yield
            return
        # DuckDB shows a size rounded down.
        ours = self._current() | {("global", "memory_limit"): f"{self._memory}B"}
        self._set(self._theirs)
        before = self._current()
        try:
            yield
        finally:
            after = self._current()
            changed = {key for key, _ in before.items() ^ after.items()}
            self._theirs |= {key: after.get(key) for key in changed}
            self._set({key: ours.get(key) for key in self._theirs})

    def _current(self) -> Settings:
        with self._connection.cursor() as fresh:
            shared = set(fresh.execute(_CURRENT).fetchall())
        own = set(self._connection.execute(_CURRENT).fetchall()) - shared
        scopes = {"global": shared, "session": own}
        return {(scope, name): value for scope, rows in scopes.items() for name, value in rows}

    def _set(self, settings: Settings) -> None:
        for (scope, name), value in settings.items():
            with suppress(duckdb.Error):  # some, such as lock_configuration, cannot be undone
                if value is None:
                    self._connection.execute(f'reset {scope} "{name}"')
                else:
                    self._connection.execute(f'set {scope} "{name}" = ?', [value])
