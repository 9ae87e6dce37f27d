"""Turns a text file into UTF-8 with plain line ends, for DuckDB to read."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import webencodings

from cfsql.errors import DataError
from cfsql.ingest.options import MAX_LINE_BYTES

STRAY = "\x1f"  # fills a row whose quote is out of place, until it is too long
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


def head(chunks: Iterator[str], lines: int) -> str:
    """Takes chunks until they hold that many lines, or more than one line may."""
    text = ""
    for chunk in chunks:
        text += chunk
        if text.strip().count("\n") > lines or len(text) > 2 * MAX_LINE_BYTES:
            break
    return text


def write(
    label: str, chunks: Iterable[str], path: Path, padding: str = "", limit_lines: bool = True
) -> bool:
    """Saves the text. Returns whether it is bare: ASCII, without any of `padding`."""
    is_bare, open_line = True, 0  # the bytes since the last line end
    with path.open("wb") as file:
        for chunk in chunks:
            data = chunk.encode()
            line_end = data.find(b"\n")
            open_line += len(data) if line_end < 0 else line_end
            if limit_lines and open_line >= MAX_LINE_BYTES:
                raise long_line(label)
            if line_end >= 0:
                open_line = len(data) - data.rfind(b"\n") - 1
            is_bare = is_bare and chunk.isascii() and not any(mark in chunk for mark in padding)
            file.write(data)
    return is_bare


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that DuckDB makes rows of, each with its number. A NUL was a line break."""
    number = 1
    with path.open(encoding="utf-8", newline="\n") as file:
        for line in file:
            if line != "\n":
                yield number, line.rstrip("\n")
            number += 1 + line.count("\0")


def long_line(label: str) -> DataError:
    return DataError(
        f"{label} has a line longer than the limit of {MAX_LINE_BYTES:,} bytes. "
        "Check that it is a table of ratings, and save it with one row a line."
    )
