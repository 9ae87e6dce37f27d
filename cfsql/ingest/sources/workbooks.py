"""Picks the worksheet to read, and turns it into CSV text."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported, load_workbook

from cfsql.errors import DataError
from cfsql.ingest.options import MAX_SHEET_CELLS, Reading
from cfsql.ingest.roles import Subject
from cfsql.ingest.sources.headers import HEAD_ROWS, named_header

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')


def sheet_text(
    label: str, path: Path, subject: Subject, reading: Reading
) -> tuple[str, Iterator[str]]:
    """The sheet's name, and its rows as CSV in chunks."""
    try:
        with path.open("rb") as file:
            book = load_workbook(file)
        names = _asked_for(label, book.sheet_names, reading)
        if zipfile.is_zipfile(path):
            _check_size(label, path)
        sheets = {name: _rows(f"{label}, sheet {name!r},", book, name) for name in names}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise DataError(
            f"{label} is not a workbook that can be read ({error}). "
            "If it is a zip archive, unpack it; else save it again as xlsx or CSV."
        ) from error
    filled = [name for name, rows in sheets.items() if rows] or list(sheets)
    heads = {
        name: [list(map(_as_text, row)) for row in sheets[name][:HEAD_ROWS]] for name in filled
    }
    headed = [name for name in filled if named_header(heads[name], subject, reading) is not None]
    tables = headed or [name for name in filled if any(row[1:] for row in sheets[name][:1])]
    if len(tables) > 1:
        raise DataError(
            f"{label}: the sheets {', '.join(map(repr, tables))} could each hold the "
            f"{subject.noun}. Choose with --sheet; add others with --append."
        )
    name = (tables or filled)[0]
    return name, _as_csv(sheets[name])


def _rows(label: str, book: CalamineWorkbook, name: str) -> list[list[Any]]:
    """A cell that is merged with those below it gives its value to each of their rows."""
    try:
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        except MergedCellsNotSupported:  # in ods
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = sheet.to_python(skip_empty_area=False)
    except BaseException as error:
        # A panic of Rust is no Exception, and its class cannot be imported.
        if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
            raise
        raise DataError(
            f"{label} has a cell that cannot be read, such as a huge number that is formatted as "
            "a date. Give it the format General, or save the sheet as CSV."
        ) from error
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def counts_from_1904(path: Path) -> bool:
    """Whether an xlsx workbook numbers its days from 1904. Cells formatted as dates follow it."""
    book = zipfile.Path(path, "xl/workbook.xml") if zipfile.is_zipfile(path) else None
    return bool(book and book.exists() and re.search(rb"date1904=.(1|true)", book.read_bytes()))


def _asked_for(label: str, names: list[str], reading: Reading) -> list[str]:
    if reading.sheet is None:
        return names
    by_name = {str(at): name for at, name in enumerate(names, 1)} | {n: n for n in names}
    if str(reading.sheet) not in by_name:
        raise DataError(
            f"{label} has no sheet {reading.sheet!r}. "
            f"Give --sheet one of {', '.join(map(repr, names))}."
        )
    return [by_name[str(reading.sheet)]]


def _check_size(label: str, path: Path) -> None:
    """calamine makes room for every cell up to the last, and aborts the process if it cannot."""
    with zipfile.ZipFile(path) as archive:
        for member in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            columns, height, chunk = {b"A"}, 0, b""
            with archive.open(member) as file:  # the size that a sheet states may be wrong
                while more := file.read(1 << 20):
                    cells = _FILLED_CELL.findall(chunk := chunk[-200:] + more)
                    columns.update(letters for letters, _ in cells)
                    height = max([height, *map(int, {row for _, row in cells})])
            column = max(columns, key=lambda letters: (len(letters), letters)).decode()
            width = sum(26**at * (ord(letter) - 64) for at, letter in enumerate(column[::-1]))
            if width * height > MAX_SHEET_CELLS:
                raise DataError(
                    f"{label} has a sheet that reaches to column {column} and row {height:,}, past "
                    f"the limit of {MAX_SHEET_CELLS:,} cells. Delete any stray cell out there, or "
                    "save the table as CSV."
                )


def _as_csv(rows: Iterable[Iterable[object]]) -> Iterator[str]:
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
