"""The first stage: a source becomes a table of text.

This file says what a caller may name as a source: a file, a folder, `-`, a database or a
DataFrame. Every command imports it, so it imports none of the files that read them.
"""

import io
import os
import re
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, cast

from cfsql.errors import DataError, UsageError

if TYPE_CHECKING:
    import duckdb
    import pandas as pd

Place: TypeAlias = str | PathLike[str]
Source: TypeAlias = "Place | pd.DataFrame | Table"

STANDARD_INPUT = "-"
WHICH_ROWS = "Load it with a command of its own, and --table NAME or --query SQL."
POSTGRES = re.compile(r"(?i)^postgres(ql)?(\+\w+)?://?")  # Path() folds the two slashes into one
_URL = re.compile(r"[A-Za-z][\w+.-]+:/")
_NOT_DATA = re.compile(
    r"(?i)(readme|licen[cs]e|thumbs\.db|desktop\.ini).*|.*\.(md|pdf|py|crc|duckdb|wal|png|jpe?g)"
    r"|.*-(wal|shm|journal)"
)
_DATABASE = re.compile(rb"SQLite format 3\0|(?s:.{8}DUCK..)\0\0")
_KEPT: set[int] = set()
_KEEPING = threading.Lock()


class NothingToRead(DataError):
    """A source has no rows."""


@dataclass(frozen=True)
class Table:
    """Rows that DuckDB has already, such as the result of a query."""

    label: str
    relation: "duckdb.DuckDBPyRelation"
    untyped: frozenset[int] = frozenset()  # the columns, from 1, whose text may stand for any type


def label_of(source: Source) -> str:
    """The name of a source in messages."""
    if not isinstance(source, str | PathLike):
        return source.label if isinstance(source, Table) else "The DataFrame"
    return "Standard input" if fspath(source) == STANDARD_INPUT else without_secrets(fspath(source))


def without_secrets(text: str) -> str:
    """A URL without its password and its parameters. Other text stays as it is."""
    if not _URL.match(text):
        return text
    address, _, parameters = text.partition("?")
    if "@" in parameters:  # it may be in a password, either there or before the host
        return text.partition(":")[0] + "://…"
    return re.sub(r"(?s)^([^:]*:/+[^:]*):.*@", r"\1@", address)


def stem_of(source: Source) -> str:
    """The name of a source's table in --query."""
    if not isinstance(source, str | PathLike):
        return "df"
    if fspath(source) == STANDARD_INPUT:
        return "stdin"
    path = Path(os.path.abspath(source))  # noqa: PTH100, as a link has the name that it was given
    return path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem


def is_database(source: Source) -> bool:
    if not isinstance(source, str | PathLike):
        return False
    return bool(POSTGRES.match(fspath(source))) or _database_header(source).startswith(b"SQLite")


def _database_header(path: Place) -> bytes:
    """The first bytes of a SQLite or DuckDB file, and none of any other.

    Closing any descriptor of a file ends all the POSIX locks that the process has on it. The
    caller may have this database open, so its descriptor is kept until the file is deleted.
    """
    if fspath(path) == STANDARD_INPUT or not Path(path).is_file():
        return b""
    with _KEEPING:
        for deleted in [one for one in _KEPT if not os.fstat(one).st_nlink]:
            _KEPT.remove(deleted)
            os.close(deleted)
        status = Path(path).stat()
        if not status.st_size:
            return b""
        kept = next((one for one in _KEPT if os.path.samestat(os.fstat(one), status)), None)
        descriptor = _descriptor(path) if kept is None else kept
        os.lseek(descriptor, 0, os.SEEK_SET)
        header = os.read(descriptor, 16)
        found = header if _DATABASE.match(header) else b""
        if found and os.name == "posix":
            _KEPT.add(descriptor)
        elif kept is None:
            os.close(descriptor)
    return found


def _descriptor(path: Place) -> int:
    try:
        return os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    except OSError as error:
        raise DataError(
            f"Cannot read {label_of(path)}: {error.strerror}. Check the path."
        ) from None


def expanded(sources: Iterable[Source]) -> list[Source]:
    """The sources, with each folder's files in its place."""
    found: list[Source] = []
    for source in sources:
        if not (isinstance(source, str | PathLike | Table) or "columns" in dir(source)):
            raise UsageError(f"Expected a path or a DataFrame, not {type(source).__name__}.")
        path = fspath(source) if isinstance(source, str | PathLike) else ""
        is_folder = path not in ("", STANDARD_INPUT) and Path(path).is_dir()
        found += _files_in(Path(path)) if is_folder else [source]
    return found


def files_of(sources: Iterable[Source]) -> list[Path]:
    paths = (fspath(one) for one in expanded(sources) if isinstance(one, str | PathLike))
    return [Path(path) for path in paths if path != STANDARD_INPUT and not _URL.match(path)]


def _files_in(folder: Path) -> list[Path]:
    """The files of a folder that may hold data, which Spark's _SUCCESS does not."""
    files = [
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "_", "~$")) for part in path.relative_to(folder).parts)
        and not _NOT_DATA.fullmatch(path.name)
    ]
    if not files:
        raise DataError(f"The folder {folder} has no files to read. Check the path.")
    return sorted(files, key=in_order)


def in_order(path: Place) -> str:
    """A key that sorts day 2 before day 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), fspath(path))


@contextmanager
def open_file(source: Place) -> Iterator[io.BufferedReader]:
    if fspath(source) == STANDARD_INPUT:
        if sys.stdin is None or sys.stdin.isatty():
            raise UsageError("`-` reads standard input, and nothing is piped in. Name a file.")
        stream: io.BufferedReader = io.BufferedReader(cast(io.RawIOBase, sys.stdin.buffer))
        try:
            yield stream
        finally:
            stream.detach()
        return
    if header := _database_header(source):
        remedy = WHICH_ROWS if b"SQLite" in header else "Export its table as CSV or Parquet."
        raise DataError(f"{label_of(source)} is a database. {remedy}")
    with open(_descriptor(source), "rb") as file:
        yield file
