"""Reads any sources into working tables. It needs no database to be open."""

import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, groupby
from pathlib import Path

import duckdb

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.errors import DataError
from cfsql.ingest.faults import NothingToRead
from cfsql.ingest.formats import Inspector, Part
from cfsql.ingest.options import Reading
from cfsql.ingest.parsing import NO_ROWS, Parser, padded
from cfsql.ingest.records import Batch, Opener
from cfsql.ingest.roles import ANY_TABLE, Content
from cfsql.ingest.sources import Source, expanded, label_of
from cfsql.ingest.tally import Tally

EVENT_COLUMNS = ("user_id", "item_id", "rating", "rated_at", "basket_id", "event", "quantity")


class Reader:
    def __init__(self, engine: DuckDBEngine, scratch: Path) -> None:
        self.engine = engine
        self.scratch = scratch
        self._kept: list[str] = []
        self._numbers = count(1)

    def table(
        self,
        sources: Sequence[Source],
        content: Content,
        reading: Reading,
        needs: Collection[str] = (),
    ) -> str:
        """The name of a new table of the good rows: the columns of `events`, and `position`.

        Lists have `rank` and `score` too. A column that a file lacks is null. So is an optional
        one that cannot be read, unless its role is in `needs`, which makes that an error.
        """
        with self.passing():
            tally = self.read(sources, content.needing(needs), reading)
            extra = [role for role in ("rank", "score") if role in content.optional]
            kept = [*EVENT_COLUMNS, "position", *extra]
            self.engine.run("ingest/read/good_rows", rows=tally.table, kept=kept)
        for note in tally.skipped_notes(f"In {label_of(sources[0])}: "):
            self.engine.reporter.note(note)
        return self.keep("good_rows", "read")

    @contextmanager
    def passing(self) -> Iterator[None]:
        """Afterwards drops the tables that were kept meanwhile, once their rows are copied."""
        earlier = len(self._kept)
        yield
        while len(self._kept) > earlier:
            self.engine.connection.execute(f"drop table if exists cf.{self._kept.pop()}")

    def read(
        self,
        sources: Sequence[Source],
        content: Content,
        reading: Reading,
        keeps_guests: bool = False,
    ) -> Tally:
        """Reads every row, good or not, into the view that the tally names."""
        tally = Tally(f"rows_{next(self._numbers)}", keeps_guests, content.may_be_empty)
        queries = []
        with self._inspecting(content, reading) as inspector:
            parts = self._parts(expanded(sources), inspector, tally)
            for _, alike in groupby(parts, key=lambda part: (part.kind, part.form)):
                group, parser = list(alike), Parser(inspector)
                with _blaming(group[0].label, inspector.folder):
                    batch, faults = parser.parse(group)
                tally.parsed.append(self.keep("parsed", "parsed"))
                queries.append(padded(tally.parsed[-1], batch, tally.rows))
                tally.warnings += parser.notes
                tally.add(batch, faults, reading.layout, content.keeps_record)
        if not tally.good and not content.may_be_empty:
            raise tally.nothing_to_read(content.noun)
        if content.required:  # other tables are read batch by batch, as their columns may differ
            query = " union all ".join(queries or [NO_ROWS])
            self.engine.connection.execute(f"create temp view {tally.table} as {query}")
        return tally

    def head(self, source: Source, reading: Reading) -> Batch:
        """The names and the first rows of any table."""
        with self._inspecting(ANY_TABLE, reading) as inspector:
            first = expanded([source])[0]
            with _blaming(label_of(first), inspector.folder):
                return Opener(inspector).open([inspector.part(first)])

    @contextmanager
    def _inspecting(self, content: Content, reading: Reading) -> Iterator[Inspector]:
        self.engine.connection.execute("set timezone = 'UTC'")
        self.engine.run("ingest/read/macros")
        with tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as folder:
            yield Inspector(self.engine, Path(folder), content, reading)

    def _parts(self, sources: Sequence[Source], inspector: Inspector, tally: Tally) -> list[Part]:
        parts = []
        for source in sources:
            try:
                with _blaming(label_of(source), inspector.folder):
                    parts.append(inspector.part(source))
            except NothingToRead:
                if len(sources) == 1 and not inspector.content.may_be_empty:
                    raise
                tally.empty_files.append(label_of(source))
        return parts

    def keep(self, table: str, stem: str) -> str:
        """Gives a working table a name of its own, so that the step that made it can run again."""
        name = f"{stem}_{next(self._numbers)}"
        self.engine.connection.execute(f"alter table cf.{table} rename to {name}")
        self._kept.append(name)
        return f"cf.{name}"


@contextmanager
def _blaming(label: str, folder: Path) -> Iterator[None]:
    """Puts DuckDB's complaints about a file into our words. Those about the disk pass."""
    try:
        yield
    except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
        reason = str(error).splitlines()[0].replace(str(folder), "its copy ")
        raise DataError(f"Cannot read {label}; save it again. {reason}") from error
