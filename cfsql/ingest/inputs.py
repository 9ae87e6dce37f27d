"""What `load` reads: events, titles and descriptions, each into working tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from cfsql.engine.reporter import counted
from cfsql.errors import DataError, UsageError
from cfsql.ingest.advice import catalogues, events, shapes
from cfsql.ingest.advice.wording import Origin
from cfsql.ingest.cells.tally import Tally
from cfsql.ingest.cells.types import LIST, Column, cells_of, names_of, typed_columns
from cfsql.ingest.failures import NothingToRead, ShapeError
from cfsql.ingest.options import Reading, Selection
from cfsql.ingest.queries import selected
from cfsql.ingest.reader import Reader
from cfsql.ingest.roles import DETAILS, RATINGS, TITLES, Subject
from cfsql.ingest.sources import Source, is_database, label_of

_TYPE_WORDS = {"BIGINT": "number", "DOUBLE": "number", "VARCHAR": "text", LIST: "list"}
_MOST_NAMED = 30


@dataclass(frozen=True)
class Input:
    """Sources of one subject, and how to read them."""

    sources: Sequence[Source]
    reading: Reading
    selection: Selection | None  # None for a file that only accompanies others
    names: Sequence[str] = ()  # of the sources' tables in a query, if not their own
    may_be_empty: bool = False  # as a night's increment may


@dataclass
class ReadRows:
    """What one input held."""

    label: str
    notes: list[str]
    rows: int
    skipped: int
    table: str | None = None  # None if an input that may be empty is so
    titles: str | None = None  # a table of cells/new_titles.sql, if there are titles
    has_details: bool = False  # whether events have a basket, a kind or a quantity
    basket_is_session: bool | None = None  # None where there is no basket
    columns: list[Column] = field(default_factory=list)  # of descriptions


def read_events(reader: Reader, given: Input, needs: Mapping[str, str]) -> ReadRows:
    """The table has the columns of `events`, position and fault. `needs` maps roles to flags."""
    read, tally = _read(reader, given, RATINGS.needing(given.reading.columns))
    if read.table is None:
        return read
    batches = tally.batches.values()
    for role, flag in needs.items():
        if lacking := [one.table.label for one in batches if role not in one.positions]:
            raise DataError(
                f"{flag} needs {role}s, and {lacking[0]} has no such column. "
                f"Name it with --columns {role}=NAME."
            )
    read.has_details = any(one.positions.keys() & set(DETAILS) for one in batches)
    visits = [one.has_visits for one in batches if "basket" in one.positions]
    read.basket_is_session = all(visits) if visits else None
    read.notes = [*tally.column_notes(), f"Read {counted(tally.rows, 'row')}."]
    read.notes += [*tally.skipped_notes(), *events.warnings(_origin(given, tally))]
    return read


def read_titles(reader: Reader, given: Input) -> ReadRows:
    return _read(reader, given, TITLES)[0]


def read_descriptions(reader: Reader, given: Input, subject: Subject) -> ReadRows:
    """The table has a row for each item or user: its `id`, and the cells of the columns."""
    read, tally = _read(reader, given, subject)
    if read.table is None:
        return read
    engine, [role], (roles, *others) = reader.engine, subject.required, tally.batches.values()
    if others:
        raise DataError(
            f"{others[0].table.label} has other columns than {read.label}. "
            "Load them one by one, the later ones with --append."
        )
    engine.run("ingest/cells/described_rows", rows=tally.table)
    table, read.table = roles.table, f"cf.{role}_cells"
    names, title = names_of(table, roles.positions, role), [roles.positions.get("title")]
    spread = f"select id, {cells_of(table, names)} from cf.described_rows"
    engine.connection.execute(f"create or replace table {read.table} as {spread}")
    read.columns = typed_columns(engine, read.table, table, names, title, given.reading.time_format)
    size = engine.value(f"select count(*) from {read.table}")
    place = "the catalogue" if role == "item" else "the table of people"
    shown = ", ".join(
        f"{one.name} ({_TYPE_WORDS.get(one.type or 'VARCHAR', str(one.type).lower())})"
        for one in read.columns[:_MOST_NAMED]
    )
    read.notes.append(f"Read {counted(size, role)} for {place}{shown and f', with {shown}'}.")
    if repeats := tally.good - size:
        rule = " with its most frequent title" if "title" in roles.positions else ""
        one = "an item" if role == "item" else "a user"
        read.notes.append(
            f"Left out {counted(repeats, 'row')} of {place} that repeat {one}; "
            f"its last row{rule} counts."
        )
    read.notes += catalogues.notes(read.columns, _origin(given, tally))
    return read


def _read(reader: Reader, given: Input, subject: Subject) -> tuple[ReadRows, Tally]:
    sources, reading, label = given.sources, given.reading, label_of(given.sources[0])
    if given.selection is None and is_database(sources[0]):
        raise UsageError(
            f"{label} is a database, and --table or --query can describe only "
            "one source. Load it with a command of its own."
        )
    selection = given.selection or Selection()
    subject = replace(subject, may_be_empty=given.may_be_empty)
    try:
        with selected(reader, sources, selection, subject, reading, given.names) as rows:
            tally = reader.read(rows, subject, reading, keeps_guests=subject.has_pairs)
    except ShapeError as error:
        if selection != Selection() or not subject.has_pairs:
            raise
        raise shapes.with_query(error, reader, sources, reading) from None
    except NothingToRead:
        if not given.may_be_empty:
            raise
        tally = Tally("")
    if not (tally.good or tally.guests):
        if tally.has_faults:
            raise tally.nothing_to_read(subject.noun)
        notes = [*tally.skipped_notes(), f"There is nothing new in {label}."]
        return ReadRows(label, notes, tally.rows, tally.rows), tally
    label = tally.first.table.label
    notes = tally.column_notes() + tally.skipped_notes(f"In {label}: ")
    read = ReadRows(label, notes, tally.rows, tally.rows - tally.good, tally.table)
    if any("title" in one.positions for one in tally.batches.values()):
        reader.engine.run("ingest/cells/new_titles", rows=tally.table)
        read.titles = reader.keep("new_titles", "titles")
    return read, tally


def _origin(given: Input, tally: Tally) -> Origin:
    is_plain = (given.selection or Selection()) == Selection() and len(given.sources) == 1
    return Origin(given.sources[0] if is_plain else None, tally.first)
