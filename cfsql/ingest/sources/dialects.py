"""Tells how text separates its values, and makes its quotes regular for DuckDB's CSV reader."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from mmap import ACCESS_READ, mmap
from pathlib import Path

from cfsql.errors import DataError
from cfsql.ingest.names import pattern_of
from cfsql.ingest.options import MAX_LINE_BYTES, Reading
from cfsql.ingest.roles import Subject
from cfsql.ingest.sources.headers import MOST_ROWS_ABOVE, names_roles, usual
from cfsql.ingest.sources.text import STRAY

MARKS = ("::", "\t", ";", "|", ",")


def delimiter_of(label: str, lines: Sequence[str], subject: Subject, reading: Reading) -> str:
    """The mark that parts a header's names, or else most lines with no other mark in their ids.

    A space stands for any run of spaces and tabs.
    """
    text = re.sub(r'"[^"\n]*"', lambda cell: re.sub(r"[\s:;|,]", "_", cell[0]), "".join(lines))
    plain = [line for line in re.sub(r" *([;|,])[ \t]*+(?!\n)", r"\1", text).split("\n") if line]
    cut = {mark: [line.split(mark) for line in plain] for mark in MARKS if mark in "".join(plain)}
    for at in range(min(len(plain), MOST_ROWS_ABOVE) if reading.header is not False else 0):
        for mark, rows in cut.items():
            is_wide = 2 * len(rows[at]) > usual(map(len, rows)) > 1 or len(rows[at]) > 2
            is_text = not re.fullmatch(r"[\W\d]*", plain[at])
            if is_text and is_wide and rows[at][1:] and names_roles(rows[at], subject, reading):
                return mark
    if len(subject.required) > 1:  # a lone column of ids may well have spaces in it
        cut[" "] = [line.split() for line in plain]
    ids = 2 if subject.has_pairs else 1
    clean = {}
    for mark, rows in cut.items():
        if 2 * len(split := [row for row in rows if row[1:]]) >= len(rows) > 0:
            cells = [cell for row in split for cell in row[:ids]]
            share = sum(not any(other in cell for other in MARKS) for cell in cells) / len(cells)
            clean[mark] = round(share, 1)
    if sure := next((mark for mark in ("::", "\t") if mark in clean), None):
        return sure
    if clean.get(" ") == 1 or list(clean) == [" "]:
        return " "
    clean.pop(" ", None)
    best, *rivals = [mark for mark in clean if clean[mark] == max(clean.values())] or [","]
    if rivals:
        raise DataError(
            f"{label} could be split at {best!r} or at {rivals[0]!r}. Name the --delimiter."
        )
    return best


def regular(path: Path, delimiter: str, width: int, quotes: bool | None) -> Path:
    """The file, or a copy in which each row is one line and each quoted cell is as in RFC 4180."""
    if quotes is False or not path.stat().st_size:
        return path
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        mends, done = _mends(data, delimiter.encode(), width, bool(quotes)), 0
        if data.find(b'"') < 0 or not (first := next(mends, None)):
            return path
        with (path := path.with_suffix(".regular")).open("wb") as copy, memoryview(data) as view:
            for start, end, cell in chain([first], mends):
                copy.writelines([view[done:start], cell])
                done = end
            copy.write(view[done:])
    return path


def _mends(data: mmap, mark: bytes, width: int, trusts: bool) -> Iterator[tuple[int, int, bytes]]:
    """The start and the end of each cell whose quotes DuckDB would misread, and what to put there.

    A line break within quotes becomes a NUL, which the text cannot have otherwise.
    """
    delimiter, padding = re.escape(mark), b" \t".translate(None, mark)
    begin = b"(?:(?<![^\n])|(?<=%s)|(?<=%s ))" % (delimiter, delimiter)
    end = b"(?=%s|\n|\\Z)" % delimiter
    more = b'(?:(?:%s|\n)"[^"\n]*+"%s)*+' % (delimiter, end)  # a short cut, where all are quoted
    well_quoted = begin + b'"(?:[^"\n]++|"")*+"' + end + more
    sound = re.compile(b'(?:[^"]++|%s|(?<=[^ \t\n%s])")*+' % (well_quoted, delimiter))
    loose = re.compile(
        rb'(?s)"(?:((?:[^"]++|"")*+)|((?:[^"\\]++|\\.)*+))"[%s]*+%s' % (padding, end)
    )
    at = 0
    while (found := sound.match(data, at)) and (quote := found.end()) < len(data):
        line_start = data.rfind(b"\n", 0, quote) + 1
        before, after = data[line_start:quote].rstrip(padding), _rest_of_line(data, quote)
        start, at = line_start + len(before), quote + 1
        if before and not before.endswith(mark):
            continue  # within a cell, a quote is text
        if cell := loose.match(data, quote, quote + MAX_LINE_BYTES):
            lines = (data[line_start : cell.end()] + _rest_of_line(data, cell.end())).decode()
            if trusts or not _are_rows(lines.split("\n"), mark.decode(), width):
                escaped = cell[2] and re.sub(rb'\\(["\\])', rb"\1", cell[2]).replace(b'"', b'""')
                at = cell.end()
                yield start, at, b'"%s"' % (escaped or cell[1]).replace(b"\n", b"\0")
                continue
        # Tab-separated text seldom quotes, so there a lone mark is part of a name.
        name = after.partition(mark)[0]
        is_name = name.count(b'"') % 2 == 0 or (mark == b"\t" and after.count(b'"') == 1)
        at = quote + len(name if is_name else after)
        stray = (mark + STRAY.encode()) * (2 * width + 4)
        yield start, at, b'"%s"' % name.replace(b'"', b'""') if is_name else stray


def _rest_of_line(data: mmap, at: int) -> bytes:
    end = data.find(b"\n", at)
    return data[at:] if end < 0 else data[at:end]


def _are_rows(lines: list[str], mark: str, width: int) -> bool:
    """Whether an open quote and a later inch mark have swallowed the rows between them."""
    first, *others = (line.split(mark) for line in lines)
    alike = sum(len(row) == width and pattern_of(row[0]) == pattern_of(first[0]) for row in others)
    return width > 1 and alike >= (1 if len(first) >= width else 2)
