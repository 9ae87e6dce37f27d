"""A connection to a SQLite file."""

import json
import math
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from cfsql.serving.target import Row, Session, now

WAIT = 60  # seconds, for another writer

# A list needs about 1 MB of scratch tables. glibc would hand that back to the system after each,
# which can double its time, unless a larger block has been freed before (see `man mallopt`).
bytes(4_000_000)


class SQLiteSession(Session):
    dialect = "sqlite"

    def __init__(self, path: Path, mode: str) -> None:
        connection = sqlite3.connect(
            f"{path.as_uri()}?mode={mode}",
            uri=True,
            timeout=WAIT,
            isolation_level=None,
            check_same_thread=False,
        )
        super().__init__(connection)
        self.inode = inode_of(path)
        connection.create_function("sha256", 1, _sha256, deterministic=True)
        connection.create_function("receipt", 9, _receipt, deterministic=True)
        connection.create_aggregate("bit_or", 1, _BitOr)
        try:
            connection.execute("select sqrt(1)")
        except sqlite3.OperationalError:  # it was built without its mathematical functions
            connection.create_function("sqrt", 1, _sqrt, deterministic=True)
        connection.execute("pragma temp_store = memory")
        connection.execute("pragma secure_delete = on")
        connection.execute("pragma legacy_alter_table = on")  # a view stays with a table's name

    def run(self, statement: str, /, **values: Any) -> list[Row]:
        rows: list[Row] = self.connection.execute(statement, _bound(values)).fetchall()
        return rows

    def run_each(self, statement: str, rows: Iterable[Mapping[str, Any]]) -> int:
        return int(self.connection.executemany(statement, map(_bound, rows)).rowcount)

    def pages(self, query: str, size: int, /, **values: Any) -> Iterator[list[Row]]:
        cursor = self.connection.execute(query, _bound(values))
        while page := cursor.fetchmany(size):
            yield page

    def kind_of(self, name: str) -> str | None:
        kind: str | None = self.value("select type from sqlite_master where name = $n", n=name)
        return kind

    def now(self) -> datetime:
        return now()


def inode_of(path: Path | str) -> int | None:
    try:
        return os.stat(path).st_ino  # noqa: PTH116 (each call asks, and a Path is slow to make)
    except OSError:
        return None


def _bound(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _stored(value) for name, value in values.items()}


def _stored(value: Any) -> Any:
    if isinstance(value, list):
        return json.dumps(value)
    if isinstance(value, datetime):
        return value.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "microseconds")
    return value


class _BitOr:
    """The aggregate that PostgreSQL has, and SQLite lacks."""

    bits = 0

    def step(self, bits: int) -> None:
        self.bits |= bits

    def finalize(self) -> int:
        return self.bits


def _sqrt(number: float | None) -> float | None:
    return None if number is None or number < 0 else math.sqrt(number)


def _sha256(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _receipt(*fields: Any) -> str | None:
    """What an event is known by, if it is sent again. The fields are those of the table."""
    time, event_id = fields[2], fields[-1]
    if event_id is not None:
        return _sha256(f"id {event_id}")[:32]
    return None if time is None else _sha256(json.dumps(fields))[:32]
