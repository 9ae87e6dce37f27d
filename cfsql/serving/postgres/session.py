"""A connection to PostgreSQL that leaves no state behind, and so suits any pooler.

It prepares no statement, and each setting ends with its transaction. Answers come in binary, which
no date style changes.
"""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from cfsql.errors import DatabaseError
from cfsql.serving.postgres.letters import Letters
from cfsql.serving.target import Row, Session, as_time

_CONNECT_SECONDS = 5
_WRITERS_WAIT = 60  # seconds, for an erasure
_SETTINGS = "set local search_path = cfsql, pg_temp; set local timezone = 'UTC'"

# The advisory locks. recording.postgres.sql shares the first.
RECORDING, NIGHT, DEFINING = (f"hashtext('cfsql'), {number}" for number in (1, 2, 3))


class PostgresSession(Session):
    dialect = "postgres"

    def __init__(self, url: str) -> None:
        timeout = conninfo_to_dict(url).get("connect_timeout") or _CONNECT_SECONDS
        connection = psycopg.connect(
            url,
            autocommit=True,
            prepare_threshold=None,
            connect_timeout=timeout,
            client_encoding="utf8",
        )
        super().__init__(connection)
        self.letters = Letters(connection.info.parameter_status("server_encoding") or "UTF8")

    @contextmanager
    def transaction(self, isolation: str = "read committed") -> Iterator[None]:
        self.connection.execute(f"begin isolation level {isolation}; {_SETTINGS}")
        try:
            yield
        except Exception:
            with suppress(psycopg.Error):  # a pooler would drop a connection that is left open
                self.connection.execute("rollback")
            raise
        self.connection.execute("commit")

    def run(self, statement: str, /, **values: Any) -> list[Row]:
        cursor = self.connection.execute(_for_psycopg(statement), self._bound(values), binary=True)
        return self.letters.read(cursor.fetchall()) if cursor.description else []

    def run_each(self, statement: str, rows: Iterable[Mapping[str, Any]]) -> int:
        cursor = self.connection.cursor()
        cursor.executemany(_for_psycopg(statement), map(self._bound, rows))
        return max(int(cursor.rowcount), 0)

    def pages(self, query: str, size: int, /, **values: Any) -> Iterator[list[Row]]:
        self.run(f"declare paged no scroll cursor for {query}", **values)
        while page := self.run(f"fetch {size} from paged"):
            yield page
        self.run("close paged")

    def _bound(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return dict(zip(values, self.letters.stored(tuple(values.values())), strict=True))

    def kind_of(self, name: str) -> str | None:
        is_table = self.value(
            "select relkind in ('r', 'p') from pg_class where oid = to_regclass($name)",
            name=f"cfsql.{name}",
        )
        return None if is_table is None else "table" if is_table else "view"

    def now(self) -> datetime:
        return as_time(self.value("select clock_timestamp()"))

    def hold_publications(self) -> None:
        self.run("lock table publication in exclusive mode")  # which stops no reader

    def hold_recording(self) -> None:
        """Events queue behind this lock, so it steps back while a long transaction is ahead."""
        self.run("set local lock_timeout = '200ms'")
        deadline = time.monotonic() + _WRITERS_WAIT
        while time.monotonic() < deadline:
            with suppress(psycopg.errors.LockNotAvailable):
                with self.connection.transaction():
                    self.run(f"select pg_advisory_xact_lock({RECORDING})")
                self.run("set local lock_timeout = default")
                return
            time.sleep(0.5)
        raise DatabaseError(
            "No one was erased, since a transaction that has recorded an event is still open. "
            "End it, and erase again."
        )

    def hold_erasures(self) -> None:
        self.run("select hold_erasures()")

    def spellings(self, text: str) -> set[str]:
        return {text, *self.letters.stored((text,))}


@lru_cache(maxsize=500)
def _for_psycopg(statement: str) -> str:
    typed = re.sub(r"json_each\((\$\w+)\)", r"json_each(\1::text[])", statement)
    return re.sub(r"\$(\w+)", r"%(\1)s", typed.replace("%", "%%"))
