"""`load`: reads everything first, then changes the database in one short transaction."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.errors import DataError, UsageError
from cfsql.ingest.inputs import ReadRows, read
from cfsql.ingest.merge import descriptions, recorded, summary
from cfsql.ingest.merge.events import Arrivals, Merge
from cfsql.ingest.options import Reading, Selection
from cfsql.ingest.reader import Reader
from cfsql.ingest.roles import CATALOGUE, PEOPLE, RATINGS, TITLES, Subject
from cfsql.ingest.sources import Source, files_of, is_database
from cfsql.store.fits import Fits
from cfsql.store.tables import Store

if TYPE_CHECKING:
    from cfsql.serving.target import Target

_STREAMING_MEMORY, _STREAMING_THREADS = 600_000_000, 3


@dataclass(frozen=True)
class Load:
    sources: Sequence[Source] = ()
    titles: "Source | None" = None
    append: bool = False
    min_rating: float | None = None
    reading: Reading = field(default_factory=Reading)
    catalogue: "Source | None" = None
    people: "Source | None" = None
    selection: Selection = field(default_factory=Selection)
    replace: tuple[str, ...] = ()  # the roles by which an incoming event replaces stored ones
    names: Sequence[str] = ()  # of the sources' tables in a query, if not their own
    kinds: Mapping[str, str] = field(default_factory=dict)  # corrections of their meanings
    keeps_recorded: bool = False  # whether a whole history replaces only the exported events
    target: "Target | None" = None  # whose recorded events to append, in place of `sources`

    def __post_init__(self) -> None:
        if not (self.inputs or self.kinds or self.target):
            raise UsageError(
                "Name a file of ratings to load, --titles FILE, --catalogue FILE or --people FILE."
            )
        if self.selection != Selection() and not self.sources and len(self.inputs) > 1:
            raise UsageError("--query and --table describe one source. Load these one by one.")
        if self.replace and not (self.append and self.sources):
            raise UsageError("--replace needs --append, and a file of events.")

    @property
    def inputs(self) -> list[Source]:
        given = (*self.sources, self.titles, self.catalogue, self.people)
        return [source for source in given if source is not None]

    def run(self, reader: Reader, store: Store) -> dict[str, int]:
        """Returns the counts, which it also reports in words.

        It holds no lock while it reads its sources, and only the read lock while it works out
        what will change. That work is done again if another has written meanwhile.
        """
        if not (self.inputs or self.target):
            store.file.read()  # a correction alone makes no database
        with _in_little_memory(store.engine, any(map(is_database, self.sources))):
            arrivals, merge, stamp = self._read(reader, store), None, None
            if store.file.exists():
                store.file.read()
                if store.is_current():
                    merge, stamp = Merge(store, arrivals), store.file.stamp()
            with store.file.writing():
                merge = self._write(store, arrivals, merge if store.file.stamp() == stamp else None)
        read_notes = [note for rows in arrivals.inputs for note in rows.notes]
        for note in [*read_notes, *merge.notes, summary.holdings(store, merge.totals)]:
            store.engine.reporter.note(note)
        return {"rows": 0, **merge.totals} | merge.counts

    def _read(self, reader: Reader, store: Store) -> Arrivals:
        store.engine.run("ingest/merge/arrivals")
        with reader.engine.reporter.progress("Reading"):
            news = recorded.read(store, self.target) if self.target else None
            store.file.release()
            events = self._events(reader) if self.sources else None
            given = {CATALOGUE: self.catalogue, PEOPLE: self.people, TITLES: self.titles}
            others = [self._one(reader, one, key) for key, one in given.items() if one is not None]
        rules = (self.keeps_recorded, self.min_rating, self.replace, self.kinds)
        return Arrivals(bool(self.sources) and not self.append, *rules, events, news, others)

    def _events(self, reader: Reader) -> ReadRows:
        subject = replace(RATINGS.needing(self.reading.columns), may_be_empty=self.append)
        rows = read(reader, self.sources, subject, self.reading, self.selection, self.names)
        needs = {"rating": "--min-rating"} if self.min_rating is not None else {}
        for role, flag in (needs | dict.fromkeys(self.replace, "--replace")).items():
            if rows.table and any(role not in one.positions for one in rows.tally.batches.values()):
                raise DataError(f"{flag} needs {role}s in every file. Pass --columns {role}=NAME.")
        return rows

    def _one(self, reader: Reader, source: Source, subject: Subject) -> ReadRows:
        """A source of descriptions. The options describe the events instead, if there are any."""
        reading = self.reading.for_companion() if self.sources else self.reading
        selection = Selection() if self.sources else self.selection
        subject = replace(subject, may_be_empty=self.append)
        return read(reader, [source], subject, reading, selection)

    def _write(self, store: Store, arrivals: Arrivals, merge: Merge | None) -> Merge:
        engine = store.engine
        # Ids repeat, so a dictionary packs them best, and trying FSST would only cost time.
        packing = engine.configured(disabled_compression_methods="fsst")
        with engine.reporter.progress("Storing"), packing, store.writing(sweep=False):
            if merge is None or arrivals.is_whole:
                store.create_schema(afresh=arrivals.is_whole)
            merge = merge or Merge(store, arrivals)
            merge.write()
            if merge.counts["filtered"] and not merge.totals["ratings"]:
                raise DataError(f"--min-rating {self.min_rating:g} leaves no ratings. Lower it.")
            described = [one for one in arrivals.others if one.tally.subject.keeps_record]
            for rows in (rows for rows in described if rows.table):
                descriptions.write(store, rows, self.append)
            of_events = "none" if self.append else "usual"
            for rows in (rows for rows in arrivals.inputs if rows.titles):
                overrides = of_events if rows is arrivals.events else "any"
                engine.run("ingest/merge/write/items", titles=rows.titles, overrides=overrides)
            merge.totals["titles"] = store.count("items")
            store.remember_inputs(files_of(self.inputs), arrivals.is_whole)
            # New pairs outdate the neighbours anyway, whatever a catalogue beside them changes.
            is_known = self.append and ("pairs" in merge.changed or not described)
            for what in Fits(store).drop_stale(merge.changed if is_known else None):
                merge.notes.append(f"Dropped the outdated {what}; `cfsql fit` stores new ones.")
        return merge


@contextmanager
def _in_little_memory(engine: DuckDBEngine, is_wanted: bool) -> Iterator[None]:
    """A load from a database often shares a machine with it, so by default it spills sooner."""
    resources = engine.resources
    if not is_wanted or any(resources.asked) or resources.memory <= _STREAMING_MEMORY:
        yield
        return
    with engine.configured(threads=_STREAMING_THREADS):
        engine.connection.execute(f"set memory_limit = '{_STREAMING_MEMORY:d}B'")
        try:
            yield
        finally:  # not from DuckDB's own account of it, which is rounded
            engine.connection.execute(f"set memory_limit = '{resources.memory:d}B'")
