"""Finds out what each source is, and leaves it in a form that DuckDB can read."""

import glob
import io
import re
import shutil
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, count, islice
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal, cast

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.errors import DataError
from cfsql.ingest import guesses, layout, lists, matrices, sources, text
from cfsql.ingest.dialect import Dialect, Record, pattern_of
from cfsql.ingest.faults import NothingToRead
from cfsql.ingest.layout import SAMPLE_ROWS, Layout
from cfsql.ingest.numbered import Numbered
from cfsql.ingest.options import MAX_LINE_BYTES, Reading
from cfsql.ingest.roles import Content
from cfsql.ingest.sources import Place, Source, Table
from cfsql.ingest.text import Copy

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(r'\s*(?:(?://|```).*\s+)?(\[\s*)?\{\s*"')
_UNPACK, _EXPORT = "Unpack it first", "Export its table as CSV or Parquet"
_NOT_READ = {
    rb"BZh\d1AY": f"packed with bzip2. {_UNPACK}",
    rb"\xfd7zXZ": f"packed with xz. {_UNPACK}",
    rb"\x28\xb5\x2f\xfd": f"packed with zstd. {_UNPACK}",
    rb"7z\xbc\xaf|Rar!\x1a|(?s:.){257}ustar": f"an archive. {_UNPACK}",
    rb"ARROW1\0|Obj\x01": f"an Arrow or Avro file. {_EXPORT}",
    rb"\x80[\x02-\x05]|\x93NUMPY": f"a pickle or a NumPy array. {_EXPORT}",
    rb"%PDF-": "a PDF. Export the data as CSV",
}

Kind = Literal["delimited", "reshaped", "json lines", "json array", "parquet", "frame", "table"]


@dataclass(frozen=True)
class Part:
    """One source. Neighbours of one `form` are read together, as if they were one file."""

    label: str
    kind: Kind
    form: object
    copy: Copy | None = None
    layout: Layout | None = None
    unit: str = "row"  # what an error counts in
    frame: Any = None  # a pandas DataFrame, or a relation of DuckDB
    untyped: frozenset[int] = frozenset()  # a relation's columns that are text, of any type
    counts_from_1904: bool = False  # a workbook's day numbers
    warning: str | None = None


