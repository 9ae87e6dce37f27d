"""What every kind of source has in common: it is opened, and then shown as a table of text."""

import glob
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import duckdb

from cfsql.engine.duckdb import DuckDBEngine, Row
from cfsql.errors import DataError
from cfsql.ingest.options import MAX_COLUMNS, MAX_LINE_BYTES, Reading
from cfsql.ingest.roles import Subject

SAMPLE_ROWS, _SAMPLE_CELLS = 4_000, 100_000
_NESTED = ("list", "array", "struct", "map")


@dataclass(frozen=True)
class Opened:
    """One source. The file `step` of sql/ingest/sources shows its rows as `source_rows`."""

    label: str
    names: list[str]  # of its columns; they are empty where it has no header
    step: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    path: Path | None = None  # of a file that the step reads
    relation: duckdb.DuckDBPyRelation | None = None  # of the step `relation`
    cell: str = "#{}"  # the expression for a column of `source_rows`, by its position
    typed: Collection[int] = ()  # the columns, from 1, whose source gives them a type
    nested: Collection[int] = ()  # the columns that hold lists or objects
    spelling: object = None  # what else its neighbours must share, to be read with it
    unit: str = "row"  # what an error counts in
    lines_above: int = 0  # the lines that the copy at `path` leaves out
    is_bare: bool = False  # whether each line is a full row, of cells that need no tidying
    counts_from_1904: bool = False  # as the day numbers of some workbooks do
    notes: Sequence[str] = ()

    @property
    def form(self) -> object:
        """Neighbours of one form are read together, as if they were one file."""
        shared = (self.step, self.names, self.parameters, self.spelling, self.counts_from_1904)
        return shared if self.path else id(self)


@dataclass(frozen=True)
class TextTable:
    """The names and the first rows of some sources of one form."""

    label: str
    names: list[str]
    sample: Sequence[Sequence[str | None]]  # trimmed, with None where a cell has no value
    sources: Sequence[Opened] = ()
    company: Sequence[Opened] = ()  # all the sources that are read at this time

    @property
    def first(self) -> Opened:
        return self.sources[0]

    @property
    def places(self) -> range:
        return range(1, len(self.names) + 1)

    def is_nested(self, at: int) -> bool:
        return any(at in source.nested for source in self.sources)

    @cached_property
    def _columns(self) -> list[tuple[str | None, ...]]:
        return list(zip(*self.sample, strict=True)) or [()] * len(self.names)

    def cells(self, at: int) -> Sequence[str | None]:
        return self._columns[at - 1]

    def values(self, at: int) -> list[str]:
        """The cells of a column of the sample, without the empty ones."""
        return list(filter(None, self.cells(at)))

    def called(self, at: int) -> str:
        """A column as messages name it."""
        return repr(self.names[at - 1]) if self.names[at - 1] else f"column {at}"


@dataclass
class Opener:
    """What it takes to open a source."""

    engine: DuckDBEngine
    folder: Path  # where copies go
    subject: Subject
    reading: Reading
    headers: dict[str, Any] = field(default_factory=dict)  # of text files, by their first line
    _numbers: Iterator[int] = field(default_factory=count)

    def new_path(self) -> Path:
        return self.folder / str(next(self._numbers))

    def saved(self, chunks: Iterable[str]) -> Path:
        with (path := self.new_path()).open("w", encoding="utf-8", newline="") as file:
            file.writelines(chunks)
        return path

    def run(self, step: str, *paths: Path, **parameters: object) -> list[Row]:
        files = [str(path) for path in paths]
        usual = {"files": files, "paths": list(map(glob.escape, files)), "max_line": MAX_LINE_BYTES}
        return self.engine.rows(f"ingest/sources/{step}", **usual, **parameters)

    def show(self, sources: Sequence[Opened], company: Sequence[Opened] = ()) -> TextTable:
        """Makes the view `text_rows` (c1, c2 and so on, file_no, line, problem)."""
        first, connection = sources[0], self.engine.connection
        if len(first.names) > MAX_COLUMNS:
            raise DataError(
                f"{first.label} has more than {MAX_COLUMNS:,} columns, which is the limit. Save "
                "only the ones needed, or pass --layout lists or --layout matrix if it is either."
            )
        if first.relation is not None:
            connection.register("relation", first.relation)
        shape = csv_shape(len(first.names), all(one.is_bare for one in sources))
        paths = [one.path for one in sources if one.path]
        self.run(first.step, *paths, **first.parameters, **shape)
        cell = next((one.cell for one in sources if one.cell != Opened.cell), Opened.cell)
        places = range(1, len(first.names) + 1)
        connection.execute(
            "create or replace temp view text_rows as select "
            + "".join(f"{cell.format(at)} as c{at}, " for at in places)
            + "cfsql_file as file_no, cfsql_line as line, cfsql_problem as problem from source_rows"
        )
        size = min(SAMPLE_ROWS, _SAMPLE_CELLS // len(places))
        sample = [row["cells"] for row in self.run("sample", most=size)]
        label = first.label + (f" and {len(sources) - 1:,} more" if sources[1:] else "")
        return TextTable(label, first.names, sample, sources, company)


def csv_shape(width: int, is_bare: bool) -> dict[str, object]:
    """The parameters of delimited.sql that hold for all its files together."""
    spare = [] if is_bare else ["extra_1", "extra_2", "extra_3"]
    names = [*(f"c{at}" for at in range(1, width)), "last", *spare]
    return {"columns": dict.fromkeys(names, "varchar"), "is_bare": is_bare}


def of_relation(
    label: str, relation: duckdb.DuckDBPyRelation, untyped: Collection[int] = ()
) -> Opened:
    """Opens any rows that DuckDB can read. The text of the columns `untyped` may be any type."""
    kinds = dict(enumerate(relation.types, 1))
    return Opened(
        label,
        relation.columns,
        "relation",
        relation=relation,
        typed=kinds.keys() - untyped,
        nested={at for at, kind in kinds.items() if kind.id in _NESTED},
        spelling=list(map(str, relation.types)),
    )
