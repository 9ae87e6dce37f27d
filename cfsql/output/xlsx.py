"""Writes a result as one sheet of a workbook, a row at a time. Text stays text."""

import math
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from cfsql.engine import scratch
from cfsql.errors import DataError

MAX_ROWS, MAX_COLUMNS, MAX_TEXT = 1_048_576, 16_384, 32_767  # of a sheet; the header is a row

_EXACT = 10**15  # a spreadsheet keeps 15 digits
_NATIVE = ("boolean", "float", "double", "decimal", "date")


def write(
    connection: duckdb.DuckDBPyConnection, relation: duckdb.DuckDBPyRelation, path: Path
) -> None:
    rows = _rows(connection, relation)
    folder = scratch.new_folder(path.parent)
    try:
        options = {"constant_memory": True, "tmpdir": str(folder), "use_zip64": True}
        sheet = _Sheet(Workbook(str(path), options), relation.columns)
        for number, row in enumerate(chain([relation.columns], rows)):
            for column, value in enumerate(row):
                sheet.put(number, column, value)
        sheet.book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError, which says what to do
    finally:
        scratch.remove(folder)


def _rows(
    connection: duckdb.DuckDBPyConnection, relation: duckdb.DuckDBPyRelation
) -> Iterator[tuple[Any, ...]]:
    """Counts before it returns, so that too large a result is refused at once."""
    if len(relation.columns) > MAX_COLUMNS:
        raise _too_large(f"A sheet holds {MAX_COLUMNS:,} columns, and the result has more.")
    cells = ", ".join(_cell(place, kind.id) for place, kind in enumerate(relation.types, 1))
    connection.register("cfsql_output", relation)
    [(count,)] = connection.execute(
        f"create or replace temp table cfsql_sheet as select {cells} from cfsql_output limit ?",
        [MAX_ROWS],
    ).fetchall()
    if count == MAX_ROWS:
        raise _too_large(f"A sheet holds {MAX_ROWS - 1:,} rows, and the result has more.")
    pages = (
        connection.execute("from cfsql_sheet limit 10000 offset ?", [start]).fetchall()
        for start in range(0, count, 10_000)
    )
    return chain.from_iterable(pages)


def _cell(place: int, kind: str) -> str:
    if kind == "timestamp with time zone":
        return f"timezone('UTC', #{place})"
    if kind.startswith("timestamp"):
        return f"#{place}::timestamp"
    return (
        f"#{place}" if kind in _NATIVE or kind.endswith(("int", "integer")) else f"#{place}::text"
    )


def _fits_a_number(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | Decimal) and -_EXACT < value < _EXACT


def _too_large(reason: str) -> DataError:
    return DataError(f"{reason} Give --output a name that ends in .csv or .parquet.")


class _Sheet:
    def __init__(self, book: Workbook, names: Sequence[str]) -> None:
        self.book, self._names = book, names
        self._cells = book.add_worksheet("cfsql")
        self._text = book.add_format({"num_format": "@"})  # so that it is still text after an edit
        self._header = book.add_format({"num_format": "@", "bold": True})
        self._day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._time = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._cells.freeze_panes(1, 0)
        self._cells.set_column(0, len(names) - 1, 19)  # a narrower column hides a time

    def put(self, row: int, column: int, value: object) -> None:
        """What a cell cannot hold as a number or a date goes in as text."""
        if isinstance(value, bool):
            self._cells.write_boolean(row, column, value)
        elif _fits_a_number(value):
            self._cells.write_number(row, column, value)
        elif isinstance(value, date) and 1900 < value.year < 9999:
            style = self._time if isinstance(value, datetime) else self._day
            self._cells.write_datetime(row, column, value, style)
        elif value is not None:
            self._put_text(row, column, str(value))

    def _put_text(self, row: int, column: int, text: str) -> None:
        if len(text.encode("utf-16-le")) > 2 * MAX_TEXT:
            raise _too_large(
                f"A cell holds {MAX_TEXT:,} characters, and {self._names[column][:40]!r} "
                f"has more in row {row:,}."
            )
        self._cells.write_string(row, column, text, self._text if row else self._header)
