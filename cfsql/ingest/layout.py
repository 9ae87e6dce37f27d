"""Works out from the first lines how a text file is laid out, or says why it cannot."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, islice

from cfsql.errors import DataError
from cfsql.ingest import guesses, roles
from cfsql.ingest.dialect import Dialect, Record
from cfsql.ingest.guesses import NUMBER, TIME
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import Content, Positions

SAMPLE_ROWS = 200
LISTS_HINT = (
    "If each line is a user and their items, pass --layout lists; "
    "if it is a basket of items, --layout baskets."
)
DELIMITERS = ("::", "\t", ";", "|", ",", " ")
_MOST_ROWS_ABOVE = 50
_ANY_ID = Content("rows", (), roles.IDS)  # where no role is required, one of these marks a header


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: list[str]  # empty names where there is no header
    positions: Positions
    lines_above: int = 0  # of the data, with the header
    ignored_above: int = 0  # rows with text above the table
    sample: list[list[str]] = field(default_factory=list)  # the first rows of the data
    is_ragged: bool = False  # whether the lines may be lists, not broken rows


def samples_of(lines: Sequence[str], reading: Reading) -> dict[Dialect, list[Record]]:
    """The first rows with something in them, under each delimiter that is in question."""
    samples = {}
    for delimiter in [reading.delimiter] if reading.delimiter else DELIMITERS:
        # MovieLens never quotes, and some of its titles begin with a quotation mark.
        usual = delimiter != "::" or any(line.startswith('"') for line in lines[:SAMPLE_ROWS])
        dialect = Dialect(delimiter, usual if reading.quotes is None else reading.quotes)
        trimmed = (record.trimmed() for record in dialect.records(lines))
        filled = (record for record in trimmed if record.filled)
        samples[dialect] = list(islice(filled, SAMPLE_ROWS))
    return samples


def find_header(
    lines: Sequence[str], content: Content, reading: Reading
) -> tuple[Dialect, list[Record], int] | None:
    """The first row that names every required role and is as wide as the rows below it."""
    found = []
    content = content if content.required else _ANY_ID
    for dialect, records in samples_of(lines, reading).items():
        for at, record in enumerate(records[:_MOST_ROWS_ABOVE]):
            if at and _looks_like_data(records[at - 1], records[at:], strictly=True):
                break
            named = roles.named_roles(record.cells, content, reading)
            if (
                named
                and len(record.filled) >= len(content.required)
                and named >= set(content.required)
            ):
                below = [len(row.cells) for row in records[at + 1 :]] or [len(record.cells)]
                fits = sum(len(record.filled) <= n <= len(record.cells) + 1 for n in below)
                is_split = len(record.cells) > 1 and dialect.delimiter != " "
                merit = (2 * fits >= len(below), is_split, -record.start, len(named))
                found.append((merit, (dialect, records, at)))
    best = max(found, key=lambda pair: pair[0], default=None)
    return best[1] if best and (best[0][0] or best[0][1]) else None


def detect(label: str, lines: Sequence[str], content: Content, reading: Reading) -> Layout:
    guesses.check_shape(label, lines)
    header = None if reading.header is False else find_header(lines, content, reading)
    if header and (content.required or _is_widest_so_far(*header[1:])):
        dialect, records, at = header
        if len(records[at].cells) == 1 and not reading.delimiter:
            dialect = replace(dialect, delimiter=",")
        return _below_header(label, dialect, records, at, content, reading)

    dialect, records = _likeliest(label, samples_of(lines, reading), content)
    width = _usual_width(records)
    if width < len(content.required):
        raise DataError(
            f"{label} has only one column, but {content.noun} need two: "
            f"{' and '.join(content.required)}. If there are more, name the --delimiter."
        )
    # A title is a lone cell of words above the table.
    at = next((at for at, record in enumerate(records) if width == 1 or not _is_title(record)), 0)
    if content.has_pairs and not reading.columns:
        guesses.check_not_matrix(label, [record.cells for record in records[at:]])
    if _is_header(records[at], records[at + 1 :], content, reading):
        return _below_header(label, dialect, records, at, content, reading)
    return _without_header(label, dialect, records, at, content, reading)


def _usual_width(records: Sequence[Record]) -> int:
    return Counter(len(record.cells) for record in records).most_common(1)[0][0]


def _is_widest_so_far(records: Sequence[Record], at: int) -> bool:
    """Otherwise a word such as `customer` is a value, below a header of names that we lack."""
    return all(len(above.filled) < len(records[at].filled) for above in records[:at])


def _without_header(
    label: str, dialect: Dialect, records: list[Record], at: int, content: Content, reading: Reading
) -> Layout:
    width = _usual_width(records)
    # Lone numbers at the top count what follows. They are broken rows, and no sign of lists.
    rows = list(dropwhile(lambda record: len(record.cells) < 2 <= width, records[at:]))
    misfits = [record for record in rows if len(record.cells) != width]
    if content.has_pairs and len(misfits) > max(len(rows) / 4, 1):
        odd = misfits[0]
        raise DataError(
            f"{label}: the lines differ in length; line {odd.start + 1} has {len(odd.cells)} "
            f"values where others have {width}. {LISTS_HINT}"
        )
    names, placed = [""] * width, reading
    if not any(column.isdecimal() for column in reading.columns.values()):
        placed = replace(reading, columns=_by_position(label, records[at:], content, reading))
    positions = roles.assign(label, names, content, placed)
    sample = [record.cells for record in rows if len(record.cells) >= width]
    guesses.check_ids(label, names, positions, sample, reading)
    is_ragged = content.has_pairs and sum(len(record.cells) > 1 for record in misfits) > 1
    return Layout(dialect, names, positions, records[at].start, at, sample, is_ragged)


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
    sample = [record.cells for record in records[at + 1 :] if len(record.cells) >= len(names)]
    guesses.check_ids(label, names, positions, sample, reading)
    return Layout(dialect, names, positions, header.end, at, sample)


def _likeliest(
    label: str, samples: dict[Dialect, list[Record]], content: Content
) -> tuple[Dialect, list[Record]]:
    """The delimiter that splits most rows, and leaves the fewest others inside the ids."""

    def merit(dialect: Dialect) -> tuple[bool, float]:
        records = samples[dialect]
        split = [record for record in records if len(record.cells) > 1]
        others = [other for other in DELIMITERS if other != dialect.delimiter]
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
        or (len(record.filled) == 1 and not NUMBER.fullmatch(first))
    )


def _looks_like_data(first: Record, rest: Sequence[Record], strictly: bool = False) -> bool:
    """Whether a row has a number, or a value that is spelled like one further down its column."""
    if strictly:
        return len(first.filled) > 1 and all(map(NUMBER.fullmatch, first.filled))
    if first.cells == [str(place) for place in range(max(len(first.cells), 4))]:
        return False  # the header that pandas gives to unnamed columns
    for place, cell in enumerate(first.cells):
        column = {re.sub(r"\d+", "0", row.cells[place]) for row in rest if place < len(row.cells)}
        is_coded = NUMBER.fullmatch(cell) or len(re.findall(r"\d", cell)) > 2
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
        rest and all(NUMBER.fullmatch(row.cells[at]) for row in rest if at < len(row.cells))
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
    if "rank" in content.optional and width > 2:
        raise DataError(
            f"{label} has no header. Say which column is which, as in "
            "--columns user=1,item=2,rank=3 or --columns user=1,item=2,score=3."
        )
    if content.keeps_record and "title" in content.optional and width > 1:
        order.append("title")
    if "rating" in content.optional and width > 2:
        third = [record.cells[2] for record in records if record.cells[2:] and record.cells[2]]
        is_time = 2 * sum(bool(TIME.fullmatch(cell)) for cell in third) > len(third)
        order += (["time", "rating"] if is_time else ["rating", "time"])[: width - 2]
    return {role: str(at) for at, role in enumerate(order, 1)} | dict(reading.columns)
