"""Replacing the publication in PostgreSQL.

One transaction moves the old rows aside and copies the new ones in. The tables stay, and with them
their grants and the views that read them, and no reader waits.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from cfsql.errors import DatabaseError
from cfsql.serving import schema
from cfsql.serving.postgres import defining
from cfsql.serving.postgres.session import PostgresSession
from cfsql.serving.schema import PREVIOUS
from cfsql.serving.target import Draft, Pages, Session, Target

_LAST = 2**31 - 1


@contextmanager
def drafting(target: Target) -> Iterator[Draft]:
    target.prepare()
    with _replacing(target) as session:
        _empty_previous(session)
        for table in schema.published():
            session.run(f"insert into {PREVIOUS}{table} select * from {table}")
            session.run(f"delete from {table}")
        yield _InPlace(session)


def restore_previous(target: Target) -> bool:
    with _replacing(target) as session:
        if not session.run(f"select 1 from {PREVIOUS}publication"):
            return False
        for table in schema.published():
            session.run(f"delete from {table}")
            session.run(f"insert into {table} select * from {PREVIOUS}{table}")
        _empty_previous(session)
        _analyze(session)
        return True


@contextmanager
def _replacing(target: Target) -> Iterator[Session]:
    # After a success the next publication reuses the room, so it is not given back.
    gives_room_back = True
    try:
        with target.writing() as session:
            session.run("set local idle_in_transaction_session_timeout = 0")
            session.hold_publications()
            yield session
        gives_room_back = False
    finally:
        tables = ", ".join(f"cfsql.{table}" for table in schema.published())
        with suppress(DatabaseError):  # autovacuum does it later
            target.call(f"vacuum (skip_locked, truncate {gives_room_back}) {tables}")


def _empty_previous(session: Session) -> None:
    session.run(f"truncate {', '.join(PREVIOUS + table for table in schema.published())}")


def _analyze(session: Session) -> None:
    session.run(f"analyze {', '.join(schema.published())}")


class _InPlace(Draft):
    # Logical replication leaves an unlogged table alone.
    new, old, scratch = "", PREVIOUS, "create unlogged table "

    def __init__(self, session: Session) -> None:
        self._session = session

    def step(self) -> AbstractContextManager[Session]:
        return nullcontext(self._session)

    reading = step

    def insert(self, session: Session, table: str, pages: Pages) -> None:
        assert isinstance(session, PostgresSession)
        with session.connection.cursor().copy(f"copy {table} from stdin") as copy:
            for page in pages:
                for row in map(session.letters.stored, page):
                    copy.write_row(row)

    def fill(self, table: str, pages: Pages) -> None:
        self.insert(self._session, table, pages)

    def slices(self, table: str, key: str, placement_no: int) -> Iterator[tuple[int, int]]:
        yield -_LAST, _LAST

    def complete(self, last_step: Callable[[Session], None]) -> None:
        last_step(self._session)
        defining.install_functions(self._session)
        _analyze(self._session)
