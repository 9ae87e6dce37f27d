"""Reads events on the cluster: the very rows that DuckDB's loader would find, or a refusal."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from pyspark.sql import DataFrame

from cfsql.engine.base import Row
from cfsql.engine.duckdb import DuckDBEngine
from cfsql.engine.reporter import Reporter, counted
from cfsql.engine.resources import Resources
from cfsql.engine.spark.engine import SparkEngine, union
from cfsql.errors import DataError, UsageError
from cfsql.ingest.columns.assignment import Roles
from cfsql.ingest.names import PLACEHOLDERS
from cfsql.ingest.options import MAX_ID_LENGTH, MAX_NUMBER, Reading
from cfsql.ingest.roles import IDS, Subject
from cfsql.ingest.sources import in_order
from cfsql.ingest.sources.opened import Opener
from cfsql.ingest.spark.files import CONVERT, ClusterFiles, location

_NO_VALUE = (
    r"^(#(N/A|NAME\?|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!)|\((not set|not provided|none)\))\z"
)
_FLOATS = [f"float_{role}" for role in IDS]
_PLACED = f"file string, block bigint, shift bigint, {' boolean, '.join(_FLOATS)} boolean"


@dataclass
class SparkReader:
    engine: SparkEngine
    reporter: Reporter
    subject: Subject
    reading: Reading
    _next_position: int = 0

    def read(self, sources: Sequence[object]) -> DataFrame:
        """Every row: the columns of `events`, title, position, and a fault unless it is good."""
        rest = replace(self.reading, columns={}, delimiter=None, header=None, quotes=None, hints={})
        paths = [location(one) for one in sources if isinstance(one, str | PathLike)]
        if rest != Reading(skip_bad_rows=rest.skip_bad_rows) or len(paths) < len(sources):
            raise UsageError(f"Spark reads only files of Parquet or plain UTF-8 CSV. {CONVERT}")
        with TemporaryDirectory() as folder:
            driver = DuckDBEngine.start(Resources.of(), self.reporter, Path(folder))
            with closing(driver.connection):
                driver.run("ingest/macros")
                opener = Opener(driver, Path(folder), self.subject, self.reading)
                return union([self._rows(ClusterFiles(self.engine, one), opener) for one in paths])

    def _rows(self, source: ClusterFiles, opener: Opener) -> DataFrame:
        with source.explained():
            cells, roles = source.open(opener)
            parsed = self.engine.query(
                "ingest/spark/parsed",
                cells=cells,
                **{f"needs_{one}": roles.is_strict(one) for one in ("rating", "time", "quantity")},
                user_header=roles.name("user"),
                item_header=roles.name("item"),
                max_id=MAX_ID_LENGTH,
                max_number=MAX_NUMBER,
                error=_NO_VALUE,
            ).localCheckpoint()
        blocks = self.engine.rows("ingest/spark/blocks", parsed=parsed)
        blocks.sort(key=lambda one: (in_order(unquote(one["file"])), one["block"]))
        files = [list(own) for _, own in groupby(blocks, lambda one: one["file"])]
        for own in files:
            for doubt in self._doubts(roles, own):
                raise DataError(f"{unquote(own[0]['file'])} has {doubt}. {CONVERT}")
        if not (good := _total(blocks, "good")):
            raise DataError(f"{source.path} has no {self.subject.noun}. Check the export.")
        most = self.engine.rows("ingest/spark/majorities", parsed=parsed, good=good)
        if roles.nobody or any(row["id"].lower() in PLACEHOLDERS for row in most):
            raise DataError(f"{source.path} has an id such as 0 that may mean none. {CONVERT}")
        size = _total(blocks, "size")
        summary = f"{source.path}: read {counted(size, 'row')}, skipped {size - good:,}."
        for note in [*roles.notes, summary]:
            self.reporter.note(note)
        placed = self.engine.sent([one for own in files for one in self._placed(own)], _PLACED)
        return self.engine.query("ingest/spark/placed", parsed=parsed, blocks=placed)

    def _doubts(self, roles: Roles, blocks: list[Row]) -> Iterator[str]:
        """What one file has that DuckDB might read otherwise."""
        examples = {name: value for block in blocks for name, value in block.items() if value}
        if foreign := examples.get("foreign_example"):
            yield f"text that Spark does not read: {foreign!r}"
        if "broken" in examples and not self.reading.skip_bad_rows:
            broken = counted(_total(blocks, "broken"), "broken row")
            example = examples["broken_example"]
            yield f"{broken}, such as {example!r}. Mend them or pass --skip-bad-rows"
        if "datelike" in examples and "clear_times" not in examples:
            yield f"times such as {examples['datelike']}, which may be dates or Unix seconds"
        if roles.rates_by_kind:
            yield "ratings in EVENT_VALUE"
        # Where the Parquet files of a folder differ, this one may keep the role in another column.
        for role in () if roles.table.sources else roles.positions.keys() - self.reading.columns:
            if f"with_{role}" not in examples and roles.claim(role).rivals(role):
                yield f"nothing in {roles.name(role)!r}. Choose its {role} with --columns"

    def _placed(self, blocks: list[Row]) -> Iterator[Row]:
        """The blocks of the next file, with their place in the input."""
        floats = {name: {block[name] for block in blocks} - {None} == {True} for name in _FLOATS}
        for block in blocks:
            shift = self._next_position - block["first_row"]
            self._next_position = shift + block["last_row"] + 1
            yield block | floats | {"shift": shift}


def _total(blocks: list[Row], name: str) -> int:
    return sum(block[name] for block in blocks)
