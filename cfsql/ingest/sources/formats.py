"""Tells the kind of a source by its content, and opens it."""

import glob
import io
import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from cfsql.errors import DataError
from cfsql.ingest import sources
from cfsql.ingest.options import MAX_COLUMNS
from cfsql.ingest.roles import candidates
from cfsql.ingest.sources import NothingToRead, Place, Source, Table, delimited, layouts, text
from cfsql.ingest.sources.headers import HEAD_ROWS
from cfsql.ingest.sources.opened import Opened, Opener, of_relation

_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
# A code fence, as a chat writes one, or a comment above JSON.
_WRAPPING = re.compile(r"\s*```.*|//.*(?=\s+[\[{])")
# The formats that could be mistaken for a table, by how their text begins.
_OTHER_FORMATS = {
    r"%%MatrixMarket": "a Matrix Market file",
    r"\d+:\n\d+,": "in blocks, each under an item's id, as in the Netflix Prize",
    r"(?i)(%.*\s+)*@relation": "an ARFF file",
    r"\S+( \d+:[\d.]+)+ *\n": "made of item:value lists, as LIBSVM's files are",
    r"(?i)<(\?xml|!doctype|html|table)": "XML or a web page",
    r"\[?\{'|\[\s*\[": "made of Python's dictionaries, or of arrays",
    r"(?i)(--.*\s+|/\*.*\s+)*(create table|insert into|drop table) ": "an SQL dump",
}


def opened(opener: Opener, source: Source) -> Opened:
    label = sources.label_of(source)
    if not isinstance(source, str | PathLike):
        return _in_memory(opener, label, source)
    with sources.open_file(source) as file:
        magic = file.peek(512)
        if magic.startswith(b"PAR1") and (b"\0" in magic or Path(source).suffix == ".parquet"):
            return _parquet(opener, label, _seekable(opener, source, file))
        if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return _workbook(opener, label, _seekable(opener, source, file))
        return of_text(opener, label, text.decoded(label, file, opener.reading.encoding))


def _seekable(opener: Opener, source: Place, file: io.BufferedReader) -> Path:
    if fspath(source) != sources.STANDARD_INPUT and Path(source).is_file():
        return Path(source).absolute()
    with (path := opener.new_path()).open("wb") as copy:
        shutil.copyfileobj(file, copy)
    return path


def _in_memory(opener: Opener, label: str, source: Any) -> Opened:
    if isinstance(source, Table):
        return _typed(opener, of_relation(label, source.relation, source.untyped))
    if hasattr(source, "lazy"):  # Polars, which DuckDB can read directly only with pyarrow
        source.lazy().sink_parquet(path := opener.new_path())
        return _parquet(opener, label, path)
    if not hasattr(source, "iloc"):
        return _typed(opener, of_relation(label, opener.engine.connection.from_arrow(source)))
    if source.columns.empty:
        raise NothingToRead
    from cfsql.ingest.sources import frames

    return _typed(opener, frames.opened(opener, source), source)


def _parquet(opener: Opener, label: str, path: Path) -> Opened:
    rows = opener.engine.connection.read_parquet(glob.escape(str(path)), hive_partitioning=False)
    return _typed(opener, replace(of_relation(label, rows), step="parquet", path=path))


def _typed(opener: Opener, table: Opened, frame: Any = None) -> Opened:
    """Typed rows are a table already, unless each column is an item. Then they become text."""
    reading, is_matrix = opener.reading, opener.reading.layout == "matrix"
    has_items = reading.columns or candidates("item", table.names) or len(table.names) < 3
    is_one_hot = reading.layout == "baskets" and not has_items
    if not (opener.subject.has_pairs and (is_matrix or is_one_hot) and table.relation is not None):
        return table
    from cfsql.ingest.sources import frames

    matrix = frames.matrix_text(table.relation.df() if frame is None else frame, is_matrix)
    reading = replace(reading, delimiter=",", quotes=None, header=True)
    return of_text(replace(opener, reading=reading), table.label, iter([matrix]))


def _workbook(opener: Opener, label: str, path: Path) -> Opened:
    from cfsql.ingest.sources import workbooks

    reading = replace(opener.reading, delimiter=",", quotes=None)
    sheet, chunks = workbooks.sheet_text(label, path, opener.subject, reading)
    opener = replace(opener, reading=reading, headers={})
    found = of_text(opener, f"{label}, sheet {sheet!r}", chunks)
    return replace(found, unit="row", counts_from_1904=workbooks.counts_from_1904(path))


def of_text(opener: Opener, label: str, chunks: Iterator[str]) -> Opened:
    start = next(chunks, "")
    if wrapping := _WRAPPING.match(start):
        start = "\n" * wrapping[0].count("\n") + start[wrapping.end() :].replace("\n```", "\n")
        chunks = (chunk.replace("\n```", "\n") for chunk in chunks)
    chunks = chain([start], chunks)
    if json := _JSON.match(start):
        return _json(opener, label, chunks, is_array=bool(json[1]))
    for pattern, what in _OTHER_FORMATS.items():
        if re.match(pattern, start.lstrip()[:20_000]):
            raise DataError(f"{label} is {what}. Save it as CSV, with a row for each event.")
    chunks = text.whole_lines(label, chunks)
    lines = text.head(chunks, HEAD_ROWS)
    if not any(re.search(r'[^\s,;|:"\[\]]', line) for line in lines):
        raise NothingToRead
    if layouts.is_table(opener, label, lines):
        return delimited.opened(opener, label, lines, chunks)
    return layouts.opened(opener, label, lines, chunks)


def _json(opener: Opener, label: str, chunks: Iterator[str], is_array: bool) -> Opened:
    path = opener.saved(chunks if is_array else text.whole_lines(label, chunks))
    opener.run("json", path, is_array=is_array, pointers=[""])
    keys = opener.run("json_keys", most=MAX_COLUMNS + 1)
    if not keys:
        raise DataError(
            f"{label}, line 1: not a whole JSON object. Save it as an array of objects, or "
            "with one on each line, as pandas does with orient='records'."
        )
    names = [row["name"] for row in keys]
    pointers = ["/" + name.replace("~", "~0").replace("/", "~1") for name in names]
    return Opened(
        label,
        names,
        "json",
        {"is_array": is_array, "pointers": pointers},
        path,
        cell="record[{}]",
        nested={at for at, row in enumerate(keys, 1) if row["is_nested"]},
        unit="object" if is_array else "line",
    )
