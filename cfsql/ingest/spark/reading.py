"""Reads events on the cluster: the very rows that DuckDB's loader would find, or a refusal."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from os import PathLike
from urllib.parse import unquote

from pyspark.sql import DataFrame

from cfsql.engine.base import Row
from cfsql.engine.reporter import Reporter, counted
from cfsql.engine.spark.engine import SparkEngine, union
from cfsql.engine.spark.session import explaining
from cfsql.errors import DataError, UsageError
from cfsql.ingest import roles
from cfsql.ingest.options import MAX_ID_LENGTH, MAX_NUMBER, Reading
from cfsql.ingest.parsing import COLUMNS, PLACEHOLDERS
from cfsql.ingest.roles import IDS, RATINGS, Content
from cfsql.ingest.spark.files import CONVERT, Files, Opened, in_order, location

_ROLES = RATINGS.required + RATINGS.optional
_SPREADSHEET_ERROR = r"^#(N/A|NAME\?|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!)\z"


@dataclass
class SparkReader:
    engine: SparkEngine
    reporter: Reporter
    content: Content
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
        opened = []
        for source in sources:
            if not isinstance(source, str | PathLike):
                raise UsageError("Spark reads files, not DataFrames. Give a path or a URL.")
            opened.append(Files(self.engine, location(source)).open(self.content, self.reading))
        batches = [self._batch(list(alike)) for _, alike in groupby(opened, lambda one: one.form)]
        return union(batches)

    def _batch(self, parts: list[Opened]) -> DataFrame:
        first = parts[0]
        label = first.label + (f" and {len(parts) - 1:,} more" if parts[1:] else "")
        with explaining(f"reading {label}", CONVERT, DataError):
            parsed = self._parsed(parts)
        blocks = self.engine.rows("ingest/spark/blocks", parsed=parsed)
        files = defaultdict(list)
        for block in sorted(blocks, key=lambda b: (b["source"], in_order(b["file"]), b["block"])):
            files[block["source"], block["file"]].append(block)
        for (_, file), own in files.items():
            self._check_file(unquote(file), first, own)
        size, good = (sum(block[name] for block in blocks) for name in ("size", "good"))
        if not good:
            raise DataError(f"{label} has no {self.content.noun}. Check the export.")
        self._check_ids(label, parsed, good)
        self.reporter.note(f"{label}: read {counted(size, 'row')}, skipped {size - good:,}.")
        placed = self._placed(parsed, list(files.values()))
        unread = self._belied(first, placed)
        return placed.selectExpr(
            *(f"string(null) as {name}" if name in unread else name for name in placed.columns)
        )

    def _parsed(self, parts: list[Opened]) -> DataFrame:
        cells = [
            part.records.selectExpr(
                f"{source} as source",
                *("file", "block", "bigint(row) as row", "misfit", "is_broken"),
                *(f"{part.texts.get(role, 'string(null)')} as {role}_text" for role in _ROLES),
            )
            for source, part in enumerate(parts)
        ]
        names, positions = parts[0].names, parts[0].positions
        strict = roles.strict(names, positions, self.content, self.reading)
        return self.engine.query(
            "ingest/spark/parsed",
            cells=union(cells),
            needs_rating="rating" in strict,
            needs_time="time" in strict,
            needs_quantity="quantity" in strict,
            user_header=names[positions["user"] - 1],
            item_header=names[positions["item"] - 1],
            max_id=MAX_ID_LENGTH,
            max_number=MAX_NUMBER,
            error=_SPREADSHEET_ERROR,
        ).localCheckpoint()

    def _check_file(self, file: str, opened: Opened, blocks: list[Row]) -> None:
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
        spare = [
            name for at, name in enumerate(opened.names, 1) if at not in opened.positions.values()
        ]
        for role, at in opened.positions.items():
            is_guessed = role not in self.reading.columns and not opened.is_text
            if is_guessed and not total[f"with_{role}"] and roles.candidates(role, spare):
                raise DataError(
                    f"{file} has nothing in {opened.names[at - 1]!r}, and another column could be "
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

    def _belied(self, opened: Opened, placed: DataFrame) -> list[str]:
        """The columns whose names suggested a role that their values belie."""
        guessed = opened.positions.keys() - self.reading.columns.keys()
        found = []
        if "title" in guessed:
            [row] = self.engine.rows("ingest/read/title_agreement", rows=placed)
            found += ["title"] if row["agreement"] is not None and row["agreement"] < 0.5 else []
        if "basket" in guessed and opened.positions["basket"] != opened.positions["user"]:
            [row] = self.engine.rows("ingest/read/basket_owners", rows=placed)
            found += ["basket"] if (row["users"] or 1) > 1.5 else []
        for role in found:
            name = opened.names[opened.positions[role] - 1]
            self.reporter.note(f"By its values {name!r} is no {role}, and was left unread.")
        return [COLUMNS[role][0] for role in found]
