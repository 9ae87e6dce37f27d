"""Opening a SQLite target: making it, migrating it, and noticing that it was swapped."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from cfsql.errors import DatabaseError, DataError, UsageError
from cfsql.serving import formats, schema
from cfsql.serving.pool import NO_FORK
from cfsql.serving.sqlite import publishing, scrubbing, turns
from cfsql.serving.sqlite.session import SQLiteSession, inode_of
from cfsql.serving.target import Draft, Row, Session, Target

_OLDEST = (3, 35)  # the first SQLite with `as materialized`


class SQLite(Target):
    is_in_process = True

    def __init__(self, address: str) -> None:
        if "://" in address or "password=" in address:
            raise UsageError("A target is a SQLite file, or a URL that starts with postgresql://.")
        if sqlite3.sqlite_version_info < _OLDEST:
            raise DatabaseError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and cfsql needs 3.35 or later."
            )
        self.path = Path(address).absolute()
        self.name = str(self.path)
        self._opened: tuple[int | None, int | None] | None = None  # as `_inodes` gave them
        self._is_swapped = False
        super().__init__()

    def _make_locks(self) -> None:
        super()._make_locks()
        self._turn = threading.Lock()  # threads queue here, where SQLite would have them poll

    def close(self) -> None:
        super().close()
        self._opened = None

    def _open(self) -> Session:
        self._check_not_swapped()
        if not self.path.is_file():
            raise self.unpublished()
        session = SQLiteSession(self.path, "rw")
        try:
            version = formats.version_of(session, self.name)
            if version is None:
                raise self.unpublished()
            session.run("pragma journal_mode = wal")  # a backup by `vacuum into` has lost this
            if version < formats.FORMAT:
                self._migrate(session)
            session.kind_of("publication")  # the first read makes the log's index
        except BaseException:
            session.close()
            raise
        self._opened = self._inodes()
        return session

    def _inodes(self) -> tuple[int | None, int | None]:
        """The inodes of the file and of its log's index."""
        return inode_of(self.path), inode_of(f"{self.path.resolve()}-shm")

    def _check_not_swapped(self) -> None:
        """SQLite finds a log by its name, and would read the old file's log into the new file."""
        if self._opened and not self._is_swapped:
            (old_file, old_index), (file, index) = self._opened, self._inodes()
            self._is_swapped = file not in (None, old_file) and index == old_index
        if self._is_swapped:
            raise DatabaseError(
                f"Another file was put in the place of {self.name} while it was in use. Stop all "
                "programs that use it, delete its -wal and -shm files, and start them again."
            )

    def _is_current(self, session: Session) -> bool:
        if isinstance(session, SQLiteSession) and session.inode == inode_of(self.name):
            return True
        with suppress(sqlite3.Error):
            scrubbing.empty_log(session)  # into the old file, so that it cannot spoil a new one
        return False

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

    @contextmanager
    def _unchecked(self, mode: str) -> Iterator[Session]:
        self._check_not_swapped()
        with NO_FORK, self._explaining(), closing(SQLiteSession(self.path, mode)) as session:
            yield session

    def is_ours(self) -> bool:
        if self.path.is_file():
            with suppress(DataError), self._unchecked("rw") as session:
                return formats.version_of(session, self.name) is not None
        return False

    def prepare(self) -> None:
        if not self.path.parent.is_dir():
            raise DataError(f"There is no folder {self.path.parent}. Make it first.")
        if self.is_ours():
            return
        with self._unchecked("rwc") as session:
            if session.run("select 1 from sqlite_master") and not session.kind_of("cfsql_format"):
                raise self._foreign()
        with turns.turn(self.path), self._unchecked("rw") as session:
            if formats.version_of(session, self.name) is None:
                session.run("pragma auto_vacuum = incremental")  # so that it can give room back
                session.run("pragma journal_mode = wal")
                session.run("begin immediate")
                formats.create(session)
                session.run("commit")

    def _migrate(self, session: Session) -> None:
        def run_file(file: str) -> None:
            for statement in schema.statements(file):
                session.run(statement)

        session.run("begin immediate")
        is_due = formats.version_of(session, self.name) != formats.FORMAT  # another was quicker
        if is_due:
            for table in formats.PUBLISHED_IN_1:
                session.run(f"drop table if exists {schema.SPARE}{table}")
            formats.migrate(session, run_file)
            formats.drop_old(session)
        session.run("commit")
        if is_due:
            session.run("pragma auto_vacuum = incremental")
            with suppress(sqlite3.OperationalError):  # the disk may lack the room for a copy
                scrubbing.rewrite(session)
                scrubbing.empty_log(session)

    def rows(self, statement: str, /, **values: Any) -> list[Row]:
        return self.call(statement, **values)

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self.session() as session:
            session.run("begin")
            yield session
            session.run("commit")

    @contextmanager
    def writing(self, is_durable: bool = True) -> Iterator[Session]:
        with self._turn, self.session() as session:
            session.run(f"pragma synchronous = {'full' if is_durable else 'normal'}")
            session.run("begin immediate")
            yield session
            session.run("commit")

    def drafting(self) -> AbstractContextManager[Draft]:
        return publishing.drafting(self, self.path)

    def restore_previous(self) -> bool:
        return publishing.restore_previous(self, self.path)

    def night_lock(self) -> AbstractContextManager[bool]:
        return turns.turn(self.path, waits=False)

    def settled_event_no(self) -> int | None:
        return int(self.rows("select coalesce(max(event_no), 0) from events")[0][0])

    def scrub(self, user_ids: Sequence[str], thorough: bool) -> None:
        scrubbing.scrub(self, self.path, user_ids, thorough)
