"""Where a command runs: the engine, the database, and room for working tables."""

import weakref
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from cfsql.engine import scratch
from cfsql.engine.batched import BatchedBackend
from cfsql.engine.connection import close_connection
from cfsql.engine.duckdb import DuckDBEngine
from cfsql.engine.failures import SAVED, explained, is_closed_pipe, is_interrupt
from cfsql.engine.plan import Relation, given, step
from cfsql.engine.reporter import Reporter
from cfsql.engine.resources import Resources
from cfsql.errors import UsageError
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import Subject, is_title
from cfsql.ingest.sources import Source
from cfsql.meanings import UNNAMED
from cfsql.output import files as output
from cfsql.parts.catalogue import Catalogue
from cfsql.parts.log import Log, Meanings, id_pairs
from cfsql.store.fits import Fits
from cfsql.store.tables import Store
from cfsql.workspace.base import Result, Sink, Workspace

if TYPE_CHECKING:
    from cfsql.ingest.merge import Load
    from cfsql.ingest.reader import Reader


class LocalWorkspace:
    def __init__(
        self, path: Path | None, resources: Resources, reporter: Reporter, temp_dir: Path | None
    ) -> None:
        self.scratch = scratch.new_folder(temp_dir)
        self._remove_scratch = weakref.finalize(self, scratch.remove, self.scratch)
        self.reporter = reporter
        self.local = DuckDBEngine.start(resources, reporter, self.scratch)
        self.store = Store(self.local, path)
        self._start_afresh()

    @cached_property
    def reader(self) -> "Reader":
        from cfsql.ingest.reader import Reader  # most commands read no file

        return Reader(self.local, self.scratch)

    def _start_afresh(self) -> None:
        """No command learns anything from the last: the data may have changed between them."""
        self.fits = Fits(self.store)
        self.backend = BatchedBackend(self.local, self.fits.table)
        self._log: Log | None = None
        self._read: dict[object, Relation] = {}

    def close(self) -> None:
        close_connection(self.local.connection)
        self._remove_scratch()

    @contextmanager
    def command(self, write: bool = False, create: bool = False) -> Iterator[None]:
        """Opens the database and a fresh `cf`, and puts every failure into our own words.

        The file is open for reading, or with `create` not at all if there is none yet. Long work
        comes first, and then `writing`. With `write`, the whole command is inside `writing`.
        """
        if not self._remove_scratch.alive:
            raise UsageError("This connection is closed. Call cfsql.connect() again.")
        self._start_afresh()
        try:
            self.local.connection.execute("detach database if exists cf; attach ':memory:' as cf")
            try:
                with self.store.opened(write, create):
                    yield
            finally:
                self.local.tidy_up()
        except (Exception, KeyboardInterrupt) as error:
            if is_interrupt(error):
                self.store.file.recover()
                self.local.tidy_up()
                raise KeyboardInterrupt from None
            if is_closed_pipe(error) or not isinstance(error, duckdb.Error | OSError):
                raise
            if self.store.file.has_written:
                error.add_note(SAVED)
            raise explained(error) from error

    def writing(self) -> AbstractContextManager[None]:
        """Trades the read lock for the write lock, inside `command`. Tables in `cf` stay.

        Afterwards the file is not attached: what reads `store` must come before, or follow
        `store.file.read()`. `DatabaseFile.writing` says how to notice another's write.
        """
        return self.store.file.writing()

    def named_fits(self) -> dict[str, Any]:
        return self.fits.settings() if self.store.columns("cfsql_meta") else {}

    def load(self, load: "Load") -> dict[str, int]:
        return load.run(self.reader, self.store)

    @contextmanager
    def twin(self) -> Iterator["LocalWorkspace"]:
        """Another connection to the same file, which any thread may use. Memory has only one."""
        if self.store.path is None:
            yield self
            return
        twin = LocalWorkspace(
            self.store.path, self.local.resources, self.reporter, self.scratch.parent
        )
        try:
            yield twin
        finally:
            twin.close()

    def log(self, may_be_empty: bool = False) -> Log:
        if self._log is None:
            if not (may_be_empty and self.store.columns("ratings")):
                self.store.check_ratings()
            events, corrections = given(self.store.events(), "events"), self.store.kinds()
            # The details have all that is no plain choice, and are quicker to read than the events.
            has_details = UNNAMED not in corrections and self.store.columns("cfsql_details")
            sorts = given("store.cfsql_details") if has_details else events
            meanings = Meanings.found(self.backend, sorts, corrections)
            self._log = Log(id_pairs(given("store.ratings", "pairs")), events, meanings)
        return self._log

    def catalogue(self) -> Catalogue | None:
        if (table := self.store.catalogue()) is None:
            return None
        described = self.local.connection.table(table)
        kinds = dict(zip(described.columns, described.types, strict=True))
        del kinds["item_id"]
        titles = {name for name in kinds if is_title(name)}
        return Catalogue(
            table,
            {n: kind.id in ("varchar", "list") and n not in titles for n, kind in kinds.items()},
            frozenset(name for name, kind in kinds.items() if kind.id in ("list", "array")),
        )

    def people(self) -> Relation | None:
        table = self.store.people()
        return given(table, "people") if table else None

    def titles(self) -> Relation:
        return given("store.items", "titles")

    def labels(self, items: Relation) -> Relation:
        return step("tasks/show/labels", numbers=items, titles=self.titles())

    def read(
        self, source: Source, content: Subject, reading: Reading, needs: Collection[str] = ()
    ) -> Relation:
        key = (id(source), content, repr(reading), frozenset(needs))
        if key not in self._read:  # each model of an evaluation asks for the same rules
            self._read[key] = given(self.reader.table([source], content, reading, needs))
        return self._read[key]

    def check_target(self, option: str, path: Path, inputs: Iterable[object]) -> None:
        files = [Path(one) for one in inputs if isinstance(one, str | PathLike)]
        output.check_target(option, path, files + self.store.protected_files())

    def deliver(self, sink: Sink[Result], answer: Relation) -> Result:
        return sink(self.backend.answer(answer))


def with_database(workspace: Workspace) -> LocalWorkspace:
    """For the work that needs the database file."""
    if not isinstance(workspace, LocalWorkspace):
        raise UsageError(
            "This needs a database, and Spark has none. Use DuckDB for it; --output saves a result."
        )
    return workspace
