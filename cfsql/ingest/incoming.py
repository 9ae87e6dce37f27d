"""The long half of `load`: reads every source into working tables. It needs no database."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cfsql.engine.reporter import counted
from cfsql.errors import DataError, UsageError
from cfsql.ingest.advice import catalogues, events, shapes
from cfsql.ingest.advice.wording import Origin
from cfsql.ingest.descriptions import Descriptions
from cfsql.ingest.faults import NothingToRead, ShapeError
from cfsql.ingest.options import Reading, Selection
from cfsql.ingest.queries import recorded, selected
from cfsql.ingest.reader import Reader
from cfsql.ingest.roles import DETAILS, RATINGS, TITLES, Content
from cfsql.ingest.sources import Source, is_database, label_of
from cfsql.ingest.tally import Tally


@dataclass(frozen=True)
class Request:
    """Sources of one kind, and how to read them."""

    sources: Sequence[Source]
    reading: Reading
    selection: Selection | None  # None for a file that only accompanies others
    names: Sequence[str] = ()  # of their tables in a query, if not their own


@dataclass(frozen=True)
class Listed:
    """A working table whose ids should be those of the ratings."""

    noun: str
    role: str
    table: str


@dataclass
class Incoming:
    reader: Reader
    append: bool
    min_rating: float | None
    has_events: bool = False  # whether the views `incoming` and `judged` stand
    has_details: bool = False  # whether there is more to store than `ratings` holds
    counts: dict[str, int] = field(
        default_factory=lambda: dict.fromkeys(("rows", "filtered", "merged", "skipped"), 0)
    )
    described: list[Descriptions] = field(default_factory=list)
    titles: list[tuple[str, str]] = field(default_factory=list)  # a table, and what it overrides
    listed: list[Listed] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def read_events(self, request: Request, keys: Sequence[str]) -> None:
        """`keys` are the roles of --replace."""
        engine = self.reader.engine
        is_plain = request.selection == Selection()
        if table := is_plain and recorded(self.reader, request.sources, self.append):
            engine.run("ingest/merge/incoming", events_read=table)
            self.counts["rows"] = rows = engine.value("select count(*) from incoming")
            self.notes.append(f"Read {counted(rows, 'recorded event')}.")
        elif not self._read_rows(request, keys):
            return
        self.has_events = True
        self.judge("incoming")
        self.counts["merged"] = merged = engine.value("select count(*) from superseded")
        self.has_details |= bool(merged)
        if merged:
            self.notes.append(
                f"Merged {counted(merged, 'row')} that repeat a user and item; "
                "the latest counts in ratings, and events has them all."
            )
        if self.min_rating is not None:
            self.counts |= engine.rows("ingest/merge/filtered")[0]
        if filtered := self.counts["filtered"]:
            self.notes.append(f"Left out {counted(filtered, 'rating')} under --min-rating.")

    def _read_rows(self, request: Request, keys: Sequence[str]) -> bool:
        """Shows the usable rows as `incoming`. Returns whether there are any."""
        engine, content = self.reader.engine, RATINGS.needing(request.reading.columns)
        if (tally := self._read(request, content)) is None:
            return False
        needs = {"rating": "--min-rating"} if self.min_rating is not None else {}
        for role, flag in (needs | dict.fromkeys(keys, "--replace")).items():
            if lacking := tally.lacking(role):
                raise DataError(
                    f"{flag} needs {role}s, and {lacking[0]} has no such column. "
                    f"Name it with --columns {role}=NAME."
                )
        self._keep_titles(tally, "none" if self.append else "usual")
        engine.run("ingest/merge/incoming", events_read=tally.table)
        self.counts |= {"rows": tally.rows, "skipped": tally.rows - tally.good}
        self.has_details = any(batch.positions.keys() & set(DETAILS) for batch in tally.batches)
        self.notes += [*tally.column_notes(), f"Read {counted(tally.rows, 'row')}."]
        self.notes += tally.skipped_notes() + events.warnings(engine, _origin(request, tally))
        return True

    def judge(self, log: str) -> None:
        """Shows a table of events as `judged`, which says what counts in `ratings`."""
        self.reader.engine.run("ingest/merge/superseded", log=log)
        self.reader.engine.run("ingest/merge/judged", log=log, min_rating=self.min_rating)

    def read_titles(self, request: Request) -> None:
        if self._read_about(request, TITLES):
            self.listed.append(Listed("title", "item", self.titles[-1][0]))

    def read_descriptions(self, request: Request, content: Content) -> None:
        if (tally := self._read_about(request, content)) is None:
            return
        [role] = content.required
        described = Descriptions.of(self.reader.engine, tally, role, request.reading.time_format)
        self.described.append(described)
        self.notes += described.notes() + catalogues.notes(described, _origin(request, tally))
        noun = "catalogue's item" if role == "item" else "described user"
        self.listed.append(Listed(noun, role, described.cells))

    def _read_about(self, request: Request, content: Content) -> Tally | None:
        if tally := self._read(request, content):
            self._keep_titles(tally, "any")
            label = tally.batches[0].label
            self.notes += tally.column_notes() + tally.skipped_notes(f"In {label}: ")
        return tally

    def _read(self, request: Request, content: Content) -> Tally | None:
        """None for an increment without rows, which is no error."""
        sources, reading = request.sources, request.reading
        if request.selection is None and is_database(sources[0]):
            raise UsageError(
                f"{label_of(sources[0])} is a database, and --table or --query can describe only "
                "one source. Load it with a command of its own."
            )
        selection = request.selection or Selection()
        content = replace(content, may_be_empty=self.append)
        try:
            with selected(self.reader, sources, selection, content, reading, request.names) as rows:
                tally = self.reader.read(rows, content, reading, keeps_guests=content.has_pairs)
        except ShapeError as error:
            if selection != Selection():
                raise
            raise shapes.with_query(error, self.reader, sources, reading) from None
        except NothingToRead:
            if not self.append:
                raise
            tally = Tally("")
        if tally.good or tally.guests:
            return tally
        if tally.has_faults:
            raise tally.nothing_to_read(content.noun)
        self.counts |= {"rows": tally.rows, "skipped": tally.rows} if content.has_pairs else {}
        self.notes += [*tally.skipped_notes(), f"There is nothing new in {label_of(sources[0])}."]
        return None

    def _keep_titles(self, tally: Tally, overrides: str) -> None:
        if any("title" in batch.positions for batch in tally.batches):
            self.reader.engine.run("ingest/merge/new_titles", rows=tally.table)
            self.titles.append((self.reader.keep("new_titles", "titles"), overrides))


def _origin(request: Request, tally: Tally) -> Origin:
    is_plain = (request.selection or Selection()) == Selection() and len(request.sources) == 1
    return Origin(request.sources[0] if is_plain else None, tally.batches[0], request.reading)
