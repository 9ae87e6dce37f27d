"""`load`: reads everything first, then changes the database in one short transaction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.errors import DataError, UsageError
from cfsql.ingest import summary
from cfsql.ingest.options import Reading, Selection
from cfsql.ingest.reader import Reader
from cfsql.ingest.roles import CATALOGUE, PEOPLE
from cfsql.ingest.sources import Source, files_of, is_database
from cfsql.store.fits import Fits
from cfsql.store.tables import Store

if TYPE_CHECKING:
    from cfsql.ingest.incoming import Incoming

_STREAMING_MEMORY, _STREAMING_THREADS = 600_000_000, 3


@dataclass
class Outcome:
    """What the database holds after a load."""

    totals: dict[str, int]
    notes: list[str]
    changed: set[str] = field(default_factory=set)  # of the origins "pairs" and "events"


@dataclass(frozen=True)
class Load:
    sources: Sequence[Source]
    titles: "Source | None"
    append: bool
    min_rating: float | None
    reading: Reading
    catalogue: "Source | None" = None
    people: "Source | None" = None
    selection: Selection = Selection()
    replace: tuple[str, ...] = ()  # the roles by which an incoming event replaces stored ones
    names: Sequence[str] = ()  # of the sources' tables in a query, if not their own

    def __post_init__(self) -> None:
        if not self.inputs:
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

    @property
    def is_afresh(self) -> bool:
        """Whether the stored events all give way to new ones."""
        return bool(self.sources) and not self.append

    def run(self, reader: Reader, store: Store) -> dict[str, int]:
        """Returns the counts, which it also reports in words.

        It holds no lock while it reads its sources, and only the read lock while it works out
        what an append will change. That work is done again if another has written meanwhile.
        """
        with _in_little_memory(store.engine, any(map(is_database, self.sources))):
            return self._run(reader, store)

    def _run(self, reader: Reader, store: Store) -> dict[str, int]:
        store.file.release()
        incoming, planned, stamp = self._read(reader), None, None
        if not self.is_afresh and store.file.exists():
            store.file.read()
            if store.is_current():
                planned, stamp = self._plan(incoming, store), store.file.stamp()
        with store.file.writing():
            outcome = self._write(incoming, store, planned if store.file.stamp() == stamp else None)
        for note in [*incoming.notes, *outcome.notes, summary.holdings(store, outcome.totals)]:
            store.engine.reporter.note(note)
        return {"rows": 0, **outcome.totals} | incoming.counts

    def _read(self, reader: Reader) -> "Incoming":
        from cfsql.ingest.incoming import Incoming, Request  # other commands start without it

        incoming = Incoming(reader, self.append, self.min_rating)
        # The options describe the events, if there are any.
        beside = (
            (self.reading.for_companion(), None) if self.sources else (self.reading, self.selection)
        )
        with reader.engine.reporter.progress("Reading"):
            if self.sources:
                request = Request(self.sources, self.reading, self.selection, self.names)
                incoming.read_events(request, self.replace)
            if self.catalogue is not None:
                incoming.read_descriptions(Request([self.catalogue], *beside), CATALOGUE)
            if self.people is not None:
                incoming.read_descriptions(Request([self.people], *beside), PEOPLE)
            if self.titles is not None:
                incoming.read_titles(Request([self.titles], *beside))
        return incoming

    def _plan(self, incoming: "Incoming", store: Store) -> Outcome:
        """For a load that keeps the stored events: all that has to read them. Writes nothing."""
        if not incoming.has_events:
            return Outcome(*summary.of_ratings(store, "store.ratings", incoming))
        engine = store.engine
        options = {"replace": list(self.replace), "min_rating": self.min_rating}
        engine.run("ingest/append/touched", **options)
        engine.run("ingest/append/appended", **options)
        incoming.judge("appended")
        [changes] = engine.rows("ingest/append/changes")
        totals, notes = summary.of_ratings(store, "future_ratings", incoming)
        notes = [*summary.of_changes(changes), *summary.of_times(store, "future_times"), *notes]
        changed = {"events"} if changes["histories"] else set()
        changed |= {"pairs"} if changes["added"] or changes["removed"] else set()
        return Outcome(totals, notes, changed)

    def _write(self, incoming: "Incoming", store: Store, planned: Outcome | None) -> Outcome:
        engine = store.engine
        # Ids repeat, so a dictionary packs them best, and trying FSST would only cost time.
        packing = engine.configured(disabled_compression_methods="fsst")
        with engine.reporter.progress("Storing"), packing, store.writing(sweep=False):
            if planned is None:
                store.create_schema(afresh=self.is_afresh)
            if self.is_afresh:
                outcome = self._write_afresh(incoming, store)
            else:
                outcome = planned or self._plan(incoming, store)
                if outcome.changed:
                    engine.run("ingest/append/applied")
                    engine.run("ingest/write/new_details", min_rating=self.min_rating)
            if incoming.counts["filtered"] and not outcome.totals["ratings"]:
                raise DataError(f"--min-rating {self.min_rating:g} leaves no ratings. Lower it.")
            for described in incoming.described:
                described.write(store, self.append)
            for table, overrides in incoming.titles:
                engine.run("ingest/write/items", titles=table, overrides=overrides)
            outcome.totals["titles"] = store.count("items")
            store.remember_inputs(files_of(self.inputs), self.is_afresh)
            # New pairs outdate the neighbours anyway, whatever a catalogue beside them changes.
            is_known = self.append and ("pairs" in outcome.changed or not incoming.described)
            for what in Fits(store).drop_stale(outcome.changed if is_known else None):
                outcome.notes.append(f"Dropped the outdated {what}; `cfsql fit` stores new ones.")
        return outcome

    def _write_afresh(self, incoming: "Incoming", store: Store) -> Outcome:
        engine, notes = store.engine, []
        if remaining := store.count("ratings"):  # they have columns of the user's own
            engine.run("ingest/write/absent_ratings")
            engine.run("ingest/write/changed_ratings")
            notes.append("Your own columns of ratings keep their values for the pairs that remain.")
        engine.run("ingest/write/new_ratings", any_stored=bool(remaining))
        if incoming.has_details:
            engine.run("ingest/write/new_details", min_rating=self.min_rating)
        totals, warnings = summary.of_ratings(store, "store.ratings", incoming)
        times = "incoming" if self.min_rating is None else "store.cfsql_events"
        return Outcome(totals, [*notes, *summary.of_times(store, times), *warnings])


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
