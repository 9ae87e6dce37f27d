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
            "or save it as UTF-8. If it is an archive or has another format, unpack or convert it."
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise DataError(f"{label} is damaged gzip ({error}). Fetch it again.") from error


def whole_lines(label: str, chunks: Iterable[str]) -> Iterator[str]:
    """The same text, in blocks that end where a line does."""
    rest = ""
    for chunk in chunks:
        text = rest + chunk
        if len(text.partition("\n")[0].encode()) >= MAX_LINE_BYTES:
            raise DataError(
                f"{label} has a line longer than the limit of {MAX_LINE_BYTES:,} bytes. "
                "Check that it is a table of ratings, and save it with one row a line."
            )
        end = text.rfind("\n") + 1
        rest = text[end:]
        yield text[:end]
    yield rest and rest + "\n"


def head(blocks: Iterator[str], size: int) -> list[str]:
    """Takes blocks until they hold that many lines, or more than one line may."""
    text = ""
    while text.strip().count("\n") <= size and len(text) <= 2 * MAX_LINE_BYTES:
        if (block := next(blocks, None)) is None:
            break
        text += block
    return io.StringIO(text, newline="\n").readlines()


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that DuckDB makes rows of, each with its number. A NUL was a line break."""
    number = 1
    with path.open(encoding="utf-8", newline="\n") as file:
        for line in file:
            if line != "\n":
                yield number, line.rstrip("\n")
            number += 1 + line.count("\0")