@dataclass
class Inspector:
    engine: DuckDBEngine
    folder: Path  # where copies go
    content: Content
    reading: Reading
    _numbers: Iterator[int] = field(default_factory=count)
    _layouts: dict[str, Layout] = field(default_factory=dict)  # by the first line of a file

    def new_path(self) -> Path:
        return self.folder / str(next(self._numbers))

    def part(self, source: Source) -> Part:
        label = sources.label_of(source)
        if not isinstance(source, str | PathLike):
            return self._typed(self._in_memory(label, source))
        with sources.opened(source) as file:
            magic = file.peek(512)
            if magic.startswith(b"PAR1") and (b"\0" in magic or Path(source).suffix == ".parquet"):
                return self._typed(self._parquet(label, self._seekable(source, file)))
            if magic.startswith(_WORKBOOKS):
                return self._workbook(label, self._seekable(source, file))
            for pattern, what in _NOT_READ.items():
                if re.match(pattern, magic):
                    raise DataError(f"{label} is {what}.")
            return self._text(label, text.decoded(label, file, self.reading.encoding), self.reading)

    def _in_memory(self, label: str, source: Any) -> Part:
        if isinstance(source, Table):
            return Part(label, "table", object(), frame=source.relation, untyped=source.untyped)
        if hasattr(source, "iloc"):
            return Part(label, "frame", object(), frame=source)
        if hasattr(source, "lazy"):  # Polars, which DuckDB can read directly only with pyarrow
            source.lazy().sink_parquet(path := self.new_path())
            return self._parquet(label, path)
        self.engine.connection.register(name := f"arrow_{next(self._numbers)}", source)
        return Part(label, "table", object(), frame=self.engine.connection.view(name))

    def _parquet(self, label: str, path: Path) -> Part:
        table = self.engine.connection.read_parquet(glob.escape(str(path)), hive_partitioning=False)
        form = (table.columns, list(map(str, table.types)))
        return Part(label, "parquet", form, Copy(path), frame=table)

    def _workbook(self, label: str, path: Path) -> Part:
        from cfsql.ingest import workbooks

        reading = replace(self.reading, delimiter=",", quotes=None)
        sheet, chunks = workbooks.sheet_text(label, path, self.content, reading)
        part = self._text(f"{label}, sheet {sheet!r}", chunks, reading)
        if reading.time_format == "excel" and workbooks.counts_from_1904(path):
            part = replace(part, form=(part.form, 1904), counts_from_1904=True)
        return replace(part, unit="row")

    def _seekable(self, source: Place, file: io.BufferedReader) -> Path:
        if fspath(source) != sources.STANDARD_INPUT and Path(source).is_file():
            return Path(source).absolute()
        with (path := self.new_path()).open("wb") as copy:
            shutil.copyfileobj(file, copy)
        return path

    def _typed(self, part: Part) -> Part:
        """Parquet and DataFrames are tables already, unless they are matrices."""
        if self.reading.layout not in ("matrix", "baskets") or not self.content.has_pairs:
            return part
        from cfsql.ingest import frames

        frame = part.frame if part.kind == "frame" else part.frame.df()
        if frame.empty:
            return part
        is_matrix = self.reading.layout == "matrix"
        start = list(frames.matrix_rows(frame.head(SAMPLE_ROWS), is_matrix))
        if not is_matrix and not matrices.is_one_hot(start):
            return part

        def records() -> Iterator[Record]:
            rows = enumerate(frames.matrix_rows(frame, is_matrix), -1)
            return (Record(cells, start, start + 1) for start, cells in rows)

        prefix = None if is_matrix else _prefix(repr(record.cells) for record in records())
        rows = matrices.matrix(part.label, records, prefix, has_header=True)
        return replace(self._reshaped(part.label, rows), unit="row")

    def _text(self, label: str, chunks: Iterator[str], reading: Reading) -> Part:
        start = text.head(chunks, 2 * SAMPLE_ROWS)
        if not re.search(r'[^\s,;|:"\[\]]', start):
            raise NothingToRead(
                f"{label} has no {self.content.noun}: it is empty. Check the export."
            )
        if json := _JSON.match(start):
            copy = text.write(label, chain([start], chunks), self.new_path(), not json[1])
            keys = re.findall(r'"([^"]*)"\s*:', start[: start.find("}")])
            if json[1]:
                return Part(label, "json array", keys, copy, unit="object")
            return Part(label, "json lines", keys, copy, unit="line")
        lines = text.lines_of(start)
        sample = list(islice(lines, max(len(lines) - 1, 2 * SAMPLE_ROWS)))
        if max(map(len, sample)) > MAX_LINE_BYTES:
            raise text.long_line(label)
        if self._is_table(sample, reading):
            found = self._layout(label, sample, reading)
            rest = chain(["".join(lines[found.lines_above :])], chunks)
            form = (found.dialect, found.names, found.positions, _time_form(found, sample))
            copy = text.write(label, rest, self.new_path())
            if not copy.lines and self.content.required:
                raise NothingToRead(
                    f"{label} has no {self.content.noun}. It has only a header. Check the export."
                )
            return Part(label, "delimited", form, copy, found, "line")
        guesses.check_shape(label, sample)
        above = lists.title_lines(sample, reading)
        copy = text.write(label, chain(["".join(lines[above:])], chunks), self.new_path())
        rows = self._rows(label, copy, sample[above:], reading)
        if not above:
            return self._reshaped(label, rows)
        shifted = ([cast(int, row[0]) + above, *row[1:]] for row in rows)
        warning = (
            f"Warning: {label} begins with {sample[0].strip()[:60]!r}, which was skipped as a "
            "title. If it is data, pass --no-header."
        )
        return replace(self._reshaped(label, shifted), warning=warning)

    def _is_table(self, sample: list[str], reading: Reading) -> bool:
        if reading.layout == "table" or not self.content.has_pairs:
            return True
        return reading.layout == "baskets" and lists.is_a_row_an_item(sample, reading)

    def _layout(self, label: str, sample: list[str], reading: Reading) -> Layout:
        """Files that begin alike share a layout, which makes each of hundreds cheap."""
        first = sample[0]
        known = self._layouts.get(first) or self._layouts.get(re.sub(r"\d", "0", first))
        found = known or layout.detect(label, sample, self.content, reading)
        if found.lines_above == any(found.names) and not found.ignored_above:
            is_numeric = not found.lines_above and "a" not in pattern_of(first)
            self._layouts[re.sub(r"\d", "0", first) if is_numeric else first] = found
        return found

    def _rows(self, label: str, copy: Copy, sample: list[str], reading: Reading) -> Numbered:
        if reading.layout == "lists":
            dialect = lists.list_dialect(label, sample, reading)
            return lists.lists(lists.split_lists(copy.read(), dialect), reading)
        dialect = matrices.matrix_dialect(sample, reading)
        if reading.layout == "matrix":
            return matrices.matrix(label, _reader(dialect, copy), None, reading.header)
        prefix = _prefix(copy.read())
        start = [record.cells for record in dialect.records(sample[:SAMPLE_ROWS]) if record.filled]
        if reading.header is not False and matrices.is_one_hot(start):
            return matrices.matrix(label, _reader(dialect, copy), prefix, has_header=True)
        dialect = lists.list_dialect(label, sample, reading)
        return lists.baskets(label, lists.split_lists(copy.read(), dialect), prefix, reading)

    def _reshaped(self, label: str, rows: Numbered) -> Part:
        positions = {"user": 1, "item": 2}
        extra = {"matrix": {"rating": 3}, "baskets": {"basket": 1}}.get(self.reading.layout, {})
        positions |= {role: at for role, at in extra.items() if role in self.content.optional}
        found = Layout(Dialect(",", True), [""] * 3, positions)
        return Part(label, "reshaped", None, text.write_rows(rows, self.new_path()), found, "line")


def _time_form(found: Layout, lines: list[str]) -> object:
    """Times are read alike within a batch, so 20240131 must not share one with Unix times."""
    place = found.positions.get("time", 0)
    rows = islice(found.dialect.records(lines[found.lines_above :]), 10 if place else 0)
    first = next((cell for row in rows for cell in row.cells[place - 1 : place] if cell), "")
    return len(first) if first.isdecimal() else pattern_of(first)[:5]


def _reader(dialect: Dialect, copy: Copy) -> Callable[[], Iterator[Record]]:
    return lambda: dialect.records(copy.read())


def _prefix(lines: Iterator[str]) -> str:
    """Names a file's baskets after its text: they are new, unless the same file comes again."""
    checksum = 0
    for line in lines:
        checksum = zlib.crc32(line.strip().encode(), checksum)
    return f"{checksum:08x}"
