"""What `load` reads: events, titles and descriptions, each into working tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.engine.reporter import counted
from cfsql.errors import DataError
from cfsql.ingest import advice
from cfsql.ingest.cells.tally import Tally
from cfsql.ingest.cells.types import Column, cells_of, names_of, typed_columns
from cfsql.ingest.columns.assignment import ShapeError
from cfsql.ingest.options import Reading, Selection
from cfsql.ingest.queries import selected
from cfsql.ingest.reader import Reader
from cfsql.ingest.roles import Subject
from cfsql.ingest.sources import NothingToRead, Source, label_of

_TYPE_WORDS = {"BIGINT": "number", "DOUBLE": "number", "VARCHAR": "text", "VARCHAR[]": "list"}


@dataclass
class ReadRows:
    """What some sources of one subject held."""

    tally: Tally
    notes: list[str]
    table: str | None = None  # of events, or of each id and its cells; None if there are no rows
    titles: str | None = None  # a table of cells/new_titles.sql, if there are titles
    columns: list[Column] = field(default_factory=list)  # of descriptions

    @property
    def role(self) -> str:
        """What a row describes, in a file of titles, items or people."""
        return self.tally.subject.required[0]


def read(
    reader: Reader,
    sources: Sequence[Source],
    subject: Subject,
    reading: Reading,
    selection: Selection,
    names: Sequence[str] = (),
) -> ReadRows:
    """`names` are for the sources' tables in a query, in place of their own."""
    is_plain, tally = selection == Selection(), Tally(subject, label_of(sources[0]))
    try:
        with selected(reader, sources, selection, subject, reading, names) as chosen:
            tally = reader.read(chosen, subject, reading)
    except ShapeError as error:
        remedy = is_plain and subject.has_pairs and advice.remedy(error.table, sources)
        raise DataError(f"{error.problem} {remedy}" if remedy else str(error)) from None
    except NothingToRead:
        if not subject.may_be_empty:
            raise
    if not (tally.sizes["good"] or tally.sizes["guest"]):
        if tally.has_faults:
            raise tally.nothing_to_read()
        return ReadRows(tally, [*tally.notes(), f"There is nothing new in {tally.label}."])
    rows = ReadRows(tally, tally.column_notes + tally.notes(), tally.table)
    if any("title" in one.positions for one in tally.batches.values()):
        reader.engine.run("ingest/cells/new_titles", rows=tally.table)
        rows.titles = reader.keep("new_titles")
    if subject.keeps_record:
        _describe(reader.engine, rows)
    source = sources[0] if is_plain and len(sources) == 1 else None
    rows.notes += advice.notes(next(iter(tally.batches.values())), rows.columns, source)
    return rows


def _describe(engine: DuckDBEngine, rows: ReadRows) -> None:
    """Leaves a row for each item or user, and gives the columns their types."""
    roles, *others = rows.tally.batches.values()
    if others:
        raise DataError(
            f"{others[0].table.label} has other columns than {roles.table.label}. "
            "Load them one by one, the later ones with --append."
        )
    engine.run("ingest/cells/described_rows", rows=rows.table)
    role, table = rows.role, roles.table
    names, rows.table = names_of(table, roles.positions, role), f"cf.{role}_cells"
    spread = f"select id, {cells_of(table, names)} from cf.described_rows"
    engine.connection.execute(f"create or replace table {rows.table} as {spread}")
    title = [roles.positions.get("title")]
    rows.columns = typed_columns(engine, rows.table, roles, names, title)
    size = engine.value(f"select count(*) from {rows.table}")
    types = {one.name: one.type or "VARCHAR" for one in rows.columns[:30]}
    shown = [f"{name} ({_TYPE_WORDS.get(kind, kind.lower())})" for name, kind in types.items()]
    rows.notes.append(f"Described {counted(size, role)} by: {', '.join(['id', *shown])}.")
    if repeats := rows.tally.sizes["good"] - size:
        rows.notes.append(f"Left out {counted(repeats, 'row')} that repeat their {role}.")
