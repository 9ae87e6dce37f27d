"""Where a command runs when the events are on a cluster."""

import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, cast

from pyspark.sql import DataFrame

from cfsql.engine.answer import Answer
from cfsql.engine.plan import Relation, step
from cfsql.engine.reporter import Reporter
from cfsql.engine.resources import Resources
from cfsql.engine.spark import session
from cfsql.engine.spark.backend import SparkBackend
from cfsql.engine.spark.engine import SparkEngine
from cfsql.errors import DataError, UsageError
from cfsql.ingest.merge import Load
from cfsql.ingest.options import Reading, Selection
from cfsql.ingest.roles import RATINGS, Subject
from cfsql.ingest.sources import Source, is_database
from cfsql.ingest.spark.files import CONVERT, ClusterFiles, location
from cfsql.ingest.spark.reading import SparkReader
from cfsql.output import spark as results
from cfsql.output.files import OutputFile
from cfsql.parts.catalogue import Catalogue
from cfsql.parts.log import Log, Meanings, id_pairs
from cfsql.workspace.base import Result, Sink
from cfsql.workspace.local import LocalWorkspace

_PAGE = 1_000  # rows


class SparkWorkspace:
    """The driver's own workspace, in memory, has what is small: titles, catalogue, lists of ids."""

    def __init__(
        self, resources: Resources, reporter: Reporter, temp_dir: Path | None, master: str
    ) -> None:
        with ExitStack() as stack:
            self.spark = SparkEngine(
                stack.enter_context(session.opened(master, resources, temp_dir))
            )
            self.driver = LocalWorkspace(None, resources, reporter, temp_dir)
            stack.callback(self.driver.close)
            with self.driver.command(create=True), self.driver.writing():
                self.driver.store.create_schema()
            self._opened = stack.pop_all()
        self.reporter, self.local, self.scratch = reporter, self.driver.local, self.driver.scratch
        # The events, the ratings, and the titles that came with them.
        self.tables: dict[str, DataFrame] = {}
        self._corrections: dict[str, str] = {}  # from --kinds
        self._meanings: Meanings | None = None

    def close(self) -> None:
        self._opened.close()

    @contextmanager
    def command(self, write: bool = False, create: bool = False) -> Iterator[None]:
        in_use = session.in_use(self.spark.session)
        with self.driver.command(), in_use, session.explaining("its work"):
            self.backend = SparkBackend(self.spark, self.driver.backend)
            self._given: dict[object, Relation] = {}
            try:
                yield
            finally:
                self.spark.drop_views()

    def named_fits(self) -> dict[str, Any]:
        return {}

    def load(self, load: Load) -> dict[str, int]:
        if load.append or load.target or load.min_rating is not None:
            raise UsageError("On Spark, load takes all the ratings at once, without --min-rating.")
        if load.sources and (load.selection != Selection() or any(map(is_database, load.sources))):
            raise UsageError(f"Spark takes events from files, without --query. {CONVERT}")
        tables = self._events(load) if load.sources else self.tables
        if len(load.inputs) > len(load.sources):
            titles, catalogue, people = map(
                self._nearby, (load.titles, load.catalogue, load.people)
            )
            reading = load.reading.for_companion() if load.sources else load.reading
            self.driver.load(
                Load([], titles, False, None, reading, catalogue, people, load.selection)
            )
        self.tables, self._meanings = tables, None
        stated = self._corrections | dict(load.kinds)  # an empty meaning takes a correction back
        self._corrections = {kind: meaning for kind, meaning in stated.items() if meaning}
        return {"ratings": tables["ratings"].count() if tables else 0}

    def _events(self, load: Load) -> dict[str, DataFrame]:
        content = RATINGS.needing(load.reading.columns)
        rows = SparkReader(self.spark, self.reporter, content, load.reading).read(load.sources)
        events = self.spark.query("ingest/merge/incoming", events_read=rows).localCheckpoint()
        return {
            "events": events,
            "ratings": self.spark.query("ingest/spark/ratings", events=events).localCheckpoint(),
            "titles": self.spark.query("ingest/cells/new_titles", rows=rows).localCheckpoint(),
        }

    def _nearby(self, source: "Source | None") -> "Source | None":
        if not isinstance(source, str | PathLike) or Path(source).exists() or is_database(source):
            return source
        folder = Path(tempfile.mkdtemp(dir=self.driver.scratch))
        return ClusterFiles(self.spark, location(source)).fetch(folder)

    def _table(self, name: str) -> Relation:
        if not self.tables:
            raise DataError("There are no ratings. Load a file first.")
        if name not in self._given:
            self._given[name] = self.backend.given(self.tables[name])
        return self._given[name]

    def log(self, may_be_empty: bool = False) -> Log:
        events = self._table("events")
        if self._meanings is None:
            self._meanings = Meanings.found(self.backend, events, self._corrections)
        return Log(id_pairs(self._table("ratings")), events, self._meanings)

    def catalogue(self) -> Catalogue | None:
        return self.driver.catalogue()

    def people(self) -> Relation | None:
        return self.driver.people()

    def titles(self) -> Relation:
        inputs = {"loaded": self.driver.titles(), "with_events": self._table("titles")}
        return step("ingest/spark/titles", **inputs)

    def labels(self, items: Relation) -> Relation:
        return step("tasks/show/labels", numbers=items, titles=self.titles())

    def read(
        self, source: Source, content: Subject, reading: Reading, needs: Collection[str] = ()
    ) -> Relation:
        if not (content.has_pairs and isinstance(source, str | PathLike)):
            return self.driver.read(source, content, reading, needs)
        key = (source, content, repr(reading), frozenset(needs))
        if key not in self._given:
            # Ratings and times that nothing asks for are no reason to refuse a file.
            idle = () if needs else ("rating", "time")
            optional = tuple(role for role in content.optional if role not in idle)
            content = replace(content.needing(needs), optional=optional)
            rows = SparkReader(self.spark, self.reporter, content, reading).read([source])
            self._given[key] = self.backend.given(
                rows.where("fault is null").drop("title", "fault")
            )
        return self._given[key]

    def check_target(self, option: str, path: Path, inputs: Iterable[object]) -> None:
        if option != "--output":
            self.driver.check_target(option, path, inputs)
        elif path.suffix.lower() == ".xlsx":
            raise UsageError("Spark does not write workbooks. End --output in .csv or .parquet.")
        elif path.exists():
            raise DataError(f"{path} exists, and Spark writes a new folder. Choose another name.")

    def deliver(self, sink: Sink[Result], answer: Relation) -> Result:
        with self.backend.timed(statement := self.backend.reading(answer)):
            frame = self.spark.session.sql(statement.text)
            if sink is Answer.pages:  # a table for a target need not fit on the driver
                return cast(Result, _pages(frame))
            if isinstance(sink, OutputFile):
                results.write(frame, sink)
                return cast(Result, None)
            table = self.local.connection.from_arrow(results.collected(frame))
        return sink(Answer(self.local.connection, table))


def _pages(frame: DataFrame) -> Iterator[list[tuple[Any, ...]]]:
    rows = map(tuple, frame.toLocalIterator())
    while page := list(islice(rows, _PAGE)):
        yield page
