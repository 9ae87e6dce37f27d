"""A SQLite file as the target.

SQLite has one writer at a time, and events must not wait for a publication. So that is written to
spare tables in many short transactions, and one last transaction swaps the names.
"""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from cfsql.errors import DatabaseError, DataError, UsageError
from cfsql.serving.target import (
    Publication,
    Row,
    Session,
    Target,
    digest,
    sql,
    statements,
    tables_of,
)

_OLDEST = (3, 35)  # the first SQLite with `as materialized`
_WAIT = 60  # seconds, for another writer
_ROWS_DELETED = 20_000  # in one transaction

# A list needs about 1 MB of scratch tables. glibc would hand that back to the system after each,
# which can double its time, unless a larger block has been freed before (see `man mallopt`).
bytes(4_000_000)


class _Session(Session):
    file: int | None = None  # the inode that it has open

    def bound(self, values: Mapping[str, Any]) -> Mapping[str, Any]:
        return {name: _stored(value) for name, value in values.items()}


def _stored(value: Any) -> Any:
    if isinstance(value, list):
        return json.dumps(value)
    if isinstance(value, datetime):
        return value.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "microseconds")
    return value


class SQLite(Target):
    events_table = "events"
    is_in_process = True
    _DIGEST = "digest(user_id)"

    def __init__(self, address: str) -> None:
        if "://" in address or "password=" in address:
            raise UsageError("A target is a SQLite file, or a URL that starts with postgresql://.")
        if sqlite3.sqlite_version_info < _OLDEST:
            raise DatabaseError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and cfsql needs 3.35 or later."
            )
        self.path = Path(address).absolute()
        self.name = str(self.path)
        super().__init__()

    def _start_afresh(self) -> None:
        super()._start_afresh()
        self._turn = threading.Lock()  # threads queue here, where SQLite would have them poll

    def _connect(self, mode: str = "rw") -> Session:
        if mode == "rw" and not self.path.is_file():
            raise self._unpublished()
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?mode={mode}",
            uri=True,
            timeout=_WAIT,
            isolation_level=None,
            check_same_thread=False,
        )
        connection.create_function("digest", 1, digest, deterministic=True)
        connection.execute("pragma temp_store = memory")
        connection.execute("pragma secure_delete = on")
        connection.execute("pragma legacy_alter_table = on")  # a view stays with a table's name
        session = _Session(connection)
        session.file = self._inode()
        return session

    def _inode(self) -> int | None:
        try:
            return self.path.stat().st_ino
        except FileNotFoundError:
            return None

    def _is_current(self, session: Session) -> bool:
        return isinstance(session, _Session) and session.file == self._inode()

    def _kind_of(self, session: Session, name: str) -> str | None:
        found = session.run("select type from sqlite_master where name = $name", name=name)
        return found[0][0] if found else None

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", None) == "SQLITE_NOTADB":
                raise self._foreign() from error
            raise DatabaseError(f"SQLite cannot use {self.name}: {error}.") from error

    def _foreign(self) -> DataError:
        return DataError(
            f"{self.name} is not a file that `cfsql publish` made, and is left as it is. "
            "Choose another name."
        )

    def as_time(self, stored: Any) -> datetime:
        return datetime.fromisoformat(stored).replace(tzinfo=UTC)

    def is_ours(self) -> bool:
        if not self.path.is_file():
            return False
        with suppress(DataError), self._explaining():
            session = self._connect()
            with closing(session.connection):
                return self._check_format(session)
        return False

    def listed(self, query: str, **values: Any) -> list[Row]:
        return self.rows(sql(query), **values)

    @contextmanager
    def writing(self, is_durable: bool = True) -> Iterator[Session]:
        with self._turn, self.session() as session:
            session.run(f"pragma synchronous = {'full' if is_durable else 'normal'}")
            session.run("begin immediate")
            yield session
            session.run("commit")

    def prepare(self) -> None:
        if not self.path.parent.is_dir():
            raise DataError(f"There is no folder {self.path.parent}. Make it first.")
        with self._explaining():
            session = self._connect("rwc")
            with closing(session.connection):
                if self._check_format(session):
                    return
                if session.run("select 1 from sqlite_master"):
                    raise self._foreign()
                session.run("pragma journal_mode = wal")
                session.run("begin immediate")
                for statement in statements("recorded") + statements("published"):
                    session.run(statement)
                session.run("commit")

    def publish(self, publication: Publication) -> int:
        self.prepare()
        publisher = uuid4().hex  # the table of that name says whose the spare tables are
        with self.writing() as session:
            session.run("create table if not exists publisher (id text)")
            session.run("delete from publisher")
            session.run("insert into publisher values ($id)", id=publisher)
        self._drop_spares(publisher)  # of a publication that was killed
        try:
            self._fill_spares(publisher, publication)
            return self._swap(publisher)
        finally:
            with suppress(DatabaseError):  # the next publication tries again
                self._drop_spares(publisher)
                self.rows("pragma wal_checkpoint(truncate)")

    @contextmanager
    def _publishing(self, publisher: str, is_durable: bool = False) -> Iterator[Session]:
        """A transaction of a publication. Of two that overlap, the later has the spare tables."""
        with self.writing(is_durable) as session:
            if session.run("select id from publisher") != [(publisher,)]:
                raise DatabaseError(
                    f"A later publication to {self.name} has started, so this one has stopped."
                )
            yield session

    def _fill_spares(self, publisher: str, publication: Publication) -> None:
        with self._publishing(publisher) as session:
            for statement in statements("published"):
                session.run(statement.replace("create table ", "create table spare_"))
        for table in tables_of("published"):
            for page in filter(None, publication(table)):
                with self._publishing(publisher) as session:
                    _insert(session, f"spare_{table}", page)

    def _swap(self, publisher: str) -> int:
        with self._publishing(publisher, is_durable=True) as session:
            for table in tables_of("published"):
                session.run(f"alter table {table} rename to swapped")
                session.run(f"alter table spare_{table} rename to {table}")
                session.run(f"alter table swapped rename to spare_{table}")
            return self._skip_erased(session)

    def _drop_spares(self, publisher: str) -> None:
        """Empties them bit by bit, since dropping a large table would keep other writers out."""
        spares = [f"spare_{table}" for table in tables_of("published")]
        with self.session() as session:
            if self._kind_of(session, spares[0]) is None:
                return
        # The users go last, so that an erasure meanwhile can still find their rows.
        for table in reversed(spares):
            first_key = "select name from pragma_table_info($table) where pk = 1"
            [(key,)] = self.rows(first_key, table=table)
            first_rows = f"select {key} from {table} order by {key} limit {_ROWS_DELETED}"
            last_key = f"select max({key}) from ({first_rows})"
            while self.rows(f"select 1 from {table} limit 1"):
                started = time.monotonic()
                with self._publishing(publisher) as session:
                    session.run(f"delete from {table} where {key} <= ({last_key})")
                time.sleep((time.monotonic() - started) / 2)  # another writer's turn
        with self._publishing(publisher) as session:
            for table in spares:
                session.run(f"drop table {table}")

    def _hold_publications(self, session: Session) -> list[str]:
        return ["", "spare_"] if self._kind_of(session, "spare_users") else [""]

    def compact(self) -> None:
        with self._turn, self.session() as session:
            session.run("pragma temp_store = file")  # vacuum makes a copy of the whole file
            session.run("vacuum")
            session.run("pragma temp_store = memory")
            [(is_blocked, _, _)] = session.run("pragma wal_checkpoint(truncate)")
        if is_blocked:
            raise DatabaseError(
                f"Another program is in a long transaction on {self.name}, so erased rows are "
                "still in the file's log. Close that program, and try again."
            )


def _insert(session: Session, table: str, page: Sequence[Row]) -> None:
    marks = ", ".join("?" * len(page[0]))
    session.connection.executemany(f"insert into {table} values ({marks})", page)
