"""Takes sources through the first three stages, into working tables. No database need be open."""

import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, groupby
from pathlib import Path

import duckdb

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.errors import DataError
from cfsql.ingest.cells.parsing import COLUMNS, Parser, padded
from cfsql.ingest.cells.tally import Tally
from cfsql.ingest.columns.assignment import assign
from cfsql.ingest.failures import NothingToRead
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import ANY_TABLE, Subject
from cfsql.ingest.sources import Source, expanded, formats, label_of
from cfsql.ingest.sources.opened import Opened, Opener, TextTable

EVENT_COLUMNS = ("user_id", "item_id", "rating", "rated_at", "basket_id", "event", "quantity")
_NO_ROWS = "select {}, 0::bigint as position, null::varchar as fault limit 0".format(
    ", ".join(f"null::{kind} as {name}" for name, kind in COLUMNS.values())
)


class Reader:
    def __init__(self, engine: DuckDBEngine, scratch: Path) -> None:
        self.engine = engine
        self.scratch = scratch
        self._kept: list[str] = []
        self._numbers = count(1)
        self._has_macros = False

    def table(
        self,
        sources: Sequence[Source],
        subject: Subject,
        reading: Reading,
        needs: Collection[str] = (),
    ) -> str:
        """The name of a new table of the good rows: the columns of `events`, and `position`.

        Lists have `rank` and `score` too. A column that a file lacks is null. So is an optional
        one that cannot be read, unless its role is in `needs`, which makes that an error.
        """
        with self.passing():
            tally = self.read(sources, subject.needing(needs), reading)
            extra = [role for role in ("rank", "score") if role in subject.optional]
            kept = [*EVENT_COLUMNS, "position", *extra]
            self.engine.run("ingest/cells/good_rows", rows=tally.table, kept=kept)
        for note in tally.skipped_notes(f"In {label_of(sources[0])}: "):
            self.engine.reporter.note(note)
        return self.keep("good_rows", "read")

    def read(
        self,
        sources: Sequence[Source],
        subject: Subject,
        reading: Reading,
        keeps_guests: bool = False,
    ) -> Tally:
        """Reads every row, good or not, into the view that the tally names."""
        tally, queries = Tally(f"rows_{next(self._numbers)}", keeps_guests), []
        with self.opener(subject, reading) as opener:
            opened = list(_opened(opener, expanded(sources), tally))
            for _, group in groupby(opened, key=lambda source: source.form):
                alike = list(group)
                with _blaming(alike[0].label, opener.folder):
                    roles = assign(opener.show(alike), subject, reading)
                    faults = Parser(self.engine, roles).parse()
                parsed = self.keep("parsed", "parsed")
                queries.append(padded(parsed, roles, tally.rows))
                tally.add(parsed, roles, faults)
        if not tally.good and not subject.may_be_empty:
            raise tally.nothing_to_read(subject.noun)
        if subject.required:  # other tables are read batch by batch, as their columns may differ
            query = " union all ".join(queries or [_NO_ROWS])
            self.engine.connection.execute(f"create temp view {tally.table} as {query}")
        return tally

    def head(self, source: Source, reading: Reading) -> TextTable:
        """The names and the first rows of any table."""
        with self.opener(ANY_TABLE, reading) as opener, _blaming(label_of(source), opener.folder):
            return opener.show([formats.opened(opener, expanded([source])[0])])

    @contextmanager
    def opener(self, subject: Subject, reading: Reading) -> Iterator[Opener]:
        self.engine.connection.execute("set timezone = 'UTC'")
        if not self._has_macros:
            self.engine.run("ingest/macros")
            self._has_macros = True
        with tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as folder:
            yield Opener(self.engine, Path(folder), subject, reading)

    def keep(self, table: str, stem: str) -> str:
        """Gives a working table a name of its own, so that the step that made it can run again."""
        name = f"{stem}_{next(self._numbers)}"
        self.engine.connection.execute(f"alter table cf.{table} rename to {name}")
        self._kept.append(name)
        return f"cf.{name}"

    @contextmanager
    def passing(self) -> Iterator[None]:
        """Afterwards drops the tables that were kept meanwhile, once their rows are copied."""
        earlier = len(self._kept)
        yield
        while len(self._kept) > earlier:
            self.engine.connection.execute(f"drop table if exists cf.{self._kept.pop()}")


def _opened(opener: Opener, sources: Sequence[Source], tally: Tally) -> Iterator[Opened]:
    for source in sources:
        try:
            with _blaming(label_of(source), opener.folder):
                yield formats.opened(opener, source)
        except NothingToRead:
            if len(sources) == 1 and not opener.subject.may_be_empty:
                raise
            tally.empty_files.append(label_of(source))


@contextmanager
def _blaming(label: str, folder: Path) -> Iterator[None]:
    """Puts DuckDB's complaints about a file into our words. Its complaints about the disk pass."""
    try:
        yield
    except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
        reason = str(error).splitlines()[0].replace(str(folder), "its copy ")
        raise DataError(f"Cannot read {label}; save it again. {reason}") from error
