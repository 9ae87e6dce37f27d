"""Opens delimited text. DuckDB's CSV reader splits it, from a copy that has only the table."""

import os
import re
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, dropwhile
from pathlib import Path

from cfsql.engine.reporter import counted
from cfsql.errors import DataError
from cfsql.ingest.names import TIME, pattern_of
from cfsql.ingest.options import MAX_COLUMNS
from cfsql.ingest.sources import NothingToRead, dialects, headers, text
from cfsql.ingest.sources.headers import HEAD_ROWS, usual
from cfsql.ingest.sources.opened import Opened, Opener, csv_shape

LAYOUTS_HINT = (
    "If each line is a user and their items, pass --layout lists; if it is a basket, --layout "
    "baskets; and if each column is an item, --layout matrix."
)
_DATE = re.compile(r"\b(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?\b|\d[-./]\d\d?[-./]\d")
_MOST_LINES_BELOW = 5
_PLAIN = (string.ascii_letters + string.digits + "-./:@_").encode()


@dataclass(frozen=True)
class Top:
    """How a file begins."""

    delimiter: str
    quotes: bool | None  # as in Reading: None where they enclose values, but may be left open
    names: list[str]  # empty names where there is no header
    lines_above: int  # of the data, with the header
    skipped: int  # the rows above the data that are no header
    rows: headers.Rows  # the first of the data


def opened(opener: Opener, label: str, lines: list[str], chunks: Iterator[str]) -> Opened:
    """`lines` are the first of the file, and `chunks` the rest."""
    # Files that begin alike share a header, which makes each of hundreds cheap.
    first = lines[0] if "a" in pattern_of(lines[0]) else pattern_of(lines[0])
    found = opener.headers.get(first) or top(opener, label, lines)
    if found.lines_above == any(found.names) == (first == lines[0]):
        opener.headers[first] = found
    delimiter, width, data = found.delimiter, len(found.names), lines[found.lines_above :]
    blocks = _without(headers.filled(found.names), chain(["".join(data)], chunks))
    path = _saved(opener, blocks, delimiter)
    if not path.stat().st_size and opener.subject.required:
        raise NothingToRead
    skipped = {"above": found.skipped, "below": _cut_footer(path, delimiter, width)}
    regular = dialects.regular(path, delimiter, width, found.quotes)
    return Opened(
        label,
        found.names,
        "delimited",
        {"delimiter": delimiter, "quotes": found.quotes is not False},
        regular,
        cell="#{}" if regular == path else "replace(#{}, chr(0), chr(10))",
        spelling=opener.subject.has_pairs and _times("".join(data[:1]), found),
        unit="line",
        lines_above=found.lines_above,
        is_bare=regular == path and _is_bare(path, delimiter, width),
        notes=[f"Skipped {counted(n, 'row')} {at} the table." for at, n in skipped.items() if n],
    )


def _without(names: list[str], blocks: Iterable[str]) -> Iterator[str]:
    """Empties the lines that repeat the header, as in files that were joined end to end."""
    header = r"[^\w\n]*".join(["\n", *map(re.escape, names), "(?=\n)"])
    for block in blocks:
        may_repeat = names[1:] and all(name in block for name in names)
        yield re.sub(header, "\n", f"\n{block}")[1:] if may_repeat else block


def _saved(opener: Opener, blocks: Iterable[str], delimiter: str) -> Path:
    if delimiter == " ":
        single = (re.sub("  +", " ", block.replace("\t", " ")) for block in blocks)
        blocks = (one.lstrip(" ").replace("\n ", "\n").replace(" \n", "\n") for one in single)
    return opener.saved(blocks)


