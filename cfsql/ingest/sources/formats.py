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
from cfsql.ingest.failures import NothingToRead
from cfsql.ingest.options import MAX_COLUMNS, MAX_LINE_BYTES
from cfsql.ingest.roles import candidates
from cfsql.ingest.sources import Place, Source, Table, delimited, layouts, text
from cfsql.ingest.sources.headers import HEAD_ROWS
from cfsql.ingest.sources.opened import Opened, Opener, of_relation

_JSON = re.compile(r'\s*(?:(?://|```).*\s+)?(\[\s*)?\{\s*"')
_UNPACK, _EXPORT = "Unpack it first", "Export the data as CSV or Parquet"
_RESAVE = "Save it with one row for each user and item"
# The formats that are named and not read, by how their bytes or their text begin.
_OTHER_BYTES = {
    rb"BZh\d1AY": f"packed with bzip2. {_UNPACK}",
    rb"\xfd7zXZ|\x28\xb5\x2f\xfd": f"packed with xz or zstd. {_UNPACK}",
    rb"7z\xbc\xaf|Rar!\x1a|(?s:.){257}ustar": f"an archive. {_UNPACK}",
    rb"ARROW1\0|Obj\x01": f"an Arrow or Avro file. {_EXPORT}",
    rb"\x80[\x02-\x05]|\x93NUMPY": f"a pickle or a NumPy array. {_EXPORT}",
    rb"%PDF-": f"a PDF. {_EXPORT}",
}
_OTHER_TEXT = {
    r"%%MatrixMarket": "a Matrix Market file. Remove its lines of % and the sizes below them",
    r"\d+:\n\d+,": f"in blocks, each under an item's id, as in the Netflix Prize. {_RESAVE}",
    r"(?i)(%.*\s+)*@relation": f"an ARFF file. {_RESAVE}",
    r"\S+( \d+:[\d.]+)+ *\n": f"made of item:value lists, as LIBSVM's files. {_RESAVE}",
    r"(?i)<(\?xml|!doctype|html|table)": f"XML or a web page. {_EXPORT}",
    r"\[?\{'": "made of Python's dictionaries, which are not JSON. Save it with json.dumps",
    r"\[\s*\[": "a JSON array of arrays. Save it as objects, or as CSV",
    r"(?i)(--.*\s+|/\*.*\s+)*(create table|insert into|drop table) ": f"an SQL dump. {_EXPORT}",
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
        _refuse(label, _OTHER_BYTES, magic)
        return of_text(opener, label, text.decoded(label, file, opener.reading.encoding))


def _refuse(label: str, formats: dict[Any, str], start: str | bytes) -> None:
    for pattern, what in formats.items():
        if re.match(pattern, start):
            raise DataError(f"{label} is {what}.")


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
        raise NothingToRead(f"{label} has no {opener.subject.noun}: it is empty.")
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

    path = opener.new_path()
    frames.save_matrix(table.relation.df() if frame is None else frame, path, is_matrix)
    opener = replace(opener, reading=replace(reading, delimiter=",", quotes=None, header=True))
    with path.open("rb") as file:
        return of_text(opener, table.label, text.decoded(table.label, file, "utf-8"))


def _workbook(opener: Opener, label: str, path: Path) -> Opened:
    from cfsql.ingest.sources import workbooks

    reading = replace(opener.reading, delimiter=",", quotes=None)
    sheet, chunks = workbooks.sheet_text(label, path, opener.subject, reading)
    found = of_text(
        replace(opener, reading=reading, headers={}), f"{label}, sheet {sheet!r}", chunks
    )
    return replace(found, unit="row", counts_from_1904=workbooks.counts_from_1904(path))


def of_text(opener: Opener, label: str, chunks: Iterator[str]) -> Opened:
    start = text.head(chunks, HEAD_ROWS)
    if not re.search(r'[^\s,;|:"\[\]]', start):
        raise NothingToRead(f"{label} has no {opener.subject.noun}: it is empty. Check the export.")
    if json := _JSON.match(start):
        return _json(opener, label, chain([start], chunks), is_array=bool(json[1]))
    _refuse(label, _OTHER_TEXT, start.lstrip()[:20_000])
    lines = io.StringIO(start, newline="\n").readlines()
    if max(map(len, lines)) > MAX_LINE_BYTES:
        raise text.long_line(label)
    if layouts.is_table(opener, label, lines):
        return delimited.opened(opener, label, lines, chunks)
    return layouts.opened(opener, label, lines, chunks)


def _json(opener: Opener, label: str, chunks: Iterator[str], is_array: bool) -> Opened:
    text.write(label, chunks, path := opener.new_path(), limit_lines=not is_array)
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
