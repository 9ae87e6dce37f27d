"""Reads events on the cluster: the very rows that DuckDB's loader would find, or a refusal."""

from collections import Counter, defaultdict
from collections.abc import Sequence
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
from cfsql.engine.spark.session import explaining
from cfsql.errors import DataError, UsageError
from cfsql.ingest.cells.parsing import COLUMNS
from cfsql.ingest.columns.assignment import Roles
from cfsql.ingest.names import PLACEHOLDERS
from cfsql.ingest.options import MAX_ID_LENGTH, MAX_NUMBER, Reading
from cfsql.ingest.reader import Reader
from cfsql.ingest.roles import IDS, Subject
from cfsql.ingest.sources import in_order
from cfsql.ingest.spark.files import CONVERT, ClusterFiles, ClusterRows, location

_NO_VALUE = (
    r"^(#(N/A|NAME\?|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!)|\((not set|not provided|none)\))\z"
)


@dataclass
class SparkReader:
    engine: SparkEngine
    reporter: Reporter
    subject: Subject
    reading: Reading
    _next_position: int = 0

    def read(self, sources: Sequence[object]) -> DataFrame:
        """Every row: the columns of `events`, title, position, and a fault unless it is good."""
        usual = Reading(skip_bad_rows=self.reading.skip_bad_rows)
        plain = replace(
            self.reading, columns={}, delimiter=None, header=None, quotes=None, hints={}
        )
        if plain != usual:
            raise UsageError(
                f"Spark reads UTF-8 CSV with ISO or Unix times, and Parquet. {CONVERT}"
            )
        paths = [location(one) for one in sources if isinstance(one, str | PathLike)]
        if len(paths) < len(sources):
            raise UsageError("Spark reads files, not DataFrames. Give a path or a URL.")
        with TemporaryDirectory() as folder:
            driver = DuckDBEngine.start(Resources.of(), self.reporter, Path(folder))
            reader = Reader(driver, Path(folder))
            with closing(driver.connection), reader.opener(self.subject, self.reading) as opener:
                opened = [ClusterFiles(self.engine, path).open(opener) for path in paths]
        batches = [self._batch(list(alike)) for _, alike in groupby(opened, lambda one: one.form)]
        return union(batches)

    def _batch(self, parts: list[ClusterRows]) -> DataFrame:
        roles = parts[0].roles
        label = roles.table.label + (f" and {len(parts) - 1:,} more" if parts[1:] else "")
        if roles.nobody or roles.rates_by_kind:
            raise DataError(
                f"{label} has a user id for guests, or ratings in EVENT_VALUE. {CONVERT}"
            )
        with explaining(f"reading {label}", CONVERT, DataError):
            parsed = self._parsed(parts)
        blocks = self.engine.rows("ingest/spark/blocks", parsed=parsed)
        files = defaultdict(list)
        blocks.sort(key=lambda one: (one["source"], in_order(unquote(one["file"])), one["block"]))
        for block in blocks:
            files[block["source"], block["file"]].append(block)
        for (_, file), own in files.items():
            self._check_file(unquote(file), roles, own)
        size, good = (sum(block[name] for block in blocks) for name in ("size", "good"))
        if not good:
            raise DataError(f"{label} has no {self.subject.noun}. Check the export.")
        self._check_ids(label, parsed, good)
        summary = f"{label}: read {counted(size, 'row')}, skipped {size - good:,}."
        for note in [*roles.notes, summary]:
            self.reporter.note(note)
        return self._placed(parsed, list(files.values()))

    def _parsed(self, parts: list[ClusterRows]) -> DataFrame:
        cells = [
            part.records.selectExpr(
                f"{source} as source",
                *("file", "block", "bigint(row) as row", "misfit", "is_broken"),
                *(f"{part.texts.get(role, 'string(null)')} as {role}_text" for role in COLUMNS),
            )
            for source, part in enumerate(parts)
        ]
        roles = parts[0].roles
        return self.engine.query(
            "ingest/spark/parsed",
            cells=union(cells),
            needs_rating=roles.is_strict("rating"),
            needs_time=roles.is_strict("time"),
            needs_quantity=roles.is_strict("quantity"),
            user_header=roles.name("user"),
            item_header=roles.name("item"),
            max_id=MAX_ID_LENGTH,
            max_number=MAX_NUMBER,
            error=_NO_VALUE,
        ).localCheckpoint()

    def _check_file(self, file: str, roles: Roles, blocks: list[Row]) -> None:
        total: Counter[str] = Counter()
        for block in blocks:
            total.update({name: value for name, value in block.items() if type(value) is int})
        examples = {name: value for block in blocks for name, value in block.items() if value}
        if foreign := examples.get("foreign_example"):
            raise DataError(f"{file} has text that Spark does not read: {foreign!r}. {CONVERT}")
        if total["broken"] and not self.reading.skip_bad_rows:
            raise DataError(
                f"{file} has {counted(total['broken'], 'broken row')}, such as "
                f"{examples['broken_example']!r}. Mend them or pass --skip-bad-rows. {CONVERT}"
            )
        if "datelike" in examples and not total["clear_times"]:
            raise DataError(
                f"{file}: a time such as {examples['datelike']} may be a date or Unix seconds. "
                f"{CONVERT}"
            )
        # Where the Parquet files of a folder differ, this one may keep the role in another column.
        guessed = (
            () if roles.table.sources else roles.positions.keys() - self.reading.columns.keys()
        )
        for role in guessed:
            if not total[f"with_{role}"] and roles.claim(role).rivals(role):
                raise DataError(
                    f"{file} has nothing in {roles.name(role)!r}, and another column could be "
                    f"its {role}. Choose with --columns. {CONVERT}"
                )

    def _check_ids(self, label: str, parsed: DataFrame, good: int) -> None:
        for row in self.engine.rows("ingest/spark/majorities", parsed=parsed, good=good):
            if row["id"].lower() in PLACEHOLDERS:
                raise DataError(
                    f"{label}: the id {row['id']!r} has most rows, and may mean none. {CONVERT}"
                )

    def _placed(self, parsed: DataFrame, files: list[list[Row]]) -> DataFrame:
        placed = []
        for blocks in files:
            floats = {
                name: {block[name] for block in blocks} - {None} == {True}
                for name in (f"float_{role}" for role in IDS)
            }
            for block in blocks:
                shift = self._next_position - block["first_row"]
                self._next_position = shift + block["last_row"] + 1
                placed.append(block | floats | {"shift": shift})
        flags = ", ".join(f"float_{role} boolean" for role in IDS)
        columns = f"source int, file string, block bigint, shift bigint, {flags}"
        sent = self.engine.sent(placed, columns)
        return self.engine.query("ingest/spark/placed", parsed=parsed, blocks=sent)
