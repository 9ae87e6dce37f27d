"""What a SQLite file and a PostgreSQL schema have in common, as places to publish to."""

import os
import re
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from cfsql.errors import DatabaseError, DataError

FORMAT = 1
SHOWN_DAYS = 30  # the lifetime of a record of what was shown
_CONNECTIONS = 8  # at a time, for each target in each process

_PACKAGE = Path(__file__).parent.parent
# A wheel has sql/ inside the package; a checkout has it beside the package.
_SQL = (_PACKAGE if (_PACKAGE / "sql").exists() else _PACKAGE.parent) / "sql/live"

Row = tuple[Any, ...]
# Gives a table of published.sql, a page of rows at a time, with the columns in their order there.
Publication = Callable[[str], Iterable[Sequence[Row]]]


@cache
def sql(name: str) -> str:
    """A file of sql/live, without its comments."""
    return re.sub(r"\s*--.*", "", (_SQL / f"{name}.sql").read_text(encoding="utf-8")).strip()


def statements(name: str) -> list[str]:
    return [one.strip() for one in sql(name).split(";") if one.strip()]


def tables_of(name: str) -> list[str]:
    return re.findall(r"create table (\w+)", sql(name))


def is_url(address: str) -> bool:
    return address.startswith(("postgresql://", "postgres://"))


def now() -> datetime:
    return datetime.now(UTC)


def digest(user_id: str) -> str:
    return sha256(user_id.encode()).hexdigest()


class Session:
    """One connection. A statement names its values as $name, whatever the database."""

    def __init__(self, connection: Any) -> None:
        self.connection = connection

    def prepared(self, statement: str) -> str:
        return statement

    def bound(self, values: Mapping[str, Any]) -> Mapping[str, Any]:
        return values

    def run(self, statement: str, /, **values: Any) -> list[Row]:
        cursor = self.connection.execute(self.prepared(statement), self.bound(values))
        return cursor.fetchall() if cursor.description else []

    def run_each(self, statement: str, rows: Iterable[Mapping[str, Any]]) -> None:
        self.connection.cursor().executemany(self.prepared(statement), map(self.bound, rows))