def _is_bare(path: Path, delimiter: str, width: int) -> bool:
    """Whether each line is a full row of plain cells, quoted or not. DuckDB reads those faster."""
    mark = delimiter.encode()
    row, plain = mark * (width - 1) + b"\n", _PLAIN.translate(None, mark)
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(1 << 20) + file.readline(), b"")
        frames = (block.translate(None, plain).replace(b'""', b"") for block in blocks)
        return all(frame == row * (len(frame) // len(row)) for frame in frames)


def _times(line: str, found: Top) -> object:
    """Files that are read together must write times alike, and without a header in one place."""
    cells, date = line.strip().split(found.delimiter), _DATE.search(line)
    places = any(found.names) or [bool(TIME.fullmatch(cell)) for cell in cells[2:]]
    return date and pattern_of(date[0]), places


def _first_rows(
    opener: Opener, lines: Sequence[str], delimiter: str, quotes: bool | None
) -> dict[int, list[str]]:
    """The rows of these lines that have something in them, by the number of their first line."""
    counts = [len(line.split(delimiter)) for line in lines if line.strip()]
    path = dialects.regular(_saved(opener, lines, delimiter), delimiter, usual(counts), quotes)
    shape = csv_shape(min(2 * max(counts), MAX_COLUMNS), is_bare=False)
    opener.run("delimited", path, delimiter=delimiter, quotes=quotes is not False, **shape)
    rows = [
        [cell.replace("\0", "\n").strip(" \t\n\xa0") for cell in row["cells"]]
        for row in opener.run("ragged_rows")
    ]
    numbers = (number for number, _ in text.numbered_lines(path))
    return {number: row for number, row in zip(numbers, rows, strict=False) if any(row)}


def top(opener: Opener, label: str, lines: Sequence[str]) -> Top:
    subject, reading = opener.subject, opener.reading
    blank = next(at for at, line in enumerate(lines) if line.strip())
    lines = lines[: blank + HEAD_ROWS]
    delimiter = reading.delimiter or dialects.delimiter_of(label, lines, subject, reading)
    # MovieLens never quotes, and some of its titles begin with a quotation mark.
    is_movielens = delimiter == "::" and not any(line.startswith('"') for line in lines)
    quotes = False if is_movielens and not reading.quotes else reading.quotes
    numbered = _first_rows(opener, lines, delimiter, quotes) or {1: [lines[blank].strip()]}
    numbers, rows = [*numbered, len(lines) + 1], list(numbered.values())
    at, is_header = headers.find(rows, subject, reading)
    body = rows[at + is_header :]
    if is_header:
        names, width = list(rows[at]), usual(map(len, body))
        while len(names) > width > 0 and not names[-1]:
            names.pop()
        has_units = bool(body) and headers.are_units(body[0], body[1:])
        above = numbers[at + has_units] + "".join(rows[at + has_units]).count("\n")
        return Top(delimiter, quotes, names, above, at + has_units, body)
    width = usual(map(len, body))
    # Lone numbers at the top count what follows. They are broken rows, and no sign of lists.
    body = list(dropwhile(lambda row: len(row) < 2 <= width, body))
    misfits = [row for row in body if len(row) != width]
    if subject.has_pairs and reading.layout == "table" and len(misfits) > max(len(body) / 4, 1):
        raise DataError(
            f"{label}: the lines differ in length; line {numbers[rows.index(misfits[0])]} has "
            f"{len(misfits[0])} values where others have {width}. {LAYOUTS_HINT}"
        )
    return Top(delimiter, quotes, [""] * width, numbers[at] - 1, at, body)


def _cut_footer(path: Path, delimiter: str, width: int) -> int:
    """Removes the short lines of words that an empty line sets off below the table."""
    with path.open("r+b") as file:
        start = file.seek(max(file.seek(0, os.SEEK_END) - 1_000, 0))
        table, gap, footer = file.read().rstrip().rpartition(b"\n\n")
        rows = [line.split(delimiter) for line in footer.decode(errors="replace").split("\n")]
        are_words = all(re.search(r"\S \S", "".join(row)) and len(row) < width for row in rows)
        if not (gap and are_words and len(rows) <= _MOST_LINES_BELOW and b'"' not in footer):
            return 0
        file.truncate(start + len(table))
    return len(rows)
