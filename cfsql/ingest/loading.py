"""`load`: reads everything first, then changes the database in one short transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.engine.reporter import counted
from cfsql.errors import DataError
from cfsql.ingest.descriptions import Descriptions
from cfsql.ingest.options import Reading
from cfsql.ingest.reader import Reader
from cfsql.ingest.roles import CATALOGUE, DETAILS, PEOPLE, RATINGS, TITLES, Content
from cfsql.ingest.sources import Source, files_of
from cfsql.ingest.tally import Tally
from cfsql.store.fits import Fits
from cfsql.store.tables import Store


@dataclass
class Incoming:
    """What `Load.read` leaves in the working tables, for `Load.write`."""

    rows: int = 0
    skipped: int = 0
    merged: int = 0
    filtered: int = 0
    has_details: bool = False  # whether there is more to store than `ratings` holds
    described: list[Descriptions] = field(default_factory=list)
    titles: list[tuple[str, str]] = field(default_factory=list)  # a table, and what it overrides
    listed: list[tuple[str, str, str]] = field(default_factory=list)  # a noun, a role and a table
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Load:
    sources: Sequence[Source]
    titles: "Source | None"
    append: bool
    min_rating: float | None
    reading: Reading
    catalogue: "Source | None" = None
    people: "Source | None" = None

    @property
    def inputs(self) -> list[Source]:
        given = (*self.sources, self.titles, self.catalogue, self.people)
        return [source for source in given if source is not None]

    def run(self, reader: Reader, store: Store) -> dict[str, int]:
        """Holds no lock while it reads."""
        store.file.release()
        incoming = self.read(reader)
        with store.file.writing():
            return self.write(incoming, store)

    def read(self, reader: Reader) -> Incoming:
        """All the long work. It needs no database, and the same working tables as `write`."""
        incoming = Incoming()
        with reader.engine.reporter.progress("Reading"):
            if self.sources:
                self._read_ratings(reader, incoming)
            for source, content in ((self.catalogue, CATALOGUE), (self.people, PEOPLE)):
                if source is not None:
                    tally = self._read_items(reader, source, content, incoming)
                    role = content.required[0]
                    described = Descriptions.of(reader.engine, tally, role, None)
                    incoming.described.append(described)
                    incoming.notes += described.notes()
                    noun = "catalogue's item" if role == "item" else "described user"
                    incoming.listed.append((noun, role, described.cells))
            if self.titles is not None:
                self._read_items(reader, self.titles, TITLES, incoming)
                incoming.listed.append(("title", "item", incoming.titles[-1][0]))
        return incoming

    def _read_ratings(self, reader: Reader, incoming: Incoming) -> None:
        engine, content = reader.engine, RATINGS.needing(self.reading.columns)
        tally = reader.read(self.sources, content, self.reading, keeps_guests=True)
        if self.min_rating is not None and (unrated := tally.lacking("rating")):
            raise DataError(
                f"--min-rating needs ratings, and {unrated[0]} has no such column. "
                "Name it with --columns rating=NAME."
            )
        _keep_titles(reader, tally, incoming, "none" if self.append else "usual")
        engine.run("ingest/merge/incoming", events_read=tally.table)
        self._judge(engine, "incoming")
        incoming.rows, incoming.skipped = tally.rows, tally.rows - tally.good
        incoming.merged = engine.value("select count(*) from superseded")
        details = any(batch.positions.keys() & set(DETAILS) for batch in tally.batches)
        incoming.has_details = details or bool(incoming.merged)
        incoming.notes += [*tally.column_notes(), f"Read {counted(tally.rows, 'row')}."]
        incoming.notes += tally.skipped_notes()
        if incoming.merged:
            incoming.notes.append(
                f"Merged {counted(incoming.merged, 'row')} that repeat a user and item; "
                "the latest counts in ratings, and events has them all."
            )
        if self.min_rating is not None:
            incoming.filtered = engine.rows("ingest/merge/filtered")[0]["filtered"]
        if incoming.filtered:
            left_out = counted(incoming.filtered, "rating")
            incoming.notes.append(f"Left out {left_out} under --min-rating.")

    def _read_items(
        self, reader: Reader, source: Source, content: Content, incoming: Incoming
    ) -> Tally:
        reading = self.reading.for_companion() if self.sources else self.reading
        tally = reader.read([source], content, reading)
        _keep_titles(reader, tally, incoming, "any")
        skipped = [f"In {tally.batches[0].label}: {note}" for note in tally.skipped_notes()]
        incoming.notes += tally.column_notes() + skipped
        return tally

    def _judge(self, engine: DuckDBEngine, log: str) -> None:
        engine.run("ingest/merge/superseded", log=log)
        engine.run("ingest/merge/judged", log=log, min_rating=self.min_rating)

    def write(self, incoming: Incoming, store: Store) -> dict[str, int]:
        """One transaction. Returns the counts, which it also reports in words."""
        engine, notes = store.engine, list(incoming.notes)
        replacing = bool(self.sources) and not self.append
        # Ids repeat, so a dictionary packs them best, and trying FSST would only cost time.
        packing = engine.configured(disabled_compression_methods="fsst")
        with engine.reporter.progress("Storing"), packing, store.writing():
            store.create_schema(afresh=replacing)
            if self.sources:
                notes += self._write_ratings(incoming, store)
            for described in incoming.described:
                described.write(store, self.append)
            for table, overrides in incoming.titles:
                engine.run("ingest/write/items", titles=table, overrides=overrides)
            store.remember_inputs(files_of(self.inputs), replacing)
            totals = engine.rows("ingest/write/totals")[0]
            if self.sources and not totals["ratings"]:
                raise DataError(f"--min-rating {self.min_rating:g} leaves no ratings. Lower it.")
            notes += _odd_ids(totals.pop("odd_user"), totals.pop("odd_item"))
            notes += _unrated(engine, incoming.listed) if totals["ratings"] else []
            for what in Fits(store).drop_stale():
                notes.append(f"Dropped the outdated {what}; `cfsql fit` stores new ones.")
        titles = f", and {counted(totals['titles'], 'title')}" if totals["titles"] else ""
        notes.append(
            f"{store.name} holds {counted(totals['ratings'], 'rating')} of "
            f"{counted(totals['items'], 'item')} by {counted(totals['users'], 'user')}{titles}."
        )
        for note in notes:
            engine.reporter.note(note)
        counts = {name: getattr(incoming, name) for name in ("filtered", "merged", "skipped")}
        return {"rows": incoming.rows, **totals, **counts}

    def _write_ratings(self, incoming: Incoming, store: Store) -> list[str]:
        engine, replacing, notes = store.engine, not self.append, []
        before = store.count("ratings")
        if self.append:
            engine.run("ingest/merge/retained")
            engine.run("ingest/merge/appended")
            self._judge(engine, "appended")
            engine.run("ingest/write/outdated_details")
        if before:
            if replacing:
                engine.run("ingest/write/absent_ratings")
            engine.run("ingest/write/changed_ratings")
        removed = before - store.count("ratings")
        engine.run("ingest/write/new_ratings", any_stored=bool(before))
        if incoming.has_details or self.append:
            engine.run("ingest/write/new_details", min_rating=self.min_rating)
        if self.append and removed:
            notes.append(f"Removed {counted(removed, 'stored rating')} now under --min-rating.")
        if replacing and before:
            notes.append("Your own columns of ratings keep their values for the pairs that remain.")
        if self.min_rating is not None and (
            lost := engine.rows("ingest/write/lost_users")[0]["users"]
        ):
            notes.append(f"--min-rating left {counted(lost, 'user')} without any rating.")
        if self.append:
            notes.append(f"The number of ratings changed by {store.count('ratings') - before:+,}.")
        return notes


def _keep_titles(reader: Reader, tally: Tally, incoming: Incoming, overrides: str) -> None:
    if any("title" in batch.positions for batch in tally.batches):
        reader.engine.run("ingest/merge/new_titles", rows=tally.table)
        incoming.titles.append((reader.keep("new_titles", "titles"), overrides))


def _odd_ids(user: str | None, item: str | None) -> list[str]:
    return [
        f"Warning: most {side} ids are plain whole numbers, but some, such as {odd[:40]!r}, "
        f"are not. Each counts as its own {side}."
        for side, odd in (("user", user), ("item", item))
        if odd
    ]


def _unrated(engine: DuckDBEngine, listed: list[tuple[str, str, str]]) -> list[str]:
    notes = []
    for noun, role, table in listed:
        found = engine.rows("ingest/write/unrated", listed=table, role=role)[0]
        if found["unrated"] == found["size"] > 0:
            notes.append(
                f"Warning: no {noun} matches a rated {role}. Their ids are like "
                f"{found['example'][:40]!r}, rated ones like {found['rated_example'][:40]!r}."
            )
        elif found["unrated"]:
            notes.append(f"{found['unrated']:,} of the {noun}s match no rated {role}.")
    return notes
