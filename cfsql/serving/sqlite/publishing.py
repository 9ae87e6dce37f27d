"""Replacing the publication in a SQLite file.

SQLite has one writer at a time, and events must not wait for a publication. So that is written to
spare tables in many short transactions, and one last transaction swaps the names.
"""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path

from cfsql.errors import DatabaseError
from cfsql.serving import schema
from cfsql.serving.schema import PREVIOUS, SPARE, Table
from cfsql.serving.sqlite import scrubbing, turns
from cfsql.serving.target import Draft, Pages, Row, Session, Target

_STEP_ROWS = 20_000  # in one transaction
_STATEMENT_ROWS = 100  # one insert of many rows is twice as quick as many inserts
_STEP_PAGES = 2_000  # that one transaction gives back to the disk
_RESERVE = 4_000_000  # bytes of the disk that are left for events, and for cleaning up
_BUSY_SECONDS, _PAUSE_SECONDS = 1.0, 0.11  # a writer of another process looks every 0.1 s
_LAST = 2**31 - 1


@contextmanager
def drafting(target: Target, path: Path) -> Iterator[Draft]:
    target.prepare()
    with turns.turn(path):
        _drop(target, SPARE)  # of a publication that was killed
        try:
            with target.writing(is_durable=False) as session:
                for statement in schema.statements("published"):
                    session.run(statement.replace("create table ", f"create table {SPARE}"))
            yield _Spares(target, path)
        except BaseException:
            with suppress(DatabaseError):  # the next publication tries again
                _drop(target, SPARE)
                _give_room_back(target)
            raise
        with suppress(DatabaseError), target.session() as session:  # the publication stands
            scrubbing.catch_up(session)
            scrubbing.empty_log(session)


def restore_previous(target: Target, path: Path) -> bool:
    with turns.turn(path):
        with target.reading() as session:
            kept = f"{PREVIOUS}publication"
            if not (session.kind_of(kept) and session.run(f"select 1 from {kept}")):
                return False
        _drop(target, SPARE)
        with target.writing() as session:
            _rename(session, "", SPARE)
            _rename(session, PREVIOUS, "")
        _drop(target, SPARE)
        return True


class _Spares(Draft):
    new, old, scratch = SPARE, "", f"create table {SPARE}"

    def __init__(self, target: Target, path: Path) -> None:
        self._target, self._path = target, path
        self._busy_since = time.monotonic()

    @contextmanager
    def step(self) -> Iterator[Session]:
        self._check_room()
        with self._target.writing(is_durable=False) as session:
            yield session
        if time.monotonic() - self._busy_since > _BUSY_SECONDS:
            time.sleep(_PAUSE_SECONDS)
            self._busy_since = time.monotonic()

    def _check_room(self) -> None:
        """On a full disk, SQLite could neither record an event nor drop the spare tables."""
        if shutil.disk_usage(self._path).free < _RESERVE:
            raise DatabaseError(
                f"The disk of {self._path} is full, so the last publication stays. "
                "It needs room for three: the present one, the one before, and the new one."
            )

    def reading(self) -> AbstractContextManager[Session]:
        return self._target.reading()

    def insert(self, session: Session, table: str, pages: Pages) -> None:
        for page in filter(None, pages):
            _insert(session, schema.published()[table], page)

    def fill(self, table: str, pages: Pages) -> None:
        rows = chain.from_iterable(pages)
        while some := list(islice(rows, _STEP_ROWS)):
            with self.step() as session:
                self.insert(session, table, [some])
            if len(some) == _STEP_ROWS:
                self._checkpoint()

    def _checkpoint(self) -> None:
        """SQLite's own checkpoints keep quiet when the file cannot grow. Writers are kept out,
        since before 3.51.3 one that restarts the log during a checkpoint can lose pages."""
        with self._target.writing(is_durable=False):
            self._target.rows("pragma wal_checkpoint(passive)")

    def slices(self, table: str, key: str, placement_no: int) -> Iterator[tuple[int, int]]:
        ahead = (
            f"select {key} from {table} where placement_no = $number and {key} >= $first "
            f"order by {key} limit 1 offset {_STEP_ROWS}"
        )
        first = -_LAST
        while found := self._target.rows(ahead, number=placement_no, first=first):
            yield first, found[0][0]
            first = found[0][0] + 1
        yield first, _LAST

    def complete(self, last_step: Callable[[Session], None]) -> None:
        _drop(self._target, PREVIOUS)
        with self._target.writing() as session:
            last_step(session)
            _rename(session, "", PREVIOUS)
            _rename(session, SPARE, "")


def _insert(session: Session, table: Table, rows: Sequence[Row]) -> None:
    """Binding takes most of the time, above all for None and True. So a column that has one value
    throughout is bound once for each statement."""
    varying, cells = list(table.columns), list(chain.from_iterable(rows))
    constant = {}
    for name in table.columns:
        at, width = varying.index(name), len(varying)
        if width > 1 and cells[at] == cells[at - width] and len(set(cells[at::width])) == 1:
            constant[varying.pop(at)] = cells[at]
            del cells[at::width]
    # With `or fail`, SQLite keeps no journal by which to undo a single statement.
    start = (
        f"insert or fail into {SPARE}{table.name} ({', '.join([*constant, *varying])}) "
        f"select {'?, ' * len(constant)}* from"
    )
    marks, size = f"({', '.join('?' * len(varying))})", _STATEMENT_ROWS * len(varying)
    for first in range(0, len(cells), size):
        some = cells[first : first + size]
        listed = ", ".join([marks] * (len(some) // len(varying)))
        session.connection.execute(f"{start} (values {listed})", [*constant.values(), *some])


def _rename(session: Session, before: str, after: str) -> None:
    for table in schema.published():
        session.run(f"alter table {before}{table} rename to {after}{table}")


def _drop(target: Target, prefix: str) -> None:
    """The table `publication` goes first, so that no rollback serves what a kill leaves."""
    found = target.rows(
        "select name from sqlite_master where type = 'table' and name glob $pattern "
        "order by name <> $first",
        pattern=f"{prefix}*",
        first=f"{prefix}publication",
    )
    ours = {*schema.published(), *schema.SCRATCH_TABLES}
    for table in (name for (name,) in found if name.removeprefix(prefix) in ours):
        target.rows(f"select count(*) from {table}")  # so that no writer waits for the disk
        with target.writing(is_durable=False) as session:
            # Only the users have ids. Overwriting the others would write the publication again.
            session.run(f"pragma secure_delete = {'on' if table.endswith('_users') else 'fast'}")
            session.run(f"drop table {table}")
            session.run("pragma secure_delete = on")


def _give_room_back(target: Target) -> None:
    with target.session() as session:
        for _ in range(0, session.value("pragma freelist_count"), _STEP_PAGES):
            session.connection.executescript(f"pragma incremental_vacuum({_STEP_PAGES})")
        scrubbing.empty_log(session)
