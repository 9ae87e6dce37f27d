"""What a task may ask of the place where the data is."""

from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from cfsql.engine.answer import Answer
from cfsql.engine.base import Backend
from cfsql.engine.duckdb import DuckDBEngine
from cfsql.engine.plan import Relation
from cfsql.engine.reporter import Reporter
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import Subject
from cfsql.ingest.sources import Source
from cfsql.parts.catalogue import Catalogue
from cfsql.parts.log import Log

if TYPE_CHECKING:
    from cfsql.ingest.merge import Load

Result = TypeVar("Result")
Sink = Callable[[Answer], Result]


class Data(Protocol):
    """Enough to make lists. A database, a snapshot and Spark all have it."""

    @property
    def backend(self) -> Backend: ...

    def log(self, may_be_empty: bool = False) -> Log:
        """All that was loaded. An event has the columns of `events`, and a `position` that orders
        the events of a pair at the same time."""

    def catalogue(self) -> Catalogue | None: ...

    def people(self) -> Relation | None: ...

    def titles(self) -> Relation:
        """(item_id, title)."""

    def labels(self, items: Relation) -> Relation:
        """The numbered items with their titles."""

    def read(
        self, source: Source, content: Subject, reading: Reading, needs: Collection[str] = ()
    ) -> Relation:
        """The good rows of a file, as events."""


class Workspace(Data, Protocol):
    """Where a whole command runs, on DuckDB or on Spark. Only `LocalWorkspace` has a database."""

    @property
    def reporter(self) -> Reporter: ...

    @property
    def local(self) -> DuckDBEngine: ...

    @property
    def scratch(self) -> Path: ...

    def command(self, write: bool = False, create: bool = False) -> AbstractContextManager[None]:
        """Encloses all work of one call."""

    def named_fits(self) -> dict[str, Any]:
        """The settings of each fitted model."""

    def load(self, load: "Load") -> dict[str, int]: ...

    def check_target(self, option: str, path: Path, inputs: Iterable[object]) -> None:
        """Refuses, before any work, a file that could not or must not be written."""

    def deliver(self, sink: Sink[Result], answer: Relation) -> Result: ...

    def close(self) -> None: ...


def working_copy(data: Data, relation: Relation) -> str:
    """A working table with these rows, even if the file has them too."""
    if not data.backend.is_stored(relation):
        return data.backend.table(relation.kept())
    return data.backend.table(relation.columns("*").kept())
