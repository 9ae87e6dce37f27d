"""Turns a text file or a worksheet into UTF-8 with plain line ends, for DuckDB to read."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO

import webencodings

from cfsql.errors import DataError
from cfsql.ingest.options import MAX_LINE_BYTES

_CHUNK = 1 << 18


def decoded(label: str, file: io.BufferedReader, encoding: str) -> Iterator[str]:
    """The file's text in chunks. A byte-order mark outranks `encoding`."""
    stream: IO[bytes] | gzip.GzipFile = file
    if file.peek(2).startswith(b"\x1f\x8b"):
        stream = gzip.GzipFile(fileobj=file)
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    try:
        chunks, _ = webencodings.iter_decode(
            iter(lambda: stream.read(_CHUNK), b""),
            webencodings.Encoding(encoding, codecs.lookup(encoding)),
            errors="strict",
        )
        for chunk in chunks:
            if "\0" in chunk:
                raise UnicodeError("it has NUL characters")
            # Files that were joined end to end have a byte-order mark at each seam.
            yield newlines.decode(chunk).replace("\ufeff", "")
        yield newlines.decode("", final=True)
    except UnicodeError as error:
        raise DataError(
            f"{label} is not {encoding} text ({getattr(error, 'reason', error)}). Name its "
            "encoding, as in --encoding cp1252 for Windows or --encoding latin-1, "
            "or save it as UTF-8."
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise DataError(f"{label} is damaged gzip ({error}). Fetch it again.") from error


def as_csv(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """A worksheet's rows as CSV text in chunks."""
    remaining = iter(rows)
    while batch := list(islice(remaining, 5_000)):
        buffer = io.StringIO()
        csv.writer(buffer, lineterminator="\n").writerows(map(_as_text, row) for row in batch)
        yield buffer.getvalue()


def _as_text(cell: object) -> str:
    # Workbooks keep every number as a float; beyond 15 digits it is no longer what was typed.
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.14E}"
    # A line break within a cell only wraps its text. Without them, a line's number is its row's.
    return re.sub(r"[\r\n]+", " ", cell) if isinstance(cell, str) else str(cell)


def head(chunks: Iterator[str], lines: int) -> str:
    """Takes chunks until they hold that many lines, or more than one line may."""
    text = ""
    for chunk in chunks:
        text += chunk
        if text.strip().count("\n") > lines or len(text) > 2 * MAX_LINE_BYTES:
            break
    return text


def write(label: str, chunks: Iterable[str], path: Path, limit_lines: bool = True) -> None:
    with path.open("wb") as file:
        open_line = 0  # the bytes since the last line end
        for chunk in chunks:
            for start in range(0, len(chunk), _CHUNK):
                data = chunk[start : start + _CHUNK].encode()
                line_end = data.find(b"\n")
                open_line += len(data) if line_end < 0 else line_end
                if limit_lines and open_line >= MAX_LINE_BYTES:
                    raise long_line(label)
                if line_end >= 0:
                    open_line = len(data) - data.rfind(b"\n") - 1
                file.write(data)


def long_line(label: str) -> DataError:
    return DataError(
        f"{label} has a line longer than the limit of {MAX_LINE_BYTES:,} bytes. "
        "Check that it is a table of ratings, and save it with one row a line."
    )