class Target(ABC):
    """Threads share it. Each call borrows a connection, and none is carried into a fork."""

    name: str  # for messages and records: it holds no password
    events_table: str
    is_in_process: bool

    def __init__(self) -> None:
        self._start_afresh()
        _TARGETS.add(self)

    def _start_afresh(self) -> None:
        self._idle: list[Session] = []
        self._permits = threading.Semaphore(_CONNECTIONS)
        # An erasure may wait for a publication, and many at once would leave readers no connection.
        self._erasing = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the idle connections. A later call opens new ones."""
        with suppress(IndexError):
            while True:
                self._idle.pop().connection.close()

    @contextmanager
    def session(self) -> Iterator[Session]:
        with self._permits, self._explaining():
            session = self._idle_session() or self._new_session()
            try:
                yield session
            except BaseException:
                session.connection.close()  # which also rolls back
                raise
            self._idle.append(session)

    def _idle_session(self) -> Session | None:
        with suppress(IndexError):
            while not self._is_current(session := self._idle.pop()):
                session.connection.close()
            return session
        return None

    def _new_session(self) -> Session:
        session = self._connect()
        try:
            if not self._check_format(session):
                raise self._unpublished()
        except BaseException:
            session.connection.close()
            raise
        return session

    def _check_format(self, session: Session) -> bool:
        """Whether cfsql has made its tables here."""
        if self._kind_of(session, "cfsql_format") is None:
            return False
        [(version,)] = session.run("select version from cfsql_format")
        if version > FORMAT:
            raise DatabaseError(
                f"{self.name} has format {version}, and this cfsql knows only {FORMAT}. "
                "Upgrade cfsql."
            )
        return True

    def _unpublished(self) -> DatabaseError:
        return DatabaseError(
            f"Nothing is published in {self.name}. Run `cfsql publish MODEL --to TARGET` first."
        )

    def rows(self, statement: str, /, **values: Any) -> list[Row]:
        with self.session() as session:
            return session.run(statement, **values)

    def publication(self) -> dict[str, Any]:
        """The current publication's model and time."""
        found = self.rows("select model, published_at from publication")
        if not found:
            raise self._unpublished()
        return {"model": found[0][0], "published_at": self.as_time(found[0][1])}

    def check_table(self, session: Session, name: str) -> None:
        """A write through a view would change the shop's own tables."""
        if self._kind_of(session, name) != "table":
            raise DataError(
                f"In {self.name}, {name} is a view of your own tables, which cfsql never changes. "
                "Write to those tables instead."
            )

    def prune_shown(self) -> None:
        with self.writing(is_durable=False) as session:
            session.run(
                "delete from shown where shown_at < $end", end=now() - timedelta(SHOWN_DAYS)
            )

    def erase(self, user_ids: list[str], is_forgotten: bool = False) -> None:
        """Unless the database has forgotten them too, later publications are told to skip them."""
        digests = [{"digest": digest(one), "now": now()} for one in user_ids]
        with self._erasing, self.writing() as session:
            for prefix in self._hold_publications(session):
                self._unpublish(session, user_ids, prefix)
            for table in ("events", "assignments", "shown"):
                if self._kind_of(session, table) == "table":
                    session.run(f"delete from {table} where {_AMONG_IDS}", ids=user_ids)
            session.run_each("delete from erasures where digest = $digest", digests)
            if not is_forgotten:
                session.run_each("insert into erasures values ($digest, $now)", digests)

    def _unpublish(self, session: Session, user_ids: list[str], prefix: str = "") -> None:
        numbers = f"select user_no from {prefix}users where {_AMONG_IDS}"
        for table in ("candidates", "history"):
            session.run(f"delete from {prefix}{table} where user_no in ({numbers})", ids=user_ids)
        session.run(f"delete from {prefix}users where {_AMONG_IDS}", ids=user_ids)

    def _skip_erased(self, session: Session) -> int:
        """Takes the erased out of a new publication, and drops the note of those not in it."""
        if not session.run("select 1 from erasures limit 1"):
            return 0
        noted = f"select user_id from users where {self._DIGEST} in (select digest from erasures)"
        user_ids = [user_id for (user_id,) in session.run(noted)]
        self._unpublish(session, user_ids)
        session.run(
            "delete from erasures where digest not in (select value from json_each($digests))",
            digests=[digest(one) for one in user_ids],
        )
        return len(user_ids)

    _DIGEST: str  # `digest` of the column user_id, in SQL

    @abstractmethod
    def is_ours(self) -> bool:
        """Whether cfsql has ever published here."""

    @abstractmethod
    def prepare(self) -> None:
        """Makes the tables if there are none, and refuses a place that belongs to someone else."""

    @abstractmethod
    def publish(self, publication: Publication) -> int:
        """Replaces the published tables, all at once. Returns how many erased users it skipped."""

    @abstractmethod
    def listed(self, query: str, **values: Any) -> list[Row]:
        """The rows of recommend.sql or similar.sql."""

    @abstractmethod
    def writing(self, is_durable: bool = True) -> AbstractContextManager[Session]:
        """One transaction. If it is not durable, a power cut may undo it."""

    @abstractmethod
    def compact(self) -> None:
        """Clears deleted rows out of the files, as far as the database allows."""

    @abstractmethod
    def as_time(self, stored: Any) -> datetime: ...

    @abstractmethod
    def _connect(self) -> Session: ...

    @abstractmethod
    def _is_current(self, session: Session) -> bool:
        """Whether an idle connection still leads to the target."""

    @abstractmethod
    def _kind_of(self, session: Session, name: str) -> str | None:
        """`table`, `view`, or None if nothing has that name."""

    @abstractmethod
    def _hold_publications(self, session: Session) -> list[str]:
        """Keeps them as they are until the transaction ends. Returns their tables' prefixes."""

    @abstractmethod
    def _explaining(self) -> AbstractContextManager[None]:
        """Puts the driver's errors into our own words."""


_AMONG_IDS = "user_id in (select value from json_each($ids))"
_TARGETS: weakref.WeakSet[Target] = weakref.WeakSet()


def _close_all() -> None:
    for target in list(_TARGETS):
        target.close()


def _start_all_afresh() -> None:
    for target in list(_TARGETS):
        target._start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_all, after_in_child=_start_all_afresh)
