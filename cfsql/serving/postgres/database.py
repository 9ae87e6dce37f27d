"""Opening a PostgreSQL target, and the locks that are particular to it."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any

from cfsql.errors import CfsqlError, DatabaseError, UsageError
from cfsql.serving import formats, schema
from cfsql.serving.target import Draft, Row, Session, Target

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
except ImportError as error:
    raise CfsqlError("PostgreSQL needs an extra: pip install 'cfsql[postgres]'.") from error

from cfsql.serving.postgres import defining, publishing
from cfsql.serving.postgres.session import NIGHT, PostgresSession

_WRITERS_WAIT = 2  # seconds
_WRITERS = """
    select virtualtransaction from pg_locks
    where relation = 'events'::regclass and mode = 'RowExclusiveLock'
        and database = (select oid from pg_database where datname = current_database())
"""


def _without_password(url: str) -> str:
    """libpq quotes a URL that it cannot read, so such a one never reaches it."""
    scheme, _, rest = url.partition("://")
    login, at, place = rest.rpartition("@")
    try:
        conninfo_to_dict(url)
        is_readable = not re.search("[@/?]", login)
    except (psycopg.Error, UnicodeError):
        is_readable = False
    if not is_readable:
        raise UsageError(
            "The URL is not of the form postgresql://user:password@host:5432/database. "
            "Inside a name or password, write @ as %40, / as %2F, ? as %3F and % as %25."
        )
    place, _, query = place.partition("?")
    kept = "&".join(one for one in query.split("&") if "password" not in one.partition("=")[0])
    return f"{scheme}://{login.partition(':')[0]}{at}{place}{'?' if kept else ''}{kept}"


class Postgres(Target):
    is_in_process = False

    def __init__(self, url: str) -> None:
        self.name, self._url = _without_password(url), url
        super().__init__()

    def _open(self) -> Session:
        session = PostgresSession(self._url)
        try:
            with session.transaction():
                version = formats.version_of(session, self.name)
                if version is None:
                    raise self.unpublished()
            if version < formats.FORMAT:
                with session.transaction():
                    defining.migrate(session, self.name)
        except BaseException:
            session.close()
            raise
        return session

    def _is_current(self, session: Session) -> bool:
        """A server that has stopped leaves two things to read: a farewell, and the end."""
        try:
            session.connection.pgconn.consume_input()
            session.connection.pgconn.consume_input()
        except psycopg.OperationalError:
            return False
        return True

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            reason = str(error).strip().splitlines()[0].rstrip(".")
            if isinstance(error, psycopg.errors.DependentObjectsStillExist):
                reason += f". {error.diag.message_detail}. Drop that, and make it again afterwards"
            raise DatabaseError(f"PostgreSQL at {self.name}: {reason}.") from error

    @contextmanager
    def _unchecked(self) -> Iterator[Session]:
        """A transaction on a connection of its own, whatever the schema holds."""
        with (
            self._explaining(),
            closing(PostgresSession(self._url)) as session,
            session.transaction(),
        ):
            yield session

    def is_ours(self) -> bool:
        with self._unchecked() as session:
            return formats.version_of(session, self.name) is not None

    def prepare(self) -> None:
        if not self.is_ours():
            with self._unchecked() as session:
                defining.create(session, self.name)

    @contextmanager
    def _transaction(self, isolation: str) -> Iterator[Session]:
        with self.session() as session:
            assert isinstance(session, PostgresSession)
            with session.transaction(isolation):
                yield session

    def rows(self, statement: str, /, **values: Any) -> list[Row]:
        with self.writing() as session:
            return session.run(statement, **values)

    def reading(self) -> AbstractContextManager[Session]:
        return self._transaction("repeatable read")

    @contextmanager
    def writing(self, is_durable: bool = True) -> Iterator[Session]:
        with self._transaction("read committed") as session:
            if not is_durable:
                session.run("set local synchronous_commit = off")
            yield session

    def drafting(self) -> AbstractContextManager[Draft]:
        return publishing.drafting(self)

    def restore_previous(self) -> bool:
        return publishing.restore_previous(self)

    @contextmanager
    def night_lock(self) -> Iterator[bool]:
        """A lock of the session would stay on a pooler's connection, so a transaction holds it."""
        with self._unchecked() as session:
            # A statement without values keeps no snapshot, which would hold vacuum back.
            execute = session.connection.execute
            execute("set local idle_in_transaction_session_timeout = 0")
            yield execute(f"select pg_try_advisory_xact_lock({NIGHT})").fetchone()[0]

    def settled_event_no(self) -> int | None:
        """A transaction may commit a low number after another has committed a high one. So this
        waits for those who were inserting when it looked. A standby server cannot see them."""
        [(highest, is_standby)] = self.rows(
            "select coalesce(max(event_no), 0), pg_is_in_recovery() from events"
        )
        deadline, writers = time.monotonic() + _WRITERS_WAIT, set(self.rows(_WRITERS))
        while writers and time.monotonic() < deadline:
            time.sleep(0.05)
            writers &= set(self.rows(_WRITERS))
        return None if writers or is_standby else int(highest)

    def scrub(self, user_ids: Sequence[str], thorough: bool) -> None:
        self.call("select cfsql.sample_anew()")
        if thorough:
            tables = ("users", f"{schema.PREVIOUS}users", *schema.NAMING)
            self.call(f"vacuum (truncate false) {', '.join(f'cfsql.{one}' for one in tables)}")
