"""What a SQLite file and a PostgreSQL schema have in common, as places to publish to."""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, Self

from cfsql.errors import DatabaseError, DataError
from cfsql.serving.pool import Pool

_PACKAGE = Path(__file__).parent.parent
# A wheel has sql/ inside the package; a checkout has it beside the package.
SQL_FOLDER = (_PACKAGE if (_PACKAGE / "sql").exists() else _PACKAGE.parent) / "sql/live"

Row = tuple[Any, ...]
Pages = Iterable[Sequence[Row]]


@cache
def sql(name: str) -> str:
    """A file of sql/live, without its comments."""
    return re.sub(r"\s*--.*", "", (SQL_FOLDER / f"{name}.sql").read_text(encoding="utf-8")).strip()


def is_url(address: str) -> bool:
    return address.startswith(("postgresql://", "postgres://"))


def now() -> datetime:
    return datetime.now(UTC)


def as_time(stored: str | datetime) -> datetime:
    """A time as a publication or either database gives it. Without a zone, it is in UTC."""
    time = datetime.fromisoformat(stored) if isinstance(stored, str) else stored
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


class Session(ABC):
    """One connection. A statement names its values as $name, whatever the database."""

    dialect: str  # as in the names of the SQL files that only one database runs

    def __init__(self, connection: Any) -> None:
        self.connection = connection

    def close(self) -> None:
        self.connection.close()

    def value(self, statement: str, /, **values: Any) -> Any:
        """The first cell of the answer, or None if it has no row."""
        rows = self.run(statement, **values)
        return rows[0][0] if rows else None

    @abstractmethod
    def run(self, statement: str, /, **values: Any) -> list[Row]: ...

    @abstractmethod
    def run_each(self, statement: str, rows: Iterable[Mapping[str, Any]]) -> int:
        """Returns how many rows the statements changed."""

    @abstractmethod
    def pages(self, query: str, size: int, /, **values: Any) -> Iterator[list[Row]]:
        """The answer, some rows at a time, within a transaction."""

    @abstractmethod
    def kind_of(self, name: str) -> str | None:
        """`table`, `view`, or None if nothing has that name."""

    @abstractmethod
    def now(self) -> datetime:
        """The time by the target's own clock."""

    # SQLite has one writer at a time, and so needs none of these three locks.
    def hold_publications(self) -> None:  # noqa: B027
        """Keeps the published tables as they are until the transaction ends."""

    def hold_recording(self) -> None:  # noqa: B027
        """Waits for those who are recording, and keeps others out until the transaction ends."""

    def hold_erasures(self) -> None:  # noqa: B027
        """Lets no one be erased until the transaction ends."""

    def spellings(self, text: str) -> set[str]:
        """The text, and the form in which the database stores it."""
        return {text}


class Draft(ABC):
    """A publication that is being written. No reader sees it before it is complete."""

    new: str  # the prefix of its tables
    old: str  # the prefix under which it finds the publication that is being served
    scratch: str  # the words that start a table for its own use, up to the table's prefix

    @abstractmethod
    def step(self) -> AbstractContextManager[Session]:
        """A short piece of work, during which no one is erased."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[Session]:
        """A piece of work that writes nothing, and so may take long."""

    @abstractmethod
    def insert(self, session: Session, table: str, pages: Pages) -> None:
        """Adds rows to a table of the draft, within a step."""

    @abstractmethod
    def fill(self, table: str, pages: Pages) -> None:
        """Adds any number of rows to a table of the draft, in steps of its own."""

    @abstractmethod
    def slices(self, table: str, key: str, placement_no: int) -> Iterator[tuple[int, int]]:
        """Ranges of an integer key that cut a placement's old rows into steps."""

    @abstractmethod
    def complete(self, last_step: Callable[[Session], None]) -> None:
        """Serves the draft, and keeps the publication before it for a rollback."""


class Target(ABC):
    """Threads share it. Each call borrows a connection, and none is carried into a fork."""

    name: str  # for messages and records: it holds no password
    is_in_process: bool

    def __init__(self) -> None:
        self._pool: Pool[Session] = Pool(self.is_in_process, self._make_locks)
        self._make_locks()

    def _make_locks(self) -> None:
        # An erasure may wait for a publication, and many at once would leave readers no connection.
        self.erasing = threading.Lock()
        self.starting = threading.Lock()  # for whoever starts a thread that writes here

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the idle connections. A later call opens new ones."""
        self._pool.close()

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A connection outside any transaction, to a target in today's format."""
        with self._explaining(), self._pool.borrowed(self._open, self._is_current) as session:
            yield session

    def call(self, statement: str, /, **values: Any) -> list[Row]:
        """One statement, in one round trip. In PostgreSQL, its names need their schema."""
        with self.session() as session:
            return session.run(statement, **values)

    def publication(self) -> dict[str, Any]:
        """The model of the placement that a call gets by default, and the publication's time."""
        found = self.rows(
            "select model, publication.published_at from publication cross join placements "
            "order by name <> 'default', placement_no limit 1"
        )
        if not found:
            raise self.unpublished()
        return {"model": found[0][0], "published_at": as_time(found[0][1])}

    def unpublished(self) -> DatabaseError:
        return DatabaseError(
            f"Nothing is published in {self.name}. Run `cfsql publish MODEL --to TARGET` first."
        )

    def check_table(self, session: Session, name: str) -> None:
        """A write through a view would change the shop's own tables."""
        if session.kind_of(name) != "table":
            raise DataError(
                f"In {self.name}, {name} is a view of your own tables, which cfsql never changes. "
                "Write to those tables instead."
            )

    as_time = staticmethod(as_time)

    @abstractmethod
    def is_ours(self) -> bool:
        """Whether cfsql has made its tables here."""

    @abstractmethod
    def prepare(self) -> None:
        """Makes the tables if there are none, and refuses a place that belongs to someone else."""

    @abstractmethod
    def rows(self, statement: str, /, **values: Any) -> list[Row]:
        """Runs one statement."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[Session]:
        """One transaction, whose statements all see the same rows."""

    @abstractmethod
    def writing(self, is_durable: bool = True) -> AbstractContextManager[Session]:
        """One transaction. If it is not durable, a power cut may undo it."""

    @abstractmethod
    def drafting(self) -> AbstractContextManager[Draft]:
        """Publications take turns. A draft that is not completed leaves nothing behind."""

    @abstractmethod
    def restore_previous(self) -> bool:
        """Serves the publication before the present one. Returns False if none is kept."""

    @abstractmethod
    def night_lock(self) -> AbstractContextManager[bool]:
        """Gives whether it got the lock. The lock ends with its process, however that ends."""

    @abstractmethod
    def settled_event_no(self) -> int | None:
        """A number up to which no event can still appear, or None if none is known."""

    @abstractmethod
    def scrub(self, user_ids: Sequence[str], thorough: bool) -> None:
        """Clears erased ids out of the files, as far as the database allows."""

    @abstractmethod
    def _open(self) -> Session:
        """Connects, and brings an earlier format up to date."""

    @abstractmethod
    def _is_current(self, session: Session) -> bool:
        """Whether an idle connection still leads to the target."""

    @abstractmethod
    def _explaining(self) -> AbstractContextManager[None]:
        """Puts the driver's errors into our own words."""
