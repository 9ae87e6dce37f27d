"""Writes results as CSV, JSON, Parquet or xlsx. They are streamed; Python never holds them all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import duckdb

from cfsql.engine import scratch
from cfsql.engine.answer import Answer
from cfsql.errors import DataError, UsageError

# A spreadsheet runs a cell that starts like this. A plain negative number is harmless.
FORMULA = r"^(\s*[=+@-]|[\t\r])"
NUMBER = r"^-\d+(\.\d+)?$"

_COPY_OPTIONS = {
    "csv": "format csv, header true",
    "json": "format json, array true",
    "jsonl": "format json",
    "parquet": "format parquet",
}
_FORMATS = (*_COPY_OPTIONS, "xlsx")
_TEXT_TYPES = ("varchar", "enum", "blob")
_INERT = """
create or replace temp macro inert(cell) as case
    when regexp_matches(cell, getvariable('formula'))
        and not regexp_matches(cell, getvariable('number'))
    then concat('''', cell) else cell end
"""


def write(answer: Answer, path: Path, format: str) -> None:
    if format == "xlsx":
        from cfsql.output import xlsx

        xlsx.write(answer.connection, answer.relation, path)
        return
    relation = _inert(answer) if format == "csv" else answer.relation
    options = f"{_COPY_OPTIONS[format]}, use_tmp_file false"
    answer.connection.register("cfsql_output", relation)
    answer.connection.execute(f"copy (from cfsql_output) to ? ({options})", [str(path)])


def _inert(answer: Answer) -> duckdb.DuckDBPyRelation:
    """Puts an apostrophe before each text, or column name, that would run as a formula."""
    answer.connection.execute("set variable formula = ?", [FORMULA])
    answer.connection.execute("set variable number = ?", [NUMBER])
    answer.connection.execute(_INERT)
    query = "select [inert(name) for name in ?]"
    [(names,)] = answer.connection.execute(query, [answer.relation.columns]).fetchall()
    cells = [
        f"inert(#{place}::varchar)" if kind.id in _TEXT_TYPES else f"#{place}"
        for place, kind in enumerate(answer.relation.types, 1)
    ]
    return answer.relation.select(
        *(duckdb.SQLExpression(cell).alias(n) for cell, n in zip(cells, names, strict=True))
    )


@dataclass(frozen=True)
class OutputFile:
    path: Path
    format: str
    given: str | os.PathLike[str]  # for Spark: a Path drops slashes from hdfs:///shop

    @classmethod
    def of(cls, given: str | os.PathLike[str], format: str | None = None) -> "OutputFile":
        path = Path(given)
        extension = path.suffix.lower().lstrip(".")
        if extension in _FORMATS and format not in (None, extension):
            raise UsageError(f"--format {format} does not fit {path}. Leave --format out.")
        if (format or extension) not in _FORMATS:
            endings = ", ".join(f".{name}" for name in _FORMATS)
            raise UsageError(f"--output must end in one of {endings}, and {path} does not.")
        return cls(path, format or extension, given)

    def __call__(self, answer: Answer) -> None:
        with replacing(self.path) as partial:
            write(answer, partial, self.format)


def check_target(option: str, path: Path, protected: Iterable[Path]) -> None:
    """Refuses, before any work is done, a file that could not or must not be written."""
    for other in protected:
        same = path.exists() and other.exists() and path.samefile(other)
        if same or path.resolve() == other.resolve():
            raise UsageError(f"{option} {path} is the database or an input. Choose another name.")
    if _descriptor(path) is not None:
        return
    if path.exists() and not path.is_file():
        raise DataError(f"{option} {path} exists and is not a plain file. Choose another name.")
    folder = path.resolve().parent
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise DataError(f"Cannot write {path}: its folder is missing or read-only. Check {option}.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file beside `path` that takes its place once it is whole."""
    if (descriptor := _descriptor(path)) is not None:
        with open(descriptor, "wb", closefd=False) as stream, streaming(stream) as partial:
            yield partial
        return
    target = path.resolve()
    partial = scratch.new_folder_beside(target) / "partial"
    try:
        yield partial
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    finally:
        scratch.remove(partial.parent)


@contextmanager
def streaming(stream: BinaryIO, temp_dir: Path | None = None) -> Iterator[Path]:
    """A temporary file that is added to `stream` once it is whole."""
    folder = scratch.new_folder(temp_dir)
    try:
        yield folder / "answer"
        with (folder / "answer").open("rb") as file:
            shutil.copyfileobj(file, stream)
    finally:
        scratch.remove(folder)


def _descriptor(path: Path) -> int | None:
    """The open file that a name such as /dev/stdout stands for. Its content must stay."""
    for _ in range(40):  # links may form a loop
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None
