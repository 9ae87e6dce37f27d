"""Takes sources through the first three stages, into working tables. No database need be open."""

import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count, groupby
from pathlib import Path

import duckdb

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.errors import DataError
from cfsql.ingest.cells.parsing import COLUMNS, padded, parse
from cfsql.ingest.cells.tally import Tally
from cfsql.ingest.columns.assignment import assign
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import Subject
from cfsql.ingest.sources import NothingToRead, Source, expanded, formats, label_of
from cfsql.ingest.sources.opened import Opener


class Reader:
    def __init__(self, engine: DuckDBEngine, scratch: Path) -> None:
        self.engine, self.scratch = engine, scratch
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
        tally = self.read(sources, subject.needing(needs), reading)
        idle = {"title", "rank", "score"} - set(subject.optional)
        kept = [name for name, _ in COLUMNS.values() if name not in idle]
        self.engine.run("ingest/cells/good_rows", rows=tally.table, kept=[*kept, "position"])
        self.finish(tally)
        return self.keep("good_rows")

    def read(self, sources: Sequence[Source], subject: Subject, reading: Reading) -> Tally:
        """Reads every row, good or not, into the view that the tally names."""
        self.engine.connection.execute("set timezone = 'UTC'")
        if not self._has_macros:
            self.engine.run("ingest/macros")
            self._has_macros = True
        tally = Tally(subject, label_of(sources[0]), f"rows_{next(self._numbers)}")
        files, opened, queries = expanded(sources), [], []
        with tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as folder:
            opener = Opener(self.engine, Path(folder), subject, reading)
            for file in files:
                with suppress(NothingToRead), _blaming(label_of(file), folder):
                    opened.append(formats.opened(opener, file))
            if opened and (empty := len(files) - len(opened)):
                tally.remarks.append(f"Warning: {empty:,} of {len(files):,} files had no rows.")
            for _, group in groupby(opened, key=lambda source: source.form):
                alike = list(group)
                with _blaming(alike[0].label, folder):
                    roles = assign(opener.show(alike, opened), subject, reading)
                    faults = parse(self.engine, roles)
                parsed = self.keep("parsed")
                queries.append(padded(parsed, roles.positions, tally.sizes.total()))
                tally.add(parsed, roles, faults)
        if not tally.sizes["good"] and not subject.may_be_empty:
            raise tally.nothing_to_read()
        if subject.required:  # other tables are read batch by batch, as their columns may differ
            nothing = padded("(select 0 as rowid, null::varchar as fault limit 0)", ())
            query = " union all ".join(queries) or nothing
            self.engine.connection.execute(f"create temp view {tally.table} as {query}")
        return tally

    def keep(self, table: str) -> str:
        """Gives a working table a name of its own, so that the step that made it can run again."""
        name = f"{table}_{next(self._numbers)}"
        self.engine.connection.execute(f"alter table cf.{table} rename to {name}")
        return f"cf.{name}"

    def finish(self, tally: Tally) -> None:
        """Once the rows are copied, drops their tables and says what was skipped."""
        for parsed in tally.batches:
            self.engine.connection.execute(f"drop table {parsed}")
        for note in tally.notes():
            self.engine.reporter.note(note)


@contextmanager
def _blaming(label: str, folder: str) -> Iterator[None]:
    """Puts DuckDB's complaints about a file into our words. Its complaints about the disk pass."""
    try:
        yield
    except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
        reason = str(error).splitlines()[0].replace(folder, "its copy ")
        raise DataError(f"Cannot read {label}; save it again. {reason}") from error
