"""Shows files of one form, or a DataFrame, as the view `cells`: text by role."""

import glob
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

from cfsql.errors import DataError
from cfsql.ingest import guesses, numbered, roles, text
from cfsql.ingest.dialect import Dialect
from cfsql.ingest.faults import ShapeError
from cfsql.ingest.formats import Inspector, Part
from cfsql.ingest.layout import SAMPLE_ROWS, Layout
from cfsql.ingest.options import MAX_COLUMNS, MAX_LINE_BYTES, ROLES
from cfsql.ingest.roles import Positions
from cfsql.ingest.text import Copy

_NESTED = ("list", "array", "struct", "map")


@dataclass(frozen=True)
class Batch:
    """What is known of the parts that `cells` now shows."""

    parts: Sequence[Part]
    names: list[str]
    positions: Positions
    sample: guesses.Rows = ()
    typed: set[int] = field(default_factory=set)  # the columns whose source gives them a type
    is_hasty: bool = False  # DuckDB splits the rows, and knows neither lines nor what is wrong
    is_bare: bool = False  # no cell can be padded or span lines

    @property
    def label(self) -> str:
        first, others = self.parts[0].label, len(self.parts) - 1
        return f"{first} and {others:,} more" if others else first


@dataclass(frozen=True)
class Opener:
    inspector: Inspector

    def open(self, parts: Sequence[Part], hasty: bool = True) -> Batch:
        first = parts[0]
        if first.layout:
            batch = self._text(parts, first.layout, hasty)
        elif first.kind == "parquet":
            batch = self._parquet(parts)
        elif first.kind == "table":
            batch = self._table(first)
        else:
            batch = self._frame(first) if first.kind == "frame" else self._json(parts)
        self.show(batch)
        return batch

    def show(self, batch: Batch, without: str = "") -> None:
        wanted = self._wanted(batch)
        places = {role: wanted.index(at) + 1 for role, at in batch.positions.items()}
        places.pop(without, None)
        self._run("cells", **{f"{role}_at": places.get(role, 0) for role in ROLES})

    def _wanted(self, batch: Batch) -> list[int]:
        """The columns that make up a record."""
        if self.inspector.content.keeps_record:
            return list(range(1, len(batch.names) + 1))
        return sorted(set(batch.positions.values()))

    def _run(self, name: str, **parameters: object) -> None:
        self.inspector.engine.run(f"ingest/read/{name}", max_line=MAX_LINE_BYTES, **parameters)

    def _text(self, parts: Sequence[Part], layout: Layout, hasty: bool) -> Batch:
        dialect, is_table = layout.dialect, parts[0].kind == "delimited"
        copies = [part.copy for part in parts if part.copy]
        hasty = hasty and is_table and all(_suits_duckdb(copy, dialect) for copy in copies)
        padding = {" ", "\t", '"'} - {dialect.delimiter}
        is_bare = hasty and all(copy.is_ascii and not copy.has(*padding) for copy in copies)
        batch = Batch(parts, layout.names, layout.positions, layout.sample, set(), hasty, is_bare)
        columns = {f"c{at}": "varchar" for at in range(1, len(layout.names) + 1)}
        wanted = [f"c{at}" for at in self._wanted(batch)]
        if hasty:
            self._run(
                "delimited_records",
                paths=_paths(parts),
                columns=columns,
                wanted=wanted,
                delimiter=dialect.delimiter,
                quote='"' if dialect.quotes else "",
            )
        else:
            split = [self._numbered(part) if is_table else part for part in parts]
            columns = {"line": "bigint", "problem": "varchar"} | columns
            self._run("numbered_records", paths=_paths(split), columns=columns, wanted=wanted)
        return batch

    def _numbered(self, part: Part) -> Part:
        assert part.copy and part.layout
        trusts_quotes = part.unit == "row" or bool(self.inspector.reading.quotes)
        rows = numbered.table(part.copy.read(), part.layout, trusts_quotes)
        return replace(part, copy=text.write_rows(rows, self.inspector.new_path()))

    def _parquet(self, parts: Sequence[Part]) -> Batch:
        batch = self._relation(parts, parts[0].frame)
        self._run(
            "parquet_records",
            paths=_paths(parts),
            files=[str(part.copy.path) for part in parts if part.copy],
            wanted=[batch.names[at - 1] for at in self._wanted(batch)],
        )
        return batch

    def _table(self, part: Part) -> Batch:
        batch = self._relation([part], part.frame)
        wanted = ", ".join(f"#{at} as c{at}" for at in self._wanted(batch))
        self.inspector.engine.connection.register("frame", part.frame.select(wanted))
        self._run("frame_records")
        return replace(batch, typed=batch.typed - part.untyped)

    def _frame(self, part: Part) -> Batch:
        from cfsql.ingest import frames

        frame = frames.flat(part.label, part.frame, self.inspector.reading)
        names = [str(name) for name in frame.columns]
        batch = self._assigned([part], names, list(frames.rows(frame.head(SAMPLE_ROWS))))
        columns_at = {at: frame.iloc[:, at - 1] for at in self._wanted(batch)}
        mixed = {at for at, column in columns_at.items() if frames.is_mixed(column)}
        batch = self._plain(batch, {at for at in mixed if frames.is_nested(columns_at[at])})
        self.inspector.engine.connection.register("frame", frames.picked(frame, list(columns_at)))
        self._run("frame_records")
        return replace(batch, typed=columns_at.keys() - mixed)

    def _relation(self, parts: Sequence[Part], table: Any) -> Batch:
        nested = {at for at, kind in enumerate(table.types, 1) if kind.id in _NESTED}
        cells = (
            f"coalesce(cast({f'to_json(#{at})' if at in nested else f'#{at}'} as varchar), '')"
            for at in range(1, len(table.columns) + 1)
        )
        sample = table.limit(SAMPLE_ROWS).select(", ".join(cells)).fetchall()
        batch = self._assigned(parts, table.columns, sample)
        return replace(self._plain(batch, nested), typed=set(range(1, len(table.columns) + 1)))

    def _assigned(self, parts: Sequence[Part], names: list[str], sample: guesses.Rows) -> Batch:
        label, content, reading = parts[0].label, self.inspector.content, self.inspector.reading
        is_unnamed = names == [str(place) for place in range(len(names))]
        placed = reading
        if not reading.columns and (is_unnamed or len(names) == len(content.required) == 1):
            if content.has_pairs and len(names) > content.most_unnamed_columns:
                raise DataError(
                    f"{label} has {len(names)} columns without names. Say which is which, as in "
                    "--columns user=1,item=2, or pass --layout matrix if each is an item."
                )
            order = (content.required + content.optional)[: min(len(names), 4)]
            placed = replace(reading, columns={role: str(at) for at, role in enumerate(order, 1)})
        positions = roles.assign(label, names, content, placed)
        guesses.check_ids(
            label, [""] * len(names) if is_unnamed else names, positions, sample, reading
        )
        return Batch(parts, names, positions, sample)

    def _plain(self, batch: Batch, nested: set[int]) -> Batch:
        """Leaves out, or refuses, the roles whose columns hold several values a row."""
        for role, at in batch.positions.items():
            if at in nested and role in self.inspector.content.strict:
                raise ShapeError(
                    f"{batch.label}: column {batch.names[at - 1]!r} holds several values a row.",
                    f"Give each {role} a row of its own.",
                )
        plain = {role: at for role, at in batch.positions.items() if at not in nested}
        return replace(batch, positions=plain)

    def _json(self, parts: Sequence[Part]) -> Batch:
        label, content = parts[0].label, self.inspector.content
        lines_before = [0, *accumulate(part.copy.lines for part in parts if part.copy)]
        objects = "array_objects" if parts[0].kind == "json array" else "line_objects"
        self._run(objects, paths=_paths(parts), lines_before=lines_before)
        keys = self.inspector.engine.rows("ingest/read/json_keys", most=MAX_COLUMNS + 1)
        names = [row["name"] for row in keys]
        if not names:
            raise DataError(
                f"{label}, line 1: not a whole JSON object. Save it as an array of objects, or "
                "with one on each line, as pandas does with orient='records'."
            )
        positions = roles.assign(label, names, content, self.inspector.reading)
        pointers = ["/" + name.replace("~", "~0").replace("/", "~1") for name in names]
        start = self.inspector.engine.rows(
            "ingest/read/json_sample", pointers=pointers, most=SAMPLE_ROWS
        )
        sample = [[cell or "" for cell in row["cells"]] for row in start if row["cells"]]
        batch = Batch(parts, names, positions, sample)
        self._run(
            "json_records",
            pointers=[pointers[at - 1] for at in self._wanted(batch)],
            plain=[
                pointers[at - 1] for role, at in batch.positions.items() if role in content.strict
            ],
        )
        return batch


def _suits_duckdb(copy: Copy, dialect: Dialect) -> bool:
    """Its CSV reader knows no runs of spaces, and takes a padded quote for text."""
    if dialect.delimiter == " ":
        return not (copy.has("\t", '"', "  ", "\n ", " \n") or next(copy.read(), "")[:1] == " ")
    padded = ['  "'] if dialect.delimiter == "\t" else ['  "', '\t"']
    return not (copy.has('"') and copy.has(*padded))


def _paths(parts: Sequence[Part]) -> list[str]:
    return [glob.escape(str(part.copy.path)) for part in parts if part.copy]
