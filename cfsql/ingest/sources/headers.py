"""Finds where a table begins among the first rows of a file, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from cfsql.ingest.names import NUMBER
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import IDS, Subject, called, candidates, tiers
from cfsql.ingest.sources.text import STRAY

HEAD_ROWS = 200
MOST_ROWS_ABOVE = 50
_UNIT = re.compile(r"[-–]+|\[.*\]|\(.*\)")  # noqa: RUF001

Rows = Sequence[Sequence[str]]


def usual(values: Iterable[int]) -> int:
    return next((value for value, _ in Counter(values).most_common(1)), 0)


def filled(row: Sequence[str]) -> list[str]:
    return list(filter(None, row))


def _is_named(role: str, row: Sequence[str], subject: Subject, reading: Reading) -> bool:
    column = reading.columns.get(role, "")
    if column and not column.isdecimal():
        return bool(called(column, row))
    return bool(tiers(role, row, subject, reading))


def names_roles(row: Sequence[str], subject: Subject, reading: Reading) -> bool:
    """Whether a row names every required role or, where none is required, any id."""
    if not subject.required:
        return any(candidates(role, row) for role in IDS)
    is_wide_enough = len(filled(row)) >= len(subject.required)
    return is_wide_enough and all(_is_named(one, row, subject, reading) for one in subject.required)


def named_header(rows: Rows, subject: Subject, reading: Reading) -> int | None:
    """The first row that names the roles, if it is above the data and wider than a title."""
    width = usual(len(filled(row)) for row in rows if any(row))
    for at, row in enumerate(rows[:MOST_ROWS_ABOVE]):
        cells = filled(row)
        if names_roles(row, subject, reading) and (len(cells) > 2 or 2 * len(cells) > width):
            return at
        is_data = len(cells) > 1 and all(map(NUMBER.fullmatch, cells))
        if is_data or (not subject.required and len(cells) >= width):
            break
    return None


def find(rows: Rows, subject: Subject, reading: Reading) -> tuple[int, bool]:
    """The first row of the table, and whether that is a header."""
    named = None if reading.header is False else named_header(rows, subject, reading)
    if named is not None:
        return named, True
    is_narrow = usual(map(len, rows)) == 1
    at = next((at for at, row in enumerate(rows) if is_narrow or not _is_title(row)), 0)
    return at, _is_header(rows[at], rows[at + 1 :], subject, reading)


def _is_title(row: Sequence[str]) -> bool:
    first, *others = filled(row)
    return first.partition(" ")[0] == "#" or not (others or NUMBER.fullmatch(first))


def _is_header(first: Sequence[str], rest: Rows, subject: Subject, reading: Reading) -> bool:
    """Judges a first row without the usual names. In doubt it is a header, which is an error."""
    if reading.header is not None or STRAY in first:
        return bool(reading.header)
    if any(column and not column.isdecimal() for column in reading.columns.values()):
        return True
    is_corner = not first[0] or candidates("user", re.split(r"[\\/]", first[0])[:1])
    is_matrix = is_corner and subject.has_pairs and len({row[0] for row in rest}) == len(rest)
    is_of_pandas = list(first) == [str(at) for at in range(max(len(first), 4))]
    if is_of_pandas or (is_matrix and len(first) > 2 and not reading.columns):
        return True
    below = {at: [row[at] for row in rest if at < len(row)] for at, n in enumerate(first) if n}
    if any(_is_like(first[at], column) for at, column in below.items()):
        return False
    above_numbers = any(column and all(map(NUMBER.fullmatch, column)) for column in below.values())
    is_named = any(_is_named(role, first, subject, reading) for role in subject.roles)
    return above_numbers or is_named or not (reading.columns or len(first) == 1)


def _is_like(cell: str, column: Sequence[str]) -> bool:
    """Whether a cell is a number or a code, or is spelled like a value further down."""
    is_coded = NUMBER.fullmatch(cell) or len(re.findall(r"\d", cell)) > 2
    return bool(is_coded) or re.sub(r"\d+", "0", cell) in {re.sub(r"\d+", "0", v) for v in column}


def are_units(row: Sequence[str], rest: Rows) -> bool:
    """Whether a row has only dashes, brackets, and words above columns of numbers."""
    above_numbers = [
        bool(rest) and all(NUMBER.fullmatch(cell) for one in rest for cell in filled(one[at:][:1]))
        for at, cell in enumerate(row)
        if cell and not _UNIT.fullmatch(cell)
    ]
    has_digits = re.search(r"\d", "".join(row))
    return any(map(_UNIT.fullmatch, row)) and all(above_numbers) and not has_digits
