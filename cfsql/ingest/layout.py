"""Works out from the first lines how a text file is laid out, or says why it cannot."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from cfsql.errors import DataError
from cfsql.ingest import roles
from cfsql.ingest.options import MAX_LINE_BYTES, Reading
from cfsql.ingest.roles import Content, Positions

SAMPLE_ROWS = 200
LISTS_HINT = "If each line is a user and their items, pass --layout lists."
_DELIMITERS = ("::", "\t", ";", "|", ",", " ")
_MOST_ROWS_ABOVE = 50
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_TIME = re.compile(r"\d{9,}(\.\d*)?|\d{1,4}[-./]\d\d?[-./]\d.*")

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


@dataclass(frozen=True)
class Record:
    cells: list[str]
    start: int  # the lines above it
    end: int  # the lines up to its last

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quotes: bool

    @property
    def word(self) -> str:
        """A regular expression for one cell, where runs of separators count as one."""
        separators = re.escape(" \t" if self.delimiter == " " else self.delimiter)
        plain = f"[^ {separators}][^{separators}]*"
        return f'"(?:[^"]|"")*"|{plain}' if self.quotes else plain

    def records(self, lines: Iterable[str]) -> Iterator[Record]:
        if self.delimiter == " ":
            for number, line in enumerate(lines):
                words = re.findall(self.word, line.rstrip("\n"))
                yield Record([word.strip('"') for word in words], number, number + 1)
            return
        # Python's reader takes delimiters of one character only.
        reader = csv.reader(
            (line.replace(self.delimiter, "\0") for line in lines),
            delimiter="\0",
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=True,
        )
        start = 0
        for row in reader:
            cells = [cell.replace("\0", self.delimiter).strip() for cell in row]
            yield Record(cells, start, reader.line_num)
            start = reader.line_num


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: list[str]  # empty names where there is no header
    positions: Positions
    lines_above: int = 0  # of the data, with the header
    ignored_above: int = 0  # rows with text above the table


def _sample(lines: Sequence[str], reading: Reading) -> dict[Dialect, list[Record]]:
    """The first rows with something in them, under each delimiter that is in question."""
    samples = {}
    for delimiter in [reading.delimiter] if reading.delimiter else _DELIMITERS:
        # MovieLens never quotes, and some of its titles begin with a quotation mark.
        usual = delimiter != "::" or any(line.startswith('"') for line in lines[:SAMPLE_ROWS])
        dialect = Dialect(delimiter, usual if reading.quotes is None else reading.quotes)
        filled = (record for record in dialect.records(lines) if record.filled)
        samples[dialect] = list(islice(filled, SAMPLE_ROWS))
    return samples


def find_header(
    lines: Sequence[str], content: Content, reading: Reading
) -> tuple[Dialect, list[Record], int] | None:
    """The first row that names every required role and is as wide as the rows below it."""
    found = []
    for dialect, records in _sample(lines, reading).items():
        for at, record in enumerate(records[:_MOST_ROWS_ABOVE]):
            if at and _looks_like_data(records[at - 1], records[at:], strictly=True):
                break
            named = roles.named_roles(record.cells, content, reading)
            if len(record.filled) >= len(content.required) and named >= set(content.required):
                below = [len(row.cells) for row in records[at + 1 :]] or [len(record.cells)]
                fits = sum(len(record.filled) <= n <= len(record.cells) + 1 for n in below)
                is_split = len(record.cells) > 1 and dialect.delimiter != " "
                merit = (2 * fits >= len(below), is_split, -record.start, len(named))
                found.append((merit, (dialect, records, at)))
    best = max(found, key=lambda pair: pair[0], default=None)
    return best[1] if best and (best[0][0] or best[0][1]) else None


def detect(label: str, lines: Sequence[str], content: Content, reading: Reading) -> Layout:
    header = None if reading.header is False else find_header(lines, content, reading)
    if header:
        dialect, records, at = header
        if len(records[at].cells) == 1 and not reading.delimiter:
            dialect = replace(dialect, delimiter=",")
        return _below_header(label, dialect, records, at, content, reading)

    dialect, records = _likeliest(label, _sample(lines, reading), content)
    width, fitting = Counter(len(record.cells) for record in records).most_common(1)[0]
    if width < len(content.required):
        raise DataError(
            f"{label} has only one column, but {content.noun} need two: "
            f"{' and '.join(content.required)}. If there are more, name the --delimiter."
        )
    # A title is a lone cell of words above the table.
    at = next((at for at, record in enumerate(records) if width == 1 or not _is_title(record)), 0)
    if _is_header(records[at], records[at + 1 :], content, reading):
        return _below_header(label, dialect, records, at, content, reading)
    if content.has_pairs and fitting < 0.75 * (len(records) - at) and len(records) - fitting > 1:
        odd = next(record for record in records[at:] if len(record.cells) != width)
        raise DataError(
            f"{label}: the lines differ in length; line {odd.start + 1} has {len(odd.cells)} "
            f"values where others have {width}. {LISTS_HINT}"
        )
    first = records[at]
    if not any(column.isdecimal() for column in reading.columns.values()):
        reading = replace(reading, columns=_by_position(label, records[at:], content, reading))
    positions = roles.assign(label, [""] * width, content, reading)
    return Layout(dialect, [""] * width, positions, first.start, at)


def _below_header(
    label: str, dialect: Dialect, records: list[Record], at: int, content: Content, reading: Reading
) -> Layout:
    header = records[at]
    names = list(header.cells)
    widths = Counter(len(record.cells) for record in records[at + 1 :]).most_common(1)
    while widths and len(names) > widths[0][0] and not names[-1]:
        names.pop()
    if len(names) == len(content.required) == 1:
        reading = replace(reading, columns={content.required[0]: "1"})
    positions = roles.assign(label, names, content, reading)
    return Layout(dialect, names, positions, header.end, at)


def _likeliest(
    label: str, samples: dict[Dialect, list[Record]], content: Content
) -> tuple[Dialect, list[Record]]:
    """The delimiter that splits most rows, and leaves the fewest others inside the ids."""

    def merit(dialect: Dialect) -> tuple[bool, float]:
        records = samples[dialect]
        split = [record for record in records if len(record.cells) > 1]
        others = [other for other in _DELIMITERS if other != dialect.delimiter]
        ids = [cell for record in split for cell in record.cells[: 2 if content.has_pairs else 1]]
        clean = sum(not any(other in cell for other in others) for cell in ids)
        return 2 * len(split) >= len(records), round(clean / max(len(ids), 1), 1)

    samples = {dialect: records for dialect, records in samples.items() if records}
    # A lone column of ids may well have spaces in it.
    splitting = [
        dialect
        for dialect in samples
        if merit(dialect)[0] and (dialect.delimiter != " " or len(content.required) > 1)
    ]
    if not splitting:
        dialect = next((one for one in samples if one.delimiter == ","), next(iter(samples)))
        return dialect, samples[dialect]
    best = max(splitting, key=merit)
    rivals = [one.delimiter for one in splitting if merit(one) == merit(best)]
    if len(set(rivals) - {" "}) > 1 and best.delimiter not in ("::", "\t"):
        raise DataError(
            f"{label} could be split at {rivals[0]!r} or at {rivals[1]!r}. Name the --delimiter."
        )
    return best, samples[best]


def _is_title(record: Record) -> bool:
    first = record.filled[0]
    return (
        first.startswith("# ")
        or first == "#"
        or (len(record.filled) == 1 and not _NUMBER.fullmatch(first))
    )


def _looks_like_data(first: Record, rest: Sequence[Record], strictly: bool = False) -> bool:
    """Whether a row has a number, or a value that is spelled like one further down its column."""
    if strictly:
        return len(first.filled) > 1 and all(map(_NUMBER.fullmatch, first.filled))
    if first.cells == [str(place) for place in range(max(len(first.cells), 4))]:
        return False  # the header that pandas gives to unnamed columns
    for place, cell in enumerate(first.cells):
        column = {re.sub(r"\d+", "0", row.cells[place]) for row in rest if place < len(row.cells)}
        is_coded = _NUMBER.fullmatch(cell) or len(re.findall(r"\d", cell)) > 2
        if cell and (is_coded or re.sub(r"\d+", "0", cell) in column):
            return True
    return False


def _is_header(first: Record, rest: Sequence[Record], content: Content, reading: Reading) -> bool:
    """For a first row without the usual names. In doubt it is a header, which is an error."""
    if reading.header is not None:
        return reading.header
    if any(column and not column.isdecimal() for column in reading.columns.values()):
        return True
    if _looks_like_data(first, rest):
        return False
    above_numbers = any(
        rest and all(_NUMBER.fullmatch(row.cells[at]) for row in rest if at < len(row.cells))
        for at, cell in enumerate(first.cells)
        if cell
    )
    is_named = bool(roles.named_roles(first.cells, content, reading))
    return above_numbers or is_named or not (reading.columns or len(first.cells) == 1)


def _by_position(
    label: str, records: Sequence[Record], content: Content, reading: Reading
) -> dict[str, str]:
    """User, item, rating, time; or user, item, time where the third column holds times."""
    used = Counter(max(at for at, cell in enumerate(record.cells, 1) if cell) for record in records)
    width = max(used) if max(used) <= len(records[0].cells) else used.most_common(1)[0][0]
    if width > content.most_unnamed_columns:
        raise DataError(
            f"{label} has {width} columns and no header. Say which is which, as in "
            f"--columns user=1,item=2. {LISTS_HINT}"
        )
    order = list(content.required)
    if content.optional and width > 2:
        third = [record.cells[2] for record in records if record.cells[2:] and record.cells[2]]
        is_time = 2 * sum(bool(_TIME.fullmatch(cell)) for cell in third) > len(third)
        order += (["time", "rating"] if is_time else ["rating", "time"])[: width - 2]
    return {role: str(at) for at, role in enumerate(order, 1)} | dict(reading.columns)


def detect_lists(label: str, lines: Sequence[str], reading: Reading) -> Layout:
    """For --layout lists: what separates the ids, and whether a header is above them."""
    text = "".join(lines[:SAMPLE_ROWS])
    unquoted = re.sub(r'"[^"]*"', "", text)
    marks = [mark for mark in _DELIMITERS[:-1] if mark in unquoted]
    if reading.delimiter:
        delimiter = reading.delimiter
    elif re.fullmatch(r"[\d\s,;|:]*", text.partition("\n")[2]) and text.count("\n") > 1:
        delimiter = " \t,;|:"
    elif not marks:
        delimiter = " "
    elif len(marks) == 1 and (" " not in text or any(line.count(marks[0]) > 1 for line in lines)):
        delimiter = marks[0]
    else:
        raise DataError(f"{label}: cannot tell what separates the ids. Name the --delimiter.")
    dialect = Dialect(delimiter, reading.quotes is not False)
    at = next(at for at, line in enumerate(lines) if line.strip())
    named = roles.named_roles(re.findall(dialect.word, lines[at]), roles.TEST_PAIRS, Reading())
    has_header = len(named) == 2 if reading.header is None else reading.header
    above = at + 1 if has_header else 0
    return Layout(dialect, [], {}, above)
